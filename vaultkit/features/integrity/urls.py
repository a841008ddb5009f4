"""Check URLs at a polite rate, decide which are dead, and propose archived copies."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.features.integrity.cache import ResultCache
from vaultkit.features.integrity.places import archive_link, is_private_text
from vaultkit.features.integrity.problems import Kind, Problem
from vaultkit.markdown import fields
from vaultkit.markdown.reading.addresses import Address
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.urls import why_not_opened
from vaultkit.resolvers.contract import DAY, HOUR
from vaultkit.resolvers.errors import BlockedError, ResolverError
from vaultkit.resolvers.registry import ResolverRegistry
from vaultkit.review.ticks import digest

HOSTS_AT_ONCE = 8
PAUSE_SECONDS = 1.0  # between two requests to one host
LONGEST_WAIT = 30  # a host that asks for more is left to a later run
MAX_SILENCES = 3  # in a row, after which a host is left to a later run too
CHECKS_APART = DAY
MAX_URL = 8000

_HOST = re.compile(r"(?i)https?://(?:www\.)?([^/?#]*)")
_INTRANET = re.compile(
    r"(?:[^.:\[]+|.*\.(?:local|localdomain|internal|intranet|lan|corp|home|arpa))\.?(?::\d+)?"
)
_ALWAYS_ANSWERS = re.compile(r"(?:.*\.)?(?:x|twitter)\.com")
# A host that vanished may have been parked first, and its newest copy would show that.
CONFIDENCE = {"alive": 0.95, "dead": 0.95, "vanished": 0.85}
MAX_FAILURES = 3  # in a row


class UrlStatus(NamedTuple):
    """The result of checking a URL."""

    state: str  # alive, dead, vanished or unsure; while a run lasts also no-host
    reason: str


class _Probe(NamedTuple):
    status: UrlStatus
    was_sent: bool
    answered: bool = False
    wait: float | None = None  # what a throttle asks for


_PAUSED = UrlStatus("unsure", "its host asks for a pause")


def host_of(url: str) -> str:
    """Return a URL's host in lower case, without `www.`."""
    found = _HOST.match(url)
    return found[1].lower() if found else ""


def is_uncheckable(url: str) -> bool:
    """Return whether the URL is on X, which answers alike whether a tweet exists or not."""
    return bool(_ALWAYS_ANSWERS.fullmatch(host_of(url)))


class UrlChecker:
    """Checks URLs on several hosts at once, pausing between requests to the same host."""

    def __init__(self, resolvers: ResolverRegistry, progress: Callable[[str], None]) -> None:
        self._resolvers, self._progress = resolvers, progress
        self._cache = ResultCache(resolvers.state)
        self._stop = threading.Event()
        self._statuses: dict[str, UrlStatus] = {}
        self._answering: set[str] = set()  # the URLs that answered just now
        self._total = 0

    def visit(self, urls: Collection[str]) -> dict[str, UrlStatus]:
        by_host: dict[str, list[str]] = {}
        for url in urls:
            if reason := _why_skipped(url):
                self._statuses[url] = UrlStatus("unsure", reason)
            else:
                by_host.setdefault(host_of(url), []).append(url)
        self._total = len(urls)
        self._resolvers.get("url_reachable")  # plugins are loaded once, before any thread starts
        with ThreadPoolExecutor(HOSTS_AT_ONCE) as pool:
            try:
                list(pool.map(self._visit_host, by_host, by_host.values()))
            finally:
                self._stop.set()
        self._judge_missing_hosts()
        return self._statuses

    def _visit_host(self, host: str, urls: Iterable[str]) -> None:
        left = deque(urls)
        ending = _PAUSED if self._cache.recall([f"rest/{host}"]) else None
        pause, silences, waited = 0.0, 0, ""
        while left and not ending and not self._stop.wait(pause):
            probe = self._probe(left[0])
            pause = max(PAUSE_SECONDS * probe.was_sent, probe.wait or 0)
            # A missing host concerns one URL alone: it may be where that redirects, or lack only `www.`.
            silences = 0 if probe.answered or probe.status.state == "no-host" else silences + probe.was_sent
            if silences >= MAX_SILENCES:
                ending = probe.status
            elif probe.wait is None:
                self._statuses[left.popleft()] = probe.status
                self._progress(f"URLs: {len(self._statuses):,} of {self._total:,}")
            elif probe.wait > LONGEST_WAIT or waited == left[0]:
                self._cache.keep({f"rest/{host}": True}, max(probe.wait, LONGEST_WAIT))
                ending = _PAUSED
            else:
                waited = left[0]
        self._statuses.update(dict.fromkeys(left, ending or _PAUSED))

    def _probe(self, url: str) -> _Probe:
        try:
            found = self._resolvers.run("url_reachable", {"url": url}, private=False)
        except ResolverError as error:
            return _Probe(UrlStatus("unsure", error.cause), was_sent=not isinstance(error, BlockedError))
        reply = found.value
        if "status" in reply and not found.cached:
            self._answering.add(url)
        wait = reply.get("retry_after", HOUR) if reply["state"] == "throttled" else None
        return _Probe(UrlStatus(reply["state"], reply["reason"]), not found.cached, "status" in reply, wait)

    def _judge_missing_hosts(self) -> None:
        """Mark a host as vanished if it failed to resolve twice, a day apart, while online."""
        missing = {
            url: f"missing/{url}" for url, status in self._statuses.items() if status.state == "no-host"
        }
        self._cache.keep(dict.fromkeys(self._cache.recall(f"missing/{url}" for url in self._answering)), 0)
        is_online = bool(missing and self._answering) and self._archive_answers()
        now, first = time.time(), self._cache.recall(missing.values())
        if is_online:
            self._cache.keep({name: first.get(name, now) for name in missing.values()}, 90 * DAY)
        for url, name in missing.items():
            if not is_online:
                self._statuses[url] = UrlStatus(
                    "unsure", "its host has no address, but this machine may be offline"
                )
            elif now - first.get(name, now) < CHECKS_APART:
                self._statuses[url] = UrlStatus(
                    "unsure", "its host has no address; a check a day later will decide"
                )
            else:
                self._statuses[url] = UrlStatus("vanished", "its host has had no address for over a day")

    def _archive_answers(self) -> bool:
        try:
            self._resolvers.run(
                "wayback_snapshot", {"url": "https://example.org/"}, private=False, fresh=True
            )
        except ResolverError:
            return False
        return True


def _why_skipped(url: str) -> str:
    if len(url) > MAX_URL:
        return f"it is longer than {MAX_URL:,} characters"
    if reason := why_not_opened(url):
        return reason
    return "its host is not on the public internet" if _INTRANET.fullmatch(host_of(url)) else ""


def needs_visit(address: Address) -> bool:
    """Return whether a URL can be checked and has no archived copy yet."""
    is_copy = host_of(address.url) == "web.archive.org" and not address.unverified
    return not (address.archived or is_copy or is_uncheckable(address.url))


def why_withheld(view: View, path: str, address: Address) -> str:
    """Return why a URL must not be requested (it is private, or from mail or chat), or ""."""
    if is_private_text(view, path, address.paragraph):
        return "it is private, so nothing was sent"
    if fields.has(view.page(path), "import_messages"):
        return "a link in mail or chat may act when it is opened"
    return ""


def url_problems(
    view: View, path: str, addresses: Sequence[Address], statuses: Mapping[str, UrlStatus]
) -> Iterator[Problem]:
    for address in addresses:
        withheld = why_withheld(view, path, address)
        status = statuses[address.url] if needs_visit(address) and not withheld else None
        state, reason = status or UrlStatus("unsure", withheld or "X answers alike for any address")
        kind: Kind = "unverified" if address.unverified else "unchecked-url"
        problem = Problem(kind, path, address.line, redact(address.url), digest(address.url), redact(reason))
        if state in ("dead", "vanished"):
            yield problem._replace(kind="dead-url", confidence=CONFIDENCE[state])
        elif state == "alive" and address.unverified:
            yield problem._replace(repair="", confidence=CONFIDENCE[state])
        elif state == "unsure" and not address.archived and (status or address.unverified):
            yield problem


class Archive:
    """Finds copies of dead URLs in the Wayback Machine, and stops after repeated failures."""

    def __init__(self, resolvers: ResolverRegistry, progress: Callable[[str], None]) -> None:
        self._resolvers, self._progress = resolvers, progress
        self._failures = self._asked = 0
        self.stopped = ""

    def with_copy(self, problem: Problem, date: str) -> Problem:
        """Return a dead URL's problem with the copy nearest to the day on which it was cited."""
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
