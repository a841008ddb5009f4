"""The benchmarks of the servers, through real clients.

Those are imported late, or their memory would count towards the benchmarks that run in this process.
"""

import asyncio
import hashlib
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support import git

from vaultkit import Vault
from vaultkit.server.tokens import TokenStore

CLIENTS = 16
SEARCHES = 100
REQUESTS = 1000


def mcp(bench):
    """Each query is a page's title."""
    from clients import mcp_by_http, mcp_by_stdio, serving

    with Vault.open(bench.root) as vault:
        titles = [page.title for page in vault.pages() if any(map(str.isalnum, page.title))]
        queries = random.Random(0).choices(titles, k=SEARCHES + 1)
        vault.search(queries[0])
    token = TokenStore(bench.root).make("bench")
    print("MCP search by stdio:", asyncio.run(searches(mcp_by_stdio(bench.root, "bench"), queries)))
    with serving(bench.root, "--rate", "100000") as server:
        print("MCP search by HTTP:", asyncio.run(searches(mcp_by_http(server.url, token), queries)))


def intake(bench):
    from clients import serving

    tokens = [TokenStore(bench.root).make(f"bench-{number}") for number in range(CLIENTS)]
    with serving(bench.root, "--rate", "100000") as server:
        send_drafts(bench.root, server.url, tokens, REQUESTS)


def spread(seconds):
    slow = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {statistics.median(seconds) * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms"


async def searches(connection, queries):
    seconds = []
    async with connection as client:
        for query in queries:
            start = time.perf_counter()
            result = await client.call_tool("search", {"query": query})
            seconds.append(time.perf_counter() - start)
            assert not result.is_error, result.content
    return f"{spread(seconds[1:])}; the first {seconds[0] * 1000:.0f} ms"


def send_drafts(root, url, tokens, requests):
    """Every request must be acknowledged, and be in git exactly once."""
    from clients import http_client

    def send(number):
        with http_client(url, tokens[number]) as client:
            titles = (
                hashlib.sha256(b"%d" % one).hexdigest()[:16] for one in range(number, requests, CLIENTS)
            )
            return [
                client.post("/intake/structured", json={"title": one, "text": "A note."}) for one in titles
            ]

    base, start = git(root, "rev-parse", "HEAD").strip(), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        replies = [reply for some in pool.map(send, range(CLIENTS)) for reply in some]
    took = time.perf_counter() - start
    receipts = [reply.json() for reply in replies if reply.is_success]
    commits = Counter(git(root, "rev-list", f"{base}..HEAD").split())
    paths = Counter(git(root, "log", "--format=", "--name-only", f"{base}..HEAD").splitlines())
    once = commits == Counter(one["commit"] for one in receipts) and paths == Counter(
        {path for one in receipts for path in one["changed"]}
    )
    print(
        f"intake: {len(receipts)} of {requests} acknowledged in {took:.1f} s, {requests / took:.1f} a second"
    )
    print(f"  replies: {spread([reply.elapsed.total_seconds() for reply in replies])}")
    print(f"  each in git exactly once: {'yes' if once else 'NO'}")
    assert once and len(receipts) == len(paths) == requests


BENCHMARKS = (mcp, intake)
