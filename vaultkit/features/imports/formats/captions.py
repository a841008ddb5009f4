"""Import WebVTT and SRT captions as the transcript of a meeting."""

from functools import partial
from pathlib import Path

from vaultkit.features.imports import files, texts
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.importer import Format, Importer


def _read(path: Path, importer: Importer) -> None:
    importer.add_file(path, partial(_convert, path))


FORMAT = Format(".vtt, .srt", files.with_extension("vtt", "srt"), _read)


def _convert(path: Path, data: bytes, document: ImportedDocument) -> ImportedDocument:
    return texts.from_captions(path, texts.decoded(data, document))
