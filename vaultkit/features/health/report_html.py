"""The report as one HTML file that holds its data, style and script, and may load nothing."""

import base64
import hashlib
import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any
from urllib.parse import quote, urlencode

import mistune

from vaultkit.features.health.gates import Gate
from vaultkit.features.health.installation import InstallationCheck
from vaultkit.features.health.priorities import HEADINGS, Priority
from vaultkit.features.health.survey import Case
from vaultkit.markdown.paths import is_hidden

SCRIPTS = ("drawing.js", "layout.js", "graph.js", "filter.js", "explorer.js", "report.js")
MAX_PRIORITIES = 3


def render_report(
    data: dict[str, Any], to_do: list[Priority], gates: list[Gate], installation: list[InstallationCheck]
) -> bytes:
    """Return the report's file. Its script draws `data`, and the rest is written out here."""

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
        to_do=f"{MAX_PRIORITIES} of {len(to_do)}; the rest are below" if len(to_do) > MAX_PRIORITIES else "",
        priorities="".join(_priority_html(one, data["vault"]) for one in to_do[:MAX_PRIORITIES])
        or '<li class="quiet">Nothing needs doing.</li>',
        verdict=_verdict(gates),
        installation_verdict=_verdict(installation),
        installation="".join(
            f'<div class="check">{_check_html(part.name.capitalize(), part)}</div>' for part in installation
        ),
        gates="".join(_gate_html(gate, data["vault"]) for gate in gates),
    )
    return page.encode(errors="replace")  # a file's name need not be UTF-8


def _priority_html(priority: Priority, vault: str) -> str:
    failed = '<span class="status FAIL">FAIL</span> ' if priority.failed else ""
    first = f"<p>{_case_html(priority.first, vault)}</p>" if priority.first else ""
    return (
        f"<li><h3>{HEADINGS[priority.name]}</h3><p>{failed}{_render(priority.reason)}</p>"
        f"{first}{_step_html(priority.step)}</li>"
    )


def _gate_html(gate: Gate, vault: str) -> str:
    figures = [f"{name.replace('_', ' ')}: {value:,}" for name, value in gate.figures.items() if value]
    cases = "".join(f"<li>{_case_html(case, vault)}</li>" for case in gate.worst)
    return (
        f'<details><summary class="check">{_check_html(gate.title, gate)}</summary><div class="more">'
        f'<span class="quiet">{" · ".join(figures) or "Nothing to count."}</span>'
        f"{cases and f'<ul>{cases}</ul>'}</div></details>"
    )


def _check_html(title: str, check: Gate | InstallationCheck) -> str:
    return (
        f'<span class="status {check.status}">{check.status}</span><b>{title}</b>'
        f"<span>{_render(check.summary)}{_step_html(check.next_step)}</span>"
    )


def _step_html(step: str) -> str:
    return step and f'<span class="step">{_render(step)}</span>'


def _case_html(case: Case, vault: str) -> str:
    return f'{_page_link(vault, case.path)} <span class="quiet">{_render(case.remark)}</span>'


def _verdict(checks: Sequence[Gate | InstallationCheck]) -> str:
    return f"{sum(check.status == 'PASS' for check in checks)} of {len(checks)} pass"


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
