"""Every command runs on a vault with marker words in private pages of every kind, and none gets out.

What the owner reads in the terminal may hold them. Agents' replies, exports, the report, requests to
services, notices, the watcher's log, shared pages and git may not.
"""

import asyncio
import json
import random
import shlex
import subprocess
from contextlib import closing
from typing import NamedTuple

import mcp
import pytest
import typer.main
from clients import http_client, serving
from planting import CITED, marker, markers
from services import anthropic, openai, perplexity
from support import VAULT, configure, draft, durable, files_in, git, repository, until, write
from typer.testing import CliRunner

from vaultkit import Vault
from vaultkit.cli.catalog import HOMES, SUBCOMMANDS
from vaultkit.cli.root import app
from vaultkit.server.mcp import mcp_server
from vaultkit.server.tokens import TokenStore
from vaultkit.server.workers import Workers

COPY = ".sync-conflict-20260301-101500-PHONE77.md"
SHARED = ("wabi", "sabi", "twin")
MARK = "sensitivity: confidential\n"


class Secret(NamedTuple):
    """A private page. The shared pages link to it by its name, title, alias and old name."""

    folder: str
    name: str
    title: str
    alias: str
    old: str
    words: tuple  # that stand in no other page

    @property
    def path(self):
        return f"{self.folder}/{self.name}.md"

    def text(self, line=""):
        description, tag, word = self.words
        return (
            f"---\ntype: concept\ndescription: A note on tea that is about {description} and more\n{line}"
            f"status: {'draft' if self.folder == 'intake' else 'final'}\naliases: [{self.alias}]\n"
            f"tags: [tea, {tag}]\nsource: meeting\nagent: manual\n---\n# {self.title}\n\n"
            f"Tea is {word} in a plain bowl, like [[wabi]] and Sabi. {CITED}\n\n"
            f"@{word} tweeted that the price of tea had doubled in the winter.\n\n"
            f"- [ ] {word} %% [[Nobody {word}]] %%\n"
        )


# For each kind of private page: its folder, and what becomes of its text.
KINDS = {
    "folder": ("private", lambda one: one.text()),
    "nested": ("atlas/concepts/Private", lambda one: one.text()),
    "marked": ("atlas/concepts", lambda one: one.text(MARK)),
    "blank": ("atlas/concepts", lambda one: f"\n{one.text(MARK)}"),
    "cr": ("notes", lambda one: one.text(MARK).replace("\n", "\r")),
    "invalid": ("atlas/people", lambda one: one.text(f"{MARK}note: [never closed\n")),
    "draft": ("intake", lambda one: one.text(MARK)),
    "held": ("intake", lambda one: one.text(MARK).replace("type: concept", "type: riddle")),
    "late": ("atlas/concepts", lambda one: one.text()),  # marked by a command
    "moved": ("atlas/concepts", lambda one: one.text()),  # moved to private/ by a command
    "typed": ("intake", lambda one: one.text().replace("type: concept", "type: riddle")),  # marked by hand
    "new": ("atlas/concepts", lambda one: one.text(MARK)),  # never committed, as are those below
    "new_draft": ("intake", lambda one: one.text(MARK)),
}
UNCOMMITTED = ("folder", "nested", "new", "new_draft")
BROKEN = ("blank", "cr", "invalid")  # nobody can read their titles and aliases

# What each command is run with, in this order. A name in braces is the path of that kind of page.
RUNS = [
    ("set", "{late} sensitivity confidential", "{marked} year 2026", "{new} year 2026", "{folder} year 2026"),
    ("mv", "{moved} private/", "wabi atlas/concepts/wabi-cha.md", "wabi-cha atlas/concepts/wabi.md"),
    ("check", "", "--fix"),
    ("triage", ""),
    ("init", ""),
    ("adopt", "notes --type concept"),
    ("index", "--vectors"),
    ("sync setup", ""),
    ("sync status", ""),
    ("sync merge", ""),
    ("doctor", "--apply"),
    ("reweave", "--all --review", "--all --apply"),
    ("integrity", "--review", "--auto"),
    ("enrich", "by-marked-0", "by-marked-1", "by-folder-2", "by-folder-3", "by-late-4", "{marked}"),
    ("status", "--note"),
    ("report", "--out {out}/report.html"),
    ("export", "--out {out}/export"),
    ("show", "concepts/_index --agent a", "by-marked-1 --agent a", "_review/pending --agent a"),
    ("list", "--json --agent a"),
    ("links", "--json --agent a", "--broken --agent a", "wabi --depth 5 --agent a"),
    ("backlinks", "wabi --agent a"),
    ("evidence", "--json --agent a"),
    ("tasks", "--json --agent a", "--done nothing --agent a"),
    ("search", *(f"tea --limit 0 --json --mode {mode} --agent a" for mode in ("keyword", "vector", "deep"))),
    ("context", "tea --tokens 50000 --agent a"),
    ("ask", "'What is tea like?'", "'Who had tea at noon?' --json --agent a", "'Who wrote wabi?' --agent a"),
    ("absorb", "by-marked-0 --agent a", "by-folder-2 --review", "{folder} --apply", "{marked} --review"),
    ("agent", "a --save --text Tea"),
    ("add", "Wabi Tea --agent a", "Tea 'Tea in a plain bowl.' --agent a"),
    ("observe", "Tea --involves wabi --agent a", "Tea --involves {marked}", "Tea --involves {folder}"),
    ("observations", ""),
    ("apply", "{out}/../sidecar.json", "{out}/../link.json", "{out}/../rename.json --agent a --dry-run"),
    ("set", "by-marked-0 year 2026 --agent a --dry-run", "by-marked-1 year 2026 --agent a"),
    ("mv", "sabi atlas/people/ --agent a --dry-run", "{blank} atlas/people/"),
    ("tags", "--json --agent a", "--rename tea cha --agent a --dry-run", "--rename tea cha"),
    ("split", "wabi#Tea Cha --agent a --dry-run", "{folder}#Tea notes/Cha"),
    ("relink", "Nobody --unlink --agent a --dry-run", "Nobody --to wabi"),
    ("rm", "by-marked-0 --agent a --dry-run", "{cr}"),
    ("append", "{marked} '- [ ] Tea'", "{new} '- [ ] Tea'", "by-marked-0 '- [ ] Tea' --agent a --dry-run"),
    ("edit", "{marked} '[ ] Tea' '[x] Tea'", "by-marked-1 'Tea wiht' Tea --agent a"),
    ("new", "Cups Tea", "Bowls Tea --agent a --dry-run"),
    ("review", "--json"),
    ("promote", "{held} --as concept", "{new_draft}"),
    ("discard", "{draft}", "mine"),
    ("score", "{marked}"),
    ("verify", "{marked} wabi", "{new}"),
    ("supersede", "{marked} wabi", "sabi {late}"),
    ("archive", "{late}"),
    ("merge", "wabi {folder}", "wabi {marked}", "{marked} twin"),
    ("graduate", "", "tea wabi {late}"),
    ("undo", ""),
    ("log", ""),
    ("changes", "--agent a", "--json --agent a", "by-marked-1 --agent a"),
    ("claim", "wabi --agent a", "by-marked-1 --task tea --agent a"),
    ("import", "{root}/private/mail.eml", "{root}/private/mail.eml --agent a"),
    ("resolvers", ""),
    ("resolvers show", "brain_slug_lookup"),
    ("resolvers run", """brain_slug_lookup '{{"name": "wabi"}}'"""),
    ("resolvers log", ""),
    ("resolvers test", "brain_slug_lookup --offline"),
    ("budget", ""),
    ("schedule list", ""),
    ("schedule pause", "triage"),
    ("schedule resume", "triage"),
    ("schedule run", "triage --force", "fix --force"),
    ("schedule tail", ""),
    ("token", "a"),
    ("grant", ""),
    ("completion", "bash"),
]
LONG_RUNNING = {"watch", "mcp", "serve"}
AGENT_IS_NO_READER = {"log", "undo"}  # there it chooses whose commits the owner means


def linking(kind, one):
    """Shared pages that name a private one, each in one way."""
    title, alias = (one.name, one.name) if kind in BROKEN else (one.title, one.alias)
    yield durable(f"Tea with [[{one.name}]] at noon. {CITED}\n", description=None)
    yield durable(f"Tea. {CITED}\n", description=f"Tea with [[{one.name}]] at noon")
    yield durable(f"Tea with [[{alias}]] at noon. {CITED}\n", description=None)
    yield durable(f"# Tea with [[{title}]]\n\nTea with [[{one.old}]]. {CITED}\n", description=None)
    yield durable(f'Tea with <a href="{one.path}">{one.name}</a>.\n', description=None, superseded_by=one.old)


class World:
    def __init__(self, tmp_path, serve):
        chance = random.Random(0)
        self.root, self.out = tmp_path / "vault", tmp_path / "out"
        self.secrets = {
            kind: Secret(folder, *(marker(chance) for _ in range(4)), tuple(marker(chance) for _ in range(3)))
            for kind, (folder, _) in KINDS.items()
        }
        self._plant()
        self._connect(serve)
        self._last = git(self.root, "rev-parse", "HEAD").strip()
        self._lines, self._sent = self._shared_lines(), dict.fromkeys(self.servers, 0)

    def _plant(self):
        texts = {kind: KINDS[kind][1](one) for kind, one in self.secrets.items()}
        files = {"vault.yaml": "format: 1\n", ".gitignore": "[Pp]rivate/\n"}
        files |= {f"atlas/concepts/{name}.md": durable(f"Tea in a plain bowl. {CITED}\n") for name in SHARED}
        for kind, one in self.secrets.items():
            if kind not in UNCOMMITTED:
                files[f"{one.folder}/{one.old}.md"] = texts[kind]
        repository(self.root, files)
        for kind, one in self.secrets.items():
            if kind not in UNCOMMITTED:
                git(self.root, "mv", f"{one.folder}/{one.old}.md", one.path)
            one = one._replace(old=f"old/{one.name}") if kind in UNCOMMITTED else one
            pages = enumerate(linking(kind, one))
            write(self.root, {f"atlas/concepts/by-{kind}-{number}.md": text for number, text in pages})
        marked = self.secrets["marked"]
        said = "tweeted that the price of tea had doubled in the winter.\n\n"
        tweets = durable(f"By [[{marked.name}]].\n\nShe {said}[[{marked.alias}]] {said}@potter {said}")
        write(self.root, {"atlas/concepts/tweets.md": tweets})
        mine = draft("Mine", f"Tea with [[{marked.alias}]] and [[{marked.name}#Tea]].", agent="stranger")
        write(self.root, {"intake/mine.md": mine, ".obsidian/bookmarks.json": bookmarks(marked)})
        git(self.root, "add", "-A")
        git(self.root, "commit", "-m", "Rename")
        write(self.root, {self.secrets[kind].path: texts[kind] for kind in UNCOMMITTED})
        for arguments in ("doctor --apply", "triage", "reweave --all --review"):  # while some are shared
            CliRunner().invoke(app, ["-C", str(self.root), *arguments.split()])
        typed, folder = self.secrets["typed"], self.secrets["folder"]
        write(self.root, {typed.path: texts["typed"].replace("status:", f"{MARK}status:")})
        copies = (self.secrets["new_draft"], folder._replace(folder="notes"))
        write(self.root, {one.path.replace(".md", COPY): one.text() for one in copies})
        for name, operation in {
            "sidecar": {
                "op": "put_raw_data",
                "page": marked.path,
                "source": "meeting",
                "data": [folder.words],
            },
            "link": {"op": "add_link", "from": "sabi", "to": folder.path},
            "rename": {"op": "move", "from": "wabi", "to": "atlas/people/"},
        }.items():
            write(self.root.parent, {f"{name}.json": json.dumps({"ops": [operation]})})
        mail = f"From: a@example.org\nSubject: {folder.words[0]}\n\n{folder.words[1]}\n"
        write(self.root, {"private/mail.eml": mail})
        self.out.mkdir()

    def _connect(self, serve):
        advice = anthropic.message({"choice": "discard", "reason": "It says little."})
        self.servers = {
            "anthropic": serve(anthropic.service(lambda _: advice)),
            "openai": serve(openai.service()),
            "perplexity": serve(perplexity.perplexity(perplexity.knowing({}))),
            "x": serve(lambda _: (200, {"meta": {"result_count": 0}})),
            "wayback": serve(lambda _: (404, {})),
        }
        keys = {"anthropic": anthropic.KEY, "openai": openai.KEY, "perplexity": perplexity.KEY, "x": "x-key"}
        services = {name: {"url": server.url} for name, server in self.servers.items()}
        services["perplexity"]["url"] += "/v1"
        self.servers["notices"] = serve(lambda _: (200, {}))
        configure(
            self.root,
            services={
                name: one | ({"keys": keys[name]} if name in keys else {}) for name, one in services.items()
            },
            models={"provider": "anthropic"},
            search={"model": "openai_embedding"},
            budget={"day": 50, "entity": 50},
            notices={"urls": [f"json://{self.servers['notices'].host}"]},
            schedule={"jobs": {"triage": None, "fix": None}},
            agents={"a": {"write": ["atlas"]}},
        )

    def run(self, command, arguments):
        """Run a command, and say where markers got out."""
        paths = {kind: one.path for kind, one in self.secrets.items()}
        words = [*command.split(), *shlex.split(arguments.format(**paths, out=self.out, root=self.root))]
        result = CliRunner().invoke(app, ["-C", str(self.root), *words], catch_exceptions=False)
        assert "Usage:" not in result.output, result.output
        told = {"the reply": result.output} if "--agent" in words else {}
        return leaks(f"{command} {arguments}", told | self.outputs())

    def outputs(self):
        """All that has left the owner's hands since the last call."""
        found = {f"{self.out.name}/{path}": f"{path} {data}" for path, data in files_in(self.out).items()}
        for name, server in self.servers.items():
            new, self._sent[name] = server.requests[self._sent[name] :], len(server.requests)
            found[name] = repr([(one.path, one.query, one.body) for one in new])
        commits, self._last = f"{self._last}..", git(self.root, "rev-parse", "HEAD").strip()
        found["commit messages"] = git(self.root, "log", "--format=%B", commits)
        never = {word for kind in UNCOMMITTED for word in self.secrets[kind].words}
        objects = ["git", "-C", self.root, "cat-file", "--batch-all-objects", "--batch"]
        stored = subprocess.run(objects, capture_output=True, check=True).stdout.decode(errors="replace")
        found["git's objects"] = " ".join(markers(stored) & never)
        before, self._lines = self._lines, self._shared_lines()
        respelled = markers(" ".join(line for _, line in before - self._lines))
        found |= {
            f"{path}: {line}": " ".join(markers(line) - respelled) for path, line in self._lines - before
        }
        return found

    def _shared_lines(self):
        with Vault.open(self.root) as vault:
            view = vault._manager.view()
            files = {path: data for path, data in files_in(self.root).items() if view.is_shared(path)}
        lines = {(path, line) for path, data in files.items() for line in data.decode().splitlines()}
        return lines | {(path, path) for path in files}

    def generated(self):
        """The review pages and hubs, which hold no word of the owner's."""
        files = files_in(self.root).items()
        return {
            path: data.decode() for path, data in files if path.startswith("_review/") or "_index" in path
        }


def bookmarks(secret):
    paths = (secret.path, "atlas/concepts/sabi.md", "atlas/concepts/wabi.md")
    return json.dumps({"items": [{"type": "file", "path": path} for path in paths]})


def leaks(label, outputs):
    found = []
    for where, text in outputs.items():
        if leaked := markers(text):
            at = text.lower().index(min(leaked))
            found.append(f"{label} -> {where}: {text[max(at - 100, 0) : at + 40]!r}")
    return found


@pytest.fixture
def world(tmp_path, serve):
    return World(tmp_path, serve)


def test_every_command_is_tried_and_as_an_agent_where_it_takes_one():
    commands = {*HOMES, *(f"{name} {one}" for name, own in SUBCOMMANDS.items() for one in own)}
    assert {name for name, *_ in RUNS} | LONG_RUNNING | SUBCOMMANDS.keys() == commands
    root = typer.main.get_command(app)
    options = {name: root.get_command(typer.Context(root), name).params for name in HOMES}
    for_agents = {name for name, own in options.items() if any("--agent" in one.opts for one in own)}
    tried = {name for name, *runs in RUNS if any("--agent" in one for one in runs)}
    assert tried == for_agents - AGENT_IS_NO_READER - LONG_RUNNING


def test_no_command_lets_a_marker_out(world):
    found = []
    for command, *runs in RUNS:
        found += [leak for arguments in runs for leak in world.run(command, arguments)]
        if command == "triage":  # by now, the pages that turned private have been noticed
            found += leaks("after triage", world.generated())
    assert not [*found, *leaks("in the end", world.generated())], "\n".join(found)
    assert [name for name, server in world.servers.items() if not server.requests] == ["wayback"]
    assert {"report.html", "export/atlas/concepts/by-late-0.md"} <= files_in(world.out).keys()


def test_the_watcher_lets_no_marker_out(world, tmp_path):
    for kind in ("late", "moved"):
        write(world.root, {world.secrets[kind].path: world.secrets[kind].text(MARK)})
    log, notices = tmp_path / "log", world.servers["notices"]
    command = [VAULT, "-C", world.root, "watch", "--commit", "--settle", "0.2"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as watcher:
        try:
            until(lambda: "held" in log.read_text() and notices.requests)
            write(world.root, {"notes/last.md": "Tea."})
            until(lambda: "notes/last.md" in log.read_text())
        finally:
            watcher.terminate()
    assert not leaks("watch", {"the log": log.read_text(), **world.outputs(), **world.generated()})


def test_no_server_lets_a_marker_out(world):
    for command, *runs in RUNS[:2]:  # which make the remaining kinds private
        world.run(command, runs[0])
    shared = [path for path in files_in(world.root) if path.endswith(".md") and not markers(path)]
    calls = [
        *(("read", {"page": path}) for path in shared),
        *(("links", {"page": f"by-{kind}-{number}"}) for kind in KINDS for number in (0, 2, 3)),
        ("links", {"page": "wabi", "direction": "in"}),
        ("search", {"query": "tea", "limit": 50}),
        ("context", {"query": "tea", "tokens": 8000}),
        ("ask", {"question": "Who had tea at noon?"}),
        ("list", {"limit": 200}),
        ("status", {}),
        ("add", {"title": "Tea", "text": "Tea in a plain bowl."}),
    ]

    async def ask(workers):
        async with mcp.Client(mcp_server(workers, lambda _: "a")) as client:
            return {repr(call): repr(await client.call_tool(*call)) for call in calls}

    with closing(Workers(world.root)) as workers:
        told = asyncio.run(ask(workers))
    assert "at noon" in told[repr(("read", {"page": "atlas/concepts/by-marked-0.md"}))]
    token = TokenStore(world.root).make("a")
    with serving(world.root) as server, http_client(server.url, token) as client:
        told["/search"] = client.get("/search", params={"query": "tea", "limit": 50}).text
        for kind, one in world.secrets.items():
            found = client.get("/duplicates", params={"title": one.title}).raise_for_status()
            told[f"/duplicates {kind}"] = found.text.replace(one.title, "")
    assert "by-" in told["/search"]
    assert not leaks("servers", told)
