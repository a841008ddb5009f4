"""URLs, from what their hosts answered to a proposed repair."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from vaultkit.checks.view import View
from vaultkit.features.integrity.places import archive_link, is_private_text
from vaultkit.features.integrity.problems import Kind, Problem
from vaultkit.features.integrity.visiting import UrlStatus, host_of, is_uncheckable
from vaultkit.markdown import fields
from vaultkit.markdown.reading.addresses import Address
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.errors import ResolverError
from vaultkit.resolvers.registry import Registry
from vaultkit.review.ticks import digest

# A host that vanished may have been parked first, and its newest copy would show that.
CONFIDENCE = {"alive": 0.95, "dead": 0.95, "vanished": 0.85}
MAX_FAILURES = 3  # in a row


def needs_visit(address: Address) -> bool:
    is_copy = host_of(address.url) == "web.archive.org" and not address.unverified
    return not (address.archived or is_copy or is_uncheckable(address.url))


def why_withheld(view: View, path: str, address: Address) -> str:
    """Why the place where a URL stands forbids asking it, if it does."""
    if is_private_text(view, path, address.paragraph):
        return "it is private, so nothing was sent"
    if fields.has(view.page(path), "import_messages"):
        return "a link in mail or chat may act when it is opened"
    return ""


def url_problems(
    view: View, path: str, addresses: Sequence[Address], signs: Mapping[str, UrlStatus]
) -> Iterator[Problem]:
    for address in addresses:
        withheld = why_withheld(view, path, address)
        sign = signs[address.url] if needs_visit(address) and not withheld else None
        state, reason = sign or UrlStatus("unsure", withheld or "X answers alike for any address")
        kind: Kind = "unverified" if address.unverified else "unchecked-url"
        problem = Problem(kind, path, address.line, redact(address.url), digest(address.url), redact(reason))
        if state in ("dead", "vanished"):
            yield problem._replace(kind="dead-url", confidence=CONFIDENCE[state])
        elif state == "alive" and address.unverified:
            yield problem._replace(repair="", confidence=CONFIDENCE[state])
        elif state == "unsure" and not address.archived and (sign or address.unverified):
            yield problem


class Archive:
    def __init__(self, resolvers: Registry, progress: Callable[[str], None]) -> None:
        self._resolvers, self._progress = resolvers, progress
        self._failures = self._asked = 0
        self.stopped = ""

    def with_copy(self, problem: Problem, date: str) -> Problem:
        """A dead URL's problem, with the copy that is nearest to the day on which it was cited."""
        if self.stopped:
            return problem._replace(detail=f"{problem.detail}; no copy was looked for yet")
        self._asked += 1
        self._progress(f"archived copies: {self._asked:,}")
        request = {"url": problem.subject.partition("#")[0]} | ({"date": date} if date else {})
        try:
            copy = self._resolvers.run("wayback_snapshot", request, private=False).value
        except ResolverError as error:
            self._failures += 1
            self.stopped = str(error) if error.status == 429 or self._failures >= MAX_FAILURES else ""
            return problem._replace(detail=f"{problem.detail}; {error}")
        self._failures = 0
        if not copy:
            return problem._replace(detail=f"{problem.detail}; the Wayback Machine has no copy")
        return problem._replace(repair=archive_link(copy["url"], copy["date"]))
