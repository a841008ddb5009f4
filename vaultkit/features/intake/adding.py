"""`vault add`: saving text as a draft in the intake folder."""

from collections.abc import Mapping
from functools import partial

from vaultkit.checks.runner import errors
from vaultkit.checks.sources import may_cite_text
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.intake.gates import Gates
from vaultkit.features.intake.quotes import PAGE, link_source
from vaultkit.git.edits import Edit
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.properties import compose, set_property
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.namesakes import are_different_entities
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.secrets import redact
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.names import add_page, duplicates_of, file_stem
from vaultkit.writer.promotion import plan_promotion
from vaultkit.writer.reporting import warn
from vaultkit.writer.untrusted import sanitize_draft
from vaultkit.writer.validation import refusal_summary, refuse, validate_changes

MAX_NAME_CHARACTERS = 60  # of a file name that is taken from a sentence


def add(
    manager: TransactionManager,
    title: str,
    text: str,
    given: Mapping[str, Value],
    *,
    agent: str | None,
    force: bool,
) -> Result:
    """Write a draft. The text may be a whole page, whose own properties `given` overrides."""
    with manager.begin("add", agent=agent, needs_git=False) as changeset:
        properties = {key: value for key, value in given.items() if key != PAGE}
        data = as_draft(changeset.actor, text.encode(errors="surrogatepass"), title, properties)
        page = parse(data)
        name = fields.text(page, "title") or page.opening_heading or page.first_sentence[:MAX_NAME_CHARACTERS]
        if not name:
            raise VaultError("there is nothing to add; give a title, some text, or both")
        if not force:
            _refuse_duplicate(changeset, name, page)
        settings = changeset.view.settings
        path = add_page(changeset, settings.folders.intake, file_stem(settings, redact(name)), data)
        link_source(changeset, path, str(given.get(PAGE) or ""))
        sanitize_draft(changeset, path)
        for reason in reasons_to_hold(changeset, path, check_duplicates=force):
            warn(changeset, path, "held", f"triage will hold this draft: {reason}")
        changeset.message = f"Add the draft {name}"
    return changeset.result


def reasons_to_hold(changeset: Changeset, path: str, *, check_duplicates: bool = True) -> list[str]:
    """Return why triage would not promote a new draft, as far as its author may know."""
    view, data = changeset.view, changeset.content(path)
    gates = Gates(changeset.root, view, partial(changeset.actor.sees, view))
    reasons = [reason for _, reason in gates.failed(view, path, data, check_duplicates=check_duplicates)]
    trial = Changeset(
        changeset.root, changeset.repository, view, changeset.actor, {path: Edit(path, None, data)}
    )
    try:
        if changeset.actor.sees(view, path):  # an agent cannot read a draft that it marks as private
            plan_promotion(trial, path)
            refuse(errors(validate_changes(trial)))
    except RefusedError as error:
        reasons.append(refusal_summary(error))
    if may_cite_text(view.page(path)):
        from vaultkit.features.intake.evidence_gate import explained, failing_at_once

        reasons += map(explained, failing_at_once(changeset, path))
    return list(filter(None, reasons))


def as_draft(actor: Actor, data: bytes, title: str, given: Mapping[str, Value]) -> bytes:
    """Return the text as a draft page, with its heading and the given and default properties."""
    if problem := why_not_text(data) or read_frontmatter(data).error:
        raise VaultError(f"line {problem.line} of the text: {problem.what}; correct it and try again")
    own = read_frontmatter(data)
    body = data[own.body_start :].decode().replace("\r\n", "\n").strip("\n")
    if title.strip() and parse(data).opening_heading != title.strip():
        body = f"# {escape_markdown(title)}\n\n{body}".rstrip("\n")
    if own.properties and actor.is_owner:  # the owner's own block stays as it was typed
        draft = data[: own.body_start].replace(b"\r\n", b"\n").rstrip(b"\n") + f"\n{body}\n".encode()
    else:
        draft = compose(own.properties, f"{body}\n")
    page = parse(draft)
    usual: dict[str, Value] = {"status": "draft", "agent": actor.label}
    if actor.is_owner:
        usual = {"source": "manual", **usual}
    wanted: dict[str, Value] = {key: value for key, value in given.items() if value}
    wanted |= {key: value for key, value in usual.items() if key not in wanted and not fields.has(page, key)}
    for key, value in wanted.items():
        draft = set_property(draft, fields.key_as_written(page, key), value)
    return draft


def _refuse_duplicate(changeset: Changeset, name: str, page: Page) -> None:
    view = changeset.view
    alike = duplicates_of(changeset.actor, view, [name, *fields.aliases(page)])
    if existing := [one for one in alike if not are_different_entities(name, page, one, view.page(one))]:
        raise RefusedError(
            f"{existing[0]} already covers {name!r}. Enrich that page or, if this is something else,",
            code="duplicate",
            hint="add it with --force",
        )
