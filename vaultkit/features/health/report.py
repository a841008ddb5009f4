"""`vault report`: where its file goes, and what it may say about the vault."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from vaultkit.checks.clusters import clusters
from vaultkit.checks.counting import counted_pages
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.disk.atomic import explain_write_errors, overwrite
from vaultkit.disk.files import read_page
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.health.gates import Gate, check_gates
from vaultkit.features.health.installation import installation
from vaultkit.features.health.priorities import priorities
from vaultkit.features.health.report_html import render_report
from vaultkit.features.health.status import Figures
from vaultkit.features.health.survey import Case, Survey
from vaultkit.markdown import fields
from vaultkit.markdown.paths import in_private_folder, stem_of
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import names_private
from vaultkit.relations.graph import open_graph
from vaultkit.schedule.scheduler import JobStatus
from vaultkit.serialize import as_json
from vaultkit.storage import Storage
from vaultkit.writer.manager import TransactionManager

OPENING = b'<!doctype html>\n<meta name="generator" content="vaultkit report">\n'
MAX_WORDS = 160  # characters of a title, an alias or a description


class Report(NamedTuple):
    """Where a report was written, and how much it shows."""

    file: str
    pages: int  # in the graph
    clusters: int
    excluded: int  # private pages


def write_report(
    manager: TransactionManager,
    out: Path | None,
    requests: int,
    jobs: Callable[[], list[JobStatus]],
    *,
    private: bool,
) -> Report:
    """Write the HTML report. Private pages are left out unless `private` is set."""
    file = _destination(manager.storage, out, private=private)
    view = manager.view()

    def shown(path: str) -> bool:
        return private or view.is_shared(path)

    now, repo = datetime.now().astimezone(), manager.storage.repository
    figures, survey = Figures(view, repo, now.date(), shown), Survey(view, now.date(), shown, repo)
    contents = _contents(view, manager.storage, figures, shown)  # first, as the status reuses its history
    status = figures.status(requests)
    data: dict[str, Any] = {
        "vault": manager.storage.root.name,
        "private": private,
        "status": as_json(status),
        **contents,
        "relations": _relations(manager, shown, private=private),
    }
    if not manager.dry_run:
        gates, parts = _redacted_gates(survey), installation(manager, survey, jobs, now)
        with explain_write_errors(str(file)):
            overwrite(file, render_report(data, priorities(status, gates, parts), gates, parts), 0o600)
    drawn = sum(len(cluster["pages"]) for cluster in data["clusters"])
    linked = sum(cluster["linked"] for cluster in data["clusters"])
    return Report(str(file), drawn, linked, len(view.paths()) - len(figures.view.paths()))


def _destination(storage: Storage, out: Path | None, *, private: bool) -> Path:
    if out is None:
        return storage.index.file.with_suffix(".html")
    file = out.expanduser().resolve()
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        raise VaultError(f"{out} is not the name of an HTML file; give one such as report.html")
    if private and file.is_relative_to(storage.root):
        path = file.relative_to(storage.root).as_posix()
        if not in_private_folder(path):
            raise RefusedError(
                f"git or Syncthing would share {path}, which names private pages; write it outside the vault"
            )
    if file.exists() and not (file.is_file() and file.read_bytes().replace(b"\r", b"").startswith(OPENING)):
        raise RefusedError(f"{out} is there already, and is not a report; choose another name")
    return file


def _contents(view: View, storage: Storage, figures: Figures, shown: Callable[[str], bool]) -> dict[str, Any]:
    """Return what the page's script draws. The filter has every page, and the clusters have the `_notes`."""
    notes, drafts, counted = _notes(figures), figures.drafts(), counted_pages(figures.view)
    numbers = {path: number for number, path in enumerate(sorted({*counted, *notes}))}
    words = {path: _words(view, storage.root, path, shown) for path in numbers}
    groups = [[numbers[path] for path in group] for group in clusters(figures.view, notes)]
    alone = [group[0] for group in groups if len(group) == 1]
    durable = len(figures.survey.durable)
    return {
        "growth": figures.growth(),
        "intake_days": view.settings.health.intake_days,
        "counts": {
            "durable": durable,
            "ordinary": len(notes) - durable,
            "drafts": len(drafts),
            "other": len(numbers) - len(notes) - len(drafts),
            "withheld": sum(not shown(path) for path in counted_pages(view)),
        },
        "queue": [{"path": redact(path), "title": words[path][0], "days": days} for path, days in drafts],
        "pages": [
            (redact(path), *words[path], [numbers[one] for one in figures.view.cited(path) if one in numbers])
            for path in numbers
        ],
        "clusters": [{"linked": True, "pages": group} for group in groups if len(group) > 1]
        + ([{"linked": False, "pages": alone}] if alone else []),
    }


def _words(view: View, root: Path, path: str, shown: Callable[[str], bool]) -> tuple[str, str, list[str]]:
    """Return a page's title, description and aliases, or its file name if they may name a private page."""
    page = view.page(path)
    words = [fields.title(path, page), fields.description(page), *fields.aliases(page)]
    text = "\n".join(words)
    try:
        is_safe = all(map(shown, view.linked(path))) and not names_private(
            view, path, text, shown, read_page(root, path)
        )
    except OSError:
        is_safe = False
    if not is_safe:
        return redact(stem_of(path)), "", []
    if redact(text) != text:  # one search is quicker than one for each
        words = list(map(redact, words))
    title, description, *aliases = (one[:MAX_WORDS] for one in words)
    return title, description, aliases


def _relations(
    manager: TransactionManager, shown: Callable[[str], bool], *, private: bool
) -> list[list[str]]:
    """Return each relation with its dates, and where it is stated. No quote names a private page."""
    found = []
    with open_graph(manager, shared=not private) as graph:
        for one in graph.everything():
            path, line, quote, *_ = one.facts[0]
            is_safe = all(map(shown, graph.whole.linked(path)))
            row = (
                one.subject,
                one.relation,
                one.object,
                one.when,
                f"{path}:{line}",
                quote[:MAX_WORDS] * is_safe,
            )
            found.append(list(map(redact, row)))
    return found


def _notes(figures: Figures) -> list[str]:
    """Return the durable pages, and the ordinary notes that the gates would check if there were none."""
    if not (durable := figures.survey.durable):
        return figures.survey.subjects
    ordinary = Survey(Overlay(figures.view, dict.fromkeys(durable)), figures.today).subjects
    return sorted([*durable, *ordinary])


def _redacted_gates(survey: Survey) -> list[Gate]:
    """Return the gates, without the remarks that quote a link to a private page."""

    def redacted(case: Case) -> Case:
        is_private = names_private(survey.view, case.path, case.remark, survey.shown)
        return case._replace(remark="it concerns a private page") if is_private else case

    return [gate._replace(worst=tuple(map(redacted, gate.worst))) for gate in check_gates(survey)]
