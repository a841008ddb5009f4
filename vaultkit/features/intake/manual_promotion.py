"""Promotion by hand takes a page one step up: an observation to a draft, and a draft to the atlas."""

from functools import partial

from vaultkit.checks.intake import find_observation, observation_status
from vaultkit.errors import RefusedError
from vaultkit.features.intake.adding import MAX_NAME_CHARACTERS
from vaultkit.markdown import fields
from vaultkit.markdown.editing.inert import escape_markdown
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.model import Value
from vaultkit.markdown.names import title_name
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL
from vaultkit.markdown.titles import is_generated
from vaultkit.privacy.redaction import names_private
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moves import moved_link
from vaultkit.writer.names import add_page, file_stem
from vaultkit.writer.operations import editable
from vaultkit.writer.promotion import plan_promotion, refuse_conflict_markers

NOT_CARRIED = ("type", "status", "category", "observed", "missing_page", "description")


def promote(manager: TransactionManager, name: str, as_type: str | None) -> Result:
    with manager.begin("promote") as changeset:
        if observation := find_observation(changeset.view, name):
            _make_draft(changeset, editable(changeset, observation), fields.as_word(as_type or "idea"))
        else:
            plan_promotion(changeset, name, as_type)
    return changeset.result


def _make_draft(changeset: Changeset, path: str, kind: str) -> None:
    """The draft has no description, so triage holds it until someone has worked on it."""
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
        properties[fields.spelling(page, "sensitivity")] = "confidential"
    if missing := fields.text(page, "missing_page"):
        if taken := view.resolver.resolve(missing, ""):
            raise RefusedError(f"{taken} fills that gap already; archive the observation")
        stem, body = (
            title_name(missing),
            f"# {escape_markdown(missing)}\n",
        )  # the name that the links wait for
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
