"""An enrichment is cut short in a process of its own, and the next run must finish it."""

import os
import signal
import subprocess
import sys

import pytest
from services.perplexity import KEY, claim, knowing, perplexity
from support import configure, durable, files_in, git, repository

from vaultkit import Vault

RIKYU = "atlas/people/sen-no-rikyu.md"
FILES = {RIKYU: durable("# Sen no Rikyu\n", type="person", description="A tea master", importance="medium")}
PRICE = 0.003
ANSWER = knowing(
    {
        "Sen no Rikyu": [claim("Sen no Rikyu taught Furuta Oribe.", "1582", person=["Furuta Oribe"])],
        "Furuta Oribe": [claim("Furuta Oribe designed a lantern.", "1600")],
    },
    PRICE,
)

# Kills itself as a function is entered or left for the nth time.
VICTIM = """
import os, pkgutil, sys
from vaultkit import Vault
root, owner, name, when, nth = sys.argv[1:]
owner, calls = pkgutil.resolve_name(owner), []
real = getattr(owner, name)
def fatal(*args, **named):
    calls.append(1)
    is_due = len(calls) == int(nth)
    result = None if is_due and when == "before" else real(*args, **named)
    return os.kill(os.getpid(), 9) if is_due else result
setattr(owner, name, fatal)
Vault.open(root).enrich("sen-no-rikyu")
"""


@pytest.fixture
def scene(tmp_path, serve):
    root, server = repository(tmp_path / "vault", FILES), serve(perplexity(ANSWER))
    configure(root, services={"perplexity": {"url": f"{server.url}/v1", "keys": [KEY]}}, budget={"day": 1})
    return root, server


def victim(root, *fault):
    return subprocess.Popen([sys.executable, "-c", VICTIM, root, *map(str, fault)])


def finish(root, server, lost):
    """`lost` calls were reserved, and no reply to them was stored."""
    with Vault.open(root) as vault:
        assert not git(root, "status", "--porcelain"), "something is half written"
        assert vault.resolvers.budget().spent >= PRICE * len(server.requests)
        report = vault.enrich(limit=1)
        assert report.ok
        assert all(one.trigger in ("hand", "cascade") for one in report.pages)
        assert vault.enrich().pages == []
        extra = vault.resolvers.budget().spent - 2 * PRICE
    assert PRICE < extra < 0.01 if lost else extra == pytest.approx(0)
    assert git(root, "log", "--format=%s").splitlines() == [
        *("Enrich atlas/people/furuta-oribe.md", f"Enrich {RIKYU}", "Start")
    ]
    files = files_in(root)
    assert len(files) == 6  # two pages, each with its reply and its excerpt
    assert sorted(data.count(b"\n- **") for data in files.values()) == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("nth", [1, 2], ids=["first page", "cascade"])
@pytest.mark.parametrize(
    ("owner", "name", "when", "lost"),
    [
        ("vaultkit.resolvers.registry:ResolverRegistry", "run", "before", False),
        ("vaultkit.resolvers.network.http", "exchange", "before", True),
        ("vaultkit.resolvers.network.http", "exchange", "after", True),
        ("vaultkit.resolvers.registry:ResolverRegistry", "run", "after", False),
        ("vaultkit.writer.committing", "commit_steps", "before", False),
        ("vaultkit.writer.committing", "commit_steps", "after", False),
    ],
)
def test_a_kill_between_two_steps(scene, owner, name, when, nth, lost):
    root, server = scene
    assert victim(root, owner, name, when, nth).wait() == -signal.SIGKILL
    finish(root, server, lost)
    assert len(server.requests) == 2 + (lost and when == "after")


@pytest.mark.parametrize("nth", [1, 2, 3, 4])
def test_a_kill_between_the_files_of_a_landing(scene, nth):
    root, server = scene
    assert victim(root, "vaultkit.disk.atomic", "_rename", "after", nth).wait() == -signal.SIGKILL
    finish(root, server, lost=False)
    assert len(server.requests) == 2


def test_a_kill_while_the_server_holds_the_request(scene):
    root, server = scene

    def kill(body):
        os.kill(process.pid, signal.SIGKILL)
        return ANSWER(body)

    server.answer = perplexity(kill)
    process = victim(root, "os", "getcwd", "before", 0)
    assert process.wait() == -signal.SIGKILL
    server.answer = perplexity(ANSWER)
    finish(root, server, lost=True)


def test_a_timeout(scene, monkeypatch):
    root, server = scene
    server.answer = perplexity(lambda body: server.closing.wait() and ANSWER(body))
    with Vault.open(root) as vault, monkeypatch.context() as patch:
        patch.setattr(vault.resolvers.get("perplexity_query"), "deadline_seconds", 0.5)
        (one,) = vault.enrich(RIKYU).pages
        assert (one.status, one.cost) == ("failed", vault.resolvers.budget().spent)
    server.answer = perplexity(ANSWER)
    finish(root, server, lost=True)
