"""Agents' requests on the review page, each with its diff and boxes to approve or reject it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from vaultkit.agents.approvals import Approvals, WaitingRequest
from vaultkit.errors import ConflictError, RefusedError, VaultError, printable
from vaultkit.markdown.editing.escaping import escape_markdown, sanitize_value
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import TRAILER, box, digest, regenerate, subject_of, ticked_in
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.unlisting import REQUESTS_REGION

MAX_LINES = 200  # nobody should approve a diff that is cut short
MAX_CHARACTERS = 20_000

_MESSAGE = "Update the review page"
_HOW = "Tick one box under a request. To tell the agent why not, type the reason at the end of that line."
_CHANGED = "What it touches has changed since you ticked it. Look again, then tick."


def _is_shown(request: WaitingRequest) -> bool:
    return (
        not request.private and request.diff.count("\n") <= MAX_LINES and len(request.diff) <= MAX_CHARACTERS
    )


def _tokens(request: WaitingRequest) -> tuple[str, str]:
    """Return the tokens of the approve and reject boxes. The first is valid only for this exact diff."""
    subject = request.fingerprint[:16]
    return f"{subject}.{request.revision[:16]}", f"{subject}.no"


class RequestReview(Review):
    """Agents' requests: a tick approves or rejects one."""

    ambiguous = "both boxes are ticked; clear one"

    @property
    def page(self) -> str:
        return self.view.settings.folders.review_page

    @cached_property
    def _approvals(self) -> Approvals:
        return Approvals(self.manager)

    @cached_property
    def _queued(self) -> set[str]:
        return {request.fingerprint[:16] for request in self._approvals.queue.waiting()}

    def run(self) -> list[str]:
        damaged = [
            f"{file} was passed over: it is damaged, or from a newer vaultkit; upgrade, or delete it"
            for file in self._approvals.queue.damaged()
        ]
        is_listed = f"vault:{REQUESTS_REGION}".encode() in (self.scratch.read(self.page) or b"")
        return damaged + super().run() if self._queued or is_listed else damaged

    def items(self, ticked: set[str]) -> Iterator[Item]:
        if self._queued & set(map(subject_of, ticked)):  # listing costs a dry run of every request
            for request in filter(_is_shown, self._approvals.waiting()):
                yes, no = _tokens(request)
                choices = {yes: True, no: False} if request.revision else {no: False}
                name = f"{request.agent}'s request to {request.action} ({request.fingerprint[:8]})"
                yield Item(request.fingerprint, name, choices, partial(self._decide, request, name))

    def _decide(self, request: WaitingRequest, name: str, approve: bool, token: str) -> str:
        try:
            if not approve:
                reason = _typed_reason(self.scratch.read(self.page) or b"", token)
                self._approvals.reject(request.fingerprint, reason)
                return f"rejected {name}"
            self._approvals.approve(request.fingerprint, request.revision, {TRAILER: token})
            return f"approved {name}"
        except ConflictError:
            raise
        except VaultError as error:  # one request's failure must not stop triage
            raise RefusedError(str(error)) from error

    def update(self) -> list[str]:
        write = partial(_write, requests=self._approvals.waiting())
        with suppress(RefusedError):
            self.manager.maintain("review", _MESSAGE, write, verbatim=True)
        return []


def show_requests(approvals: Approvals) -> None:
    """List the waiting requests on the review page. If that fails, the next triage tries again."""
    requests = approvals.waiting()
    with (
        suppress(RefusedError),
        approvals.manager.begin("review", _MESSAGE, verbatim=True) as changeset,
    ):
        _write(changeset, requests)


def _write(changeset: Changeset, requests: Sequence[WaitingRequest]) -> None:
    page = changeset.view.settings.folders.review_page
    ticked, old = ticked_in(changeset, page), changeset.read(page) or b""
    entries = ["\n".join(_entry(request, ticked, old)) for request in requests if _is_shown(request)]
    if rest := len(requests) - len(entries):
        entries.append(f"Requests that are private or too long to show: {rest}. See `vault review`.")
    text = "\n\n".join(["## Requests", _HOW, *entries]) if entries else ""
    if text or page in changeset.view.files:
        regenerate(changeset, page, REQUESTS_REGION, text, "# Pending review")


def _entry(request: WaitingRequest, ticked: set[str], old: bytes) -> Iterator[str]:
    yes, no = _tokens(request)
    yield f"**{escape_markdown(request.agent)}** asks to {request.action}:\n"
    if request.problem:  # which may name a page that has become private since
        yield "It can no longer be carried out. `vault review` says why.\n"
    else:
        yield f"{_quoted(request.diff) if request.diff else 'It would change nothing now.'}\n"
        outdated = any(subject_of(token) == subject_of(yes) for token in ticked - {no})
        notice = f"**{_CHANGED}** <!-- {digest(subject_of(yes))} -->"  # stays until it is ticked again
        if yes not in ticked and (outdated or notice.encode() in old):
            yield f"{notice}\n"
        yield box("Approve", yes, ticked=yes in ticked)
    reason = _typed_reason(old, no)
    yield box(f"Reject: {reason}" if reason else "Reject", no, ticked=no in ticked)


def _typed_reason(page: bytes, token: str) -> str:
    """Return what the owner has typed on the line of a Reject box, before or after its comment."""
    line = rf"(?m)^[ \t]*[-*+] \[.\] Reject(.*?)<!-- tick {re.escape(token)} -->(.*)"
    found = re.search(line, page.decode(errors="replace"))
    return " ".join(f"{found[1]} {found[2]}".split()).lstrip(":,-– ") if found else ""


def _quoted(diff: str) -> str:
    """Fence a diff so that it stays text, and quote it so that no line can pass for a ticked box."""
    text = str(sanitize_value(printable(diff))).rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join(f"> {line}" for line in (f"{fence}diff", *text.split("\n"), fence))
