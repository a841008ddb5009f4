"""Checks of back-links: durable pages link both ways, and no generated link is out of date."""

from collections.abc import Iterator
from itertools import islice

from vaultkit.checks import Violation
from vaultkit.checks.view import View
from vaultkit.markdown.model import NOTICE, Link
from vaultkit.markdown.paths import folder_of, is_index, name_of
from vaultkit.markdown.resolve import link_name

REGION = "backlinks"
HUB_REGION = "hub"
MAX_REFERRERS = 40  # beyond this, a list of them helps no reader

_UNLINKABLE = frozenset("#^[]|")
_FIX = "run `vault check --fix`"
_AGENT_FIX = "this text is generated, so leave it to the owner"


def citing(view: View, path: str) -> Iterator[str]:
    """Yield the durable pages that link to this one, outside generated text and comments."""
    candidates = view.having(link_name(path))
    return (other for other in candidates if view.is_knowledge(other) and path in view.cited(other))


def keeps_backlinks(view: View, path: str) -> bool:
    """Whether the page is one that must link back to the pages that link to it."""
    if path not in view.keeps_backlinks:
        adopted = view.adoption(path)
        view.keeps_backlinks[path] = (
            (adopted is None or adopted.backlinks)
            and view.is_knowledge(path)
            and view.is_editable(path)
            and next(islice(citing(view, path), MAX_REFERRERS, None), None) is None
        )
    return view.keeps_backlinks[path]


def needs_backlinks(view: View, source: str) -> bool:
    """Whether the pages that this one links to must link back."""
    return (
        view.is_knowledge(source) and _UNLINKABLE.isdisjoint(name_of(source)) and not view.is_private(source)
    )


def pages_missing_backlink(view: View, source: str) -> dict[str, Link]:
    """Return the pages that lack a back-link to this one, each with the link that calls for it."""
    if not needs_backlinks(view, source):
        return {}
    return {
        target: link
        for target, link in view.cited(source).items()
        if view.is_knowledge(target) and source not in view.linked(target) and keeps_backlinks(view, target)
    }


def is_justified(view: View, path: str, link: Link, target: str | None) -> bool:
    """Whether a generated link is still justified, and should stay."""
    if target is None or not view.may_name(target, path):
        return False
    if link.region == HUB_REGION:
        return is_index(target) or folder_of(target) == folder_of(path)
    return link.region != REGION or (view.is_knowledge(target) and path in view.cited(target))


def missing_backlinks(view: View, path: str) -> Iterator[Violation]:
    """Report each page that this one links to and that does not link back."""
    for target, link in pages_missing_backlink(view, path).items():
        who = target if view.may_name(target, path) else "a private page"
        message = f"{who} has no link back"
        yield Violation("missing-backlink", link.line, message, _FIX, about=target, agent_hint=_AGENT_FIX)


def stale_backlinks(view: View, path: str) -> Iterator[Violation]:
    for link, target in view.links(path):
        if link.place == "generated" and not is_justified(view, path, link, target):
            fixable = link.region in (REGION, HUB_REGION, NOTICE)
            hint, for_agent = (
                (_FIX, _AGENT_FIX) if fixable else ("it is removed when the list is next generated", "")
            )
            message = "this generated link is out of date"
            yield Violation("stale-backlink", link.line, message, hint, link.target, agent_hint=for_agent)
