"""Planning the merge of a conflict copy into its page. A refusal says why the copy waits."""

from collections.abc import Callable

from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError, RefusedError
from vaultkit.features.sync import past
from vaultkit.features.sync.ancestor import merge_sides
from vaultkit.git import Repository
from vaultkit.git.history import committed_paths
from vaultkit.git.undone import INPUT
from vaultkit.markdown.editing.regions import region_text, with_region
from vaultkit.markdown.paths import conflict_original, is_daily_note, is_markdown, stem_of
from vaultkit.review.ticks import ticked_in
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.unlisting import PENDING_REGION


def plan_copy(
    changeset: Changeset, repo: Repository, copy: str, lineage_of: Callable[[str], list[past.Version]]
) -> str:
    """Add a conflict copy's merge to a changeset, and return the page's path."""
    if not is_markdown(copy):
        raise RefusedError("only pages are merged; keep one of the two files")
    page, committed_as = _original(changeset, repo, conflict_original(copy) or copy)
    require_mergeable(changeset, repo, page, copy)
    ours, theirs = changeset.content(page), changeset.content(copy)
    changeset.message = f"Merge a sync conflict in {page}"
    changeset.trailers[INPUT] = blob_id(ours + b"\0" + theirs)

    # Two devices may each begin the day's note.
    may_be_older = is_daily_note(page) or stem_of(page).startswith("Untitled")
    if repo.ignored([committed_as]):
        versions = past.kept_contents(repo, committed_as)
    else:
        lineage = lineage_of(committed_as)
        versions = past.contents(repo, past.older_than(repo, copy, lineage))
        edited = min((repo.root / side).stat().st_mtime for side in (page, copy))
        may_be_older |= len(lineage) > past.MAX_VERSIONS or all(edited < one.time - 1 for one in lineage)
    ticks = ticked_in(changeset, copy)
    changeset.write(copy, None)
    if not ticks <= ticked_in(changeset, page):
        raise ConflictError(f"{copy} holds a tick, which triage takes over first")
    if page == changeset.view.settings.folders.review_page:  # only a person's own text there needs merging
        listing = region_text(ours, PENDING_REGION)
        theirs, *versions = (with_region(data, PENDING_REGION, listing) for data in (theirs, *versions))
    write_merged(changeset, page, merge_sides(versions, ours, theirs, may_be_older=may_be_older))
    changeset.merged[copy] = page
    return page


def _original(changeset: Changeset, repo: Repository, path: str) -> tuple[str, str]:
    """Return the current path of a copy's page, and its path in HEAD."""
    if path in changeset.view.files:
        return path, path
    if known := past.moved_to(repo, path):
        if known in changeset.view.files:
            return known, known
        # Obsidian moves a page without a commit.
        fresh = set(changeset.view.resolver.namesakes(known)) - committed_paths(repo)
        if len(fresh) == 1:
            return fresh.pop(), known
    raise RefusedError("its page is gone; rename the copy to keep it, or delete it")


def require_mergeable(changeset: Changeset, repo: Repository, page: str, other: str) -> None:
    """Raise RefusedError unless both files are readable, editable and alike in being git-ignored."""
    for name, path in (("the page", page), ("this file", other)):
        if problem := changeset.view.page(path).unreadable:
            raise RefusedError(f"{name} is unreadable at line {problem.line}; fix that first")
        if line := changeset.view.page(path).conflict_marker:
            raise RefusedError(f"{name} holds git's conflict markers at line {line}; resolve those first")
        if not changeset.view.is_editable(path):
            raise RefusedError("a plugin's data, or a file in another repository, is never merged")
    if len(repo.ignored([page, other])) == 1:
        raise RefusedError("a merge would commit text that is meant to stay out of git; see .gitignore")


def write_merged(changeset: Changeset, page: str, data: bytes) -> None:
    """Write a merge's result to the page. Raise RefusedError if that is unreadable."""
    changeset.edit(page, lambda _: data)
    if problem := changeset.view.page(page).unreadable:
        raise RefusedError(f"with both sides' edits the page would be unreadable at line {problem.line}")
