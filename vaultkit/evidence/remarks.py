"""A page's sentences with who said each, and the form in which one is quoted: `Mina Sato: “…”`."""

import re
from typing import NamedTuple

from vaultkit.evidence.claims import read_claims
from vaultkit.evidence.sentences import split_sentences
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.turns import Turn, read_turns

DECISION = "Decision"  # a label that may stand before a quotation

_MARKS = re.compile(r"([ \t>]*)((?:[-*+]|\d{1,9}[.)])[ \t]+)?")
_BLOCK_ID = re.compile(r"\s+\^[A-Za-z0-9-]+$")
_BOX = re.compile(rf"{_MARKS.pattern}\[.\] ")
_TASK_DATES = re.compile(r" ?(?:[📅⏳🛫➕✅❌]\ufe0f? ?\d{4}-\d\d-\d\d|\[(?:due|completion):: [\d-]+\])")
_OPENING_I = re.compile(r"I(['’](?:ll|m|ve)| am)? (.+)")
_APOSTROPHES = "'’ "
_VERBS = {"ll": " will", "m": " is", "am": " is", "ve": " has"}
_FIRST_PERSON = re.compile(r"\b(?:I|me|my|mine|myself)\b")
_LOOSE_SPACE = re.compile(r" (?=[,.;:!?)])")
_QUOTATION = re.compile(rf"(?:{DECISION}: )?(?:([^“]+): )?“(.+)”")


class Remark(NamedTuple):
    """A sentence of a page's body, without the label of its speaker."""

    text: str  # as a reader sees it
    quote: str  # as it is written
    line: int
    turn: Turn | None

    @property
    def speaker(self) -> str:
        return self.turn.speaker if self.turn else ""

    @property
    def in_third_person(self) -> str:
        """The sentence with its speaker's name for an opening "I", or "" if that would not be enough."""
        found = _OPENING_I.fullmatch(self.text)
        if not (found and self.speaker) or _FIRST_PERSON.search(found[2]):
            return ""
        return f"{self.speaker}{_VERBS.get((found[1] or '').lstrip(_APOSTROPHES), '')} {found[2]}"

    @property
    def quotation(self) -> str:
        """The Markdown that quotes it, in which nothing can run or load."""
        return escape_markdown(f"{self.speaker}: " * bool(self.speaker) + f"“{self.text}”")

    @property
    def is_quotable(self) -> bool:
        """Whether its quotation is read as one claim with these very words. A table's row may be several."""
        claims = read_claims(f"- {self.quotation}".encode())
        return all(self.is_quoted_as(*read_quotation(claim.text)) for claim in claims)

    def is_quoted_as(self, speaker: str, words: str) -> bool:
        """Whether a quotation has these words, and no other speaker. A claim has no space before a comma."""
        if speaker not in ("", self.speaker) or words[:1] != self.text[:1]:
            return False
        return _LOOSE_SPACE.sub("", words) == _LOOSE_SPACE.sub("", self.text)


def read_remarks(page: str) -> list[Remark]:
    """Return a page's sentences in order, without its properties and what is struck out."""
    lines, turns = page.removeprefix("\ufeff").split("\n"), dict[int, Turn]()
    for turn in read_turns(page):
        turns |= dict.fromkeys(range(turn.line, turn.line + turn.text.count("\n") + 1), turn)
        lines[turn.line - 1] = _without_label(lines[turn.line - 1], turn)
    data = page.encode(errors="replace")
    properties = data.count(b"\n", 0, read_frontmatter(data).body_start)
    found, is_struck, last = [], False, 0
    for text, quote, line, _ in split_sentences("\n".join(lines)):
        is_struck = is_struck and line == last
        if _BOX.match(lines[line - 1]):  # a task says the same when it gains a date
            text, quote = _TASK_DATES.sub("", text), _TASK_DATES.sub("", _BLOCK_ID.sub("", quote))
        if text and line > properties and not is_struck and "~~" not in text:
            found.append(Remark(" ".join(text.split()), _BLOCK_ID.sub("", quote), line, turns.get(line)))
        is_struck, last = is_struck ^ bool(text.count("~~") % 2), line
    return found


def _without_label(line: str, turn: Turn) -> str:
    """Return a turn's first line as a list item, so that it can't run on from the turn before."""
    marks, start = _MARKS.match(line), line.rfind(turn.text.partition("\n")[0].rstrip())
    return f"{marks[1]}{marks[2] or '- '}{line[start:]}" if marks and start > marks.end() else line


def read_quotation(claim: str) -> tuple[str, str]:
    """Return the speaker and the words of a claim that is only a quotation. Both are empty for any other."""
    found = _QUOTATION.fullmatch(" ".join(claim.split()))
    return (found[1] or "", found[2]) if found else ("", "")
