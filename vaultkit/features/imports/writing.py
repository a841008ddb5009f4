"""The `import` action: write documents as drafts in which nothing can run or load."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from vaultkit.checks.view import View
from vaultkit.config import PRIVATE_FOLDER
from vaultkit.errors import VaultError
from vaultkit.features.imports.conversion.text import quoted
from vaultkit.features.imports.document import ImportedDocument, Message
from vaultkit.features.imports.known import TRAILER, ImportIndex, mark
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown, sanitize_value
from vaultkit.markdown.editing.layout import insert_block, layout
from vaultkit.markdown.editing.properties import compose, set_property
from vaultkit.markdown.editing.sanitizing import sanitize_imported
from vaultkit.markdown.model import MAX_PAGE_BYTES, Page, Value
from vaultkit.markdown.names import title_name
from vaultkit.markdown.origins import KEYS, LABEL, MESSAGES, keys_in
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold, in_private_folder
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.links import links_in_body
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.splice import Splice, apply_splices
from vaultkit.wording import counted, shortened
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_to
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.names import add_page, file_stem
from vaultkit.writer.sidecars import put_sidecar

MAX_MESSAGES = 10_000  # on one page, whose properties name each
MAX_WORDS = 200  # characters of a title, a name or a description
MAX_LISTED = 100  # participants, or links

_LINK_JOINT = re.compile(r"(?<=\[)(?=\[)|(?<=\])(?=\()")
_URL = re.compile(r"(?i)https?://(?:[^\s<>\"`()\[\]]|\([^\s<>\"()]*+\))++")


class InvalidDocumentError(VaultError):
    """One document cannot be made into a page."""


def write(
    manager: TransactionManager, agent: str, documents: Sequence[ImportedDocument], *, by_owner: bool
) -> Result:
    """Write the documents that no page holds yet. With `by_owner`, private pages are looked at too."""
    with manager.begin("import", agent=agent) as changeset:
        viewer = Actor() if by_owner else changeset.actor
        known = ImportIndex(changeset.base, viewer)
        new = [document for document in documents if not known.holds(document)]
        try:
            paths = [_put(changeset, known, viewer, document) for document in new]
        except VaultError as error:
            raise InvalidDocumentError(str(error)) from None
        is_named = len(paths) == 1 and not changeset.view.is_private(paths[0])
        changeset.message = f"Import {paths[0]}" if is_named else f"Import {counted(len(paths), 'page')}"
        changeset.trailers[TRAILER] = " ".join(
            mark(changeset.repository, document.version) for document in new
        )
    return changeset.result


def _put(changeset: Changeset, known: ImportIndex, viewer: Actor, document: ImportedDocument) -> str:
    require_fitting(len(document.text.encode()), len(document.messages))
    view, earlier = changeset.base, known.holders(document)
    document = document._replace(messages=known.unseen(document))
    if path := next((path for path in reversed(earlier) if _takes_more(view, path, document)), None):
        changeset.edit(path, lambda data: extended(data, document))
    else:
        continues = link_to(view, earlier[0], "") if earlier else ""
        if earlier:
            private = document.private or any(map(view.is_private, earlier))
            document = document._replace(title=f"{document.title} (continued)", private=private)
        folder = PRIVATE_FOLDER if document.private else view.settings.folders.intake
        path = add_page(
            changeset,
            folder,
            _stem(view, viewer, document),
            draft(document, changeset.actor.label, continues),
        )
    require_fitting(len(changeset.content(path)))
    for resolver, reply in document.raw.items():
        put_sidecar(changeset, path, resolver, reply)
    return path


def _takes_more(view: View, path: str, document: ImportedDocument) -> bool:
    """Return whether messages can be appended: only to an imported draft, private if they are."""
    page = view.page(path)
    is_ours = fold(fields.text(page, "agent")) == LABEL and fields.word(page, "status") == "draft"
    in_intake = view.settings.tier(path) == "intake" and not document.private
    return is_ours and view.is_editable(path) and (in_intake or in_private_folder(path))


def _stem(view: View, viewer: Actor, document: ImportedDocument) -> str:
    """Return a file name. An agent's has a hash, since a number would reveal a hidden page of that name."""
    if document.name:
        return title_name(document.name)
    title = one_line(document.title)[:80]
    return file_stem(view.settings, title if viewer.sees_private else f"{title[:40]} {document.keys[0][:6]}")


def require_fitting(size: int, messages: int = 0) -> None:
    if size > MAX_PAGE_BYTES:
        raise VaultError("its text is over a page's limit of 5 MB; import it in parts")
    if messages > MAX_MESSAGES:
        raise VaultError(f"it has over {MAX_MESSAGES:,} messages; export a shorter span of time")


def one_line(text: str) -> str:
    """Return text fit for a title or a property: short, on one line, and with no live link."""
    line = re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text)
    return shortened(_LINK_JOINT.sub(" ", line), MAX_WORDS)


def unlinked(value: Value) -> Value:
    """Return a property's value with no live link in it."""
    if isinstance(value, dict):
        return {key: unlinked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [unlinked(item) for item in value]
    return _LINK_JOINT.sub(" ", value) if isinstance(value, str) else value


def draft(document: ImportedDocument, asker: str, continues: str) -> bytes:
    """Return a new page's bytes. `continues` is a link to the page that has the start of a thread."""
    title = one_line(document.title)
    if document.name:
        body = redact(sanitize_imported(document.text))
    else:
        text = re.sub(rf"\A\s*# {re.escape(title)}[ \t]*(?:\n|\Z)", "", document.text)
        text = _sanitized(text, wikilinks=document.wikilinks)
        parts = continues and f"Continues {continues}.", text, _conversation(document.messages)
        body = "\n\n".join(filter(None, [f"# {escape_markdown(title)}", *parts]))
    properties: dict[str, Value] = {
        "type": "meeting-extract" if document.messages else "reference",
        "description": "" if document.name else _description(document, body),
        "source": one_line(document.source),
        "source_url": document.url,
        "source_date": document.date,
    }
    properties = {key: value for key, value in properties.items() if value} | dict(document.properties)
    properties |= {"status": "draft", "agent": LABEL}
    if asker != LABEL:
        properties["imported_by"] = asker
    if document.fetched and document.url:
        properties["source_status"] = "verified"
    properties |= _thread_properties(Page(), document)
    safe = sanitize_value(properties)
    assert isinstance(safe, dict)
    return compose(safe, body.strip("\n") + "\n")


def extended(data: bytes, document: ImportedDocument) -> bytes:
    """Return a thread's page with the new messages appended to its text."""
    page, at = parse(data), layout(data).truth[1]
    data = data[:at] + insert_block(data, at, _conversation(document.messages)) + data[at:]
    for key, value in _thread_properties(page, document).items():
        if value != fields.value(page, key):
            data = set_property(data, fields.key_as_written(page, key), sanitize_value(value))
    return data


def _description(document: ImportedDocument, body: str) -> str:
    opening = _sanitized(document.messages[0].text[:20_000]) if document.messages else body[:20_000]
    return one_line(document.description or parse(opening.encode()).first_sentence or document.title)


def _thread_properties(page: Page, document: ImportedDocument) -> Mapping[str, Value]:
    """Return the properties that grow with a thread, merged from the page and the document."""

    def joined(key: str, more: Sequence[str], most: int | None = None) -> list[Value]:
        held = fields.texts(page, key)
        return [*islice(dict.fromkeys([*held, *more]), most and max(most, len(held)))]

    messages, found = document.messages, dict[str, Value]()
    if messages:
        links = [url.rstrip(".,;:!?'*_") for message in messages for url in _URL.findall(message.text)]
        authors = {one.handle.lower(): one.author for one in messages}
        others = [name for name, handle in document.participants if handle.lower() not in authors]
        names = [*(one.author for one in messages), *others]
        found = {
            "participants": joined("participants", [*map(one_line, names)], MAX_LISTED),
            "last_message": max(fields.text(page, "last_message"), *(one.time[:10] for one in messages)),
            "links": joined("links", [url for url in links if len(url) <= 1000], MAX_LISTED),
            MESSAGES: " ".join([*keys_in(page, MESSAGES), *(one.key for one in messages)]),
        }
    return {key: value for key, value in found.items() if value} | {KEYS: joined(KEYS, document.keys)}


def _conversation(messages: Sequence[Message]) -> str:
    return _sanitized("\n\n".join(map(_message, messages)))


def _message(message: Message) -> str:
    """Format a message as a block quote, so that it can't pose as another or leave a code block open."""
    heading = ", ".join(
        filter(None, [escape_markdown(one_line(message.author)), message.time and f"{message.time} UTC"])
    )
    names = ", ".join(escape_markdown(one_line(name)) for name in message.attachments)
    return "\n\n".join(
        filter(None, [f"## {heading}", quoted(message.text), names and f"Attached, and not saved: {names}"])
    )


def _sanitized(markdown: str, *, wikilinks: bool = False) -> str:
    """Sanitize untrusted markdown, and escape its links into the vault. Wikilinks may stay, but no embed."""
    data = sanitize_imported(markdown).encode()
    body = read_body(b"\n" + data)  # the text may open with what looks like properties
    starts = {site.start - 1 for site in links_in_body(body.document, None, ())}
    openers = {max(data.rfind(mark, max(at - 200, 0), at) for mark in b"[(:") for at in starts} - {-1}
    if wikilinks:
        openers -= {found.end() - 1 for found in re.finditer(rb"(?<!!)\[\[", data)}
    if openers:
        data = sanitize_imported(
            apply_splices(data, [Splice(at, at, b"\\") for at in openers]).decode()
        ).encode()
    return redact(data.decode()).strip("\n")
