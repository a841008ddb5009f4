"""Validate the claims in a model's answer, and detect those that a page already has."""

import datetime
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from vaultkit.errors import VaultError
from vaultkit.features.enrich.question import CLAIM, SIZES
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.sources import Source, citation
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.phrases import terms_of
from vaultkit.resolvers.contract import Resolution
from vaultkit.schema import Json, validation_error

MAX_CLAIMS = 2 * SIZES[0].claims
LONGEST = {"event": 400, "role": 100, "organization": 100, "website": 400}
ALIKE = 0.6  # the share of the shorter text's words that a rewording keeps

_FOOTNOTE = re.compile(r" ?\[(?:web:)?\d{1,3}\]")  # the model's own way of citing
_NOT_PROSE = re.compile(
    r"(?i)://|\bwww\.|mailto:|[\[\]<>`*|\\{}\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|%%|\$[$=]|==|~~|(?<!\w)#\w"
)
_ENTRY = re.compile(r"(?s)\W*\*\*(?P<date>[^*]+)\*\*(?P<text>.*)")
_CITATION = re.compile(r"\[Source:.*")
_URL = re.compile(r"https?://[^\s<>()\[\]]+")


class Claim(NamedTuple):
    """A validated fact with its source."""

    kind: str  # `event`, or the property that it fills
    text: str
    date: str  # a day, a month or a year
    source: Source
    names: Mapping[str, str]  # those that the text holds, each with its type
    excerpt: str = ""  # what the search service quoted from the source

    @property
    def sentence(self) -> str:
        return self.text if self.kind == "event" else f"{self.kind.capitalize()}: {self.text}"


class ExtractedClaims(NamedTuple):
    """The valid claims of one answer, and the number of invalid ones."""

    sure: bool  # that the sources are about the subject, and not about a namesake
    claims: list[Claim]
    dropped: int


def parse_claims(found: Resolution) -> ExtractedClaims:
    """Parse an answer's claims. Each is validated separately, so a bad one loses no others."""
    if found.value is None:
        return ExtractedClaims(True, [], 0)
    try:
        answer = json.loads(found.value["text"])
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or not isinstance(given := answer.get("claims"), list):
        raise VaultError("the model's answer is not the JSON that was asked for; try --again")
    if answer.get("sure") is not True:
        return ExtractedClaims(False, [], len(given))
    sources: dict[str, Json] = {}
    for source in found.value["sources"]:  # each search may quote another part of a page
        said = sources.get(address := _address(source["url"]), {}).get("snippet"), source.get("snippet")
        sources[address] = {**source, "snippet": "\n\n".join(dict.fromkeys(filter(None, said)))}
    claims = [claim for one in given[:MAX_CLAIMS] if (claim := _claim(one, sources, found.time.date()))]
    return ExtractedClaims(True, claims, len(given) - len(claims))


def _claim(given: Any, sources: Mapping[str, Json], today: datetime.date) -> Claim | None:
    if validation_error(given, CLAIM) or not (returned := sources.get(_address(given["url"]))):
        return None
    seen = min(read_date(returned["date"]) or today, today).isoformat()
    try:
        source = Source.web(returned["url"], seen)
    except VaultError:
        return None
    kind = given["kind"]
    text = source.label if kind == "website" else _FOOTNOTE.sub("", given["text"]).strip()
    date = _date(given["date"].strip(), today) if kind == "event" else seen
    if not (date and _is_sound(text, source)) or len(text) > LONGEST[kind]:
        return None
    named = {one["name"].strip(): one["type"] for one in given["names"]} if kind == "event" else {}
    names = {name: type for name, type in named.items() if 1 < len(name) <= 100 and name in text}
    excerpt = f"{returned['title']}\n\n{returned['snippet']}" if returned["snippet"].strip() else ""
    return Claim(kind, text, date, source, {text: kind} if kind == "organization" else names, excerpt)


def _date(typed: str, today: datetime.date) -> str:
    """Return a claim's date, or "" if it is impossible or in the future. A bare year or month stays so."""
    is_partial = re.fullmatch(r"(?a)\d{4}(-\d\d)?", typed)
    day = read_date(f"{typed}-01-01"[:10] if is_partial else typed)
    if not day or day > today:
        return ""
    return typed if is_partial else day.isoformat()


def _is_sound(text: str, source: Source) -> bool:
    if _NOT_PROSE.search(text) or re.search("[\ud800-\udfff]", text) or not any(map(str.isalpha, text)):
        return False
    page = parse(f"{text} {citation(source)}\n".encode())
    return not (page.secrets or page.personal_data or page.bare_tweets)


def _address(url: str) -> str:
    """Return a URL without its scheme, `www.` and fragment, for comparing."""
    return re.sub(r"(?i)^https?://(www\.)?", "", unquote(url.strip().partition("#")[0])).rstrip("/")


class KnownEntries:
    """A page's timeline, reduced to dates, words and URLs, for detecting duplicate claims."""

    def __init__(self, entries: Iterable[str], subject: str) -> None:
        self._subject = set(terms_of(subject))
        self._entries: list[tuple[str, set[str], set[str]]] = []
        for entry in filter(None, map(_ENTRY.match, entries)):
            date = str(read_date(entry["date"]) or entry["date"].strip())
            urls = set(map(_address, _URL.findall(entry["text"])))
            self._entries.append((date, self._terms(_CITATION.sub("", entry["text"])), urls))

    def add(self, claim: Claim) -> None:
        """Note a claim without its URL: one answer may give two events with the same date and source."""
        self._entries.append((claim.date, self._terms(claim.sentence), set()))

    def holds(self, claim: Claim) -> bool:
        """Return whether an entry already states the claim."""
        own, address = self._terms(claim.sentence), _address(claim.source.url or "")
        for date, terms, urls in self._entries:
            is_alike = len(own & terms) >= ALIKE * max(min(len(own), len(terms)), 1)
            is_then = date.startswith(claim.date) or claim.date.startswith(date)
            if (is_then and (is_alike or address in urls)) if claim.kind == "event" else own == terms:
                return True
        return False

    def _terms(self, text: str) -> set[str]:
        terms = set(terms_of(text)) - self._subject
        return {term for term in terms if len(term) > 3 or not term.isascii()} or terms
