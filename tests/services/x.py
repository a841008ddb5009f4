"""X's API v2 as it is documented. Use `serve(X(...))`, and `server.url + "/2"` as the service's URL."""

import datetime
import html
import re
import time

TOKEN = "x-bearer-for-tests"
FIELDS = {"created_at", "author_id", "note_tweet", "referenced_tweets"}
POST_FIELDS = {"post.fields": {"created_at", "note_post"}, "expansions": {"author_id", "referenced_posts"}}
TIMELINE_REACH = 3200
TIMELINE_START = "2010-11-06T00:00:01Z"


def invalid(parameter, message):
    errors = [{"parameters": {parameter: []}, "message": message}]
    return 400, {"errors": errors, "title": "Invalid Request"}


class X:
    """`spelling` is "tweet" as in the guides, or "post" as in the OpenAPI definition."""

    def __init__(self, *, search_interval=0.0, spelling="tweet", search_start="2006-03-21T00:00:00Z"):
        self._spelling, self._search_start = spelling, search_start
        self.users, self.posts = {}, {}
        self.billed = {"user": 0, "post": 0}
        self._search_interval, self._last_search, self._count = search_interval, 0, 0

    def user(self, handle):
        new = {"id": str(7_000_000 + len(self.users)), "name": handle, "username": handle}
        return self.users.setdefault(handle.lower(), new)

    def tweet(self, handle, text, date="2024-03-05", uses=None):
        """Add a tweet, and give its URL. `uses` is "retweeted" or "quoted"."""
        self._count += 1
        post = {"id": str(10**15 + self._count), "text": html.escape(text[:280], quote=False)}
        post |= {"created_at": f"{date}T12:00:00.000Z", "author_id": self.user(handle)["id"]}
        post |= {"note_tweet": {"text": text}} if len(text) > 280 else {}
        post |= {"referenced_tweets": [{"type": uses, "id": "1"}]} if uses else {}
        self.posts.setdefault(post["author_id"], []).append((post, text.lower()))
        return f"https://x.com/{handle}/status/{post['id']}"

    def __call__(self, request):
        assert request.method == "GET"
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {"title": "Unauthorized", "detail": "Unauthorized", "type": "about:blank"}
        if name := re.fullmatch(r"/2/users/by/username/([A-Za-z0-9_]{1,15})", request.path):
            return self._user(name[1])
        query = dict(request.query)
        if user := re.fullmatch(r"/2/users/(\d+)/tweets", request.path):
            posts = _newest_first(self.posts.get(user[1], []))[:TIMELINE_REACH]
            return self._page(posts, query, "pagination_token", range(5, 101), TIMELINE_START)
        assert request.path == "/2/tweets/search/all"
        return self._search(query)

    def _user(self, name):
        if name.lower() not in self.users:
            kind = "https://api.twitter.com/2/problems/resource-not-found"
            return 200, {"errors": [{"title": "Not Found Error", "type": kind}]}
        self.billed["user"] += 1
        return 200, {"data": self.users[name.lower()]}

    def _search(self, query):
        if time.time() - self._last_search < self._search_interval:
            return 429, {"title": "Too Many Requests"}, {"x-rate-limit-reset": int(time.time()) + 1}
        self._last_search, text = time.time(), query.pop("query")
        assert len(text) <= 1024
        month_ago = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=30)
        query.setdefault("start_time", f"{month_ago:%Y-%m-%dT%H:%M:%SZ}")
        author, terms = re.fullmatch(r"(?:from:(\w+) ?)?(.*)", text).groups()
        assert terms.count("(") == terms.count(")") and ":" not in terms
        groups = [re.findall(r"\w+", group.lower()) for group in terms.split(" OR ")]
        authors = [self.users.get(author.lower(), {}).get("id")] if author else self.posts
        posts = [one for id in authors for one in self.posts.get(id, []) if _has(one[1], groups)]
        return self._page(_newest_first(posts), query, "next_token", range(10, 501), self._search_start)

    def _page(self, posts, query, token, sizes, earliest):
        selectors = {"tweet.fields": FIELDS} if self._spelling == "tweet" else POST_FIELDS
        for name in query.keys() - {"max_results", "start_time", "end_time", token, *selectors}:
            return invalid(name, "The query parameter is not known")
        for name in ("start_time", "end_time"):
            if query.get(name, earliest) < earliest:
                return invalid(name, f"It must be on or after {earliest}")
        size, at = int(query.get("max_results", 10)), int(query.get(token, "t0")[1:])
        chosen = {name: set(query[name].split(",")) for name in selectors if name in query}
        assert size in sizes and all(chosen[name] <= selectors[name] for name in chosen)
        now = datetime.datetime.now(datetime.UTC)
        start = datetime.datetime.fromisoformat(query.get("start_time", "2006-03-21T00:00:00Z"))
        end = datetime.datetime.fromisoformat(query["end_time"]) if "end_time" in query else now
        assert start < end <= now
        posts = [post for post in posts if start <= datetime.datetime.fromisoformat(post["created_at"]) < end]
        shown = {"id", "text"}.union(*chosen.values())
        spelled = [
            {key.replace("tweet", self._spelling): post[key] for key in post}
            for post in posts[at : at + size]
        ]
        data = [{key: post[key] for key in post.keys() & shown} for post in spelled]
        self.billed["post"] += len(data)
        meta = {"result_count": len(data)} | ({"next_token": f"t{at + size}"} if posts[at + size :] else {})
        return 200, {"meta": meta} | ({"data": data} if data else {})


def _newest_first(posts):
    return sorted((post for post, _ in posts), key=lambda post: post["created_at"], reverse=True)


def _has(text, groups):
    """X matches whole words, and knows no endings."""
    words = set(re.findall(r"\w+", text))
    return any(all(word in (words if word.isascii() else text) for word in group) for group in groups)
