"""Formulas in HTML as TeX, which Obsidian shows: MathML, and what KaTeX, MathJax and MediaWiki write."""

import re

from turbohtml import Element

# Each wrapper holds one formula several times over, for browsers of different abilities.
FORMULAS = ".katex-display, .katex, mjx-container, .mwe-math-element, math, script[type^='math/tex']"
_PICTURES = "img.latex, img.tex, img.math, .math > img"
_DISPLAYED = ".katex-display, [display=block], [display=true], [type*='mode=display']"

_TEMPLATES = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{{{}}}^{{{}}}",
    "msub": "{{{}}}_{{{}}}",
    "msubsup": "{{{}}}_{{{}}}^{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": r"\underset{{{1}}}{{\overset{{{2}}}{{{0}}}}}",
}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\backslash ", "<": r"\lt ", "^": r"\hat{}", "~": r"\sim "}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # invisible operators
)


def formulas_in(root: Element) -> list[tuple[Element, str]]:
    """Return each outermost element that is a formula, with its Markdown."""
    outermost = (one for one in root.select(FORMULAS) if not _is_inside_formula(one))
    found = [(one, _source(one)) for one in outermost]
    found += [(one, one.attr("alt") or "") for one in root.select(_PICTURES)]
    return [(one, _in_place(one, tex)) for one, tex in found if tex.strip()]


def _in_place(formula: Element, tex: str) -> str:
    """Return a formula that its surroundings can't break: a bar ends a cell, and `$x$2` is no formula."""
    if formula.closest("td, th") is not None:
        tex = tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    following = formula.next_sibling
    gap = " " if following is not None and following.text[:1].isdigit() else ""
    return delimited(tex, is_displayed=formula.matches(_DISPLAYED)) + gap


def delimited(tex: str, *, is_displayed: bool) -> str:
    """Return TeX between dollar signs, on one line so that it can stand in a list or table."""
    line = " ".join(re.sub(r"(?<!\\)%.*", "", tex).replace("<", r"\lt ").split())
    line += "{}" if line.endswith("\\") else ""  # it was a space, and would escape the dollar sign
    return f"$${line}$$" if is_displayed else f"${line}$"


def _is_inside_formula(element: Element) -> bool:
    return isinstance(element.parent, Element) and element.parent.closest(FORMULAS) is not None


def _source(formula: Element) -> str:
    if formula.tag == "script":
        return formula.text
    if (annotation := formula.select_one("annotation[encoding$='tex' i]")) is not None:
        return annotation.text
    math = formula if formula.tag == "math" else formula.select_one("math")
    return "" if math is None else _tex(math) or math.attr("alttext") or ""


def _tex(element: Element) -> str:
    """Convert presentation MathML. An unknown element gives its content."""
    tag, parts = element.tag, [_tex(child) for child in element.children if isinstance(child, Element)]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if tag == "mprescripts":
        return "\0"
    if not parts:
        return _token(tag, element.text.strip())
    if tag == "mfrac" and len(parts) == 2 and re.fullmatch(r"0[a-z]*", element.attr("linethickness") or ""):
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    if tag in _TEMPLATES and len(parts) == (3 if tag in ("msubsup", "munderover") else 2):
        return re.sub(r"^\{(\w)\}", r"\1", _TEMPLATES[tag].format(*parts))
    match tag:
        case "msqrt":
            return rf"\sqrt{{{' '.join(parts)}}}"
        case "menclose" if "strike" in (element.attr("notation") or ""):
            return rf"\cancel{{{' '.join(parts)}}}"
        case "mtable":
            return r"\begin{matrix} " + r" \\ ".join(parts) + r" \end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "mfenced":
            opening, closing = element.attrs.get("open", "("), element.attrs.get("close", ")")
            inside = (element.attr("separators") or ",")[0].join(parts)
            return f"{opening}".translate(_ESCAPES) + inside + f"{closing}".translate(_ESCAPES)
        case "mmultiscripts":
            at = parts.index("\0") if "\0" in parts else len(parts)
            return f"{_scripts(parts[at + 1 :])}{parts[0]}{_scripts(parts[1:at])}"
    return " ".join(filter(None, parts))


def _token(tag: str, text: str) -> str:
    tex = text.translate(_ESCAPES)
    if tag in ("mtext", "ms") and tex == text:
        return rf"\text{{ {text} }}"
    return rf"\mathrm{{{tex}}}" if tag != "mn" and len(text) > 1 and text.isalpha() else tex


def _scripts(parts: list[str]) -> str:
    return "".join(f"{{}}_{{{low}}}^{{{high}}}" for low, high in zip(parts[::2], parts[1::2], strict=False))
