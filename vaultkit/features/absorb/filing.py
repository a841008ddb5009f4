"""Moving absorbed sources out of intake. Their citations follow, as after any move."""

from collections.abc import Iterable, Iterator

from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError, RefusedError
from vaultkit.features.absorb.history import History
from vaultkit.git.undone import INPUT, undone_inputs
from vaultkit.markdown.paths import name_of, stem_of
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moving.links import move_files
from vaultkit.writer.names import free_path
from vaultkit.writer.unlisting import unlist_draft

FOLDER = "sources"  # in the journal


def file_source(changeset: Changeset, path: str) -> str:
    """Move a source that is in intake to the journal, and return where it is."""
    settings = changeset.view.settings
    if settings.tier(path) != "intake":
        return path
    destination = free_path(changeset, f"{settings.folders.journal}/{FOLDER}", stem_of(path))
    unlist_draft(changeset, path)
    move_files(changeset, {path: destination}, keep_words=True)
    return destination


def file_absorbed(manager: TransactionManager, held: Iterable[str]) -> Iterator[tuple[str, str, str | None]]:
    """File the held pages that were absorbed as they are now. Yield each with its new path and the commit."""
    repo = manager.storage.require_repository()
    history = History(repo)
    for path in held:
        if not history.absorbed or (blob := blob_id(manager.read(path))) not in history.absorbed:
            continue
        if blob in undone_inputs(repo):
            continue
        try:
            with manager.begin("move", f"File {name_of(path)}, which is absorbed") as changeset:
                if blob_id(changeset.content(path)) != blob:
                    raise ConflictError(f"{path} has changed")
                changeset.trailers[INPUT] = blob
                destination = file_source(changeset, path)
        except (ConflictError, RefusedError):
            continue  # it stays listed, and its tick gives the reason
        yield path, destination, changeset.result.commit
