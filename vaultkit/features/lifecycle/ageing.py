"""Verifying, superseding and archiving. A page stays where it is, so every link to it goes on working."""

import datetime
from collections.abc import Sequence

from vaultkit.checks.succession import line_of_successors, named_in
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.intake.observations import observation_named
from vaultkit.markdown import fields
from vaultkit.markdown.paths import conflict_original, is_hub, is_markdown
from vaultkit.writer.changeset import Result, Workspace
from vaultkit.writer.derived import post_notice
from vaultkit.writer.linking import spell
from vaultkit.writer.manager import Desk
from vaultkit.writer.operations import editable
from vaultkit.writer.reporting import replace_value

STATUSES = ("", "final", *fields.RETIRED)


def verify(desk: Desk, names: Sequence[str]) -> Result:
    today = datetime.date.today().isoformat()
    with desk.work("verify") as work:
        paths = list(dict.fromkeys(editable(work, name) for name in names))
        for path in paths:
            if not _is_note(work.view, path) or is_hub(path):
                raise RefusedError(
                    f"{path} is not a page of knowledge, so it cannot be verified; leave it out"
                )
            work.set_property(path, "last_verified", today)
        work.message = f"Verify {_subject(paths)}"
    return work.result


def supersede(desk: Desk, old: str, new: str) -> Result:
    with desk.work("supersede") as work:
        old, new, view = _retirable(work, old), work.actor.find(work.view, new), work.view
        if not is_markdown(new):
            raise RefusedError(f"{new} is not a markdown page, so it cannot take the place of one")
        if not _is_note(view, new):
            raise RefusedError(
                f"{new} is not a page of knowledge, so no reader can be sent there; name one that is"
            )
        if old == new:
            raise RefusedError(f"both names lead to {old}; name the page that takes its place")
        if old in line_of_successors(view, new):
            raise RefusedError(f"{new} is itself superseded by {old}; first unset its `superseded_by`")
        if not view.may_name(new, old):
            raise RefusedError(f"{old} is not private, so it cannot name a private page; archive it instead")
        _set_status(work, old, "superseded")
        if named_in(view, old, "superseded_by") != [new]:
            target = spell(view, new, old, view.settings.obsidian.link_format)
            if fields.has(view.page(old), "superseded_by") and not named_in(view, old, "superseded_by"):
                replace_value(work, old, "superseded_by", f"[[{target}]]")
            else:
                work.set_property(old, "superseded_by", f"[[{target}]]")
            if named_in(work.view, old, "superseded_by") != [new]:
                raise RefusedError(f"no wikilink can spell {new}; give it a plainer name with `vault mv`")
        post_notice(work, old)
        work.message = f"Supersede {old} by {new}"
    return work.result


def archive(desk: Desk, names: Sequence[str]) -> Result:
    with desk.work("archive") as work:
        paths = []
        for name in names:
            if path := observation_named(work.view, name):
                work.set_property(editable(work, path), "status", "archived")
            else:
                _set_status(work, path := _retirable(work, name), "archived")
                post_notice(work, path)
            paths.append(path)
        work.message = f"Archive {_subject(paths)}"
    return work.result


def _is_note(view: View, path: str) -> bool:
    """Whether it is a note of the owner's, and no template, review page, observation or agent's state."""
    is_machinery = view.settings.tier(path) in ("template", "review", "observation", "agent")
    return not (is_machinery or conflict_original(path))


def _retirable(work: Workspace, name: str) -> str:
    path = editable(work, name)
    if work.view.settings.tier(path) == "intake":
        raise RefusedError(f"{path} is a draft; promote it, merge it into another page, or delete it")
    if not _is_note(work.view, path) or is_hub(path):
        raise RefusedError(f"{path} is not a page of knowledge, so it cannot be retired; name one that is")
    return path


def _set_status(work: Workspace, path: str, status: str) -> None:
    """Set the status. One that the owner made up is kept as `original_status`."""
    page = work.view.page(path)
    if fields.word(page, "status") not in STATUSES:
        replace_value(work, path, "status", status)
    elif fields.word(page, "status") != status:
        work.set_property(path, "status", status)


def _subject(paths: Sequence[str]) -> str:
    """How the commit's message names the pages."""
    if not paths:
        raise VaultError("no page is named; name at least one")
    return paths[0] if len(paths) == 1 else f"{len(paths)} pages"
