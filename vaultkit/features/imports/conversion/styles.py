"""Apply what CSS says about meaning: text that is hidden, struck out, raised, lowered or set apart."""

import re
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Element, Text
from turbohtml.cssom import StyleDeclaration, StyleSheet

# A reader can open these, or a script reveals them.
_FOLDED = (
    "html, body, [role=tabpanel], [hidden=until-found], [aria-labelledby], :has(main, article, h1),"
    ".collapse, .tab-pane, [class*=accordion], [class*=faq], .mw-collapsible-content, .mw-collapsed tr"
)
_FOR_SCREEN_READERS = ":is(.sr-only, .visually-hidden, .screen-reader-text, [class*=offscreen])"
_SAID_TWICE = f"{_FOR_SCREEN_READERS} + [aria-hidden=true], [aria-hidden=true]:has(+ {_FOR_SCREEN_READERS})"
# A page's style sheets are mostly in other files, so the usual class names stand in for them.
_CLASSES = {
    "text-decoration:line-through": ".line-through, .strike, .strikethrough, .text-decoration-line-through",
    "vertical-align:super": "span:is(.sup, .superscript, .cents, [class$=-cents], [class$=price-fraction])",
    "vertical-align:sub": "span.subscript",
}
_PROPERTIES = (
    *("display", "visibility", "max-height", "overflow", "white-space"),
    *("text-decoration", "text-decoration-line", "vertical-align", "position", "top"),
    *("font-family", "font-size", "float", "margin-left", "margin-right", "padding-left", "padding-right"),
)
# Word and Outlook write a symbol as a letter in one of these fonts, so that 5 μg is `5 mg` in the HTML.
_SYMBOL_FONTS = {
    "symbol": str.maketrans(
        "abcdefghiklmnopqrstuwxyzDFGLPQSWXY£³¹»´¸®¬¥Ö", "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ≤≥≠≈×÷→←∞√"
    ),
    "wingdings": str.maketrans("JKLàßèçüûþý§", "☺😐☹→←→←✓✗☑☒▪"),
}
_FOR_WIDE_SCREENS = re.compile(r"@media[a-z\s]*+\(min-width[^(){}]*+\)\s*\{((?:[^{}]*+\{[^{}]*+\})*+)\s*\}")
_WHOLE_PRICE = re.compile(r"[$€£]\s?\d[\d,]*$")
_INLINE = "span, font, small, a, b, i, em, strong, label, time"


def apply_styles(root: Element) -> None:
    """Remove hidden elements, and turn styles that change a text's meaning into tags."""
    root.remove(_SAID_TWICE)
    styles: dict[Element, dict[str, str]] = {}
    for element, declared in _declarations(root):
        styles.setdefault(element, {}).update(declared)
    opened = {
        name for one in root.select("[aria-controls]") for name in f"{one.attr('aria-controls')}".split()
    }
    for element, style in styles.items():
        if not _hides(style):
            _mark(element, style)
        elif element.attr("id") not in opened and not element.matches(_FOLDED):
            element.extract()
    for element in root.select("small, span, font"):
        if _is_cents(element, styles):
            element.wrap_children(Element("sup"))


def _is_cents(element: Element, styles: dict[Element, dict[str, str]]) -> bool:
    """Return whether an element is two digits that follow a price in another size."""
    before = element.previous_sibling
    if (
        before is None
        or not re.fullmatch(r"\d\d", element.text)
        or element.select_one("sup, sub") is not None
    ):
        return False
    size = styles.get(element, {}).get("font-size")
    size_before = styles.get(before, {}).get("font-size") if isinstance(before, Element) else None
    price = "".join(one.text for one in (before.previous_sibling, before) if one is not None)
    return (element.tag == "small" or size != size_before) and bool(_WHOLE_PRICE.search(price[-20:]))


def _declarations(root: Element) -> Iterator[tuple[Element, dict[str, str]]]:
    """Yield elements with their styles, as on a wide screen. Those that win come last."""
    for declaration, selector in (*_CLASSES.items(), ("display:none", "[hidden]")):
        yield from ((one, _properties(StyleDeclaration.parse(declaration))) for one in root.select(selector))
    sheets = root.select("style:not([media]), style[media=all], style[media=screen]")
    texts = (_FOR_WIDE_SCREENS.sub(r"\1", re.sub("<!--|-->", "", one.text)) for one in sheets)
    rules = (rule for text in texts for rule in StyleSheet(text).rules)
    for rule in sorted(rules, key=lambda rule: _specificity(rule.selector_text)):
        if declared := _properties(rule.style):
            with suppress(ValueError):  # a browser too skips a selector that it does not know
                yield from [(one, declared) for one in root.select(rule.selector_text)]
    for one in root.select("font[face]"):
        yield one, {"font-family": f"{one.attr('face')}".lower()}
    for one in root.select("[style]"):
        yield one, _properties(StyleDeclaration.parse(one.attr("style") or ""))


def _specificity(selectors: str) -> tuple[int, int]:
    first = selectors.partition(",")[0]
    return first.count("#"), len(re.findall(r"[.:\[]", first))


def _properties(style: StyleDeclaration) -> dict[str, str]:
    return {name.removesuffix("-line"): value.lower() for name in _PROPERTIES if (value := style.get(name))}


def _hides(style: dict[str, str]) -> bool:
    is_flat = re.fullmatch(r"0[a-z]*", style.get("max-height", "")) and style.get("overflow") == "hidden"
    return bool(is_flat) or style.get("display") == "none" or style.get("visibility") == "hidden"


def _mark(element: Element, style: dict[str, str]) -> None:
    display, height = style.get("display", ""), style.get("vertical-align", "")
    if element.matches(_INLINE) and (symbols := _SYMBOL_FONTS.get(style.get("font-family", "").strip("'\""))):
        for text in texts_in(element):
            if len(text.text.strip()) < 3:  # longer text is words, typed on in the symbol's font
                text.replace_with(Text(text.text.translate(symbols)))
    if "line-through" in style.get("text-decoration", ""):
        for text in texts_in(element):
            code = text.parent.closest("code:not(pre *)") if isinstance(text.parent, Element) else None
            (code if code is not None and code.text == text.text else text).wrap(Element("del"))
    if element.closest("pre") is not None:
        if display in ("block", "flex") and element.matches("span") and "\n" not in element.text:
            element.tag = "div"
        return
    if element.matches(_INLINE) and element.closest("sup, sub") is None:
        is_lifted = style.get("position") == "relative" and style.get("top", "").startswith("-")
        is_top = height in ("top", "text-top") or re.match(r"[\d.]*[1-9]", height) or is_lifted
        if height in ("super", "sub") or (is_top and element.text.strip().lstrip("+-−–").isdecimal()):
            element.wrap_children(Element("sub" if height == "sub" else "sup"))
    _keep_apart(element, style)


def _keep_apart(element: Element, style: dict[str, str]) -> None:
    """Add the spaces and line breaks that only the style makes."""
    display = style.get("display", "")
    if element.matches(_INLINE) and display == "block":
        element.wrap(Element("div"))
    elif element.matches(_INLINE) and display == "inline-block" and len(element.text) > 1:
        element.insert_after(Text(" "))
    elif display.endswith(("flex", "grid")):
        for child in element.select(":scope > *"):
            child.insert_after(Text(" "))
    elif element.matches(_INLINE) and element.text[1:]:  # one letter is a drop cap
        before, after = element.previous_sibling, element.next_sibling
        if _has_gap(style, "left") and before is not None and before.text[-1:].isalnum():
            element.insert_before(Text(" "))
        if _has_gap(style, "right") and after is not None and after.text[:1].isalnum():
            element.insert_after(Text(" "))
    if style.get("white-space", "").startswith("pre") and element.closest("code") is None:
        for text in texts_in(element):
            first, *others = text.text.split("\n")
            text.replace_with(Text(first), *(node for line in others for node in (Element("br"), Text(line))))


def _has_gap(style: dict[str, str], side: str) -> bool:
    widths = (style.get(f"{name}-{side}", "") for name in ("margin", "padding"))
    return style.get("float") in ("left", "right") or any(re.match(r"[\d.]*[1-9]", one) for one in widths)


def texts_in(element: Element) -> list[Text]:
    """Return the text nodes under an element that are not blank."""
    return [one for one in element.descendants if isinstance(one, Text) and one.text.strip()]
