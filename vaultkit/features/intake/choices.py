"""What a person can decide about a page that triage holds."""

from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.paths import conflict_original


class Choice(NamedTuple):
    verb: str  # promote, merge or discard
    argument: str = ""  # the type, or the page to merge into


class Held(NamedTuple):
    path: str
    gates: tuple[str, ...]
    reason: str
    choices: tuple[Choice, ...] = ()


def choices_for(view: View, path: str, duplicate: str | None) -> Iterator[Choice]:
    types, kind = view.settings.types, fields.word(view.page(path), "type")
    if view.is_editable(path) and not (conflict_original(path) or view.page(path).conflict_marker):
        yield from (Choice("promote", one) for one in ([kind] if kind in view.types else types))
        if duplicate and view.may_name(duplicate, path):
            yield Choice("merge", duplicate)
    yield Choice("discard")
