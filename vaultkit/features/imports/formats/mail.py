"""Import e-mail. Each `.eml` file is a message, and their reference headers join them into threads."""

import codecs
import email.policy
import re
from collections.abc import Iterable
from contextlib import suppress
from email.errors import NoBoundaryInMultipartDefect, StartBoundaryNotFoundDefect
from email.message import EmailMessage, MIMEPart
from email.utils import parseaddr, parsedate_to_datetime
from pathlib import Path

import webencodings

from vaultkit.disk.progress import with_progress
from vaultkit.errors import VaultError, explain
from vaultkit.features.imports import files
from vaultkit.features.imports.conversion.text import from_plain, unflowed, with_closed_quotes
from vaultkit.features.imports.document import ImportedDocument, Message, Person, message_time
from vaultkit.features.imports.files import expecting
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.markdown.origins import key_of

_ID = re.compile(r"<([^<>]+)>")
_REPLY = re.compile(r"(?i)^(?:\s*(?:re|aw|sv|antw)(?:\[\d+\])?\s*[:：])+\s*")
_TEXTS = ("text/plain", "text/html", "text/markdown", "text/enriched")
_LOST_PARTS = (NoBoundaryInMultipartDefect, StartBoundaryNotFoundDefect)


def _accepts(path: Path) -> bool:
    return files.with_extension("eml")(path) or bool(_mails_in(path))


def _read(path: Path, importer: Importer) -> None:
    def add(file: Path) -> None:
        importer.add_threads(file, [mail(files.read(file))], threads)

    if not path.is_dir():
        add(path)
        return
    importer.is_bulk = True
    for name in with_progress("Reading mail", _mails_in(path)):
        try:
            add(files.inside(path, name))
        except (VaultError, OSError) as error:
            importer.skip(name, explain(error))


FORMAT = Format(".eml", _accepts, _read, marker=".eml files")


def _mails_in(folder: Path) -> list[str]:
    return [name for name in files.names_in(folder) if name.lower().endswith(".eml") and name[0] != "."]


def mail(data: bytes) -> ImportedDocument:
    """Convert one e-mail to a thread with one message."""
    with expecting("an e-mail"):
        parsed = email.message_from_bytes(
            data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=email.policy.default
        )
        if "from" not in parsed:
            raise VaultError("it has no From header, so it is not an e-mail; save the message as .eml")
        name, address = _sender(parsed)
        text, time = _with_forwarded(parsed), _time(parsed)
        attachments = _attachments(parsed)
        if any(isinstance(defect, _LOST_PARTS) for part in parsed.walk() for defect in part.defects):
            raise VaultError("its parts cannot be told apart, so it is damaged; save it again")
        subject = _header(parsed["subject"] or "")
    own = _ids(parsed, "message-id")[:1] or [key_of("mail", address, time, subject, *text.split())]
    message = Message(own[0], name or address or "unknown", f"email:{address}", time, text, attachments)
    return ImportedDocument(
        [*dict.fromkeys([*_ids(parsed, "references"), *_ids(parsed, "in-reply-to"), *own])],
        _REPLY.sub("", subject).strip() or f"Mail from {message.author}",
        "email",
        date=time[:10],
        private=_raw(parsed, "sensitivity").lower() not in ("", "normal"),
        messages=[message],
        participants=_recipients(parsed),
    )


def threads(mails: Iterable[ImportedDocument]) -> list[ImportedDocument]:
    """Join mails that refer to a common message, whether or not that message is among them."""
    from networkx.utils import UnionFind

    ordered = sorted(mails, key=lambda one: (one.messages[0].time, len(one.keys), one.version))
    joined = UnionFind()  # type: ignore[var-annotated]
    for one in ordered:
        joined.union(*one.keys)
    groups: dict[str, list[ImportedDocument]] = {}
    for one in ordered:
        groups.setdefault(joined[one.keys[0]], []).append(one)
    return [
        group[0]._replace(
            keys=[*dict.fromkeys(key for one in group for key in one.keys)],
            private=any(one.private for one in group),
            messages=[*{one.version: one.messages[0] for one in group}.values()],
            participants=[*dict.fromkeys(person for one in group for person in one.participants)],
        )
        for group in groups.values()
    ]


def _raw(parsed: EmailMessage, name: str) -> str:
    return " ".join(str(value) for key, value in parsed.raw_items() if key.lower() == name).strip()


def _header(value: str) -> str:
    """Return a header's text. The parser leaves raw UTF-8 as stray bytes, which this decodes."""
    return value.encode(errors="surrogateescape").decode(errors="replace").strip()


def _ids(parsed: EmailMessage, name: str) -> list[str]:
    value = _raw(parsed, name)
    found = _ID.findall(value) or [word for word in value.split() if "@" in word]
    return [key_of("mail", "".join(one.split()).lower()) for one in found]


def _sender(parsed: EmailMessage) -> tuple[str, str]:
    first = next(iter(parsed["from"].addresses), None)
    name, address = (first.display_name, first.addr_spec) if first else parseaddr(_raw(parsed, "from"))
    return _header(name), _header(address.strip('<>"'))


def _recipients(parsed: EmailMessage) -> list[Person]:
    named = (one for key in ("to", "cc") for header in parsed.get_all(key, ()) for one in header.addresses)
    found = ((_header(one.display_name), _header(one.addr_spec)) for one in named if one.domain)
    return [Person(name or address, f"email:{address}") for name, address in found]


def _time(parsed: EmailMessage) -> str:
    with suppress(ValueError, OverflowError):
        return message_time(parsedate_to_datetime(_raw(parsed, "date")))
    return ""


def _with_forwarded(parsed: EmailMessage) -> str:
    """Return a mail's text, followed by that of each mail that is attached to it."""
    texts = [_text(parsed)]
    for part in parsed.walk():
        if part.get_content_type() == "message/rfc822":
            inner = part.get_content()
            about = (_header(inner[name] or "") for name in ("from", "date", "subject"))
            texts += [f"Forwarded: {', '.join(filter(None, about))}", _text(inner)]
    return "\n\n".join(filter(None, texts))


def _text(part: MIMEPart) -> str:
    """Return as Markdown what a mail program shows of a mail, or of one of its parts."""
    kind = part.get_content_type()
    if part.get_content_maintype() == "multipart":
        texts = [text for one in part.iter_parts() if not one.is_attachment() and (text := _text(one))]
        return _best_alternative(texts) if kind == "multipart/alternative" else "\n\n".join(texts)
    if kind == "text/html":
        files.require_html_parser()
        from vaultkit.features.imports.conversion.html import parse_html, to_markdown

        return to_markdown(parse_html(_content(part) if part.get_content_charset() else _payload(part)))
    if kind not in _TEXTS:
        return ""
    text = _content(part)
    if f"{part.get_param('format')}".lower() == "flowed":
        text = unflowed(text, delete_space=f"{part.get_param('delsp')}".lower() == "yes")
    return with_closed_quotes(from_plain(text.strip()))


def _best_alternative(texts: list[str]) -> str:
    """Return the last and richest version, since plain text can't strike a word out, unless it is a stub."""
    sizes = [len(re.sub(r"https?://\S+|\W", "", text)) for text in texts]
    for text, size in zip(texts[::-1], sizes[::-1], strict=True):
        if 2 * size >= max(sizes) or re.search("~~|<su[pb]>", text):
            return text
    return ""


def _attachments(parsed: EmailMessage) -> list[str]:
    """Return the names of a mail's files, and the types of other unread parts, such as invitations."""
    parts = (part for part in parsed.walk() if part.get_filename() or not part.is_multipart())
    return [
        _header(part.get_filename() or part.get_content_type())
        for part in parts
        if part.get_filename()
        or part.is_attachment()
        or not (part.get_content_type() in _TEXTS or "content-id" in part)
    ]


def _payload(part: MIMEPart) -> bytes:
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    return data


def _content(part: MIMEPart) -> str:
    """Decode a part. Charsets mean what they do to mail programs: `gb2312` is GBK, for one."""
    charset, data = part.get_content_charset("utf-8"), _payload(part)
    if charset in ("us-ascii", "ascii") and data.decode(errors="ignore").encode() == data:
        charset = "utf-8"
    known = webencodings.lookup(charset)
    try:
        codec = known.codec_info.name if known and known.name != "replacement" else charset
        text = data.decode(codec, "replace")
    except (LookupError, ValueError):  # such as `unknown-8bit`
        text = data.decode(errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
