"""Turning mentions into links, without changing the words of the sentence."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from vaultkit.checks.scores import type_of
from vaultkit.features.reweave.entries import pair_mark
from vaultkit.features.reweave.originals import Originals
from vaultkit.features.reweave.page_features import LinkGraph, load_page_features
from vaultkit.features.reweave.phrases import PhraseIndex
from vaultkit.features.reweave.suggesting import Suggestion
from vaultkit.git.undone import INPUT
from vaultkit.markdown.editing.layout import add_related
from vaultkit.markdown.reading.phrases import Mention, PhraseMatcher
from vaultkit.markdown.splice import Splice, apply_splices
from vaultkit.review.ticks import digest
from vaultkit.search.common_words import CommonWords
from vaultkit.wording import counted
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_to
from vaultkit.writer.manager import TransactionManager


def phrasebook(manager: TransactionManager) -> PhraseMatcher:
    """Return the names and link texts of all pages, for finding their mentions."""
    pages = load_page_features(manager, view := manager.view())
    return PhraseIndex(pages, LinkGraph(pages, view.resolver), view.is_knowledge).book


def link_mentions(manager: TransactionManager, suggestions: Iterable[Suggestion]) -> Result:
    """Link the mention behind each confident suggestion, in one commit."""
    wanted: dict[str, dict[str, str]] = {}
    for one in suggestions:
        if one.confident:
            wanted.setdefault(one.source, {})[one.target] = digest(one.words)
    book = phrasebook(manager) if wanted else PhraseMatcher(())
    common = CommonWords()
    with manager.begin("reweave") as changeset:
        made = [
            (source, target)
            for source in sorted(wanted)
            for target in _link(changeset, book, source, wanted[source], common)
        ]
        changeset.message = f"Link {counted(len(made), 'mention')}"
        changeset.trailers[INPUT] = " ".join(pair_mark(changeset.base, *pair) for pair in made)
    return changeset.result


def link_or_list_as_related(
    changeset: Changeset, book: Callable[[], PhraseMatcher], source: str, target: str, words: str
) -> None:
    """Link the mention that has this digest or, if there is none, list the target under `## Related`."""
    if may_link(changeset, source, target):
        link = partial(_link, changeset, book(), source, {target: words}, CommonWords())
        if not (link() or link(even_common=True)):
            changeset.edit(source, partial(add_related, item=link_to(changeset.base, target, source)))
        changeset.message = (
            f"Link {source} to {target}" if not changeset.base.is_private(source) else "Link a private page"
        )
        changeset.trailers[INPUT] = pair_mark(changeset.base, source, target)


def may_link(changeset: Changeset, source: str, target: str) -> bool:
    """Whether a link from source to target is missing, and reweave may add it."""
    view = changeset.base
    if source == target or source not in view.files or target not in view.files:
        return False
    is_missing = view.may_name(target, source) and target not in view.cited(source)
    return is_missing and view.is_editable(source) and source not in Originals(view, changeset.read)


def _link(
    changeset: Changeset,
    book: PhraseMatcher,
    source: str,
    wanted: Mapping[str, str],
    common: CommonWords,
    *,
    even_common: bool = False,
) -> list[str]:
    """Link each target at its first mention that has the digest and is a whole name. Return those linked."""
    targets = {words: target for target, words in wanted.items() if may_link(changeset, source, target)}
    if not targets:
        return []
    data = changeset.content(source)
    first: dict[str, Mention] = {}
    for mention in book.mentions(data):
        if (target := targets.get(digest(mention.words))) and target not in first:
            kind = type_of(changeset.base.settings, target, changeset.base.page(target))
            if even_common and common.is_in_longer_name(mention, data):
                continue
            if even_common or not common.is_common(mention, data, kind):
                first[target] = mention
    splices = [
        Splice(
            one.start,
            one.end,
            link_to(changeset.base, target, source, one.words, in_table=one.in_table).encode(),
        )
        for target, one in first.items()
    ]
    changeset.write(source, apply_splices(data, splices))
    return list(first)
