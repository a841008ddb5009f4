"""The items for review: whom a name means, and whether to absorb a source."""

from collections.abc import Iterator
from itertools import islice

from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.features.absorb.history import History
from vaultkit.features.absorb.planning import Doubt
from vaultkit.features.absorb.reading import Reading
from vaultkit.features.absorb.results import Absorbed
from vaultkit.features.absorb.writing import lacking
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import stem_of
from vaultkit.review.ticks import DISMISS, TickTokens, box, digest
from vaultkit.wording import counted, shortened
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to

ABSORB = "Absorb"
MAX_CHOICES = 8
MAX_SHOWN = 10  # of what a source would add


def key_of(reading: Reading, doubt: Doubt) -> str:
    """Return what identifies a question, also after its source has left intake."""
    words = [one.remark.text for one in doubt.statements]
    return digest(stem_of(reading.path), name_key(doubt.meaning.name), words)


def open_doubts(scratch: Changeset, reading: Reading, history: History) -> list[Doubt]:
    """Return the doubts that nobody has settled."""
    return [
        doubt
        for doubt in reading.plan.doubts
        if key_of(reading, doubt) not in history.answered
        and all(
            lacking(scratch, reading, one.path, doubt.statements)
            for one in doubt.meaning.subjects
            if one.path
        )
    ]


def answers(view: View, tokens: TickTokens, reading: Reading, doubt: Doubt) -> dict[str, str]:
    """Return the page that each box of a question stands for, by its token. Dismissing has none."""
    key, subjects = key_of(reading, doubt), doubt.meaning.subjects
    drafted = (one.path or next(iter(_drafts(view, reading, one.name)), "") for one in subjects)
    pages = islice((path for path in drafted if path and view.is_shared(path)), MAX_CHOICES)
    return {tokens.issue(key, path): path for path in [*pages, ""]}


def _drafts(view: View, reading: Reading, name: str) -> list[str]:
    return [path for path in view.referrers(reading.path) if view.page(path).opening_heading == name]


def offers(tokens: TickTokens, path: str, data: bytes) -> dict[str, str]:
    """Return the label of each box of a source that waits, by its token."""
    return {
        tokens.issue(f"{ABSORB} {stem_of(path)}", blob_id(data), label): label for label in (ABSORB, DISMISS)
    }


def question_items(
    changeset: Changeset, tokens: TickTokens, reading: Reading, doubts: list[Doubt]
) -> Iterator[str]:
    view, page = changeset.view, changeset.view.settings.folders.review_page
    for doubt in doubts:
        choices = answers(view, tokens, reading, doubt)
        if any(choices.values()) and (shown := list(filter(reading.is_shared, doubt.statements))):
            yield f"- {link_to(view, reading.path, page)}: who is “{escape_markdown(doubt.meaning.name)}”?"
            yield from (f"\t- {one.remark.quotation}" for one in shown)
            for token, path in choices.items():
                label = link_to(view, path, page) if path else f"{DISMISS}: somebody else"
                yield f"\t{box(label, token, ticked=False)}"


def offer_item(changeset: Changeset, tokens: TickTokens, reading: Reading, found: Absorbed) -> Iterator[str]:
    """Yield the lines that show what a source would add to shared pages."""
    view, page = changeset.view, changeset.view.settings.folders.review_page
    entries = [one for one in found.entries if one.page not in view.files or view.is_shared(one.page)]
    counts = len(entries), len(found.tasks), len(found.decisions), len(found.drafts)
    nouns = zip(counts, ("quotation", "task", "decision", "draft"), strict=True)
    adds = ", ".join(counted(count, noun) for count, noun in nouns if count)
    yield f"- {link_to(view, reading.path, page)} would add {adds or 'a line to the daily note'}."
    for one in entries[:MAX_SHOWN]:
        name = link_to(view, one.page, page) if one.page in view.files else escape_markdown(stem_of(one.page))
        yield f"\t- {name}: “{escape_markdown(shortened(one.quote, 200))}”"
    for token, label in offers(tokens, reading.path, reading.data).items():
        yield f"\t{box(label, token, ticked=False)}"
