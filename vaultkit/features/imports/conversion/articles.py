"""Find a web page's article, with its title, description and date."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element

from vaultkit.features.imports.conversion.html import absolute_address, parse_html, to_markdown
from vaultkit.markdown.dates import read_date

SENTENCE = 60  # characters, from which a paragraph outside `<main>` counts as text

_MAIN = "main, [role=main]"
_CONTENT = f"article, {_MAIN}"
_NAMES = ("comments", "sidebar", "navbar", "menu", "breadcrumb", "breadcrumbs", "footer", "cookie-banner")
_CLASSES = ("comments-area", "comment-list", "related-posts", "share", "social-share", "advertisement", "ad")
_SITE_PARTS = ", ".join(
    [
        "nav, [role=navigation], [role=search], [role=contentinfo], [role=dialog], .skip-link, .navbox",
        "form:has([type=search], [type=email], [type=password])",
        f":is(div, section, aside, ul, ol):is(.comments, {', '.join(f'.{name}' for name in _CLASSES)})",
        ":is(div, section):is([id^=cookie-], [class*=cookie-consent], [class*=cookie-notice]):not(:has(h2))",
    ]
)
_SITE_PARTS_OUTSIDE = "header, footer, aside, " + ", ".join(f"div#{name}, div.{name}" for name in _NAMES)
_NOTES = "[class*=footnote], [role=doc-endnotes], [role=doc-footnote]"
_PUBLISHED = (
    "meta[property='article:published_time'], [itemprop=datePublished]",
    "meta:is([name=date i], [name='dc.date' i], [name='dcterms.date' i], [name^=citation_][name$=_date])",
    "time:is([pubdate], .published, .dt-published, .entry-date), :is(article header, .byline) time",
)


class Article(NamedTuple):
    """What a web page says. What it doesn't state is empty."""

    title: str
    description: str
    date: str
    text: str  # Markdown


def read_article(data: bytes, charset: str | None, url: str) -> Article:
    """Read a page. Without a `url`, its links are resolved against the address that it states."""
    root = parse_html(data, charset)
    title, day = _title(root), _published(root)
    description = _value(root, "meta[property='og:description'], meta[name=description i]")
    url = url or _value(root, "link[rel=canonical], meta[property='og:url']")
    base = absolute_address(url, _value(root, "base[href]")) or url
    return Article(title, description, day, to_markdown(root, base, lambda page: _article(page, title)))


def _value(root: Element, selector: str) -> str:
    """Return what the first matching element states."""
    if (found := root.select_one(selector)) is None:
        return ""
    return " ".join(
        (found.attr("content") or found.attr("href") or found.attr("datetime") or found.text).split()
    )


def _title(root: Element) -> str:
    """Return the heading that the page's title repeats, which lacks the site's name, or else that title."""
    stated = _value(root, "meta[property='og:title']") or _value(root, "head > title")
    plain = root.select("h1:not(:has(sup, sub, del, s))")
    headings = [_text(one) for one in sorted(plain, key=lambda one: one.closest(_CONTENT) is None)]
    repeated = [one for one in headings if one and (stated.startswith(one) or not stated)]
    return next(iter(repeated), stated)


def _published(root: Element) -> str:
    """Return the day of publication if the page marks one as such. Any other date may be an event's."""
    linked_data = " ".join(one.text for one in root.select("script[type='application/ld+json']"))
    stated = [
        *re.findall(r'"datePublished"\s*:\s*"([^"]+)', linked_data),
        *(_value(root, one) for one in _PUBLISHED),
    ]
    days = (read_date(re.sub(r"^(\d{4})[-/](\d\d)[-/](\d\d).*", r"\1-\2-\3", one)) for one in stated)
    return next((day.isoformat() for day in days if day), "")


def _article(root: Element, title: str) -> Element:
    """Return the page without its title and the parts that belong to its site. What is in doubt stays."""
    core, size = root.main_content(), _size(root)
    heading = next((one for one in root.select("h1") if _text(one) == title), None)
    holders = {node for one in (core, heading) if one is not None for node in (one, *one.ancestors)}
    has_article = root.select_one(_CONTENT) is not None
    for part in _site_parts(root, core):
        is_text = part in holders and not has_article and _size(part) > size / 2
        is_head = heading is not None and part in heading.ancestors
        if not (is_text or is_head or part.matches(f"{_NOTES}, :has({_MAIN}, {_NOTES})")):
            part.extract()
    mains = [
        one for one in root.select(_MAIN) if one in holders and (heading is None or one in heading.ancestors)
    ]
    if heading is not None and _size(heading) < _size(root):
        heading.extract()
    prose = [*root.select(_NOTES), *(one for one in root.select("p") if _size(one) > SENTENCE)]
    return mains[0] if mains and all(mains[0] in one.ancestors for one in prose) else root


def _site_parts(root: Element, core: Element | None) -> Iterator[Element]:
    yield from root.select(_SITE_PARTS)
    for one in root.select(_SITE_PARTS_OUTSIDE):
        if one.closest(f"{_CONTENT}, section, blockquote, figure") is None and not one.matches(
            "div:has(article h1)"
        ):
            yield one
    if core is not None:
        text = {core, *core.ancestors, *core.select("div, ul")}
        for one in root.select("div, ul"):
            if one not in text and one.closest(_CONTENT) is None and _is_menu(one):
                yield one


def _is_menu(element: Element) -> bool:
    """Return whether an element is hardly more than links to other pages of the site."""
    links = element.select("a[href]:not([href*='//'], [href^='#'])")
    return len(links) > 2 and sum(map(_size, links)) > 0.8 * _size(element)


def _text(element: Element) -> str:
    return " ".join(element.text.split()).rstrip("¶ ")


def _size(element: Element) -> int:
    return len("".join(element.text.split()))
