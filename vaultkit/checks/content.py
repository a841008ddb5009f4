"""Checks of a page's content: readability, secrets, personal data, timelines and citations."""

from collections.abc import Iterator

from vaultkit.checks import Violation
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.model import Location, Page
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.claims import STATUS_URL, TWEET
from vaultkit.markdown.reading.passages import sentences
from vaultkit.markdown.reading.yaml_repairs import REPAIRABLE


def unreadable(view: View, path: str) -> Iterator[Violation]:
    """Report a page that can't be parsed, and properties that are not read as they were meant."""
    page, fix = view.page(path), "run `vault check --fix`"
    # A template's properties are often not YAML until its placeholders are filled in.
    if not (page.unreadable or page.misread_values) or view.settings.tier(path) == "template":
        return
    if found := page.unreadable:
        remedy = fix if found.key == REPAIRABLE else "fix it in a text editor"
        hint = f"{remedy}; until then it counts as private"
        yield Violation(
            "unreadable", found.line, found.what, hint, agent_hint="ask the owner to fix the page"
        )
    for found in page.misread_values:
        yield Violation("unquoted", found.line, found.what, fix, found.what, agent_hint="put it in quotes")


def secret_violation(found: Location) -> Violation:
    """Return the violation for a secret at this location."""
    hint = "remove it and revoke it; if it is no secret, add <!-- vault:ignore secret --> to the line"
    for_agent = "leave it out of the request; only the owner can let it through"
    return Violation(
        "secret", found.line, f"this looks like {found.what}", hint, found.key, agent_hint=for_agent
    )


def sensitive(view: View, path: str) -> Iterator[Violation]:
    """Report secrets, and personal data in a page that is not private."""
    page = view.page(path)
    yield from map(secret_violation, page.secrets)
    if page.personal_data and not view.is_private(path):
        hint = "move the page to private/, or set `sensitivity: confidential`"
        for found in page.personal_data:
            message, for_agent = f"this looks like {found.what}", "leave it out of the request"
            yield Violation("personal-data", found.line, message, hint, found.key, agent_hint=for_agent)


def is_reference_to_tweet(page: Page) -> bool:
    """Whether a tweet is the source of the whole page."""
    return fields.is_covered(page) and bool(STATUS_URL.search((fields.source_url(page) or "").encode()))


def evidence(view: View, path: str) -> Iterator[Violation]:
    """Report malformed timelines, tweets without a URL, and claims without a source."""
    settings = view.settings
    if view.tier(path) == "durable":
        if not view.is_knowledge(path):
            return
    elif not settings.folder_rules or not is_markdown(path):  # only a folder's rule turns these on elsewhere
        return
    page = view.page(path)
    for found in page.timeline_faults:
        hint = "below `---` and `## Timeline`, write each entry as `- **YYYY-MM-DD** | what happened`"
        key, for_agent = next(iter(sentences(found.key)), found.what), "add each entry with `append_timeline`"
        yield Violation("timeline", found.line, found.what, hint, key, agent_hint=for_agent)
    for found in () if is_reference_to_tweet(page) else page.bare_tweets:
        hint = "cite it with its https://x.com/HANDLE/status/ID address"
        reports = "\n".join(one for one in sentences(found.key) if TWEET.search(one.lower().encode()))
        for_agent = "give its https://x.com/HANDLE/status/ID address as a source's `url`"
        message = "a tweet is reported without its URL"
        yield Violation("bare-tweet", found.line, message, hint, reports or found.key, agent_hint=for_agent)
    adopted = view.adoption(path)
    if fields.is_covered(page, adopted.type if adopted else "") or fields.is_own_note(page):
        return
    for found in page.uncited:
        hint = "add [Source: who or what, YYYY-MM-DD] or a footnote"
        message, for_agent = (
            f"this {found.what} has no source",
            "give the text `sources`, each with a `label`",
        )
        yield Violation("uncited", found.line, message, hint, found.key, agent_hint=for_agent)
