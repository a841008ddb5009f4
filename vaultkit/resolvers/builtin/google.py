"""Read-only, uncached resolvers for Gmail and Google Calendar, which share one OAuth sign-in."""

import datetime
import hashlib
import html
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import quote
from weakref import WeakKeyDictionary

from vaultkit.disk.machine import local_zone, named_zone
from vaultkit.resolvers.contract import Answer, Backend, Call, Resolver, Trouble
from vaultkit.resolvers.errors import ResolverError, UnavailableError
from vaultkit.resolvers.network.http import Reply
from vaultkit.resolvers.plugins.templates import path_of
from vaultkit.schema import DATE, FLAG, INTEGER, TEXT, TEXTS, WORDS, Json, listing, record

GOOGLE = Backend(
    "google",
    "https://www.googleapis.com",
    variables=("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET", "GOOGLE_REFRESH_TOKEN"),
    options={"timezone": ""},
    endpoints={
        "gmail_url": "https://gmail.googleapis.com/gmail/v1",
        "token_url": "https://oauth2.googleapis.com/token",
    },
)
MAX_PAGES = 50
THREADS = 10  # unless the request says

_ACCESS_TOKENS = WeakKeyDictionary[Call, str]()  # one serves a whole call, and is never stored


class _Google(Resolver):
    backend = GOOGLE
    cost = "rate-limited"
    cache_seconds = 0
    deadline_seconds = 60

    def authorize(self, key: str, call: Call) -> Mapping[str, str]:
        if call not in _ACCESS_TOKENS:
            _ACCESS_TOKENS[call] = _sign_in(call)
        return {"Authorization": f"Bearer {_ACCESS_TOKENS[call]}"}

    def trouble(self, reply: Reply) -> Trouble:
        is_throttled = reply.status == 403 and b'ratelimitexceeded"' in reply.body.lower()
        return "throttled" if is_throttled else super().trouble(reply)


def _sign_in(call: Call) -> str:
    """Return an access token. If Google replaces the refresh token, the new one is stored."""
    client, secret, granted = (call.service.variables[name] for name in GOOGLE.variables)
    # It is kept under the configured token, so that a new consent wins over it.
    note = f"refresh/{hashlib.sha256(granted.encode()).hexdigest()}"
    refresh = call.recall(note) or granted
    form = {
        "grant_type": "refresh_token",
        "client_id": client,
        "client_secret": secret,
        "refresh_token": refresh,
    }
    try:
        reply = call.request("POST", call.service.endpoints["token_url"], authorized=False, data=form).json()
    except ResolverError as error:
        if "invalid_grant" in error.body:
            advice = (
                "the refresh token was revoked or expired; consent again, and set GOOGLE_REFRESH_TOKEN. "
                "An app whose status is Testing loses it after 7 days, so publish yours in Google's console"
            )
        elif error.status == 401:
            advice = "Google refuses the client; check GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET"
        else:
            raise
        raise UnavailableError(advice, status=error.status) from None
    if reply.get("refresh_token") not in (None, "", refresh):
        call.remember(note, reply["refresh_token"])
    return call.secret(reply["access_token"])


def _paged(call: Call, url: str, query: Json, field: str) -> Iterator[Json]:
    """Yield the items of all pages. An empty page may still have a next one."""
    for _ in range(MAX_PAGES):
        page = call.request("GET", url, params=query).json()
        yield from page.get(field) or ()
        if not page.get("nextPageToken"):
            return
        query = {**query, "pageToken": page["nextPageToken"]}
    raise ResolverError(f"the list goes on past {MAX_PAGES} pages; ask for less")


class GmailThreads(_Google):
    id = "gmail_query_to_threads"
    description = "The mail threads that a Gmail search finds"
    input_schema = record({"query": WORDS}, {"limit": {"type": "integer", "minimum": 1, "maximum": 100}})
    output_schema = listing(
        record(
            dict.fromkeys(("id", "subject", "date", "snippet", "url"), TEXT)
            | {"senders": TEXTS, "messages": INTEGER}
        )
    )
    examples = ({"query": "newer_than:30d", "limit": 1},)

    def resolve(self, request: Json, call: Call) -> Answer:
        base, limit = f"{call.service.endpoints['gmail_url']}/users/me", int(request.get("limit", THREADS))
        listed = _paged(call, f"{base}/threads", {"q": request["query"], "maxResults": limit}, "threads")
        ids = dict.fromkeys(thread["id"] for thread in islice(listed, limit))
        threads = [thread for one in ids if (thread := _fetched(call, base, one))]
        if not threads:
            return Answer(None)
        address = call.request("GET", f"{base}/profile").json()["emailAddress"]
        mailbox = f"https://mail.google.com/mail/u/?authuser={quote(address, safe='')}"
        return Answer([_thread(thread, mailbox) for thread in threads], source=mailbox, raw=threads)


def _fetched(call: Call, base: str, thread: str) -> Any:
    query = {"format": "metadata", "metadataHeaders": ["Subject", "From"]}
    try:
        return call.request("GET", base + path_of("/threads/$id", {"id": thread}), params=query).json()
    except ResolverError as error:
        if error.status == 404:  # it was deleted after it was listed
            return None
        raise


def _thread(thread: Json, mailbox: str) -> Json:
    messages = sorted(thread["messages"], key=lambda message: int(message["internalDate"]))
    headers = [
        {header["name"].lower(): header["value"] for header in message.get("payload", {}).get("headers", ())}
        for message in messages
    ]
    last = messages[-1]
    sent = datetime.datetime.fromtimestamp(int(last["internalDate"]) // 1000, datetime.UTC)
    return {
        "id": thread["id"],
        "subject": headers[0].get("subject", ""),
        "date": sent.isoformat(),
        "snippet": html.unescape(last.get("snippet", "")),
        "url": f"{mailbox}#all/{quote(last['id'], safe='')}",
        "senders": [*dict.fromkeys(one["from"] for one in headers if "from" in one)],
        "messages": len(messages),
    }


class CalendarEvents(_Google):
    id = "calendar_date_to_events"
    description = "The events of one day in a Google calendar"
    input_schema = record({"date": DATE}, {"calendar": WORDS, "timezone": WORDS})
    output_schema = listing(
        record(
            dict.fromkeys(("id", "title", "start", "end", "location", "url"), TEXT)
            | {"all_day": FLAG, "attendees": listing(record({"name": TEXT, "email": TEXT}))}
        )
    )
    examples = ({"date": "2026-02-26"},)
    health = "/calendar/v3/calendars/primary/events?maxResults=1"

    def resolve(self, request: Json, call: Call) -> Answer:
        named = request.get("timezone") or call.service.options["timezone"]
        if not (zone := named_zone(named) if named else local_zone()):
            raise ResolverError("timezone should be an IANA time zone, such as Europe/Berlin")
        start = datetime.datetime.fromisoformat(request["date"]).replace(tzinfo=zone)
        query = {
            "timeMin": start.isoformat(),
            "timeMax": (start + datetime.timedelta(days=1)).isoformat(),  # by the clock: 23 to 25 hours
            "singleEvents": "true",
            "orderBy": "startTime",
            "maxResults": 250,
        }
        path = path_of("/calendar/v3/calendars/$calendar/events", {"calendar": "primary", **request})
        items = [item for item in _paged(call, path, query, "items") if _is_on(item, request["date"])]
        return Answer([_event(item, zone) for item in items] or None, raw=items)


def _is_on(item: Json, day: str) -> bool:
    """Return whether an event is on a day. In another zone, a neighbouring all-day event overlaps it."""
    if item.get("status") == "cancelled":
        return False
    return "date" not in item["start"] or bool(item["start"]["date"] <= day < item["end"]["date"])


def _event(item: Json, zone: datetime.tzinfo) -> Json:
    def when(time: Json) -> Any:
        if time.get("date"):
            return time["date"]
        return datetime.datetime.fromisoformat(time["dateTime"]).astimezone(zone).isoformat()

    people = [one for one in item.get("attendees", ()) if not one.get("resource")]  # rooms are invited too
    return {
        "id": item["id"],
        "title": item.get("summary", ""),
        "start": when(item["start"]),
        "end": when(item["end"]),
        "location": item.get("location", ""),
        "url": item.get("htmlLink", ""),
        "all_day": "date" in item["start"],
        "attendees": [{"name": one.get("displayName", ""), "email": one.get("email", "")} for one in people],
    }


RESOLVERS = (GmailThreads(), CalendarEvents())
