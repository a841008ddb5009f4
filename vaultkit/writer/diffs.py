"""Formatting edits as a unified diff."""

import difflib
from collections.abc import Collection, Iterator

from vaultkit.git.edits import Edit
from vaultkit.markdown.secrets import redact


def unified_diff(edits: Collection[Edit]) -> str:
    """Return the edits as a diff, with secrets redacted. A moved file is compared with its origin."""
    by_path = {edit.path: edit for edit in edits}
    moved = {edit.origin for edit in edits if edit.origin in by_path and by_path[edit.origin].after is None}
    lines: list[str] = []
    for path, edit in sorted(by_path.items()):
        old = by_path[edit.origin] if edit.origin in moved and edit.origin else edit
        if path not in moved and (old is not edit or edit.before != edit.after):
            lines += ["--- /dev/null" if old.before is None else f"--- a/{old.path}"]
            lines += ["+++ /dev/null" if edit.after is None else f"+++ b/{path}"]
            lines += _hunks(old.before or b"", edit.after or b"")
    return redact("".join(f"{line}\n" for line in lines))


def _hunks(before: bytes, after: bytes) -> Iterator[str]:
    if before != after and b"\0" in before + after:
        yield "(binary)"
        return
    old, new = ([line.decode(errors="replace") for line in data.splitlines()] for data in (before, after))
    yield from list(difflib.unified_diff(old, new, lineterm=""))[2:]
