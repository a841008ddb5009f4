"""Whether all of a transaction can still be taken back, after whatever git has done to its commit."""

from collections.abc import Mapping

from vaultkit.errors import RefusedError
from vaultkit.git import Repository, history, run_git
from vaultkit.git.edits import kept, kept_file, kept_modes
from vaultkit.git.history import Commit, DiffEntry
from vaultkit.git.identity import CHECKSUM, ID, OUTSIDE_GIT, identified
from vaultkit.git.messages import OPERATION
from vaultkit.git.trailers import commits_with
from vaultkit.markdown.paths import in_private_folder

_REVERT = "`git revert` takes back what git holds of it"
_PRIVATE_SUBJECT = "Change private pages"  # in commits without a Vault-Id, the only sign of a private part
_PERMISSIONS = {"100755": 0o755, "100644": 0o644}


def require_whole(repo: Repository, commit: Commit, changes: Mapping[str, DiffEntry]) -> None:
    """Refuse a commit of which undo would take back only a part, or more than its transaction."""
    # Beside the commit's own trailers, these are those of a squash and of the commits that a merge brings.
    inside = list(commits_with(repo, OPERATION, commit.id, f"^{commit.id}^"))
    if len(inside) > (OPERATION in commit.trailers):
        raise RefusedError(f"it joins transactions by a squash or a merge; name one of them, or {_REVERT}")
    if (stated := _first_checksum(repo, commit)) and stated != history.checksum_of(repo, changes):
        raise RefusedError(f"an amend, a squash or a rebase has changed what it holds; {_REVERT}")
    if not kept(repo, commit.kept_as) and _has_part_outside_git(repo, commit, changes):
        raise RefusedError(
            "it changed files that git ignores, and this repository has no record of them that is surely "
            f"its own; undo it where it was made, or by hand. {_REVERT}"
        )
    if unchanged := [path for path, change in changes.items() if change.old == change.new]:
        raise RefusedError(f"it changed only the permissions of {unchanged[0]}; {_REVERT}")


def old_modes(repo: Repository, commit: Commit, changes: Mapping[str, DiffEntry]) -> dict[str, int]:
    """The permission bits that come back, for executables that a commit deleted and modes that it changed."""
    in_git = {
        path: _PERMISSIONS[one.old_mode]
        for path, one in changes.items()
        if {one.old_mode, one.new_mode} == _PERMISSIONS.keys()
        or (one.old_mode, one.status) == ("100755", "D")
    }
    return in_git | kept_modes(repo, commit.kept_as)


def _first_checksum(repo: Repository, commit: Commit) -> str | None:
    """The checksum of the commit as it was made: by its trailer, or by the original that names its record."""
    if commit.kept_as in (commit.id, commit.identity):
        return commit.trailers.get(CHECKSUM)
    return history.checksum_of(repo, history.changes_of(repo, commit.kept_as))


def _has_part_outside_git(repo: Repository, commit: Commit, changes: Mapping[str, DiffEntry]) -> bool:
    if ID in commit.trailers:
        return OUTSIDE_GIT in commit.trailers
    return _shows_a_gap(repo, commit, changes) or _may_own_a_stray_record(repo, commit, changes)


def _shows_a_gap(repo: Repository, commit: Commit, changes: Mapping[str, DiffEntry]) -> bool:
    """Whether a transaction that does not say so must have had a part outside git."""
    if OPERATION not in commit.trailers:
        return False
    if not changes or (commit.subject == _PRIVATE_SUBJECT and not any(map(in_private_folder, changes))):
        return True
    statuses = [change.status for change in changes.values()]
    if commit.trailers[OPERATION] in ("move", "promote", "graduate") and "D" not in statuses:
        return True
    return commit.trailers[OPERATION] == "move" and statuses.count("A") != statuses.count("D")


def _may_own_a_stray_record(repo: Repository, commit: Commit, changes: Mapping[str, DiffEntry]) -> bool:
    """Whether ignored files were changed in this commit's time, by a transaction that is not in history.

    A new message or a squash takes a transaction's trailers away, and its work stays in the commit.
    """
    if not (names := set(history.kept_names(repo))):
        return False
    for one in identified(repo, ["HEAD"]):
        names -= {one.commit, one.identity}
    asked = ("log", "--no-walk", "--no-show-signature", "--format=%at", commit.id, f"{commit.id}^@")
    start, end = min(map(int, run_git(repo.root, *asked, "--").split())), commit.time.timestamp() + 1
    return any(
        start <= kept_file(repo, name).stat().st_mtime < end
        and any(edit.path not in changes for edit in kept(repo, name))
        for name in names
    )
