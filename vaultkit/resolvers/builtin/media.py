"""Resolvers that fetch a URL, read a PDF by OCR, and transcribe a recording.

A file arrives in the request, as base64. So these read no disk, and what is priced is what is sent.
"""

from __future__ import annotations

import base64
import hashlib
import io
import math
import re

from vaultkit.disk.pdf import open_pdf
from vaultkit.errors import VaultError
from vaultkit.resolvers.builtin.openai import OpenAiResolver
from vaultkit.resolvers.contract import DAY, HOUR, WEB, Answer, Backend, Call, Resolver, Service
from vaultkit.resolvers.errors import ResolverError
from vaultkit.schema import INTEGER, TEXT, WORDS, Json, record

MISTRAL = Backend(
    "mistral",
    "https://api.mistral.ai/v1",
    "MISTRAL_API_KEY",
    prices={"page": 0.004},
    options={"ocr_model": "mistral-ocr-latest"},
)
GROQ = Backend(
    "groq",
    "https://api.groq.com/openai/v1",
    "GROQ_API_KEY",
    prices={"transcription_hour": 0.04},
    options={"transcription_model": "whisper-large-v3-turbo"},
)

AUDIO_FORMATS = ("flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "ogg", "wav", "webm")
MAX_AUDIO_BYTES = 25_000_000
LEAST_BYTES_A_SECOND = 750  # Opus at its thinnest, 6 kbit/s

_IMAGE = re.compile(r"!\[[^\[\]\n]*\]\(img-[\w.-]+\)\n*")  # OCR's mark for a picture that was not asked for
_BLANK_PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\nxref\n0 4\n0000000000 65535 f \n"
    b"0000000009 00000 n \n0000000052 00000 n \n0000000101 00000 n \ntrailer<</Size 4/Root 1 0 R>>\n"
    b"startxref\n162\n%%EOF\n"
)
_WAV_HEADER = b"RIFFd\x06\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0\x80>\0\0\2\0\x10\0data@\x06\0\0"
_SILENT_WAV = _WAV_HEADER + bytes(1600)


class UrlFetch(Resolver):
    id = "url_fetch"
    description = "What a URL serves: its status, type and bytes, and where its redirects end"
    backend = WEB
    input_schema = record({"url": WORDS})
    output_schema = record({"url": TEXT, "status": INTEGER, "type": TEXT, "data": TEXT})
    examples = ({"url": "https://example.org/"},)
    cache_seconds = 0
    deadline_seconds = 60

    def resolve(self, request: Json, call: Call) -> Answer:
        reply = call.fetch(request["url"])
        kind = reply.headers.get("content-type", "")
        value = {"url": reply.url, "status": reply.status, "type": kind, "data": _encoded(reply.body)}
        return Answer(value, source=reply.url)


class _FileResolver(Resolver):
    cost = "paid"
    output_schema = record({"text": WORDS})
    cache_seconds = 30 * DAY
    deadline_seconds = 600

    def fingerprint(self, request: Json) -> object:
        return hashlib.sha256(_decoded(request)).hexdigest()


class MistralOcr(_FileResolver):
    id = "mistral_ocr_pdf"
    description = "The text of a PDF, scanned or not, as markdown"
    backend = MISTRAL
    input_schema = record({"data": WORDS})
    examples = ({"data": base64.b64encode(_BLANK_PDF).decode()},)

    def worst_case(self, request: Json, service: Service) -> float:
        return _page_count(_decoded(request)) * service.prices["page"]

    def resolve(self, request: Json, call: Call) -> Answer:
        """Send the PDF with a list of its pages, so that only the counted pages are billed."""
        data = _decoded(request)
        wanted = list(range(_page_count(data)))
        document = {"type": "document_url", "document_url": f"data:application/pdf;base64,{_encoded(data)}"}
        body = {"model": call.service.options["ocr_model"], "document": document, "pages": wanted}
        reply = call.request("POST", "/ocr", json=body).json()
        call.charge(reply["usage_info"]["pages_processed"] * call.service.prices["page"])
        pages = {page["index"]: _IMAGE.sub("", page["markdown"]).strip() for page in reply["pages"]}
        gap = "*(Page {} was not read.)*"
        text = "\n\n".join(filter(None, (pages.get(index, gap.format(index + 1)) for index in wanted)))
        return Answer({"text": text} if any(pages.values()) else None, 0.9, raw=reply)


class _Transcriber(_FileResolver):
    input_schema = record({"data": WORDS, "format": {"enum": [*AUDIO_FORMATS]}})
    examples = ({"data": base64.b64encode(_SILENT_WAV).decode(), "format": "wav"},)
    response_format = "json"

    def price(self, seconds: float, service: Service) -> float:
        return math.ceil(seconds) / 60 * service.prices["transcription_minute"]

    def worst_case(self, request: Json, service: Service) -> float:
        return self.price(_longest(_decoded(request)), service)

    def resolve(self, request: Json, call: Call) -> Answer:
        form = {"model": call.service.options["transcription_model"], "response_format": self.response_format}
        file = f"recording.{request['format']}", _decoded(request)
        reply = call.request("POST", "/audio/transcriptions", data=form, files={"file": file}).json()
        if seconds := reply.get("duration") or (reply.get("usage") or {}).get("seconds"):
            call.charge(self.price(float(seconds), call.service))
        text = reply["text"].strip()
        return Answer({"text": text} if text else None, 0.9, raw=reply)


class OpenAiTranscriber(_Transcriber, OpenAiResolver):
    id = "transcribe_audio"
    description = "The words of a recording, by OpenAI; `transcribe_audio_groq` takes a Groq key"


class GroqTranscriber(_Transcriber):
    id = "transcribe_audio_groq"
    description = "The words of a recording, by Groq; `vault import` prefers it to `transcribe_audio`"
    backend = GROQ
    response_format = "verbose_json"  # which includes the duration

    def price(self, seconds: float, service: Service) -> float:
        return max(math.ceil(seconds), 10) / HOUR * service.prices["transcription_hour"]


def _page_count(data: bytes) -> int:
    try:
        return len(open_pdf(data).pages)
    except VaultError as error:
        raise ResolverError(str(error)) from None


def _longest(data: bytes) -> float:
    """Return an upper bound on a recording's seconds, from its stated length or else from its size."""
    from tinytag import TinyTag, TinyTagException

    if not 0 < len(data) <= MAX_AUDIO_BYTES:
        raise ResolverError("the recording is empty or over 25 MB; split it, or save it at a lower bit rate")
    try:
        seconds = TinyTag.get(file_obj=io.BytesIO(data), tags=False).duration
    except TinyTagException:
        seconds = None
    return float(seconds * 1.1 if seconds and seconds > 0 else len(data) / LEAST_BYTES_A_SECOND) + 1


def _decoded(request: Json) -> bytes:
    try:
        return base64.b64decode("".join(request["data"].split()), validate=True)
    except ValueError:
        raise ResolverError("`data` is not base64; give the file's bytes in that form") from None


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


RESOLVERS = (UrlFetch(), MistralOcr(), OpenAiTranscriber(), GroqTranscriber())
