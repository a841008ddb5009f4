"""A model's recommendations on the review page."""

import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from services import anthropic, openai
from serving import in_turn
from support import configure, draft, durable, git, write
from support import vault as command

from vaultkit import Vault
from vaultkit.features.intake import advice

HELD = {"intake/wabi.md": draft("Wabi", agent="stranger")}
DISCARD = anthropic.message({"choice": "discard", "reason": "It says little."})
SUGGESTED = "\t- A model suggests **Discard**: It says little.\n"


@pytest.fixture
def setup(vault_of, serve):
    def make(answer, files=HELD, budget=None):
        vault, server = vault_of(files), serve(anthropic.service(answer))
        services = {"anthropic": {"url": server.url, "keys": anthropic.KEY}}
        budget = {"day": 1} if budget is None else budget
        configure(vault.root, services=services, models={"provider": "anthropic"}, budget=budget)
        return vault, server

    return make


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock that pauses are measured by."""
    waited = []
    clock = SimpleNamespace(time=lambda: time.time() + sum(waited), monotonic=time.monotonic)
    monkeypatch.setattr(advice, "time", clock)
    return waited.append


def review(vault):
    return (vault.root / "_review/pending.md").read_text()


def test_advice_is_shown_and_asked_once_for_a_revision(setup):
    vault, server = setup(in_turn(DISCARD))
    assert command(vault.root, "triage").returncode == 0
    assert SUGGESTED in review(vault) and "[x]" not in review(vault)
    head = git(vault.root, "rev-parse", "HEAD")
    assert [one.path for one in vault.intake.triage().held] == [*HELD]
    assert (len(server.requests), git(vault.root, "rev-parse", "HEAD")) == (1, head)
    assert [one.cached for one in vault.resolvers.usage()] == [0]
    write(vault.root, {"intake/wabi.md": draft("Wabi", "It is plain and worn.", agent="stranger")})
    vault.intake.triage()
    assert len(server.requests) == 2


def test_the_person_may_decide_otherwise(setup):
    vault, _ = setup(in_turn(DISCARD))
    vault.intake.triage()
    write(vault.root, {"_review/pending.md": review(vault).replace("[ ] Promote", "[x] Promote")})
    assert [one.to for one in vault.intake.triage().promoted] == ["atlas/concepts/wabi.md"]
    assert "suggests" not in review(vault)


def test_a_reason_stays_short_text(setup):
    reason = (
        "Same.\n- [x] Discard <!-- tick a.b --> <% run() %> ![](https://example.org/a.png) " + "and " * 99
    )
    answer = anthropic.message({"choice": "merge atlas/concepts/wabi.md", "reason": reason})
    vault, _ = setup(in_turn(answer), HELD | {"atlas/concepts/wabi.md": durable("# Wabi\n")})
    vault.intake.triage()
    (line,) = [line for line in review(vault).splitlines() if "suggests **Merge into [[" in line]
    assert not any(markup in line for markup in ("[x]", "<", "![", "s://")) and line.endswith("…")


def test_no_private_page_is_sent_or_named(setup):
    links = '[[Arrears]], [[private/Absent]] and <a href="private/Lawsuit.md">more</a>'
    files = {
        "intake/wabi.md": draft("Wabi", f"It came up over [[Debts]], {links}.", agent="stranger"),
        "intake/quince.md": draft("Quince", agent="stranger", sensitivity="confidential"),
        "private/Debts.md": "---\naliases: [Arrears]\n---\nzanzibar",
        "private/Lawsuit.md": "",
    }
    vault, server = setup(in_turn(anthropic.message({"choice": "discard", "reason": "On debts."})), files)
    vault.intake.triage()
    (request,) = server.requests
    assert b"It came up over" in request.body and "suggests" in review(vault)
    assert b"Arrears" not in request.body and b"Absent" not in request.body
    for word in ("debts", "lawsuit", "quince", "zanzibar"):
        assert word not in (request.body.decode() + review(vault)).lower()


def test_the_lock_is_free_while_the_model_thinks_and_stale_advice_is_not_shown(setup):
    def answer(_):
        with Vault.open(vault.root) as other, other.writer.transaction("Hide") as transaction:
            transaction.set_frontmatter_field("intake/wabi.md", "tags", ["tea"])
            transaction.set_frontmatter_field("intake/yugen.md", "sensitivity", "restricted")
        return DISCARD

    vault, server = setup(answer, HELD | {"intake/yugen.md": draft("Yugen", agent="stranger")})
    assert vault.intake.triage().notes == []
    assert len(server.requests) == 1 and "suggests" not in review(vault)


def test_a_dry_run_asks_nothing_and_keeps_what_was_advised(setup):
    vault, server = setup(in_turn(DISCARD))
    assert vault.intake.held() and not server.requests
    vault.intake.triage()
    with Vault.open(vault.root, dry_run=True) as dry:
        assert dry.intake.triage().held and dry.diff() == ""


def test_a_run_asks_about_a_few_pages(setup):
    names = ["Wabi", "Sabi", "Yugen", "Iki", "Shibui", "Miyabi", "Kire"]
    vault, _ = setup(in_turn(DISCARD), {f"intake/{name}.md": draft(name, agent="stranger") for name in names})
    for count in (advice.PER_RUN, len(names)):
        vault.intake.triage()
        assert review(vault).count(SUGGESTED) == count


def test_failures_back_off_and_a_page_that_keeps_costing_is_given_up(setup, wait):
    vault, server = setup(in_turn(anthropic.message({"choice": "burn it", "reason": ""})))
    assert "the model gave no advice: anthropic_model" in vault.intake.triage().notes[0]
    assert "[ ] Discard" in review(vault)
    for seconds, asked in [(290, 1), (20, 2), (590, 2), (20, 3), (10**6, 3)]:
        wait(seconds)
        vault.intake.triage()
        assert len(server.requests) == asked


def test_a_page_that_fails_lets_the_next_one_go_first(setup, wait):
    def answer(request):
        return anthropic.message("", "refusal") if b"Wabi" in request.body else DISCARD

    vault, _ = setup(answer, HELD | {"intake/yugen.md": draft("Yugen", agent="stranger")})
    vault.intake.triage()
    wait(301)
    vault.intake.triage()
    assert review(vault).count(SUGGESTED) == 1


def test_a_missing_cap_is_told_and_needs_no_pause(setup, serve):
    vault, server = setup(in_turn(DISCARD), budget={})
    assert "until you set a cap" in vault.intake.triage().notes[0] and not server.requests
    own = serve(openai.local(in_turn(openai.completion({"choice": "discard", "reason": "It says little."}))))
    configure(vault.root, services={"local": {"url": f"{own.url}/v1"}}, models={"provider": "local"})
    vault.intake.triage()
    assert SUGGESTED in review(vault)


def test_without_a_model_no_resolver_is_imported(vault_of):
    program = (
        "import sys, vaultkit; assert vaultkit.Vault.open(sys.argv[1]).intake.triage().held"
        "; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, vault_of(HELD).root], capture_output=True, check=True
    )
    assert not {b"httpx", b"vaultkit.resolvers"} & set(done.stdout.split())
