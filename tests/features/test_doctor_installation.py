import re
from datetime import UTC, datetime, timedelta

import pytest
from support import durable, git, write

from vaultkit import Vault
from vaultkit.features.health.doctor import examine
from vaultkit.schedule.scheduler import JobStatus

NOW, HOUR = datetime.now(UTC), timedelta(hours=1)
WELL = JobStatus("fix", "fix", "1h", 3600, "idle", NOW + HOUR, NOW, "succeeded", NOW, 0, "closed", None)


@pytest.fixture
def installed(tmp_path):
    Vault.init(write(tmp_path / "vault", {"atlas/a.md": durable("# A\n"), "atlas/b.md": durable("# B\n")}))
    with Vault.open(tmp_path / "vault") as vault:
        yield vault


def troubles(vault):
    return {one.name: one.summary for one in vault.doctor.examine().installation if one.status != "PASS"}


def commit_unchecked(root, files):
    git(write(root, files), "add", "-Af", *files)
    git(root, "commit", "-qm", "By hand", "--no-verify")
    return git(root, "rev-parse", "HEAD")[:10]


def test_a_new_installation_is_in_order(installed):
    assert [one[:2] for one in installed.doctor.examine().installation] == [
        (name, "PASS") for name in ("git", "hook", "syncthing", "jobs", "commits")
    ]


def test_each_way_that_a_hook_fails_is_told(installed, monkeypatch):
    hook = installed.root / ".git/hooks/pre-commit"
    monkeypatch.setattr("shutil.which", lambda name: None)
    hook.write_text(re.sub("(?m)^python=.*", "python=/gone", hook.read_text()))
    assert "cannot find vaultkit" in troubles(installed)["hook"]
    hook.chmod(0o644)
    assert "not executable" in troubles(installed)["hook"]
    git(installed.root, "config", "core.hooksPath", "elsewhere")
    assert "not installed" in troubles(installed)["hook"]


def test_what_would_spread_private_pages_or_git_fails(installed):
    write(installed.root, {".stignore": "", ".stfolder/marker": ""})
    commit_unchecked(installed.root, {"private/diary.md": "Mine.\n"})
    assert troubles(installed).keys() == {"git", "syncthing"} and installed.doctor.examine().failed


def test_a_commit_past_the_hook_is_told_until_its_error_is_mended(installed):
    bad = commit_unchecked(installed.root, {"atlas/a.md": durable("- [[nowhere]]\n")})
    commit_unchecked(installed.root, {"atlas/a.md": durable("# A\n\n- [[nowhere]]\n")})
    told = f"bypassed the checks: {bad} brought an error (broken-link) to atlas/a.md"
    assert troubles(installed) == {"commits": told}
    write(installed.root, {"atlas/a.md": durable("# A\n")})
    assert troubles(installed) == {}


def test_a_write_that_was_not_strict_is_told(installed):
    unset = {"op": "unset_frontmatter_field", "page": "a", "key": "status"}
    assert (
        installed.writer.apply({"ops": [unset]}, strict=False).commit[:10] in troubles(installed)["commits"]
    )


def test_jobs_are_read_from_the_machines_config_and_a_wrong_one_stops_nothing(installed, machine):
    config = f"vaults: {{'{installed.root}': {{schedule: {{jobs: {{fix: {{every: %s}}}}}}}}}}"
    write(machine, {"config/vaultkit/config.yaml": config % "1h"})
    assert installed.doctor.examine().installation[3].summary == "1 set up, of which 1 never ran yet"
    write(machine, {"config/vaultkit/config.yaml": config % "soon"})
    assert "config.yaml" in troubles(installed)["jobs"]


@pytest.mark.parametrize(
    ("job", "summary"),
    [
        (WELL._replace(consecutive_failures=3), "1 set up"),
        (WELL._replace(consecutive_failures=4), "fix failed 4 times running"),
        (WELL._replace(consecutive_failures=5, circuit="open"), "fix has an open circuit, after 5 failures"),
        (WELL._replace(last_run=NOW - 2 * HOUR, next_run=NOW - HOUR), "1 set up"),
        (WELL._replace(last_run=NOW - 4 * HOUR, next_run=NOW - 3 * HOUR), "fix has not run for 4 intervals"),
        (WELL._replace(last_run=NOW - 9 * HOUR, next_run=None, state="paused"), "1 set up"),
    ],
)
def test_jobs_that_fail_or_are_late(vault_of, job, summary):
    assert examine(vault_of({})._manager, lambda: [job]).installation[3].summary == summary


def test_a_merged_conflict_is_no_bypass(installed):
    commit_unchecked(installed.root, {"n.md": "one\ntwo\nthree\n"})
    copy = "n.sync-conflict-20260101-101500-ABCDEFG.md"
    write(installed.root, {"n.md": "ONE\ntwo\nthree\n", copy: "one\ntwo\nTHREE\n"})
    assert installed.sync.merge().merged
    assert troubles(installed) == {}
