"""Recognising pages that hold someone else's words. Reweave links to them and never edits them."""

import re
from collections.abc import Callable, Iterator

from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.origins import ONLY_CITING
from vaultkit.markdown.paths import INSTRUCTIONS, fold, folder_of

_KINDS = (
    r"raw|(?:raw[ _-]?)?sources?|(?:raw|source)[ _-](?:data|doc(?:ument)?s|files|materials?|texts)|originals"
    r"|(?:web[ _-]?)?(?:clippings?|clips?)|transcripts?|highlights|import(?:s|ed)|readwise|omnivore|zotero"
)
_KIND = re.compile(rf"[\W\d_]*(?:{_KINDS})\W*")  # also as `03 - Sources` or `[[Clippings]]`
_MARKS = ("import_id", "imported_by", "clipped")  # properties
_LOCKS = ("immutable", "readonly", "read_only", "locked")
_READ_ONLY = re.compile(
    r"(?i)\b(?:immutable|read-only|(?:never|do not|don['’]t) (?:edit|modify))\b(?!.*\b(?:directly|by hand))"
)
_CLAUSE_END = re.compile(r"[.;] |(?<![/`]), |(?<=[/`]), (?=but|so)")
_FOLDER = re.compile(r"`/?([^`\n]+?)/`|(?<![\w/`])(\w[\w/-]*)/(?!\w)")


def _read_only_folders(instructions: str) -> Iterator[str]:
    """Yield the folders that a text says not to edit: in that clause, its line or its heading."""
    heading = ""
    for line in instructions.splitlines():
        heading = line if line.startswith("#") else heading
        for clause in filter(_READ_ONLY.search, _CLAUSE_END.split(line)):
            named = _FOLDER.findall(clause) or _FOLDER.findall(f"{line} {heading}")[:1]
            yield from map("".join, named)


class Originals:
    """The set of sources, clippings, imports and read-only pages in a vault."""

    def __init__(self, view: View, read: Callable[[str], bytes | None]) -> None:
        self._view = view
        texts = (read(path) or b"" for path in INSTRUCTIONS if path in view.files)
        named = (
            folder for text in texts for folder in _read_only_folders(text.decode("utf-8-sig", "replace"))
        )
        self._immutable = tuple(fold(f"{folder}/") for folder in named)

    def __contains__(self, path: str) -> bool:
        """Whether a page is a source, a clipping or an import, by its folder or its properties."""
        page, adopted = self._view.page(path), self._view.adoption(path)
        kind = adopted.type if adopted else fields.word(page, "type")
        tags = (tag.partition("/")[0] for tag in page.tags)
        labels = (*folder_of(path).split("/"), kind, *tags, *fields.texts(page, "categories"))
        return (
            fold(path).startswith(self._immutable)
            or any(_KIND.fullmatch(fold(label)) for label in labels)
            or any(fields.has(page, key) for key in _MARKS)
            or any(fields.word(page, key) == "true" for key in _LOCKS)
            or fields.word(page, "agent") == "import"
            or (kind not in ONLY_CITING and fields.source_url(page) is not None)
        )
