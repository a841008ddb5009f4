"""`vault check --fix`: repairing properties and back-links, and citing new text."""

import re
from collections.abc import Iterable
from functools import partial

from vaultkit.checks.backlinks import REGION, missing_backlinks, stale_backlinks
from vaultkit.checks.lookup import select_files
from vaultkit.checks.ratchet import introduced
from vaultkit.checks.runner import verdicts
from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError
from vaultkit.git import Repository
from vaultkit.git.staged import parents, staged_changes
from vaultkit.git.undone import INPUT, undone_inputs
from vaultkit.markdown.editing.citations import cite_inline
from vaultkit.markdown.editing.sources import Source, citation
from vaultkit.markdown.paths import conflict_original
from vaultkit.markdown.reading.yaml_repairs import REPAIRABLE, repair
from vaultkit.markdown.resolve import link_name
from vaultkit.wording import counted
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.generated import repair_backlinks
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moving.queries import is_writable
from vaultkit.writer.uncommitted import uncommitted, views_before_and_after
from vaultkit.writer.unlisting import redact_private_pages


def fix(manager: TransactionManager, names: Iterable[str], label: str | None) -> Result:
    """Repair YAML and back-links and, given a label, cite it as the source of uncited, uncommitted text."""
    source = None if label is None else _citation(label)
    with manager.begin("fix", "Add the back-links that are owed, and drop stale ones") as changeset:
        paths = list(select_files(changeset.view, names))
        if source and _cite_new_text(changeset, manager.storage.require_repository(), set(paths), source):
            changeset.message = "Cite new text, and fix the back-links"
        if repaired := _repair_properties(changeset, paths):
            changeset.message = f"Repair the properties of {counted(len(repaired), 'page')}"
            # What they link to may owe them a back-link, even if it was not named.
            paths = sorted(set(paths).union(*map(changeset.view.cited, repaired)))
        view = changeset.view
        repair_backlinks(changeset, [verdict for path in paths for verdict in verdicts(view, path)])
        redact_private_pages(changeset)
    return changeset.result


def _repair_properties(changeset: Changeset, paths: list[str]) -> list[str]:
    """Repair the YAML that the checks report and that can mean one thing. Return the pages."""
    view = changeset.view

    def is_repairable(path: str) -> bool:
        page = view.page(path)
        if not (page.misread_values or (page.unreadable and page.unreadable.key == REPAIRABLE)):
            return False
        # A secret stops any commit of its page, and so would stop the other repairs.
        is_safe = not (page.secrets or conflict_original(path)) and is_writable(changeset, path)
        return is_safe and any(
            one.violation.rule in ("unreadable", "unquoted") for one in verdicts(view, path)
        )

    found = list(filter(is_repairable, paths))
    for path in found:
        changeset.edit(path, repair)
    return found


def _citation(label: str) -> str:
    is_link = re.fullmatch(r"\[\[[^\[\]\r\n]+\]\]", label.strip())
    return f"[Source: {label.strip()}]" if is_link else citation(Source.typed(label.strip()))


def _cite_new_text(changeset: Changeset, repo: Repository, paths: set[str], source: str) -> bool:
    """Cite the claims that the hook would call new, and return whether there were any."""
    edits = {edit.path: edit for edit in uncommitted(changeset.view, repo, ())[0]}
    origins = {edit.path: edit.origin for edit in edits.values() if edit.origin}
    origins |= {one.path: one.origin for one in staged_changes(repo, parents(repo)[0]) if one.origin}
    lines: dict[str, set[int]] = {}
    for path, _, violation in introduced(*views_before_and_after(changeset.view, edits.values()), origins):
        if violation.rule == "uncited" and path in paths and path in edits:
            lines.setdefault(path, set()).add(violation.line)
    for path, starts in lines.items():
        if changeset.read(path) != edits[path].after:
            raise ConflictError(f"{path} changed just now; try again")
        old = edits.get(origins.get(path, path))
        committed = (old and old.before) or b""
        changeset.edit(path, partial(cite_inline, lines=starts, citation=source, old=committed))
    return bool(lines)


def maintain_backlinks(manager: TransactionManager) -> Result:
    """Update back-links for the watcher and jobs.

    Unlike `fix`, it waits until neither end of a link is being edited, and repeats nothing that was undone.
    """
    return manager.maintain("backlinks", "Update back-links", partial(_update_backlinks, manager))


def _update_backlinks(manager: TransactionManager, changeset: Changeset) -> None:
    view, editing = changeset.view, set(map(link_name, manager.busy))
    quiet = [path for path in view.pages("durable") if path not in manager.busy]
    suspects = (
        path for path in quiet if any(missing_backlinks(view, path)) or any(stale_backlinks(view, path))
    )
    repair_backlinks(changeset, [verdict for path in suspects for verdict in verdicts(view, path)])
    redact_private_pages(changeset)
    edits = changeset.edits()
    undone = undone_inputs(manager.storage.require_repository()) if edits else set()
    inputs = []
    for path, before, after, _ in edits:
        listed = {link_name(link.target) for link in view.page(path).links if link.region == REGION}
        change = blob_id((before or b"") + (after or b""))
        if path in manager.busy or listed & editing or change in undone:
            changeset.write(path, before)
        else:
            inputs.append(change)
    changeset.trailers[INPUT] = " ".join(inputs)
