"""Rules about what a page says. The parse finds the places; these decide where they matter."""

from collections.abc import Iterator

from vaultkit.checks import Violation
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.model import Location
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.claims import TWEET
from vaultkit.markdown.reading.passages import sentences


def unreadable(view: View, path: str) -> Iterator[Violation]:
    spot = view.page(path).unreadable
    # A template's properties are often not YAML until its placeholders are filled in.
    if spot and view.settings.tier(path) != "template":
        hint = "mend it in a text editor; until then it counts as private"
        yield Violation("unreadable", spot.line, spot.what, hint, agent_hint="ask the owner to mend the page")


def secret_flaw(spot: Location) -> Violation:
    hint = "remove it and revoke it; if it is no secret, add <!-- vault:ignore secret --> to the line"
    for_agent = "leave it out of the request; only the owner can let it through"
    return Violation(
        "secret", spot.line, f"this looks like {spot.what}", hint, spot.key, agent_hint=for_agent
    )


def sensitive(view: View, path: str) -> Iterator[Violation]:
    page = view.page(path)
    yield from map(secret_flaw, page.secrets)
    if page.personal_data and not view.is_private(path):
        hint = "move the page to private/, or set `sensitivity: confidential`"
        for spot in page.personal_data:
            message, for_agent = f"this looks like {spot.what}", "leave it out of the request"
            yield Violation("personal-data", spot.line, message, hint, spot.key, agent_hint=for_agent)


def evidence(view: View, path: str) -> Iterator[Violation]:
    """Timelines are well formed, and claims say where they come from."""
    settings = view.settings
    if settings.tier(path) == "durable":
        if not view.is_knowledge(path):
            return
    elif not settings.folder_rules or not is_markdown(path):  # only a folder's rule turns these on elsewhere
        return
    page = view.page(path)
    for spot in page.timeline_faults:
        hint = "below `---` and `## Timeline`, write each entry as `- **YYYY-MM-DD** | what happened`"
        key, for_agent = next(iter(sentences(spot.key)), spot.what), "add each entry with `append_timeline`"
        yield Violation("timeline", spot.line, spot.what, hint, key, agent_hint=for_agent)
    for spot in page.bare_tweets:
        hint = "cite it with its https://x.com/HANDLE/status/ID address"
        reports = "\n".join(one for one in sentences(spot.key) if TWEET.search(one.lower().encode()))
        for_agent = "give its https://x.com/HANDLE/status/ID address as a source's `url`"
        message = "a tweet is reported without its URL"
        yield Violation("bare-tweet", spot.line, message, hint, reports or spot.key, agent_hint=for_agent)
    adopted = settings.adoption(path)
    if fields.is_covered(page, adopted.type if adopted else ""):
        return
    for spot in page.uncited:
        hint = "add [Source: who or what, YYYY-MM-DD] or a footnote"
        message, for_agent = f"this {spot.what} has no source", "give the text `sources`, each with a `label`"
        yield Violation("uncited", spot.line, message, hint, spot.key, agent_hint=for_agent)
