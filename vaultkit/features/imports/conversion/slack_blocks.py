"""The words of a Slack message's blocks and attachments, in the markup of its `text`."""

from html import escape
from typing import Any

from vaultkit.features.imports.conversion.text import quoted
from vaultkit.schema import Json

_CONTENT = ("title", "text", "fields", "elements", "description", "details", "output")
_MARKS = {"code": "`", "strike": "~", "italic": "_", "bold": "*"}


def message_text(message: Json) -> str:
    """Return all that a message shows. Its `text` has what a person typed, and sums up an app's blocks."""
    text, blocks = message.get("text") or "", message.get("blocks") or ()
    is_typed = text and ("bot_id" not in message or all(one.get("type") == "rich_text" for one in blocks))
    shown = [_block(one) for one in blocks if not (is_typed and one.get("type") == "rich_text")]
    if not is_typed and any(text in one for one in shown):
        text = ""
    cards = (_attachment(card) for card in message.get("attachments") or ())
    previews = (
        quoted(file.get("plain_text") or file.get("preview") or "") for file in message.get("files") or ()
    )
    return _paragraphs(text, *shown, *cards, *previews)


def _paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


def _attachment(card: Json) -> str:
    """Return a card as a quotation: it may be a link's preview, or another person's message."""
    title, link = card.get("title"), card.get("title_link")
    fields = (
        ": ".join(f"{one[key]}" for key in ("title", "value") if one.get(key) not in (None, ""))
        for one in card.get("fields") or ()
    )
    body = _paragraphs(
        f"<{link}|{title}>" if title and link else title,
        card.get("text"),
        *fields,
        *map(_block, card.get("blocks") or ()),
    )
    whole = _paragraphs(card.get("author_name"), body or card.get("fallback"), card.get("footer"))
    return _paragraphs(card.get("pretext"), quoted(whole))


def _block(block: Any) -> str:
    """Return a block's or an element's words. An unknown kind gives those of its usual fields."""
    if not isinstance(block, dict):
        return _paragraphs(*map(_block, block)) if isinstance(block, list) else f"{block or ''}"
    kind, elements = block.get("type"), block.get("elements") or ()
    match kind:
        case "text":
            return _styled(escape(block["text"], quote=False), block.get("style") or {})
        case "link" | "button" if block.get("url"):
            return f"<{block['url']}|{_block(block.get('text'))}>"
        case "user" | "channel" | "usergroup":
            return f"<{'#' if kind == 'channel' else '@'}{block[f'{kind}_id']}>"
        case "broadcast":
            return f"<!{block['range']}>"
        case "emoji":
            return f":{block['name']}:"
        case "date":
            return f"<!date^{block['timestamp']}^|{block.get('fallback') or ''}>"
        case "image":
            return _paragraphs(_block(block.get("title")), block.get("alt_text"))
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            line = "".join(map(_block, elements))
            return {"rich_text_quote": quoted(line), "rich_text_preformatted": f"```{line}```"}.get(
                kind, line
            )
        case "rich_text_list":
            items = enumerate(map(_block, elements), block.get("offset", 0) + 1)
            return "\n".join(
                f"{f'{n}.' if block.get('style') == 'ordered' else '-'} {item}" for n, item in items
            )
        case "table":
            cells = ([" ".join(_block(cell).split()) for cell in row] for row in block["rows"])
            rows = [f"| {' | '.join(row)} |" for row in cells]
            return "\n".join([*rows[:1], "|" + " --- |" * max(map(len, block["rows"]), default=0), *rows[1:]])
    return _paragraphs(*(_block(block.get(key)) for key in (*_CONTENT, "accessory")))


def _styled(text: str, style: Json) -> str:
    words = marked = text.strip()
    for name, mark in _MARKS.items():
        marked = f"{mark}{marked}{mark}" if words and style.get(name) else marked
    return text.replace(words, marked, 1)
