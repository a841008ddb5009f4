"""Observations: writing and listing them, and filing one for an often linked name that has no page."""

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.intake.adding import MAX_NAME_CHARACTERS
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.drafting import with_newlines
from vaultkit.markdown.editing.inert import defused_value, escape_markdown
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.model import MAX_PAGE_BYTES, Value
from vaultkit.markdown.names import slug
from vaultkit.markdown.paths import conflict_original, fold, is_daily_note, is_hub, stem_of, without_md
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import private_names
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_target
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.names import NameIndex, add_page
from vaultkit.writer.untrusted import defuse_page

OFTEN = 3  # pages that link to a name
MOST_GAPS = 10  # that wait at one time
MAX_NAME = 100
FILER = "doctor"

_ATTACHMENT = re.compile(r"\.(?=\d?[a-z])[a-z\d]{2,6}\Z", re.IGNORECASE)


class Observation(NamedTuple):
    path: str
    status: str
    category: str
    observed: str | None
    agent: str
    summary: str


def observe(
    manager: TransactionManager, text: str, category: str, involves: Sequence[str], *, agent: str | None
) -> Result:
    """Write down a remark about the vault itself."""
    with manager.begin("observe", agent=agent, needs_git=False) as changeset:
        view, today = changeset.view, datetime.date.today().isoformat()
        categories = view.settings.schemas["observation"].values["category"]
        if (category := fields.as_word(category)) not in categories:
            raise VaultError(f"{category!r} is not a category; use one of: {', '.join(categories)}")
        if flaw := why_not_text(text.encode(errors="surrogatepass")):
            raise VaultError(f"line {flaw.line} of the text: {flaw.what}; correct it and try again")
        if not (body := with_newlines(text).strip("\n").rstrip()):
            raise VaultError("there is nothing to observe; give some text")
        properties = _pending(category, today, changeset.actor.label)
        if pages := [changeset.actor.find(view, name) for name in involves]:
            properties["involves"] = [f"[[{link_target(view, path, '', 'shortest')}]]" for path in pages]
        words = redact(text)[:MAX_NAME_CHARACTERS]
        if any(map(view.is_private, pages)):
            raise RefusedError("an observation is shared and committed, so it cannot involve a private page")
        data = compose(properties, f"{body}\n")
        if len(data) > MAX_PAGE_BYTES:
            raise VaultError("the observation is over 5 MB; shorten it")
        defuse_page(
            changeset, add_page(changeset, view.settings.folders.observations, slug(f"{today} {words}"), data)
        )
        changeset.message = f"Observe a {category}"
    return changeset.result


def _pending(category: str, day: str, agent: str) -> dict[str, Value]:
    return {"type": "observation", "category": category, "observed": day, "agent": agent, "status": "pending"}


def status_of(view: View, path: str) -> str:
    """Whatever has not been promoted or archived still waits."""
    status = fields.word(view.page(path), "status")
    return status if status in ("promoted", "archived") else "pending"


def _all(view: View) -> list[str]:
    return [path for path in view.pages("observation") if not conflict_original(path)]


def waiting(view: View) -> list[str]:
    return [path for path in _all(view) if status_of(view, path) == "pending"]


def observation_named(view: View, name: str) -> str | None:
    """The observation that is meant by a path or, since no wikilink leads to one, by its file's name."""
    if path := view.find(name):
        return path if view.settings.tier(path) == "observation" else None
    return next((path for path in _all(view) if fold(stem_of(path)) == fold(without_md(name))), None)


def list_observations(view: View, status: str) -> list[Observation]:
    """Those with a status, or `all`, oldest first."""
    if (status := fields.as_word(status)) not in (known := ("pending", "promoted", "archived", "all")):
        raise VaultError(f"{status!r} is not a status of observations; use one of: {', '.join(known)}")
    found = (_observation(view, path) for path in _all(view) if status in ("all", status_of(view, path)))
    return sorted(found, key=lambda one: one.observed or "")


def _observation(view: View, path: str) -> Observation:
    page = view.page(path)
    day = read_date(fields.value(page, "observed"))
    return Observation(
        path,
        status_of(view, path),
        fields.word(page, "category"),
        day.isoformat() if day else None,
        fields.text(page, "agent"),
        redact(fields.description(page) or fields.title(path, page)),
    )


def file_gaps(changeset: Changeset) -> None:
    """Archive the gaps that were filled, and observe the most wanted names.

    The cap is on the gaps that wait, so a second run adds none.
    """
    view, names = changeset.view, _names(changeset.view)
    filed = {path: name for path in _all(view) if (name := fields.text(view.page(path), "missing_page"))}
    for path, name in filed.items():
        if status_of(view, path) == "pending" and _is_taken(view, names, name):
            changeset.set_property(path, "status", "archived")
    room = MOST_GAPS - sum(status_of(changeset.view, path) == "pending" for path in filed)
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
        properties = _pending("gap", today, FILER) | {"missing_page": name}
        data = compose(properties, f"{count} pages link to “{escape_markdown(name)}”, which has no page.\n")
        add_page(changeset, view.settings.folders.observations, slug(f"{today} gap {name}"), data)


def _names(view: View) -> NameIndex:
    return NameIndex(view, (path for path in view.paths() if view.settings.tier(path) != "observation"))


def _is_taken(view: View, names: NameIndex, name: str) -> bool:
    """Whether a page has the name. A link to `Sen no Rikyū` is broken, yet `sen-no-rikyu.md` is that page."""
    return bool(view.resolver.resolve(name, "") or names.named(name))


def _wanted(view: View) -> list[tuple[str, int]]:
    """Each name that has no page and is often linked, with the number of pages that do, most first."""
    spelled: dict[str, str] = {}
    linking: dict[str, set[str]] = {}
    for path in view.pages():
        if view.settings.tier(path) in ("template", "review", "observation", "agent") or is_hub(path):
            continue
        for link, target in view.links(path):
            if target is None and link.place in ("body", "property") and not link.embed:
                name = stem_of(link.target).strip()
                is_shared = view.is_shared(path) and not private_names(view, path, link.target)
                if is_shared and not conflict_original(path):
                    spelled.setdefault(fold(name), name)
                    linking.setdefault(fold(name), set()).add(path)
    often = [(spelled[key], len(paths)) for key, paths in sorted(linking.items()) if len(paths) >= OFTEN]
    return sorted((one for one in often if _could_be_a_page(one[0])), key=lambda one: -one[1])


def _could_be_a_page(name: str) -> bool:
    """Not a day, an attachment or a secret."""
    return (
        len(name) <= MAX_NAME
        and any(map(str.isalpha, name))
        and name == redact(name) == defused_value(name)
        and not (is_daily_note(name) or _ATTACHMENT.search(name))
    )
