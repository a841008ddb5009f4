"""Resolving links that a draft captured from an existing note of the same name.

A link leads to the shortest path of its name, so a draft captures links just by arriving in intake.
"""

from functools import cached_property

from vaultkit.checks.lookup import pages_called
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.markdown.resolve import LinkResolver


def without_captured_links(view: View, path: str) -> View:
    """Return a view in which links that the draft at `path` captured lead to their intended page."""
    return _AsMeant(view, path) if view.settings.tier(path) == "intake" else view


class _AsMeant(Overlay):
    def __init__(self, base: View, draft: str) -> None:
        super().__init__(base, {})
        self._draft = draft

    @cached_property
    def resolver(self) -> LinkResolver:
        return _Resolver(self._base, self._draft)


class _Resolver(LinkResolver):
    def __init__(self, view: View, draft: str) -> None:
        super().__init__()
        self._view, self._draft = view, draft

    def namesakes(self, path: str) -> list[str]:
        return self._view.resolver.namesakes(path)

    def resolve(self, target: str, origin: str) -> str | None:
        found = self._view.resolver.resolve(target, origin)
        if found != self._draft or not target or not (other := self._other(target, origin)):
            return found
        # A link to a heading or block that only the draft has was written for the draft.
        anchored = (link for link in self._view.page(origin).links if link.anchor and link.target == target)
        fits = self._view.anchor_ok
        return found if any(fits(link, found) and not fits(link, other) for link in anchored) else other

    def _other(self, target: str, origin: str) -> str | None:
        """Return the other page with the draft's name: as its file name, else as its title or alias."""
        view, tier = self._view, self._view.settings.tier
        namesakes = (path for path in self.namesakes(self._draft) if tier(path) != "intake")
        if found := LinkResolver(namesakes).resolve(target, origin):
            return found
        called = [path for path in pages_called(view, target) if tier(path) in ("durable", "other")]
        return called[0] if len(called) == 1 and view.may_name(called[0], origin) else None
