"""`vault watch --commit`: a commit for each page that a person has edited and left alone since."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from vaultkit.checks.runner import blocking_findings
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.disk.files import read_file
from vaultkit.disk.settings import hook_is_strict
from vaultkit.errors import ConflictError
from vaultkit.git import Repository
from vaultkit.git.commit import commit_edits, committed, locked
from vaultkit.git.edits import Edit
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.state.warned import remember_warned
from vaultkit.writer.attachments import linked_attachments, uncommitted_contents
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.uncommitted import introduced_by, uncommitted


def commit_quiet_edits(manager: TransactionManager) -> Iterator[Result]:
    """Commit each edited page separately, if the hook would accept it. Staged pages are skipped."""
    repo = manager.storage.require_repository()
    with locked(repo):
        view = manager.view()
        edits, staged = uncommitted(view, repo, manager.busy)
    for group in _page_by_page(edits):
        if any(edit.after is not None and _is_held_back(view, edit.path) for edit in group):
            continue
        found = introduced_by(view, group)
        refused = blocking_findings(found, strict=hook_is_strict(repo.root, view.settings))
        if refused or any(edit.path in staged for edit in group):
            continue
        with suppress(ConflictError), locked(repo):
            # It may have been edited or committed while the others were committed.
            if all(_is_as_found(repo, edit) for edit in group):
                trailers = {OPERATION: "edit", AGENT: OWNER}
                files = linked_attachments(view, (edit.path for edit in group if edit.after))
                along = uncommitted_contents(repo, files - manager.busy)
                commit = commit_edits(repo, group, _message(group[0]), trailers, on_disk=True, along=along)
                remember_warned(repo, found)
                yield Result(commit, tuple(edit.path for edit in group), tuple(found))


def _is_held_back(view: View, path: str) -> bool:
    """Whether only the owner may commit the file: it is private, or has an unresolved conflict."""
    return view.is_kept_from_git(path) or bool(view.original_of(path) or view.page(path).conflict_marker)


def _page_by_page(edits: Iterable[Edit]) -> Iterator[list[Edit]]:
    by_path: Mapping[str, Edit] = {edit.path: edit for edit in edits}
    origins = {edit.origin for edit in by_path.values()}
    for path, edit in sorted(by_path.items()):
        if path not in origins:
            yield [edit, by_path[edit.origin]] if edit.origin else [edit]


def _is_as_found(repo: Repository, edit: Edit) -> bool:
    in_head = committed(repo, [edit.path])[edit.path]
    return in_head == edit.before and read_file(repo.root, edit.path) == edit.after


def _message(edit: Edit) -> str:
    if edit.origin:
        return f"Move {edit.origin} to {edit.path}"
    return f"{'Add' if edit.before is None else 'Delete' if edit.after is None else 'Edit'} {edit.path}"
