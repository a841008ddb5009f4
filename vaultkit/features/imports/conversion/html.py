"""HTML as Markdown, for mail and web pages.

turbohtml parses and writes. In between, what Markdown has no form for is rewritten to what it has.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urljoin

from turbohtml import Element, Markdown, Node, Text, parse

from vaultkit.errors import VaultError
from vaultkit.features.imports.conversion import tables
from vaultkit.features.imports.conversion.formulas import delimited, formulas_in
from vaultkit.features.imports.conversion.styles import apply_styles, texts_in
from vaultkit.features.imports.conversion.text import DOLLAR_MATH, OBSIDIAN_MARKUP

_VERBATIM = "x-verbatim"  # an element whose text is Markdown already
_NOT_TEXT = (
    "head, script, style, template, title, desc, rp, datalist, dialog:not([open]), audio > *, video > *,"
    ".MathJax_Preview, :is(.MathJax, .MathJax_Display, .MathJax_SVG, .MathJax_CHTML):has(+ x-verbatim),"
    ".linenos, .lineno, .line-numbers-rows, td.gutter, .rouge-gutter, pre button,"
    "a.headerlink, .mw-editsection, .mw-cite-backlink, a[role=doc-backlink]:not(.label *), a.footnote-backref"
)
_BLOCKS = "center, address, fieldset, legend, form, hgroup, details, summary, figure, figcaption, textarea"
_PARAGRAPHS = "p, div, section, table, ul, ol, dl, li, pre, blockquote, h1, h2, h3, h4, h5, h6"
_SET_APART = "button, meter, progress, option, label, select, text, tspan"
_TEX = r"\\\((?P<inline>.{1,5000}?)\\\)|\\\[(?P<block>.{1,5000}?)\\\]|\$\$(?P<dollars>.{1,5000}?)\$\$"
# turbohtml would escape these needlessly, and a search for them would fail.
_LITERAL = r"(?P<literal>https?://[\w./?=&%#:~+,;@-]+|(?<=[^\W_])_(?=[^\W_])|(?<!\S)-?\d+\.\d+|(?<!\S)-\d+)"
_MARKUP = re.compile(rf"{_LITERAL}|{OBSIDIAN_MARKUP}")
_TEX_OR_MARKUP = re.compile(rf"(?s){_TEX}|{DOLLAR_MATH}(?P<dollar>[^$]+)\$|{_MARKUP.pattern}")
_PADDING = re.compile("[\u00ad\ufeff\u200b\u034f]|(?<!\\S)\u200c")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def _as_tag(element: Element, content: str) -> str:
    return f"<{element.tag}>{content}</{element.tag}>"


_MARKDOWN = Markdown(
    converters={_VERBATIM: lambda element, _: element.text, "sup": _as_tag, "sub": _as_tag, "ins": _as_tag},
)


def parse_html(markup: str | bytes, charset: str | None = None) -> Element:
    """Parse a document as a browser does, and return its root."""
    return parse(markup, encoding=charset).select("html")[0]


def to_markdown(root: Element, url: str = "", trim: Callable[[Element], None] | None = None) -> str:
    """Convert a parsed document, which is changed in doing so. `trim` removes what is not wanted."""
    has_tex = root.select_one("script[src*=mathjax i], script[src*=katex i], link[href*=katex i]") is not None
    try:
        for element, formula in formulas_in(root):
            element.replace_with(_verbatim(formula))
    except RecursionError:
        raise VaultError("a formula in it is nested too deeply; print it to a PDF and import that") from None
    apply_styles(root)
    root.remove(_NOT_TEXT)
    if trim:
        trim(root)
    _rewrite_links(root, url)
    _rewrite_controls(root)
    _spell_out(root)
    _rewrite_marks(root)
    for one in root.select("ol"):
        _label_items(one)
    for text in [one for one in root.descendants if isinstance(one, Text)]:
        _escape(text, has_tex=has_tex)
    for table in reversed(root.select("table")):
        tables.simplify(table)
    for one in root.select("[style]"):
        del one.attrs["style"]  # or turbohtml makes a code block of `white-space: pre`, as around a tab
    return root.to_markdown(_MARKDOWN)


def _verbatim(markdown: str) -> Element:
    return Element(_VERBATIM, None, [Text(markdown)])


def absolute_address(base: str, given: str | None) -> str:
    """Return an absolute address, or nothing if it is within the page or leads nowhere from a vault."""
    with suppress(ValueError):
        whole = urljoin(base, given.strip()) if given and not given.startswith("#") else ""
        return whole if re.match(r"(?i)https?://|mailto:", whole) else ""
    return ""


def _rewrite_links(root: Element, url: str) -> None:
    """Make addresses absolute. A picture becomes its description, and on the web a link."""
    for image in root.select("img, iframe"):
        label, address = (
            (image.attr("alt") or image.attr("title") or "").strip(),
            absolute_address(url, image.attr("src")),
        )
        is_symbol = label and not re.search(r"\w", label)
        if url and address and not is_symbol and image.closest("a[href], [width='1']") is None:
            shown = Element(
                "a", {"href": address}, [Text(label or ("Image" if image.tag == "img" else "Embed"))]
            )
            image.replace_with(Text(" "), shown, Text(" "))
        else:
            image.replace_with(Text(label if is_symbol or not label else f" {label} "))
    for link in root.select("a"):
        href, address = link.attr("href") or "", absolute_address(url, link.attr("href"))
        is_note = link.matches(
            "[role=doc-noteref], [class*=footnote-ref], [href^='#fn'], [href^='#footnote']"
        )
        if is_note and link.text.strip().isdecimal() and not link.matches("sup *, :has(sup)"):
            link.wrap(Element("sup"))
        if href.startswith("#") and link.text.strip() in ("#", "¶", "§", "↩", "↩\ufe0e"):
            link.extract()
        elif link.select_one(_PARAGRAPHS) is not None and address and link.text.strip():
            link.insert_after(Element("p", None, [Element("a", {"href": address}, [Text(address)])]))
            link.tag = "div"
        elif address and link.text.strip() and href != f"mailto:{link.text.strip()}":
            link.attrs.clear()
            link.attrs["href"] = address
        else:
            link.tag = "span"


def _rewrite_controls(root: Element) -> None:
    """Turn forms and the like into text, without running their words together."""
    for one in root.select("noscript"):
        if len(one.text) < 200 and "javascript" in one.text.lower():  # a notice, not the text
            one.extract()
    for one in root.select(_BLOCKS):
        one.tag = "div"
    for one in root.select("select:has([selected])"):
        one.remove("option:not([selected])")
    for one in root.select(_SET_APART):
        one.insert_before(Text(" "))
        one.insert_after(Text(" "))
    for one in root.select("input[type=checkbox], input[type=radio]"):
        one.replace_with(Text("☑ " if "checked" in one.attrs else "☐ "))
    for one in root.select("input[value]:is([type=text], [type=number], [type=date], :not([type]))"):
        one.replace_with(Text(f" {one.attr('value')} "))


def _spell_out(root: Element) -> None:
    """Put into words what an attribute or a position says."""
    for one in root.select("time[datetime]"):
        stamp = f"{one.attr('datetime')}"
        if not one.text.strip():
            one.text = stamp
        elif (year := re.match(r"\d{4}(?=-)", stamp)) and year[0] not in one.text:  # "yesterday"
            one.insert_after(Text(f" ({stamp[:10]})"))
    for one in root.select(":is(td, li) :is(svg, i, span)[aria-label]:not(:is(a, button) *)"):
        if not one.text.strip():  # an icon, such as a tick in a table of features
            one.replace_with(Text(f" {one.attr('aria-label')} "))
    explained = {one.attr("title"): one for one in reversed(root.select("abbr[title], acronym[title]"))}
    for title, one in explained.items():
        if title and title != one.text:
            one.insert_after(Text(f" ({title})"))


def _rewrite_marks(root: Element) -> None:
    """Give raised, struck and inserted text, readings and terms a form that Markdown can hold."""
    for one in root.select("ins, sup, sub"):
        if not one.text.strip():
            one.tag = "span"
    for one in root.select(f":is(ins, sup, sub):has({_PARAGRAPHS})"):  # a tag can't span them in Markdown
        for text in texts_in(one):
            text.wrap(Element(one.tag))
        one.tag = "div"
    for one in root.select("strike"):
        one.tag = "del"
    for one in root.select("rt"):
        one.replace_with(Text(f"({one.text.strip()})"))
    for one in root.select("dt:not(:has(b, strong, p, code))"):
        one.wrap_children(Element("strong"))
    for one in root.select(":is(pre, code, kbd, samp, tt) :is(sup, sub, del, s)"):  # where no markup works
        before, after = {"sup": ("^", ""), "sub": ("_", "")}.get(one.tag, ("[-", "-]"))
        one.replace_with(Text(f"{before}{one.text}{after}"))


def _label_items(listing: Element) -> None:
    """Spell out the labels of a list that Markdown would number differently."""
    items, kind = listing.select(":scope > li"), listing.attr("type") or "1"
    if style := re.search(r"(lower|upper)-(alpha|latin|roman)", listing.attr("style") or ""):
        kind = getattr("i" if style[2] == "roman" else "a", style[1])()
    step = -1 if "reversed" in listing.attrs else 1
    number, labels = _integer(listing.attr("start"), len(items) if step < 0 else 1), []
    first = number
    for item in items:
        number = _integer(item.attr("value"), number)
        labels.append(list_label(number, kind))
        number += step
    if (
        first < 0
        or step < 0
        or labels != [f"{first + at}" for at in range(len(items))]
        or listing.closest("td")
    ):
        listing.tag = "ul"
        listing.attrs.clear()
        for item, label in zip(items, labels, strict=True):
            item.attrs.clear()
            opening = item.select_one(":scope > p:first-child")
            is_first = opening is not None and item.text.lstrip().startswith(opening.text.strip())
            (opening if opening is not None and is_first else item).insert(0, Text(f"({label}) "))


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?\d{1,9}\s*", text) else default


def list_label(number: int, kind: str) -> str:
    """Return an item's number in the style that HTML calls `1`, `a`, `A`, `i` or `I`."""
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return f"{number}"
    label = ""
    if kind in "iI":
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            label += letters * times
    while number:
        number, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) + label
    return label.upper() if kind.isupper() else label


def _escape(text: Text, *, has_tex: bool) -> None:
    """Escape the markup that Obsidian adds to Markdown, and keep TeX that a script would have drawn."""
    parent, words = text.parent, _PADDING.sub("", text.text)
    words = " " if words.isspace() else words
    if not isinstance(parent, Element) or (words == text.text and not _TEX_OR_MARKUP.search(words)):
        return
    if parent.closest(f"pre, code, kbd, samp, tt, {_VERBATIM}") is not None or words == parent.attr("href"):
        return
    nodes: list[Node] = []
    at, has_tex = 0, has_tex or parent.closest(".math, .arithmatex") is not None
    for found in (_TEX_OR_MARKUP if has_tex else _MARKUP).finditer(words):
        markdown = found["literal"] or f"\\{found[0]}"
        if (kind := found.lastgroup) and kind != "literal":
            markdown = delimited(found[kind], is_displayed=kind in ("block", "dollars"))
        nodes += [Text(words[at : found.start()]), _verbatim(markdown)]
        at = found.end()
    text.replace_with(*nodes, Text(words[at:]))
