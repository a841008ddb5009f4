"""Find a web page's article, with its title, description and date."""

import copy
import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Text

from vaultkit.features.imports.conversion.html import absolute_address, parse_html, to_markdown
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.reading.outline import script

_MAIN = "main, [role=main]"
_CONTENT = f"article, {_MAIN}"
_NAMES = ("comments", "sidebar", "navbar", "menu:has(a)", "breadcrumb", "breadcrumbs", "footer")
_CLASSES = ("comments-area", "comment-list", "related-posts", "share", "social-share", "advertisement", "ad")
_SITE_PARTS = ", ".join(
    [
        "nav, [role=navigation], [role=search], [role=contentinfo], [role=dialog], .skip-link, .navbox",
        "form:has([type=search], [type=email], [type=password]):not(:has(article))",
        f":is(div, section, aside, ul, ol):is(.comments, {', '.join(f'.{name}' for name in _CLASSES)})",
        ":is(div, section):is([class*=cookie-consent], [class*=cookie-notice]):not(:has(h2))",
        "div.cookie-banner, :is(div, section)[id^=cookie-]:not(article *, :has(h2))",
    ]
)
_SITE_PARTS_OUTSIDE = "header, footer, aside, " + ", ".join(f"div#{name}, div.{name}" for name in _NAMES)
_BESIDE_MAIN = re.compile("(?i)cookie|consent|newsletter|subscribe|promo|footer|sidebar|modal|popup")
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
    stated = _value(root, "meta[property='og:title']") or _value(root, "head > title")
    title, day = stated, _published(root)
    description = _value(root, "meta[property='og:description'], meta[name=description i]")
    url = url or _value(root, "link[rel=canonical], meta[property='og:url']")
    base = absolute_address(url, _value(root, "base[href]")) or url

    def trim(page: Element) -> None:
        nonlocal title
        heading = _heading(page, stated)
        title = stated if heading is None else _as_title(heading)
        _remove_site(page, heading)

    text = to_markdown(root, base, trim)
    return Article(title, description, day, text)


def _value(root: Element, selector: str) -> str:
    """Return what the first matching element states."""
    if (found := root.select_one(selector)) is None:
        return ""
    return " ".join(
        (found.attr("content") or found.attr("href") or found.attr("datetime") or found.text).split()
    )


def _heading(root: Element, title: str) -> Element | None:
    """Return the heading that the page's title repeats beside the site's name."""
    for line_break in root.select("h1 br, h1 div"):
        line_break.insert_before(Text(" "))
    for one in sorted(
        root.select("h1, article h2"), key=lambda one: (one.closest(_CONTENT) is None, one.tag)
    ):
        text = _text(one)
        opens = one.tag == "h1" and (title.startswith(text) or not title)
        closes = (
            title.endswith(f" {text}") and len(text) > len(title) / 2 and one.closest("article") is not None
        )
        if text and (opens or closes):
            return one
    return None


def _published(root: Element) -> str:
    """Return the day of publication if the page marks one as such. Any other date may be an event's."""
    linked_data = " ".join(one.text for one in root.select("script[type='application/ld+json']"))
    stated = [
        *re.findall(r'"datePublished"\s*:\s*"([^"]+)', linked_data),
        *(_value(root, one) for one in _PUBLISHED),
    ]
    days = (read_date(re.sub(r"^(\d{4})[-/](\d\d)[-/](\d\d).*", r"\1-\2-\3", one)) for one in stated)
    return next((day.isoformat() for day in days if day), "")


def _remove_site(root: Element, heading: Element | None) -> None:
    """Remove the page's heading and the parts that belong to its site. What is in doubt stays."""
    core, size = root.main_content(), _size(root)
    holders = {node for one in (core, heading) if one is not None for node in (one, *one.ancestors)}
    has_article = root.select_one(_CONTENT) is not None
    for part in _site_parts(root, core):
        is_text = part in holders and not has_article and _size(part) > size / 2
        is_head = heading is not None and part in heading.ancestors
        if not (is_text or is_head or part.matches(f"{_NOTES}, :has({_MAIN}, {_NOTES})")):
            part.extract()
    if main := [one for one in root.select(_MAIN) if one in holders]:
        for part in _beside(main[0]):
            if part not in holders and not part.matches(f"{_NOTES}, :has({_NOTES})") and _is_the_sites(part):
                part.extract()
    if heading is not None and _size(heading) < _size(root):
        heading.extract()


def _beside(element: Element) -> list[Element]:
    """Return the siblings of an element and of its ancestors."""
    line = {one for one in (element, *element.ancestors) if isinstance(one, Element)}
    return [child for one in line - {element} for child in one.select(":scope > *") if child not in line]


def _is_the_sites(part: Element) -> bool:
    """Return whether a part outside `<main>` is an offer, a copyright line, or mostly links and buttons."""
    controls = sum(map(_size, part.select("a, button, label, select")))
    is_notice = "©" in part.text and _size(part) < 200
    is_named = bool(_BESIDE_MAIN.search(f"{part.attr('id')} {part.attr('class')}"))
    return is_notice or is_named or part.matches("a, button") or controls > _size(part) / 2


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


def _as_title(heading: Element) -> str:
    """Return a heading as plain text that says the same."""
    plain = copy.deepcopy(heading)
    plain.remove("del, s, strike")
    for one in plain.select("sup, sub"):
        one.replace_with(Text(script(one.tag, one.text)))
    return _text(plain)


def _size(element: Element) -> int:
    return len("".join(element.text.split()))
