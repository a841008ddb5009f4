"""The pages that hold someone else's words, which reweave links to and never edits."""

import re
from collections.abc import Callable

from vaultkit.checks.view import View
from vaultkit.pages import fields
from vaultkit.pages.paths import fold, folder_of

INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")  # for agents, at the top of the vault

_KINDS = (
    r"raw|(?:raw[ _-]?)?sources?|(?:raw|source)[ _-](?:data|doc(?:ument)?s|files|materials?|texts)|originals"
    r"|(?:web[ _-]?)?(?:clippings?|clips?)|transcripts?|highlights|import(?:s|ed)|readwise|omnivore|zotero"
)
_KIND = re.compile(rf"[\W\d_]*(?:{_KINDS})\W*")  # also as `03 - Sources` or `[[Clippings]]`
_MARKS = ("import_id", "imported_by", "clipped")  # properties
_LOCKS = ("immutable", "readonly", "read_only", "locked")
# On such a page a URL says where the facts come from. The page is no copy of what is there.
_OWN_WORDS = ("concept", "person", "organization", "idea", "meeting-extract")
_UNCHANGING = re.compile(r"(?i)\bimmutable\b|\bread-only\b")
_FOLDER = re.compile(r"`/?([^`\n]+?)/`|(?<![\w/`])(\w[\w/-]*)/(?!\w)")


class Originals:
    def __init__(self, view: View, read: Callable[[str], bytes | None]) -> None:
        self._view = view
        texts = (read(path) or b"" for path in INSTRUCTIONS if path in view.files)
        lines = (line for text in texts for line in text.decode(errors="replace").splitlines())
        named = (_FOLDER.search(line) for line in lines if _UNCHANGING.search(line))
        self._immutable = tuple(fold(f"{found[1] or found[2]}/") for found in named if found)

    def __contains__(self, path: str) -> bool:
        """Whether a page is a source, a clipping or an import, by its folder or its properties."""
        page, adopted = self._view.page(path), self._view.settings.adoption(path)
        kind = adopted.type if adopted else fields.word(page, "type")
        labels = (*folder_of(path).split("/"), kind, *page.tags, *fields.texts(page, "categories"))
        return (
            fold(path).startswith(self._immutable)
            or any(_KIND.fullmatch(fold(label)) for label in labels)
            or any(fields.has(page, key) for key in _MARKS)
            or any(fields.word(page, key) == "true" for key in _LOCKS)
            or fields.word(page, "agent") == "import"
            or (kind not in _OWN_WORDS and fields.source_url(page) is not None)
        )
