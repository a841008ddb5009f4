import shutil

import pytest
from services.onyx import KEY, PUBLIC_PAIR, Onyx, error
from support import configure, durable, write

from vaultkit import Vault
from vaultkit.errors import VaultError
from vaultkit.schedule.tasks import TaskInput
from vaultkit.watch import tasks

PAGES = {"atlas/茶 室.md": durable("Tea.\n", tags="[tea, 1]"), "atlas/b.md": durable("Bowl.\n")}
HIDDEN = durable("Bowl.\n", sensitivity="confidential")


@pytest.fixture
def onyx():
    return Onyx()


@pytest.fixture
def server(serve, onyx):
    return serve(onyx)


@pytest.fixture
def export(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ONYX_API_KEY", KEY)

    def run(files=(), name="vault", dry_run=False, **given):
        root = write(tmp_path / name, dict(files))
        configure(root, export={"onyx": {"url": server.url, "connector": 7, "prefix": name} | given})
        server.requests.clear()
        with Vault.open(root, dry_run=dry_run) as vault:
            return vault.exports.to_onyx()

    return run


def paths(onyx, pair=7):
    return sorted(document["metadata"]["path"] for document in onyx.held(pair))


def methods(server):
    return [request.method for request in server.requests]


def on(method, reply, holding=b""):
    return lambda request: reply if request.method == method and holding in request.body else None


def test_the_connector_follows_the_vault(export, onyx, server, machine):
    assert export(PAGES, dry_run=True).written == sorted(PAGES)
    assert methods(server) == ["GET"]
    export({"atlas/_index.md": "A list.\n"})
    assert (paths(onyx), paths(onyx, PUBLIC_PAIR)) == (sorted(PAGES), [])
    shutil.rmtree(machine / "cache")
    export()
    assert methods(server) == ["GET"]
    export({"atlas/b.md": HIDDEN, "atlas/茶 室.md": durable("Tea.\n", tags="[room]")})
    assert methods(server) == ["GET", "DELETE", "DELETE", "POST"]
    [document] = onyx.documents.values()
    assert (document["semantic_identifier"], document["metadata"]["tags"]) == ("茶 室", ["room"])
    assert document["sections"][-1] == {"text": "Tea."}


def test_only_our_documents_are_pruned_and_they_move_with_the_connector(export, onyx):
    onyx.ingest({"id": "vaultkit.vault.x", "semantic_identifier": "X", "sections": [], "metadata": {}})
    export(PAGES, name="vault-2")
    export(PAGES)
    export({"atlas/b.md": HIDDEN}, connector=8)
    assert (paths(onyx), paths(onyx, 8), len(onyx.documents)) == (sorted(PAGES), ["atlas/茶 室.md"], 4)


@pytest.mark.parametrize(
    "reply", [error(501, f"no vectors for {KEY}"), (200, b"{"), (200, {"document_id": "x"})]
)
def test_failing_uploads_keep_nothing_private_online(export, onyx, reply):
    export(PAGES)
    onyx.interfere = on("POST", reply)
    with pytest.raises(VaultError, match="onyx") as raised:
        export({"atlas/b.md": HIDDEN, "atlas/a.md": durable()})
    assert KEY not in str(raised.value)
    assert paths(onyx) == ["atlas/茶 室.md"]
    onyx.interfere = on("", None)
    assert export().written == ["atlas/a.md"]


def test_one_refusal_holds_nothing_else_up(export, onyx):
    onyx.interfere = on("POST", error(413, "too large"), b"Bowl")
    report = export(PAGES)
    assert (list(report.failed), report.included) == (["atlas/b.md"], paths(onyx))
    [name] = onyx.documents
    onyx.interfere = on("DELETE", error(400, "it arrived another way"))
    report = export({"atlas/茶 室.md": HIDDEN})
    assert (list(report.failed), report.removed, report.written) == ([name], [], ["atlas/b.md"])
    onyx.interfere = on("DELETE", error(404, "gone already"))
    assert export().removed == [name]


def test_a_throttled_request_is_repeated(export, onyx):
    replies = [(429, {}, {"Retry-After": "0"})]
    onyx.interfere = lambda request: request.method == "POST" and replies and replies.pop()
    assert export(PAGES).written == paths(onyx) == sorted(PAGES)


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"connector": None}, "lacks connector"),
        ({"prefix": "a.b"}, "prefix"),
        ({"key": "wrong-key"}, "the key"),
    ],
)
def test_wrong_settings_send_no_page(export, server, given, told):
    with pytest.raises(VaultError, match=told):
        export(PAGES, **given)
    assert "POST" not in methods(server)


@pytest.mark.parametrize("body", [b"<html>", {}, [1]])
def test_a_reply_that_is_no_list_changes_nothing(export, onyx, server, body):
    onyx.interfere = on("GET", (200, body))
    with pytest.raises(VaultError, match="onyx"):
        export(PAGES)
    assert methods(server) == ["GET"]


def test_the_job_serves_each_place_though_one_fails(vault_of, onyx, server, tmp_path):
    vault = vault_of(PAGES)

    def run(**section):
        configure(vault.root, export=section)
        return tasks.export(vault._manager, TaskInput("", "", "")).summary

    with pytest.raises(VaultError, match="nowhere"):
        run()
    connector = {"url": server.url, "connector": 7, "prefix": "notes", "key": KEY}
    with pytest.raises(VaultError, match=r"folder: .* holds it.*; Onyx: 2 written"):
        run(out=str(tmp_path), onyx=connector)
    told = run(out=str(tmp_path / "out"), onyx=connector)
    assert told == "folder: 2 written, 0 removed; Onyx: 0 written, 0 removed"


@pytest.mark.parametrize("can_delete", [True, False])
def test_a_page_that_was_taken_but_not_indexed_is_reported_and_sent_again(export, onyx, server, can_delete):
    export({"atlas/a.md": durable("Ash.\n", title="Ash")})
    onyx.unindexable = {"Bowl"}
    if not can_delete:
        onyx.interfere = on("DELETE", error(500, "the index is down"))
    changes = export({"atlas/b.md": durable("Bowl.\n", title="Bowl")})
    assert (changes.written, list(changes.failed)) == ([], ["atlas/b.md"])
    onyx.unindexable, onyx.interfere = set(), lambda _: None
    assert export().written == ["atlas/b.md"]
    assert onyx.indexed == onyx.documents.keys() and len(onyx.indexed) == 2
    export()
    assert methods(server) == ["GET"]
