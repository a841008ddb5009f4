"""Warnings that an operation adds to its result, beside those of the checks."""

from collections.abc import Iterator
from functools import partial

from vaultkit.errors import Finding
from vaultkit.markdown import fields
from vaultkit.markdown.merging.comments import property_comments, with_comments
from vaultkit.markdown.model import Page
from vaultkit.markdown.secrets import redact
from vaultkit.writer.changeset import Changeset

SET_ASIDE = "set-aside"  # the rule of a warning that a value has moved to another key
MAX_QUOTED = 60


def warn(changeset: Changeset, path: str, rule: str, message: str, hint: str = "", near: bytes = b"") -> None:
    """Add a warning to the result, on the line that holds `near` in the page's final text."""

    def finding(path: str) -> Iterator[Finding]:
        data = changeset.content(path)
        line = data.count(b"\n", 0, max(data.find(near.strip()), 0)) + 1
        yield Finding(path, line, "warning", rule, redact(message), hint)

    changeset.checks.append((path, finding))


def quoted(page: Page, key: str) -> str:
    """Return a property's value for a message: quoted, shortened, and with secrets redacted."""
    text = redact(fields.text(page, key))
    return repr(text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}…")


def replace_value(changeset: Changeset, path: str, key: str, value: str) -> None:
    """Set a property, keep the owner's old value as `original_KEY`, and warn of that."""
    page, comments = changeset.view.page(path), property_comments(changeset.content(path))
    original = fields.key_for_original(page, key)
    changeset.set_property(path, original, fields.value(page, key))
    changeset.set_property(path, key, value)
    changeset.edit(path, partial(with_comments, comments=comments))  # those on a list's items went with them
    warn(changeset, path, SET_ASIDE, f"`{key}` is now {value!r}; {quoted(page, key)} is kept as `{original}`")
