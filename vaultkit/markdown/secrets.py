"""Scanning bytes for secrets and personal data. A match is reported by its kind, never quoted.

A secret refuses a commit whatever the settings say, so every pattern here would rather miss than guess.
Each starts from a literal or from a cheap search for runs of characters, so prose costs little.
"""

import binascii
import hashlib
import re
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkit.markdown.model import Location
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.secret_formats import PREFIXED, UNPREFIXED, ZAPIER, is_made_up, is_password, is_random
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


def secret_spans(data: bytes) -> list[tuple[int, int]]:
    """Return where each secret starts and ends."""
    return [(hit.start, hit.end) for hit in _secret_hits(data)]


def _secret_hits(data: bytes) -> list[_Hit]:
    if b"\0" in data:  # little of an image or archive is text, so look at that first
        text = b"\0".join(data[start:end] for start, end in _runs(data, _TEXT, 12))
        return _scan(data) if _scan(text) else []
    return _scan(data)


def _scan(data: bytes) -> list[_Hit]:
    lowered = data.lower()
    by_format = [*_tokens(data), *_private_keys(data), *_logins(data)]
    by_name = [*_connection_strings(data, lowered), *_basic_logins(data, lowered), *_assigned(data, lowered)]
    return _merged(by_format + by_name)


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

_CLUE_REACH = 80  # bytes between a clue and the long run of its token, at most
# A token starts a word, or follows an escape in a JSON string or a URL.
_TOKEN_START = lazy_pattern(rb"(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))[A-Za-z]")
_SLUG_CHARACTERS = string.ascii_lowercase.encode() + b"-."
_TEXT = _mask(string.printable)
_TOKEN_CHARACTERS = _mask(string.ascii_letters + string.digits + "_-.")
_PRIVATE_KEY = lazy_pattern(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:[\s>]|\\[nr]|[A-Za-z-]{4,12}: [^\n\\]{0,80}+){0,200}+"
    rb"([A-Za-z0-9+/]{20}(?:[A-Za-z0-9+/=]|(?:[\s>]|\\[nr])++(?=[A-Za-z0-9+/=]{20}|[\w+/=]++\s*+-----))*+)"
)
_PUTTY_KEY = lazy_pattern(rb"Private-Lines: \d+((?:\s++(?!Private)[A-Za-z0-9+/=]{4,}+(?!\S))+)")
_PASSWORD = rb"([^\s/@\\\"'`<>\[\]{}|?]{3,200}+)"
_NO_PORT = rb"(?!(?:\d+|(?i:port))[#,;)])"
# Where it is, a clue, and a pattern for the user and the password. After `@`, a digest pins an image.
_LOGINS = (
    (
        "a URL",
        b"@",
        lazy_pattern(rb"://([\w.%+~@-]{0,100}+):" + _NO_PORT + _PASSWORD + rb"\\?@(?!sha\d+:)[\w.\[-]"),
    ),
    ("a connection string", b"@tcp(", lazy_pattern(rb"\b(\w{1,100}+):" + _PASSWORD + rb"@tcp\(")),
    ("a connection string", b"jdbc:", lazy_pattern(rb"jdbc:oracle:\w+:(\w+)/(?!tiger@)" + _PASSWORD + b"@")),
    ("a mysql command", b"mysql", lazy_pattern(rb"mysql[^\n]{0,99}? -u ?(\w+) -p['\"]?" + _PASSWORD)),
    (
        "a curl command",
        b"curl ",
        lazy_pattern(
            rb"curl (?:(?!curl )[^\n|;]|(?<=\\)\n|(?<=\\\r)\n){0,500}?"
            rb"(?<!\S)(?:-[a-zA-Z]{0,4}u|--user)[ =]?[\"']?"
            rb"([\w.@+-]{1,100}+):(?!//)([^\s\\\"'`<>\[\]{}]{3,200}+)"
        ),
    ),
)
_CONNECTION_PASSWORD = lazy_pattern(rb"p(?:wd|assword) ?= ?([\"'{]?)([^\s;&,\\\"'`<>\[\]{}]{4,200}+)")
_CONNECTION_FIELD = lazy_pattern(
    rb"\b(?:server|data source|host|uid|user(?: ?id|name)?|database|dsn|driver) ?= ?[^;=\n]{1,200};"
    rb"|\bdbname=\w+(?![\w,)])|\bjdbc:\w+:"
)
_BASE64 = rb"([a-z0-9+/]{8,400}+={0,2})"
_BASIC = {
    b"basic ": lazy_pattern(b"basic " + _BASE64),
    b"auth": lazy_pattern(rb"""auth\\?["']? ?[:=] ?\\?["']?""" + _BASE64),
}
_IS = rb"""(?:\\?["']|\*\*|`)?[ \t]{0,8}(?::=|=>|::?|[=>|]|\xef\xbc\x9a|(?<= )is:? )(?:\*\*)?[ \t]{0,8}"""
_VALUE = rb"""(?:\\?["']|`)?((?:[\w+/=.~!@#$%^*-]|&(?![\w.-]++[=;])){12,500}+)(?![(\[])"""
_KINDS_OF_KEY = rb"api|app|access|secret|private|auth|account|signing|encryption|master|subscription"
# What it is, the start of its name, the rest up to the value, and what must stand before the name.
_ASSIGNMENTS = (
    ("an API key", b"key", rb"(?:_base)?" + _IS, rb"(?:%b)[ _-]?\Z" % _KINDS_OF_KEY),
    ("a token", b"token", _IS, b""),
    ("a secret value", b"secret", _IS, b""),
    ("a password", b"pass", rb"(?:wor[dt]|wd|phrase|(?<![a-z -]pass))" + _IS, b""),
    ("a password", b"password", b" ", b""),  # as in a command or .netrc
    ("a password", b"pwd", _IS, rb"(?<![?&])(?<!&amp;)\Z"),  # but not in a meeting's link
    ("a bearer token", b"bearer", rb":? {1,8}", b""),
    ("an authorization header", b"authorization", _IS + rb"""\\?["']?(?:[a-z-]{3,10} )?""", b""),
)
_ASSIGNED = [
    (what, name, lazy_pattern(name + rest + _VALUE), lazy_pattern(before))
    for what, name, rest, before in _ASSIGNMENTS
]
# Image hosts and newsletters sign ordinary links with a `token`, and APIs turn pages with one.
_HARMLESS_TOKEN = lazy_pattern(
    rb"(?:[?&](?!access_|private_|refresh_)[\w.-]*|(?:page|next|continuation|sync|[cx]srf)[_-]?)\Z"
)


def _tokens(data: bytes) -> Iterator[_Hit]:
    """Yield the providers' tokens and webhook addresses. Each has a long run of a token's characters."""
    runs = [run for run in _runs(data, _TOKEN_CHARACTERS, 20) if data[slice(*run)].strip(_SLUG_CHARACTERS)]
    reached = 0
    for start, end in runs:
        for word in _TOKEN_START.finditer(data, start, end - 19):
            at = word.start()
            for prefix, what, pattern in PREFIXED.get(data[at : at + 2], ()):
                is_next = at >= reached and data.startswith(prefix, at)
                if is_next and (rest := pattern.match(data, at + len(prefix))):
                    reached = rest.end()
                    if not is_made_up(data[at:reached]):
                        yield _Hit(at, reached, what)
    near = b"\n".join(data[max(0, start - _CLUE_REACH) : end] for start, end in runs)
    near += ZAPIER if ZAPIER in data else b""  # its secret is too short for a run
    for what, clue, pattern in UNPREFIXED:
        for start, end in _lines_with(clue, data) if clue in near else ():
            for match in pattern.finditer(data, start, end):
                if not is_made_up(match[1]):
                    yield _Hit(*match.span(1), what)


def _lines_with(clue: bytes, data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the span of each line that holds a clue."""
    end = 0
    while (at := data.find(clue, end)) >= 0:
        end = data.find(b"\n", at) + 1 or len(data)
        yield data.rfind(b"\n", 0, at) + 1, end


def _private_keys(data: bytes) -> Iterator[_Hit]:
    """Yield private key blocks. A header with no key after it does not count."""
    for clue, pattern in ((b"PRIVATE KEY", _PRIVATE_KEY), (b"Private-Lines", _PUTTY_KEY)):
        for match in pattern.finditer(data) if clue in data else ():
            if len(set(match[1])) > 10:
                yield _Hit(*match.span(), "a private key")


def _logins(data: bytes) -> Iterator[_Hit]:
    for where, clue, pattern in _LOGINS:
        for match in pattern.finditer(data) if clue in data else ():
            if is_password(match[2], match[1]):
                yield _Hit(*match.span(2), f"a password in {where}")


def _connection_strings(data: bytes, lowered: bytes) -> Iterator[_Hit]:
    """Yield the passwords among `name=value` fields. There even a weak one is plainly a password."""
    is_named = b"pwd" in lowered or b"password" in lowered
    for match in _CONNECTION_PASSWORD.finditer(lowered) if is_named else ():
        at, value = match.start(), data[slice(*match.span(2))]
        before, after = lowered[max(0, at - 300) : at], lowered[match.end() : match.end() + 300]
        line = before.rpartition(b"\n")[2] + after.partition(b"\n")[0]
        is_code = b"(" in value or re.fullmatch(rb"[A-Za-z_.]*[_.][A-Za-z_]+\)?", value)
        is_real = is_random(value) if match[1] == b"{" or is_code else is_password(value)
        if is_real and _CONNECTION_FIELD.search(line + b";" * after.startswith(b";")):
            yield _Hit(*match.span(2), "a password in a connection string")


def _basic_logins(data: bytes, lowered: bytes) -> Iterator[_Hit]:
    """Yield each `user:password` in Base64, as HTTP, Docker and npm write it."""
    for match in (one for clue in _BASIC if clue in lowered for one in _BASIC[clue].finditer(lowered)):
        login = _login(data[slice(*match.span(1))])
        if login and (is_password(login[2], login[1]) if login[2] else is_random(login[1])):
            yield _Hit(*match.span(1), "a password for basic authentication")


def _login(encoded: bytes) -> re.Match[bytes] | None:
    """Match the user and the password that Base64 text holds."""
    try:
        return re.fullmatch(rb"([!-9;-~]*):([ -~]*)", binascii.a2b_base64(encoded + b"=="))
    except binascii.Error:
        return None


def _assigned(data: bytes, lowered: bytes) -> Iterator[_Hit]:
    """Yield the random values that follow a name such as `token` or `Bearer`."""
    for what, name, pattern, before in _ASSIGNED:
        for match in pattern.finditer(lowered) if name in lowered else ():
            at = match.start()
            if not before.search(lowered, max(0, at - 13), at):
                continue
            if what == "a token" and _HARMLESS_TOKEN.search(lowered, max(0, at - 30), at):
                continue
            value = data[match.start(1) : match.end(1)].rstrip(b".*")
            if len(value) >= (12 if what == "a password" else 20) and is_random(value):
                if what == "an authorization header" and _login(value):
                    continue  # it was judged by its password
                yield _Hit(match.start(1), match.start(1) + len(value), what)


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
