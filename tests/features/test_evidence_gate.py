"""Triage holds a draft that its source doesn't bear out, and its agent is told."""

import pytest
from filelock import FileLock
from support import draft, durable, grant, write

from vaultkit.errors import VaultError
from vaultkit.evidence.verdicts import Judgement
from vaultkit.features.intake import evidence_gate
from vaultkit.watch.triage import triage

LOG = "The kiln reached 1240 degrees at midnight. Two bowls cracked while cooling.\n"
TRUE, CHANGED = "Two bowls cracked while cooling.", "The kiln reached 1300 degrees at midnight."
INVENTED, VAGUE = "The bowls were later sold to Elvis Presley.", "The firing was a great success."
FILES = {"notes/log.md": LOG, "vault.yaml": "trusted_agents: [curator, manual]\n"}
PENDING = "_review/pending.md"


def firing(body, source='"[[log]]"', **properties):
    return {"intake/firing.md": draft("Firing", body, source=source, **properties)}


@pytest.mark.parametrize(
    ("body", "agent", "verdicts"),
    [
        (TRUE, "curator", []),
        (VAGUE, "curator", []),
        (INVENTED, "curator", ["unsupported"]),
        (f"{INVENTED} {CHANGED}", "curator", ["contradicted", "unsupported"]),
        (f"> [!note]\n> {INVENTED}", "curator", ["unsupported"]),
        (INVENTED, "manual", []),
        (f"{INVENTED} {CHANGED}", "manual", ["contradicted"]),
    ],
)
def test_which_claims_hold_a_draft(vault_of, body, agent, verdicts):
    outcome = vault_of(FILES | firing(body, agent=agent)).intake.triage()
    assert [claim.verdict for held in outcome.held for claim in held.claims] == verdicts
    assert [held.gates for held in outcome.held] == [("evidence",)] * bool(verdicts)
    assert bool(outcome.promoted) != bool(verdicts)


@pytest.mark.parametrize("source", ["[[log]]", "a talk, and [[log]]", '["a talk", "[[log]]"]'])
def test_a_source_is_read_however_its_link_is_written(vault_of, source):
    assert vault_of(FILES | firing(INVENTED, source)).intake.triage().held[0].gates == ("evidence",)


@pytest.mark.parametrize(("remark", "is_held"), [("— Another way to fire", False), (f"— {INVENTED}", True)])
def test_a_pointer_to_a_related_page_needs_no_support(vault_of, remark, is_held):
    files = {"notes/Hagi.md": "A town.\n"} | firing(f"{TRUE}\n\n## Related\n\n- [[Hagi]] {remark}")
    assert bool(vault_of(FILES | files).intake.triage().held) == is_held


def test_a_callout_is_judged_by_its_own_citation(vault_of):
    files = firing(f"> [!note]\n> {CHANGED} [Source: [[log]]]", "a talk")
    assert vault_of(FILES | files).intake.triage().held[0].gates == ("evidence",)


def test_the_review_page_shows_the_quote_as_text_and_a_tick_overrides(vault_of):
    source = {"notes/log.md": "The kiln reached 1240 degrees at ==midnight== <% x %>.\n"}
    vault = vault_of(FILES | source | firing(CHANGED))
    vault.intake.triage()
    text = (vault.root / PENDING).read_text()
    assert f"**Contradicted:** “{CHANGED}”\n\t\t- [[log]]: “The kiln reached 1240 degrees" in text
    assert "<%" not in text and "==" not in text
    write(vault.root, {PENDING: text.replace("[ ] Promote", "[x] Promote")})
    assert len(vault.intake.triage().promoted) == 1
    assert "1240" not in (vault.root / PENDING).read_text()


def test_a_private_source_holds_the_owners_draft_without_its_words(vault_of):
    vault = vault_of(
        {"vault.yaml": FILES["vault.yaml"], "private/log.md": LOG} | firing(CHANGED, agent="manual")
    )
    [held] = vault.intake.triage().held
    text = (vault.root / PENDING).read_text()
    assert held.gates == ("evidence",) and CHANGED in text
    assert "1240" not in f"{held}{text}" and "[[log]]" not in text


def test_a_hold_tells_an_agent_nothing_of_a_private_page(vault_of):
    vault = vault_of({"vault.yaml": FILES["vault.yaml"], "private/log.md": LOG} | firing(CHANGED))
    assert not any("evidence" in held.gates for held in vault.intake.triage().held)


def test_a_quote_leaves_the_review_page_when_its_source_turns_private(vault_of):
    vault = vault_of(FILES | firing(CHANGED))
    vault.intake.triage()
    vault.writer.apply({"ops": [{"op": "move", "from": "log", "to": "private/log.md"}]})
    assert "1240" not in (vault.root / PENDING).read_text()


def test_a_file_with_an_invented_quote_is_held(vault_of):
    [held] = vault_of(FILES | firing(TRUE, source_quote="No bowl cracked at all.")).intake.triage().held
    assert (held.gates, held.reason) == (("evidence",), "its `source_quote` is not in its source")


def test_an_agent_is_told_at_once_and_in_its_state(vault_of):
    vault = vault_of(FILES)
    result = vault.intake.add("", firing(CHANGED)["intake/firing.md"], agent="curator")
    [message] = [one.message for one in result.findings if one.rule == "held"]
    assert CHANGED in message and "notes/log.md says “The kiln reached 1240" in message
    assert "reached 1240" in vault.agents.state("curator").drafts[0].reason
    edit = {"op": "replace_text", "page": "firing", "old": "1300", "new": "1240"}
    assert not vault.writer.apply({"ops": [edit]}, agent="curator").findings
    assert vault.intake.triage().promoted


def test_a_bare_path_is_a_source_if_the_agent_can_see_it(vault_of):
    vault = vault_of(FILES | {"private/diary.md": LOG})
    for title, source, is_held in [("Firing", "notes/log.md", True), ("Cooling", "private/diary.md", False)]:
        result = vault.intake.add("", draft(title, CHANGED, source=source), agent="curator")
        assert any("1240" in one.message for one in result.findings) == is_held
    assert [one.path for one in vault.intake.triage().held] == ["intake/firing.md"]


def test_search_shows_the_verdicts_also_after_a_tick(vault_of):
    vault = vault_of(FILES | firing(f"{TRUE} {CHANGED}"))
    for folder in ("intake", "atlas"):
        vault.intake.triage()
        [found] = [one for one in vault.search("1300") if one.path.startswith(folder)]
        assert found.evidence.verdicts == {"contradicted": 1, "supported": 1}
        write(vault.root, {PENDING: (vault.root / PENDING).read_text().replace("[ ] Promote", "[x] Promote")})


def test_a_proposal_is_warned_of_its_own_claims_only(vault_of, machine):
    kiln = durable(f"# Kiln\n\n{INVENTED} [Source: [[log]]]\n")
    vault = vault_of(FILES | {"atlas/concepts/kiln.md": kiln})
    grant(machine, vault.root, {"curator": {"actions": {"apply": "approve"}}})
    entry = {"op": "append_timeline", "page": "kiln", "date": "2026-03-01", "summary": CHANGED}
    receipt = vault.requests.submit("curator", "apply", {"ops": [entry | {"sources": [{"page": "log"}]}]})
    [message] = [one.message for one in receipt.findings if one.rule == "evidence"]
    assert receipt.status == "waiting" and "1240" in message
    assert vault.agents.state("curator").requests[0].warnings == (message,)


class Doubter:
    """Stands in for a hosted judge. It supports nothing, and needs the writer's lock to be free."""

    identity = "doubter"

    def __init__(self, repo):
        self.repo, self.asked, self.is_offline = repo, 0, False

    def judge(self, case):
        with FileLock(self.repo.state_dir / "lock", timeout=0):
            self.asked += 1
        if self.is_offline:
            raise VaultError("there is no network")
        return Judgement("unsupported")


@pytest.fixture
def doubted(vault_of, monkeypatch):
    vault = vault_of(FILES | {"intake/a.md": draft("Ash")})
    model = Doubter(vault._manager.storage.repository)
    monkeypatch.setattr(evidence_gate, "load_model", lambda root, resolvers: model)
    vault.intake.add("", firing(VAGUE)["intake/firing.md"], agent="curator")
    return vault, model


def test_triage_asks_the_model_once_and_the_agent_learns_its_verdict(doubted):
    vault, model = doubted
    assert model.asked == 0 and vault.agents.state("curator").drafts[0].status == "pending"
    assert [vault.intake.triage().held[0].gates for _ in range(2)] == [("evidence",)] * 2
    assert "is unsupported" in vault.agents.state("curator").drafts[0].reason
    assert model.asked == 1


def test_work_goes_on_offline(doubted):
    vault, model = doubted
    model.is_offline = True
    outcome = vault.intake.triage()
    assert len(outcome.promoted) == 2 and len(outcome.notes) == 1


def test_the_watcher_leaves_a_draft_to_its_next_run_when_time_is_up(doubted, monkeypatch):
    vault, model = doubted
    monkeypatch.setattr(evidence_gate, "MODEL_SECONDS", 0)
    gate = evidence_gate.EvidenceGate(vault._manager, is_patient=False)
    outcome = triage(vault._manager, evidence=gate)
    assert ([one.from_ for one in outcome.promoted], outcome.held) == (["intake/a.md"], [])
    assert gate.is_behind and model.asked == 0
    assert vault.intake.triage().held[0].gates == ("evidence",)
