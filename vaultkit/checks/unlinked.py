"""Finding the pages and attachments that nothing links to."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from html import unescape
from urllib.parse import unquote

from vaultkit.checks.view import View
from vaultkit.config import SETTINGS_FILE, inside
from vaultkit.markdown.paths import (
    INSTRUCTIONS,
    conflict_original,
    fold,
    holds_links,
    is_hidden,
    is_markdown,
    name_of,
)
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.queries import is_query_file, queries_in
from vaultkit.markdown.renaming import NameMatcher

_MAY_NAME_FILES = (".md", ".canvas", ".base", ".js", ".css", ".html", ".htm", ".svg", ".excalidraw")


def orphans(view: View, pages: Iterable[str]) -> list[str]:
    """Return those of the pages that have no written link to or from another page."""
    joined = set(INSTRUCTIONS)  # agents find them without a link
    for path in filter(holds_links, view.files):
        if view.settings.tier(path) not in ("review", "observation", "agent") and not conflict_original(path):
            targets = [target for target in view.cited(path) if holds_links(target)]
            joined.update([path, *targets] if targets else ())
    return [path for path in pages if path not in joined and not view.page(path).unreadable]


def unused_attachments(view: View, read: Callable[[str], bytes]) -> set[str]:
    """Return the attachments that nothing links to, and that no property, query, canvas or HTML names.

    People delete what this lists, so a name that could mean several files counts for all of them.
    """
    view.load(view.files)
    linked = {target for path in filter(holds_links, view.files) for target in view.linked(path)}
    unused = {path for path in view.files if path not in linked and _is_attachment(view, path)}
    names = {fold(name_of(path)) for path in unused}
    endings = re.compile("|".join({re.escape(name[name.rindex(".") :]) for name in names}).encode(), re.I)
    for path in view.files if names else ():
        if path.lower().endswith(_MAY_NAME_FILES) and endings.search(data := read(path)):
            text = "\n".join(_names_without_links(view, path, data))
            if endings.search(text.encode(errors="replace")):
                own = fold(name_of(path))
                names -= set(NameMatcher(names - {own}).all_in(f"{text}\n{unquote(unescape(text))}"))
    return {path for path in unused if fold(name_of(path)) in names}


def _is_attachment(view: View, path: str) -> bool:
    is_own = holds_links(path) or is_query_file(path) or is_hidden(path) or path == SETTINGS_FILE
    return "." in name_of(path) and not is_own and not any(inside(path, folder) for folder in view.nested)


def _names_without_links(view: View, path: str, data: bytes) -> Iterator[str]:
    """Yield the parts of a file in which a bare name or address may stand for another file."""
    if not is_markdown(path) or why_not_text(data) or view.page(path).unreadable:
        yield data.decode(errors="replace")
        return
    body = read_body(data)
    yield json.dumps(body.frontmatter.properties, ensure_ascii=False).replace("\\n", "\n")
    yield from (data[start:end].decode() for start, end in (*body.document.html, *body.document.comments))
    yield from (query.decoded for query in queries_in(body.document))
