"""`vault report`: where the file goes, and what it holds."""

import json
import re
from pathlib import Path

import pytest
from support import draft, durable, every_bit, git, vault, write

from vaultkit import Vault, VaultError


def text_of(report):
    return Path(report.file).read_text(encoding="utf-8")


def data_of(report):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text_of(report))[1])


def test_by_default_it_is_written_outside_the_vault_and_is_the_same_each_time(vault_of, machine):
    opened = vault_of({"a.md": "[[b]]", "b.md": "", "c.md": ""})
    before, report = every_bit(opened.root), opened.overview.report()
    assert Path(report.file).is_relative_to(machine / "cache") and every_bit(opened.root) == before
    assert data_of(report)["clusters"] == [{"linked": True, "pages": [0, 1]}, {"linked": False, "pages": [2]}]
    first = text_of(report)
    assert json.loads(vault(opened.root, "report", "--json").stdout) == report._asdict()
    assert text_of(report) == first


def test_it_replaces_a_report_and_nothing_else(vault_of, tmp_path):
    opened = vault_of({"a.md": ""})
    write(tmp_path, {"mine.html": "<p>Mine", "folder.html/a": ""})
    for name, cause in [("mine.html", "not a report"), ("a.md", "HTML file"), ("folder.html", "HTML file")]:
        with pytest.raises(VaultError, match=cause):
            opened.overview.report(tmp_path / name)
    assert (tmp_path / "mine.html").read_text() == "<p>Mine"
    opened.overview.report(tmp_path / "r.html")
    write(opened.root, {"b.md": ""})
    assert len(data_of(opened.overview.report(tmp_path / "r.html"))["pages"]) == 2


def test_the_gates_show_code_and_the_users_markup_stays_text(vault_of):
    target = "<img src=x> ![a](b.png) *c* &amp;"
    opened = vault_of({"atlas/a & <b>.md": durable("See [[Note]].\n", status=f'"{target}"')})
    gates = re.search(r'(?s)<div id="gates">(.*?)</section>', text_of(opened.overview.report()))[1]
    assert "<code>vault check PAGE</code>" in gates and "<img" not in gates
    assert "&lt;img src=x&gt; ![a](b.png) *c* &amp;amp;" in gates
    assert 'file=atlas%2Fa%20%26%20%3Cb%3E.md">atlas/a &amp; &lt;b&gt;.md</a>' in gates


def test_a_dry_run_writes_no_file(vault_of):
    assert not Path(vault_of({"a.md": ""}, dry_run=True).overview.report().file).exists()


def test_private_pages_are_named_only_when_asked_for(vault_of):
    secret = {"sensitivity": "confidential"}
    opened = vault_of(
        {
            "atlas/open.md": durable("# About [[zebra]]\n\nSee [[zebra#Gone]].\n", description=None),
            "atlas/zebra-once.md": durable("Zebra stripes.\n"),
            "atlas/zebra.sync-conflict-20260101-000000-ABC.md": durable("Zebra.\n"),
            "atlas/zebras.md": "---\n: [zebra\n---\n",
            "intake/zebra-plan.md": draft("Zebra plan", **secret),
            "private/zebra-diary.md": "[[open]]\n\n- [ ] Zebra\n",
        }
    )
    git(opened.root, "mv", "atlas/zebra-once.md", "atlas/zebra.md")
    write(opened.root, {"atlas/zebra.md": durable("Zebra stripes.\n", **secret)})
    git(opened.root, "commit", "-qam", "Hide zebra")
    report = opened.overview.report()
    assert re.findall(".{0,60}zebra", text_of(report).lower()) == []
    assert (report.pages, report.excluded, data_of(report)["growth"][-1][1]) == (1, 5, 1)
    assert "Zebra plan" in text_of(opened.overview.report(with_private=True))
    with pytest.raises(VaultError, match="would share"):
        opened.overview.report(opened.root / "r.html", with_private=True)


def test_a_secret_in_a_description_is_not_repeated(tmp_path):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    with Vault.open(write(tmp_path, {"a.md": f"The token is {token} now.\n"})) as opened:
        text = text_of(opened.overview.report())
    assert "The token is" in text and token not in text


def test_an_alias_or_a_bypassed_commit_names_no_private_page(vault_of):
    opened = vault_of({"private/zebra.md": "", "a.md": '---\naliases: ["[[zebra]]"]\n---\n'})
    write(opened.root, {"atlas/zebra-plan.md": durable(sensitivity="confidential", type=None)})
    git(opened.root, "add", "atlas")
    git(opened.root, "commit", "-qnm", "By hand")
    assert "zebra-plan" in opened.doctor.examine().installation[-1].summary
    text = text_of(opened.overview.report())
    assert "brought an error" in text and "zebra" not in text.lower()


@pytest.mark.parametrize(
    ("files", "headings"),
    [
        (
            {
                "intake/d.md": draft("A draft"),
                "a.md": "",
                "a.sync-conflict-20260101-000000-ABC.md": "b",
                "atlas/b.md": durable(type=None),
            },
            ["Describe the pages", "Merge the sync conflicts", "Review the drafts"],
        ),
        (
            {"a.md": "See [[b]].\n\n- [ ] Fire the kiln [due:: 2020-01-01]\n"},
            ["Do the tasks that are due", "Set up the commit hook", "Repair the links"],
        ),
    ],
)
def test_it_leads_with_failures_then_what_waits_then_upkeep(vault_of, files, headings):
    assert re.findall("<h3>(.*?)</h3>", text_of(vault_of(files).overview.report())) == headings
