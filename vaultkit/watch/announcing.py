"""Notices about pages and requests that wait for a person. Each is announced once while it waits."""

from collections.abc import Sequence

from vaultkit.agents.queue import ApprovalQueue
from vaultkit.features.health.status import conflict_copies
from vaultkit.features.intake.choices import Held
from vaultkit.review.ticks import digest
from vaultkit.schedule.notices import Notices
from vaultkit.state.store import state_file
from vaultkit.writer.manager import TransactionManager

MAX_NAMED = 10


def announce(manager: TransactionManager, notices: Notices, held: Sequence[Held]) -> None:
    """Send notices of the held drafts, conflict copies and agents' requests that are not announced yet."""
    repo, view = manager.storage.require_repository(), manager.view()
    file = state_file(repo, "announced.json")
    stored = file.read() or {}
    # A serial that each notice changes, and a digest of each page and request that is known to wait.
    serial, known = stored.get("serial", "0"), stored.get("pages", [])

    def post(kind: str, new: Sequence[str], lines: Sequence[str]) -> None:
        title = f"{len(new)} new {f'{kind} waits' if len(new) == 1 else f'{kind}s wait'}"
        body = [*lines[:MAX_NAMED], f"Decide in {view.settings.folders.review_page}, or with `vault review`."]
        # After a crash between this and the saving below the key is the same, so nothing is sent twice.
        notices.post(
            f"held {serial} {digest(*new)}", f"{title} in {manager.storage.root.name}", "\n".join(body)
        )

    copies = conflict_copies(view)
    quiet = {*(one.path for one in held), *copies} - manager.busy
    # A notice leaves the machine, so it only counts private pages, and has no word of a request.
    if pages := sorted(path for path in quiet if digest(path) not in known):
        post("page", pages, [path for path in pages if view.is_shared(path)])
    asked = {
        one.fingerprint: f"{one.agent} asks to {one.action}"
        for one in ApprovalQueue(repo, dry_run=True).waiting()
    }
    if requests := [one for one in asked if digest(one) not in known]:
        post("request", requests, [asked[one] for one in requests])
    new = list(map(digest, [*pages, *requests]))
    waiting = set(map(digest, [*view.pages("intake"), *copies, *asked])).intersection([*known, *new])
    if new or waiting != set(known):
        file.write({"serial": digest(serial) if new else serial, "pages": sorted(waiting)})
