"""The rules for an edit of a note's text: what it must leave alone, what an agent may write, and sources."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import cast

from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.in_place import overlaps
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.editing.paragraphs import is_closed
from vaultkit.markdown.editing.redacting import hidden_spans
from vaultkit.markdown.editing.sanitizing import completed_constructs
from vaultkit.markdown.editing.statements import changed_footnotes, cite_changes, new_statements
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.markdown import Span
from vaultkit.markdown.splice import Splice, apply_splices
from vaultkit.privacy.redaction import private_names
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.field_types import Cited
from vaultkit.writer.operations.text_builder import SOURCES_HINT, TextBuilder
from vaultkit.writer.reporting import warn
from vaultkit.writer.sidecars import move_sidecars
from vaultkit.writer.untrusted import sanitize_text


class TextEdit:
    """One splice in one page. The owner's text is stored as given; an agent's is sanitized and sourced."""

    def __init__(self, changeset: Changeset, path: str, sources: Iterable[Cited]) -> None:
        self._changeset, self._path, self._actor = changeset, path, changeset.actor
        self._old, self._builder = changeset.content(path), TextBuilder(changeset, path)
        self._citations = self._builder.citations(cast(Iterable[Json], sources))  # a Source is JSON by now
        self.is_durable = changeset.view.is_knowledge(path)

    def shown(self) -> bytes:
        """Return the page as the caller sees it."""
        return self._actor.shown(self._changeset.view, self._path, self._old, self._changeset.peek)

    @cached_property
    def hidden(self) -> list[Span]:
        """The spans of the page that the caller may not see."""
        return self._hidden_in(self._old)

    def _hidden_in(self, data: bytes) -> list[Span]:
        if self._actor.sees_private:
            return []
        view = self._changeset.view
        sees = partial(self._actor.sees, view)
        return hidden_spans(data, partial(private_names, view, self._path, sees=sees))

    def hidden_link_error(self) -> RefusedError:
        return RefusedError(f"that text holds a link that {self._actor.label} cannot see; edit around it")

    def apply(self, plan: Callable[[bytes], Splice]) -> None:
        """Make the splice that `plan` gives for the page's bytes, or raise."""
        try:
            new = self._edited(plan(self._old))
        except VaultError as error:
            code = error.code if isinstance(error, RefusedError) else None
            raise RefusedError(f"{self._path}: {error}", code=code) from None
        if new != self._old:
            self._changeset.write(self._path, new)
            self._builder.unverify(self._old)
            if self._changeset.view.is_private(self._path):  # the edit may have made it so
                move_sidecars(self._changeset, self._path, self._path, private=True)

    def _edited(self, splice: Splice) -> bytes:
        old, new = self._old, apply_splices(self._old, [splice])
        if overlaps(self.hidden, splice.start, splice.end):
            raise self.hidden_link_error()
        if new == old:
            return old
        if fault := why_not_text(new):
            raise RefusedError(f"the page would be {fault.what}; correct the text")
        if not self._actor.is_owner:
            new = self._sanitized(new, splice)
            self._require_rights(new)
        _require_same_structure(old, new)
        if not self._citations:
            return new
        cited = cite_changes(old, new, self._citations)
        if not all(citation.encode() in cited for citation in self._citations):
            warn(
                self._changeset, self._path, "left-out", "the `sources` were not used: no new text needs them"
            )
        return cited

    def _sanitized(self, new: bytes, splice: Splice) -> bytes:
        """Defuse an agent's text. Refuse it where that would have to change the text around it."""
        old, start = self._old, read_frontmatter(self._old).body_start
        if splice.start < start or read_frontmatter(new).body_start > start + 2:  # a line end may be new
            raise RefusedError(
                "an agent changes properties with `apply`: set_frontmatter_field(page, key, value, revision) "
                "or add_to_list(page, key, value)"
            )
        citations = self._citations if self.is_durable else None
        safe = new[:start] + sanitize_text(self._changeset, self._path, new[start:], old[start:], citations)
        is_contained = safe.startswith(old[: splice.start]) and safe.endswith(old[splice.end :])
        if not is_contained or completed_constructs(safe[start:], old[start:]):
            raise RefusedError(
                "together with the text around it, the new text would make or change something that runs "
                "or loads in Obsidian, such as a query, HTML or an image from the web, or a citation; "
                "edit only the words beside it, or leave that to the owner"
            )
        return safe

    def _require_rights(self, new: bytes) -> None:
        """Refuse an agent's edit that exposes a link or the page, erases evidence, or lacks a source."""
        old, page = self._old, self._changeset.view.page(self._path)
        hidden = Counter(old[start:end] for start, end in self.hidden)
        if hidden and hidden - Counter(new[start:end] for start, end in self._hidden_in(new)):
            raise self.hidden_link_error()
        if fields.secrecy(parse(new)) < fields.secrecy(page):
            raise RefusedError("only the owner can lower a page's sensitivity")
        if len(layout(new).entries) < len(layout(old).entries):
            raise RefusedError("only the owner can remove timeline entries; add one that corrects them")
        if self.is_durable and changed_footnotes(old, new):
            raise RefusedError("only the owner can reword a footnote here; give the statement `sources`")
        for statement in () if self._citations else new_statements(old, new):
            if any(citation in old for citation in statement.cited):
                problem = "is cited, and its old source may not say what the new text does"
            elif statement.is_fact and (self.is_durable or (old and fields.is_covered(page))):
                problem = "would state something without a source"
            else:
                continue
            line = new.count(b"\n", 0, statement.start) + 1
            raise RefusedError(f"line {line} {problem};", code="source-needed", hint=SOURCES_HINT)


def _require_same_structure(old: bytes, new: bytes) -> None:
    """Refuse an edit that breaks the properties, hides the rest of the page, or changes generated text."""
    before, after = read_body(old), read_body(new)
    if (error := after.frontmatter.error) and not before.frontmatter.error:
        raise RefusedError(f"the properties would be unreadable (line {error.line}: {error.what}); mend that")
    texts = old[before.frontmatter.body_start :].decode(), new[after.frontmatter.body_start :].decode()
    if not is_closed(texts[1]) and is_closed(texts[0]):
        raise RefusedError("the edit would leave a code fence, a comment or HTML open; close it")
    regions = {new[start:end].rstrip() for start, end in after.generated}
    if any(old[start:end].rstrip() not in regions for start, end in before.generated):
        raise RefusedError("the edit would change or hide generated text; replace only the words around it")
