"""Reading, saving and handing over an agent's state page: the note that it leaves for its next session."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from vaultkit.agents.claims import Claim
from vaultkit.agents.compaction import BUDGET, compacted
from vaultkit.agents.request import Decided
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError, RefusedError, VaultError, unreadable_page
from vaultkit.markdown import fields
from vaultkit.markdown.editing.paragraphs import with_newlines
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.splice import line_end, lines_for
from vaultkit.wording import counted, shortened
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moving.links import update_references
from vaultkit.writer.operations import editable
from vaultkit.writer.reporting import warn
from vaultkit.writer.untrusted import sanitize_page, sanitize_property

QUOTED_CHARACTERS = 500

Fate = Literal["pending", "held", "promoted", "merged", "moved", "archived", "discarded", "undone", "deleted"]


class OwnRequest(NamedTuple):
    """A request of the agent's that waits for the owner."""

    fingerprint: str
    action: str
    problem: str  # why it can no longer be carried out; empty if it can
    operations: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()  # those that it names
    warnings: tuple[str, ...] = ()  # of its claims that their sources don't bear out


class DraftOutcome(NamedTuple):
    """What became of a draft or an observation."""

    path: str  # where it was written
    status: Fate
    page: str | None  # where its text is now
    reason: str = ""


class AgentState(NamedTuple):
    """An agent's saved note, with its properties and the agent's waiting requests."""

    agent: str
    path: str
    status: str = ""
    last_active: str = ""
    session_count: int = 0  # zero until the first save
    text: str = ""
    revision: str = blob_id(b"")  # to pass to the next save
    requests: tuple[OwnRequest, ...] = ()
    decided: tuple[Decided, ...] = ()  # its requests that wait no more
    drafts: tuple[DraftOutcome, ...] = ()


class AgentSummary(NamedTuple):
    """What an agent last said of itself, and what its runs have claimed."""

    agent: str
    status: str = ""
    last_active: str = ""
    claims: tuple[Claim, ...] = ()


def read_state(manager: TransactionManager, name: str) -> AgentState:
    """Return an agent's saved state as the agent may see it, without its requests."""
    actor, view = manager.actor(name), manager.view()
    path = actor.state_page(view.settings)
    if path not in view.files:
        return AgentState(actor.label, path)
    _require_visible(actor, view, path)
    if problem := view.page(path).unreadable:
        raise unreadable_page(path, problem.line, problem.what)
    stored = manager.scratch(view).content(path)
    data = actor.shown(view, path, stored)
    page = parse(data)
    status, last_active = fields.text(page, "status"), fields.text(page, "last_active")
    return AgentState(
        actor.label, path, status, last_active, _session_count(page), _text(data), blob_id(stored)
    )


def save_state(
    manager: TransactionManager, name: str, text: str, status: str | None, revision: str | None
) -> Result:
    """Replace the state's text, unless none is given, and count one more session.

    With a revision, a state that was saved since is not replaced. Without one, removed lines are quoted.
    A text that is over the budget is committed whole, so that nothing is lost, and then compacted.
    """
    _require_text(text.encode(errors="surrogatepass"))
    with manager.batch():
        with manager.begin("save_state", f"Save the state of {name}", agent=name) as changeset:
            path = _open_state(changeset, changeset.actor)
            page, old = changeset.view.page(path), changeset.content(path)
            if revision is not None and revision != blob_id(old):
                raise ConflictError(
                    f"that revision is not of the whole of {path} as it is now: another run may have saved. "
                    "Read the state again, add your news to it, and save with its revision"
                )
            given = sanitize_property(changeset, path, (status or "").strip())
            properties: dict[str, Value] = {
                "type": "agent-state",
                "agent": changeset.actor.label,
                "last_active": datetime.now().astimezone().isoformat(timespec="seconds"),
                "session_count": _session_count(page) + 1,
                "status": given or fields.value(page, "status") or "active",
            }
            for key, value in properties.items():
                changeset.set_property(path, key, value)
            if body := with_newlines(text.removeprefix("\ufeff")).strip("\n").rstrip():
                changeset.edit(path, partial(_with_body, body=body))
                sanitize_page(changeset, path, old)
                if revision is None:
                    _warn_of_replaced(changeset, path, old)
            _require_text(changeset.content(path))
        last = _compact(manager, name, path, _text(changeset.content(path))) or changeset
    return last.result._replace(
        findings=tuple(dict.fromkeys(changeset.result.findings + last.result.findings))
    )


def hand_over(manager: TransactionManager, name: str, to: str) -> Result:
    """Move an agent's saved text to the end of another's state, as the owner."""
    giver, taker = manager.actor(name), manager.actor(to)
    if giver.sees_private and not taker.sees_private:
        raise RefusedError(
            f"{name} sees private pages and its state may quote them; grant {to} `private` first"
        )
    with manager.begin("hand_over", f"Hand the state of {name} to {to}") as changeset:
        source = giver.state_page(changeset.view.settings)
        if source == taker.state_page(changeset.view.settings):
            raise VaultError(f"{name} and {to} are one agent; name another")
        if source not in changeset.view.files or not (text := _text(changeset.content(source))):
            raise RefusedError(f"{name} has no saved text to hand over; `vault agent` lists the agents")
        _open_state(changeset, giver)  # which refuses one that is marked private
        target = _open_state(changeset, taker)
        body = f"{_text(changeset.content(target))}\n\n## From {giver.label}\n\n{text}".lstrip("\n")
        changeset.set_property(target, "type", "agent-state")
        changeset.set_property(target, "agent", taker.label)
        changeset.edit(target, partial(_with_body, body=body))
        changeset.set_property(source, "status", f"handed to {taker.label}")
        changeset.edit(source, partial(_with_body, body=""))
    return changeset.result


def summaries(view: View, claims: Sequence[Claim]) -> list[AgentSummary]:
    """Return each agent that has a state or a claim. Those with claims come first, then the last active."""
    found = {fold(one.agent): AgentSummary(one.agent) for one in claims}
    for page in map(view.page, view.pages("agent")):
        if name := fields.text(page, "agent"):
            found[fold(name)] = AgentSummary(
                name, fields.text(page, "status"), fields.text(page, "last_active")
            )
    agents = (
        agent._replace(claims=tuple(one for one in claims if fold(one.agent) == key))
        for key, agent in found.items()
    )
    return sorted(agents, key=lambda agent: (bool(agent.claims), agent.last_active), reverse=True)


def _open_state(changeset: Changeset, actor: Actor) -> str:
    """Return the path of an agent's state page, ready to edit. A missing one is created."""
    path = actor.state_page(changeset.view.settings)
    if path not in changeset.view.files:
        before = changeset.view
        changeset.create(path, b"")
        # The new page must not capture links that lead to another page.
        update_references(changeset, before, {path: path}, keep_words=True)
    _require_visible(actor, changeset.view, path)
    return editable(changeset, path)


def _compact(manager: TransactionManager, name: str, path: str, text: str) -> Changeset | None:
    if len(text) <= BUDGET:
        return None
    with manager.begin("compact_state", f"Compact the state of {name}", agent=name) as changeset:
        old, body = changeset.content(path), compacted(text, changeset.view.settings.obsidian.tasks)
        changeset.edit(path, partial(_with_body, body=body))
        sanitize_page(changeset, path)  # what was inert in a code block or a comment may be outside it
        message = (
            f"the state had {len(text):,} characters, over its budget of {BUDGET:,}; it has {len(body):,}"
        )
        warn(
            changeset, path, "compacted", message, "its open tasks are kept, and the commit before has it all"
        )
    return changeset if old != changeset.content(path) else None


def _require_visible(actor: Actor, view: View, path: str) -> None:
    if not actor.sees(view, path):
        raise VaultError(f"{path} is private or cannot be read; ask the owner to fix it")


def _warn_of_replaced(changeset: Changeset, path: str, old: bytes) -> None:
    """Quote the lines that a save removes, since the caller may never have read them."""
    before, after = (
        _text(changeset.actor.shown(changeset.view, path, one)) for one in (old, changeset.content(path))
    )
    kept = set(after.split("\n"))
    if lost := [line for line in before.split("\n") if line.strip() and line not in kept]:
        quoted = shortened(" / ".join(lost), QUOTED_CHARACTERS)
        message = f"the save removed {counted(len(lost), 'line')} that another run may have written: {quoted}"
        warn(changeset, path, "dropped", message, "pass the `revision` of the state that you read")


def _text(page: bytes) -> str:
    return page[read_frontmatter(page).body_start :].decode().replace("\r\n", "\n").strip("\n")


def _require_text(data: bytes) -> None:
    if problem := why_not_text(data):
        raise VaultError(f"line {problem.line} of the state: {problem.what}; correct it and try again")


def _with_body(data: bytes, body: str) -> bytes:
    block = data[: read_frontmatter(data).body_start]
    return block + (b"" if block.endswith(b"\n") else line_end(data)) + lines_for(data, f"{body}\n")


def _session_count(page: Page) -> int:
    typed = fields.text(page, "session_count").replace(",", "").removesuffix(".0")
    return int(typed) if typed.isdecimal() and len(typed) < 19 else 0
