"""`vault report`: one HTML file that holds its data, style and script, and may load nothing."""

import base64
import hashlib
import json
from collections.abc import Callable
from datetime import date
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import mistune

from vaultkit.checks.clusters import clusters
from vaultkit.checks.view import Overlay, View
from vaultkit.disk.atomic import explain_write_errors, overwrite
from vaultkit.disk.files import read_page
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.health.gates import Gate, check_gates
from vaultkit.features.health.status import Figures
from vaultkit.features.health.survey import Case, Survey
from vaultkit.markdown import fields
from vaultkit.markdown.paths import in_private_folder, is_hidden, stem_of
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import names_private
from vaultkit.serialize import as_json
from vaultkit.storage import Storage
from vaultkit.writer.manager import TransactionManager

OPENING = b'<!doctype html>\n<meta name="generator" content="vaultkit report">\n'
SCRIPTS = ("drawing.js", "layout.js", "graph.js", "report.js")
MAX_WORDS = 160  # characters of a title or a description

_GATE = """
<details>
  <summary><span class="status {status}">{status}</span><b>{title}</b><span>{summary}</span></summary>
  <div class="more"><span class="quiet">{figures}</span>{cases}{step}</div>
</details>"""


class Report(NamedTuple):
    """Where a report was written, and how much it shows."""

    file: str
    pages: int  # in the graph
    clusters: int
    excluded: int  # private pages


def write_report(
    manager: TransactionManager, out: Path | None, today: date, requests: int, *, private: bool
) -> Report:
    """Write the HTML report. Private pages are left out unless `private` is set."""
    file = _destination(manager.storage, out, private=private)
    view = manager.view()

    def shown(path: str) -> bool:
        return private or view.is_shared(path)

    figures = Figures(view, manager.storage.repository, today, shown)
    data: dict[str, Any] = {
        "vault": manager.storage.root.name,
        "private": private,
        "status": as_json(figures.status(requests)),
        **_contents(view, manager.storage, figures, shown),
    }
    gates = _redacted_gates(Survey(view, today, shown, manager.storage.repository))
    if not manager.dry_run:
        with explain_write_errors(str(file)):
            overwrite(file, _page(data, gates), 0o600)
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
        """Return the title and the description. Either may hold the words of a link to a private page."""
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

    numbers = {path: number for number, path in enumerate(_notes(figures))}
    groups = [[numbers[path] for path in group] for group in clusters(figures.view, numbers)]
    alone = [group[0] for group in groups if len(group) == 1]
    return {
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
    """Return the durable pages, and the ordinary notes that the gates would check if there were none."""
    durable = figures.survey.durable
    ordinary = Survey(Overlay(figures.view, dict.fromkeys(durable)), figures.today).subjects
    return sorted([*durable, *ordinary])


def _redacted_gates(survey: Survey) -> list[Gate]:
    """Return the gates, without the remarks that quote a link to a private page."""

    def redacted(case: Case) -> Case:
        is_private = names_private(survey.view, case.path, case.remark, survey.shown)
        return case._replace(remark="it concerns a private page") if is_private else case

    return [gate._replace(worst=tuple(map(redacted, gate.worst))) for gate in check_gates(survey)]


def _gate_html(gate: Gate, vault: str) -> str:
    figures = [f"{name.replace('_', ' ')}: {value:,}" for name, value in gate.figures.items() if value]
    cases = "".join(
        f'<li>{_page_link(vault, path)} <span class="quiet">{_render(remark)}</span></li>'
        for path, remark in gate.worst
    )
    return _GATE.format(
        status=gate.status,
        title=gate.title,
        summary=_render(gate.summary),
        figures=" · ".join(figures) or "Nothing to count.",
        cases=cases and f"<ul>{cases}</ul>",
        step=gate.next_step and f"<p>{_render(gate.next_step)}</p>",
    )


def _page_link(vault: str, path: str) -> str:
    if is_hidden(path):  # Obsidian opens no hidden file
        return escape(path)
    query = urlencode({"vault": vault, "file": path}, errors="replace", quote_via=quote)
    return f'<a href="obsidian://open?{escape(query)}">{escape(path)}</a>'


def _render(text: str) -> str:
    """Render a message's Markdown to HTML.

    Messages quote the user's text, so only code spans count: links, images and tags stay text.
    """
    parser = mistune.InlineParser()
    parser.rules = ["codespan"]
    return mistune.HTMLRenderer(escape=True)(parser(text, {}), mistune.BlockState())


def _page(data: dict[str, Any], gates: list[Gate]) -> bytes:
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
    page = Template(source("report.html")).substitute(
        policy=policy,
        style=style,
        script=script,
        data=held,
        verdict=f"{sum(gate.status == 'PASS' for gate in gates)} of {len(gates)} pass",
        gates="".join(_gate_html(gate, data["vault"]) for gate in gates),
    )
    return page.encode(errors="replace")  # a file's name need not be UTF-8
