"""Scanning bytes for secrets and personal data. A match is reported by its kind, never quoted.

A secret refuses a commit whatever the settings say, so every pattern here would rather miss than guess.
Each starts from a literal or from a cheap search for runs of characters, so prose costs little.
"""

import hashlib
import re
import string
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from vaultkit.markdown.model import Location
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.splice import Splice, apply_splices


class _Hit(NamedTuple):
    start: int
    end: int
    what: str


def secrets(data: bytes) -> tuple[Location, ...]:
    """Find keys, tokens and passwords, in source order."""
    found = _locations(data, _secret_hits(data))
    # Without its zero bytes, the ASCII in UTF-16 or UTF-32 text reads as in UTF-8.
    return found or (secrets(data.replace(b"\0", b"")) if b"\0" in data else ())


def personal_data(data: bytes) -> tuple[Location, ...]:
    """Find card, bank account and identity numbers, in source order."""
    return _locations(data, _merged(_personal_hits(data)))


def redact(text: str) -> str:
    """Replace each secret in the text with "[secret]"."""
    data = text.encode(errors="surrogatepass")
    hidden = (Splice(hit.start, hit.end, b"[secret]") for hit in _secret_hits(data))
    return apply_splices(data, hidden).decode(errors="surrogatepass")


def _secret_hits(data: bytes) -> list[_Hit]:
    return _merged([*_tokens(data), *_private_keys(data), *_url_passwords(data), *_assigned(data)])


def _merged(hits: Iterable[_Hit]) -> list[_Hit]:
    """Merge overlapping hits, keeping the kind of the first."""
    kept: list[_Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if kept and hit.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(hit.end, kept[-1].end))
        else:
            kept.append(hit)
    return kept


def _locations(data: bytes, hits: list[_Hit]) -> tuple[Location, ...]:
    found, line, at = [], 1, 0
    for start, end, what in hits:
        line, at = line + data.count(b"\n", at, start), start
        # Without white space, a key block keeps its identity when its line ends change.
        digest = hashlib.sha256(b"".join(data[start:end].split())).hexdigest()
        found.append(Location(line, what, digest[:6]))
    return tuple(found)


def _mask(characters: str) -> bytes:
    """Build a `bytes.translate` table that turns these characters into 'x' and the rest into spaces."""
    return bytes(ord("x" if chr(byte) in characters else " ") for byte in range(256))


def _runs(data: bytes, mask: bytes, length: int) -> Iterator[tuple[int, int]]:
    """Yield the spans of at least `length` consecutive characters of the mask."""
    masked, run, end = data.translate(mask) + b" ", b"x" * length, 0
    while (start := masked.find(run, end)) >= 0:
        end = masked.index(b" ", start)
        yield start, end


# Secrets

_PROVIDERS = {
    "an AWS access key": rb"(?:AKIA[A-Z0-9]{16}|ASIA[A-Z2-7]{16})(?![A-Za-z0-9])",
    "a GitHub token": rb"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    "a GitLab token": rb"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",
    "an Anthropic key": rb"sk-ant-[\w-]{24,}",
    "an OpenRouter key": rb"sk-or-v1-[0-9a-f]{40,}",
    "an OpenAI key": rb"sk-(?:proj|svcacct|admin)-[\w-]{24,}|sk-[A-Za-z0-9]{32,}",
    "a Google key": rb"AIza[\w-]{35}(?![\w-])|GOCSPX-[\w-]{28}|ya29\.[\w-]{50,}",
    "a Slack token": rb"xox[abeoprs]-\d[A-Za-z0-9-]{20,}|xapp-\d-[A-Za-z0-9-]{20,}",
    "a Stripe key": rb"[sr]k_(?:live|test)_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9]{32,}",
    "a Hugging Face token": rb"hf_[A-Za-z0-9]{30,}",
    "an npm token": rb"npm_[A-Za-z0-9]{36,}",
    "a PyPI token": rb"pypi-AgE[\w-]{50,}",
    "a Groq key": rb"gsk_[A-Za-z0-9]{40,}",
    "a Perplexity key": rb"pplx-[A-Za-z0-9]{40,}",
    "an xAI key": rb"xai-[A-Za-z0-9]{60,}",
    "a Replicate token": rb"r8_[A-Za-z0-9]{37,}",
    "a Notion token": rb"ntn_[A-Za-z0-9]{40,}|secret_[A-Za-z0-9]{43}",
    "a Linear key": rb"lin_api_[A-Za-z0-9]{40}",
    "a DigitalOcean token": rb"do[opr]_v1_[0-9a-f]{64}",
    "a Shopify token": rb"shp(?:at|ca|pa|ss)_[0-9a-f]{32}",
    "a Tailscale key": rb"tskey-[a-z]{3,9}-[A-Za-z0-9-]{30,}",
    "a SendGrid key": rb"SG\.[\w-]{22}\.[\w-]{43}",
    "an age private key": rb"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "a JSON web token": rb"eyJ[\w-]{10,500}+\.eyJ[\w-]{10,}+\.[\w-]{20,}",
}
_TOKEN = lazy_pattern(b"|".join(_PROVIDERS.values()))
# A token starts a word, or follows an escape in a JSON string or a URL.
_TOKEN_START = lazy_pattern(rb"(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=%3D)")
_TOKEN_CHARACTERS = _mask(string.ascii_letters + string.digits + "_-.")
_PLACEHOLDER = lazy_pattern(
    rb"(?i)example|sample|your|placeholder|redacted|change.?me|dummy|x{5}|0{10}|\*{3}"
    rb"|SflKxwRJSMeKKF2QT4fw"  # signs the web token that tutorials copy from jwt.io
)
_PHRASE = lazy_pattern(rb"[a-z]*(?:[_-][a-z]+)+|[A-Z]*(?:[_-][A-Z]+)+")
_PRIVATE_KEY = lazy_pattern(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:[\s>]|\\[nr]|[A-Za-z-]{4,12}: [^\n\\]{0,80}+){0,200}+"
    rb"([A-Za-z0-9+/]{20}(?:[A-Za-z0-9+/=]|(?:[\s>]|\\[nr])++(?=[A-Za-z0-9+/=]{20}|[\w+/=]++\s*+-----))*+)"
)
_URL_PASSWORD = lazy_pattern(rb"://([\w.%+~-]{0,100}+):([^\s/@\\\"'`<>\[\]{}|?#]{3,200}+)\\?@(?:[\w.-]++|\[)")
_STAND_IN = lazy_pattern(
    rb"(?i)(?:my|the|some|db|user|app|api|access)?[_-]?(?:pass(?:word|wd|wort)?|pwd?|secret|token|key)"
    rb"|[a-z_-]*(?:[_-]password|[_-]token|-basic)|\$[a-z_]+|\$\(.*|%\w+%|[x*.\x80-\xff]+|bar|test"
)
_VALUE = (
    rb"""(?:\\?["']|\*\*|`)?[ \t]{0,8}(?::=|=>|::?|=)(?:\*\*)?[ \t]{0,8}(?:\\?["']|`)?"""
    rb"([\w+/=.~!@#$%^*-]{12,500}+)(?![(\[])"
)
_ASSIGNMENTS = (
    ("an API key", rb"key", lazy_pattern(rb"(?:api|access|secret|private|auth|account)[ _-]?\Z")),
    ("a token", rb"token", None),
    ("a secret value", rb"secret", None),
    ("a password", rb"passw(?:or)?d", None),
)
_ASSIGNED = [(what, name[:5], lazy_pattern(name + _VALUE), before) for what, name, before in _ASSIGNMENTS]
# Image hosts and newsletters sign ordinary links with a `token`, and APIs turn pages with one.
_HARMLESS_TOKEN = lazy_pattern(rb"(?:[?&][\w.-]*|(?:page|next|continuation|sync)[_-]?)\Z")
_WORD = lazy_pattern(rb"[A-Z]?[a-z]{3,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![A-Za-z0-9])")


def _tokens(data: bytes) -> Iterator[_Hit]:
    for start, end in _runs(data, _TOKEN_CHARACTERS, 20):
        for match in _TOKEN.finditer(data, start, end):
            if _TOKEN_START.match(data, match.start()) and not _is_made_up(match[0]):
                kinds = (what for what, shape in _PROVIDERS.items() if re.match(shape, match[0]))
                yield _Hit(*match.span(), next(kinds))


def _is_made_up(token: bytes) -> bool:
    tail = token[-20:]
    return len(set(tail)) <= 2 or bool(_PHRASE.fullmatch(tail) or _PLACEHOLDER.search(token))


def _private_keys(data: bytes) -> Iterator[_Hit]:
    """Yield private key blocks. A header with no key after it does not count."""
    for match in _PRIVATE_KEY.finditer(data) if b"PRIVATE KEY" in data else ():
        if len(set(match[1])) > 10:
            yield _Hit(*match.span(), "a private key")


def _url_passwords(data: bytes) -> Iterator[_Hit]:
    for match in _URL_PASSWORD.finditer(data) if b"@" in data else ():
        user, password = match.groups()
        if password != user and not _STAND_IN.fullmatch(password) and not _PLACEHOLDER.search(password):
            yield _Hit(*match.span(2), "a password in a URL")


def _assigned(data: bytes) -> Iterator[_Hit]:
    lowered = data.lower()
    for what, start, pattern, before in _ASSIGNED:
        for match in pattern.finditer(lowered) if start in lowered else ():
            at = match.start()
            if before and not before.search(lowered, max(0, at - 9), at):
                continue
            if what == "a token" and _HARMLESS_TOKEN.search(lowered, max(0, at - 30), at):
                continue
            value = data[match.start(1) : match.end(1)].rstrip(b".*")
            if len(value) >= (12 if what == "a password" else 20) and _is_random(value):
                yield _Hit(match.start(1), match.start(1) + len(value), what)


def _is_random(value: bytes) -> bool:
    """Whether a value looks random: not words, a name in code, a path, a date or an address."""
    if _PLACEHOLDER.search(value) or re.fullmatch(rb"\$[A-Z0-9_]+|0x[0-9a-fA-F]{40}", value):
        return False
    kinds = [(chr(byte).isdigit(), chr(byte).isupper()) for byte in value if chr(byte).isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    in_words = sum(len(word) for word in _WORD.findall(value) if re.search(rb"(?i)[g-z]", word))
    mixed = re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value)
    return bool(mixed) and len(set(value)) >= 9 and changes >= len(kinds) / 5 and in_words < len(kinds) * 0.6


# Personal data

_DIGITS = _mask(string.digits)
_ALONE, _ENDS = rb"(?<![\w/=#%+.@&?~-])", rb"(?![\w/@%]|[.,-]\w)"
_NUMBERS = lazy_pattern(
    _ALONE + rb"(?:"
    rb"(?P<card>\d{14,16}|(?<!\d )\d{4}([ -])(?:\d{4}\2\d{4}\2\d{4}(?! \d{4}\b)|\d{6}\2\d{4,5}))"
    rb"|(?P<ssn>(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4})"
    rb"|(?P<iban>[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?))"
    rb"|(?P<china>[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx])"
    rb")" + _ENDS
)
_ISSUER = lazy_pattern(
    r"(?:4\d{3}|5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|6011|64[4-9]\d|6[25]\d\d|35[2-8]\d)"
    r"\d{12}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}"
)
_IBAN_LENGTHS = (
    "AD24 AE23 AT20 BE16 BG22 BH22 BR29 CH21 CY28 CZ24 DE22 DK18 EE20 EG29 ES24 FI18 FR27 GB22 GE22 GI23 "
    "GR27 HR21 HU28 IE22 IL23 IS26 IT27 KW30 KZ20 LI21 LT20 LU20 LV21 MC27 MD24 ME22 MT31 NL18 NO15 PK24 "
    "PL28 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24 SM27 TR26 UA29"
)
_IBAN_LENGTH = {entry[:2]: int(entry[2:]) for entry in _IBAN_LENGTHS.split()}


def _personal_hits(data: bytes) -> Iterator[_Hit]:
    for start, end in _near_digits(data):
        for match in _NUMBERS.finditer(data, start, min(end + 40, len(data))):
            what = _kind_of_number(match.lastgroup, re.sub("[ -]", "", match[0].decode()))
            if what and match.start() < end and not _in_url(data, match.start()):
                yield _Hit(*match.span(), what)


def _near_digits(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the ranges where a number may start: each kind has four digits in its first 16 bytes."""
    at = 0
    for start, end in _runs(data, _DIGITS, 4):
        yield max(at, start - 16), start + 1
        at = end


def _in_url(data: bytes, at: int) -> bool:
    before = data[max(0, at - 300) : at + 1].split()[-1]
    return b"://" in before and b'"' not in before.rpartition(b"://")[2]


def _kind_of_number(shape: str | None, number: str) -> str | None:
    if shape == "card" and _ISSUER.fullmatch(number) and _passes_luhn(number):
        return "a card number"
    if shape == "iban" and _is_iban(number):
        return "a bank account number (IBAN)"
    if shape == "china" and int(number.upper().replace("X", "A"), 13) % 11 == 1:  # ISO 7064, as 13 ≡ 2
        return "a Chinese identity number"
    return "a US Social Security number" if shape == "ssn" else None


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(text: str) -> bool:
    """Whether the text starts with a valid IBAN. A short word, such as a currency, may follow."""
    length = _IBAN_LENGTH.get(text[:2], 0)
    digits = "".join(str(int(character, 36)) for character in text[4:length] + text[:4])
    return 0 < length <= len(text) and int(digits) % 97 == 1
