"""Checks that a page's properties fit the schema of its tier and domain."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from vaultkit.checks import Violation
from vaultkit.checks.adoption import draft_type
from vaultkit.checks.view import View
from vaultkit.config import SCHEMAS, Schema, Settings
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import closest
from vaultkit.markdown.paths import STRUCTURE, folder_of, is_daily_note, is_markdown, is_structure
from vaultkit.markdown.structure import Structure, read_structure, value_word

DATES = ("source_date", "promoted_date", "last_verified", "observed")
MAX_LISTED = 12


def schema(view: View, path: str) -> Iterator[Violation]:
    """Report missing properties, invalid values, and errors in a domain's `_STRUCTURE.md`."""
    if is_structure(path) and view.domain(path) == folder_of(path):
        yield from _wrong_declarations(view, path)
    tier = view.tier(path)
    wanted = view.settings.schema(tier)
    if not wanted or not is_markdown(path) or (tier == "durable" and not view.is_knowledge(path)):
        return
    page = view.page(path)
    if page.unreadable or fields.is_plugin_data(path, page):
        return
    # An adoption supplies these two; otherwise `containment` already explains them.
    excused = ("type", "status") if view.adoption(path) else _misplaced(page, tier)
    if view.adoption(path) and not _has_own_demands(view.settings, path):
        excused += ("description",)  # listings show the first sentence of the owner's notes
    if tier == "durable" and fields.has(page, "promoted_from") and is_own_status(view.settings, page):
        excused += ("status",)
    if structure := view.structure(path):
        wanted = _extended(wanted, structure.types, structure.required, fields.word(page, "type"))
        yield from _not_allowed(page, structure)
        if not structure.types_known:  # the structure has the one finding
            wanted = wanted._replace(values={key: one for key, one in wanted.values.items() if key != "type"})
    elif tier == "intake":
        wanted = _extended(wanted, tuple(view.domain_types), {}, "")
        excused += ("type",) * (draft_type(view.settings, path, page) in view.settings.types)
    missing = (key for key in wanted.required if key not in excused and not fields.has(page, key))
    yield from (missing_properties([key], _line(page, key)) for key in missing)
    yield from _unknown_values(page, wanted, excused)
    yield from _wrong_kinds(page)


def _has_own_demands(settings: Settings, path: str) -> bool:
    """Whether the owner chose the required properties, or made their lack an error in an adopted page."""
    is_chosen = settings.schemas["durable"].required != SCHEMAS["durable"].required
    return is_chosen or settings.severity("schema", path, is_adopted=True) == "error"


def is_own_status(settings: Settings, page: Page) -> bool:
    """Whether `status` is the owner's, such as `Reading`, and may stay when the page is promoted.

    It may unless the vault lists its statuses, or it looks like a typo for one of vaultkit's.
    """
    usual, word = SCHEMAS["durable"].values["status"], fields.word(page, "status")
    if word in ("", *usual) or settings.schemas["durable"].values["status"] != usual:
        return False
    return not closest(word, (*usual, "draft"))


def _wrong_declarations(view: View, path: str) -> Iterator[Violation]:
    hint = "declare `types`, `required`, `required_TYPE` and `allowed_PROPERTY`, each as a list of words"
    for fault in read_structure(view.page(path), view.settings.types).faults:
        yield Violation("schema", fault.line, fault.what, hint, fault.key)


def _extended(
    wanted: Schema, types: tuple[str, ...], required: Mapping[str, tuple[str, ...]], kind: str
) -> Schema:
    keys = {key.lower(): key for key in (*required.get("", ()), *required.get(kind, ()), *wanted.required)}
    return Schema(tuple(keys.values()), {**wanted.values, "type": (*wanted.values["type"], *types)})


def _not_allowed(page: Page, structure: Structure) -> Iterator[Violation]:
    for key, allowed in structure.allowed.items():
        for typed in fields.texts(page, key):
            word, pieces = value_word(typed), filter(None, map(value_word, typed.split(",")))
            if word not in allowed and not all(piece in allowed for piece in pieces):
                message = f"{key} cannot be {typed[:60]!r} in this domain"
                listed = ", ".join(islice(allowed.values(), MAX_LISTED))
                hint = f"use one that its {STRUCTURE} allows: {listed}{', …' * (len(allowed) > MAX_LISTED)}"
                guess = partial(closest, word, allowed.values())
                yield Violation("schema", _line(page, key), message, hint, f"{key}: {word}", guess)


def _misplaced(page: Page, tier: str) -> tuple[str, ...]:
    wrong = {
        "type": fields.word(page, "type") in fields.TEMPORAL_TYPES,
        "status": fields.word(page, "status") == "draft",
    }
    return tuple(key for key, is_wrong in wrong.items() if is_wrong and tier == "durable")


def _line(page: Page, key: str) -> int:
    return page.property_lines.get(fields.key_as_written(page, key), 1)


def missing_properties(keys: list[str], line: int) -> Violation:
    """Return one violation for these missing properties."""
    *others, last = map(repr, keys)
    for_agent = "" if others else "give it when you create the page, or set it with `set_frontmatter_field`"
    if others:
        message = f"the properties {', '.join(others)} and {last} are missing"
        hint = "add them, with `vault set PAGE KEY VALUE` or in Obsidian"
    else:
        message = f"the property {last} is missing"
        hint = f"add it, with `vault set PAGE {keys[0]} VALUE` or in Obsidian"
    return Violation("schema", line, message, hint, keys[0], agent_hint=for_agent, absent=True)


def _unknown_values(page: Page, wanted: Schema, excused: tuple[str, ...]) -> Iterator[Violation]:
    for key, allowed in {"sensitivity": fields.SENSITIVITIES, **wanted.values}.items():
        word = fields.word(page, key)
        if word and key not in excused and word not in map(fields.as_word, allowed):
            message = f"{key} cannot be {fields.text(page, key)[:60]!r}"
            hint = f"use one of: {', '.join(allowed)}"
            yield Violation("schema", _line(page, key), message, hint, key, partial(closest, word, allowed))


def _wrong_kinds(page: Page) -> Iterator[Violation]:
    for key in DATES:
        if fields.has(page, key) and read_date(fields.value(page, key)) is None:
            message = f"{key} is not a date, or could be read as two"
            yield Violation("schema", _line(page, key), message, "write it as YYYY-MM-DD", key)
    if isinstance(fields.value(page, "description"), dict):
        line = _line(page, "description")
        yield Violation("schema", line, "description is not text", "put it in quotes", "description")
    if fields.has(page, "completeness") and not fields.has_score(page):
        line = _line(page, "completeness")
        yield Violation(
            "schema", line, "completeness is not a number from 0 to 1", "correct it", "completeness"
        )


def containment(view: View, path: str) -> Iterator[Violation]:
    """Report a draft or a time-bound page, such as a meeting, in a durable folder."""
    if not view.is_knowledge(path):
        return
    folders = view.settings.folders
    for_agent = "keep it out of the durable folders: send it as a draft, and leave it in intake"
    page = Page() if view.adoption(path) else view.page(path)
    if kind := fields.temporal_kind(path, page):
        line = 1 if is_daily_note(path) else _line(page, "type")
        hint = f"move it to {folders.journal}/ or {folders.review}/"
        message = f"this is temporal ({kind}), not durable knowledge"
        yield Violation("containment", line, message, hint, "type", agent_hint=for_agent)
    if fields.word(page, "status") == "draft":
        hint = f"move it to {folders.intake}/, or set `status: final`"
        line, message = _line(page, "status"), "a draft is in a durable folder"
        yield Violation("containment", line, message, hint, "status", agent_hint=for_agent)
