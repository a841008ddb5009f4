"""No marker from a private page reaches an agent without the grant, or an export."""

import asyncio
import os
import random
from contextlib import closing
from functools import partial

import pytest
from planting import markers, near_miss, plant
from support import configure, files_in, page, write

from vaultkit import Vault
from vaultkit.disk.files import blob_id
from vaultkit.errors import VaultError
from vaultkit.writer.operations.table import OPERATIONS

SOURCES = [{"label": "meeting", "date": "2026-02-26"}]


@pytest.fixture(params=range(int(os.environ.get("VAULTKIT_TEST_SEEDS", "1"))))
def planted(request, tmp_path):
    return plant(tmp_path / "vault", request.param)


@pytest.fixture
def vault(planted):
    with Vault.open(planted.root) as opened:
        yield opened


def reply(call):
    """All that the caller learns, from an answer or from a refusal."""
    try:
        return repr(call())
    except VaultError as error:
        return f"{error} {vars(error)}"


def leaks(calls):
    """The first few calls that show a marker which they did not send."""
    found = []
    for call in calls:
        sent, told = repr((call.args, call.keywords)), reply(call)
        if new := markers(told) - markers(sent):
            at = told.lower().index(min(new))
            found.append(f"{sent}: {told[max(at - 150, 0) : at + 50]}")
    return found[:3]


def guesses(secret):
    return [secret.name, secret.path, secret.alias, secret.title, near_miss(secret.name), f"x/{secret.name}"]


def reads(vault, planted):
    def ask(call, *args, **named):
        return partial(call, *args, **named, agent="scout")

    for path in files_in(planted.root):
        if not markers(path):
            yield from (ask(vault.read, path), ask(vault.read, f"{path}#Tea with"), ask(vault.absorb, path))
    for secret in planted.secrets:
        for name in guesses(secret):
            yield from (ask(call, name) for call in (vault.read, vault.backlinks, vault.intake.duplicates))
        yield ask(vault.links, near_miss(secret.name))
        yield ask(vault.read, f"{secret.name}#{near_miss(secret.heading)}")
        yield ask(vault.search, f"tea {secret.word}", tags=[secret.tag])
        yield ask(vault.ask, f"Who had tea with {near_miss(secret.name)}?")
    yield from (ask(vault.relations), ask(vault.relations, "wabi"))
    yield from (ask(vault.links), ask(vault.links, broken=True), ask(vault.backlinks, "wabi"))
    yield from (ask(vault.pages, sort=key) for key in ("related", "-completeness"))
    yield ask(vault.pages, ["private"])
    yield from (ask(vault.ask, text) for text in ("Who had tea with a friend?", "What is related to wabi?"))
    yield from (ask(vault.tasks), ask(vault.tasks, "private"))
    yield from (ask(vault.tags), ask(vault.broken_names), ask(vault.pages, orphans=True, unused=True))
    for scope in (
        {},
        {"collection": "none"},
        {"collection": "atlas"},
        {"folder": "_review"},
        {"type": "concept"},
    ):
        yield ask(vault.search, "tea friend", limit=0, **scope)
        yield from (
            ask(vault.context, "tea friend", tokens=50_000, light=one, **scope) for one in (True, False)
        )
    yield from (ask(vault.context, f"tea {path}") for path in planted.shared)
    yield from (partial(vault.agents.state, "scout"), ask(vault.overview.status))


def operations(path, other, revision=None):
    """One of each kind on a page, with another name wherever one fits."""
    text = f"Tea with [[{other}]]."
    paragraphs = [{"text": text, "sources": SOURCES}]
    on = {"page": path} | ({"revision": revision} if revision else {})
    moving = {"from": path} | ({"revision": revision} if revision else {})
    entity = {"type": "concept", "title": other, "description": "Tea", "email": "kept@example.org"}
    return [
        {"op": "create_entity", **entity, "paragraphs": paragraphs},
        {"op": "append_timeline", **on, "date": "2026-02-26", "summary": text, "sources": SOURCES},
        {"op": "set_frontmatter_field", **on, "key": "near", "value": f"[[{other}]]"},
        {"op": "unset_frontmatter_field", **on, "key": "related"},
        {"op": "set_task", **on, "task": f"tea with {other}"},
        {"op": "put_raw_data", **on, "source": "meeting", "data": {}},
        {"op": "add_link", **moving, "to": other},
        {"op": "set_compiled_truth", **on, "sections": [{"paragraphs": paragraphs}]},
        {"op": "move", **moving, "to": "atlas/people/"},
        {"op": "delete", **on},
        {"op": "replace_text", **on, "old": "Tea with", "new": text, "sources": SOURCES},
        {"op": "replace_text", **on, "old": "Tea with [[a friend]] and", "new": text},
        {"op": "append_text", **on, "text": text, "sources": SOURCES},
        {"op": "set_section", **on, "heading": "Tea with", "text": text, "sources": SOURCES},
        {"op": "create_note", "path": f"notes/{other}.md", "text": f"Tea with [[{path}]]."},
        {"op": "add_to_list", **on, "key": "related", "value": f"[[{other}]]"},
        {"op": "remove_from_list", **on, "key": "related", "value": f"[[{other}]]"},
        {"op": "set_fact", **on, "key": "near", "value": "Tea", "date": "2026-02-26", "sources": SOURCES},
        {"op": "split", **moving, "from": f"{path}#Tea with", "to": other},
        {"op": "set_where", "where": f"related contains '{other}' or type", "key": "near", "value": 1},
        {"op": "rename_tag", "old": "tea", "new": "cha"},
        {"op": "relink", "name": other, "to": path},
        {"op": "unlink", "name": other},
    ]


def requests(planted, names, pages):
    chance = random.Random(planted.secrets[0].name)
    for name in names:
        yield "add", {"title": name, "text": f"Tea with [[{name}]]."}
        yield "observe", {"text": "Tea is missing.", "involves": [name]}
        yield "save_state", {"text": f"[[{name}]]"}
        yield "apply", {"ops": [chance.choice(operations(name, "wabi"))]}
        yield "apply", {"ops": [operations("kept", name)[1]]}
    for path in pages:
        revision = blob_id((planted.root / path).read_bytes())
        for operation in operations(path, chance.choice([*names, "wabi"]), revision):
            yield "apply", {"ops": [operation]}


def rehearsed(root, action, payload):
    with Vault.open(root, dry_run=True) as dry:
        return dry.requests.submit("scout", action, payload), dry.diff()


def test_reading_shows_no_marker(vault, planted):
    assert not leaks(reads(vault, planted))
    assert "a friend" in vault.read("notes/table", agent="scout").text


def test_with_the_grant_every_marker_shows(vault, planted):
    configure(planted.root, agents={"scout": {"private": True}})
    calls = list(reads(vault, planted))
    leaking = {call.func.__name__ for call in calls if leaks([call])}
    assert leaking >= {
        "read",
        "links",
        "backlinks",
        "tasks",
        "pages",
        "duplicates",
        "search",
        "context",
        "ask",
        "state",
    }
    rename = {"ops": [{"op": "move", "from": "mine", "to": "intake/ours.md"}]}
    configure(planted.root, agents={"scout": {"private": True, "write": ["intake"]}})
    assert leaks([partial(rehearsed, planted.root, "apply", rename)])


def test_a_private_page_is_answered_like_a_missing_one(vault, planted):
    def answers(word, folder):
        calls = [
            *(
                partial(call, word)
                for call in (
                    vault.read,
                    vault.links,
                    vault.relations,
                    vault.backlinks,
                    vault.intake.duplicates,
                )
            ),
            partial(vault.search, word),
            partial(vault.search, f"{near_miss(word)}é"),
            partial(vault.search, "tea", folder=folder),
            partial(vault.search, "tea", collection=folder),
            partial(vault.pages, [folder]),
            *(
                partial(vault.pages, where=f"{key} contains {word}")
                for key in ("related", "title", "description")
            ),
            partial(vault.writer.apply, {"ops": [{"op": "move", "from": folder, "to": "intake"}]}),
        ]
        return [reply(partial(call, agent="scout")).replace(folder, "").replace(word, "") for call in calls]

    missing = answers("zqaaaaaaaa", "nowhere/zqbbbbbbbb")
    for secret in planted.secrets:
        folder = secret.path.rpartition("/")[0] if secret.folder in secret.path else "private"
        assert answers(secret.name, folder) == missing


def test_an_open_vault_follows_what_turns_private(vault_of):
    def described():
        return vault.pages(["a"], agent="scout")[0].description

    vault = vault_of({"a.md": "Tea with [[Oribe]] today.", "Oribe.md": ""})
    assert "Oribe" in described()
    write(vault.root, {"Oribe.md": page("", sensitivity="restricted")})
    assert described() == "Tea with today."
    write(vault.root, {"a.md": "Coffee with [[Oribe]] today."})
    assert described() == "Coffee with today."


def test_dry_runs_show_no_marker(planted):
    configure(planted.root, agents={"scout": {"write": ["atlas", "notes"]}})
    assert {one["op"] for one in operations("a", "b")} == set(OPERATIONS)
    names = [guess for secret in planted.secrets[1::4] for guess in guesses(secret)]
    asked = list(requests(planted, names, ["intake/mine.md", "atlas/concepts/wabi.md", "notes/table.md"]))
    for path in planted.shared:
        asked += [("apply", {"ops": [operations(path, "wabi")[number]]}) for number in (2, 7)]
    assert not leaks(partial(rehearsed, planted.root, *request) for request in asked)


@pytest.mark.parametrize("folders", [[], ["atlas"]])
def test_writes_show_no_marker_and_nor_does_reading_after_them(vault, planted, folders):
    configure(planted.root, agents={"scout": {"write": folders}})
    names = [near_miss(secret.name) for secret in planted.secrets[2::6]]
    asked = list(requests(planted, names, ["intake/mine.md", "atlas/concepts/all.md"]))
    assert not leaks(partial(vault.requests.submit, "scout", *request) for request in [*asked, *asked[:3]])
    assert not leaks(partial(vault.read, path, agent="scout") for path in files_in(planted.root))


def test_an_export_holds_no_marker(vault, planted, tmp_path):
    report = vault.exports.to_folder(tmp_path / "out")
    files = files_in(tmp_path / "out")
    assert {path for path in planted.shared if path.startswith("atlas/")} <= files.keys()
    assert not {path: data for path, data in files.items() if markers(f"{path} {data.decode()}")}
    assert not markers(repr(report.included))


def test_no_mcp_tool_shows_a_marker(planted):
    import mcp

    from vaultkit.server.actions import TOOLS
    from vaultkit.server.mcp import mcp_server
    from vaultkit.server.workers import Workers

    slips = [near_miss(secret.name) for secret in planted.secrets]
    calls = [
        *(
            ("read", {"page": name})
            for name in [*planted.shared, *slips, "_review/pending", "concepts/_index"]
        ),
        *(("links", {"page": name, "direction": way}) for name in ("wabi", "all") for way in ("in", "out")),
        *(("search", {"query": "tea", "limit": 50}), ("context", {"query": "tea", "tokens": 8000})),
        ("ask", {"question": "Who had tea with a friend?"}),
        *(("list", {"limit": 200}), ("tasks", {}), ("status", {}), ("state", {})),
        *(("evidence", {"path": path, "limit": 200}) for path in (".", slips[0])),
        *(("add", {"title": slips[2]}), ("observe", {"text": "Tea.", "involves": slips[2:3]})),
        *(("apply", {"ops": [operation]}) for operation in operations("mine", slips[3])),
        ("edit", {"op": "replace_text", "page": "wabi", "old": slips[3], "new": "Tea"}),
        *(
            ("links", {"page": "wabi", "depth": 5}),
            ("links", {"broken": True}),
            ("links", {"relations": True}),
        ),
        *(("absorb", {"pages": [name]}) for name in [*planted.shared, slips[0]]),
        ("absorb", {"pages": ["wabi"], "apply": True}),
        ("save_state", {"status": "idle"}),
        *(("changes", {"limit": 200}), ("changes", {"page": slips[0]})),
        *(("save_state", {"claim": {"page": name}}) for name in ("wabi", slips[1])),
    ]
    assert {name for name, _ in calls} == set(TOOLS)

    async def told(workers, asked):
        async with mcp.Client(mcp_server(workers, lambda _: "scout")) as client:
            return repr([await client.list_tools(), *[await client.call_tool(*call) for call in asked]])

    with closing(Workers(planted.root)) as workers:
        assert not markers(asyncio.run(told(workers, calls)))
        configure(planted.root, agents={"scout": {"private": True}})
        assert markers(asyncio.run(told(workers, calls[:1])))


def test_no_http_route_shows_a_marker(planted):
    from clients import http_client, serving

    from vaultkit.server.actions import ROUTES, TOOLS
    from vaultkit.server.tokens import TokenStore

    def asked(client):
        def ask(method, path, **given):
            reply = client.request(method, path, **{"params" if method == "GET" else "json": given})
            assert reply.status_code < 500, reply.text
            return reply.headers, reply.text

        yield partial(ask, "GET", "/search", query="tea friend", limit=50)
        yield from (partial(ask, "GET", path) for path in ("/health", "/openapi.json", "/paths", "/tags"))
        yield partial(ask, "POST", "/intake", url="http://")
        yield partial(ask, "POST", "/claim", page="wabi")
        for secret in planted.secrets:
            yield partial(ask, "GET", "/search", query=f"tea {secret.word}", tags=[secret.tag])
            yield partial(ask, "GET", "/search", query="tea", folder=near_miss(secret.folder))
            yield from (partial(ask, "GET", "/duplicates", title=name) for name in guesses(secret))
        for name in (near_miss(secret.name) for secret in planted.secrets[::4]):
            yield partial(ask, "POST", "/intake/structured", title=name, text=f"Tea with [[{name}]].")

    token = TokenStore(planted.root).make("scout")
    with serving(planted.root) as server, http_client(server.url, token) as client:
        calls = list(asked(client))
        assert {call.args[1] for call in calls} >= set(ROUTES) - {f"/{name}" for name in TOOLS}  # see above
        assert not leaks(calls)
        configure(planted.root, agents={"scout": {"private": True}})
        assert leaks(calls[:1])
