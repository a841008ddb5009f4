"""Drafts that triage holds for review, and the choices that a person has about each."""

from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.checks.adoption import draft_type
from vaultkit.checks.view import View
from vaultkit.evidence.pages import JudgedClaim
from vaultkit.markdown.paths import conflict_original
from vaultkit.markdown.source_kinds import is_clip, is_meeting


class Choice(NamedTuple):
    """A decision about a held draft: absorb it, promote it as a type, merge it into a page, or discard it."""

    verb: str  # absorb, promote, merge or discard
    argument: str = ""  # the type, or the page to merge into


class Held(NamedTuple):
    """A draft that triage did not promote, with the gates that it failed and the choices on offer."""

    path: str
    gates: tuple[str, ...]
    reason: str
    choices: tuple[Choice, ...] = ()
    claims: tuple[JudgedClaim, ...] = ()  # those that fail the `evidence` gate


def choices_for(view: View, path: str, duplicate: str | None) -> Iterator[Choice]:
    """Yield the choices for a held draft. `duplicate` is the page that it could be merged into."""
    types, kind = view.settings.types, draft_type(view.settings, path, view.page(path))
    if view.is_editable(path) and not (conflict_original(path) or view.page(path).conflict_marker):
        yield from (Choice("promote", one) for one in ([kind] if kind in view.types else types))
        if duplicate and view.may_name(duplicate, path):
            yield Choice("merge", duplicate)
        if view.is_shared(path) and (is_meeting(view.page(path)) or is_clip(view.page(path))):
            yield Choice("absorb")
    yield Choice("discard")
