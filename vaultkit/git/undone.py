"""Finding the commits that were undone, so that automatic jobs don't repeat them."""

from itertools import zip_longest
from typing import NamedTuple

from vaultkit.git import Repository
from vaultkit.git.log import commits_with, existing_commits, read_log
from vaultkit.git.messages import trailer_blocks

UNDOES = "Vault-Undoes"  # commit ids, with spaces between
UNDOES_IDS = "Vault-Undoes-Ids"  # the identities of the same commits, which a rebase does not change
INPUT = "Vault-Input"  # the blob ids of what an automatic change was made from; its undo repeats them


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
    """Read the undos from HEAD's history, and match them to their targets across rebases."""
    found = Undos({}, set(), {})
    if not (targets := _targets(repo)):
        return found
    commits = list(read_log(repo, "--topo-order", "HEAD"))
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


def _targets(repo: Repository) -> dict[str, str]:
    """Map each commit that an undo names to its identity, from the undo's trailer or else from git."""
    stated = {
        commit: identity or ""
        for _, trailers in commits_with(repo, UNDOES)
        for commit, identity in zip_longest(trailers[UNDOES].split(), trailers.get(UNDOES_IDS, "").split())
        if commit
    }
    unstated = [commit for commit, identity in stated.items() if not identity and commit.isalnum()]
    return stated | {one.id: one.identify()[0] for one in existing_commits(repo, unstated)}
