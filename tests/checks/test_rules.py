import pytest
from support import SECRET, durable, page, write

from vaultkit import Vault

CLAIM = "Raku ware is shaped by hand and fired quickly."
LISTED = "\n<!-- vault:backlinks -->\n## Referenced by\n\n- [[b]]\n<!-- /vault:backlinks -->\n"


@pytest.fixture
def findings(tmp_path):
    def check(files):
        with Vault.open(write(tmp_path, files)) as vault:
            return vault.check()

    return check


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"atlas/a.md": b"\xff\xfe"}, "atlas/a.md:1 error unreadable"),
        ({"a.md": "---\na: [\n---\n"}, "a.md:2 warning unreadable"),
        ({"a.md": "x" * 5_300_000, "b.md": "[[a#any]]"}, "a.md:1 warning unreadable"),
        ({"atlas/a.md": durable(description=None)}, "atlas/a.md:1 error schema"),
        ({"atlas/a.md": durable(type="thing")}, "atlas/a.md:2 error schema"),
        ({"atlas/a.md": durable(last_verified="03/04/2026")}, "atlas/a.md:5 error schema"),
        ({"intake/a.md": durable(type="idea")}, "intake/a.md:1 warning schema"),
        ({"atlas/a.md": durable("[[b]]")}, "atlas/a.md:6 error broken-link"),
        ({"atlas/a.md": durable(author='"[[b]]"')}, "atlas/a.md:5 warning broken-link"),
        ({"a.md": "[[b#c]]", "b.md": "# b"}, "a.md:1 warning broken-anchor"),
        (
            {"atlas/a.md": durable("\n---\n\n## Timeline\n\n- soon [Source: x]")},
            "atlas/a.md:11 error timeline",
        ),
        ({"atlas/a.md": durable(status="draft")}, "atlas/a.md:4 error containment"),
        ({"domains/x/a.md": durable(type="Meeting Extract")}, "domains/x/a.md:2 error containment"),
        ({"atlas/2026-02-26.md": durable()}, "atlas/2026-02-26.md:1 error containment"),
        ({"why?.png": ""}, "why?.png:1 warning file-name"),
        ({"a.md": "", "A.md": ""}, "A.md:1 warning file-name, a.md:1 warning file-name"),
        (
            {"atlas/a.sync-conflict-20260101-101500-ABCDEFG.md": CLAIM},
            "atlas/a.sync-conflict-20260101-101500-ABCDEFG.md:1 warning sync-conflict",
        ),
        ({"private/a.md": SECRET}, "private/a.md:1 error secret"),
        ({"a.md": "Card 4539 1488 0343 6467"}, "a.md:1 warning personal-data"),
        ({"atlas/a.md": durable("[[b]]"), "atlas/b.md": durable()}, "atlas/a.md:6 error missing-backlink"),
        ({"atlas/a.md": durable(LISTED), "atlas/b.md": durable()}, "atlas/a.md:10 warning stale-backlink"),
        ({"atlas/a.md": durable(LISTED)}, "atlas/a.md:10 warning stale-backlink"),
        ({"atlas/a.md": durable(CLAIM)}, "atlas/a.md:6 error uncited"),
        (
            {"atlas/a.md": durable("She tweeted that it cracked. [Source: x]")},
            "atlas/a.md:6 error bare-tweet",
        ),
        (
            {
                "vault.yaml": "adopted: {N: {type: concept}}",
                "N/a.md": durable(CLAIM, type="[x]", status="draft"),
            },
            "N/a.md:6 warning uncited",
        ),
    ],
)
def test_each_rule_finds_its_flaw_and_nothing_else(findings, files, expected):
    assert ", ".join(f"{f.path}:{f.line} {f.severity} {f.rule}" for f in findings(files)) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"atlas/a.md": page("", Type="Person", Description="x", status="[Final, null]", tags="a, b")},
        {"intake/a.md": page("", type="idea", description="x", status="draft", url="https://example.org")},
        {"templates/a.md": "---\nx: <% a: b %>: c\n---\n[[{{title}}]]", "b.md": "%% [[c]] %%"},
        {".obsidian/templates.json": '{"folder": "T"}', "T/a.md": "[[b]]"},
        {"atlas/a.md": durable(f"{CLAIM} [[b]] <!-- vault:ignore uncited, broken-link -->")},
        {"atlas/a.md": durable(CLAIM, type="reference", source="https://example.org/a")},
        {"atlas/_index.md": f"{CLAIM} [[a]]", "atlas/a.md": durable(), "domains/d/_STRUCTURE.md": CLAIM},
        {"atlas/a.md": durable(LISTED), "atlas/b.md": durable("[[a]]")},
        {"atlas/a.md": durable("[[b]]", sensitivity="restricted"), "atlas/b.md": durable()},
        {"atlas/a.md": durable("[[b]]"), "atlas/b.md": page(CLAIM, **{"kanban-plugin": "board"})},
        {"atlas/a.md": durable("[[b]]"), "atlas/sub/b.md": durable(), "atlas/sub/.git/HEAD": ""},
        {"atlas/hub.md": durable(), **{f"atlas/{n}.md": durable("[[hub]]") for n in range(41)}},
        {"atlas/a.md": durable("\n---\n\n## Timeline\n\n- **1591** | He died. [Source: x]\n")},
        {"a.md": page("4539 1488 0343 6467", sensitivity="Confidential")},
        {"vault.yaml": "adopted: {N: {type: concept}}", "N/b.md": durable(), "atlas/a.md": durable("[[b]]")},
    ],
)
def test_what_is_in_order_raises_nothing(findings, files):
    assert findings(files) == []


def test_forty_referrers_are_still_listed(findings):
    files = {"atlas/hub.md": durable(), **{f"atlas/{n}.md": durable("[[hub]]") for n in range(40)}}
    assert [finding.rule for finding in findings(files)] == ["missing-backlink"] * 40


def test_a_near_miss_gets_a_guess_that_names_no_private_page(findings):
    files = {
        "a.md": "[[Compots]] [[Spud]] [[old/Compost]] [[Compost#Turnin]] [[Salarie]]",
        "Compost.md": "## Turning",
        "Potato.md": page("", aliases="[Spud]"),
        "private/Salaries.md": "",
    }
    assert [finding.hint for finding in findings(files)] == [
        "did you mean [[Compost]]?",
        "did you mean [[Potato|Spud]]?",
        "did you mean [[Compost]]?",
        "did you mean [[Compost#Turning]]?",
        "create it or correct the link",
    ]


def test_a_secret_is_never_echoed(findings):
    found = findings({"a.md": f"[[{SECRET}]]"})
    assert {finding.rule for finding in found} == {"secret", "broken-link"}
    assert SECRET not in repr(found)


@pytest.mark.parametrize(("address", "is_bare"), [("x.com/a/status/1", False), ("example.org/a", True)])
def test_a_reference_to_a_tweet_need_not_repeat_its_url(findings, address, is_bare):
    page = durable("She tweeted that it cracked.", type="reference", source_url=f"https://{address}")
    assert ("bare-tweet" in [one.rule for one in findings({"atlas/a.md": page})]) == is_bare
