"""Check for broken links and anchors, with suggestions."""

import json
from collections.abc import Iterator
from functools import partial

from vaultkit.checks import Violation
from vaultkit.checks.index_terms import alias_term
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.model import Link
from vaultkit.markdown.names import closest
from vaultkit.markdown.paths import fold, stem_of, without_md
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.resolve import heading_key

# What a clip keeps of its site's own links: an element's id, or a path on the site.
_WEB_LINK = lazy_pattern(
    r"#[^\s^]+|\.{0,2}/(?!.*\.md(?:#|\Z)).*|\S*(?:/|\.(?:html?|php|aspx?)|\?\w+=\S*)(?:#\S*)?"
)


def broken_links(view: View, path: str) -> Iterator[Violation]:
    """Report links to a file, heading or block that does not exist."""
    if view.settings.tier(path) == "template":
        return
    for link, target in view.links(path):
        if link.place in ("comment", "generated") or (target and view.anchor_ok(link, target)):
            continue
        is_from_web = bool(_WEB_LINK.fullmatch(str(link)) and fields.source_url(view.page(path)))
        if target is None:
            yield Violation(
                "broken-link",
                link.line,
                f"nothing is named {link.target!r}",
                "create it or correct the link",
                key=fold(link.target),
                guess=partial(suggest_link, view, path, link.target),
                mild=is_from_web or link.place == "property",  # Web Clipper links authors who have no page
            )
        else:
            kind = "block" if link.anchor.startswith("^") else "heading"
            where = repr(link.target) if link.target and view.may_name(target, path) else "the page"
            yield Violation(
                "broken-anchor",
                link.line,
                f"{where} has no {kind} {link.anchor!r}",
                f"add the {kind} or correct the link",
                key=heading_key(link.anchor),
                about=target,
                guess=partial(_meant_anchor, view, path, link, target),
                mild=is_from_web,
            )


def broken_name(view: View, path: str, link: Link) -> str:
    """Return what a link names and the vault lacks: a file, or `Page#anchor`. Empty if the link works."""
    if (target := view.resolver.resolve(link.target, path)) is None:
        return without_md(link.target)
    return "" if view.anchor_ok(link, target) else f"{without_md(link.target) or stem_of(path)}#{link.anchor}"


def suggest_link(view: View, origin: str, target: str) -> str | None:
    """Return the link that was probably meant: by an alias, in another folder, or by a similar name."""
    for path in sorted(view.having(alias_term(target))):
        if view.may_name(path, origin):
            return f"[[{stem_of(path)}|{target}]]"
    if elsewhere := view.resolver.resolve(stem_of(target), origin):
        return f"[[{without_md(elsewhere)}]]" if view.may_name(elsewhere, origin) else None
    near = _closest(view, fold(stem_of(target)))
    found = view.resolver.resolve(near, origin) if near else None
    return f"[[{stem_of(found)}]]" if found and view.may_name(found, origin) else None


def _meant_anchor(view: View, origin: str, link: Link, target: str) -> str | None:
    page = view.page(target)
    places = [*(heading.text for heading in page.headings), *(f"^{block}" for block in page.blocks)]
    near = _closest(view, link.anchor.rpartition("#")[2], places) if view.may_name(target, origin) else None
    return f"[[{link.target}#{near}]]" if near else None


def _closest(view: View, name: str, places: list[str] | None = None) -> str | None:
    """Return the most similar of some places in a page or, without any given, of the files' stems."""
    if (key := json.dumps([name, places])) not in view.guesses:
        view.guesses[key] = (
            closest(name, view.stems, folded=True) if places is None else closest(name, places)
        )
    return view.guesses[key]
