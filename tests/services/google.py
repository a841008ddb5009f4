"""Google's token endpoint, Gmail and Calendar, held to their documented contracts."""

from datetime import datetime
from urllib.parse import parse_qsl, unquote
from zoneinfo import ZoneInfo

VARIABLES = {
    "GOOGLE_CLIENT_ID": "client-0001",
    "GOOGLE_CLIENT_SECRET": "hidden-0002",
    "GOOGLE_REFRESH_TOKEN": "refresh-0003",
}
GMAIL = "/gmail/v1/users/me"


def failure(code, reason):
    return code, {"error": {"code": code, "message": reason, "errors": [{"reason": reason}]}}


class Google:
    """Each list has two items to a page, and an empty page after each. `troubles` are answered first."""

    def __init__(self, threads=(), events=(), zone="UTC", rotates=False):
        self.threads, self.events, self.zone, self.rotates = threads, events, ZoneInfo(zone), rotates
        self.refresh, self.access, self.troubles = VARIABLES["GOOGLE_REFRESH_TOKEN"], [], []

    def __call__(self, request):
        if request.path == "/token":
            return self.token(request)
        assert request.method == "GET"
        if request.headers["Authorization"] not in [f"Bearer {token}" for token in self.access]:
            return failure(401, "authError")
        if self.troubles and (trouble := self.troubles.pop(0)):
            return trouble
        match request.path.removeprefix(GMAIL).split("/")[1:]:
            case ["profile"]:
                return 200, {"emailAddress": "owner+tea@example.org"}
            case ["threads"]:
                return self.search(request.query)
            case ["threads", name]:
                return self.thread(name, request.query)
            case ["calendar", "v3", "calendars", name, "events"]:
                is_known = unquote(name) in ("primary", "tea#club@example.org")
                return self.day(request.query) if is_known else failure(404, "notFound")
        raise AssertionError(request.path)

    def token(self, request):
        assert (request.method, request.headers["Authorization"]) == ("POST", None)
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        form = dict(parse_qsl(request.body.decode()))
        assert form["grant_type"] == "refresh_token"
        if [form["client_id"], form["client_secret"]] != [*VARIABLES.values()][:2]:
            return 401, {"error": "invalid_client", "error_description": "Unauthorized"}
        if form["refresh_token"] != self.refresh:
            return 400, {"error": "invalid_grant", "error_description": "Token expired or revoked."}
        self.access.append(f"access-{len(self.access):04}")
        reply = {"access_token": self.access[-1], "expires_in": 3599}
        if self.rotates:
            reply["refresh_token"] = self.refresh = f"replacement-{len(self.access)}"
        return 200, reply

    def search(self, query):
        assert set(query) <= {"q", "maxResults", "pageToken"} and 1 <= int(query["maxResults"]) <= 500
        found = [{"id": one["id"], "snippet": ""} for one in self.threads if query["q"] in str(one)]
        return _page("threads", found, query) if found else (200, {"resultSizeEstimate": 0})

    def thread(self, name, query):
        assert query["format"] in ("metadata", "full") and isinstance(query["metadataHeaders"], list)
        return next(((200, one) for one in self.threads if one["id"] == name), failure(404, "notFound"))

    def day(self, query):
        assert set(query) <= {"timeMin", "timeMax", "singleEvents", "orderBy", "maxResults", "pageToken"}
        assert 1 <= int(query["maxResults"]) <= 2500
        assert "orderBy" not in query or (query["orderBy"], query["singleEvents"]) == ("startTime", "true")
        found = self.events
        if "timeMin" in query:
            first, last = (datetime.fromisoformat(query[key]) for key in ("timeMin", "timeMax"))
            assert first.tzinfo and last.tzinfo
            found = [one for one in found if self.when(one["start"]) < last and self.when(one["end"]) > first]
        return _page("items", found, query)

    def when(self, time):
        if "date" in time:
            return datetime.fromisoformat(time["date"]).replace(tzinfo=self.zone)
        return datetime.fromisoformat(time["dateTime"])


def _page(field, items, query):
    at = int(query.get("pageToken", 0))
    page = {} if at % 2 else {field: items[at : at + 2]}
    return 200, page | ({"nextPageToken": str(at + 1)} if at + 1 < len(items) else {})
