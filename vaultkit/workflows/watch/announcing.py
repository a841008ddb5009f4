"""Telling a person that pages wait for them. Each is announced once while it waits."""

from collections.abc import Sequence

from vaultkit.pages.paths import conflict_original
from vaultkit.schedule.notices import Notices
from vaultkit.store.files import read_file
from vaultkit.workflows.review.choices import Held
from vaultkit.workflows.review.ticks import digest
from vaultkit.writer.brain import Desk

FILE = "announced"  # a serial that each notice changes, and then a digest of each page that is known to wait
MAX_NAMED = 10


def announce(desk: Desk, notices: Notices, held: Sequence[Held]) -> None:
    """Of the held drafts, and of the conflict copies that are still there after the merge."""
    folder = desk.storage.require_repository().state_dir
    serial, *known = (read_file(folder, FILE) or b"").decode().split() or ["0"]
    view = desk.view()
    copies = [path for path in view.files if conflict_original(path) and view.settings.tier(path) != "review"]
    quiet = {*(one.path for one in held), *copies} - desk.busy
    new = sorted(path for path in quiet if digest(path) not in known)
    if new:
        # A notice leaves the machine, so it only counts private pages.
        named = [
            path for path in new if not any(map(view.is_private, (path, conflict_original(path) or path)))
        ][:MAX_NAMED]
        body = [*named, f"Decide in {view.settings.folders.review_page}, or with `vault review`."]
        title = (
            f"{len(new)} new {'page waits' if len(new) == 1 else 'pages wait'} in {desk.storage.root.name}"
        )
        # After a crash between this and the next step the key is the same, so nothing is sent twice.
        notices.post(f"held {serial} {digest(*new)}", title, "\n".join(body))
        serial = digest(serial)
    waiting = set(map(digest, [*view.pages("intake"), *copies])).intersection([*known, *map(digest, new)])
    if new or waiting != set(known):
        draft = folder / f"{FILE}.new"
        draft.write_text(" ".join([serial, *sorted(waiting)]), encoding="utf-8")
        draft.replace(folder / FILE)
