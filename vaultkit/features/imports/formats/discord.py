"""Import the JSON that DiscordChatExporter writes for a thread or a channel."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vaultkit.errors import VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.conversion.text import from_plain, quoted, with_closed_quotes
from vaultkit.features.imports.document import ImportedDocument, Message, message_time
from vaultkit.features.imports.files import expecting, parse_json
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.markdown.origins import key_of

_PRIVATE = ("DirectTextChat", "DirectGroupTextChat", "GuildPrivateThread")
_HOUSEKEEPING = ("GuildMemberJoin", "ThreadCreated", "RecipientAdd", "RecipientRemove", "Call")
_TOKEN = re.compile(r"<@!?(?P<user>\d+)>|<t:(?P<time>\d{1,11})(?::\w)?>|<a?(?P<emoji>:\w+:)\d+>")


def _read(path: Path, importer: Importer) -> None:
    importer.add_threads(path, [_thread(files.read(path, files.MAX_JSON_MB), shared=importer.options.shared)])


FORMAT = Format("Discord's .json", files.with_extension("json"), _read)


def _thread(data: bytes, *, shared: bool) -> ImportedDocument:
    """Convert an export. It doesn't say who may read the channel, so it is private unless `shared`."""
    export = parse_json(data)
    with expecting("JSON from DiscordChatExporter"):
        guild, channel = export["guild"], export["channel"]
        said = {int(one["id"]): _message(one) for one in export["messages"] if _is_speech(one)}
        messages = [said[number] for number in sorted(said) if said[number].text or said[number].attachments]
        if not messages:
            raise VaultError("it holds no messages; export a longer span of time")
        return ImportedDocument(
            [key_of("discord", f"{channel['id']}")],
            f"{channel['name'] or channel['id']}",
            ", ".join(filter(None, ["Discord", guild.get("name"), channel.get("category")])),
            url=f"https://discord.com/channels/{int(guild['id']) or '@me'}/{int(channel['id'])}",
            date=messages[0].time[:10],
            private=not shared or channel.get("type") in _PRIVATE,
            messages=messages,
        )


def _is_speech(one: Mapping[str, Any]) -> bool:
    kind = f"{one.get('type')}"
    return kind not in _HOUSEKEEPING and not kind.startswith("Channel")


def _message(one: Mapping[str, Any]) -> Message:
    author, parts = one["author"], [one, one.get("forwardedMessage") or {}]
    text, forwarded = map(_text, parts)
    edited = text and one.get("timestampEdited") and "*(edited)*"
    return Message(
        key_of("discord message", f"{one['id']}"),
        f"{author.get('nickname') or author['name']}",
        f"discord:{author['id']}",
        message_time(datetime.datetime.fromisoformat(one["timestamp"])),
        "\n\n".join(filter(None, [text, forwarded and f"Forwarded:\n\n{quoted(forwarded)}", edited])),
        [f"{file['fileName']}" for part in parts for file in part.get("attachments") or ()],
    )


def _text(one: Mapping[str, Any]) -> str:
    """Return a message's words, followed by its cards and stickers."""
    names = {f"{user['id']}": user.get("nickname") or user["name"] for user in one.get("mentions") or ()}

    def shown(token: re.Match[str]) -> str:
        if token["time"]:
            return f"{message_time(datetime.datetime.fromtimestamp(int(token['time']), datetime.UTC))} UTC"
        return token["emoji"] or f"@{names.get(token['user'], token['user'])}"

    cards = (quoted(_card(card)) for card in one.get("embeds") or ())
    stickers = (f"Sticker: {sticker['name']}" for sticker in one.get("stickers") or ())
    text = "\n\n".join(filter(None, [one.get("content"), *cards, *stickers]))
    return with_closed_quotes(from_plain(_TOKEN.sub(shown, text).strip()))


def _card(card: Mapping[str, Any]) -> str:
    fields = (f"{field['name']}: {field['value']}" for field in card.get("fields") or ())
    opening = (card.get("author") or {}).get("name"), card.get("title"), card.get("description")
    closing = (card.get("footer") or {}).get("text"), card.get("url")
    return "\n\n".join(filter(None, [*opening, *fields, *closing]))
