"""Observations: writing and listing them, and filing one for an often linked name that has no page."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from vaultkit.checks.intake import all_observations, new_observation, observation_status, pending_observations
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.health.gaps import file_gaps as file_gaps
from vaultkit.features.intake.adding import MAX_NAME_CHARACTERS
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.drafting import with_newlines
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.model import MAX_PAGE_BYTES
from vaultkit.markdown.names import slug
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.secrets import redact
from vaultkit.writer.changeset import Result
from vaultkit.writer.linking import link_target
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.names import add_page
from vaultkit.writer.untrusted import defuse_page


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
        properties = new_observation(category, today, changeset.actor.label)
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


def list_observations(view: View, status: str) -> list[Observation]:
    """Those with a status, or `all`, oldest first."""
    if (status := fields.as_word(status)) not in (known := ("pending", "promoted", "archived", "all")):
        raise VaultError(f"{status!r} is not a status of observations; use one of: {', '.join(known)}")
    found = (
        _observation(view, path)
        for path in all_observations(view)
        if status in ("all", observation_status(view, path))
    )
    return sorted(found, key=lambda one: one.observed or "")


def _observation(view: View, path: str) -> Observation:
    page = view.page(path)
    day = read_date(fields.value(page, "observed"))
    return Observation(
        path,
        observation_status(view, path),
        fields.word(page, "category"),
        day.isoformat() if day else None,
        fields.text(page, "agent"),
        redact(fields.description(page) or fields.title(path, page)),
    )


waiting = pending_observations
