"""Finding the commits that were undone, so that automatic jobs don't repeat them."""

from contextlib import closing, suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from vaultkit.errors import VaultError
from vaultkit.git import Repository, run_git
from vaultkit.git.history import commit_named
from vaultkit.git.log import commits_with, existing_commits, read_log
from vaultkit.git.messages import trailer_blocks
from vaultkit.index.parses import Index

UNDOES = "Vault-Undoes"  # commit ids, with spaces between
UNDOES_IDS = "Vault-Undoes-Ids"  # the identities of the same commits, which a rebase does not change
INPUT = "Vault-Input"  # the blob ids of what an automatic change was made from; its undo repeats them

_NOTE = "undos"


class Undos(NamedTuple):
    """The net effect of the undo commits in HEAD's history. An undo that was itself undone is ignored."""

    undone_by: dict[str, str]  # each commit that is undone, with the undo that did it
    inputs: set[str]
    rebased: dict[str, str]  # the commit that has taken the place of one that an undo names


def undone_commits(repo: Repository) -> dict[str, str]:
    """Map each undone commit to the commit that undid it."""
    return read_undos(repo).undone_by


def undone_inputs(repo: Repository) -> set[str]:
    """Return the `Vault-Input` blob ids of the automatic changes that were undone."""
    return read_undos(repo).inputs


def read_undos(repo: Repository) -> Undos:
    """Return the undos in HEAD's history. The index caches them for as long as no new commit bears on one."""
    if not (head := commit_named(repo, "HEAD")):
        return Undos({}, set(), {})
    with closing(Index(repo.root)) as index:
        last, targets, rows = "", dict[str, str](), list[Any]()
        with suppress(VaultError):
            last, targets, rows = index.note(_NOTE) or (last, targets, rows)
        is_whole = not (repo.common_dir / "shallow").exists()  # or its past can change under one HEAD
        if is_whole and last and (last == head or _only_adds_others(repo, last, head, targets)):
            found = Undos(rows[0], set(rows[1]), rows[2])
        else:
            found = _matched(repo, head, targets := _targets(repo, head))
        if is_whole and last != head:
            with suppress(VaultError):
                index.set_note(_NOTE, [head, targets, [found.undone_by, list(found.inputs), found.rebased]])
    return found


def _only_adds_others(repo: Repository, last: str, head: str, targets: dict[str, str]) -> bool:
    """Whether `head` follows from `last` by commits that are neither undos nor what an undo names."""
    if run_git(repo.root, "merge-base", last, head, ok=(0, 1, 128)).decode().strip() != last:
        return False
    identities = set(targets.values())
    return not any(
        UNDOES in one.message or one.id in targets or one.identify()[0] in identities
        for one in read_log(repo, f"{last}..{head}")
    )


def _matched(repo: Repository, head: str, targets: dict[str, str]) -> Undos:
    """Match the undos in a history to their targets, across rebases."""
    found = Undos({}, set(), {})
    if not targets:
        return found
    commits = list(read_log(repo, "--topo-order", head))
    present = {one.id for one in commits}
    sought: dict[str, list[str]] = {}  # by identity, the commits that later undos name
    for one in commits:  # newest first, so a transaction that is cherry-picked after its undo stands
        identity, is_unique = one.identify()
        candidates = sought.get(identity, [])
        for named in candidates if is_unique else _take_missing(candidates, present):
            if named not in present:
                found.rebased[named] = one.id
            if named in found.undone_by:
                found.undone_by[one.id] = found.undone_by[named]
        for trailers in trailer_blocks(one.message, UNDOES) if UNDOES in one.message else ():
            for named in trailers[UNDOES].split():
                sought.setdefault(targets.get(named, ""), []).append(named)
            if one.id not in found.undone_by:
                found.undone_by.update(dict.fromkeys(trailers[UNDOES].split(), one.id))
                found.inputs.update(trailers.get(INPUT, "").split())
    return found


def _take_missing(candidates: list[str], present: set[str]) -> list[str]:
    """Remove and return the first candidate that is not in history, if any.

    Two commits without a `Vault-Id` may share an identity by chance, so each candidate matches only once.
    """
    lost = [named for named in candidates if named not in present][:1]
    for named in lost:
        candidates.remove(named)
    return lost


def _targets(repo: Repository, head: str) -> dict[str, str]:
    """Map each commit that an undo names to its identity, from the undo's trailer or else from git."""
    stated = {
        commit: identity or ""
        for _, trailers in commits_with(repo, UNDOES, head)
        for commit, identity in zip_longest(trailers[UNDOES].split(), trailers.get(UNDOES_IDS, "").split())
        if commit
    }
    unstated = [commit for commit, identity in stated.items() if not identity and commit.isalnum()]
    return stated | {one.id: one.identify()[0] for one in existing_commits(repo, unstated)}
