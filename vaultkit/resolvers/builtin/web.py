"""Resolvers that check whether a URL is alive, and find the Wayback Machine's copy of it."""

import re
from urllib.parse import urlsplit

from vaultkit.markdown.editing.sources import Source
from vaultkit.resolvers.contract import WEB, Answer, Backend, Call, Resolver
from vaultkit.resolvers.errors import BlockedError, DeadlineError, ResolverError, UnknownHostError
from vaultkit.resolvers.network.http import Reply
from vaultkit.schema import DATE, INTEGER, TEXT, Json, record

WAYBACK = Backend("wayback", "https://archive.org")

_URL = {"type": "string", "pattern": "^[Hh][Tt][Tt][Pp][Ss]?://", "maxLength": 8000}
_STATES = {200: "alive", 203: "alive", 206: "alive", 404: "dead", 410: "dead"}
_CHALLENGES = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")  # headers of robot checks
_ENTRANCE = re.compile(r"(?i)/?|.*\b(?:log-?in|sign-?in|captcha|challenge|consent|404|not-?found)\b.*")
_SNAPSHOT = re.compile(r"https?://web\.archive\.org/web/((\d{4})(\d\d)(\d\d)\d{6}/\S+)")


class UrlReachable(Resolver):
    id = "url_reachable"
    description = "Whether a URL is alive or dead, or gives no sure sign"
    backend = WEB
    input_schema = record({"url": _URL})
    output_schema = record(
        {"state": {"enum": ["alive", "dead", "throttled", "no-host", "unsure"]}, "reason": TEXT},
        {"status": INTEGER, "retry_after": {"type": "number"}},
    )
    examples = ({"url": "https://example.org/"},)
    deadline_seconds = 20

    def resolve(self, request: Json, call: Call) -> Answer:
        """Send a GET and skip its body, since many servers mishandle HEAD."""
        url = request["url"]
        try:
            reply = call.fetch(url, limit=None)
        except BlockedError:
            raise
        except ResolverError as error:
            state = "no-host" if isinstance(error, UnknownHostError) else "unsure"
            # The fault may be this machine's, and gone in a minute. Only a time-out is slow to meet again.
            is_slow = isinstance(error, DeadlineError)
            return Answer({"state": state, "reason": str(error)}, 0, url, cacheable=is_slow)
        state, reason = _classify(url, reply)
        value = {"state": state, "reason": reason, "status": reply.status}
        if state == "throttled" and (wait := reply.wait()) is not None:
            value["retry_after"] = wait
        return Answer(value, 0.95 if state in ("alive", "dead") else 0, url, cacheable=state != "throttled")


def _classify(url: str, reply: Reply) -> tuple[str, str]:
    summary = f"it answered {reply.status}"
    if reply.status == 429 or (reply.status >= 400 and "retry-after" in reply.headers):
        return "throttled", f"{summary}, and asks for a pause"
    if reply.status in (401, 403, 999) or any(name in reply.headers for name in _CHALLENGES):
        return "unsure", f"{summary}, and keeps robots or strangers out"
    asked, reached = (urlsplit(one).path for one in (url, reply.url))
    if _ENTRANCE.fullmatch(reached) and not _ENTRANCE.fullmatch(asked) and reply.status < 300:
        return "unsure", "it leads to a front, login or error page"
    return _STATES.get(reply.status, "unsure"), summary


class WaybackSnapshot(Resolver):
    id = "wayback_snapshot"
    description = "The Wayback Machine's copy of a URL: the nearest to a date, or the newest"
    backend = WAYBACK
    cost = "rate-limited"
    input_schema = record({"url": _URL}, {"date": DATE})
    output_schema = record({"url": TEXT, "date": DATE})
    examples = ({"url": "https://example.org/", "date": "2020-01-01"},)
    interval_seconds = 1

    def resolve(self, request: Json, call: Call) -> Answer:
        params = {"url": request["url"]}
        if "date" in request:
            params["timestamp"] = f"{request['date'].replace('-', '')}120000"
        reply = call.request("GET", "/wayback/available", params=params).json()
        closest = reply["archived_snapshots"].get("closest") or {}
        if not closest.get("available") or str(closest.get("status", 200)) != "200":
            return Answer(None, raw=reply)  # a copy of an error page is no copy
        if not (found := _SNAPSHOT.fullmatch(closest["url"])):
            raise ResolverError("the reply names a copy that is not in the Wayback Machine")
        copy = Source.web(f"https://web.archive.org/web/{found[1]}", "-".join(found.group(2, 3, 4)))
        return Answer({"url": copy.url, "date": copy.date}, source=copy.url or "", raw=reply)


RESOLVERS = (UrlReachable(), WaybackSnapshot())
