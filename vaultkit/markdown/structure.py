"""Parsing a domain's schema from `_STRUCTURE.md`. Declarations are flat lists, which Obsidian can edit."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.markdown.model import Location, Page, Value
from vaultkit.markdown.names import why_not_portable
from vaultkit.markdown.paths import fold
from vaultkit.markdown.patterns import lazy_pattern

MAX_ITEMS = 100  # declarations in a structure, and items in `types` or `required`

_DECLARATION = lazy_pattern(r"(types)|(required|allowed)(?:[\s_-]+(.*))?", re.IGNORECASE)
_TYPE = lazy_pattern(r"[^./]{1,50}")


class Structure(NamedTuple):
    """A domain's schema: its page types, required properties and allowed values."""

    types: tuple[str, ...]  # beside the vault's
    required: Mapping[str, tuple[str, ...]]  # by type; "" is for every page
    allowed: Mapping[str, Mapping[str, str]]  # by property: each value as a word, and as it was typed
    faults: tuple[Location, ...]  # the declarations that count for nothing
    types_known: bool  # false if they could not be read


def read_structure(page: Page, vault_types: Collection[str]) -> Structure:
    """Parse a domain's schema. An invalid declaration is skipped, and listed in `faults`."""
    types: list[str] = []
    required: dict[str, tuple[str, ...]] = {}
    allowed: dict[str, dict[str, str]] = {}
    faults: list[Location] = []
    types_known = not page.unreadable
    declared = [match for key in page.properties if (match := _DECLARATION.fullmatch(key))]
    for number, match in enumerate(sorted(declared, key=lambda match: not match[1])):
        key, verb, subject = match[0], (match[1] or match[2]).lower(), match[3] or ""
        line = page.property_lines.get(key, 1)
        if number == MAX_ITEMS:
            faults.append(Location(line, f"a structure can have {MAX_ITEMS} declarations at most", "limit"))
            break
        items = _items(page.properties[key])
        known = (*vault_types, *types) if types_known else None
        if fault := _fault(verb, subject, items, known):
            faults.append(Location(line, f"{key[:60]} {fault}", key))
            types_known &= verb != "types"
        elif items and verb == "types":
            types += map(fields.as_word, items)
        elif items and verb == "required":
            required[fields.as_word(subject)] = tuple(items)
        elif items:
            allowed[subject] = {value_word(item): item for item in items}
    own = tuple(kind for kind in dict.fromkeys(types) if kind not in vault_types)
    return Structure(own, required, allowed, tuple(faults), types_known)


def value_word(typed: str) -> str:
    """Normalize a value for comparison: `[[Edo Period]]` and `#edo-period` are `edo-period`."""
    return fields.as_word(fold(typed.strip().strip("[]#").partition("|")[0]))


def _items(value: Value) -> list[str] | None:
    """Return the items of a list, or of `a, b`. None if it holds nested values."""
    held = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in held):
        return None
    return [word for item in held if item is not None and (word := str(item).strip())]


def _fault(verb: str, subject: str, items: list[str] | None, types: Collection[str] | None) -> str | None:
    if items is None:
        return "is not a plain list"
    if verb == "allowed":
        return None if subject else "names no property"
    if len(items) > MAX_ITEMS:
        return f"has more than {MAX_ITEMS} items"
    if verb == "types":
        return next(filter(None, map(_unfit_type, items)), None)
    unknown = subject and types is not None and fields.as_word(subject) not in types
    return "is about a type that neither `types` nor the vault has" if unknown else None


def _unfit_type(typed: str) -> str | None:
    kind = fields.as_word(typed)
    if kind in fields.TEMPORAL_TYPES:
        return f"holds {kind!r}, which is temporal and so has no place in a domain"
    if why_not_portable(kind) or not _TYPE.fullmatch(kind):
        return f"holds {typed[:60]!r}, which can't be a folder's name"
    return None
