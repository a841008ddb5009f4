"""`vault merge`: joining two pages about one thing, so that no word, value or link is lost."""

import re
from collections.abc import Mapping
from functools import partial

from vaultkit.checks.backlinks import REGION
from vaultkit.checks.succession import successor_chain
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.editing.regions import with_region
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.merging.joining import join_pages, rename_clashing_ids, split_page
from vaultkit.markdown.model import Link, Page
from vaultkit.markdown.paths import in_private_folder, is_canvas
from vaultkit.markdown.resolve import heading_key
from vaultkit.writer.captured_links import without_captured_links
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import source_citation
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.merged_properties import join_properties
from vaultkit.writer.moving.links import add_warnings, moved_link, update_heading_links, update_references
from vaultkit.writer.moving.queries import QueryChange, update_queries
from vaultkit.writer.operations import editable
from vaultkit.writer.promotion import refuse_conflict_markers, rename_verification_claims
from vaultkit.writer.reporting import warn
from vaultkit.writer.sidecars import move_sidecars
from vaultkit.writer.unlisting import unlist_draft


def merge(manager: TransactionManager, keep: str, duplicate: str, *, strict: bool = True) -> Result:
    """Merge a duplicate into the page to keep, in one commit."""
    with manager.begin("merge", strict=strict) as changeset:
        plan_merge(changeset, keep, duplicate)
    return changeset.result


def plan_merge(changeset: Changeset, keep: str, duplicate: str) -> str:
    """Add a merge to a changeset, and return the path of the kept page."""
    keep, duplicate = editable(changeset, keep), editable(changeset, duplicate)
    _require_mergeable(changeset, keep, duplicate)
    changeset.message = f"Merge {duplicate} into {keep}"
    unlist_draft(changeset, duplicate)
    _unlist(changeset, keep, duplicate)
    _drop_regions(changeset, keep, duplicate)
    rename_verification_claims(changeset, duplicate, reported_at=keep)

    before, moves = without_captured_links(changeset.view, duplicate), {duplicate: keep}
    data, renamed = rename_clashing_ids(changeset.content(duplicate), changeset.content(keep))
    changeset.write(duplicate, data)
    title = split_page(data).heading or escape_markdown(fields.title(duplicate, before.page(duplicate)))
    _follow_anchors(changeset, before, duplicate, _anchors(changeset, keep, duplicate, title, renamed))

    # The duplicate's links are rewritten while it is still a page of its own, with a folder of its own.
    before = without_captured_links(changeset.view, duplicate)
    with changeset.step(keep=False):
        changeset.write(duplicate, None)
        after = changeset.view
    follow = partial(moved_link, before, after, moves, duplicate, keep)
    changeset.edit(duplicate, partial(relink, change=follow, keep_words=True))
    update_heading_links(changeset, duplicate, before.page(duplicate), keep_words=True)
    own_queries = QueryChange(lambda _, link: follow(link))
    add_warnings(changeset, [keep], update_queries(changeset, [duplicate], own_queries))
    data, page = changeset.content(duplicate), changeset.view.page(duplicate)
    changeset.write(duplicate, None)
    update_references(changeset, before, moves, merged=[duplicate], keep_words=True)

    parts, kept_data = split_page(data), changeset.content(keep)
    # A heading with no text below it goes only if the aliases will hold all of it.
    is_needed = parts.text or parts.heading not in ("", fields.title(duplicate, page))
    heading = (parts.heading or title) if is_needed else ""
    citation = _citation(changeset.view, keep, duplicate, page)
    changeset.edit(keep, partial(join_pages, parts=parts, title=heading, citation=citation))
    join_properties(changeset, keep, duplicate, data, kept_data)
    changeset.enriched.add(keep)
    move_sidecars(changeset, duplicate, keep, private=changeset.view.is_private(keep))
    return keep


def _require_mergeable(changeset: Changeset, keep: str, duplicate: str) -> None:
    def privacy(path: str) -> tuple[bool, int]:
        page = changeset.view.page(path)
        return in_private_folder(path), fields.secrecy(page) if changeset.view.is_private(path) else 0

    if not changeset.actor.is_owner:
        raise RefusedError("only the owner can merge pages; suggest it with `vault observe`")
    if keep == duplicate:
        raise RefusedError(f"both names lead to {keep}; give the duplicate's whole path")
    for path in (keep, duplicate):
        refuse_conflict_markers(changeset.view, path)
    if duplicate in successor_chain(changeset.view, keep):
        raise RefusedError(
            f"{keep} is superseded by {duplicate}; keep that one, or unset `superseded_by` first"
        )
    if privacy(duplicate) > privacy(keep):
        raise RefusedError(
            f"{duplicate} is more private than {keep}; keep that one instead, or make them alike first"
        )
    _require_unnamed(without_captured_links(changeset.view, duplicate), keep, duplicate)


def _require_unnamed(view: View, keep: str, duplicate: str) -> None:
    """Refuse a merge that would make a shared page link to a private one."""
    if view.is_private(keep) and view.is_shared(duplicate):
        for path in sorted(filter(view.is_shared, view.referrers(duplicate))):
            if duplicate in view.cited(path):
                raise RefusedError(
                    f"{path} is shared and links to {duplicate}, so it would name a private page; "
                    "take that link out first"
                )


def _drop_regions(changeset: Changeset, keep: str, duplicate: str) -> None:
    """Take out the duplicate's generated text. What a person typed there stays, as text of the page."""
    for name in layout(changeset.content(duplicate)).regions:
        changeset.edit(duplicate, partial(with_region, name=name, text=""))
        if name != REGION:  # the kept page gains those back-links
            warn(changeset, keep, "left-out", f"the duplicate's generated `{name}` region is left out")


def _unlist(changeset: Changeset, keep: str, duplicate: str) -> None:
    """Drop the duplicate from "Referenced by" lists that name both pages, or one would stand twice."""
    view = changeset.view
    for path in list(view.referrers(duplicate)):
        listed = {target: link.line for link, target in view.links(path) if link.region == REGION}
        if keep in listed and listed.get(duplicate, listed[keep]) != listed[keep]:
            lines = changeset.content(path).split(b"\n")
            del lines[listed[duplicate] - 1]
            changeset.write(path, b"\n".join(lines))


def _anchors(
    changeset: Changeset, keep: str, duplicate: str, title: str, renamed: Mapping[str, str]
) -> dict[str, str]:
    """Map each anchor into the duplicate to the anchor of the same place in the merged page."""
    view, parts = changeset.view, split_page(changeset.content(duplicate))
    taken = view.anchors(keep)
    name = " ".join(re.sub(r"[#|^\\\[\]:`]|%%", " ", title).split())
    namesake = taken.headings(name)
    # Below a title that reads the same, the new section is named by both.
    within = {0: [name], 1: [name, name], 2: [name]}.get(namesake[0].level if namesake else 0, [])

    def rewritten(anchor: str) -> str:
        if not view.anchors(duplicate).headings(anchor):
            return renamed.get(anchor.lower(), anchor)
        trail = [part for part in anchor.split("#") if part]
        if parts.heading and heading_key(trail[0]) == heading_key(title):
            del trail[0]
        if trail and parts.entries and heading_key(trail[-1]) == "timeline":
            return trail[-1]
        if not parts.text:
            return ""
        return "#".join([*within, *trail]) if taken.headings(trail[0] if trail else name) else anchor

    pages = (duplicate, *view.referrers(duplicate))
    used = {link.anchor for path in pages for link, target in view.links(path) if target == duplicate}
    return {anchor: new for anchor in used if anchor and (new := rewritten(anchor)) != anchor}


def _follow_anchors(changeset: Changeset, view: View, duplicate: str, anchors: Mapping[str, str]) -> None:
    def follow(origin: str, link: Link) -> Link:
        leads_there = link.anchor in anchors and view.resolver.resolve(link.target, origin) == duplicate
        return link._replace(anchor=anchors[link.anchor]) if leads_there else link

    for origin in (duplicate, *view.referrers(duplicate)):
        if any(follow(origin, link) != link for link in view.page(origin).links):
            rewrite = partial(relink, canvas=is_canvas(origin), keep_words=True)
            changeset.edit(origin, partial(rewrite, change=partial(follow, origin)))


def _citation(view: View, keep: str, duplicate: str, page: Page) -> str | None:
    """Return the citation of the source that covered the duplicate's uncited text, if any."""
    tier, is_own = view.tier, fields.is_own_words(page)
    if is_own and fields.is_own_note(view.page(keep)):
        return None
    if tier(duplicate) == "intake" or fields.is_own_note(page) or tier(keep) == "durable" != tier(duplicate):
        author = fields.text(page, "agent")[:64] or OWNER
        return source_citation(view, keep, page.properties) or source_citation(view, keep, {"source": author})
    adopted = view.adoption(duplicate)
    if fields.is_covered(page, adopted.type if adopted else ""):
        verified = fields.word(page, "source_status") != "unverified"
        return source_citation(view, keep, page.properties, verified=verified)
    return None
