"""Escaping names, labels and property values so that they can't become markup.

Escapes are backslashes where that is enough. Plugins and checks search a page's raw text for
`<%`, `<!--` and `[Source:`, so `<` and `[` become character references.
"""

import re

from vaultkit.markdown.model import Value
from vaultkit.markdown.patterns import lazy_pattern

_LINE_BREAK = lazy_pattern(r"\r\n|[\r\n\v\f\x85\u2028\u2029]")
CONTROL = lazy_pattern(r"[\0-\x08\x0e-\x1f\x7f\ud800-\udfff]+")
_REFERENCES = {"<": "&lt;", "[": "&#91;", "]": "&#93;"}

# No escape works in code or in a property, so there a zero-width space breaks up what would act.
BREAK = "\u200b"
ACTS_ANYWHERE = lazy_pattern(r"(?<=<)(?=%|!--\s*+/?\s*+(?i:vault\s*+:|timeline\s*+-->))|(?<=[\s`>])(?=\$=)")

CONTAINERS = r"(?:[ \t]*+(?:>|(?:[-+*]|\d{1,9}[.)])(?![^ \t])))*+[ \t]*+"
_TAG_START = r"<(?!\s|[\d=-][^\s<@]*+(?!@))"
_CITATION = r"\[(?=[\s>*_]*+(?i:sources?)[\s*_]*+[:：]|\^)"
_ACTIVE = "|".join(
    [
        r"\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w{1,32};)",  # would not show as typed
        r"`|%(?=%)|(?<=%)%|\$(?=[$=])|(?<=\$)\$",  # code, comments, math blocks, Dataview
        r"[!^](?=\[)|(?<=\])\(|\[(?=\[)|(?<=\])\[",  # embeds, footnotes, links
        r":(?=//)|(?<=(?i:mailto)):|(?<=(?i:www))\.(?=\S)|(?<=[\w.+-])@(?=[\w-]+\.\w)",  # bare addresses
        r"(?<!\w)\^(?=[\w-]++[ \t]*+$)",  # block ids
        _TAG_START,
        _CITATION,
    ]
)
_ANY_MARKUP = lazy_pattern(
    rf"(?m){_ACTIVE}|[\[\]*$|~]|(?<![^\W_])_|_(?![^\W_])|=(?==)|(?<==)=|(?<!\w)#(?=[^\s#])"
)
_HEADING_OR_FENCE = lazy_pattern(r"#{1,6}(?!\S)|~~~|=(?!=)")


def escape_markdown(text: str) -> str:
    """Escape all markup and join the lines. A file name's non-UTF-8 bytes show as escapes."""
    text = text.encode(errors="backslashreplace").decode()
    line = _ANY_MARKUP.sub(lambda match: escaped(match[0]), _one_line(text))
    return _outside_containers(_opening_no_block(line))


def sanitize_value(value: Value) -> Value:
    """Disable Templater tags, vault markers and inline Dataview scripts in a property's value."""
    if isinstance(value, list):
        return [sanitize_value(item) for item in value]
    if isinstance(value, dict):
        return {ACTS_ANYWHERE.sub(BREAK, key): sanitize_value(item) for key, item in value.items()}
    return ACTS_ANYWHERE.sub(BREAK, value) if isinstance(value, str) else value


def _one_line(text: str) -> str:
    lines = (line.strip() for line in _LINE_BREAK.split(CONTROL.sub("", text)))
    return " ".join(line for line in lines if line)


def escaped(character: str) -> str:
    return _REFERENCES.get(character, "\\" + character)


def _opening_no_block(line: str) -> str:
    """Escape a heading, rule, fence or table, also behind list and quote marks."""
    words_end = len(line.rstrip("-=_*|: \t"))
    containers = re.match(CONTAINERS, line[:words_end])
    rest = line[containers.end() if containers else 0 :].lstrip(" \t")
    at = len(line) - len(rest)
    if rest and (at >= words_end or _HEADING_OR_FENCE.match(rest)):
        return line[:at] + escaped(rest[0]) + rest[1:]
    return line


def _outside_containers(line: str) -> str:
    return re.sub(r"^(?:\d{1,9}(?=[.)](?!\S))|(?=>|[-+*](?!\S)))", r"\g<0>\\", line)
