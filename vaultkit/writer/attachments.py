"""Finding uncommitted files that must be committed with the pages that link to them, for clones' sake."""

from collections.abc import Iterable, Sequence

from vaultkit.checks.view import View
from vaultkit.disk.files import read_file
from vaultkit.errors import RefusedError
from vaultkit.git import Repository
from vaultkit.git.commit import committed
from vaultkit.markdown.model import MAX_ATTACHMENT_BYTES
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import conflict_original, holds_links, is_markdown
from vaultkit.markdown.resolve import Anchors
from vaultkit.markdown.secrets import secrets
from vaultkit.writer.changeset import Changeset


def linked_attachments(view: View, pages: Iterable[str]) -> set[str]:
    """Return the non-private attachments (not pages or canvases) that non-private pages link to."""
    return {path for path in _linked(view, pages) if not holds_links(path)}


def uncommitted_contents(repo: Repository, paths: Iterable[str]) -> dict[str, bytes]:
    """Return the content of those paths that HEAD lacks, git doesn't ignore, and hold no secret."""
    return _safe_contents(repo, repo.never_committed(paths))


def files_to_commit_along(repo: Repository, view: View, pages: Iterable[str]) -> dict[str, bytes]:
    """Return the content of the files that HEAD needs for the pages' links, followed recursively."""
    found: dict[str, bytes] = {}
    seen = set(pages := list(pages))
    while wanted := _linked(view, pages) - seen:
        seen |= wanted
        anchors = [
            (target, link.anchor) for path in pages for link, target in view.links(path) if link.anchor
        ]
        outdated = _lacking_anchors(
            repo, [(path, anchor) for path, anchor in anchors if path in wanted and path]
        )
        pages = new = _safe_contents(repo, repo.never_committed(wanted) | outdated)
        found |= new
    return found


def _lacking_anchors(repo: Repository, anchors: Sequence[tuple[str, str]]) -> set[str]:
    """Return the pages that have a linked heading or block on disk, but not in HEAD."""
    in_head = committed(repo, {path for path, _ in anchors if is_markdown(path)})
    return {
        path
        for path, anchor in anchors
        if (old := in_head.get(path)) is not None
        and old != (new := read_file(repo.root, path) or b"")
        and anchor not in Anchors(parse(old))
        and anchor in Anchors(parse(new))
    }


def refuse_links_to_uncommittable(changeset: Changeset, pages: Iterable[str]) -> None:
    """Refuse a durable page's new link to a file that is not in git and can't be committed with it."""
    view, base, repo = changeset.view, changeset.base, changeset.repository
    if repo is None:
        return
    for path in filter(view.is_shared, pages):
        old = changeset.origins.get(path, path)
        was_durable = old in base.files and base.tier(old) == "durable"
        known = base.linked(old) if was_durable else set()
        obstacles = {
            origin: obstacle
            for target in set(view.linked(path)) - {path}
            if (origin := changeset.origins.get(target, target)) not in known
            if (obstacle := _obstacle(repo, view, target))
        }
        if missing := repo.never_committed(obstacles):
            raise RefusedError(f"{path} would have a broken link in a clone: {obstacles[min(missing)]}")


def _obstacle(repo: Repository, view: View, path: str) -> str | None:
    """Return why a file can't be committed automatically and what to do about it, or None."""
    if view.is_private(path):
        return "a private file that it links to was never committed; commit that, or move it to private/"
    try:
        size = (repo.root / path).stat().st_size
    except OSError:  # it is the transaction's own
        return None
    if size > MAX_ATTACHMENT_BYTES:
        return f"{path} was never committed, and is over 10 MB; commit it, or have git ignore it"
    if view.page(path).secrets if holds_links(path) else secrets(read_file(repo.root, path) or b""):
        return f"{path} was never committed, and holds a secret; remove that, or have git ignore the file"
    return None


def _linked(view: View, pages: Iterable[str]) -> set[str]:
    linked = {target for path in filter(view.is_shared, pages) for target in view.linked(path)}
    return {path for path in linked if view.is_shared(path) and not conflict_original(path)}


def _safe_contents(repo: Repository, paths: Iterable[str]) -> dict[str, bytes]:
    found = {}
    for path in paths:
        file = repo.root / path
        try:
            if file.is_symlink() or file.stat().st_size > MAX_ATTACHMENT_BYTES:
                continue
            data = file.read_bytes()
        except OSError:  # it is left to its owner, like any other file that git lacks
            continue
        if not secrets(data):
            found[path] = data
    return found
