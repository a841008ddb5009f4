"""The ageing of pages: scoring, verifying, superseding and archiving. None moves a page or breaks a link."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from vaultkit.checks import scores
from vaultkit.checks.intake import find_observation
from vaultkit.checks.succession import named_in, successor_chain
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, VaultError, unreadable_page
from vaultkit.markdown import fields
from vaultkit.markdown.model import SourceCoverage
from vaultkit.markdown.paths import conflict_original, is_hub, is_markdown
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.generated import write_notice
from vaultkit.writer.linking import link_target
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.operations import editable
from vaultkit.writer.reporting import replace_value

STATUSES = ("", "final", *fields.RETIRED)


def verify(manager: TransactionManager, names: Sequence[str]) -> Result:
    """Set the pages' `last_verified` to today."""
    today = datetime.date.today().isoformat()
    with manager.begin("verify") as changeset:
        paths = list(dict.fromkeys(editable(changeset, name) for name in names))
        for path in paths:
            if not _is_note(changeset.view, path) or is_hub(path):
                raise RefusedError(
                    f"{path} is not a page of knowledge, so it cannot be verified; leave it out"
                )
            changeset.set_property(path, "last_verified", today)
        changeset.message = f"Verify {_subject(paths)}"
    return changeset.result


def supersede(manager: TransactionManager, old: str, new: str) -> Result:
    """Mark a page as superseded by another, with a notice that links there."""
    with manager.begin("supersede") as changeset:
        old, new, view = _retirable(changeset, old), changeset.actor.find(changeset.view, new), changeset.view
        if not is_markdown(new):
            raise RefusedError(f"{new} is not a markdown page, so it cannot take the place of one")
        if not _is_note(view, new):
            raise RefusedError(
                f"{new} is not a page of knowledge, so no reader can be sent there; name one that is"
            )
        if old == new:
            raise RefusedError(f"both names lead to {old}; name the page that takes its place")
        if old in successor_chain(view, new):
            raise RefusedError(f"{new} is itself superseded by {old}; first unset its `superseded_by`")
        if not view.may_name(new, old):
            raise RefusedError(f"{old} is not private, so it cannot name a private page; archive it instead")
        _set_status(changeset, old, "superseded")
        if named_in(view, old, "superseded_by") != [new]:
            target = link_target(view, new, old, view.settings.obsidian.link_format)
            if fields.has(view.page(old), "superseded_by") and not named_in(view, old, "superseded_by"):
                replace_value(changeset, old, "superseded_by", f"[[{target}]]")
            else:
                changeset.set_property(old, "superseded_by", f"[[{target}]]")
            if named_in(changeset.view, old, "superseded_by") != [new]:
                raise RefusedError(f"no wikilink can spell {new}; give it a plainer name with `vault mv`")
        write_notice(changeset, old)
        changeset.message = f"Supersede {old} by {new}"
    return changeset.result


def archive(manager: TransactionManager, names: Sequence[str]) -> Result:
    """Set the status of pages or observations to `archived`."""
    with manager.begin("archive") as changeset:
        paths = []
        for name in names:
            if path := find_observation(changeset.view, name):
                changeset.set_property(editable(changeset, path), "status", "archived")
            else:
                _set_status(changeset, path := _retirable(changeset, name), "archived")
                write_notice(changeset, path)
            paths.append(path)
        changeset.message = f"Archive {_subject(paths)}"
    return changeset.result


def _is_note(view: View, path: str) -> bool:
    """Whether the page is the owner's note: not a template, review page, observation or agent's state."""
    is_machinery = view.settings.tier(path) in ("template", "review", "observation", "agent")
    return not (is_machinery or conflict_original(path))


def _retirable(changeset: Changeset, name: str) -> str:
    path = editable(changeset, name)
    if changeset.view.settings.tier(path) == "intake":
        raise RefusedError(f"{path} is a draft; promote it, merge it into another page, or delete it")
    if not _is_note(changeset.view, path) or is_hub(path):
        raise RefusedError(f"{path} is not a page of knowledge, so it cannot be retired; name one that is")
    return path


def _set_status(changeset: Changeset, path: str, status: str) -> None:
    """Set the status. One that the owner made up is kept as `original_status`."""
    page = changeset.view.page(path)
    if fields.word(page, "status") not in STATUSES:
        replace_value(changeset, path, "status", status)
    elif fields.word(page, "status") != status:
        changeset.set_property(path, "status", status)


def _subject(paths: Sequence[str]) -> str:
    """Return the words that name the pages in the commit message."""
    if not paths:
        raise VaultError("no page is named; name at least one")
    return paths[0] if len(paths) == 1 else f"{len(paths)} pages"


class Score(NamedTuple):
    """A page's scores, with the criteria and evidence behind them."""

    path: str
    completeness: float
    criteria: list[scores.Criterion]
    evidence: SourceCoverage
    confidence: float | None
    last_verified: str | None


def score(view: View, name: str) -> Score:
    """Compute a page's scores as of today."""
    path, today = Actor().find(view, name), datetime.date.today()
    page = view.page(path)
    if not is_markdown(path):
        raise VaultError(f"{path} is not a markdown page, so it has no score")
    if page.unreadable:
        raise unreadable_page(path, page.unreadable.line, page.unreadable.what)
    verified = scores.verified_on(page)
    return Score(
        path,
        scores.completeness(view, path, today),
        scores.breakdown(view, path, today),
        scores.evidence(view, path),
        scores.confidence(view, path, today),
        verified.isoformat() if verified else None,
    )
