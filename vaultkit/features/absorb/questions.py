"""The part of the review page that asks whom a name means, and whether to absorb a source."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.features.absorb.history import History
from vaultkit.features.absorb.planning import Doubt
from vaultkit.features.absorb.reading import Reading
from vaultkit.features.absorb.results import Absorbed
from vaultkit.features.absorb.writing import lacking
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.regions import region_text
from vaultkit.markdown.editing.sources import links_in
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import stem_of
from vaultkit.review.ticks import DISMISS, TickTokens, box, digest, regenerate, ticked_in, versions_of
from vaultkit.wording import counted, shortened
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to

REGION = "absorb"
HEADING = "## Meetings and other sources"
ABSORB = "Absorb"
MAX_CHOICES = 8
MAX_SHOWN = 10  # of what a source would add

_ITEM = re.compile(r"(?m)^- .*(?:\n[ \t]+\S.*)*")
_BOX = re.compile(r"(?m)^(\s*- )\[ \](?=.*<!-- tick ([\w.]+) -->)")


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
        tokens.issue(f"{REGION} {stem_of(path)}", blob_id(data), label): label for label in (ABSORB, DISMISS)
    }


def question_items(
    changeset: Changeset, tokens: TickTokens, reading: Reading, doubts: list[Doubt]
) -> Iterator[str]:
    view, page = changeset.view, changeset.view.settings.folders.review_page
    for doubt in doubts:
        if shown := list(filter(reading.is_shared, doubt.statements)):
            yield f"- {link_to(view, reading.path, page)}: who is “{escape_markdown(doubt.meaning.name)}”?"
            yield from (f"\t- {one.remark.quotation}" for one in shown)
            for token, path in answers(view, tokens, reading, doubt).items():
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


def ticked_sources(scratch: Changeset, ticked: set[str]) -> list[str]:
    """Return the sources that have a ticked item, on the review page or in a conflict copy of it."""
    view, page = scratch.view, scratch.view.settings.folders.review_page
    texts = (
        region_text(scratch.peek(one), REGION) for one in versions_of(view, page) if view.is_editable(one)
    )
    items = (item for text in texts for item in _ITEM.findall(text) if any(token in item for token in ticked))
    return sorted(set(filter(None, (_source_of(view, item) for item in items))))


def _source_of(view: View, item: str) -> str | None:
    links = (link for _, link in links_in(item))
    return next(
        (view.resolver.resolve(link.target, view.settings.folders.review_page) for link in links), None
    )


def show(changeset: Changeset, items: Mapping[str, list[str]]) -> None:
    """Replace the items of some sources. Those of others stay."""
    new = _ITEM.findall("\n".join(line for lines in items.values() for line in lines))
    _rewrite(changeset, lambda item: _source_of(changeset.view, item) not in items, new)


def remove(changeset: Changeset, token: str) -> None:
    """Take out the item that has a box with this token."""
    _rewrite(changeset, lambda item: token not in item)


def remove_broken(changeset: Changeset) -> None:
    """Take out the items whose source is gone."""
    _rewrite(changeset, lambda item: bool(_source_of(changeset.view, item)))


def _rewrite(changeset: Changeset, stays: Callable[[str], bool], new: Sequence[str] = ()) -> None:
    """Write the region anew, if its items change. Every tick is kept."""
    view, page = changeset.view, changeset.view.settings.folders.review_page
    is_there = page in view.files and view.is_editable(page)
    old = _ITEM.findall(region_text(changeset.content(page), REGION).replace("\r", "")) if is_there else []
    ticked = ticked_in(changeset, page)
    items = [
        _BOX.sub(lambda found: f"{found[1]}[x]" if found[2] in ticked else found[0], item)
        for item in [*filter(stays, old), *new]
    ]
    if sorted(items) != sorted(old):
        text = "\n".join(items)
        regenerate(changeset, page, REGION, text and f"{HEADING}\n\n{text}", "# Pending review")
