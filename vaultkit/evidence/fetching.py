"""`vault evidence --fetch`: importing the URLs that claims cite, so that there is text to judge against."""

from collections.abc import Callable, Iterator, Sequence

from vaultkit.checks.sources import cited_files, why_no_source
from vaultkit.checks.view import View
from vaultkit.disk.progress import with_progress
from vaultkit.errors import VaultError, explain
from vaultkit.evidence.pages import PageJudge, open_judge
from vaultkit.evidence.report import FetchedUrl, select_pages
from vaultkit.markdown import fields
from vaultkit.markdown.model import Link
from vaultkit.markdown.origins import KEYS, MESSAGES, keys_in, url_key
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import names_private, private_names
from vaultkit.privacy.urls import why_not_opened
from vaultkit.writer.access import Actor
from vaultkit.writer.manager import TransactionManager


def fetch_cited(
    manager: TransactionManager, names: Sequence[str], agent: str | None, fetch: Callable[[str], FetchedUrl]
) -> list[FetchedUrl]:
    """Import each URL that the pages cite and the vault lacks. One that fails does not stop the others."""
    whole = manager.view()
    view, urls = manager.actor(agent).visible(whole), dict[str, str]()
    # The owner's judge, since an agent's would not see which sentences link to a private page.
    with open_judge(manager.storage, whole, manager.read, reader=Actor()) as judge:
        for path in filter(whole.is_shared, select_pages(view, names)):
            for url in _sendable(judge, path):
                if not _has_text(view, url, path):
                    urls.setdefault(url_key(url), url)
    return [_attempt(fetch, url) for url in with_progress("Fetching sources", list(urls.values()))]


def _sendable(judge: PageJudge, path: str) -> Iterator[str]:
    """Yield a page's cited URLs, but none that a claim with a link to a private page cites."""
    if fields.has(judge.view.page(path), MESSAGES):  # a link in mail or chat may act when it is opened
        return iter(())
    cited, withheld = list[str](), set[str]()
    for claim in judge.claims(path):
        references = judge.sources.references(path, claim)
        links = (one for one in (*claim.links, *references) if isinstance(one, Link))
        urls = [one for one in references if isinstance(one, str) and one.lower().startswith("http")]
        cited += urls
        if urls and (
            names_private(judge.view, path, claim.markdown)
            or any(private_names(judge.view, path, link.target) for link in links)
        ):
            withheld.update(map(url_key, urls))
    return (url for url in cited if url_key(url) not in withheld)


def _has_text(view: View, url: str, page: str) -> bool:
    """Whether the URL was imported, or another page is a clip of it that can serve as a source."""
    copies = cited_files(view, url, page)
    return any(keys_in(view.page(copy), KEYS) or not why_no_source(view, copy, page) for copy in copies)


def _attempt(fetch: Callable[[str], FetchedUrl], url: str) -> FetchedUrl:
    if reason := why_not_opened(url):
        return FetchedUrl(redact(url), "failed", reason=reason)
    try:
        return fetch(url)._replace(url=redact(url))
    except VaultError as error:
        if error.code == "denied":
            raise
        return FetchedUrl(redact(url), "failed", reason=redact(explain(error)))
