"""The end of a transaction: validating its changeset, and committing it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from vaultkit.checks.overlay import is_kept_from_git
from vaultkit.checks.runner import blocking_findings
from vaultkit.errors import Finding
from vaultkit.git.commit import commit_steps
from vaultkit.git.commit.protection import refuse_exposure
from vaultkit.git.edits import Step
from vaultkit.git.messages import OPERATION
from vaultkit.privacy.commits import commit_message
from vaultkit.writer.attachments import files_to_commit_along, refuse_links_to_uncommittable
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.uncommitted import commit_case_renames, refuse_staged_secret
from vaultkit.writer.validation import refuse, validate_changes


def validate(changeset: Changeset, *, strict: bool, verbatim: bool) -> tuple[Finding, ...]:
    """Raise if the changeset may not be committed. Otherwise return its findings."""
    found = validate_changes(changeset, verbatim=verbatim)
    refuse(blocking_findings(found, strict=strict), found)
    if not strict:
        changeset.trailers["Vault-Strict"] = "false"
    if strict and not verbatim:
        refuse_links_to_uncommittable(changeset, _durable(changeset))
    return tuple(found)


def check_moves(changesets: Sequence[Changeset]) -> None:
    """Raise if a move or merge would expose ignored or encrypted text. Git is asked once for all of them."""
    steps = [_step(one) for one in changesets if one.origins or one.merged]
    if steps and (repo := changesets[0].repository):
        edits = [edit for step in steps for edit in step.edits]
        merged = {source: target for step in steps for source, target in step.merged.items()}
        refuse_exposure(repo, steps[0]._replace(edits=edits, merged=merged))


def commit(changesets: Sequence[Changeset]) -> list[str]:
    """Commit the changesets together, and return the commit of each."""
    if not changesets or (repo := changesets[0].repository) is None:
        return []
    view, steps = changesets[-1].view, list(map(_step, changesets))
    commit_case_renames(changesets[0].base, repo, [edit.path for step in steps for edit in step.edits])
    along = files_to_commit_along(
        repo, view, {path for changeset in changesets for path in _durable(changeset) if path in view.files}
    )
    commits = commit_steps(repo, steps, partial(refuse_staged_secret, repo), along=along)
    for folder in (folder for changeset in changesets for folder in changeset.vacated):
        for emptied, _, _ in os.walk(repo.root / folder, topdown=False):
            with suppress(OSError):
                os.rmdir(emptied)
    return commits


def _durable(changeset: Changeset) -> list[str]:
    tier = changeset.view.tier
    return [
        edit.path
        for edit in changeset.edits()
        if edit.path in changeset.view.files and tier(edit.path) == "durable"
    ]


def _step(changeset: Changeset) -> Step:
    edits = changeset.edits()
    written = {edit.path for edit in edits if edit.after is not None}
    merged = {changeset.origins.get(old, old): new for old, new in changeset.merged.items() if new in written}
    private = frozenset(
        edit.path
        for edit in edits
        if (edit.before is not None and is_kept_from_git(changeset.base, edit.path))
        or (edit.after is not None and is_kept_from_git(changeset.view, edit.path))
    )
    operation = changeset.trailers[OPERATION]
    is_move = bool(changeset.origins) and operation in ("move", "promote", "graduate")
    message = commit_message(
        changeset.base, changeset.view, [edit.path for edit in edits], changeset.message, relinks=is_move
    )
    return Step(edits, message or f"Apply {operation}", changeset.trailers, changeset.modes, merged, private)
