"""Tick boxes on generated pages. Each has a token, in a comment, that identifies its decision.

A token names its subject and the content that was judged, so a tick means the same in a stale copy of
the page, and nothing once its subject has changed.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import count

from vaultkit.checks.view import View
from vaultkit.git import Repository
from vaultkit.git.log import commits_with
from vaultkit.markdown.editing.regions import with_region
from vaultkit.markdown.paths import conflict_original, folder_of, without_md
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moving.links import update_references

TRAILER = "Vault-Tick"
DISMISS = "Dismiss"
REFUSED = "**Not carried out:**"
NOTHING_WAITS = "Nothing waits for you."

_TICKED = re.compile(rb"^[ \t]*[-*+] \[[xX]\].*?<!-- tick ([\w.]+) -->", re.MULTILINE)


def digest(*parts: object) -> str:
    """Return a short, stable hash of some values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]


def box(label: str, token: str, *, ticked: bool) -> str:
    """Format a task list item that carries a token."""
    return f"- [{'x' if ticked else ' '}] {label} <!-- tick {token} -->"


def ticked_box(line: str, accept: str) -> tuple[str, str] | None:
    """Return the label and token of a line that is a ticked `accept` or dismiss box, or None."""
    found = re.match(rf"\s*[-*+] \[[xX]\] +({accept}|{DISMISS})\b.*<!-- tick ([\w.]+) -->", line)
    return (found[1], found[2]) if found else None


def subject_of(token: str) -> str:
    """Return the part of a token that all boxes of one item share."""
    return token.partition(".")[0]


class TickTokens:
    """Issuer of tokens. An applied token is never issued again, so a tick acts once, even if undone."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    @cached_property
    def _spent(self) -> set[str]:
        return {
            token for _, trailers in commits_with(self._repo, TRAILER) for token in trailers[TRAILER].split()
        }

    def issue(self, subject: str, *decision: object) -> str:
        """Return the token for a decision about a subject: the same each time, until it is spent."""
        tokens = (f"{digest(subject)}.{digest(*decision, turn)}" for turn in count())
        return next(token for token in tokens if token not in self._spent)

    def is_spent(self, token: str) -> bool:
        """Return whether a commit records this token as applied."""
        return token in self._spent

    def boxes(self, accept: str, ticks: Mapping[str, str], subject: str, *decision: object) -> Iterator[str]:
        """Yield an entry's accept and dismiss boxes. `ticks` has the tokens of the ticked ones, by label."""
        for label in (accept, DISMISS):
            token = ticks.get(label) or self.issue(subject, *decision, label)
            yield f"\t{box(label, token, ticked=label in ticks)}"


def _copies_of(view: View, path: str) -> list[str]:
    start, beside = without_md(path), view.files_in((f"{folder_of(path)}/".lstrip("/"),))
    return sorted(one for one in beside if one.startswith(start) and conflict_original(one) == path)


def versions_of(view: View, path: str) -> list[str]:
    """Return a page, if it exists, and its conflict copies."""
    return [one for one in (path, *_copies_of(view, path)) if one in view.files]


def ticked_in(changeset: Changeset, path: str) -> set[str]:
    """Return the tokens that are ticked on a page or in its conflict copies."""
    texts = (changeset.read(page) or b"" for page in (path, *_copies_of(changeset.view, path)))
    return {token.decode() for text in texts for token in _TICKED.findall(text)}


def regenerate(changeset: Changeset, path: str, region: str, text: str, opening: str) -> None:
    """Rewrite a page's generated region. `text` must include the ticks of the page's conflict copies."""
    if changeset.read(path) is None:
        before = changeset.view
        changeset.create(path, f"{opening}\n".encode())
        update_references(changeset, before, {path: path}, keep_words=True)  # or it takes a namesake's links
    changeset.edit(path, partial(with_region, name=region, text=text))
    own_words = with_region(changeset.content(path), region, "").split()
    for copy in filter(changeset.view.is_editable, _copies_of(changeset.view, path)):
        if with_region(changeset.content(copy), region, "").split() == own_words:
            changeset.write(copy, None)
        else:  # a person's own text differs, which is for `vault sync merge`
            changeset.edit(copy, partial(with_region, name=region, text=text))
