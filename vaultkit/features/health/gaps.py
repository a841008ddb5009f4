"""Filing an observation for each name that is often linked and has no page."""

import datetime
import re

from vaultkit.checks.intake import all_observations, new_observation, observation_status
from vaultkit.checks.lookup import NameIndex
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown, sanitize_value
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.names import slug
from vaultkit.markdown.paths import conflict_original, fold, is_daily_note, is_hub, stem_of
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import private_names
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.names import add_page

OFTEN = 3  # pages that link to a name
MOST_GAPS = 10  # that wait at one time
MAX_NAME = 100
FILER = "doctor"
_ATTACHMENT = re.compile(r"\.(?=\d?[a-z])[a-z\d]{2,6}\Z", re.IGNORECASE)


def file_gaps(changeset: Changeset) -> None:
    """Record an observation for each of the most linked missing pages, and archive those now filled.

    The limit counts pending observations, so a second run adds none.
    """
    view, names = changeset.view, _names(changeset.view)
    filed = {
        path: name
        for path in all_observations(view)
        if (name := fields.text(view.page(path), "missing_page"))
    }
    for path, name in filed.items():
        if observation_status(view, path) == "pending" and _is_taken(view, names, name):
            changeset.set_property(path, "status", "archived")
    room = MOST_GAPS - sum(observation_status(changeset.view, path) == "pending" for path in filed)
    if room <= 0:
        return
    known = set(map(fold, filed.values()))
    gaps = [
        (name, count)
        for name, count in _wanted(view)
        if fold(name) not in known and not _is_taken(view, names, name)
    ]
    today = datetime.date.today().isoformat()
    for name, count in gaps[:room]:
        properties = new_observation("gap", today, FILER) | {"missing_page": name}
        data = compose(properties, f"{count} pages link to “{escape_markdown(name)}”, which has no page.\n")
        add_page(changeset, view.settings.folders.observations, slug(f"{today} gap {name}"), data)


def _names(view: View) -> NameIndex:
    return NameIndex(view, (path for path in view.paths() if view.settings.tier(path) != "observation"))


def _is_taken(view: View, names: NameIndex, name: str) -> bool:
    """Whether a page has the name. A link to `Sen no Rikyū` is broken, yet `sen-no-rikyu.md` is that page."""
    return bool(view.resolver.resolve(name, "") or names.named(name))


def _wanted(view: View) -> list[tuple[str, int]]:
    """Return each often-linked name that has no page, with its number of linking pages, highest first."""
    as_written: dict[str, str] = {}
    linking: dict[str, set[str]] = {}
    for path in view.pages():
        if view.settings.tier(path) in ("template", "review", "observation", "agent") or is_hub(path):
            continue
        for link, target in view.links(path):
            if target is None and link.place in ("body", "property") and not link.embed:
                name = stem_of(link.target).strip()
                is_shared = view.is_shared(path) and not private_names(view, path, link.target)
                if is_shared and not conflict_original(path):
                    as_written.setdefault(fold(name), name)
                    linking.setdefault(fold(name), set()).add(path)
    often = [(as_written[key], len(paths)) for key, paths in sorted(linking.items()) if len(paths) >= OFTEN]
    return sorted((one for one in often if _could_be_a_page(one[0])), key=lambda one: -one[1])


def _could_be_a_page(name: str) -> bool:
    """Whether a name could be a page's title: not a date, an attachment or a secret."""
    return (
        len(name) <= MAX_NAME
        and any(map(str.isalpha, name))
        and name == redact(name) == sanitize_value(name)
        and not (is_daily_note(name) or _ATTACHMENT.search(name))
    )
