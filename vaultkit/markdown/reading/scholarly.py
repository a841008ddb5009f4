"""Finding the citations that scholars and their tools write: keys, identifiers, names and numbers."""

import re
from collections.abc import Iterator

from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import LINK, MARKUP, WRAP, Document, Span, within
from vaultkit.markdown.splice import merge_ranges

_LATEX = rb"\\(?!nocite)[a-zA-Z]{0,9}[cC]ite[a-z]{0,9}\*?(?:\[[^\[\]\n]{0,99}\]){0,2}\{[^{}\n]++\}"
_REST = rb"[!-~]*[\w/]"
# Each of these is a citation wherever it stands. Its pattern is compiled only if the page has its clue.
_UNMISTAKABLE = [
    (clue, lazy_pattern(pattern))
    for clue, pattern in (
        (b"cite", _LATEX),
        (b"{cite", rb"\{cite(?::\w+)?\}(?=\x00)"),
        (b"zotero://", rb"zotero://(?:select|open-pdf|open|note)/" + _REST),
        (b"10.", rb"(?i:doi)(?::?\s?|\.org/)10\.\d{4,9}/" + _REST),
        (b"arxiv.org/", rb"arxiv\.org/(?:abs|pdf)/" + _REST),
        (b"arXiv:", rb"arXiv:\s?(?:\d{4}\.\d{4,5}|[a-z.-]+/\d{7})"),
        (b"PM", rb"PM(?:ID:?\s?|CID:?\s?PMC)\d{5,9}"),
        (b"ISBN", rb"ISBN(?:-1[03])?:?\s?(?:\d-?){9,12}[\dX]"),
        (b"(Source", rb"\(Sources?:\s*+[^()\n]++\)"),
    )
]
_SCHOLARLY_ADDRESSES = (
    *("zotero://select/", "zotero://open", "zotero://note/", "zotero.org/users/", "zotero.org/groups/"),
    *("doi:10.", "doi.org/10.", "dx.doi.org/10.", "arxiv.org/abs/", "arxiv.org/pdf/", "pubmed.ncbi."),
)

_SEE = (
    r"(?i:(?:but|see|also|e\.g\.|i\.e\.|cf\.?|compare|after|(?:adapted )?from|(?:cited|quoted|reviewed) in"
    r"|as \w+ (?:by|in)|according to|for [a-z ]{3,40}(?=, see )|vgl\.|siehe|voir|véase|см\.)[ ,]+)*+"
)
_LOCATOR = r"(?:(?:pp?|S|chap|ch|sec|para|fig|vol|no)\.|pages?|chapter|section|table|§+|¶) ?[\dIVXivx]"
_DATED_KEY = rb"[A-Za-z][\w:.-]{0,60}?(?<!\d)(?:1[5-9]|20)\d\d(?!\d)[\w-]*"  # as reference managers make them
_PANDOC = lazy_pattern(rb"\[(?=[^\[\]\n@]{0,200}+@)[^\[\]\n]{2,500}+\]")
_PANDOC_ITEM = lazy_pattern(r"(?:(.*?)[\s:])??-?@(\{[^{}]+\}|\w(?:\w|[:.#$%&+?<>~/-]\w)*+)(?!@)(.*)")
_PANDOC_IN_TEXT = lazy_pattern(
    rb"@(?<![\w/.+@-]@)(?:%b(?![\w@]|\.\w)|\w[\w:.-]*+(?= \[pp?\. ?\d))" % _DATED_KEY
)
_OF_HANDLES = lazy_pattern(
    rb"(?i)\b(?:(?:re)?tweet\w*|twitter|on x|instagram|mastodon|bluesky|github|discord|slack|telegram|tiktok"
    rb"|youtube|handle|username|account|follow|posted|posts|ping|cc|dm|ask|thanks|contact|message)\b"
)
_LITERATURE_NOTE = lazy_pattern(rb"\[\[(?:[^\[\]|@]*/)?@%b[\]|#]" % _DATED_KEY)

_ASIDES = (
    (
        b"(",
        lazy_pattern(
            rb"\((?=[^()\n\d\x01]*+[\d\x01]|[^()\n]*?(?:n\.d\.|bid|press|coming))([^()\n]{3,400}+)\)"
        ),
    ),
    (b"[", lazy_pattern(rb"\[(?=[^\[\]\n\d]*+\d{4})([^\[\]\n]{4,400}+)\]")),
    ("（".encode(), lazy_pattern(rb"\xef\xbc\x88((?:(?!\xef\xbc[\x88\x89]).){4,400}+)\xef\xbc\x89")),
)
_YEAR = (
    r"(?:(?:\d{4}/|\[\d{4}\] ?)?(?:1[89]|20)\d\d[a-z]?|1[4-7]\d\d(?=[,:] ?\S)|n\.d\.|in press|forthcoming)"
)
_REMARK = r", (?:(?:my )?(?:emphasis|italics|translation)|for (?:an? |more |details)|passim|and references).*"
_DATES = rf"{_YEAR}(?:, ?{_YEAR})*(?:(?P<place>[,:，] ?(?:{_LOCATOR}|\d).*)|{_REMARK})?"
_WORK = lazy_pattern(
    rf"{_SEE}(?P<authors>\D*?)[,，]? ?(?:{_DATES}|(?P<page>{_LOCATOR}.*|\d{{1,3}}(?:[-–]\d+)?))"
)
_HAS_DATE = lazy_pattern(rb"(?<![\d./-])[12]\d{3}(?![\d-])|n\.d\.|bid|in press|forthcoming|p\. ?\d|et al")
_WITHOUT_DATE = lazy_pattern(r"(?i)ibid\b.*|\D+, personal communication\b.*")
_BETWEEN_AUTHORS = lazy_pattern(
    r"[,&，・]|\b(?:et al\b\.?|and|und|et|y|of|for|the|van|von|de[rnl]?|d[aiu]|l[ae]|al|bin|ter|eds?\.)(?!\w)"
)
_NO_AUTHOR = lazy_pattern(
    r"(?i)(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?"
    r"|oct(?:ober)?|spring|summer|autumn|fall|winter|christmas|easter|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|in|since|until|before|by|as|circa|ca?|ad|est|early|mid|late|born|died|built|made|fy|year|copyright"
    r"|(?:found|establish|updat|revis|publish|releas|open|clos|access|retriev|creat|edit|add)ed"
    r"|version|edition|model|room|route|port|cone|iso|rfc|windows|office|class|no|due|deadline|usd|eur|gbp"
)
_NAME_BEFORE = lazy_pattern(
    r"(?P<lead>(?i:according to|see|cf\.|following|shown by|reported by|described (?:by|in)) (?:\S+ ){0,4})?"
    r"(?<![\w'’-])(?P<name>\w[\w-]*)(?P<sure> et al\.?|['’]s)? ?\Z"
)
_REPORTS = lazy_pattern(
    r"(?:,? (?:also|further|later|first|however|ha[sv]e?|had|\w+ly))*,? (?:f[io]u?nd|show|argu|report|not[ei]"
    r"|observ|suggest|propos|demonstrat|conclud|claim|describ|writ|wrote|stat[ei]|sa(?:y|id)|explain|measur"
    r"|estimat|defin|stud|examin|analy|compar|identif|discuss|review|point|contend|maintain|confirm|test|trac)"
    r"|\s?(?:によ|は.*(?:述べ|指摘|報告)|认为|指出)"
)

_BIBLIOGRAPHY_TITLES = {
    *("references", "reference list", "references cited", "bibliography", "works cited", "literature cited"),
    *("sources", "citations", "endnotes", "literatur", "literaturverzeichnis", "quellen", "bibliographie"),
    *("références", "referencias", "referências", "bibliografía", "bibliografia", "литература"),
    *("список литературы", "参考文献", "引用文献", "참고문헌"),
}
_ENTRY_NUMBER = lazy_pattern(rb"(?m)^[-* ]{0,4}\\?\[(\d{1,3})\\?\]:? +\S")
_ITEM_NUMBER = lazy_pattern(rb"(?m)^ {0,3}(\d{1,3})[.)] ")
_NUMBERED = lazy_pattern(
    (
        r"(?:\[|<sup>\[?)(\d{1,3})(?:(?:, ?|-|–)(?:pp?\. ?)?\d{1,4})*+(?:\]?</sup>|\\?\])"
        r"|(?:(?<=[a-z]{3})|(?<=[.,;)]))((?:¹|²|³|⁰|⁴|⁵|⁶|⁷|⁸|⁹){1,3})"
    ).encode()
)
_NUMBER_AS_LINK = lazy_pattern(rb"\[\\?\[\d{1,3}\\?\]\]\(|\[\d{1,3}\](?:\((?:http|#)|(?![(\[:])|\[\d)")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def scholarly_citations(document: Document) -> list[Span]:
    """Return their spans, in order."""
    listed = bibliography(document)
    by_key = [*_identified(document), *_pandoc(document)]
    return merge_ranges([*by_key, *_author_year(document, listed), *_numbered(document, listed)])


def bibliography(document: Document) -> list[Span]:
    """Return the spans of the sections that list references, each up to a heading of its level."""
    found: list[Span] = []
    start, level = None, 0
    for block in document.top_blocks():
        if start is not None and 0 < block.level <= level:
            found.append((start, block.start))
            start = None
        if start is None and block.end - block.start < 50 and _is_title(document.visible[slice(*block[1:3])]):
            start, level = block.end, block.level or 6
    return found if start is None else [*found, (start, len(document.data))]


def _is_title(block: bytes) -> bool:
    """Whether a heading, or a line that serves as one, opens a bibliography."""
    return block.strip(b"#*_:=-.0123456789 \r\n").decode(errors="ignore").lower() in _BIBLIOGRAPHY_TITLES


def numbered_entries(document: Document, listed: list[Span]) -> dict[bytes, int]:
    """Return where each numbered reference starts: a line with `[1]`, or `1.` in a bibliography."""
    text = document.visible
    found = [match for span in listed for match in _ITEM_NUMBER.finditer(text, *span)]
    entries = {b"%d" % number: match.start() for number, match in enumerate(found, 1)}  # as they are shown
    found += _ENTRY_NUMBER.finditer(text) if b"[1" in text else ()
    return entries | {
        match[1]: match.start() for match in found if not within(document.verbatim, match.end())
    }


def _text(shadow: bytes) -> str:
    return " ".join(shadow.replace(MARKUP, b"").replace(WRAP, b" ").decode(errors="ignore").split())


def _identified(document: Document) -> Iterator[Span]:
    """Yield LaTeX's commands, Zotero's links, and identifiers such as a DOI."""
    for clue, pattern in _UNMISTAKABLE:
        if clue in document.plain:
            yield from (match.span() for match in pattern.finditer(document.plain))
    for link in document.markdown_links:
        address = link.destination.removeprefix("https://").removeprefix("http://").removeprefix("www.")
        if not link.embed and address.startswith(_SCHOLARLY_ADDRESSES):
            yield link.start, link.end
    for start, end in document.html:
        if b"data-citation=" in (tag := document.data[start:end]) or b'href="zotero://' in tag:
            yield start, end


def _pandoc(document: Document) -> Iterator[Span]:
    """Yield `[see @key, p. 3]`, `@key2019` and `[[@key2019]]`, but no handle or mail address."""
    plain = document.plain
    if b"[[@" in document.visible or b"/@" in document.visible:
        yield from (span for span in document.wikilinks if _LITERATURE_NOTE.match(document.data, *span))
    if b"@" not in plain:
        return
    for match in _PANDOC.finditer(plain):
        if any(map(_is_pandoc_item, _text(match[0][1:-1]).split(";"))):
            yield match.span()
    for match in _PANDOC_IN_TEXT.finditer(plain):
        start, end = match.span()
        before, after = plain[max(0, start - 60) : start], plain[end : end + 40]
        if not _OF_HANDLES.search(before.rpartition(b"\n")[2] + b" " + after.partition(b"\n")[0]):
            yield start, end


def _is_pandoc_item(text: str) -> bool:
    if not (item := _PANDOC_ITEM.fullmatch(text.strip())):
        return False
    before, key, after = item.groups("")
    if re.search(f"{_LOCATOR}|passim", after) or before.startswith("cite"):
        return True
    if re.search(r"\d\d", key):
        return not _OF_HANDLES.search(text.encode())
    return bool(re.fullmatch(_SEE, f"{before} ".lstrip())) and not re.match(r" [^\W\d]", after)


def _author_year(document: Document, listed: list[Span]) -> Iterator[Span]:
    """Yield `(Quill 2019, 12)`, the year of `Quill (2019) found`, and `(Quill 12)` if Quill is listed."""
    shown = document.shown
    works = " ".join(_text(shown[start:end]) for start, end in listed)
    for opener, pattern in _ASIDES:
        for match in pattern.finditer(shown) if opener in shown else ():
            start, end = match.span()
            inside = match[1]
            if LINK in inside:
                inside = re.sub(rb"\[\[(?:[^|\]]*\|)?|\]\]", b"", document.data[slice(*match.span(1))])
            if within(document.verbatim, start) or not (works or _HAS_DATE.search(inside)):
                continue
            text = _text(inside)
            if dates := re.fullmatch(_DATES, text):
                before = _text(shown[max(0, start - 80) : start].rpartition(b"\n")[2])
                after = _text(b"x" + shown[end : end + 80].partition(b"\n")[0])[1:]
                if not within(listed, start) and _follows_author(before, after, bool(dates["place"]), works):
                    yield start, end
            elif any(_names_work(one.strip(), works) for one in re.split("[;；]", text)):
                yield start, end


def _names_work(text: str, works: str) -> bool:
    if _WITHOUT_DATE.fullmatch(text):
        return True
    if not (work := _WORK.fullmatch(text)):
        return False
    names = [name.strip(".") for name in _BETWEEN_AUTHORS.sub(" ", work["authors"]).split()]
    if not 0 < len(names) <= 8 or not all(map(_is_name, names)):
        return False
    if "et al" in text or f"{names[0]}," in works or re.search(r"\d, pp?\. ?\d", text):
        return True
    is_located = not work["page"] or work["page"].startswith("p")
    return is_located and not any(map(_NO_AUTHOR.fullmatch, names))


def _follows_author(before: str, after: str, has_place: bool, works: str) -> bool:
    """Whether a year in parentheses dates a work that is cited, and not a film or an event."""
    if not (author := _NAME_BEFORE.search(before)) or not _is_name(author["name"]):
        return False
    is_listed = f"{author['name']}," in works
    return bool(has_place or is_listed or author["lead"] or author["sure"] or _REPORTS.match(after))


def _is_name(word: str) -> bool:
    return word[:1].isalpha() and not word.islower()


def _numbered(document: Document, listed: list[Span]) -> Iterator[Span]:
    """Yield each `[1]` or raised number that is a link, or that the page lists a reference for."""
    for link in document.markdown_links:
        is_number = document.data[link.start : link.label_end].strip(b"[]\\").isdigit()
        if is_number and _NUMBER_AS_LINK.match(document.data, link.start):
            yield link.start, link.end
    if entries := numbered_entries(document, listed):
        for match in _NUMBERED.finditer(document.visible):
            number = match[1] or match[2].decode().translate(_SUPERSCRIPTS).encode()
            at = match.start(match.lastindex or 0)
            is_text = document.plain[at] == document.visible[at] and not within(listed, at)
            is_unit = re.search(
                rb"(?:\d|\b\w{1,2})\Z", document.visible[max(0, match.start() - 3) : match.start()]
            )
            if number in entries and is_text and not is_unit and not 0 <= at - entries[number] < 7:
                yield match.span()
