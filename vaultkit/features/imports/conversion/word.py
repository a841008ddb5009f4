"""A Word document as Markdown, by way of HTML. Tracked changes are read as accepted.

An element that is not known gives its text, so that none is lost. The usual converter, mammoth, drops
fields and formulas, renumbers lists, and takes ten seconds over a long transcript.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from html import escape
from xml.etree.ElementTree import Element

from vaultkit.features.imports.conversion.html import list_label, parse_html, to_markdown
from vaultkit.wording import counted

Load = Callable[[str], Element]  # gives a part's XML without namespaces, or an empty element

_MARKS = {"b": "strong", "i": "em", "strike": "del", "dstrike": "del"}
_BLOCKS = {"Quote": "blockquote", "Code": "pre", "Preformatted": "pre"}  # by the end of a style's name
_HEIGHTS = {"superscript": "sup", "subscript": "sub"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_NUMBERINGS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_FORMULAS = {
    "f": "({})/({})",
    "sSup": "{}^({})",
    "sSub": "{}_({})",
    "sSubSup": "{}_({})^({})",
    "rad": "{}√({})",
}
_ADDRESS = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


def read_word(load: Load) -> tuple[str, list[str]]:
    """Return a document's text, and notes on what it leaves out."""
    main = dict(_relations(load, "").values()).get("officeDocument", "word/document.xml")
    if (body := load(main).find("body")) is None:
        raise ValueError("it has no text part")
    reader = _Reader(load, main)
    markup = reader.blocks(body) + reader.margins() + reader.notes()
    left_out = [counted(number, what) for what, number in reader.left_out.items()]
    return to_markdown(parse_html(markup)), [f"left out {', '.join(left_out)}"] * bool(left_out)


def _relations(load: Load, part: str) -> dict[str, tuple[str, str]]:
    """Return the kind and the target of each of a part's relationships, by id."""
    folder, name = posixpath.split(part)
    found = {}
    for one in load(posixpath.join(folder, "_rels", f"{name}.rels")):
        kind, target = one.get("Type", "").rpartition("/")[2], one.get("Target", "")
        place = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        found[one.attrib["Id"]] = kind, target if kind == "hyperlink" else place
    return found


def _value(element: Element | None, path: str, default: str = "") -> str:
    found = None if element is None else element.find(path)
    return default if found is None else found.get("val", default)


def _is_on(switch: Element) -> bool:
    return switch.get("val") not in ("0", "false", "off")


class _Reader:
    """Writes HTML for the parts of one document, counting list items and collecting notes on the way."""

    def __init__(self, load: Load, main: str) -> None:
        self._load, self._links = load, _relations(load, main)
        self._parts = [*self._links.values()]
        self._styles = {one.get("styleId"): one for one in self._part("styles")}
        numbering = self._part("numbering")
        self._schemes = {one.get("abstractNumId"): one for one in numbering.findall("abstractNum")}
        self._lists = {one.get("numId"): one for one in numbering.findall("num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._notes: dict[tuple[str, str], int] = {}
        self._fields: list[str] = []  # the instructions of the fields that are open
        self._aside: list[str] = []  # text boxes and pictures, which follow their paragraph
        self.left_out = Counter[str]()

    def _part(self, kind: str) -> Element:
        """Return a part, whose links are the ones in force from now on."""
        name = dict(self._parts).get(kind, f"word/{kind}.xml")
        if kind.endswith(("notes", "comments")):
            self._links = _relations(self._load, name)
        return self._load(name)

    def margins(self) -> str:
        """Return each different header and footer, unless it is only a page number."""
        texts = []
        for kind, name in self._parts:
            if kind in ("header", "footer"):
                self._links = _relations(self._load, name)
                text = self._one_line(self._load(name))
                if not re.fullmatch(r"(?i)(?:page|of|<[^>]*>|[\W\d])*+", text):
                    texts.append(f"<p>Page {kind} – {text}</p>")
        return "<hr>" * bool(texts) + "".join(dict.fromkeys(texts))

    def notes(self) -> str:
        """Return the footnotes, endnotes and comments, all as Markdown's footnotes."""
        texts = {}
        for kind in _NOTES.values():
            for one in self._part(f"{kind}s"):
                if number := self._notes.get((kind, one.get("id", ""))):
                    by = f"Comment by {escape(one.get('author') or 'someone')}: " * (kind == "comment")
                    texts[number] = f"<p><x-verbatim>[^{number}]:</x-verbatim> {by}{self._one_line(one)}</p>"
        return "".join(text for _, text in sorted(texts.items()))

    def _one_line(self, parent: Element) -> str:
        return re.sub(
            r"</?(?:p|h\d|br|[uo]l|li|pre|blockquote|table|t[rd])\b[^>]*>", " ", self.blocks(parent)
        ).strip()

    def blocks(self, parent: Element) -> str:
        """Return the paragraphs and tables under an element, with list items nested by their levels."""
        written: list[str] = []
        lists: list[tuple[int, str]] = []
        for level, kind, markup in [*self._blocks(parent), (-1, "", "")]:
            while lists and (lists[-1][0] > level or (lists[-1][0] == level and lists[-1][1] != kind)):
                written.append(f"</{lists.pop()[1]}>")
            if kind and (level, kind) not in lists:
                lists.append((level, kind))
                first = re.match(r'<li value="(\d+)"', markup)
                written.append(f'<ol start="{first[1]}">' if first else f"<{kind}>")
            written.append(markup)
        return "".join(written)

    def _blocks(self, parent: Iterable[Element]) -> Iterator[tuple[int, str, str]]:
        """Yield each block's level and kind of list, or -1 and nothing, and its HTML."""
        for one in parent:
            if one.tag == "p":
                if text := re.sub(r"^(?:<br>|\s)+", "", self._inline(one)):
                    yield self._paragraph(one, text)
                aside, self._aside = self._aside, []
                yield from ((-1, "", markup) for markup in aside)
            elif one.tag == "tbl":
                yield -1, "", self._table(one)
            elif one.tag == "altChunk":
                self.left_out["embedded file"] += 1
            elif one.tag not in ("del", "moveFrom"):
                yield from self._blocks(one)

    def _paragraph(self, paragraph: Element, text: str) -> tuple[int, str, str]:
        chain, name = [paragraph], _value(paragraph, "pPr/pStyle")
        names = [name]
        while name in self._styles and len(chain) < 10:
            chain.append(self._styles[name])
            names.append(_value(chain[-1], "name"))
            name = _value(chain[-1], "basedOn")

        def inherited(path: str) -> str:
            return next(filter(None, (_value(one, f"pPr/{path}") for one in chain)), "")

        level = int(inherited("numPr/ilvl") or 0)
        label = self._label(inherited("numPr/numId"), level)
        styled = next(filter(None, (re.fullmatch(r"(?i)heading ?(\d)|title", one) for one in names)), None)
        rank = int(styled[1] or 1) if styled else int(inherited("outlineLvl") or 9) + 1
        if rank < 10:
            return -1, "", f"<h{min(rank, 6)}>{label or ''} {text}</h{min(rank, 6)}>"
        if label is None:
            tags = (tag for one in names for ending, tag in _BLOCKS.items() if one.endswith(ending))
            tag = next(tags, "p")
            return -1, "", f"<{tag}>{text}</{tag}>"
        if indented := re.fullmatch(r"List ?(?:Bullet|Number) ?([2-5])", names[0]):
            level = level or int(indented[1]) - 1
        if number := re.fullmatch(r"(\d+)[.)]", label):
            return level, "ol", f'<li value="{number[1]}">{text}'
        return level, "ul", f"<li>{label} {text}"

    def _label(self, name: str, level: int) -> str | None:
        """Count a list item, and return its label as Word shows it: empty for a bullet, None for no item."""
        if (listing := self._lists.get(name)) is None:
            return None if name in ("", "0") else ""
        scheme = _value(listing, "abstractNumId")
        levels = {int(one.get("ilvl", 0)): one for one in self._schemes.get(scheme, listing).iter("lvl")}
        restarts = {
            int(one.get("ilvl", 0)): _value(one, "startOverride") for one in listing.iter("lvlOverride")
        }
        counts = self._counts.setdefault(f"list {name}" if any(restarts.values()) else scheme, {})

        def start(at: int) -> int:
            return int(restarts.get(at) or _value(levels.get(at), "start", "1"))

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            return list_label(
                counts.get(at, start(at)), _NUMBERINGS.get(_value(levels.get(at), "numFmt"), "1")
            )

        counts[level] = counts.get(level, start(level) - 1) + 1
        for deeper in [at for at in counts if at > level]:
            del counts[deeper]
        if _value(levels.get(level), "numFmt", "bullet") in ("bullet", "none"):
            return ""
        return escape(re.sub(r"%(\d)", number, _value(levels[level], "lvlText", f"%{level + 1}.")[:100]))

    def _table(self, table: Element) -> str:
        rows, above = [], dict[int, str]()
        for row in _nearest(table, "tr"):
            if row.find("trPr/del") is not None:
                self.left_out["tracked deletion"] += 1
                continue
            column = min(int(_value(row, "trPr/gridBefore", "0")), 63)
            cells = ["<td></td>"] * column
            for cell in _nearest(row, "tc"):
                width = int(_value(cell, "tcPr/gridSpan", "1"))
                is_merged = cell.find("tcPr/vMerge") is not None and _value(cell, "tcPr/vMerge") != "restart"
                above[column] = self.blocks(cell) or (above.get(column, "")[:2000] if is_merged else "")
                cells.append(f'<td colspan="{width}">{above[column]}</td>')
                column += width
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return f"<table>{''.join(rows)}</table>"

    def _inline(self, parent: Element) -> str:
        markup = "".join(map(self._piece, parent))
        return re.sub(r"</(strong|em|del|su[pb])><\1>", "", markup)  # Word splits runs at will

    def _piece(self, one: Element) -> str:
        tag = one.tag
        if tag.endswith("Pr") or tag in ("moveFrom", "Fallback"):
            return ""
        if tag == "t":
            return escape(one.text or "")
        if tag == "r":
            return self._run(one)
        if tag in _NOTES:
            number = self._notes.setdefault((_NOTES[tag], one.get("id", "")), len(self._notes) + 1)
            return f"<x-verbatim>[^{number}]</x-verbatim>"
        if tag == "sym":
            letter = escape(chr(int(one.get("char", "3F"), 16) % 0xF000))
            return f'<font face="{escape(one.get("font", ""))}">{letter}</font>'
        if tag in _FORMULAS:
            return _FORMULAS[tag].format(*(self._inline(part) for part in one if not part.tag.endswith("Pr")))
        if tag in ("hyperlink", "fldSimple"):
            address = self._links.get(one.get("id", ""), ("", ""))[1]
            anchor = f"#{one.get('anchor')}" * bool(address and one.get("anchor"))
            return _linked(self._inline(one), one.get("instr") or f'HYPERLINK "{address}{anchor}"')
        return _CHARACTERS.get(tag) or self._other(one)

    def _other(self, one: Element) -> str:
        """Take note of what is not shown in the line. Any other element gives its content."""
        if one.tag == "del":
            self.left_out["tracked deletion"] += 1
        elif one.tag == "fldChar" and one.get("fldCharType") != "separate":
            self._fields = (
                [*self._fields[-9:], ""] if one.get("fldCharType") == "begin" else self._fields[:-1]
            )
        elif one.tag == "instrText" and self._fields:
            self._fields[-1] = (self._fields[-1] + (one.text or ""))[:2000]
        elif one.tag in ("drawing", "pict", "object"):
            boxes = [self.blocks(box) for box in _nearest(one, "txbxContent")]
            described = (found.get("descr", "").strip() for found in one.iter("docPr"))
            self._aside += [*boxes, *(f"<p>(Picture: {escape(text)})</p>" for text in described if text)]
            if not boxes:
                self.left_out["picture"] += 1
        elif one.tag == "nary":  # a sum or an integral, with its limits
            low, high, term = (self._inline(part) for part in one if part.tag != "naryPr")
            return f"{escape(_value(one, 'naryPr/chr', '∫'))}_({low})^({high}) {term}"
        elif one.tag == "d":  # a formula's brackets
            opening, closing = _value(one, "dPr/begChr", "("), _value(one, "dPr/endChr", ")")
            return escape(opening) + self._inline(one) + escape(closing)
        else:
            return self._inline(one)
        return ""

    def _run(self, run: Element) -> str:
        text = "".join(map(self._piece, run))
        switches = {one.tag: one for one in run.iterfind("rPr/*") if _is_on(one)}
        if "vanish" in switches and text.strip():
            self.left_out["hidden passage"] += 1
            return ""
        if text.startswith("<x-verbatim>") or not text.replace("<br>", "").strip():
            return text
        if "rFonts" in switches and (font := switches["rFonts"].get("ascii")) in ("Symbol", "Wingdings"):
            text = f'<font face="{font}">{text}</font>'
        tags = [tag for name, tag in _MARKS.items() if name in switches]
        tags += filter(None, [_HEIGHTS.get(_value(run, "rPr/vertAlign"))])
        opening = "<br>" * text.startswith("<br>")
        text = text.removeprefix(opening)
        for tag in tags:
            text = f"<{tag}>{text}</{tag}>"
        return opening + _linked(text, self._fields[-1] if self._fields else "")


def _linked(markup: str, instruction: str) -> str:
    found = _ADDRESS.match(instruction)
    return f'<a href="{escape(found[1])}">{markup}</a>' if found else markup


def _nearest(parent: Element, tag: str) -> Iterator[Element]:
    """Yield the elements of a kind under one, through wrappers such as content controls, but not nested."""
    for one in parent:
        if one.tag == tag:
            yield one
        elif one.tag != "Fallback":
            yield from _nearest(one, tag)
