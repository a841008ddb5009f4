"""Import a mailbox in the mbox format, as Gmail's Takeout, Thunderbird and Apple Mail export it."""

import re
from pathlib import Path

from vaultkit.disk.progress import with_progress
from vaultkit.errors import VaultError, explain
from vaultkit.features.imports import files
from vaultkit.features.imports.formats.mail import mail, threads
from vaultkit.features.imports.importer import Format, Importer

MAX_MAILBOX_MB = 500

# Not every program escapes a body's `From `, so a separator needs a time or a dash, and a header below it.
_SEPARATOR = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?From (?:-|[^\n]{0,300}?\d:\d\d)[^\n]{0,300}\n(?=[!-9;-~]+:)")
_ESCAPED = re.compile(rb"(?m)^>(?=>*From )")


def _accepts(path: Path) -> bool:
    if path.is_dir():  # Apple Mail's
        return path.suffix.lower() == ".mbox" and "mbox" in files.names_in(path)
    if path.suffix or not path.is_file():
        return files.with_extension("mbox", "mbx")(path)
    with path.open("rb") as opened:  # Thunderbird's have no extension
        return bool(_SEPARATOR.match(opened.read(1000)))


def _read(path: Path, importer: Importer) -> None:
    file = files.inside(path, "mbox") if path.is_dir() else path
    before, *messages = _SEPARATOR.split(files.read(file, MAX_MAILBOX_MB))
    if not messages:
        raise VaultError(
            "no message in it starts with a `From ` line, so it is not a mailbox; export it again"
        )
    if before.strip():
        messages.insert(0, before)
    importer.is_bulk, mails = True, []
    for number, data in enumerate(with_progress("Reading mail", messages), 1):
        try:
            files.require_within(len(data), files.MAX_DOCUMENT_MB)
            mails.append(mail(_ESCAPED.sub(b"", data)))
        except VaultError as error:
            importer.skip(f"{path.name}, message {number}", explain(error))
    importer.add_threads(file, mails, threads)


FORMAT = Format(".mbox", _accepts, _read)
