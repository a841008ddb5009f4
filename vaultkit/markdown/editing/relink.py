"""Rewriting the targets and anchors of links, and nothing else about them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from urllib.parse import quote

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.properties import replace_scalar
from vaultkit.markdown.model import Link, Location
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown, name_of
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.canvas import FileCard, TextCard, read_canvas
from vaultkit.markdown.reading.links import LinkSpan, link_in_property, links_in_body, links_in_card
from vaultkit.markdown.reading.markdown import Lines, Span, read_comments, read_markdown, within
from vaultkit.markdown.reading.outline import heading_span, heading_text
from vaultkit.markdown.splice import Splice, apply_splices

Change = Callable[[Link], Link]

_ANCHOR_MARK = lazy_pattern(rb"(?<!&)#")
_ALWAYS_ENCODED = r"[<>\\|`\0-\x1f]|%(?=[0-9A-Fa-f%]|$)|&(?=\w+;)"
_ENCODED_LETTER = lazy_pattern(rb"%[C-Fc-f][0-9A-Fa-f]%[89ABab]")
_PAIRED_PARENTHESES = lazy_pattern(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")


def relink(data: bytes, change: Change, canvas: bool = False, *, keep_words: bool = False) -> bytes:
    """Call `change` on each link, in parse()'s order, and rewrite the targets and anchors it changes.

    With `keep_words`, a wikilink that shows its target goes on showing the old one: `[[new|old]]`.
    """
    wanted: list[Link] = []
    changed: list[Link] = []

    def ask(link: Link) -> Link:
        answer = change(link)
        wanted.append(link._replace(target=answer.target, anchor=answer.anchor))
        if wanted[-1] != link:
            changed.append(wanted[-1])
        return wanted[-1]

    if why_not_text(data):
        return data
    edited = apply_splices(data, set((_in_canvas if canvas else _in_page)(data, ask, keep_words)))
    if changed:
        _verify(parse(edited, canvas).links, wanted, changed[0])
    return edited


def rename_heading(data: bytes, line: int, text: str) -> bytes:
    """Replace the text of the heading that begins on a line, keeping its marks."""
    document, lines, text = read_body(data).document, Lines(data), text.strip()
    headings = [block for block in document.blocks if block.level]
    index = next((index for index, block in enumerate(headings) if lines.at(block.start) == line), None)
    if index is None:
        raise VaultError(f"line {line} is not a heading")
    start, end = heading_span(document, headings[index])
    gap = b" " if data.endswith(b"#", 0, start) else b""
    edited = apply_splices(data, [Splice(start, end, gap + text.encode())])
    document = read_body(edited).document
    after = [heading_text(document, block) for block in document.blocks if block.level]
    if not text or len(after) != len(headings) or after[index] != text:
        raise VaultError(f"line {line}: {text!r} would not be read as that heading; choose plainer text")
    return edited


def _verify(found: tuple[Link, ...], wanted: list[Link], first_change: Link) -> None:
    # Lines may shift: a folded YAML string comes back on one line.
    pairs = zip(found, wanted, strict=False)
    wrong = next((want for link, want in pairs if link._replace(line=want.line) != want), None)
    if wrong or len(found) != len(wanted):
        link = wrong or first_change
        raise VaultError(
            f"line {link.line}: no link to {str(link)!r} can be written there; "
            "choose a name without # ^ [ ] | ` or %%"
        )


def _in_page(data: bytes, ask: Change, keep_words: bool) -> Iterator[Splice]:
    body = read_body(data)
    for scalar in body.frontmatter.strings:
        value = scalar.value.encode(errors="replace")
        site = link_in_property(value, scalar.line)
        if site and (splices := list(_rewrites(value, [site], ask, keep_words))):
            yield replace_scalar(data, scalar, apply_splices(value, splices).decode())
    sites = links_in_body(body.document, read_comments(body.document), body.regions)
    yield from _rewrites(data, sites, ask, keep_words, body.frontmatter.body_start)


def _in_canvas(data: bytes, ask: Change, keep_words: bool) -> Iterator[Splice]:
    cards = read_canvas(data)
    for card in [] if isinstance(cards, Location) else cards:
        if isinstance(card, TextCard):
            text = card.text.value()
            sites = links_in_card(text, card.text.line)
            yield from card.text.edits(set(_rewrites(text, sites, ask, keep_words)))
        else:
            yield from _in_file_card(card, ask)


def _in_file_card(card: FileCard, ask: Change) -> Iterator[Splice]:
    (old,) = card.links()
    new = ask(old)
    if new.target != old.target:
        yield card.file.replaced(new.target.removeprefix("/"))
    if new.anchor != old.anchor and card.subpath:
        yield card.subpath.replaced(new.anchor and f"#{new.anchor}")


def _rewrites(
    text: bytes, sites: Iterable[LinkSpan], ask: Change, keep_words: bool, body_start: int = 0
) -> Iterator[Splice]:
    tables = cache(partial(_tables, text, body_start))
    for site in sites:
        old, new = site.link, ask(site.link)
        if new == old:
            continue
        written = text[site.start : site.end]
        mark = re.search(b"#", written) if site.style == "wiki" else _ANCHOR_MARK.search(written)
        target, anchor = (written[: mark.start()], written[mark.end() :]) if mark else (written, b"")
        if new.target != old.target:
            target = _encoded(new.target, target, site)
        if new.anchor != old.anchor:
            anchor = _encoded(new.anchor, anchor, site)
        has_mark = new.anchor or (mark and not old.anchor)
        destination = target + b"#" + anchor if has_mark else target
        if keep_words and _shows_its_target(text, site):
            destination += (b"\\|" if within(tables(), site.start) else b"|") + old.shown.encode()
        yield Splice(site.start, site.end, destination)


def _shows_its_target(text: bytes, site: LinkSpan) -> bool:
    """Whether a person's wikilink displays its target. An embedded attachment displays no text."""
    link = site.link
    is_attachment = link.embed and "." in name_of(link.target) and not is_markdown(link.target)
    is_bare = site.style == "wiki" and text.startswith(b"]]", site.end)
    return is_bare and link.place != "generated" and not is_attachment


def _tables(text: bytes, body_start: int) -> list[Span]:
    return [
        (block.start, block.end) for block in read_markdown(text, body_start).blocks if block.kind == "Table"
    ]


def _encoded(name: str, old: bytes, site: LinkSpan) -> bytes:
    """Encode a target or anchor in the style of the old one, keeping the spaces around it."""
    if site.style != "wiki":
        encoded = [_ALWAYS_ENCODED]
        if site.style == "bare" or b"%20" in old:
            encoded.append(" ")
        if site.style == "bare" and (b"%28" in old or not _PAIRED_PARENTHESES.fullmatch(name)):
            encoded.append("[()]")
        if _ENCODED_LETTER.search(old):
            encoded.append(r"[^\0-\x7f]")
        name = re.sub("|".join(encoded), lambda match: quote(match[0]), name)
    return old.replace(old.strip(), name.encode(), 1)
