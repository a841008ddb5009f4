"""What each release stored is understood by today's code."""

import json
import re
import shlex
import subprocess
import zlib
from datetime import timedelta

import pytest
from clients import http_client, serving
from promises.packing import releases, unpack
from promises.story import DISAGREEMENTS, PENDING, TOKEN, evidence, one_round_only, submit, watch_once
from promises.world import OPENED, world_in
from support import draft, files_in, git, write

from vaultkit import RefusedError, Vault, VaultError
from vaultkit.features.absorb.history import History


@pytest.fixture(params=releases(), ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def world(release, tmp_path):
    """The first command that opens it finds an interrupted landing."""
    with world_in(tmp_path) as world:
        unpack(release, world.home)
        yield world


@pytest.fixture
def studio(world):
    return world.at("studio")


since_0_2 = pytest.mark.parametrize("release", releases()[1:], ids=lambda release: release.name)


def commit_of(world, subject):
    return git(world.root, "log", "-1", "--format=%H", f"--grep=^{subject}").strip()


def test_the_fixture_names_no_place_of_the_machine_that_made_it(release):
    text = b"".join(files_in(release).values())
    assert not re.findall(rb"(?<![\w}~])/(?:home|root|tmp|Users|var|work)/\w+|127\.0\.0\.1", text)


def test_an_interrupted_landing_is_taken_back_and_no_other_byte_changes(world):
    before = files_in(world.root)
    (staging,) = (path for path in before if path.endswith(".tmp"))
    assert b"lost: 1" in before["atlas/concepts/raku.md"]
    world.vault("index")
    before["atlas/concepts/raku.md"] = before.pop(staging)
    assert files_in(world.root) == before
    assert git(world.root, "status", "--porcelain", "--untracked-files=no") == ""
    assert not [*(world.root / ".git").glob("*.lock"), *(world.root / ".git/refs").rglob("*.lock")]
    git(world.root, "fsck", "--strict")


def test_settings_and_pages_mean_what_they_meant(world):
    found = {(one["path"], one["rule"]): one for one in world.vault("check")["findings"]}
    assert found["atlas/concepts/roji.md", "schema"]["severity"] == "error"
    assert found["books/茶の本.md", "uncited"]["severity"] == "warning"
    assert found["days/2026-05-31.md", "broken-link"]["severity"] == "error"
    assert found["days/2026-05-31.md", "broken-link"]["line"] == 1  # the one below it is waived
    assert not {path for path, _ in found} & {"atlas/people/rikyu.md", "atlas/concepts/sabi.md"}
    assert world.vault("check --fix")["changed"] == []
    assert "Reading about kilns." in json.dumps(world.vault("agent scout"))
    assert [one["category"] for one in world.vault("observations")["observations"]] == ["gap"]
    assert world.vault("status")["days_since_triage"] == 0
    moved = world.vault("mv rikyu atlas/people/soeki.md")["changed"]
    assert ".raw/atlas/people/soeki/perplexity-query.json" in moved


def test_generated_text_is_rewritten_in_its_place(world):
    world.vault("status --note")
    assert world.read("days/2026-06-01.md").count("<!-- vault:") == 1
    assert "[[chashitsu]]" in world.read("atlas/concepts/tea-garden.md")
    (world.root / "atlas/concepts/chashitsu.md").unlink()
    world.vault("check --fix")
    assert "vault:backlinks" not in world.read("atlas/concepts/tea-garden.md")


def test_history_is_read_and_undone(world):
    assert {one["agent"] for one in world.vault("log --limit 0")["commits"]} >= {"curator", "enrich", "scout"}
    assert world.vault("log chasen")["commits"][-1]["subject"] == "Start"
    assert "checks relaxed" in json.dumps(world.vault("doctor"))
    world.vault(f"undo {commit_of(world, 'Set language of roji')}")
    assert world.read("atlas/concepts/roji.md").endswith("status: final\n---\n# Roji\n\n## Typed by hand\n")
    world.vault(f"undo {commit_of(world, 'Change private')}")
    assert "mood: calm" in world.read("private/diary.md")
    imported = world.vault("import ~/theirs")
    assert sorted(one["status"] for one in imported["items"]) == ["discarded", "known"]


def test_a_vault_below_the_root_of_its_repository_keeps_its_own_state(world):
    docs = world.home / "project/docs"
    assert [job["state"] for job in world.vault("schedule list", docs)["jobs"]] == ["paused"]
    world.vault("undo", docs)
    assert (docs / "private/plan.md").read_bytes() == b"Mine.\n"


def test_the_ticks_land_and_no_service_is_asked_again(release, world):
    world.tick(PENDING, "Promote", below="kettle")
    world.tick(PENDING, "Approve")
    world.tick("_review/integrity.md", "Repair it")
    world.tick("_review/reweave.md", "Link it", below="[[tea-garden]]")
    assert [one["to"] for one in world.vault("triage")["promoted"]] == ["atlas/concepts/kettle.md"]
    if release.name == "0.1.0":
        # It counted bare labels as traced, so the request now changes a score too, and shows that first.
        assert "+completeness: 0.25" in world.read(PENDING)
        world.tick(PENDING, "Approve")
        world.vault("triage")
    assert "It was watered." in world.read("atlas/concepts/raku.md")
    assert "https://x.com/potter/status/" in world.read("atlas/people/potter.md")
    assert "[[tea-garden" in world.read("atlas/concepts/wabi.md")
    assert "suggests **Discard**" in world.read(PENDING)
    assert "nothing is named 'nowhere'" in world.read(PENDING)
    calls = {one["id"]: one for one in world.vault("resolvers log")["resolvers"]}
    assert calls["anthropic_model"]["direct"] > calls["anthropic_model"]["cached"] == 0
    assert world.server.requests == []


def test_what_was_decided_stays_decided(world):
    world.write(PENDING, (world.home / "stale-pending.md").read_text(encoding="utf-8"))
    assert "intake/scoop.md" in [one["path"] for one in world.vault("triage")["held"]]
    pairs = {(one["source"], one["target"]) for one in world.vault("reweave --all --limit 0")["suggestions"]}
    assert pairs and ("atlas/concepts/wabi.md", "atlas/concepts/raku.md") not in pairs
    assert submit(world, evidence("It was swept.")).status == "repeated"
    with pytest.raises(RefusedError, match="rejected"):
        submit(world, evidence("It was paved."))


def test_spending_counts_and_paid_answers_are_kept(world):
    spending = world.vault("budget")
    assert (spending["cap"], spending["resolvers"]["perplexity_query"]) == (1, {"spent": 0.006, "cap": 0.25})
    (problem,) = world.vault("integrity --auto atlas/people/potter.md")["problems"]
    assert problem["status"] == "repaired"
    assert world.vault("""resolvers run glossary '{"term": "wabi"}'""")["cached"]
    assert "2026-06-01" in world.vault("enrich rikyu")["pages"][0]["reason"]
    assert world.server.requests == []


def test_a_throttled_key_rests_and_a_resolvers_note_is_recalled(world):
    for term in ("sabi", "roji"):
        assert world.vault(f"""resolvers run glossary '{{"term": "{term}"}}'""")["value"] == "Plain beauty"
    assert [request.headers["X-Api-Key"] for request in world.asked("glossary")] == ["second-key"] * 2
    world.vault("""resolvers run x_user_to_tweets '{"handle": "potter"}'""")
    assert [request.path for request in world.asked("x")] == ["/2/users/7000000/tweets"]


def test_years_later_enrichment_is_finished_and_not_repeated_where_undone(release, tmp_path):
    with world_in(tmp_path, OPENED + timedelta(days=1000)) as world:
        unpack(release, world.home)
        assert world.vault("budget")["spent"] == 0
        first, *others = world.vault("enrich")["pages"]
        assert (first["path"], first["trigger"], first["status"]) == (
            "atlas/people/chojiro.md",
            "hand",
            "enriched",
        )
        assert {one["path"] for one in others} == {"atlas/people/potter.md", "atlas/people/rikyu.md"}


def test_a_pause_holds_and_each_notice_is_sent_once(world):
    check, fix = world.vault("schedule list")["jobs"]
    assert (check["last_outcome"], fix["state"]) == ("succeeded", "paused")
    assert "paused" in [one["event"] for one in world.vault("schedule tail")["events"]]
    announced = (world.state / "announced.json").rename(world.home / "aside")
    watch_once(world)  # as after a crash, when only the mark of the sent notice is there
    announced.replace(world.state / "announced.json")
    world.write("intake/ash.md", draft("Ash", agent="stranger"))
    watch_once(world)
    world.vault("schedule run check")
    titles = [request.json["title"] for request in world.asked("notices")]
    assert titles[0] == "notes: check"
    assert [title for title in titles if "wait" in title] == ["1 new page waits in notes"]


def test_exports_are_recognised_and_brought_up_to_date(world):
    for document in json.loads((world.home / "onyx.json").read_bytes()):
        world.onyx.ingest(document, 7)
    world.vault("set sabi sensitivity confidential")
    assert world.vault("export --out ~/shared")["removed"] == ["atlas/concepts/sabi.md"]
    included = world.vault("export --onyx")["included"]
    assert sorted(document["metadata"]["path"] for document in world.onyx.held(7)) == sorted(included)


def test_the_token_is_accepted_with_its_grants(world):
    with serving(world.root) as server, http_client(server.url, TOKEN) as http:
        assert http.get("/search?query=raku").json()["results"][0]["path"] == "atlas/concepts/raku.md"
        assert (
            http.post("/intake", json={"url": f"{world.server.url}/a"}).json()["error"].startswith("scout ")
        )


def test_the_installed_hook_and_service_still_run(world):
    world.vault("index")
    git(write(world.root, {"days/new.md": "[[nothing]]\n"}), "add", "days/new.md")
    done = subprocess.run(["git", "commit", "-m", "A day"], cwd=world.root, capture_output=True, text=True)
    assert (done.returncode, "broken-link" in done.stderr + done.stdout) == (0, True)
    (unit,) = (world.home / "config/systemd/user").iterdir()
    words = shlex.split(re.search("ExecStart=(.*)", unit.read_text())[1])
    assert world.vault(f"{shlex.join(words[1:])} --install")["file"] == str(unit)


def test_a_damaged_cache_loses_nothing(world):
    def answers():
        lines = (
            "search raku",
            "reweave --all",
            "export --out ~/shared --dry-run",
            "export --onyx --dry-run",
        )
        return [world.vault(line) for line in lines]

    before = answers()
    write(world.home / "cache", dict.fromkeys(files_in(world.home / "cache"), "damaged" * 99))
    assert answers() == before


@since_0_2
def test_adoption_by_property_own_relations_and_grants_hold(studio):
    found = {(one["path"], one["rule"]) for one in studio.vault("check")["findings"]}
    assert ("People/Aya Kato.md", "uncited") in found
    (one,) = studio.vault("links 'Ken Ito' --relations")["relations"]
    assert (one["subject"], one["relation"]) == ("People/Mina Sato.md", "tutors")
    with Vault.open(studio.root) as vault:
        change = {"op": "set_frontmatter_field", "page": "Aya Kato", "key": "rank", "value": 1}
        vault.requests.submit("scout", "apply", {"ops": [change]})
    assert "rank: 1" in studio.read("People/Aya Kato.md")


@since_0_2
def test_a_claim_holds_against_another_run(studio):
    assert studio.attempt("claim Firing --task shelves --agent curator")[1]["code"] == "claimed"
    studio.vault("claim --release --agent scout --run nightly")
    studio.vault("claim Firing --task shelves --agent curator")


@since_0_2
def test_a_dismissed_disagreement_stays_so_and_an_open_one_is_settled(studio):
    studio.tick(DISAGREEMENTS, "The first is right")
    studio.vault("triage")
    assert studio.read("Visit.md") == "[[Ken Ito]] was born in 1975.\n\n~~[[Ken Abe]] was born in 1984.~~\n"
    studio.write("Visit.md", studio.read("Visit.md") + "\n[[Ken Abe]] was born in 1990.\n")
    studio.vault("triage")
    assert re.findall(r"\d+ or \d+", studio.read(DISAGREEMENTS)) == ["1981 or 1990"]


@since_0_2
def test_a_meeting_is_not_absorbed_again_and_its_open_question_is_answered(studio):
    again = studio.vault("absorb 'Kiln meeting'")
    assert again["entries"] == []
    assert "Ken" in json.dumps(again["questions"]) and "Aya" not in json.dumps(again["questions"])
    with Vault.open(studio.root) as vault:
        absorbed = History(vault._storage.require_repository()).absorbed
    assert absorbed == {git(studio.root, "hash-object", "Kiln meeting.md").strip()}
    studio.tick(PENDING, "[[Ken Ito")
    studio.vault("triage")
    assert "joined Mino Kilns" in studio.read("People/Ken Ito.md")


@since_0_2
def test_a_cursor_resumes_the_feed(studio):
    studio.vault("set Firing cone 10")
    cursor = (studio.home / "cursor.txt").read_text()
    assert [one["path"] for one in studio.vault(f"changes --since {cursor}")["changes"]] == ["Firing.md"]


@since_0_2
def test_transactions_are_known_after_their_commits_are_rewritten(studio):
    before = commit_of(studio, "Change private")
    git(studio.root, "rebase", "-q", "--root", "--force-rebase")
    assert commit_of(studio, "Change private") != before
    studio.vault(f"undo {commit_of(studio, 'Change private')}")
    assert studio.read("private/costs.md") == "Mine.\n"
    assert "undone" in studio.attempt(f"undo {commit_of(studio, 'Set cone')}")[1]["error"]


@since_0_2
def test_an_excerpt_stands_in_for_its_web_page(world):
    (excerpt,) = world.root.glob(".raw/atlas/people/rikyu/excerpt-*.txt")
    (claim,) = world.vault("evidence rikyu")["claims"]
    assert claim["sources"] == [excerpt.relative_to(world.root).as_posix()]
    assert world.server.requests == []


@since_0_2
def test_an_agent_learns_what_became_of_its_requests(world):
    assert "Vault-Reviewed: true" in git(world.root, "log")
    told = json.dumps(world.vault("agent scout"))
    assert "approved" in told and "rejected" in told


# Each kind of file that has a format, and a command that reads it or would write it.
NEWER = {
    "notes/vault.yaml": "check",
    "config/vaultkit/config.yaml": "budget",
    "config/vaultkit/resolvers/glossary.yaml": "resolvers",
    "config/vaultkit/tokens/*/*": "token",
    "shared/.vaultkit-export.json": "export --out ~/shared",
    "notes/.git/vaultkit/advice.json": "triage",
    "notes/.git/vaultkit/announced.json": "triage --watch --settle 0",
    "notes/.git/vaultkit/kept/*": "undo {private}",
    "notes/.git/vaultkit/landing/armed": "set wabi rank 1",
    "notes/.git/vaultkit/landing/plan": "set wabi rank 1",
    "notes/.git/vaultkit/requests/*.json": "triage",
    "notes/.git/vaultkit/resolvers.sqlite": "budget",
    "notes/.git/vaultkit/schedule/events.jsonl": "schedule tail",
    "notes/.git/vaultkit/schedule/jobs/fix.json": "schedule resume fix",
    "notes/.git/vaultkit/triaged.json": "status",
    "notes/.git/vaultkit/warned.jsonl": "doctor",
}


def from_the_future(file):
    def renumbered(data):
        return re.sub(rb'(format"?: )1', rb"\g<1>99", data)

    data = file.read_bytes()
    if file.suffix == ".sqlite":
        data = data[:60] + (99).to_bytes(4) + data[64:]  # its user_version
    else:
        data = (
            zlib.compress(renumbered(zlib.decompress(data)))
            if file.parent.name == "kept"
            else renumbered(data)
        )
    file.write_bytes(data)
    return data


@pytest.mark.parametrize("pattern", NEWER)
def test_a_newer_format_is_named_and_left_as_it_is(world, pattern):
    (file,) = world.home.glob(pattern)
    data = from_the_future(file)
    with one_round_only():
        world.attempt(NEWER[pattern].format(private=commit_of(world, "Change private")))
    assert "newer vaultkit" in world.said and file.name in world.said
    assert file.read_bytes() == data


def test_a_newer_format_is_not_replaced_in_passing(world):
    files = [world.state / "triaged.json", *world.state.glob("requests/*.json")]
    before = [*map(from_the_future, files)]
    world.vault("triage")
    with pytest.raises(VaultError, match="newer vaultkit"):
        submit(world, evidence("It was watered."))
    assert [file.read_bytes() for file in files] == before


@since_0_2
def test_newer_claims_are_named_and_left_as_they_are(studio):
    data = from_the_future(file := studio.state / "claims.json")
    studio.attempt("claim Firing --agent curator")
    assert "newer vaultkit" in studio.said and file.name in studio.said
    assert file.read_bytes() == data
