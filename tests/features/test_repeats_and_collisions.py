"""What an agent hears when its request meets a waiting one, or is sent again after things have changed."""

import pytest
from support import configure, durable, write

from vaultkit.agents import gateway

LENA = "atlas/people/lena.md"
DRAFT = {
    "title": "Shino",
    "text": "It is put on thick.",
    "properties": {
        "type": "concept",
        "source": "talk",
        "description": "A white glaze that crawls and blushes",
    },
}
ENTRY = {"op": "append_timeline", "page": "lena", "date": "2026-03-01", "sources": [{"label": "talk"}]}
FIRED = {"ops": [ENTRY | {"summary": "She fired [[clay]]."}]}


@pytest.fixture
def vault(vault_of):
    return vault_of({LENA: durable("# Lena\n", type="person", role="Apprentice"), "atlas/clay.md": durable()})


@pytest.fixture
def granted(vault):
    configure(vault.root, agents={"scout": {"write": ["atlas"]}})
    return vault


def setting(vault, value, key="role", page="lena"):
    revision = vault.read(page).revision
    return {
        "ops": [
            {"op": "set_frontmatter_field", "page": page, "key": key, "value": value, "revision": revision}
        ]
    }


def propose(vault, value, agent="scout", **more):
    return vault.requests.submit(agent, "apply", setting(vault, value, **more))


def rules(receipt):
    return [one.rule for one in receipt.findings]


def approve_first(vault):
    first = vault.requests.waiting()[0]
    vault.requests.approve(first.fingerprint, first.revision)


def role(vault):
    return vault.pages(LENA)[0].properties["role"]


def test_a_correction_replaces_the_senders_waiting_request(vault, monkeypatch):
    monkeypatch.setattr(gateway, "MAX_WAITING", 1)
    first = propose(vault, "Glazer")
    second = propose(vault, "Head", key="ROLE", page=LENA)
    assert rules(second) == ["replaced"] and first.fingerprint[:8] in second.findings[0].message
    assert "Glazer" not in (vault.root / "_review/pending.md").read_text()
    assert rules(propose(vault, "Glazer")) == ["replaced"]
    approve_first(vault)
    assert (role(vault), vault.requests.waiting()) == ("Glazer", [])


def test_a_correction_to_the_present_value_withdraws_it(vault):
    propose(vault, "Glazer")
    receipt = propose(vault, "Apprentice")
    assert (receipt.status, rules(receipt), vault.requests.waiting()) == ("done", ["replaced"], [])


def test_a_corrected_draft_replaces_the_one_that_waits(vault):
    configure(vault.root, agents={"scout": {"actions": {"add": "approve"}}})
    vault.requests.submit("scout", "add", DRAFT)
    assert "replaced" in rules(vault.requests.submit("scout", "add", DRAFT | {"text": "It is put on thin."}))
    (waiting,) = vault.requests.waiting()
    assert "thin" in waiting.diff


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_requests_for_different_properties_land_in_one_triage(vault, eol):
    write(vault.root, {LENA: (vault.root / LENA).read_text().replace("\n", eol) + f"Typed.{eol}"})
    assert rules(propose(vault, "Glazer")) == rules(propose(vault, "Busan", key="city")) == []
    assert rules(propose(vault, "A potter", "clerk", key="description")) == []
    page = vault.root / "_review/pending.md"
    page.write_text(page.read_text().replace("[ ] Approve", "[x] Approve"))
    vault.intake.triage()
    assert vault.requests.waiting() == []
    properties = vault.pages(LENA)[0].properties
    assert [properties[key] for key in ("role", "city", "description")] == ["Glazer", "Busan", "A potter"]


def test_a_request_for_a_property_does_not_outlast_a_change_to_the_text(vault):
    propose(vault, "Glazer")
    write(vault.root, {LENA: (vault.root / LENA).read_text() + "She has left.\n"})
    assert "has changed since" in vault.requests.waiting()[0].problem


def test_other_collisions_are_told_and_the_loser_learns_why(vault):
    propose(vault, "Glazer")
    second = propose(vault, "Head", agent := "clerk")
    assert (second.status, rules(second), second.findings[0].path) == ("waiting", ["collision"], LENA)
    approve_first(vault)
    (own,) = vault.agents.state(agent).requests
    assert own.fingerprint == second.fingerprint and "has changed since" in own.problem
    assert vault.agents.state("nobody").requests == ()


def test_requests_that_only_add_do_not_collide(vault):
    for summary in ("One.", "Two."):
        assert rules(vault.requests.submit("scout", "apply", {"ops": [ENTRY | {"summary": summary}]})) == []
    assert rules(propose(vault, "Wet", page="clay")) == []
    assert len(vault.requests.waiting()) == 3


def test_a_request_that_waits_is_told_what_was_defused(vault):
    receipt = vault.requests.submit("scout", "apply", {"ops": [ENTRY | {"summary": "See <img src=a>."}]})
    assert (receipt.status, rules(receipt)) == ("waiting", ["defused"])


@pytest.mark.parametrize(
    "removal",
    [
        lambda vault, path: vault.intake.discard(path),
        lambda vault, path: (vault.root / path).unlink(),
        lambda vault, path: vault.writer.apply({"ops": [{"op": "delete", "page": path}]}),
        lambda vault, path: vault.writer.apply({"ops": [{"op": "move", "from": path, "to": "private/x.md"}]}),
    ],
)
def test_a_repeat_says_that_its_page_is_gone(vault, removal):
    (path,) = vault.requests.submit("scout", "add", DRAFT).changed
    removal(vault, path)
    again = vault.requests.submit("scout", "add", DRAFT)
    assert (again.status, again.changed, rules(again)) == ("undone", (), ["gone"])
    assert "private" not in repr(again) and not (vault.root / path).exists()


def test_a_repeat_says_where_its_page_is_now(vault):
    (path,) = vault.requests.submit("scout", "add", DRAFT).changed
    vault.intake.promote(path)
    vault.writer.apply({"ops": [{"op": "move", "from": "shino", "to": "white"}]})
    again = vault.requests.submit("scout", "add", DRAFT)
    assert (again.status, again.changed, rules(again)) == (
        "repeated",
        ("atlas/concepts/white.md",),
        ["moved"],
    )


def test_a_change_that_stands_is_repeated_whatever_else_has_changed(granted):
    granted.requests.submit("scout", "apply", FIRED)
    granted.writer.apply(
        {"ops": [{"op": "move", "from": "clay", "to": "earth"}, *setting(granted, "Head")["ops"]]}
    )
    assert granted.requests.submit("scout", "apply", FIRED).status == "repeated"


def test_a_repeat_does_not_overrule_the_owner(granted):
    request, before = setting(granted, "Glazer"), (granted.root / LENA).read_text()
    for payload in (request, FIRED):
        assert granted.requests.submit("scout", "apply", payload).status == "done"
        write(granted.root, {LENA: before})
        again = granted.requests.submit("scout", "apply", payload)
        assert (again.status, rules(again), (granted.root / LENA).read_text()) == ("undone", ["gone"], before)


@pytest.mark.parametrize("needs_approval", [False, True])
def test_an_agent_may_return_to_its_own_earlier_value(vault, needs_approval):
    configure(vault.root, agents={"scout": {"write": [] if needs_approval else ["atlas"]}})
    for value in ("Glazer", "Apprentice", "Glazer"):
        assert propose(vault, value).status == ("waiting" if needs_approval else "done")
        if needs_approval:
            approve_first(vault)
        assert role(vault) == value


def test_a_state_that_was_edited_by_hand_is_saved_again(vault):
    vault.requests.submit("scout", "save_state", {"text": "A"})
    write(vault.root, {"agents/scout.md": "B\n"})
    again = vault.requests.submit("scout", "save_state", {"text": "A"})
    assert (again.status, rules(again), vault.agents.state("scout").text) == ("done", ["dropped"], "A")


def test_an_agent_hears_that_its_draft_will_be_held_until_it_has_mended_it(vault):
    new = {"op": "create_entity", "type": "concept", "title": "Ash", "description": "Grey"}
    receipt = vault.requests.submit("curator", "apply", {"ops": [new]})
    assert rules(receipt) == ["held"] and "description" in receipt.findings[0].message
    better = "What is left of the wood, and melts into a glaze on the pots"
    assert rules(propose(vault, better, "curator", key="description", page="ash")) == []
