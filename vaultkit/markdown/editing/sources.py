"""Formatting `[Source: …]` citations from validated data. The same source always gives the same bytes."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from vaultkit.config import OWNER
from vaultkit.errors import VaultError
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.model import Link, Value
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.links import link_in_property

_URL = lazy_pattern(r"(?i)https?://(?:[^\s<>\"()\[\]]|\([^\s<>\"()]*+\))++")
_WIKILINK = lazy_pattern(r"!?\[\[([^\[\]]+)\]\]")
_MARKDOWN_LINK = lazy_pattern(r"\[([^\[\]]*)\]\((?:[^()]|\([^()]*+\))*+\)")
_LINK = lazy_pattern(r"\[\[[^\[\]]+\]\]|\[[^\[\]]*\]\((?:[^()]|\([^()]*+\))*+\)")
_LABEL_LENGTH = 200
WITHHELD_SOURCE = "a private note"


class Source(NamedTuple):
    """Where a statement comes from: a label or a page of the vault, with an optional date, URL and quote."""

    label: str = ""
    date: str | None = None
    url: str | None = None
    verified: bool = True  # false for a URL that an agent supplied and no resolver returned
    page: str | None = None  # a page or attachment, perhaps with `#Heading` or `#page=3`
    quote: str | None = None  # words that must stand in it

    @classmethod
    def typed(cls, words: str) -> "Source":
        """Return the source that some words or a web address name."""
        return cls.web(words) if re.fullmatch(r"(?i)https?://\S+", words) else cls(words)

    @classmethod
    def tweet(cls, handle: str, status_id: str | int, date: str | None = None) -> "Source":
        """Return the source for a tweet, with its x.com address."""
        handle = handle.strip().removeprefix("@")
        if not re.fullmatch(r"[A-Za-z0-9_]{1,15}", handle):
            raise VaultError("a tweet's handle is 1 to 15 letters, digits or underscores; correct it")
        if not re.fullmatch(r"[0-9]{1,20}", str(status_id)):
            raise VaultError("a tweet's id is the number that ends its address; correct it")
        return cls(f"X/@{handle}", _iso(date), f"https://x.com/{handle}/status/{status_id}")

    @classmethod
    def email(cls, subject: str, date: str | None = None, sender: str | None = None) -> "Source":
        """Return the source for an e-mail. It has no URL, since others could not open one."""
        words = "email", sender and f"from {sender}", subject.strip() and f'"{subject.strip()}"'
        return cls(" ".join(filter(None, words)), _iso(date))

    @classmethod
    def web(cls, url: str, date: str | None = None) -> "Source":
        """Return the source for a web page, labelled with its host."""
        url = _safe_url(url)
        return cls(_site(url), _iso(date), url)

    @classmethod
    def resolver(cls, resolver_id: str, date: str | None = None, url: str | None = None) -> "Source":
        """Return the source for a resolver's answer, labelled with the resolver's id."""
        if not re.fullmatch(r"\w[\w.-]{0,63}", resolver_id):
            raise VaultError("a resolver's id is made of letters, digits, '_', '.' and '-'; correct it")
        return cls(resolver_id, _iso(date), None if url is None else _safe_url(url))


def citation(source: Source, link: str = "", leads_on: Callable[[Link], bool] = lambda link: False) -> str:
    """Format `[Source: label, link, date]`, with label and date as a link if there is a URL.

    `link` leads into the vault. A link in the label stays one only if it `leads_on`.
    """
    label, links = escape_markdown(source.label), [link]
    if _live_links(source.label, leads_on):
        label, links = "", [_linked_label(source.label, leads_on), link]
    if source.url:
        url = _safe_url(source.url)
        text = ", ".join(filter(None, [label or escape_markdown(_site(url)), _iso(source.date)]))
        parts = [*links, f"[{text}]({url})", "" if source.verified else "unverified"]
    elif label or any(links):
        parts = [label, *links, _iso(source.date) or ""]
    else:
        raise VaultError("a source has no label; say where the words come from, such as 'meeting'")
    return f"[Source: {', '.join(filter(None, parts))}]"


def draft_source(properties: Mapping[str, Value]) -> Source | None:
    """Return the source that a draft's properties give, skipping unusable values."""
    given = {name.lower(): value for name, value in properties.items()}
    url = next((url for name in ("source_url", "source", "url") for url in _urls(given.get(name))), None)
    labels = filter(None, map(_label, _texts(given.get("source"))))
    label = ", ".join(labels)[:_LABEL_LENGTH].strip() or (url and _site(url))
    if not label:
        return None
    date = read_date(given.get("source_date"))
    by_agent = any(agent.lower() != OWNER for agent in _texts(given.get("agent")))
    verified = not (url and by_agent) or given.get("source_status") == "verified"  # which an import sets
    return Source(f"via {label}", date.isoformat() if date else None, url, verified)


def draft_citation(
    properties: Mapping[str, Value],
    *,
    is_hidden: Callable[[Link], bool],
    leads_on: Callable[[Link], bool],
    verified: bool | None = None,
) -> str | None:
    """Format the citation for a draft's text, keeping the links in its `source` property.

    A link that leads nowhere gives its words. An item that links to a hidden page is left out whole.
    `verified` overrules what the properties say of the URL.
    """
    given = {name.lower(): value for name, value in properties.items()}
    items = [
        WITHHELD_SOURCE if any(is_hidden(link) for _, link in links_in(item)) else item
        for item in source_items(given.get("source"))
    ]
    items = list(dict.fromkeys(items))
    if not (source := draft_source(given | {"source": [*items]})):
        return None
    if verified is not None:
        source = source._replace(verified=verified)
    urls = list(dict.fromkeys(filter(None, [source.url, *_urls([*items])])))
    if len(urls) < 2 and not any(_live_links(item, leads_on) for item in items):
        return citation(source)
    parts = [
        *(_linked_label(item, leads_on) for item in items),
        *(f"[{escape_markdown(_site(u))}]({u})" for u in urls),
    ]
    parts += [source.date or "", "" if source.verified else "unverified"]
    return f"[Source: via {', '.join(filter(None, parts))}]"


def source_items(value: Value) -> Iterator[str]:
    """Yield the texts in a `source` property. YAML reads an unquoted wikilink as a list in a list."""
    if not isinstance(value, list):
        yield from _texts(value)
    elif (
        len(value) == 1 and isinstance(value[0], list) and not any(isinstance(one, list) for one in value[0])
    ):
        yield f"[[{name}]]" if (name := ", ".join(_texts(value))) else ""
    else:
        yield from (text for item in value for text in source_items(item))


def links_in(text: str) -> Iterator[tuple[re.Match[str], Link]]:
    """Yield the links into the vault, wherever they are in the text."""
    for written in _LINK.finditer(text):
        if site := link_in_property(written[0].encode(errors="replace"), 1):
            yield written, site.link


def _live_links(text: str, leads_on: Callable[[Link], bool]) -> list[tuple[re.Match[str], str]]:
    """Return each link that resolves, with its form in a citation: without its anchor if that is gone."""
    found = []
    for written, link in links_in(text):
        if live := next(filter(leads_on, (link, link._replace(anchor=""))), None):
            if written[0].startswith("[["):
                _, pipe, words = written[0][2:-2].partition("|")
                formatted = f"[[{live}{pipe}{escape_markdown(words)}]]"
            else:
                formatted = (
                    f"[{escape_markdown(_label(written[0]) or live.target)}]({quote(str(live), safe='/#=')})"
                )
            found.append((written, formatted))
    return found


def _linked_label(text: str, leads_on: Callable[[Link], bool]) -> str:
    parts, at = [], 0
    for written, link in _live_links(text, leads_on):
        parts += [escape_markdown(_label(text[at : written.start()].removesuffix("!"))[:_LABEL_LENGTH]), link]
        at = written.end()
    return " ".join(filter(None, [*parts, escape_markdown(_label(text[at:])[:_LABEL_LENGTH])]))


def _iso(date: str | None) -> str | None:
    if not date:
        return None
    if day := read_date(date):
        return day.isoformat()
    raise VaultError("a source's date names no single day; write it as YYYY-MM-DD")


def _safe_url(url: str) -> str:
    """Validate a URL and percent-encode what could end the link or open markup. Errors never quote it."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port  # reading the port validates it
    except ValueError:
        host = None
    if not host or not re.match("(?i)https?://", url) or re.search(r"[\0-\x1f\x7f\ud800-\udfff]", url):
        raise VaultError("a source's URL must be a web address that starts with http:// or https://")
    if "@" in parts.netloc:
        raise VaultError("a source's URL holds a user name or password; remove what stands before the '@'")
    if not re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d*)?", parts.netloc):
        raise VaultError("a source's URL has no valid host name; correct it")
    rest = url[len(f"{parts.scheme}://{parts.netloc}") :]
    # A stray `%` could pair up into a comment, and `&name;` would be read as a character.
    rest = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", rest)
    rest = re.sub(r"(&#?\w+);", r"\1%3B", rest)
    return f"{parts.scheme}://{parts.netloc}{quote(rest, safe='%/?#&=:@+,;!')}"


def _site(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return host.removeprefix("www.") or host


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool) and str(value).strip():
        yield str(value).strip()


def _urls(value: Value) -> Iterator[str]:
    for text in _texts(value):
        for url in _URL.findall(text):
            try:
                yield _safe_url(url if url == text else url.rstrip(".,;:!?'"))
            except VaultError:
                continue


def _label(text: str) -> str:
    """Return a `source` as plain words: links become their display text, and URLs are dropped."""
    text = _WIKILINK.sub(lambda link: link[1].rpartition("|")[2], text)
    text = re.sub(r"(?i)[<(]?(?<![a-z])[a-z]+://\S*", "", _MARKDOWN_LINK.sub(r"\1", text))
    label = " ".join(text.split()).strip(" ,;:-")
    return label if escape_markdown(label) else ""
