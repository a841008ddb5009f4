"""Finding the user's uncommitted edits, and the errors that they introduce."""

import os
from collections.abc import Collection, Iterable
from functools import partial

from vaultkit.checks.overlay import Overlay, is_kept_from_git
from vaultkit.checks.ratchet import introduced, new_secrets
from vaultkit.checks.runner import check, errors, findings
from vaultkit.checks.view import View, in_view
from vaultkit.disk.files import is_evicted, read_file
from vaultkit.disk.spelling import Spellings
from vaultkit.errors import Finding
from vaultkit.git import Repository, run_git, split_paths
from vaultkit.git.commit import commit_steps, committed
from vaultkit.git.edits import Edit, Step
from vaultkit.git.history import committed_paths
from vaultkit.git.messages import OPERATION
from vaultkit.git.plumbing import head
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.paths import conflict_original, folders_above, holds_links, in_private_folder
from vaultkit.state.warned import warned
from vaultkit.writer.validation import committed_secrets, refuse


def uncommitted(view: View, repo: Repository, busy: Collection[str]) -> tuple[list[Edit], set[str]]:
    """Return the edits to pages since HEAD, except in `busy` ones, and the paths that are staged.

    A file that was moved unchanged has its origin.
    """
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules", ".")
    entries = split_paths(run_git(repo.root, "status", *options, env={"GIT_OPTIONAL_LOCKS": "0"}))
    status = {entry[3:].removeprefix(repo.prefix): entry[0] for entry in entries}
    status = dict.fromkeys(recased(view, repo, status).values(), "?") | status
    paths = [
        path
        for path in status
        if holds_links(path)
        and in_view(path, view.settings)
        and path not in busy
        and not (conflict_original(path) or in_private_folder(path) or is_evicted(repo.root, path))
    ]
    edits = [
        Edit(path, before, read_file(repo.root, path) if path in view.files else None)
        for path, before in committed(repo, paths).items()
    ]
    gone = {edit.before: edit.path for edit in edits if edit.before and edit.after is None}
    edits = [
        edit._replace(origin=gone.pop(edit.after, None)) if edit.after and edit.before is None else edit
        for edit in edits
    ]
    staged = {path for path in paths if status[path] not in " ?"}
    return [edit for edit in edits if edit.before != edit.after], staged


def recased(view: View, repo: Repository, paths: Iterable[str]) -> dict[str, str]:
    """Return the paths that the disk has in another letter case, each with that spelling."""
    spellings = Spellings(repo.root)
    found = {path: spellings.of(path) for path in paths if path not in view.files}
    return {old: new for old, new in found.items() if old != new and os.path.isfile(repo.root / new)}


def commit_case_renames(view: View, repo: Repository, near: Collection[str] | None = None) -> None:
    """Commit the renames of files and folders that changed only letter case, with no change of content.

    Where the disk ignores case git doesn't see them, and a commit of the new name would track a file twice.
    With `near`, that is done only if they touch one of those paths. The caller holds the vault's lock.
    """
    ignores_case = (repo.git_dir / "head").exists()
    if not (ignores_case and head(repo)[1]):
        return
    tracked = committed_paths(repo)
    moves = {old: new for old, new in recased(view, repo, tracked).items() if new not in tracked}
    renamed = _steps(moves.values()) - _steps(moves)
    if not moves or (near is not None and renamed.isdisjoint(_steps(near))):
        return
    contents = committed(repo, moves)
    edits = [Edit(old, contents[old], None) for old in moves]
    edits += [Edit(new, None, contents[old], old) for old, new in moves.items()]
    private = frozenset(path for move in moves.items() if is_kept_from_git(view, move[1]) for path in move)
    step = Step(edits, "Keep a change of letter case", {OPERATION: "checkpoint"}, private=private)
    commit_steps(repo, [step], partial(refuse_staged_secret, repo), on_disk=True)


def _steps(paths: Iterable[str]) -> set[str]:
    """Return the paths, and the folders above them."""
    return {step for path in paths for step in (path, *folders_above(path))}


def refuse_staged_secret(repo: Repository, staged: Edit) -> None:
    """Refuse to keep a staged version in a checkpoint if it adds a secret."""
    refuse(committed_secrets(repo, [staged]))


def errors_between(before: View, after: Overlay, edits: Collection[Edit], *, guess: bool) -> list[Finding]:
    """Return the errors for which the hook would refuse the edits. With `guess`, hints suggest names."""
    origins = {edit.path: edit.origin for edit in edits if edit.origin}
    old = [edit.before for edit in edits if edit.before]
    secrets = new_secrets(old, {edit.path: edit.after for edit in edits if edit.after})
    return errors(findings(introduced(before, after, origins), guess=guess) + secrets)


def introduced_by(view: View, edits: Collection[Edit]) -> list[Finding]:
    """Return the errors introduced by edits that are on disk already."""
    return errors_between(*views_before_and_after(view, edits), edits, guess=True)


def views_before_and_after(view: View, edits: Collection[Edit]) -> tuple[View, Overlay]:
    """Return views of the vault before and after edits that are on disk already."""
    before = Overlay(
        view, {path: None if old is None else parse_file(path, old) for path, old, _, _ in edits}
    )
    after = Overlay(before, {path: None if new is None else view.page(path) for path, _, new, _ in edits})
    return before, after


def new_errors(view: View, repo: Repository, busy: Collection[str]) -> list[Finding]:
    """Return the errors in uncommitted edits, and those that `hook: warn` let through."""
    let_through = warned(repo)
    paths = {path for path, _ in let_through if path in view.files}
    lasting = [one for one in errors(check(view, paths)) if (one.path, one.rule) in let_through]
    return sorted({*lasting, *introduced_by(view, uncommitted(view, repo, busy)[0])})
