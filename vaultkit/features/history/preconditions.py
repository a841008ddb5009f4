"""Checks that a transaction can still be undone in full after a rebase, an amend or a squash."""

from vaultkit.errors import RefusedError
from vaultkit.git import Repository, history
from vaultkit.git.edits import kept, kept_file, kept_modes
from vaultkit.git.history import Commit
from vaultkit.git.log import commits_with, read_log
from vaultkit.git.messages import CHECKSUM, ID, OPERATION, OUTSIDE_GIT
from vaultkit.markdown.paths import in_private_folder

_REVERT = "`git revert` takes back what git holds of it"
_PRIVATE_SUBJECT = "Change private pages"  # in commits without a Vault-Id, the only sign of a private part
_PERMISSIONS = {"100755": 0o755, "100644": 0o644}


def require_undoable(repo: Repository, commit: Commit) -> None:
    """Refuse a commit if undo would revert only part of its transaction, or more than it."""
    # Beside the commit's own trailers, these are those of a squash and of the commits that a merge brings.
    inside = list(commits_with(repo, OPERATION, commit.id, f"^{commit.id}^"))
    if len(inside) > (OPERATION in commit.trailers):
        raise RefusedError(f"it joins transactions by a squash or a merge; name one of them, or {_REVERT}")
    if (stated := _first_checksum(repo, commit)) and stated != history.checksum_of(repo, commit.changes):
        raise RefusedError(f"an amend, a squash or a rebase has changed what it holds; {_REVERT}")
    if not kept(repo, commit.kept_as) and _has_part_outside_git(repo, commit):
        raise RefusedError(
            "it changed files that git ignores, and this repository has no record of them that is surely "
            f"its own; undo it where it was made, or by hand. {_REVERT}"
        )
    if unchanged := [path for path, change in commit.changes.items() if change.old == change.new]:
        raise RefusedError(f"it changed only the permissions of {unchanged[0]}; {_REVERT}")


def old_modes(repo: Repository, commit: Commit) -> dict[str, int]:
    """Return the permission bits to restore, for deleted executables and for changed modes."""
    in_git = {
        path: _PERMISSIONS[one.old_mode]
        for path, one in commit.changes.items()
        if {one.old_mode, one.new_mode} == _PERMISSIONS.keys()
        or (one.old_mode, one.status) == ("100755", "D")
    }
    return in_git | kept_modes(repo, commit.kept_as)


def _first_checksum(repo: Repository, commit: Commit) -> str | None:
    """Return the commit's original checksum, from its trailer or from the commit before the rebase."""
    if commit.kept_as in (commit.id, commit.identity):
        return commit.trailers.get(CHECKSUM)
    return history.checksum_of(repo, history.find(repo, commit.kept_as).changes)


def _has_part_outside_git(repo: Repository, commit: Commit) -> bool:
    if ID in commit.trailers:
        return OUTSIDE_GIT in commit.trailers
    return _implies_ignored_part(commit) or _may_own_a_stray_record(repo, commit)


def _implies_ignored_part(commit: Commit) -> bool:
    """Whether a transaction without a `Vault-Id` must also have changed files that git ignores."""
    if OPERATION not in commit.trailers:
        return False
    if not commit.changes or (
        commit.subject == _PRIVATE_SUBJECT and not any(map(in_private_folder, commit.changes))
    ):
        return True
    statuses = [change.status for change in commit.changes.values()]
    if commit.trailers[OPERATION] in ("move", "promote", "graduate") and "D" not in statuses:
        return True
    return commit.trailers[OPERATION] == "move" and statuses.count("A") != statuses.count("D")


def _may_own_a_stray_record(repo: Repository, commit: Commit) -> bool:
    """Whether an undo record from this commit's time belongs to no transaction in history.

    A new message or a squash takes a transaction's trailers away, and its work stays in the commit.
    """
    if not (names := set(history.kept_names(repo))):
        return False
    for record in read_log(repo, "HEAD"):
        names -= {record.id, record.identify()[0]}
    with_parents = read_log(repo, "--no-walk", commit.id, f"{commit.id}^@")
    start, end = min(int(one.author_time or 0) for one in with_parents), commit.time.timestamp() + 1
    return any(
        start <= kept_file(repo, name).stat().st_mtime < end
        and any(edit.path not in commit.changes for edit in kept(repo, name))
        for name in names
    )
