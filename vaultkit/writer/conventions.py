"""Making a new page like the adopted ones of its type: their folder, file names and properties."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from vaultkit.checks.adoption import adoption_of, conditions_met, is_adoptable, stored_condition
from vaultkit.checks.view import View
from vaultkit.config import OWNER, Settings, inside
from vaultkit.markdown import fields
from vaultkit.markdown.conditions import Comparison
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.names import naming_of
from vaultkit.markdown.paths import folder_of, in_private_folder, stem_of
from vaultkit.privacy.redaction import names_private

MAX_PEERS = 200  # enough to show what is usual

_CREATED = re.compile(r"(?i)(?:date[ _-]?)?(?:created|added)(?:[ _-]?(?:at|on|date))?|creation[ _-]?date")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Conventions(NamedTuple):
    """What a new page needs in order to join some adopted pages."""

    folder: str
    naming: str
    has_heading: bool  # whether they repeat their name as a heading
    properties: dict[str, Value]  # to set


def conventions_for(view: View, page: Page, kind: str) -> Conventions | None:
    """Return the conventions of the adoption that a new page joins. None unless just one fits."""
    settings = view.settings
    places = [
        *(("", where) for where, how in settings.adopted_where.items() if how.type == kind),
        *((folder, "") for folder, how in settings.adopted.items() if how.type == kind),
    ]
    met = conditions_met(settings, "", page) if places else []
    has_url, fitting = fields.has(page, "source_url"), []
    for folder, where in [place for place in places if place[1] in met][:1] or places:
        peers = _peers(view, folder, where)
        if (peers or folder) and (found := _joining(view, page, kind, peers, folder, where)):
            is_alike = _most(fields.has(view.page(peer), "source_url") == has_url for peer in peers)
            fitting.append((found, is_alike))
    best = [found for found, is_alike in fitting if is_alike or len(fitting) == 1]
    return best[0] if len(best) == 1 else None


def routing_keys(settings: Settings, page: Page) -> list[str]:
    """Return a draft's properties that only steer triage, and that an adopted page does without."""
    routing = {"type": (*settings.types, "idea"), "status": ("draft",), "source": (OWNER,), "agent": (OWNER,)}
    return [fields.key_as_written(page, key) for key in routing if fields.word(page, key) in routing[key]]


def _most(answers: Iterable[object]) -> bool:
    counts = Counter(map(bool, answers))
    return counts[True] > counts[False]


def _peers(view: View, folder: str, where: str) -> list[str]:
    """Return a sample of the shared pages that a folder or a condition adopts."""
    by_condition = view.adopted_where
    if where:
        paths = [path for path in by_condition if by_condition[path] == where]
    else:
        paths = sorted(path for path in view.files if inside(path, folder) and path not in by_condition)
    view.load(sample := paths[:: len(paths) // MAX_PEERS + 1])
    return [path for path in sample if view.is_knowledge(path) and view.is_shared(path)]


def _joining(
    view: View, page: Page, kind: str, peers: Sequence[str], folder: str, where: str
) -> Conventions | None:
    """Work out how a page joins its peers. None if no properties would give it their type."""
    settings, pages = view.settings, list(map(view.page, peers))
    folder = folder or Counter(map(folder_of, peers)).most_common(1)[0][0]
    path = f"{folder}/new.md".removeprefix("/")
    needless = routing_keys(settings, page)
    page = page._replace(properties={k: v for k, v in page.properties.items() if k not in needless})

    def is_adopted() -> bool:
        how = adoption_of(settings, path, page)
        return bool(how and how.type == kind and (not where or where in conditions_met(settings, path, page)))

    added: dict[str, Value] = {}
    for term in stored_condition(where).terms() if where else ():
        if not is_adopted() and (value := _value_for(term, page, pages)) is not None:
            key = fields.key_as_written(page, fields.key_as_written(pages[0], term.key))
            added[key] = value
            page = page._replace(properties={**page.properties, key: value})
            page = page._replace(tags=(*page.tags, *fields.texts(page, "tags")))
    is_open = is_adoptable(settings, path) and not in_private_folder(path)
    if not (is_open and is_adopted()) or names_private(view, path, str(added)):
        return None
    added |= {key: value for key, value in _usual_properties(pages, kind) if not fields.has(page, key)}
    naming = naming_of(map(stem_of, peers)) or settings.naming
    return Conventions(folder, naming, not _most(not one.opening_heading for one in pages), added)


def _value_for(term: Comparison, page: Page, peers: Sequence[Page]) -> Value:
    """Return the value with which a page meets the term, as its peers write it. None if there is none."""
    if term.negated or term.sign not in ("", "=", "contains"):
        return None
    matches: Callable[[str], object] = term.matches if term.sign else lambda item: item == "True"
    items = Counter(item for peer in peers for item in fields.texts(peer, term.key) if matches(item))
    own, is_tag = fields.texts(page, term.key), term.key.lower() == "tags"
    if any(map(matches, own)) or not (items or is_tag):
        return None
    if is_tag and term.sign == "=":  # not one below it, which would say more
        return [*own, term.value.removeprefix("#")]
    item = next(
        (item for item, count in items.most_common(1) if term.sign == "=" or count * 2 > items.total()), None
    )
    if item is None:  # each has a value of its own
        return None
    values = [fields.value(peer, term.key) for peer in peers]
    if _most(isinstance(value, list) for value in values if value):
        return [*own, item]
    return None if own else next((value for value in values if str(value).strip() == item), item)


def _usual_properties(peers: Sequence[Page], kind: str) -> Iterator[tuple[str, Value]]:
    """Yield the type and the day of creation, if most peers state theirs. Other values are theirs alone."""
    if _most(fields.word(peer, "type") == kind for peer in peers):
        yield "type", kind
    for key in sorted({key for peer in peers for key in peer.properties if _CREATED.fullmatch(key)}):
        if _most(_DAY.fullmatch(str(peer.properties.get(key))) for peer in peers):
            yield key, datetime.date.today().isoformat()
