"""Validating a changeset before its commit, and reporting and isolating refusals."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from vaultkit.checks import ratchet
from vaultkit.checks.adoption import conditions_met
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.ratchet import new_secrets
from vaultkit.checks.runner import Verdict, errors, findings
from vaultkit.checks.view import View
from vaultkit.config import SETTINGS_FILE
from vaultkit.errors import Finding, RefusedError
from vaultkit.git import Repository
from vaultkit.git.commit import committed
from vaultkit.git.edits import Edit
from vaultkit.markdown import fields
from vaultkit.markdown.editing.regions import typed_in
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.secrets import secrets
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.generated import store_scores, update_backlinks, update_notices

_PROPERTY_RULES = ("schema", "containment", "broken-anchor")  # not checked while properties are unreadable

Item = TypeVar("Item")
Error = TypeVar("Error", bound=Exception)


def validate_changes(changeset: Changeset, *, verbatim: bool = False) -> list[Finding]:
    """Update generated content, and return the findings that the changes introduce.

    With `verbatim`, nothing is generated and only secrets are looked for.
    """
    _refuse_exposed_attachments(changeset)
    found, for_agent = [], not changeset.actor.is_owner
    if not verbatim:
        update_notices(changeset)
        store_scores(changeset)
        introduced = findings(update_backlinks(changeset), for_agent=for_agent)
        introduced += findings(_uncited_in_own_notes(changeset), for_agent=True) if for_agent else []
        found = [_downgraded_if_old(changeset, finding) for finding in introduced]
        reported = {(one.path, one.rule) for one in found if one.severity == "error"}
        demanded = (
            one for path, check in changeset.checks if path in changeset.view.files for one in check(path)
        )
        found += (one for one in demanded if (one.path, one.rule) not in reported)
        found += _emptied_adoptions(changeset)
    edits = changeset.edits()
    if any(_may_hold_secret(edit, changeset.pages[edit.path]) for edit in edits):
        found += committed_secrets(changeset.repository, edits, for_agent=for_agent)
    new_names = {edit.path: os.fsencode(edit.path) for edit in edits if edit.before is None}
    found += new_secrets([], new_names, for_agent=for_agent)
    # Even a redacted warning would tell an agent that a hidden page links to what it changed.
    told = (one for one in found if one.severity == "error" or changeset.actor.sees(changeset.view, one.path))
    return sorted({_redacted(changeset, finding) for finding in told})


def _may_hold_secret(edit: Edit, page: Page | None) -> bool:
    """Whether to look closer. A page's new text was scanned as it was parsed."""
    return bool((page and page.secrets) or not holds_links(edit.path) or secrets(edit.before or b""))


def _refuse_exposed_attachments(changeset: Changeset) -> None:
    """Refuse an agent's link to a private attachment, which the link would make readable."""
    base, view = changeset.base, changeset.view
    for path in () if changeset.actor.sees_private else filter(changeset.pages.get, changeset.pages):
        for link, file in view.links(path):
            if file and not holds_links(file) and base.is_private(file) and not view.is_private(file):
                raise RefusedError(f"nothing is named {link.target!r}; correct the link, or leave it out")


def _uncited_in_own_notes(changeset: Changeset) -> list[Verdict]:
    """Return an agent's uncited text in the owner's own notes, where only the owner needs no source."""
    view, base, origins = changeset.view, changeset.base, changeset.origins

    def as_agents(page: Page) -> Page:
        return page._replace(properties={**page.properties, "agent": changeset.actor.label})

    own = {
        path: as_agents(page) for path, page in changeset.pages.items() if page and fields.is_own_note(page)
    }
    if not own:
        return []
    olds = (origins.get(path, path) for path in own)
    before = Overlay(base, {old: as_agents(base.page(old)) for old in olds if old in base.files})
    found = ratchet.introduced(before, Overlay(view, own), origins)
    return [one for one in found if one.path in own and one.violation.rule == "uncited"]


def _emptied_adoptions(changeset: Changeset) -> Iterator[Finding]:
    """Warn the owner of an adoption that is left with no page, as when its property is set otherwise."""

    def met(view: View, paths: Iterable[str]) -> set[str]:
        adopted = (path for path in paths if path in view.files and view.adoption(path))
        return {where for path in adopted for where in conditions_met(view.settings, path, view.page(path))}

    view, paths = changeset.view, changeset.pages
    if changeset.actor.is_owner and (lost := met(changeset.base, paths) - met(view, paths)):
        for where in sorted(
            lost.intersection(view.settings.adopted_where) - met(view, view.paths("durable"))
        ):
            message = f"no page is left that `{where}` adopts"
            hint = "if its pages are marked otherwise, change the condition under `adopted_where`"
            yield Finding(SETTINGS_FILE, 1, "warning", "no-match", message, hint)


def _downgraded_if_old(changeset: Changeset, finding: Finding) -> Finding:
    """Downgrade an error that is not new: it was hidden by invalid YAML, or typed into a generated region."""
    old, base = changeset.origins.get(finding.path, finding.path), changeset.base
    if finding.severity != "error" or not changeset.pages.get(finding.path) or old not in base.files:
        return finding
    if base.page(old).unreadable and changeset.actor.is_owner and changeset.view.is_editable(finding.path):
        return finding._replace(severity="warning") if finding.rule in _PROPERTY_RULES else finding
    if not base.is_editable(old) or b"<!-- /vault:" not in (before := changeset.original(old) or b""):
        return finding
    line = b"".join(changeset.content(finding.path).split(b"\n")[finding.line - 1 : finding.line]).strip()
    is_typed = line and line in map(bytes.strip, typed_in(before).splitlines())
    return finding._replace(severity="warning") if is_typed else finding


def _redacted(changeset: Changeset, finding: Finding) -> Finding:
    before = changeset.base.page(changeset.origins.get(finding.path, finding.path))
    return changeset.actor.redact_finding(changeset.view, finding, before.links)


def committed_secrets(
    repo: Repository | None, edits: Sequence[Edit], *, for_agent: bool = False
) -> list[Finding]:
    """Return the secrets that would enter history, by the commit or by the checkpoint before it."""
    if not any(secrets(data) for edit in edits for data in (edit.before, edit.after) if data):
        return []
    paths = {edit.path for edit in edits}
    ignored = repo.ignored(paths) if repo else paths
    in_head = [data for data in committed(repo, paths - ignored).values() if data] if repo else []
    before = {edit.path: edit.before for edit in edits if edit.before}
    after = {edit.path: edit.after for edit in edits if edit.after}
    tracked = {path: after[path] for path in after if path not in ignored}
    found = new_secrets(in_head, tracked, for_agent=for_agent)
    if not found:
        kept = new_secrets(in_head, {path: before[path] for path in before if path not in ignored})
        hint = "a checkpoint would commit the page as it is now; remove the secret in an editor first"
        if for_agent:
            hint = "it is in the page already; ask the owner to remove it"
        found = [finding._replace(hint=hint) for finding in kept]
    # What git ignores has no history to be compared with.
    untracked = {path: after[path] for path in after if path in ignored}
    return found + new_secrets(before.values(), untracked, for_agent=for_agent)


def refuse(stopping: Sequence[Finding], found: Sequence[Finding] = ()) -> None:
    """Raise RefusedError if there are `stopping` findings. The error carries all that were `found`."""
    if stopping:
        first, more = stopping[0], f" (and {len(stopping) - 1} more)" if len(stopping) > 1 else ""
        message = f"{first.path}:{first.line}: {first.rule}: {first.message}{more}"
        raise RefusedError(message, found or stopping)


def refusal_summary(refusal: RefusedError) -> str:
    """Return why a change was refused, in one line that names no other page."""
    distinct = dict.fromkeys((one.rule, one.message) for one in errors(refusal.findings))
    found = [f"{rule}: {what}{' (remove it by hand)' if rule == 'secret' else ''}" for rule, what in distinct]
    more = f", and {len(found) - 3} more" if found[3:] else ""
    return ", ".join(found[:3]) + more or str(refusal)


def bisect_failures(
    items: Sequence[Item], attempt: Callable[[Sequence[Item]], None], errors: tuple[type[Error], ...]
) -> Iterator[tuple[Item, Error]]:
    """Attempt all the items together, and yield those that fail even alone. A failure must leave no trace.

    Checking is slow and refusals are rare, so a batch is halved only when it fails.
    """
    try:
        if items:
            attempt(items)
    except errors as error:
        if half := len(items) // 2:
            yield from bisect_failures(items[:half], attempt, errors)
            yield from bisect_failures(items[half:], attempt, errors)
        else:
            yield items[0], error
