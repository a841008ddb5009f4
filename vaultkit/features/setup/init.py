"""`vault init`: give a folder what it lacks to be a vault, and change no page that it has."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.config import PRIVATE_FOLDER, SETTINGS_FILE
from vaultkit.disk import ignores
from vaultkit.disk.atomic import create_file, explain_write_errors, remove, replace_file
from vaultkit.disk.settings import is_vault, load_settings
from vaultkit.errors import Finding, VaultError
from vaultkit.features.setup.first_commit import (
    LeftOut,
    commit_everything,
    files_to_exclude,
    require_identity,
)
from vaultkit.features.setup.offers import Offer, offers
from vaultkit.features.setup.template import make_private_folder, missing_files
from vaultkit.git import Repository, run_git, split_paths
from vaultkit.git.edits import Edit
from vaultkit.git.hook_install import install_hook
from vaultkit.markdown.paths import in_private_folder
from vaultkit.markdown.secrets import redact
from vaultkit.storage import Storage
from vaultkit.wording import some
from vaultkit.writer.diffs import unified_diff
from vaultkit.writer.manager import TransactionManager

MAX_NAMED = 10


class Setup(NamedTuple):
    """What `init` did or, in a dry run, would do."""

    root: str
    new_repository: bool
    commit: str | None
    changed: tuple[str, ...]
    left_out: list[LeftOut]
    notes: list[str]
    diff: str  # only in a dry run
    adoptions: list[Offer]  # that would fit; none is made
    findings: tuple[Finding, ...] = ()


def init(root: Path, *, demo: bool, dry_run: bool) -> Setup:
    """Make a folder a vault: add the missing files, a repository and the hook."""
    repo = _repository_for(root)
    storage = Storage(root)
    with closing(storage.index):
        view = storage.disk()
        edits, notes = missing_files(root, view, demo=demo)
        notes += _syncthing_notes(root, repo)
        written = next((edit.after for edit in edits if edit.path == SETTINGS_FILE), None)
        fitting = offers(view, load_settings(root, written))
        left_out = [] if repo else files_to_exclude(root, view)
        commit = None
        if not dry_run:
            with explain_write_errors(str(root)):
                root.mkdir(parents=True, exist_ok=True)
                commit = (
                    _commit_own_files(storage, edits) if repo else _create_repository(root, edits, left_out)
                )
                make_private_folder(root)
        if holder := repo if dry_run else storage.repository:
            notes += [*install_hook(holder, dry_run=dry_run), *_tracked_private_pages(holder, view)]
    changed = tuple(sorted(edit.path for edit in edits))
    shown = [one._replace(path=redact(one.path)) for one in left_out]
    diff = unified_diff(edits) if dry_run else ""
    return Setup(str(root), not repo, commit, changed, shown, notes, diff, fitting)


def _repository_for(root: Path) -> Repository | None:
    """Return the repository that will hold the vault, if any. Refuse now what would fail later."""
    nearest = next(folder for folder in (root, *root.parents) if folder.exists())
    if not nearest.is_dir():
        raise VaultError(f"{nearest} is a file; name a folder for the vault")
    if root == Path.home().resolve() and not is_vault(root):
        raise VaultError(f"{root} is your home folder; name a folder for the vault: `vault init FOLDER`")
    if not os.access(nearest, os.W_OK):
        raise VaultError(f"can't write in {nearest}; make the folder writable and try again")
    around = next(filter(is_vault, root.parents), None)
    if around and not (is_vault(root) or (root / ".git").exists()):
        raise VaultError(
            f"{root} is inside the vault {around}; run `vault init` there, or choose another folder"
        )
    repo = Repository.find(nearest)
    if repo and root != repo.top and _ignores_whole(repo, root):
        repo = None
    # An identity that depends on the repository's place can only be seen once that exists.
    if repo or not run_git(nearest, "config", "--get-regexp", r"^includeif\.", ok=(0, 1)):
        require_identity(nearest if repo else Path(root.anchor))
    return repo and Repository(root, repo.git_dir, repo.common_dir, _prefix(repo.top, root))


def _prefix(top: Path, root: Path) -> str:
    return "".join(f"{name}/" for name in root.relative_to(top).parts)


def _ignores_whole(repo: Repository, root: Path) -> bool:
    """Whether a repository ignores the vault's files, and so cannot be the vault's."""
    probes = {(root / name).relative_to(repo.root).as_posix() for name in (SETTINGS_FILE, "page.md")}
    return repo.ignored(probes) == probes


def _syncthing_notes(root: Path, repo: Repository | None) -> list[str]:
    if exposed := ignores.exposed_share(root):
        if not repo:
            raise VaultError(f"{exposed}, and then run `vault init` again")
        return [f"{exposed}."]
    if not repo and (root / ".stfolder").exists() and (root / SETTINGS_FILE).exists():
        return [
            "This looks like a synced copy, and only one machine should hold git and run triage. "
            f"If another does, delete {root / '.git'} and keep {ignores.SYNCTHING}."
        ]
    return []


def _commit_own_files(storage: Storage, edits: list[Edit]) -> str | None:
    with TransactionManager(storage).begin("init", "Set up the vault", verbatim=True) as changeset:
        for path, before, after, _ in edits:
            if changeset.read(path) != before:
                raise VaultError(f"{path} changed just now; run `vault init` again")
            changeset.write(path, after)
    return changeset.result.commit


def _create_repository(root: Path, edits: list[Edit], left_out: list[LeftOut]) -> str:
    """Make the repository and its first commit. After a failure none is left, so a retry starts afresh."""
    for edit in edits:
        if edit.path == ignores.SYNCTHING:  # before there is a .git for Syncthing to copy
            _write(root, edit)
    (root / ".git").mkdir()
    try:
        # The variable overrules `init.defaultRefFormat`, and a git that knows no reftable passes over it.
        run_git(root, "init", "--quiet", env={"GIT_DEFAULT_REF_FORMAT": "files"})
        require_identity(root)
        for edit in edits:
            if edit.path != ignores.SYNCTHING:
                _write(root, edit)
        return commit_everything(root, left_out)
    except BaseException:
        for file in filter(Path.is_file, (root / ".git").rglob("*")):  # rmtree fails on read-only ones
            with suppress(OSError):
                remove(file)
        shutil.rmtree(root / ".git", ignore_errors=True)
        raise


def _write(root: Path, edit: Edit) -> None:
    if edit.before is None:
        create_file(root, edit.path, edit.after or b"")
    else:
        replace_file(root, edit.path, edit.before, edit.after or b"")


def _tracked_private_pages(repo: Repository, view: View) -> Iterator[str]:
    tracked = split_paths(run_git(repo.root, "ls-files", "-z")) if repo.root.is_dir() else []
    private = filter(view.is_private, tracked)
    if found := [path for path in private if in_private_folder(path) or not view.page(path).unreadable]:
        yield (
            f"Warning: git tracks these private files, so a push would carry them: "
            f"{some(found, MAX_NAMED)}. Keep them in {PRIVATE_FOLDER}/ and run "
            "`git rm --cached` on them; earlier commits will still hold them."
        )
