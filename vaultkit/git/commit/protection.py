"""Checks that keep ignored, encrypted and private text out of plain commits when it is moved."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from vaultkit.disk.files import read_file
from vaultkit.errors import RefusedError
from vaultkit.git import Repository
from vaultkit.git.conversion import attributes_of, filter_in, is_in_git
from vaultkit.git.edits import Edit, Step
from vaultkit.git.messages import OPERATION
from vaultkit.markdown.paths import conflict_original, in_private_folder, name_of

_RULE_FILES = (".gitignore", ".gitattributes")


def transfers(step: Step) -> list[tuple[str, str]]:
    """Return the source and target of each move or merge in a step."""
    return [*((edit.origin, edit.path) for edit in step.edits if edit.origin), *step.merged.items()]


def is_undo(step: Step) -> bool:
    return step.trailers.get(OPERATION) == "undo"


def refuse_exposure(repo: Repository, step: Step) -> None:
    """Refuse a step that takes text out of the reach of an ignore rule or of a filter, such as git-crypt.

    A move out of the private folder is how a page is shared. An undo puts files back as they were.
    """
    # A conflict copy is ignored as such. Its text is as secret as its page's.
    pairs = [(conflict_original(source) or source, target) for source, target in transfers(step)]
    pairs = [(source, target) for source, target in pairs if source != target]
    if not pairs:
        return
    sources, targets = [source for source, _ in pairs], [target for _, target in pairs]
    with rules_after(repo, step.edits) as later:
        ignored = set() if is_undo(step) else repo.ignored(filter(_is_shared, sources))
        old = attributes_of(repo, sources)
        if not (ignored or any(map(filter_in, old.values()))):
            return
        still_ignored, new = later.ignored(targets), attributes_of(later, targets)
    written = {edit.path: edit.after or b"" for edit in step.edits}
    for source, target in pairs:
        if target in still_ignored:
            continue
        if source in ignored:
            raise RefusedError(
                f"git ignores {source}, but would commit its text as {target}; "
                "add the new path to .gitignore first, or `git add -f` the file to have it committed"
            )
        driver = filter_in(old[source])
        is_lost = driver and driver != filter_in(new[target])
        if is_lost and not (is_undo(step) and is_in_git(repo, target, written[target])):
            raise RefusedError(
                f"git's filter {driver!r} covers {source}, but its text would be committed without it as "
                f"{target}; give the new path `filter={driver}` in .gitattributes first"
            )


def _is_shared(path: str) -> bool:
    return not in_private_folder(path)


def ignored_paths(
    repo: Repository, later: Repository, edits: Sequence[Edit], tracked: Collection[str]
) -> set[str]:
    """Return the edits' paths that git ignores: old files by the current rules, new ones by `later`'s."""
    untracked = [edit for edit in edits if edit.path not in tracked]
    if later is repo:
        rules = repo.ignore_rules(edit.path for edit in untracked)
    else:
        rules = repo.ignore_rules(edit.path for edit in untracked if edit.before is not None)
        rules |= later.ignore_rules(one.path for one in untracked if one.after is not None or not one.before)
    # A file that was added in spite of a rule stays tracked when it moves within that rule's reach.
    moved = {edit.path: edit.origin for edit in edits if edit.path in rules and edit.origin in tracked}
    overruled = repo.ignore_rules(filter(None, moved.values()))
    return {path for path, rule in rules.items() if overruled.get(moved.get(path) or "") != rule}


def private_paths(steps: Sequence[Step], ignored: Collection[str]) -> set[str]:
    """Return the files that are private, or whose text is moving to a private or an ignored file."""
    found = set[str]().union(*(step.private for step in steps))
    for step in reversed(steps):
        found |= {source for source, target in transfers(step) if target in found or target in ignored}
    return found


@contextmanager
def rules_after(repo: Repository, edits: Sequence[Edit]) -> Iterator[Repository]:
    """Yield the repository with the ignore rules and attributes that the edits leave for their paths.

    If they change any, its work tree is a temporary one that holds only those rules.
    """
    changed = {repo.prefix + edit.path: edit.after for edit in edits if name_of(edit.path) in _RULE_FILES}
    if not changed:
        yield repo
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        top, real_top = Path(scratch).resolve(), repo.top
        for path in _rule_files(repo.prefix + edit.path for edit in edits):
            data = changed[path] if path in changed else read_file(real_top, path)
            if data is not None or path in changed:  # git would look up a missing one in its index
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                (top / path).write_bytes(data or b"")
        (top / repo.prefix).mkdir(parents=True, exist_ok=True)
        yield repo._replace(
            root=top / repo.prefix, env={"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(top)}
        )


def _rule_files(paths: Iterable[str]) -> set[str]:
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
    return {posixpath.normpath(f"{folder}/{name}") for folder in folders for name in _RULE_FILES}
