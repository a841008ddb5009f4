"""Carrying the YAML comments in a page's frontmatter through a merge."""

from collections.abc import Iterable, Iterator

from vaultkit.markdown.reading.frontmatter import find_block, read_frontmatter
from vaultkit.markdown.reading.yamltree import Node, read_tree
from vaultkit.markdown.splice import lines_for


def property_comments(data: bytes) -> list[str]:
    """Return the frontmatter's comments. One that shared a line with a property gets its name appended."""
    if not (block := find_block(data)):
        return []
    text = data[block.start : block.end].decode()
    root = read_tree(text)
    keys = root.children[::2] if root else ()
    found, at = [], 0
    for start, end in [*(_scalar_spans(text, root) if root else ()), (len(text), len(text))]:
        while (mark := text.find("#", at, start)) >= 0:
            at = text.find("\n", mark) + 1 or len(text)
            is_alone = not text[text.rfind("\n", 0, mark) + 1 : mark].strip()
            owners = [] if is_alone else [key.value for key in keys if key.start < mark]
            found.append(
                text[mark:at].strip() + (f" ({' '.join(str(owners[-1]).split())})" if owners else "")
            )
        at = max(at, end)
    return found


def _scalar_spans(text: str, node: Node) -> Iterator[tuple[int, int]]:
    """Yield the spans in which `#` is part of a value. A block scalar's header may hold a comment."""
    if node.style in ("|", ">"):
        yield text.find("\n", node.start, node.end) + 1 or node.end, node.end
    elif node.style not in ("block", "flow"):
        yield node.start, node.end
    for child in node.children:
        yield from _scalar_spans(text, child)


def with_comments(data: bytes, comments: Iterable[str]) -> bytes:
    """Append the comments that the page lacks to its frontmatter."""
    own = property_comments(data)
    if not (lines := "".join(f"{comment}\n" for comment in dict.fromkeys(comments) if comment not in own)):
        return data
    if block := find_block(data):
        return data[: block.end] + lines_for(data, lines) + data[block.end :]
    start = read_frontmatter(data).body_start
    return data[:start] + lines_for(data, f"---\n{lines}---\n") + data[start:]
