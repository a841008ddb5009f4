"""Rewrite HTML tables to what Markdown has: a plain grid, or paragraphs if a table only lays out a page."""

import copy

from turbohtml import Element, Text

MAX_SPANNED = 20  # times as many cells as a table had, once its spans are filled in

_NOT_IN_A_CELL = "table, pre, blockquote, hr, h1, h2, .layout-rows"
_LINES = "p, div, li, dt, dd, h3, h4, h5, h6"

Rows = list[list[Element]]


def simplify(table: Element) -> None:
    """Rewrite one table, after the tables inside it."""
    for caption in table.select(":scope > caption"):
        caption.tag = "p"
        table.insert_before(caption)
    lines = (one for group in ("thead", "tbody", "tfoot") for one in table.select(f":scope > {group} > tr"))
    rows = [line.select(":scope > td, :scope > th") for line in lines]
    if _holds_data(table, rows) and (grid := _grid(rows)):
        table.replace_with(Element("table", None, [Element("tr", None, row) for row in grid]))
    else:
        table.replace_with(Element("div", {"class": "layout-rows"}, [_as_text(row) for row in rows]))


def _has_content(cell: Element) -> bool:
    return bool(cell.text.strip()) or cell.select_one("img") is not None


def _holds_data(table: Element, rows: Rows) -> bool:
    if table.select_one("table, pre") is not None:
        return False
    if any(cell.tag == "th" for row in rows for cell in row) and table.attr("role") != "presentation":
        return len(rows) > 1
    is_grid = sum(sum(map(_has_content, row)) > 1 for row in rows) > 1
    return is_grid and table.select_one(_NOT_IN_A_CELL) is None


def _span(cell: Element, name: str, most: int) -> int:
    value = (cell.attr(name) or "").strip()
    return min(int(value) or most, most) if value.isdecimal() and len(value) < 6 else 1


def _grid(rows: Rows) -> Rows:
    """Return the rows with a spanning cell repeated in each place, or nothing if that takes too many."""
    places: dict[tuple[int, int], Element] = {}
    most = MAX_SPANNED * sum(map(len, rows))
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while (top, left) in places:
                left += 1
            height, width = _span(cell, "rowspan", len(rows) - top), _span(cell, "colspan", most)
            if len(places) + height * width > most:
                return []
            content = _on_one_line(cell)
            for down in range(height):
                for across in range(width):
                    is_label = across > 0 and left == 0 and top > 0  # such as "Total"
                    places[top + down, left + across] = Element("td") if is_label else copy.deepcopy(content)
    columns = sorted({left for (_, left), cell in places.items() if _has_content(cell)})
    if len(rows) * len(columns) > most:
        return []
    grid = [[places.get((top, left), Element("td")) for left in columns] for top in range(len(rows))]
    return [row for row in grid if any(map(_has_content, row))]


def _on_one_line(cell: Element) -> Element:
    """Return a new cell whose paragraphs and list items are parted by line breaks."""
    for line in cell.select(_LINES):
        for sibling, insert in (
            (line.previous_sibling, line.insert_before),
            (line.next_sibling, line.insert_after),
        ):
            if sibling is not None and sibling.text.strip():
                insert(Element("br"))
        line.insert_after(Text(" "))
        line.tag = "span"
    for one in cell.select("ul, ol, dl"):
        one.tag = "span"
    return Element(cell.tag, None, list(cell.children))


def _as_text(row: list[Element]) -> Element:
    """Return a row as one line if its cells are short, as a label and a price are, and else as blocks."""
    cells = [cell for cell in row if _has_content(cell)]
    is_line = all(len(cell.text.strip()) < 100 and cell.select_one(_NOT_IN_A_CELL) is None for cell in cells)
    line = Element("div")
    for cell in cells:
        if is_line and len(cells) > 1:
            line.extend([*([] if cell is cells[0] else [Text(" | ")]), *_on_one_line(cell).children])
        else:
            line.append(Element("div", None, list(cell.children)))
    return line
