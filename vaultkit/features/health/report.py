"""The report: one HTML file that holds its data, its style and its script, and may load nothing."""

import base64
import hashlib
import json
from collections.abc import Callable
from datetime import date
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from vaultkit.checks.clusters import clusters
from vaultkit.checks.view import Overlay, View
from vaultkit.disk.atomic import explained, overwrite
from vaultkit.disk.files import read_page
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.health.gates import Gate, gates
from vaultkit.features.health.status import Figures
from vaultkit.features.health.survey import Survey
from vaultkit.markdown import fields
from vaultkit.markdown.paths import in_private_folder, stem_of
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import names_private
from vaultkit.serialize import as_json
from vaultkit.storage import Storage
from vaultkit.writer.manager import TransactionManager

OPENING = b'<!doctype html>\n<meta name="generator" content="vaultkit report">\n'
SCRIPTS = ("drawing.js", "layout.js", "graph.js", "report.js")
MAX_WORDS = 160  # characters of a title or a description


class Report(NamedTuple):
    file: str
    pages: int  # in the graph
    clusters: int
    excluded: int  # private pages


def write_report(manager: TransactionManager, out: Path | None, today: date, *, private: bool) -> Report:
    file = _destination(manager.storage, out, private=private)
    view = manager.view()

    def shown(path: str) -> bool:
        return private or view.is_shared(path)

    figures = Figures(view, manager.storage.repository, today, shown)
    data: dict[str, Any] = {
        "vault": manager.storage.root.name,
        "private": private,
        **_contents(view, manager.storage, figures, shown),
    }
    if not manager.dry_run:
        with explained(str(file)):
            overwrite(file, _page(data), 0o600)
    linked = sum(cluster["linked"] for cluster in data["clusters"])
    return Report(str(file), len(data["pages"]), linked, len(view.pages()) - len(figures.view.pages()))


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
    def words(path: str) -> tuple[str, str]:
        """The title and the description. Either may hold the words of a link to a private page."""
        page = view.page(path)
        title, description = fields.title(path, page), fields.description(page)
        try:
            data = read_page(storage.root, path)
        except OSError:
            return redact(stem_of(path)), ""
        if not all(map(shown, view.linked(path))) or names_private(
            view, path, f"{title}\n{description}", shown, data
        ):
            return redact(stem_of(path)), ""
        return redact(title)[:MAX_WORDS], redact(description)[:MAX_WORDS]

    def safe(gate: Gate) -> Gate:
        """A remark may quote a link."""
        worst = (
            case._replace(remark="it concerns a private page")
            if names_private(view, case.path, case.remark, shown)
            else case
            for case in gate.worst
        )
        return gate._replace(worst=tuple(worst))

    numbers = {path: number for number, path in enumerate(_notes(figures))}
    groups = [[numbers[path] for path in group] for group in clusters(figures.view, numbers)]
    alone = [group[0] for group in groups if len(group) == 1]
    return {
        "status": as_json(figures.status()),
        "gates": as_json(list(map(safe, gates(Survey(view, figures.today, shown, storage.repository))))),
        "growth": figures.growth(),
        "intake_days": view.settings.health.intake_days,
        "queue": [
            {"path": redact(path), "title": words(path)[0], "days": days} for path, days in figures.drafts()
        ],
        "pages": [
            (redact(path), *words(path), [numbers[one] for one in figures.view.cited(path) if one in numbers])
            for path in numbers
        ],
        "clusters": [{"linked": True, "pages": group} for group in groups if len(group) > 1]
        + ([{"linked": False, "pages": alone}] if alone else []),
    }


def _notes(figures: Figures) -> list[str]:
    """The durable pages and the ordinary notes that the gates would judge if there were none."""
    durable = figures.survey.durable
    ordinary = Survey(Overlay(figures.view, dict.fromkeys(durable)), figures.today).subjects
    return sorted([*durable, *ordinary])


def _page(data: object) -> bytes:
    def source(name: str) -> str:
        return (files(__package__) / "page" / name).read_text(encoding="utf-8")

    def allowed(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    style, script = source("report.css"), "\n".join(map(source, SCRIPTS))
    policy = (
        f"default-src 'none'; style-src {allowed(style)}; script-src {allowed(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, no text can end the element that holds it.
    held = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(source("report.html")).substitute(policy=policy, style=style, script=script, data=held)
    return page.encode(errors="replace")  # a file's name need not be UTF-8
