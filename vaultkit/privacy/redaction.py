"""Redacting the names of private pages from other pages' text.

Each function hides the pages that `View.is_private` names. With `sees`, it hides what that rules out.
"""

import html
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from urllib.parse import unquote

from vaultkit.checks.backlinks import HUB_REGION
from vaultkit.checks.index_terms import alias_term
from vaultkit.checks.view import View
from vaultkit.config import SETTINGS_FILE
from vaultkit.markdown import fields
from vaultkit.markdown.editing.redacting import (
    Hides,
    html_targets,
    names_hidden_file,
    names_in,
    redact_hidden_links,
    redact_query,
    targets_in,
    words_in,
    written_targets,
)
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import (
    STRUCTURE,
    folder_of,
    holds_links,
    in_private_folder,
    is_canvas,
    is_index,
    stem_of,
)
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.queries import is_query_file
from vaultkit.markdown.resolve import is_relative
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.titles import title_term

Sees = Callable[[str], bool]
Read = Callable[[str], bytes | None]

WITHHELD = "…"

_HUB_MARKER = f"vault:{HUB_REGION}".encode()
# Far quicker to look for than the links themselves, most of which lead to the web.
_INWARD_LINKS = (
    lazy_pattern(rb"""href\s*+=\s*+["']?+(?!https?:)"""),
    lazy_pattern(rb"obsidian://\S*?(?:file|path)="),
)
_PART_LINK = lazy_pattern(r"\[\[.*?\]\]|\[.*?\]\(.*?\)")  # its words are a folder's name or a range


def redact_links(
    view: View, path: str, data: bytes, sees: Sees | None = None, read: Read | None = None
) -> bytes:
    """Remove a file's links to private files. `read` gives the bytes of the pages that a hub quotes."""
    hides = partial(private_names, view, path, sees=sees)
    if why_not_text(data):
        return data
    if is_query_file(path):
        return redact_query(data, hides)
    if not holds_links(path):  # settings, such as bookmarks, name files in ways of their own
        is_settings = path == SETTINGS_FILE or path.startswith(".obsidian/")
        return b"" if is_settings else data
    if _HUB_MARKER in data:
        data = without_hub_quotes(view, path, data, partial(_is_unsafe_quote, view, sees, read))
    return redact_hidden_links(data, hides, canvas=is_canvas(path))


def redact_text(view: View, path: str, text: str, data: bytes = b"") -> str:
    """Remove secrets, and the names of private pages that a page links to, from text about that page.

    With the page's bytes in `data`, a link in its code or HTML counts as well.
    """
    hides = partial(private_names, view, path)
    links = _doubtful_links(view, path, view.is_shared)
    links += () if why_not_text(data) else {*written_targets(data), *targets_in(data)}
    names = {name for link in links for name in names_in(link, hides)}
    return without_names(text, names, hides)


def without_names(text: str, names: Iterable[str], hides: Hides) -> str:
    """Remove secrets, these names, and links to hidden files from text."""
    text = redact(text)
    if longest_first := sorted(filter(str.strip, names), key=len, reverse=True):
        pattern = "|".join("(?:[ ]|%20)".join(map(re.escape, name.split(" "))) for name in longest_first)
        text = re.sub(rf"(?i)(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9])", WITHHELD, text)
    return redact_hidden_links(
        text.encode(errors="replace"), hides
    ).decode()  # for links in HTML and the like


def names_private(view: View, path: str, text: str, sees: Sees | None = None, data: bytes = b"") -> bool:
    """Whether words from a page link to a private file, or name one that the page links to.

    With the page's bytes in `data`, a link in its HTML counts as well.
    """
    links = _doubtful_links(view, path, sees or view.is_shared)
    if any(mark.search(data) for mark in _INWARD_LINKS) and not why_not_text(data):
        links += html_targets(data)
    return names_hidden_file(text, links, partial(private_names, view, path, sees=sees))


def _doubtful_links(view: View, path: str, sees: Sees) -> list[str]:
    """Return a page's links that may mean a hidden file, and link-like text in its description."""
    page = view.page(path)
    words = f"{fields.text(page, 'title')}\n{fields.description(page)}".encode(errors="replace")
    links = [str(link) for link, target in view.links(path) if not (target and sees(target))]
    return [*links, *written_targets(words)]


def private_names(view: View, origin: str, target: str, sees: Sees | None = None) -> list[str]:
    """Return the names of the private file that a link means, or [] for any other link.

    A broken link can mean one too: by its title, an alias or an old path, or on a copy that lacks it.
    """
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
    """Yield the files that have or had the name in a broken link. None stands for a private one."""
    for name in filter(None, dict.fromkeys([target, stem_of(target)])):
        yield from view.having(alias_term(name))
        yield from view.having(title_term(name))
    if stem := stem_of(target):
        yield from (*view.resolver.namesakes(stem), *view.resolver.namesakes(f"{stem}.md"))
        yield from view.former_names.get(name_key(stem), ())


def without_hub_quotes(
    view: View, path: str, data: bytes, is_unwanted: Callable[[str, str], bool], region: str = HUB_REGION
) -> bytes:
    """Reduce each line of a hub to a bare link if `is_unwanted(listed page, line)`.

    For the hub's list alone, without its markers, `region` is empty.
    """
    lines = data.split(b"\n")
    for link in parse(data).links:
        if link.region == region and (listed := view.resolver.resolve(link.target, path)):
            line = lines[link.line - 1]
            if is_unwanted(listed, line.decode()):
                lines[link.line - 1] = f"- [[{link.target}]]".encode() + line[len(line.rstrip(b"\r")) :]
    return b"\n".join(lines)


def _is_unsafe_quote(view: View, sees: Sees | None, read: Read | None, listed: str, line: str) -> bool:
    """Whether a hub's line names a private page, or has words that the listed page no longer has."""
    about = [listed, f"{folder_of(listed)}/{STRUCTURE}"] if is_index(listed) else [listed]
    about = [path for path in about if path in view.files and (sees or view.is_shared)(path)]
    if any(names_private(view, path, line, sees, (read and read(path)) or b"") for path in about):
        return True
    pages = [(path, view.page(path)) for path in about]
    current = " ".join(
        f"{path} {fields.title(path, page)} {fields.description(page)}" for path, page in pages
    )
    quoted = _PART_LINK.sub("", line) if is_index(listed) else line
    words = words_in(unquote(html.unescape(quoted))).split()
    known = words_in(f"{html.unescape(current)} {' '.join(fields.RETIRED)}")
    return not all(f" {word}" in known for word in words)  # a long description is cut short
