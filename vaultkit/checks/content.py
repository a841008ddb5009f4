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
        yield Violation(
            "unreadable", spot.line, spot.what, "mend it in a text editor; until then it counts as private"
        )


def secret_flaw(spot: Location) -> Violation:
    hint = "remove it and revoke it; if it is no secret, add <!-- vault:ignore secret --> to the line"
    return Violation("secret", spot.line, f"this looks like {spot.what}", hint, spot.key)


def sensitive(view: View, path: str) -> Iterator[Violation]:
    page = view.page(path)
    yield from map(secret_flaw, page.secrets)
    if page.personal_data and not view.is_private(path):
        hint = "move the page to private/, or set `sensitivity: confidential`"
        for spot in page.personal_data:
            yield Violation("personal-data", spot.line, f"this looks like {spot.what}", hint, spot.key)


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
        yield Violation("timeline", spot.line, spot.what, hint, next(iter(sentences(spot.key)), spot.what))
    for spot in page.bare_tweets:
        hint = "cite it with its https://x.com/HANDLE/status/ID address"
        reports = "\n".join(one for one in sentences(spot.key) if TWEET.search(one.lower().encode()))
        yield Violation(
            "bare-tweet", spot.line, "a tweet is reported without its URL", hint, reports or spot.key
        )
    adopted = settings.adoption(path)
    if fields.is_covered(page, adopted.type if adopted else ""):
        return
    for spot in page.uncited:
        hint = "add [Source: who or what, YYYY-MM-DD] or a footnote"
        yield Violation("uncited", spot.line, f"this {spot.what} has no source", hint, spot.key)
