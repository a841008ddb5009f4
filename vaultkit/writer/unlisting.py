"""Removing entries from the review pages and hubs: pages that became private, and drafts that left intake."""

import re
from functools import partial

from vaultkit.checks.backlinks import HUB_REGION
from vaultkit.checks.view import View
from vaultkit.disk.files import read_file
from vaultkit.markdown.editing.redacting import names_hidden_file
from vaultkit.markdown.editing.regions import region_text, with_region
from vaultkit.markdown.paths import is_index
from vaultkit.privacy.redaction import names_private, private_names, without_hub_quotes
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_or_path

PENDING_REGION = "pending"
REQUESTS_REGION = "requests"

_QUOTED_DIFF = re.compile(r"(?:^>.*\n)+", re.MULTILINE)
_DIFF_PATH = re.compile(r"^> (?:--- a|\+\+\+ b)/(.*)", re.MULTILINE)
_ITEM = re.compile(r"^- (?P<first>.*)(?:\n[ \t]+\S.*)*\n?", re.MULTILINE)
_KEY = re.compile(r"<!--(?:(?!<!--).)*-->$")  # by which a list knows an item that has no link


def redact_newly_private_pages(changeset: Changeset) -> None:
    """Redact the generated text that names a page which this changeset made private."""
    view, base = changeset.view, changeset.base
    olds = {path: changeset.origins.get(path, path) for path in changeset.pages if path in view.files}
    turned = (
        view.is_private(path) and old in base.files and base.is_shared(old) for path, old in olds.items()
    )
    # A merge into a private page leads the lists' links there.
    relinked = (view.linked(path) for path in olds if view.settings.tier(path) == "review")
    if any(turned) or any(view.is_private(target) for targets in relinked for target in targets):
        redact_private_pages(changeset)


def redact_private_pages(changeset: Changeset) -> None:
    """Redact private pages from all hubs and review pages."""
    view = changeset.view
    for path in sorted({*filter(is_index, view.files), *view.paths("review")}):
        if view.is_private(path) or not view.is_editable(path):
            continue
        regions = {link.region for link in view.page(path).links if link.region}
        if path == view.settings.folders.review_page:
            regions.add(REQUESTS_REGION)
        for region in sorted(regions):
            old = new = region_text(changeset.content(path), region)
            if region == HUB_REGION:
                new = without_hub_quotes(
                    view, path, old.encode(), partial(_quotes_private, changeset), ""
                ).decode()
            elif region == REQUESTS_REGION:
                new = _QUOTED_DIFF.sub(partial(_shared_diff, changeset, path), old)
            elif not is_index(path):
                new = _ITEM.sub(partial(_shared_item, view, path), old)
            if new != old:
                changeset.edit(path, partial(with_region, name=region, text=new.strip()))


def _quotes_private(changeset: Changeset, listed: str, line: str) -> bool:
    if not changeset.view.is_editable(listed):
        return False
    # Not through the changeset, which would then stop for an edit to any listed page.
    return names_private(changeset.view, listed, line, data=read_file(changeset.root, listed) or b"")


def _shared_item(view: View, path: str, item: re.Match[str]) -> str:
    if not names_private(view, path, item[0]):
        return item[0]
    key = _KEY.search(item["first"])
    return f"- A private page {key[0]}\n" if key else ""


def _shared_diff(changeset: Changeset, path: str, diff: re.Match[str]) -> str:
    """Redact a request's diff. It predates this changeset, so it names a moved page by its old path."""
    hidden = {old for new, old in changeset.origins.items() if changeset.view.is_private(new)}

    def hides(target: str) -> list[str]:
        was_moved = changeset.base.resolver.resolve(target, path) in hidden
        return [target] if was_moved else private_names(changeset.view, path, target)

    if any(map(hides, _DIFF_PATH.findall(diff[0]))) or names_hidden_file(diff[0], (), hides):
        return "It concerns a private page. See `vault review`.\n"
    return diff[0]


def list_item(link: str) -> re.Pattern[str]:
    """Return a pattern for the list item that starts with this link, and the lines indented below it."""
    return re.compile(rf"^- {re.escape(link)}.*\n?(?:[ \t]+\S.*\n?)*", re.MULTILINE)


def unlist_draft(changeset: Changeset, path: str) -> None:
    """Remove a draft's entry from the review page, in the changeset that decides about it."""
    review = changeset.view.settings.folders.review_page
    if review in changeset.view.files and changeset.view.is_editable(review):
        link, data = link_or_path(changeset.view, path, review), changeset.content(review)
        if link not in data.decode(errors="replace"):  # spares a parse for each draft that was never held
            return
        if (item := list_item(link)).search(text := region_text(data, PENDING_REGION)):
            changeset.edit(review, partial(with_region, name=PENDING_REGION, text=item.sub("", text).strip()))
