"""Joining the properties of two pages. No value or comment is lost, and a disagreement is reported."""

import datetime
from collections.abc import Callable
from functools import partial

from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.merging.comments import property_comments, with_comments
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold, stem_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.titles import is_generated
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.reporting import SET_ASIDE, quoted, warn

PREFIX = "merged_"  # before the key of a value that the kept page cannot take as its own

# These say how a page was made or who may read it, so one page's would be untrue of another's text.
_NEVER_COPIED = ("agent", "superseded_by", "last_verified", "source_status", "publish", "dg-publish", "share")
_SOURCES = ("source", "source_url", "url")
_ORIGINS = (*_SOURCES, "source_date", "source_status", "agent", "promoted_from", "promoted_date")
# These describe the page and not its subject, so a newer draft is no reason to change them.
_OF_THE_PAGE = (
    *_ORIGINS,
    "type",
    "status",
    "description",
    "sensitivity",
    "created",
    "date",
    "id",
    "permalink",
)
_DATED_BY = (f"{PREFIX}source_date", "last_verified", "updated", "modified")


def join_properties(changeset: Changeset, keep: str, duplicate: str, data: bytes, kept_data: bytes) -> None:
    """Add the properties in `data` to the kept page. `kept_data` is that page before the merge."""
    other = parse(data)
    _join_names(changeset, keep, duplicate, other)
    is_newer = _is_newer(other, kept_data)
    origins = []
    for key in other.properties:
        if _is_new_value(_reparsed(changeset, keep), other, key) and _join_value(
            changeset, keep, other, key, is_newer
        ):
            origins.append(f"`{PREFIX}{key}`")
    if origins:
        warn(changeset, keep, SET_ASIDE, f"the duplicate's origin is kept as {', '.join(origins)}")
    comments = [*property_comments(kept_data), *property_comments(data)]
    changeset.edit(keep, partial(with_comments, comments=comments))


def _reparsed(changeset: Changeset, path: str) -> Page:
    """Return the page with its properties parsed again, since the index forgets which had no quotes."""
    return changeset.view.page(path)._replace(properties=read_frontmatter(changeset.content(path)).properties)


def _is_newer(other: Page, kept_data: bytes) -> bool:
    """Whether the duplicate's source is later than every date that the kept page gives for its own."""
    own, day = parse(kept_data), read_date(fields.value(other, "source_date"))
    origin = "source_date" if read_date(fields.value(own, "source_date")) else "promoted_date"
    dates = [text for key in (origin, *_DATED_BY) for text in fields.texts(own, key)]
    known = [*filter(None, map(read_date, [*dates, *(entry.date for entry in layout(kept_data).entries)]))]
    return bool(day and known and max(known) < day <= datetime.date.today())


def _join_names(changeset: Changeset, keep: str, duplicate: str, other: Page) -> None:
    own, title, stem = _reparsed(changeset, keep), fields.title(duplicate, other), stem_of(duplicate)
    aliases = [title, *_names(other, "aliases")]
    known = map(name_key, [*fields.names(keep, own), *map(str, aliases)])
    if name_key(stem).rstrip("0123456789 ") not in set(known) | {""} and not is_generated(stem, title):
        aliases.append(stem)
    for key, more in {
        "aliases": [alias for alias in aliases if fold(str(alias)) != fold(fields.title(keep, own))],
        "tags": _names(other, "tags"),
    }.items():
        held = _names(own, key)
        if (union := _union(held, more, partial(_name_key, key))) != held:
            changeset.set_property(keep, key, union)


def _names(page: Page, key: str) -> list[Value]:
    """Return the aliases or tags as written. A single string is split, a list's item never."""
    held = fields.value(page, key)
    if not isinstance(held, str):
        return _items(held)
    return [*(fields.aliases(page) if key == "aliases" else held.replace(",", " ").split())]


def _name_key(key: str, name: Value) -> str:
    return fold(str(name).strip().lstrip("#" if key == "tags" else ""))


def _is_new_value(own: Page, other: Page, key: str) -> bool:
    """Whether the duplicate's property has a value that the kept page lacks, and that is not derived."""
    name, word = key.lower(), fields.word(other, key)
    if name in ("type", "status", "sensitivity") and word == fields.word(own, key):
        return False
    if not word or name in ("aliases", "tags", "title") or (name, word) == ("status", "draft"):
        return False
    is_score = name == "completeness" and fields.has_score(other)
    return not is_score and other.properties[key] != fields.value(own, key)


def _join_value(changeset: Changeset, keep: str, other: Page, key: str, is_newer: bool) -> bool:
    """Merge one property. Return True if it was set aside, unreported, as the duplicate's origin."""
    own, name = _reparsed(changeset, keep), key.lower()
    held, value, aside = fields.value(own, key), other.properties[key], PREFIX + key
    is_foreign = _speaks_for_page(name, own, other)
    if not is_foreign and not fields.texts(own, key):
        changeset.set_property(keep, key, value)
    elif name.startswith(PREFIX) or (not is_foreign and isinstance(held, list) and isinstance(value, list)):
        changeset.set_property(keep, key, _union(held, value))
    elif is_newer and not is_foreign and name not in _OF_THE_PAGE:
        _set_aside(changeset, keep, own, aside, held)
        changeset.set_property(keep, key, value)
        message = f"`{key}` is now {quoted(other, key)}, from the newer source"
        warn(changeset, keep, SET_ASIDE, f"{message}; {quoted(own, key)} is kept as `{aside}`")
    else:
        _set_aside(changeset, keep, own, aside, value)
        if name in _ORIGINS:
            return True
        stays = f"stays {quoted(own, key)}" if fields.texts(own, key) else "stays unset"
        warn(
            changeset,
            keep,
            SET_ASIDE,
            f"`{key}` {stays}; the duplicate's {quoted(other, key)} is kept as `{aside}`",
        )
    return False


def _set_aside(changeset: Changeset, keep: str, own: Page, key: str, value: Value) -> None:
    earlier = fields.value(own, key)
    changeset.set_property(keep, key, value if earlier in (None, value) else _union(earlier, value))


def _speaks_for_page(key: str, own: Page, other: Page) -> bool:
    """Whether copying this property would misdescribe the kept page's own text."""
    if key == "sensitivity":
        return fields.secrecy(other) < fields.secrecy(own)
    if key == "status":
        return fields.word(other, key) in fields.RETIRED
    return key in _NEVER_COPIED or (key in _SOURCES and fields.word(own, "type") == "reference")


def _union(held: Value, more: Value, identity: Callable[[Value], str] = repr) -> list[Value]:
    """Return the items of `held`, followed by those of `more` that it lacks."""
    known = set(map(identity, _items(held)))
    new = {identity(item): item for item in _items(more) if item not in (None, "")}
    return [*_items(held), *(item for name, item in new.items() if name not in known)]


def _items(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [] if value is None else [value]
