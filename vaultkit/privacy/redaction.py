"""Taking the names of private pages out of other pages' text.

Each function hides the pages that `View.is_private` names. With `sees`, it hides what that rules out.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from urllib.parse import unquote

from vaultkit.checks.view import View, alias_term
from vaultkit.pages import fields
from vaultkit.pages.editing.screening import Hides, screened, tells_of
from vaultkit.pages.model import Page
from vaultkit.pages.names import name_key
from vaultkit.pages.parse import parse
from vaultkit.pages.paths import (
    folder_of,
    holds_links,
    in_private_folder,
    is_canvas,
    is_index,
    is_markdown,
    stem_of,
)
from vaultkit.pages.reading.body import why_not_text
from vaultkit.pages.reading.markdown import WIKILINK
from vaultkit.pages.resolve import is_relative
from vaultkit.pages.sensitive import redact
from vaultkit.pages.titles import title_term

Sees = Callable[[str], bool]
Read = Callable[[str], bytes | None]

WITHHELD = "…"


def redact_links(
    view: View, path: str, data: bytes, sees: Sees | None = None, read: Read | None = None
) -> bytes:
    """A file's bytes without their links to private files. With `read`, a hub's quotations are looked up."""

    def hides(target: str) -> list[str]:
        quoted = view.resolver.resolve(target, path) if is_index(path) else None
        if read and quoted and _is_quoted_otherwise(view, quoted, sees, read):
            return fields.names(quoted, view.page(quoted))
        return private_names(view, path, target, sees)

    if not holds_links(path) or why_not_text(data):
        return data
    return screened(data, hides, canvas=is_canvas(path))


def redact_text(view: View, path: str, text: str, data: bytes = b"") -> str:
    """Words from or about a page, without secrets or the names of the private pages that it links to.

    With the page's bytes in `data`, a wikilink in its code or comments counts as well.
    """
    links = [(link.target, link.anchor) for link in view.page(path).links]
    for found in WIKILINK.finditer(data):
        target, _, anchor = found[0][2:-2].decode(errors="replace").split("|")[0].rstrip("\\").partition("#")
        links.append((target.strip(), anchor))
    hides, names = partial(private_names, view, path), set[str]()
    for target, anchor in links:
        if target and (called := hides(target)):
            names |= {target, unquote(target), anchor, *called}
    return without_names(text, names, hides)


def without_names(text: str, names: Iterable[str], hides: Hides) -> str:
    """Text without secrets, these names, or links to hidden files."""
    text = redact(text)
    if longest_first := sorted(filter(str.strip, names), key=len, reverse=True):
        spelled = "|".join("(?:[ ]|%20)".join(map(re.escape, name.split(" "))) for name in longest_first)
        text = re.sub(rf"(?i)(?<![A-Za-z0-9])(?:{spelled})(?![A-Za-z0-9])", WITHHELD, text)
    return screened(text.encode(errors="replace"), hides).decode()  # for links in HTML and the like


def names_private(view: View, path: str, text: str, sees: Sees | None = None) -> bool:
    """Whether words from a page link to a private file, or name one that the page links to."""
    return tells_of(text, map(str, view.page(path).links), partial(_meant, view, path, sees=sees))


def private_names(view: View, origin: str, target: str, sees: Sees | None = None) -> list[str]:
    """The names of the private file that a link means, even a broken link; none for any other link."""
    if is_index(origin) and (found := view.resolver.resolve(target, origin)):
        page = view.page(found)  # a hub quotes it, and perhaps did so while what it names was shared
        if names_private(view, found, _quotation(found, page), sees):
            return fields.names(found, page)
    return _meant(view, origin, target, sees)


def _meant(view: View, origin: str, target: str, sees: Sees | None) -> list[str]:
    """A broken link can name one too: by its title, an alias or an old path, or on a copy without it."""
    sees = sees or view.is_shared
    if found := view.resolver.resolve(target, origin):
        return [] if sees(found) else fields.names(found, view.page(found))
    path = posixpath.normpath(posixpath.join(folder_of(origin) if is_relative(target) else "", target))
    names = [path] if in_private_folder(path.lstrip("./")) else []
    for meant in _possibly_meant(view, target):
        if meant is None:
            names.append(path)
        elif not sees(meant):
            names += fields.names(meant, view.page(meant))
    return names


def _possibly_meant(view: View, target: str) -> Iterator[str | None]:
    """The files that have or had the name in a broken link. None is a private one that is gone."""
    for name in filter(None, dict.fromkeys([target, stem_of(target)])):
        yield from view.having(alias_term(name))
        yield from view.having(title_term(name))
    if stem := stem_of(target):
        yield from (*view.resolver.namesakes(stem), *view.resolver.namesakes(f"{stem}.md"))
        yield from view.former_names.get(name_key(stem), ())


def _is_quoted_otherwise(view: View, path: str, sees: Sees | None, read: Read) -> bool:
    """A parse knows nothing of links in HTML, so only the bytes can tell."""
    data = (read(path) if is_markdown(path) else None) or b""
    text = redact_links(view, path, data, sees)
    return text != data and _quotation(path, parse(text)) != _quotation(path, view.page(path))


def _quotation(path: str, page: Page) -> str:
    return f"{fields.title(path, page)}\n{fields.description(page)}"
