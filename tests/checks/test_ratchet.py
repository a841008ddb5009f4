import textwrap

import pytest
from support import SECRET, durable, git, write

CLAIM = "Raku ware is shaped by hand and fired quickly."
OLD = {"atlas/a.md": durable(f"{CLAIM}\n\n[[gone]]\n\n[[b]]\n"), "atlas/b.md": durable("## Part\n")}


@pytest.fixture
def introduces(vault_of):
    def staged(changes, start=OLD):
        vault = vault_of(start)
        for path, text in changes.items():
            (vault.root / path).unlink() if text is None else write(vault.root, {path: text})
        git(vault.root, "add", "-A")
        return [f"{f.path} {f.severity} {f.rule}" for f in vault.check(staged=True)]

    return staged


@pytest.mark.parametrize(
    "changes",
    [
        {"atlas/a.md": OLD["atlas/a.md"].replace("Raku", "## Above\n\nRaku")},
        {"atlas/a.md": OLD["atlas/a.md"].replace("quickly", "very quickly")},
        {"atlas/a.md": None, "atlas/c.md": OLD["atlas/a.md"]},
        {"atlas/b.md": None, "atlas/x/b.md": OLD["atlas/b.md"]},
        {"vault.yaml": "rules: {file-name: error}"},
    ],
)
def test_old_findings_keep_their_identity(introduces, changes):
    assert introduces(changes) == []


def test_a_second_flaw_like_an_old_one_is_new(introduces):
    assert introduces({"atlas/a.md": OLD["atlas/a.md"] + "\n[[gone]]\n"}) == ["atlas/a.md error broken-link"]


def test_mending_one_claim_buys_no_other(introduces):
    text = OLD["atlas/a.md"].replace(CLAIM, f"{CLAIM} [Source: x]\n\nPorcelain needs over 1,200 degrees.")
    assert introduces({"atlas/a.md": text}) == ["atlas/a.md error uncited"]


def test_a_change_is_blamed_for_what_it_breaks_elsewhere(introduces):
    start = {
        "atlas/a.md": durable("[[b#Part]] [[c]] [[d]]", see='"[[e]]"'),
        "atlas/b.md": durable("## Part\n[[a]]"),
        "atlas/d.md": durable("[[a]]"),
        "c.md": "c",
        "e.md": "e",
    }
    changes = {"atlas/b.md": durable("[[a]]"), "c.md": None, "atlas/d.md": durable(), "e.md": None}
    assert sorted(introduces(changes, start)) == [
        "atlas/a.md error broken-anchor",
        "atlas/a.md error broken-link",
        "atlas/a.md error broken-link",
        "atlas/a.md error missing-backlink",
    ]


def test_a_page_that_enters_a_durable_tier_must_be_clean(introduces):
    text = durable("[[gone]]")
    start = {"a.md": text, "vault.yaml": "rules: {broken-link: error}"}
    assert introduces({"a.md": None, "atlas/a.md": text}, start) == ["atlas/a.md error broken-link"]


def test_an_old_claim_may_be_split_but_shelters_no_new_ones(introduces):
    old = "Raku ware is shaped by hand. It is fired quickly."
    start = {"atlas/a.md": durable(old), "atlas/b.md": durable(f"- {CLAIM}\n")}
    more = "- Porcelain needs over 1,200 degrees.\n- Stoneware needs somewhat less than that.\n"
    changes = {"atlas/a.md": durable(old.replace(". ", ".\n\n")), "atlas/b.md": start["atlas/b.md"] + more}
    assert introduces(changes, start) == ["atlas/b.md error uncited"]


def test_mending_one_anchor_buys_no_other_of_its_name(introduces):
    start = {"atlas/a.md": durable("[[x#Intro]] [[y#Intro]]"), "x.md": "x", "y.md": "# Intro"}
    assert introduces({"x.md": "# Intro\nx", "y.md": "y"}, start) == ["atlas/a.md error broken-anchor"]


def test_a_renamed_page_may_grow(introduces):
    start = {"atlas/o.md": durable(f"{CLAIM}\n")}
    grown = start["atlas/o.md"] + f"\n{'More is known about it by now. ' * 6}[Source: x]\n"
    assert introduces({"atlas/o.md": None, "atlas/p.md": grown}, start) == []


LONG = [
    "The kiln stands behind the barn, where the ground falls away towards the river.",
    "It was built from bricks that were left over when the old dairy came down.",
    "Each firing takes three days, and two people must stay awake for all of it.",
]


def after_editing(introduces, old, new):
    return introduces({"atlas/a.md": durable(new)}, {"atlas/a.md": durable(old)})


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("gap", [" ", "\n", "\n- "], ids=["paragraph", "lines", "list"])
def test_a_sentence_added_anywhere_to_an_uncited_passage_is_new(introduces, place, gap):
    new = [*LONG[:place], "It leaks.", *LONG[place:]]
    texts = (gap.join(["", *one]).strip() for one in (LONG, new))
    assert after_editing(introduces, *texts) == ["atlas/a.md error uncited"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" ".join(LONG), " ".join([*LONG[:2], "Nobody has used it since the flood."])),
        (" ".join(LONG), " ".join([*LONG, "It leaks."]).replace("three", "about three")),
        ("Bowl one is red.", "Bowl one is red. Bowl two is red."),
        (
            "Kiln notes\nIt is fired on Fridays",
            "Kiln notes\nIt is fired on Fridays\nKiln notes are in the shed",
        ),
        ("窯は納屋の裏にあります。", "窯は納屋の裏にあります。毎週金曜日に焚きます。"),
        (LONG[0], LONG[0].replace(".", ", and it leaks.")),
        (LONG[0], LONG[0].replace("kiln", "kiln (built in 1987)")),
        ("窯は納屋の裏にあります。", "窯は納屋の裏にあり、毎週金曜日に焚きます。"),
    ],
    ids=["replaced", "beside a rewording", "alike", "unpunctuated", "Japanese", "clause", "aside", "読点"],
)
def test_other_ways_to_say_more_are_new(introduces, old, new):
    assert after_editing(introduces, old, new) == ["atlas/a.md error uncited"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("awake", "awkae").replace("behind", "just behind"),
        lambda text: textwrap.fill(text, 40).replace("\n", "\r\n"),
        lambda text: text.replace("down. Each", "down, and each"),
        lambda text: text.replace("days, and two", "days. Two"),
        lambda text: "".join(f"- {one}\n" for one in reversed(LONG)) + "- [ ] Order more bricks for it.\n",
        lambda text: text.replace("old dairy", "**old** [dairy](https://example.org)") + " #kiln ^abc",
    ],
    ids=["reworded", "wrapped", "joined", "split", "listed", "marked up"],
)
def test_a_long_passage_stays_old(introduces, change):
    assert after_editing(introduces, " ".join(LONG), change(" ".join(LONG))) == []


@pytest.mark.parametrize(
    ("more", "found"), [("Ito tweeted that it is sold.", ["atlas/a.md error bare-tweet"]), ("It leaks.", [])]
)
def test_a_second_bare_tweet_in_a_passage_is_new(introduces, more, found):
    old = f"{' '.join(LONG)} Sato tweeted that it had cracked. [Source: x]"
    assert after_editing(introduces, old, f"{old} {more}") == found


def test_the_words_of_a_removed_link_are_not_new(introduces):
    old = LONG[0].replace("the barn, where the ground", "[the barn, where the ground](https://example.org)")
    assert after_editing(introduces, old, LONG[0]) == []


def test_a_second_secret_is_new(introduces):
    other = SECRET[:-4] + "Zz9y"
    assert introduces({"a.md": f"{SECRET} {other}"}, {"a.md": SECRET}) == ["a.md error secret"]


def test_a_second_conflict_is_new(introduces):
    conflict = "<<<<<<< HEAD\nRed\n=======\nBlue\n>>>>>>> desk\n\n"
    assert introduces({"a.md": conflict * 2}, {"a.md": conflict}) == ["a.md warning conflict-markers"]
    assert introduces({"a.md": f"Colours\n\n{conflict}"}, {"a.md": conflict}) == []
