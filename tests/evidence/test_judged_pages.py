"""`vault evidence` on real vaults: sources, the cache, privacy, and what search says."""

import json
from datetime import date

import pytest
from support import configure, draft, durable, files_in, page, repository, vault, write

from vaultkit import Vault
from vaultkit.evidence import pages
from vaultkit.evidence.verdicts import Judgement
from vaultkit.markdown.origins import url_key

HEAT, CRACK = "The kiln reached 1240 degrees at midnight.", "Two bowls cracked while cooling."
WRONG = HEAT.replace("1240", "1300")
URL = "https://example.org/kiln"
CITING = {"notes/a.md": f"{HEAT} [Source: [[log]]]\n"}


@pytest.fixture
def opened(tmp_path):
    with Vault.open(repository(tmp_path / "vault", {"notes/log.md": f"# Log\n\n{HEAT}\n", **CITING})) as one:
        yield one


@pytest.fixture
def judged(monkeypatch):
    """The claims that were really judged, and not found in the cache."""
    calls, real = [], pages.judge
    monkeypatch.setattr(pages, "judge", lambda claim, *a, **k: calls.append(claim) or real(claim, *a, **k))
    return calls


def only(opened, path="a", **options):
    (claim,) = opened.evidence(path, **options).claims
    return claim


def test_the_command_reports_and_writes_nothing(opened):
    write(opened.root, {"notes/b.md": f"{WRONG} [Source: [[log]]]\n"})
    before = files_in(opened.root)
    good, bad = (vault(opened.root, "evidence", name, "--json") for name in ("a", "notes"))
    (claim,) = json.loads(good.stdout)["claims"]
    assert [*claim.values()][:6] == ["notes/a.md", 1, HEAT, "supported", "notes/log.md", [HEAT]]
    assert (good.returncode, bad.returncode, claim["source_line"]) == (0, 1, 3)
    assert vault(opened.root, "evidence", "nothing").returncode == 2
    assert files_in(opened.root) == before


@pytest.mark.parametrize(
    ("files", "source"),
    [
        ({"notes/a.md": page(HEAT, source='"[[log]]"')}, "notes/log.md"),
        ({"notes/a.md": page(HEAT, Source="[[log]]")}, "notes/log.md"),
        ({"notes/a.md": page(f"{HEAT} [Source: a call]", source='"[[log]]"')}, None),
        ({"notes/a.md": f"{HEAT} [Source: trust me]"}, None),
        ({"notes/a.md": f"{HEAT} [Source: [[a]]]"}, None),
        ({"notes/a.md": f"# H\n{HEAT} [Source: [[#H]]]"}, None),
        ({"notes/a.md": f"{HEAT} [Source: [[gone]], [[log#Gone]]]"}, "notes/log.md"),
        ({"notes/a.md": f"{HEAT} [Source: [[b]], [[log]]]", "b.md": CRACK}, "notes/log.md"),
        ({"notes/a.md": f"{HEAT} [Source: {URL}]"}, None),
        ({"notes/a.md": f"{HEAT} [Source: {URL}/?utm_x=1]", "b.md": page(HEAT, source=URL)}, "b.md"),
        ({"notes/a.md": page(HEAT, source_url=URL), "b.md": page(HEAT, import_id=url_key(URL))}, "b.md"),
        ({"notes/a.md": f"{HEAT} [Source: {URL}]", "b.md": durable(HEAT, source=URL)}, None),
        ({"notes/log.md": page(HEAT, agent="bot")}, None),
        ({"notes/log.md": page(HEAT, agent="bot", last_verified=date.today())}, "notes/log.md"),
        ({"notes/log.md": page(HEAT, agent="import")}, "notes/log.md"),
        ({"notes/log.md": b"\xff\xfe"}, None),
    ],
)
def test_what_serves_as_a_source(opened, files, source):
    write(opened.root, files)
    claim = only(opened)
    assert (claim.verdict, claim.source) == ("supported" if source else "no-source", source)


def test_a_bare_label_does_not_hide_a_draft_from_its_source(opened):
    write(opened.root, {"intake/d.md": draft("D", f"{WRONG} [Source: trust me]", source='"[[log]]"')})
    assert only(opened, "d").verdict in pages.FAILING


def test_the_cited_section_is_read_first(opened):
    log = f"# March\n\n{HEAT}\n\n# April\n\n{CRACK}\n\n{HEAT}\n"
    write(opened.root, {"notes/log.md": log, "notes/a.md": f"{HEAT} [Source: [[log#April]]]"})
    assert only(opened).source_line == 9


def test_only_what_changed_is_judged_again(opened, judged):
    write(opened.root, {"notes/b.md": f"{CRACK} [Source: [[c]]]", "notes/c.md": CRACK})
    first = opened.evidence()
    assert opened.evidence() == first and judged == [HEAT, CRACK]
    write(opened.root, {"notes/log.md": WRONG, "notes/b.md": f"\n\n{CRACK} [Source: [[c]]]"})
    assert not opened.evidence().ok and judged[2:] == [HEAT]
    (opened.root / "notes/log.md").unlink()
    assert only(opened).verdict == "no-source"


def test_a_damaged_cache_is_made_anew(opened):
    first = opened.evidence()
    for suffix in (".verdicts", ".tallies"):
        opened._storage.index.file.with_suffix(suffix).write_bytes(b"junk" * 999)
    assert opened.search("kiln") and opened.evidence() == first


class Recorder:
    """A judge that agrees with everything, and keeps what it was asked."""

    def __init__(self, identity):
        self.identity, self.cases = identity, []

    def judge(self, case):
        self.cases.append(case)
        return Judgement("supported")


def test_each_model_has_its_own_verdicts_and_is_told_what_is_private(opened):
    write(opened.root, {"private/diary.md": CRACK, "mixed.md": "With [[diary]]."})
    write(opened.root, {"b.md": "It was a hot night. [Source: [[log]]]"})
    write(opened.root, {"c.md": "It was a cold night. [Source: [[mixed]]]"})
    manager = opened._manager
    for model, asked in [(Recorder("x"), [False, True]), (Recorder("x"), []), (Recorder("y"), [False, True])]:
        with pages.open_judge(
            manager.storage, manager.view(), manager.read, reader=manager.actor(None), model=model
        ) as judge:
            judge.page("b.md"), judge.page("c.md")
        assert [case.is_private for case in model.cases] == asked


def test_a_judge_that_does_not_wait_uses_only_the_models_cached_verdicts(opened):
    write(opened.root, {"notes/a.md": "It was a hot night. [Source: [[log]]]"})
    manager, model, found = opened._manager, Recorder("x"), []
    for waits in (False, True, False):
        with pages.open_judge(
            manager.storage, manager.view(), manager.read, model=model, waits=waits
        ) as judge:
            found += [(one.is_provisional, len(model.cases)) for one in judge.page("notes/a.md")]
    assert found == [(True, 0), (False, 1), (False, 1)]


@pytest.mark.parametrize("citation", ["[Source: [[diary]]]", "[^1]\n\n[^1]: [x](diary.md)"])
def test_a_private_source_is_the_owners_alone(opened, citation):
    text = f"{CRACK} {citation}\n\n[Source: [[log]]]\n"
    write(opened.root, {"notes/a.md": text, "private/diary.md": f"{CRACK[:-1]} in Zanzibar."})
    assert only(opened).source == "private/diary.md"
    hidden = only(opened, agent="scout")
    assert (hidden.verdict, hidden.text) == ("no-source", CRACK) and "diary" not in str(hidden)
    write(opened.root, {"notes/a.md": text.replace("diary", "missing")})
    assert only(opened, agent="scout") == hidden


def test_what_an_agent_added_counts_once_it_is_reviewed(opened):
    configure(opened.root, agents={"bot": {"write": ["notes"]}})
    with opened.writer.transaction("Add", agent="bot") as tx:
        tx.append_text("log", CRACK)
    with opened.writer.transaction("Move") as tx:
        tx.move("log", "notes/book.md")
    write(opened.root, {"notes/b.md": f"{CRACK} [Source: [[book]]]"})
    assert only(opened).verdict == "supported" != only(opened, "b").verdict
    opened.lifecycle.verify(["book"])
    assert only(opened, "b").verdict == "supported"


def test_what_an_agent_added_stays_unreviewed_when_it_is_linked_or_moved(opened):
    configure(opened.root, agents={"bot": {"write": ["notes"]}})
    write(opened.root, {"notes/Sato.md": "A potter.", "notes/b.md": f"{CRACK} [Source: [[log]], [[part]]]"})
    with opened.writer.transaction("Add", agent="bot") as tx:
        tx.append_text("log", f"## Part\n\n{CRACK[:-1]}, and [[Sato]] wept.\n\n{CRACK}")
    with opened.writer.transaction("Move") as tx:
        tx.move("Sato", "notes/Saito.md")
        tx.replace_text("log", CRACK, CRACK.replace("bowls", "[[bowl|bowls]]"))
    assert only(opened, "b").verdict != "supported"
    with opened.writer.transaction("Split") as tx:
        tx.split("log#Part", "notes/part.md")
    assert only(opened).verdict == "supported" != only(opened, "b").verdict
    opened.lifecycle.verify(["part"])
    assert only(opened, "b").verdict == "supported"


def test_a_quote_is_placed_in_the_text_rather_than_in_the_description(opened):
    write(opened.root, {"notes/log.md": f"---\ndescription: {HEAT}\n---\n{HEAT}\n"})
    assert only(opened).source_line == 4


def test_search_drops_a_verdict_when_the_missing_source_arrives(opened):
    write(opened.root, {"notes/b.md": f"{CRACK} [Source: [[late]]]"})
    opened.evidence("b")
    assert opened.search("bowls")[0].evidence.verdicts == {"no-source": 1}
    write(opened.root, {"notes/late.md": HEAT})
    assert opened.search("bowls")[0].evidence.verdicts is None


def test_an_approved_proposal_is_reviewed(opened):
    write(opened.root, {"notes/b.md": f"{CRACK} [Source: [[log]]]"})
    opened.requests.submit("bot", "apply", {"ops": [{"op": "append_text", "page": "log", "text": CRACK}]})
    (waiting,) = opened.requests.waiting()
    opened.requests.approve(waiting.fingerprint, waiting.revision)
    assert only(opened, "b").verdict == "supported"


def test_the_owners_promotion_is_a_review_and_triages_is_not(opened):
    write(opened.root, {"vault.yaml": "trusted_agents: [bot]\n", "b.md": f"{CRACK} [Source: [[cooling]]]"})
    text = f"{CRACK} They were the first of the year to come out of the wood kiln."
    write(opened.root, {"intake/cooling.md": draft("Cooling", text, agent="bot")})
    assert opened.intake.triage().promoted and only(opened, "b").verdict == "no-source"
    opened.undo()
    opened.intake.promote("cooling")
    assert only(opened, "b").verdict == "supported"


@pytest.mark.parametrize(
    ("citation", "traced"),
    [
        ("[Source: trust me]", 0),
        ("[^1]\n\n[^1]: Trust me.", 0),
        ("[Source: [[gone]]]", 0),
        ("[Source: [[x]]]", 0),
        ("[Source: [[bots]]]", 0),
        ("[Source: [[diary]]]", 0),
        (f"[Source: [via e]({URL}2)]", 0),
        (f"[Source: [via e]({URL}), unverified]", 1),
        ("[Source: via [[log]]]", 1),
        ("[^1]\n\n[^1]: [[log]]", 1),
        (f"[Source: {URL}2]", 1),
    ],
)
def test_only_what_can_be_checked_is_traced(opened, citation, traced):
    others = {"bots.md": page(HEAT, agent="bot"), "private/diary.md": HEAT, "c.md": page(HEAT, source=URL)}
    write(opened.root, {"atlas/x.md": durable(f"{HEAT} {citation}\n"), **others})
    found = opened.lifecycle.score("x").evidence
    assert (found.claims, found.traced, bool(found.first_untraced)) == (1, traced, not traced)


def test_search_and_context_give_the_verdicts_while_they_hold(opened, judged):
    def said(**options):
        return next(hit.evidence for hit in opened.search("kiln", **options) if hit.path == "notes/a.md")

    assert said() == (1, 1, 1, None) and not judged
    opened.evidence("a")
    assert said().verdicts == said(agent="scout").verdicts == {"supported": 1}
    assert "(notes/a.md:1) [1 supported]" in str(opened.context("kiln"))
    write(opened.root, {"notes/log.md": page(HEAT, sensitivity="confidential")})
    assert said().verdicts is None
    opened.evidence("a")
    assert (said().verdicts, said(agent="scout").verdicts) == ({"supported": 1}, None)
