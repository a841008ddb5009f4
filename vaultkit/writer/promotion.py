"""Promotion: turning a draft into a durable page, in one commit."""

import datetime
import posixpath
import re
from functools import partial
from itertools import takewhile

from vaultkit.checks.adoption import draft_type
from vaultkit.checks.index_terms import anchor_term
from vaultkit.checks.properties import is_own_status
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.disk.files import blob_id
from vaultkit.disk.machine import Grant
from vaultkit.errors import RefusedError
from vaultkit.git import history
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.git.undone import INPUT
from vaultkit.markdown import fields
from vaultkit.markdown.editing.citations import cite
from vaultkit.markdown.editing.properties import unset_property
from vaultkit.markdown.editing.sources import draft_source
from vaultkit.markdown.merging.comments import property_comments, with_comments
from vaultkit.markdown.names import slug, title_name
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import conflict_original, fold, in_private_folder, name_of, stem_of
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.templates import is_placeholder
from vaultkit.markdown.titles import is_generated
from vaultkit.privacy.redaction import names_private
from vaultkit.writer.access import may_propose
from vaultkit.writer.captured_links import without_captured_links
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.conventions import Conventions, conventions_for, routing_keys
from vaultkit.writer.linking import source_citation
from vaultkit.writer.moving.links import move_files
from vaultkit.writer.names import file_stem, free_path, unused_path
from vaultkit.writer.operations import editable
from vaultkit.writer.reporting import SET_ASIDE, replace_value, warn
from vaultkit.writer.type_folders import folder_for_type
from vaultkit.writer.unlisting import unlist_draft

_IMPORT = "import"  # the `agent` of a page that vaultkit fetched itself
_LEAVING = ("promote", "merge", "discard")  # after these, a file at the same path is another draft
_VOUCHING = ("verify", "set_frontmatter_field")


def plan_promotion(changeset: Changeset, name: str, as_type: str | None = None) -> str:
    """Add a draft's promotion to a changeset, and return the page's new path."""
    path = editable(changeset, name)
    page, settings = changeset.view.page(path), changeset.view.settings
    if changeset.view.tier(path) == "durable":
        raise RefusedError(f"{path} is durable already")
    if in_private_folder(path):
        raise RefusedError(
            f"{path} is private; to share it, first `vault mv` it to {settings.folders.intake}/"
        )
    if conflict_original(path):
        raise RefusedError(f"{path} is a conflict copy; merge it into its original first")
    refuse_conflict_markers(changeset.view, path)
    kind = _type_for(changeset.view, path, as_type)
    usual = conventions_for(changeset.view, page, kind)
    is_generated_draft = bool(usual) and _was_generated(changeset, path)
    stem = promoted_stem(changeset.view, path, usual.naming if usual else "", respell=is_generated_draft)
    if usual and not may_propose(Grant(), settings, posixpath.join(usual.folder, f"{stem}.md")):
        usual = None  # among the owner's notes, a page of this name would instruct agents
    folder = usual.folder if usual else folder_for_type(changeset.view, kind)
    destination = _destination(changeset, path, folder, stem)

    changeset.message = f"Promote {name_of(path)} to {destination}"
    changeset.trailers[AGENT] = fields.text(page, "agent")[:64] or changeset.actor.label
    changeset.trailers[INPUT] = blob_id(changeset.content(path))
    unlist_draft(changeset, path)
    rename_verification_claims(changeset, path, reported_at=path)
    if not usual:
        make_durable(changeset, path, kind)
    if not fields.has(page, "source"):
        changeset.set_property(path, "source", fields.text(page, "agent")[:64] or OWNER)
    if usual:
        _follow(changeset, path, usual)
        if is_generated_draft and not usual.has_heading:
            _drop_heading(changeset, path, stem_of(destination))
    _set(changeset, path, "promoted_from", path)
    _set(changeset, path, "promoted_date", datetime.date.today().isoformat())
    _cite(changeset, path, kind)
    move_files(
        changeset, {path: destination}, before=without_captured_links(changeset.view, path), keep_words=True
    )
    changeset.enriched.add(destination)
    return destination


def refuse_conflict_markers(view: View, path: str) -> None:
    if line := view.page(path).conflict_marker:
        raise RefusedError(f"{path} holds git's conflict markers at line {line}; keep one side first")


def promoted_stem(view: View, path: str, naming: str = "", *, respell: bool = False) -> str:
    """Return a draft's file name after promotion: its own or, if that was generated, its title.

    With `respell`, a name that was made from the title counts as generated.

    A title that is private, or names a private page, is not used: it would appear in other pages' links.
    """
    page, stem = view.page(path), stem_of(path)
    title = fields.stated_title(path, page)
    agents = {fields.text(page, "agent"), *view.settings.trusted_agents} - {"", OWNER}
    is_replaced = is_generated(stem, title, agents) or (respell and stem in (slug(title), title_name(title)))
    if not is_replaced or not any(map(str.isalnum, title)) or is_placeholder(title):
        return stem
    is_secret = view.is_private(path) or names_private(view, path, title)
    return stem if is_secret else file_stem(view.settings, title, naming)


def _was_generated(changeset: Changeset, path: str) -> bool:
    """Whether an agent or a command wrote the draft's file name and heading, and not a person."""
    if fields.word(changeset.view.page(path), "agent") not in ("", OWNER):
        return True
    commits = history.log(changeset.repository, path) if changeset.repository else ()
    operations = (one.trailers.get(OPERATION) for one in commits)
    return "add" in takewhile(lambda operation: operation not in (*_LEAVING, "move"), operations)


def _follow(changeset: Changeset, path: str, usual: Conventions) -> None:
    """Give a draft the properties of the adopted pages that it joins, in place of those that routed it."""
    for key in routing_keys(changeset.view.settings, changeset.view.page(path)):
        changeset.edit(path, partial(unset_property, key=key))
    for key, value in usual.properties.items():
        changeset.set_property(path, key, value)


def _drop_heading(changeset: Changeset, path: str, stem: str) -> None:
    """Remove an opening heading that only repeats the file's name, unless a link may lead to it."""
    view, data = changeset.view, changeset.content(path)
    if view.page(path).opening_heading != stem or any(view.having(anchor_term(path))):
        return
    start = read_frontmatter(data).body_start
    heading = re.compile(rb"\s*# %b[ \t]*(?:\r?\n|\Z)+" % re.escape(stem.encode())).match(data, start)
    if heading and all(link.target for link in view.page(path).links):
        changeset.write(path, data[:start] + data[heading.end() :])


def _destination(changeset: Changeset, path: str, folder: str, stem: str) -> str:
    if stem != stem_of(path):
        return unused_path(changeset, folder, stem, moving=path)
    destination = free_path(changeset, folder, stem)
    if stem_of(destination) != stem:
        destination = unused_path(changeset, folder, stem, moving=path)
        warn(changeset, path, "renamed", f"{folder}/ has a page of this name, so this one got a number")
    return destination


def _type_for(view: View, path: str, as_type: str | None) -> str:
    page, types = view.page(path), view.types
    if as_type is not None:
        if fields.as_word(as_type) not in types:
            raise RefusedError(f"{as_type!r} is not a durable type; use one of: {', '.join(types)}")
        return fields.as_word(as_type)
    likely = (
        draft_type(view.settings, path, page),
        "reference" if fields.source_url(page) else "concept",
        *types,
    )
    return next(kind for kind in likely if kind in types)


def make_durable(changeset: Changeset, path: str, kind: str) -> None:
    """Give a page what a durable one must have: a description, this type and a status."""
    page = changeset.view.page(path)
    if not fields.has(page, "description"):
        choices = filter(None, [page.first_sentence, fields.title(path, page)])
        shared = (words for words in choices if not names_private(changeset.view, path, words))
        changeset.set_property(path, "description", next(shared, stem_of(path)))
    _set(changeset, path, "type", kind)
    status, settings = fields.word(page, "status"), changeset.view.settings
    if status == "draft":
        changeset.set_property(path, "status", "final")
    elif is_own_status(settings, page):
        _set(changeset, path, "promoted_from", path)  # by which the checks know to allow it
    elif status not in map(fields.as_word, settings.schemas["durable"].values["status"]):
        _set(changeset, path, "status", "final")


def _set(changeset: Changeset, path: str, key: str, value: str) -> None:
    """Set a property, unless it has this value in another spelling. A replaced value is kept."""
    if not (own := fields.word(changeset.view.page(path), key)):
        changeset.set_property(path, key, value)
    elif own != fields.as_word(value):
        replace_value(changeset, path, key, value)


def _cite(changeset: Changeset, path: str, kind: str) -> None:
    page = changeset.view.page(path)
    if fields.is_own_note(page):
        return
    if not fields.is_covered(page, kind):
        if citation := source_citation(without_captured_links(changeset.view, path), path, page.properties):
            changeset.edit(path, partial(cite, citation=citation))
    elif (source := draft_source(page.properties)) and not source.verified:
        changeset.set_property(path, "source_status", "unverified")  # there is no citation to carry the mark


def rename_verification_claims(changeset: Changeset, path: str, reported_at: str) -> None:
    """Rename the properties by which an agent's draft claims to be verified, unless the owner set them."""
    page = changeset.view.page(path)
    agent = fold(fields.text(page, "agent"))
    claims = ["last_verified"] * fields.has(page, "last_verified")
    if isinstance(fields.value(page, "confidence"), int | float):  # `vault list` would take it for the score
        claims.append("confidence")
    if fields.word(page, "source_status") == "verified" and agent != _IMPORT:
        claims.append("source_status")
    is_agents_draft = agent not in ("", OWNER) and changeset.view.settings.tier(path) == "intake"
    if not (claims and is_agents_draft) or _owner_vouched(changeset, path):
        return
    comments = property_comments(changeset.content(path))
    for key in claims:
        changeset.set_property(path, original := fields.key_for_original(page, key), fields.value(page, key))
        changeset.edit(path, partial(unset_property, key=fields.key_as_written(page, key)))
        message = f"`{key}` is kept as `{original}`: an agent cannot vouch for its own draft"
        warn(changeset, reported_at, SET_ASIDE, message, "check the page, then run `vault verify PAGE`")
    changeset.edit(path, partial(with_comments, comments=comments))


def _owner_vouched(changeset: Changeset, path: str) -> bool:
    """Whether the owner verified the draft, or set a property that says so."""
    if not (repo := changeset.repository):
        return False
    commits = takewhile(lambda one: one.trailers.get(OPERATION) not in _LEAVING, history.log(repo, path))
    return any(
        _verification(edit.before) != _verification(edit.after)
        for one in commits
        if one.trailers.get(AGENT) == OWNER and one.trailers.get(OPERATION) in _VOUCHING
        for edit in history.edits_of(repo, one.id)
    )


def _verification(data: bytes | None) -> list[str]:
    page = parse(data or b"")
    return [fields.text(page, key) for key in ("last_verified", "source_status", "confidence")]
