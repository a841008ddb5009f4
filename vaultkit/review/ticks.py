"""Tick boxes on generated pages. Each carries a token that says which decision it stands for.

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
from vaultkit.git.trailers import commits_with
from vaultkit.markdown.editing.regions import with_region
from vaultkit.markdown.paths import conflict_original, without_md
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moves import update_references

TRAILER = "Vault-Tick"
DISMISS = "Dismiss"
REFUSED = "**Not carried out:**"
NOTHING_WAITS = "Nothing waits for you."

_TICKED = re.compile(rb"^[ \t]*[-*+] \[[xX]\].*?<!-- tick ([\w.]+) -->", re.MULTILINE)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]


def box(label: str, token: str, *, ticked: bool) -> str:
    return f"- [{'x' if ticked else ' '}] {label} <!-- tick {token} -->"


def ticked_box(line: str, accept: str) -> tuple[str, str] | None:
    """The label and the token, if the line is the box that accepts or dismisses, and is ticked."""
    found = re.match(rf"\s*[-*+] \[[xX]\] +({accept}|{DISMISS})\b.*<!-- tick ([\w.]+) -->", line)
    return (found[1], found[2]) if found else None


def subject_of(token: str) -> str:
    return token.partition(".")[0]


class TickTokens:
    """Issues tokens. One that was carried out is never issued again, so a tick acts once, even if undone."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    @cached_property
    def _spent(self) -> set[str]:
        return {
            token for _, trailers in commits_with(self._repo, TRAILER) for token in trailers[TRAILER].split()
        }

    def issue(self, subject: str, *decision: object) -> str:
        tokens = (f"{digest(subject)}.{digest(*decision, turn)}" for turn in count())
        return next(token for token in tokens if token not in self._spent)

    def is_spent(self, token: str) -> bool:
        return token in self._spent

    def boxes(self, accept: str, ticks: Mapping[str, str], subject: str, *decision: object) -> Iterator[str]:
        """Yield an entry's accept and dismiss boxes. `ticks` has the tokens of the ticked ones, by label."""
        for label in (accept, DISMISS):
            token = ticks.get(label) or self.issue(subject, *decision, label)
            yield f"\t{box(label, token, ticked=label in ticks)}"


def _copies_of(view: View, path: str) -> Iterator[str]:
    """The conflict copies of a page."""
    start = without_md(path)
    return (
        other
        for other in sorted(one for one in view.files if one.startswith(start))
        if conflict_original(other) == path
    )


def versions_of(view: View, path: str) -> list[str]:
    """Return a page, if it exists, and its conflict copies."""
    return [one for one in (path, *_copies_of(view, path)) if one in view.files]


def ticked_in(changeset: Changeset, path: str) -> set[str]:
    """The tokens that are ticked on a page or in its conflict copies."""
    texts = (changeset.read(page) or b"" for page in (path, *_copies_of(changeset.view, path)))
    return {token.decode() for text in texts for token in _TICKED.findall(text)}


def regenerate(changeset: Changeset, path: str, region: str, text: str, opening: str) -> None:
    """Rewrite a generated page, whose new text must have taken over the ticks of its conflict copies."""
    if changeset.read(path) is None:
        before = changeset.view
        changeset.create(path, f"{opening}\n".encode())
        update_references(
            changeset, before, {path: path}, keep_words=True
        )  # or it would take a namesake's links
    changeset.edit(path, partial(with_region, name=region, text=text))
    own_words = with_region(changeset.content(path), region, "").split()
    for copy in filter(changeset.view.is_editable, list(_copies_of(changeset.view, path))):
        if with_region(changeset.content(copy), region, "").split() == own_words:
            changeset.write(copy, None)
        else:  # a person's own text differs, which is for `vault sync merge`
            changeset.edit(copy, partial(with_region, name=region, text=text))
