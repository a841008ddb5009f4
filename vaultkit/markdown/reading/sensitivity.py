"""Reading a page's `sensitivity`, even where it is written in the wrong place or form.

Obsidian reads properties only from a well-formed block on the first line. Someone who wrote
`sensitivity: confidential` a little differently still meant it.
"""

import re
from collections.abc import Iterator, Mapping

from vaultkit.markdown.model import Value
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.frontmatter import find_block

SENSITIVITIES = ("public", "internal", "confidential", "restricted")
INTERNAL, CONFIDENTIAL, RESTRICTED = 1, 2, 3  # places in SENSITIVITIES

_KEY = "sensitivity"
_CODE_INDENTS = ("    ", "\t")
_INVISIBLE = lazy_pattern("[\u00ad\u200b-\u200f\u2060\ufeff]")
_STATEMENT = lazy_pattern(rf"""(?P<before>[\s-]*+)["'*]*+{_KEY}["'*]*+\s*+(?:::?|=|\uff1a)(?P<value>.*)""")
_SHARED_LINE = lazy_pattern(rf"""{_KEY}: *+["']?(?:public|internal)["']? *+[\r\n]""")
_INLINE_FIELD = lazy_pattern(rf"[\[(]{_KEY}::([^\])]{{0,60}}+)[\])]")  # Dataview's
_IN_BRACES = lazy_pattern(rf"""\s*+\{{.*?["']?\b{_KEY}["']?\s*+:([^,}}]*+)""")
_CODE_SPAN = lazy_pattern(r"(`++).*?\1")
_CODE_FENCE = lazy_pattern(r"[\s>]*+(?:[-*+] |\d++[.)] )?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_BLOCK_FENCE = lazy_pattern(r"\s*+(?:-{2,}+|[\u2013\u2014][-\u2013\u2014]*+|\+{3}|\.{3})\s*+")
_CONFLICT_MARKER = lazy_pattern(r"[<=>|]{7}")
_COMMENT = lazy_pattern(r" #(?!(?:confidential|restricted)\s*+$).*")  # but not a level written as a tag
_PROPERTY = lazy_pattern(r"""\s|- |#|["']?[\w -]{1,60}+["']?\s*+[:=]""")
_SECRET_WORDS = {"confidential": CONFIDENTIAL} | dict.fromkeys(
    ("restricted", "private", "secret"), RESTRICTED
)


def read_secrecy(data: bytes, properties: Mapping[str, Value]) -> int:
    """Return the highest index in SENSITIVITIES that a property, or a line meant as one, gives."""
    levels = [level for key, value in properties.items() if _is_key(key) for level in _levels(value)]
    if _KEY.encode() in data.lower():
        block = find_block(data)
        parsed_lines = len(data[: block.body_start].decode().splitlines()) if block and properties else 0
        levels += _stray_levels(_INVISIBLE.sub("", data.decode()).lower().splitlines(), parsed_lines)
    return max(levels, default=INTERNAL)


def unreadable_secrecy(data: bytes) -> int:
    """Return the highest sensitivity that an unreadable file could have once it is repaired."""
    text = _INVISIBLE.sub("", data.replace(b"\0", b"").decode(errors="ignore"))  # UTF-16 too
    return RESTRICTED if _KEY in _SHARED_LINE.sub("", text.lower()) else INTERNAL


def _is_key(key: str) -> bool:
    return len(key) >= len(_KEY) and re.sub(r"\W", "", key.lower()) == _KEY


def _levels(value: Value) -> Iterator[int]:
    """Yield the level of each item. An unknown word counts as the highest."""
    for item in value if isinstance(value, list) else [value]:
        if item is not None and (word := str(item).strip().lower()):
            yield SENSITIVITIES.index(word) if word in SENSITIVITIES else RESTRICTED


def _stray_levels(lines: list[str], parsed_lines: int) -> Iterator[int]:
    """Yield the levels set by lines outside valid frontmatter, ignoring mentions in prose and code."""
    in_head, in_block, in_code = True, False, ""  # the head ends at the first line that is no property
    for number, line in enumerate(lines):
        if not line.strip() or _CONFLICT_MARKER.match(line):
            continue
        is_parsed, fence = number < parsed_lines, _CODE_FENCE.match(line)
        if in_code:
            in_code = "" if fence and fence[1].startswith(in_code) and not fence[2].strip() else in_code
        elif fence and not is_parsed:
            in_head, in_block, in_code = False, False, fence[1]
        elif _BLOCK_FENCE.fullmatch(line):
            in_block = not in_block and (in_head or not line.startswith(_CODE_INDENTS))
        else:
            is_property = is_parsed or in_block or not number
            if found := _STATEMENT.match(line):
                is_item = "-" in found["before"] and "::" not in line  # Dataview reads a list's fields
                is_example = is_item or found["before"].startswith(_CODE_INDENTS)
                words = _words(found["value"], lines[number + 1 : number + 5])
                if is_property or not is_example:
                    yield from _secret_levels(words)
                if in_head and in_block and not is_parsed and not found["before"]:
                    yield from _levels([*words])
            elif found := _IN_BRACES.match(line) or _INLINE_FIELD.search(_CODE_SPAN.sub("", line)):
                yield from _secret_levels(_words(found[1], []))
            in_head = in_head and (is_parsed or (in_block and bool(_PROPERTY.match(line))))
            in_block = in_block and (is_parsed or bool(_PROPERTY.match(line) or found))


def _words(value: str, following: list[str]) -> list[str]:
    """Return a value's items, which may be on the lines below its key."""
    value = _COMMENT.sub("", value)
    if not value.strip(" \t|>-"):
        value = ""
        for line in following:
            if not line.startswith((" ", "\t", "- ")):
                break
            value += f",{line}"
    return [word for item in value.split(",") if (word := item.strip(" \t\xa0-*#[]{}\"'\u201c\u201d"))]


def _secret_levels(words: list[str]) -> list[int]:
    """Return the private levels among words, if all are levels: `Sensitivity: 95%` is not one."""
    if not all(word in _SECRET_WORDS or word in SENSITIVITIES for word in words):
        return []
    return [_SECRET_WORDS[word] for word in words if word in _SECRET_WORDS]
