"""The `import` action, which writes documents as drafts in one commit."""

from collections.abc import Sequence

from vaultkit.checks.view import View
from vaultkit.config import PRIVATE_FOLDER
from vaultkit.errors import VaultError
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.drafts import draft, extended, one_line
from vaultkit.features.imports.known import LABEL, TRAILER, ImportIndex, mark
from vaultkit.markdown import fields
from vaultkit.markdown.model import MAX_PAGE_BYTES
from vaultkit.markdown.names import title_name
from vaultkit.markdown.paths import fold, in_private_folder
from vaultkit.wording import counted
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_to
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.names import add_page, file_stem
from vaultkit.writer.sidecars import put_sidecar

MAX_MESSAGES = 10_000  # on one page, whose properties name each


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
    _require_fitting(len(document.text.encode()), len(document.messages))
    view, earlier = changeset.base, known.holders(document.keys)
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
    _require_fitting(len(changeset.content(path)), 0)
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


def _require_fitting(size: int, messages: int) -> None:
    if size > MAX_PAGE_BYTES:
        raise VaultError("its text is over a page's limit of 5 MB; import it in parts")
    if messages > MAX_MESSAGES:
        raise VaultError(f"it has over {MAX_MESSAGES:,} messages; export a shorter span of time")
