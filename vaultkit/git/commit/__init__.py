"""The commit protocol: a transaction's files and its commit are written together, or not at all.

See docs/reference/architecture.md.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from vaultkit.disk.atomic import check_writable, explain_write_errors, sync, sync_folder, write_new
from vaultkit.errors import ConflictError, RefusedError, VaultError
from vaultkit.git import Repository, run_git, split_paths
from vaultkit.git.commit.builder import Plan, build, update_index
from vaultkit.git.commit.guardian import guarded
from vaultkit.git.commit.journal import Journal, PreparedCommit, pending, resolve_pending
from vaultkit.git.commit.locks import await_git, holding, vault_lock
from vaultkit.git.commit.swaps import Swap, plan_swaps
from vaultkit.git.conversion import Converter, git_config, git_spelling
from vaultkit.git.edits import Edit, Step, kept_file, pack
from vaultkit.git.history import write_commit_graph
from vaultkit.git.plumbing import head, open_objects
from vaultkit.git.running import running_git

_ATTEMPTS = 8
_COMMITS_BETWEEN_GC = 100
_SYNCS_AT_ONCE = 16
_OPEN_AT_ONCE = 64  # macOS allows a process 256 open files, and a server needs some

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
}


@contextmanager
def locked(repo: Repository) -> Iterator[str | None]:
    """Take the vault's write lock, check that git is ready for a commit, and yield HEAD's commit id."""
    await_git(repo)  # before the lock too, which a hook of that git may be about to ask for
    with vault_lock(repo):
        with explain_write_errors(f"in {repo.root} to clean up an interrupted write"):
            resolve_pending(repo)
        await_git(repo)
        _, commit = head(repo)
        _refuse_unfinished(repo)
        if unmerged := split_paths(run_git(repo.top, "ls-files", "--unmerged", "-z")):
            path = unmerged[0].partition("\t")[2]
            raise VaultError(f"{path} has an unresolved git conflict; resolve it and `git add` it")
        yield commit


def recover(repo: Repository) -> None:
    """Clean up after a writer that crashed. If that fails, the next writer reports it."""
    if pending(repo):
        # A git that the writer was just starting can keep its lock for a moment after it has died.
        with suppress(VaultError, OSError), vault_lock(repo, timeout=0.25):
            resolve_pending(repo)


def committed(repo: Repository, paths: Iterable[str]) -> dict[str, bytes | None]:
    """Return HEAD's content of the paths, as a checkout would write it."""
    found: dict[str, bytes | None] = dict.fromkeys(paths)
    commit = head(repo)[1]
    if commit and found:
        config = git_config(repo)
        with open_objects(repo, config) as objects:
            tree = objects.tree_of(commit)
            entries = {path: objects.lookup(tree, repo.prefix + git_spelling(config, path)) for path in found}
            blobs = {path: entry.id for path, entry in entries.items() if entry}
            converter = Converter(repo, objects, config, blobs)
            found |= {path: converter.from_blob(path, blob) for path, blob in blobs.items()}
    return found


def commit_edits(
    repo: Repository,
    edits: Sequence[Edit],
    message: str,
    trailers: Mapping[str, str],
    check_staged: Callable[[Edit], object] = lambda edit: None,
    *,
    on_disk: bool = False,
    along: Mapping[str, bytes] | None = None,
) -> str | None:
    """Write and commit the edits, under `locked`. Returns the commit, or None if nothing changes."""
    if all(edit.before == edit.after for edit in edits):
        return None
    return commit_steps(repo, [Step(edits, message, trailers)], check_staged, on_disk=on_disk, along=along)[0]


def commit_steps(
    repo: Repository,
    steps: Sequence[Step],
    check_staged: Callable[[Edit], object],
    *,
    on_disk: bool = False,
    along: Mapping[str, bytes] | None = None,
) -> list[str]:
    """Commit a series of steps atomically, with one commit each and one move of the branch.

    A staged version that is neither in HEAD nor on disk is saved in a checkpoint commit. The caller has never
    seen it, so `check_staged` gets it first, as an edit of HEAD's content, and may raise to refuse.

    With `on_disk`, a person has already made the edits in the work tree, and they are only committed. The
    files in `along` are not written. They go into the checkpoint, so that an undo leaves them.
    """
    if not holding(repo):
        raise RuntimeError("a commit must be made under locked()")
    config = git_config(repo)
    steps = [step._replace(edits=_changes(repo, config, step.edits)) for step in steps]
    plan = Plan(steps, check_staged, on_disk, along or {})
    with explain_write_errors(f"in {repo.git_dir}"), guarded(repo):
        commits = next(filter(None, (_attempt(repo, config, plan) for _ in range(_ATTEMPTS))), None)
    if commits is None:
        raise ConflictError(f"git kept changing {repo.top} during the write; try again")
    _collect_garbage(repo, len(steps))
    return commits


def _attempt(repo: Repository, config: Mapping[str, str], plan: Plan) -> list[str] | None:
    """Build the commits, then lock git out and install them. Return None if git got in between."""
    from concurrent.futures import ThreadPoolExecutor

    resolve_pending(repo)
    await_git(repo)
    _refuse_unfinished(repo)
    ref, parent = head(repo)
    edits = plan.total()
    swaps = plan_swaps(repo.root, [edit for edit in edits if edit.before != edit.after and not plan.on_disk])
    modes = {path: mode for step in plan.steps for path, mode in step.modes.items()}
    with open_objects(repo, config) as objects, _journal(repo, ref, list(swaps)) as journal:
        _each(swaps, lambda swap: swap.check(repo.root))
        built = build(repo, objects, config, parent, plan)

        def prepare_index() -> None:
            update_index(repo, config, journal.new_index, built.entries, objects.null_id)

        @contextmanager
        def preparing(swap: Swap) -> Iterator[int]:
            edit, mode = swaps[swap], modes.get(swap.path)
            with (
                explain_write_errors(swap.path),
                swap.preparing(repo.root, journal.folder, edit, mode) as file,
            ):
                yield file

        with ThreadPoolExecutor(1) as pool:  # git works on the index while we wait for the disk
            index = pool.submit(prepare_index)
            _write_and_sync([swap for swap in swaps if swap.after], preparing)
            objects.save(repo, journal.folder)
            records = {id: pack(repo, edits) for id, edits in built.kept.items() if edits}
            index.result()

        journal.locks.take(journal.folder)
        _refuse_unfinished(repo)
        if head(repo) != (ref, parent):
            return None
        if journal.index_has_changed():  # even `git status` rewrites it, which is no reason to start again
            if repo.staged(edit.path for edit in edits) != built.staged:
                return None
            journal.copy_index()
            prepare_index()
        _each(swaps, lambda swap: swap.stage(repo.root, journal.folder))
        journal.prepare(
            PreparedCommit(built.commits[-1], built.reflog, journal.index.exists(), built.in_head, [*records])
        )
        for id, record in records.items():
            _keep(repo, id, record)
        _each(swaps, lambda swap: swap.apply(repo.root))
        journal.confirm()
        if not objects.are_saved(repo) or running_git(repo):
            return None
        journal.commit()
        return built.commits


def _changes(repo: Repository, config: Mapping[str, str], edits: Sequence[Edit]) -> list[Edit]:
    """Return the edits that change something, validated, and with their paths as git records them."""
    changes: dict[str, Edit] = {}
    for edit in edits:
        if edit.before != edit.after:
            check_writable(repo.root, edit.path)
            path = git_spelling(config, edit.path)
            if path in changes:
                raise RefusedError(f"{path} is named twice in one change; rename it in two steps")
            changes[path] = edit._replace(path=path, origin=edit.origin and git_spelling(config, edit.origin))
    return list(changes.values())


@contextmanager
def _journal(repo: Repository, ref: str, swaps: list[Swap]) -> Iterator[Journal]:
    """Open a journal that is completed or rolled back however the block ends."""
    journal = Journal(repo, os.urandom(8).hex(), ref, swaps)
    try:
        journal.begin()
        yield journal
    finally:
        try:
            journal.resolve()
        except (OSError, KeyboardInterrupt) as error:
            # The outcome is already decided. If a second try fails too, the next command cleans up.
            with suppress(OSError):
                journal.resolve()
            if isinstance(error, KeyboardInterrupt):
                raise


def _each(swaps: Iterable[Swap], step: Callable[[Swap], None]) -> None:
    for swap in swaps:
        with explain_write_errors(swap.path):
            step(swap)


def _write_and_sync(swaps: Sequence[Swap], preparing: Callable[[Swap], AbstractContextManager[int]]) -> None:
    """Write the new files in groups, and sync each group in threads: a disk syncs several as fast as one."""
    from concurrent.futures import ThreadPoolExecutor

    def sync_file(swap: Swap, descriptor: int) -> None:
        with explain_write_errors(swap.path):
            sync(descriptor, flush=False)  # the journal follows

    for start in range(0, len(swaps), _OPEN_AT_ONCE):
        group = swaps[start : start + _OPEN_AT_ONCE]
        with ExitStack() as stack, ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:  # which ends before they close
            descriptors = [stack.enter_context(preparing(swap)) for swap in group]
            list((pool.map if len(group) > _SYNCS_AT_ONCE else map)(sync_file, group, descriptors))


def _keep(repo: Repository, id: str, record: bytes) -> None:
    file = kept_file(repo, id)
    file.parent.mkdir(exist_ok=True)
    write_new(file, record, 0o600)
    sync_folder(file.parent)


def _refuse_unfinished(repo: Repository) -> None:
    for marker, command in _UNFINISHED.items():
        if (repo.git_dir / marker).exists():
            raise VaultError(
                f"a git {command} is in progress in {repo.top}; finish it, or run `git {command} --abort`"
            )


def _collect_garbage(repo: Repository, commits: int) -> None:
    """Run `git gc --auto` now and then, as git's commits do, and update the commit-graph.

    A failure is ignored.
    """
    tally = repo.state_dir / "landings"
    with suppress(VaultError, OSError):
        with tally.open("ab") as marks:
            marks.write(b"." * commits)
        if tally.stat().st_size >= _COMMITS_BETWEEN_GC:
            tally.unlink()
            run_git(repo.root, "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
            write_commit_graph(repo)
