"""Notices to a person, through a durable outbox and apprise.

A delivery is recorded before it is made. So a crash in between can cost a notice, which is then
reported, but never sends one twice. URLs are credentials: only their number in the config is ever shown.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.disk.atomic import sync_folder
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.markdown.secrets import redact
from vaultkit.schedule.config import ReloadingConfig, load_recipients
from vaultkit.schedule.store import ErrorReporter, ScheduleStore, digest
from vaultkit.schedule.timing import NEVER, backoff

if TYPE_CHECKING:
    from apprise import Apprise

SEND_TIMEOUT = 30.0
SOON = 2.0  # seconds between polls while someone is sending
FIRST_RETRY = 30.0
LONGEST_WAIT = 60.0
MAX_TRIES = 175  # about a week


class Notice(NamedTuple):
    """A notice in the outbox. A change to its fields needs a new format."""

    title: str = ""
    body: str = ""
    posted: float = 0.0
    not_before: float = 0.0
    tries: int = 0
    reached: str = ""  # the digests of the URLs that have it, or may have
    sending: bool = False


class Notices:
    """The outbox: `post` stores a notice, and `flush` sends those that are due."""

    def __init__(self, repo: Repository, clock: Callable[[], float] = time.time) -> None:
        self.report: Callable[[str], None] = lambda message: None
        self._clock = clock
        self._config = ReloadingConfig(lambda: load_recipients(repo.root))
        self._ledger = ScheduleStore(repo, clock)
        self._outbox, self._sent = self._ledger.folder / "outbox", self._ledger.folder / "sent"
        self._unreported: deque[str] = deque()  # `report` is called only in the caller's own thread
        self._errors = ErrorReporter(self._ledger, self._unreported.append)
        self._sender = threading.Thread()

    def post(self, key: str, title: str, body: str, *, not_before: float = 0.0) -> None:
        """Put a notice in the outbox, unless its key was ever there or there is no recipient."""
        with suppress(VaultError):  # under a wrong config it is kept, and `flush` says what is wrong
            if not self._config().urls:
                return
        name = f"{digest(key)}.json"
        with self._ledger.guard():
            if not (self._outbox / name).exists() and not (self._sent / name).exists():
                self._save(name, Notice(redact(title), redact(body), self._clock(), not_before))

    def flush(self, patience: float = 5.0) -> float:
        """Send what is due, and return the seconds until the next try.

        A slow service goes on in the background once `patience` has run out.
        """
        wait = LONGEST_WAIT
        with self._errors.caught("notices"):
            if not self._sender.is_alive() and not self._wait():
                self._sender = threading.Thread(target=self._send_due, daemon=True)
                self._sender.start()
                self._sender.join(patience)
            wait = SOON if self._sender.is_alive() else self._wait() or SOON
        while self._unreported:
            self.report(self._unreported.popleft())
        return wait

    def _wait(self) -> float:
        recipients, now = self._config(), self._clock()
        if not recipients.urls or not (waiting := self._waiting()):
            return NEVER
        due = max(now, min(notice.not_before for _, notice in waiting))
        return min((recipients.quiet.over(due) if recipients.quiet else due) - now, LONGEST_WAIT)

    def _waiting(self) -> list[tuple[str, Notice]]:
        found = []
        for file in self._outbox.glob("*.json"):
            with self._errors.caught(file.name):
                if notice := self._ledger.read(f"outbox/{file.name}", Notice(), "read it, and delete it"):
                    found.append((file.name, notice))
        return sorted(found, key=lambda one: one[1].posted)

    def _save(self, name: str, notice: Notice) -> Notice:
        self._ledger.write(f"outbox/{name}", notice)
        return notice

    def _send_due(self) -> None:
        with self._errors.caught("outbox"):
            if not (lock := self._ledger.claim("outbox.sender")):
                return
            try:
                urls, failing = self._config().urls, set[str]()
                for name, notice in self._waiting():
                    if notice.not_before <= self._clock():
                        self._send(name, notice, urls, failing)
            finally:
                lock.release()

    def _send(self, name: str, notice: Notice, urls: tuple[str, ...], failing: set[str]) -> None:
        if notice.sending:
            self._report_uncertain(notice, "the process that was sending it ended")
            notice = self._save(name, notice._replace(sending=False))
        for number, url in enumerate(urls, 1):
            if digest(url) not in notice.reached and url not in failing:
                failing.add(url)  # so that a service which is down costs one try, however many notices wait
                with self._errors.caught(f"url {number}"):
                    notice = self._deliver(name, notice, url, f"notices.urls, number {number}")
                    failing.remove(url)
        tries = notice.tries + 1
        if all(digest(url) in notice.reached for url in urls):
            self._close(name, "notice-sent", notice)
        elif tries >= MAX_TRIES:
            self._unreported.append(f"gave up on the notice {notice.title!r} after {tries} tries")
            self._close(name, "notice-dropped", notice)
        else:
            again = self._clock() + backoff(FIRST_RETRY, tries)
            self._save(name, notice._replace(tries=tries, not_before=again))

    def _deliver(self, name: str, notice: Notice, url: str, label: str) -> Notice:
        service = _service(url, label)
        reached = notice._replace(reached=f"{notice.reached} {digest(url)}".strip())
        self._save(name, reached._replace(sending=True))
        status = service.notify(notice.body or notice.title, notice.title, timeout=SEND_TIMEOUT).status.name
        if status == "TIMEOUT":
            self._report_uncertain(notice, f"{label} did not answer in time")
        elif status != "SUCCESS":
            self._save(name, notice)
            raise VaultError(
                f"{label} did not take a notice; it will be tried again. Check the URL and the network"
            )
        return self._save(name, reached)

    def _report_uncertain(self, notice: Notice, why: str) -> None:
        message = f"the notice {notice.title!r} may not have arrived, and is not sent again: {why}"
        self._unreported.append(self._ledger.log("", "notice-in-doubt", message).detail)

    def _close(self, name: str, event: str, notice: Notice) -> None:
        """Remove a notice from the outbox, and leave an empty file that remembers its key."""
        with self._ledger.guard():
            self._sent.mkdir(exist_ok=True)
            (self._sent / name).touch()
            sync_folder(self._sent)
            (self._outbox / name).unlink()
            self._ledger.log("", event, notice.title)


def _service(url: str, label: str) -> "Apprise":
    try:
        from apprise import Apprise
    except ImportError:
        raise VaultError("notices need an extra: run `pip install 'vaultkit-md[notices]'`") from None
    logging.getLogger("apprise").disabled = True  # its messages quote the URL
    service = Apprise()
    if not service.add([url]):
        raise VaultError(f"{label} is not a URL that apprise can use; check it with `apprise --dry-run`")
    return service
