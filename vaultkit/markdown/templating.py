"""Filling in a template: Obsidian's `{{date}}` fields, and Templater's commands for dates and the title."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta

from vaultkit.errors import VaultError
from vaultkit.markdown.date_format import format_date

_FIELD = re.compile(
    r"\{\{ *(?P<name>title|date|time|yesterday|tomorrow) *(?:(?P<count>[+-]\d{1,3})(?P<unit>[dw]))?"
    r" *(?::(?P<format>.+?))?\}\}",
    re.IGNORECASE,
)
# A dash beside the marks takes one line end with it, and an underscore all white space.
_COMMAND = re.compile(
    r"(?:(?:\r?\n)?<%-|(?<!\s)\s*+<%_|<%)(?P<code>.*?)(?:-%>(?:\r?\n)?|_%>\s*|%>|\Z)", re.DOTALL
)
_QUOTED = r"""(?:"[^"\\]*"|'[^'\\]*')"""
_TITLE = rf"tp\.file\.title(?:, *{_QUOTED})?"
_DATE_CALL = re.compile(
    r"tp\.(?:date\.(?P<name>now|yesterday|tomorrow)|file\.(?P<file>creation|last_modified)_date)"
    rf"\((?:(?:format *= *)?(?P<format>{_QUOTED})(?:, *(?P<count>[+-]?\d{{1,4}})(?P<title>, *{_TITLE})?)?)?\)"
)
_MOMENT_CALL = re.compile(
    rf"moment\((?P<title>{_TITLE})?\)(?:\.(?P<name>add|subtract)\((?P<count>-?\d{{1,3}}), *"
    rf"""["'](?P<unit>[dw])(?:ays?|eeks?)?["']\))?\.format\((?P<format>{_QUOTED})\)"""
)
_DAYS = {"yesterday": -1, "tomorrow": 1}


def fill_template(
    text: str, title: str, when: datetime, formats: Mapping[str, str], *, is_daily: bool
) -> str:
    """Fill in a template, or raise if a command needs Templater. `formats` has each field's default."""

    def field(match: re.Match[str]) -> str:
        if (name := match["name"].lower()) == "title":
            return title
        return format_date(when + _offset(match), (match["format"] or "").strip() or formats[name])

    def command(match: re.Match[str]) -> str:
        if (code := match["code"].strip()) == "tp.file.title":
            return title
        if re.fullmatch(r"tp\.file\.cursor\(\d*\)", code):
            return ""
        call = _DATE_CALL.fullmatch(code) or _MOMENT_CALL.fullmatch(code)
        if not call or (call["title"] and not is_daily):  # only a daily note's title is known to be `when`
            raise VaultError(f"`<% {' '.join(code.split())[:60]} %>` needs Templater, which runs in Obsidian")
        usual = "YYYY-MM-DD HH:mm" if call.groupdict().get("file") else "YYYY-MM-DD"
        return format_date(when + _offset(call), call["format"][1:-1] if call["format"] else usual)

    return _FIELD.sub(field, _COMMAND.sub(command, text))


def _offset(match: re.Match[str]) -> timedelta:
    name, unit = (match["name"] or "").lower(), (match.groupdict().get("unit") or "").lower()
    days = int(match["count"] or 0) * (7 if unit == "w" else 1)
    return timedelta(-days if name == "subtract" else days + _DAYS.get(name, 0))
