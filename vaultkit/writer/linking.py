"""Building links and citations, in the link style that the vault's Obsidian settings ask for."""

import posixpath
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, printable
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.sources import draft_citation
from vaultkit.markdown.model import Link, Value
from vaultkit.markdown.names import is_utf8
from vaultkit.markdown.paths import folder_of, is_hidden, name_of, stem_of, without_md
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.privacy.redaction import private_names

_BREAKS_WIKILINK = lazy_pattern(r"[#^\[\]|`$]|%%|<[%!]")
_BREAKS_DESTINATION = lazy_pattern(r"[\s()<>\[\]#%^|`$\\&]")


def link_to(
    view: View,
    path: str,
    origin: str,
    words: str = "",
    *,
    in_table: bool = False,
    full: bool = False,
    anchor: str = "",
) -> str:
    """Return a link from the page `origin` to `path`, labelled `words`. `full` forces a path as target."""
    obsidian = view.settings.obsidian
    style = "absolute" if full and obsidian.link_format == "shortest" else obsidian.link_format
    if not obsidian.markdown_links:
        target = link_target(view, path, origin, style)
        if not _BREAKS_WIKILINK.search(target + words + anchor.removeprefix("^").replace("#", "")):
            target += f"#{anchor}" if anchor else ""
            pipe = "\\|" if in_table else "|"
            return f"[[{target}]]" if words in ("", target) else f"[[{target}{pipe}{words}]]"
    target = link_target(view, path, origin, style, extension=True)
    destination = _BREAKS_DESTINATION.sub(lambda found: quote(found[0]), target)
    destination += f"#{quote(anchor, safe='#=^')}" if anchor else ""
    return f"[{escape_markdown(words or stem_of(path))}]({destination})"


def link_or_path(view: View, path: str, origin: str, words: str = "", *, full: bool = False) -> str:
    """Return a link to a file for a generated list, or plain text if no link can reach it."""
    if is_hidden(path) or not is_utf8(path):
        return escape_markdown(printable(words or path))
    return link_to(view, path, origin, words, full=full)


def link_target(view: View, path: str, origin: str, style: str, *, extension: bool = False) -> str:
    """Return a link target that resolves to the file, in the given style if that is unambiguous."""
    if not is_utf8(path):
        raise RefusedError(
            f"no link can lead to {path}, whose name is not UTF-8; rename it in a file manager"
        )
    for target in _candidate_targets(view, path, origin, style):
        for written in (target,) if extension else (without_md(target), target):
            if view.resolver.resolve(written, origin) == path:
                return written
    raise RefusedError(f"no link can lead to {path}, since Obsidian hides it; choose a visible place")


def _candidate_targets(view: View, path: str, origin: str, style: str) -> Iterator[str]:
    if style in ("relative", "dotted"):
        relative = posixpath.relpath(f"/{path}", f"/{folder_of(origin)}")
        if style == "relative" or relative.startswith("../"):
            yield relative
        yield f"./{relative}"
    if style == "shortest" and len(view.resolver.namesakes(path)) == 1:
        yield name_of(path)
    if style != "rooted":
        yield path
    yield f"/{path}"


def source_citation(
    view: View, path: str, properties: Mapping[str, Value], *, verified: bool | None = None
) -> str | None:
    """Return the citation for a draft's `source` properties. In a shared page it names no private one."""

    def is_hidden(link: Link) -> bool:
        return view.is_shared(path) and bool(private_names(view, path, link.target))

    def is_working_link(link: Link) -> bool:
        target = view.resolver.resolve(link.target, path)
        return target not in (None, path) and view.anchor_ok(link, target)

    return draft_citation(properties, is_hidden=is_hidden, leads_on=is_working_link, verified=verified)
