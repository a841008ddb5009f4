"""Observations: remarks about the vault itself, such as a gap or a contradiction."""

import datetime
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from vaultkit.checks.intake import (
    all_observations,
    new_observation,
    observation_status,
)
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.intake.adding import MAX_NAME_CHARACTERS
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.paragraphs import with_newlines
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.model import MAX_PAGE_BYTES, Value
from vaultkit.markdown.names import slug, title_name
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.titles import is_generated
from vaultkit.privacy.redaction import names_private
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_target
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moving.links import moved_link
from vaultkit.writer.names import add_page, file_stem
from vaultkit.writer.promotion import refuse_conflict_markers
from vaultkit.writer.untrusted import sanitize_page

NOT_CARRIED = ("type", "status", "category", "observed", "missing_page", "description")  # into a draft


class Observation(NamedTuple):
    """One row of the list of observations."""

    path: str
    status: str
    category: str
    observed: str | None
    agent: str
    summary: str


def observe(
    manager: TransactionManager, text: str, category: str, involves: Sequence[str], *, agent: str | None
) -> Result:
    with manager.begin("observe", agent=agent, needs_git=False) as changeset:
        view, today = changeset.view, datetime.date.today().isoformat()
        categories = view.settings.schemas["observation"].values["category"]
        if (category := fields.as_word(category)) not in categories:
            raise VaultError(f"{category!r} is not a category; use one of: {', '.join(categories)}")
        if problem := why_not_text(text.encode(errors="surrogatepass")):
            raise VaultError(f"line {problem.line} of the text: {problem.what}; correct it and try again")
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
        sanitize_page(
            changeset, add_page(changeset, view.settings.folders.observations, slug(f"{today} {words}"), data)
        )
        changeset.message = f"Observe a {category}"
    return changeset.result


def list_observations(view: View, status: str) -> list[Observation]:
    """Return the observations that have a status, or `all`, oldest first."""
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


def plan_draft(changeset: Changeset, path: str, kind: str) -> None:
    """Turn an observation into a draft. That has no description, so triage holds it until it is edited."""
    view, data = changeset.view, changeset.content(path)
    page, settings = view.page(path), view.settings
    if observation_status(view, path) == "promoted":
        raise RefusedError(f"{path} is promoted already; `vault log {path}` shows what became of it")
    refuse_conflict_markers(view, path)
    if kind not in (kinds := ("idea", *view.types)):
        raise RefusedError(f"{kind!r} is not a type for a draft; use one of: {', '.join(kinds)}")
    properties: dict[str, Value] = {"type": kind, "source": "observation", "status": "draft"}
    if fields.has(page, "observed"):
        properties["source_date"] = fields.value(page, "observed")
    own = read_frontmatter(data).properties
    properties |= {key: own[key] for key in own if key.lower() not in NOT_CARRIED and fields.has(page, key)}
    if view.is_private(path) and fields.secrecy(page) < CONFIDENTIAL:
        properties[fields.key_as_written(page, "sensitivity")] = "confidential"
    if missing := fields.text(page, "missing_page"):
        if taken := view.resolver.resolve(missing, ""):
            raise RefusedError(f"{taken} fills that gap already; archive the observation")
        stem = title_name(missing)  # the name that the links wait for
        body = f"# {escape_markdown(missing)}\n"
        properties["agent"] = changeset.actor.label
    else:
        words = fields.text(page, "title") or page.opening_heading or page.first_sentence
        if is_generated(stem := stem_of(path), words) and not names_private(view, path, words):
            stem = file_stem(settings, words[:MAX_NAME_CHARACTERS] or stem)
        body = data[read_frontmatter(data).body_start :].decode().replace("\r\n", "\n")
    draft = add_page(changeset, settings.folders.intake, stem, compose(properties, body))
    # The draft is one folder up, from where its relative links must lead to the same files.
    follow = partial(moved_link, view, changeset.view, {}, path, draft)
    changeset.edit(draft, partial(relink, change=follow, keep_words=True))
    changeset.merged[path] = draft
    changeset.set_property(path, "status", "promoted")
    changeset.message = f"Promote an observation to {draft}"
