"""Import plain text and Markdown."""

import re
from functools import partial
from pathlib import Path

from vaultkit.features.imports import files, texts
from vaultkit.features.imports.conversion.captions import has_cues
from vaultkit.features.imports.conversion.meetings import ATTENDEES, split_names
from vaultkit.features.imports.conversion.text import from_plain, with_closed_quotes
from vaultkit.features.imports.document import UNTRUSTED, ImportedDocument
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.features.imports.writing import require_fitting, unlinked
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.sanitizing import sanitize_imported
from vaultkit.markdown.model import MAX_PAGE_BYTES, Page, Value
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.frontmatter import read_frontmatter


def _read(path: Path, importer: Importer) -> None:
    importer.add_file(path, partial(_convert, path, importer))


FORMAT = Format(".txt, .md", files.with_extension("txt", "text", "md", "markdown"), _read)


def _convert(path: Path, importer: Importer, data: bytes, document: ImportedDocument) -> ImportedDocument:
    document = texts.decoded(data, document)
    data = document.text.encode()
    if not has_cues(document.text):  # whose times take more room than their words
        require_fitting(len(data))
    start = read_frontmatter(data).body_start
    page = parse(data[:start] if len(data) > MAX_PAGE_BYTES else data)
    document = document._replace(private=document.private or fields.secrecy(page) >= fields.CONFIDENTIAL)
    if path.suffix.lower() in (".txt", ".text"):
        if has_cues(document.text):
            return texts.from_captions(path, document)
        return texts.from_markdown(
            path, document._replace(text=with_closed_quotes(from_plain(document.text)))
        )
    document = document._replace(wikilinks=True)
    if "![[" in document.text or sanitize_imported(document.text) != document.text:
        document = document._replace(
            notes=[*document.notes, "embeds, HTML, comments and scripts show as text"]
        )
    if page.unreadable:
        note = f"its properties can't be read (line {page.unreadable.line}), and are kept as text"
        return texts.from_markdown(path, document._replace(notes=[*document.notes, note]))
    days = (read_date(fields.value(page, key)) for key in ("date", "source_date"))
    listed = next(filter(None, (fields.texts(page, key) for key in ATTENDEES)), [])
    document = document._replace(
        text=data[start:].decode(),
        description=fields.text(page, "description"),
        properties=_properties(page, importer),
    )
    stated = texts.Stated(
        fields.text(page, "title"),
        next((day.isoformat() for day in days if day), ""),
        split_names(";".join(listed)),
        is_meeting=bool(re.match("meeting|transcript", fields.word(page, "type"))),
    )
    return (texts.from_captions if has_cues(document.text) else texts.from_markdown)(path, document, stated)


def _properties(page: Page, importer: Importer) -> dict[str, Value]:
    """Return a file's properties. Those that the vault would act on are kept under `original_…`."""
    kept: dict[str, Value] = {}
    for key, value in page.properties.items():
        name = key.lower().removeprefix("merged_")
        if name == "type" and fields.word(page, key) in importer.known.view.settings.types:
            kept[name] = fields.word(page, key)
        elif name in (*UNTRUSTED, "type", "source", "source_date", "status", "superseded_by"):
            kept[f"original_{key.lower()}"] = unlinked(value)
        elif name != "description":
            kept[name if name in ("attendees", "date") else key] = value
    return kept
