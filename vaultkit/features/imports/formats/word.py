"""Import a Word document, which may be a transcript that Teams or Meet saved."""

import io
import zipfile
import zlib
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from vaultkit.errors import VaultError
from vaultkit.features.imports import files, texts
from vaultkit.features.imports.conversion.captions import has_cues
from vaultkit.features.imports.conversion.text import shown
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.importer import Format, Importer

MAX_XML_MB = 60
MAX_TAGS = 2_500_000  # each takes time and memory, however short it is

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def _read(path: Path, importer: Importer) -> None:
    importer.add_file(path, partial(_convert, path))


FORMAT = Format(".docx", files.with_extension("docx"), _read)


def _convert(path: Path, data: bytes, document: ImportedDocument) -> ImportedDocument:
    files.require_html_parser()
    from vaultkit.features.imports.conversion.word import read_word

    if data.startswith(_COMPOUND_FILE):
        raise VaultError("it has a password, or is an old .doc; save it from Word as a .docx without one")
    with files.expecting("a Word document"):
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                text, notes = read_word(_Package(archive).load)
        except (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, NotImplementedError) as error:
            raise ValueError(error) from None
    document = texts.with_text(document._replace(notes=notes), text)
    if has_cues("\n".join(map(shown, document.text[:5000].split("\n")))):
        lines = filter(None, map(shown, document.text.split("\n")))
        return texts.from_captions(path, document._replace(text="\n".join(lines)))
    return texts.from_markdown(path, document)


class _Package:
    """The XML parts of a document, read within one limit for them all."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._size, self._tags = archive, 0, 0
        self._entries = {one.filename.lower(): one for one in archive.infolist()}

    def load(self, name: str) -> Element:
        """Return a part's root with no namespaces on its names, or an empty element if it is missing."""
        if not (entry := self._entries.get(name.lower())):
            return Element("")
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is packed in a way that Word does not use")
        self._size += entry.file_size
        if self._size > MAX_XML_MB * 2**20:
            raise VaultError(f"unpacked, it is over the limit of {MAX_XML_MB} MB; split it")
        with self._archive.open(entry) as opened:
            data = opened.read(entry.file_size)
        self._tags += data.count(b"<")
        if self._tags > MAX_TAGS:
            raise VaultError(f"unpacked, it is over the limit of {MAX_TAGS:,} tags; split it")
        return _parsed(data)


def _parsed(data: bytes) -> Element:
    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(
            tag.rpartition(":")[2], {key.rpartition(":")[2]: one for key, one in attributes.items()}
        )

    def refuse(*_: object) -> None:
        raise ValueError("it declares a DOCTYPE, whose entities could be of any size")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse
    parser.Parse(data, True)
    return builder.close()
