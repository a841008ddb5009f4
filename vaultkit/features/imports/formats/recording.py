"""Import the transcript of an audio recording."""

import base64
from pathlib import Path

from vaultkit.errors import VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.resolvers.builtin.media import AUDIO_FORMATS

TRANSCRIBERS = ("transcribe_audio_groq", "transcribe_audio")  # the cheaper first


def _read(path: Path, importer: Importer) -> None:
    def transcribe(data: bytes, document: ImportedDocument) -> ImportedDocument:
        if not (name := next(filter(importer.registry.available, TRANSCRIBERS), None)):
            raise VaultError("a recording needs a transcription service; set GROQ_API_KEY or OPENAI_API_KEY")
        request = {"data": base64.b64encode(data).decode(), "format": path.suffix.lower()[1:]}
        return importer.extract_text(name, request, document)

    importer.add_file(path, transcribe)


FORMAT = Format("a recording", files.with_extension(*AUDIO_FORMATS), _read)
