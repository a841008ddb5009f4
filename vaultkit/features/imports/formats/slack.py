"""Import a Slack export. A channel's messages outside any thread make one thread a day."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from vaultkit.errors import VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.conversion.slack_blocks import message_text
from vaultkit.features.imports.conversion.text import from_plain, with_closed_quotes
from vaultkit.features.imports.document import ImportedDocument, Message, message_time, without_secrets
from vaultkit.features.imports.files import Bundle, expecting
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.markdown.names import closest
from vaultkit.markdown.origins import key_of
from vaultkit.markdown.paths import fold, folder_of, name_of
from vaultkit.schema import Json

PUBLIC = "channels.json"
PRIVATE = ("groups.json", "mpims.json", "dms.json")
USERS = ("users.json", "org_users.json")

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_TOKEN = re.compile(r"<((?:[@#!]|[a-z][\w+.-]*:)[^<>|]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)
_BOLD = re.compile(r"(?<![^\W_])(?<![*\\])\*(?=\S)([^*\n]+?)(?<=[^\s\\])\*(?![^\W_]|\*)")
_STRUCK = re.compile(r"(?<![^\W_])(?<![~/])~(?=\S)([^~\n]+?)(?<=\S)~(?![^\W_]|~)")
_HOUSEKEEPING = re.compile(r"(?:channel|group)_\w+|bot_(?:add|remove)|(?:un)?pinned_item|message_\w+ed")


def _accepts(path: Path) -> bool:
    return files.with_extension("zip")(path) or not {PUBLIC, *PRIVATE}.isdisjoint(files.names_in(path))


def _read(path: Path, importer: Importer) -> None:
    options = importer.options
    importer.is_bulk |= not options.thread
    with closing(Bundle(path)) as bundle:
        importer.add_threads(path, SlackExport(bundle).threads(options.channels, options.thread))


FORMAT = Format("a Slack export", _accepts, _read, marker=f"{PUBLIC} from Slack")


class Channel(NamedTuple):
    """A Slack channel or direct conversation."""

    id: str
    name: str  # also its folder's
    private: bool


class SlackExport:
    """Reader of the channels, users and messages in a Slack export."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        lists = [name for name in bundle.names if name_of(name) in (PUBLIC, *PRIVATE)]
        if not lists:
            raise VaultError(f"it has no {PUBLIC}, so it is not a Slack export in JSON")
        self._top = min(lists, key=lambda name: name.count("/")).removesuffix(".json").rpartition("/")[0]
        with expecting("a Slack export"):
            self._names = {one["id"]: _name(one) or one["id"] for name in USERS for one in self._list(name)}
            self._channels = [
                Channel(
                    one["id"], one.get("name") or one["id"], name != PUBLIC or bool(one.get("is_private"))
                )
                for name in (PUBLIC, *PRIVATE)
                for one in self._list(name)
            ]
        self._names |= {channel.id: channel.name for channel in self._channels if not channel.private}
        self._days: dict[str, list[str]] = {}
        for name in bundle.names:
            if _DAY.fullmatch(name_of(name)):
                self._days.setdefault(fold(folder_of(name)), []).append(name)

    def threads(self, channels: Sequence[str], thread: str | None) -> list[ImportedDocument]:
        """Return the threads. A private channel or direct conversation is read only if named."""
        chosen = [*map(self._channel, channels)] or [one for one in self._channels if not one.private]
        wanted = thread and _timestamp(thread)
        found = [document for channel in dict.fromkeys(chosen) for document in self._threads(channel, wanted)]
        if wanted and not found:
            raise VaultError(f"it has no message {wanted}; if the channel is private, name it with --channel")
        return found

    def _at(self, name: str) -> str:
        return f"{self._top}/{name}".removeprefix("/")

    def _list(self, name: str) -> Any:
        return self._bundle.load(self._at(name)) if self._at(name) in self._bundle.names else []

    def _channel(self, name: str) -> Channel:
        known = {fold(key): channel for channel in self._channels for key in (channel.id, channel.name)}
        if channel := known.get(fold(name.strip().removeprefix("#"))):
            return channel
        near = closest(name, [channel.name for channel in self._channels])
        hint = f"did you mean {near}?" if near else "each has a folder in the export"
        raise VaultError(f"it has no channel {name[:80]!r}; {hint}")

    def _threads(self, channel: Channel, wanted: str | None) -> Iterator[ImportedDocument]:
        groups: dict[str, dict[str, Message]] = {}
        for day in self._days.get(fold(self._at(channel.name)), ()):
            with expecting(f"a Slack export, at {day}"):
                for one in self._bundle.load(day):
                    if not _HOUSEKEEPING.fullmatch(one.get("subtype") or ""):
                        ts = f"{one['ts']}"
                        start = one.get("thread_ts") or (ts if ts == wanted else name_of(day)[:10])
                        groups.setdefault(f"{start}", {})[ts] = self._message(channel, one)
        for start, said in groups.items():
            messages = [said[ts] for ts in sorted(said, key=float) if said[ts].text or said[ts].attachments]
            if messages and (wanted is None or wanted == start or wanted in said):
                is_day = _DAY.fullmatch(f"{start}.json")
                yield ImportedDocument(
                    [key_of("slack", channel.id, start)],
                    f"{channel.name} {start}" if is_day else _title(channel, messages[0]),
                    f"Slack #{channel.name}",
                    date=start if is_day else messages[0].time[:10],
                    private=channel.private,
                    messages=messages,
                )

    def _message(self, channel: Channel, one: Json) -> Message:
        user = one.get("user") or one.get("bot_id") or ""
        own, app = (_name(one.get(profile) or {}) for profile in ("user_profile", "bot_profile"))
        author = self._names.get(user) or own or one.get("username") or app or user
        time = message_time(datetime.datetime.fromtimestamp(float(one["ts"]), datetime.UTC))
        text = self._markdown(message_text(one))
        text += "\n\n*(edited)*" if text and one.get("edited") else ""
        names = [file.get("name") or file.get("title") or "a hidden file" for file in one.get("files") or ()]
        key = key_of("slack message", channel.id, f"{one['ts']}")
        return Message(key, author or "unknown", f"slack:{user}", time, text, names)

    def _markdown(self, text: str) -> str:
        parts = []
        for index, part in enumerate(_CODE.split(text)):
            if index % 2 == 0:
                part = _STRUCK.sub(r"~~\1~~", _BOLD.sub(r"**\1**", from_plain(part)))
                part = re.sub(
                    "&lt;(?=/?[A-Za-z])", r"\\<", _TOKEN.sub(self._shown, part)
                )  # typed, and no tag
            else:
                part = _TOKEN.sub(lambda token: token[2] or token[1], part)
                part = f"\n```\n{part[3:-3].strip(chr(10))}\n```\n" if part.startswith("```") else part
            parts.append(part.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        return with_closed_quotes("".join(parts).strip())

    def _shown(self, token: re.Match[str]) -> str:
        target, label = token.groups()
        if target[0] == "@":
            return f"@{self._names.get(target[1:]) or label or target[1:]}"
        if target[0] == "#":
            return f"\\#{self._names.get(target[1:]) or label or target[1:]}"  # or it would be a tag
        if not label and (stamp := re.match(r"!date\^(\d{1,11})\^", target)):
            return f"{message_time(datetime.datetime.fromtimestamp(int(stamp[1]), datetime.UTC))} UTC"
        if target[0] == "!":
            return label or f"@{target[1:]}"
        if not label or label == target:
            return target
        if target == f"tel:{label}":
            return label
        return f"[{label}]({target.replace('(', '%28').replace(')', '%29')})"


def _name(user: Json) -> str:
    names = (user.get("real_name"), (user.get("profile") or {}).get("real_name"), user.get("name"))
    return str(next(filter(None, names), ""))


def _title(channel: Channel, first: Message) -> str:
    line = re.sub(r"~~[^~\n]+~~", "", without_secrets(first.text)).partition("\n")[0]
    words = " ".join(re.sub(r"\]\([^()]*\)|https?://\S+|\\(\W)|[*`\[]", r"\1", line).split())
    short = words if len(words) <= 60 else f"{words[:60].rsplit(' ', 1)[0]}…"
    return short or f"{channel.name} {first.time}"


def _timestamp(thread: str) -> str:
    """Return the timestamp in a message's `ts` or link."""
    if found := re.search(r"(?:^|/p)(\d{10})\.?(\d{6})\b", thread.strip()):
        return ".".join(found.groups())
    raise VaultError("--thread takes a message's link, or its `ts` such as 1772098200.000100")
