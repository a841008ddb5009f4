"""Plain text as Markdown. Its lists, quotes and emphasis stay, and what only looks like markup is escaped."""

import re

DOLLAR_MATH = r"\$(?=[^\s$][^$\n]*+(?<!\s)\$(?!\d))"
OBSIDIAN_MARKUP = rf"{DOLLAR_MATH}|\$(?=\$)|=(?==[^\s=][^\n]*?==)|(?<!\S)#(?=\d*+[^\W\d])"
OBSIDIAN_MARKUP += r"|(?<!\S)\^(?=[\w-]++\s*+$)"  # a block id

_MISREAD = re.compile(
    r"(?P<keep>```(?s:.*?)```|`[^`\n]+`|https?://\S+)"
    r"|^(?P<number>\d{1,9})(?=[.)] )"
    r"|(?<=\w)\*(?=[\w(])|(?<=\))\*(?=[\w(])"  # 2*3*4
    r"|\\(?=[!-/:-@\[-`{-~]|$)"
    r"|^\[(?=[^\[\]\n]++\]:)"  # a link's definition, which is not shown
    r"|^[-+](?= \d[\d.,]*+ *+(?:$|[%°€$£]))"  # a sign, and no bullet
    rf"|{OBSIDIAN_MARKUP}",
    re.MULTILINE,
)
_UNSHOWN = re.compile(r"\\([!-/:-@\[-`{-~]|$)|^#{1,6} |\*+|(?<!\w)_+|(?<!_)_++(?!\w)")


def from_plain(text: str) -> str:
    """Escape the characters that Obsidian would hide, and the list numbers that it would change."""
    expected = None

    def escaped(found: re.Match[str]) -> str:
        nonlocal expected
        if not (number := found["number"]):
            return found["keep"] or f"\\{found[0]}"
        if expected is not None and int(number) not in (1, expected):
            return f"{number}\\"
        expected = int(number) + 1
        return number

    return _MISREAD.sub(escaped, text)


def unflowed(text: str, *, delete_space: bool) -> str:
    """Undo the soft line breaks of `format=flowed` mail (RFC 3676)."""
    paragraphs: list[tuple[int, list[str]]] = []
    is_open = False
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        is_signature = words == "-- "
        if not is_open or is_signature or depth != paragraphs[-1][0]:
            paragraphs.append((depth, []))
        is_open = words.endswith(" ") and not is_signature
        paragraphs[-1][1].append(words[:-1] if is_open and delete_space else words)
    return "\n".join("> " * depth + "".join(pieces) for depth, pieces in paragraphs)


def with_closed_quotes(text: str) -> str:
    """Put a blank line after each quotation, or Markdown would take the answer below it for a part of it."""
    lines, before = [], 0
    for line in text.split("\n"):
        words = line.lstrip("> ")
        depth = line.count(">", 0, len(line) - len(words))
        if words and depth < before:
            lines.append(">" * depth)
        lines.append(line)
        before = depth if words else 0
    return "\n".join(lines)


def shown(line: str) -> str:
    """Return a line of Markdown without its heading mark, emphasis, escapes and extra spaces."""
    return " ".join(_UNSHOWN.sub(r"\1", line).split())


def quoted(markdown: str) -> str:
    """Return Markdown as a block quote."""
    return "\n".join(f"> {line}".rstrip() for line in markdown.strip().splitlines())
