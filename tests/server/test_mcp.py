"""The tools, through the SDK's client. VAULTKIT_TEST_REWRITE=1 rewrites golden.json and their table."""

import asyncio
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import mcp
import pytest
from clients import mcp_by_stdio
from support import VAULT, configure, durable, every_bit, git, write
from typer.testing import CliRunner

from vaultkit import Vault
from vaultkit.cli.root import app
from vaultkit.features.setup.guides import GUIDES
from vaultkit.git import Repository
from vaultkit.git.commit.locks import vault_lock
from vaultkit.server import failures, replies
from vaultkit.server.actions import ROUTES, TOOLS
from vaultkit.server.mcp import mcp_server
from vaultkit.server.workers import Workers
from vaultkit.writer.operations.table import OPERATIONS

GOLDEN = Path(__file__).with_name("golden.json")
MANUAL = Path(__file__).parents[2] / "docs/reference/agents.md"
SOURCES = [{"label": "letter", "date": "2026-02-26"}]
DRAFT = {"title": "Hagi ware", "text": "Its glaze crazes with use.", "type": "concept", "tags": ["tea"]}


def entry(page="wabi", summary="Named in a letter.", sources=SOURCES):
    operation = {"op": "append_timeline", "page": page, "date": "2026-02-26", "summary": summary}
    return {"ops": [operation | {"sources": sources}]}


@pytest.fixture
def root(vault_of):
    files = {
        "atlas/wabi.md": durable("# Wabi\n\nPlain beauty in tea. [Source: meeting, 2026-02-26]\n"),
        "atlas/zanzibar.md": durable("Tea and quokkas.\n", sensitivity="confidential"),
        "notes/plan.md": "Read [[wabi]] over tea.\n",
        "notes/trip.md": "Go to [[zanzibar|the island]].\n",
    }
    return vault_of(files).root


@pytest.fixture
def call(root):
    """Calls a tool as `scout`, in this process."""

    async def ask(name, arguments):
        async with mcp.Client(mcp_server(workers, lambda _: "scout")) as client:
            result = await client.call_tool(name, arguments)
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.is_error == ("error" in result.structured_content)
        return result.structured_content

    with closing(Workers(root)) as workers:
        yield lambda name, /, **arguments: asyncio.run(ask(name, arguments))


def command(root, *arguments):
    return json.loads(CliRunner().invoke(app, ["-C", str(root), *arguments, "--json"]).stdout)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_on_stdio_gets_the_golden_tools_and_can_use_them(root, mode):
    async def session():
        async with mcp_by_stdio(root, "scout", mode=mode) as client:
            tools = [
                one.model_dump(by_alias=True, exclude_none=True) for one in (await client.list_tools()).tools
            ]
            await client.call_tool("add", DRAFT)
            return client.instructions, tools, await client.call_tool("search", {"query": "glaze"})

    instructions, tools, found = asyncio.run(session())
    assert [hit["path"] for hit in found.structured_content["results"]] == ["intake/hagi-ware.md"]
    assert "Vault-Agent: scout" in git(root, "log", "-1")
    assert max(len(json.dumps(tool["inputSchema"])) for tool in tools) < 5000  # Codex strips larger ones
    assert max(len(json.dumps(tool.pop("outputSchema"))) for tool in tools) < 5000
    (apply,) = [tool for tool in tools if tool["name"] == "apply"]
    short = apply.pop("inputSchema")["properties"]["ops"]["items"]["properties"]
    for name, operation in OPERATIONS.items():
        assert f"\n{name}(" in short["op"]["description"]
        assert operation.fields.keys() <= short.keys()
    del next(tool for tool in tools if tool["name"] == "edit")["inputSchema"]  # made from operations too
    told = {"instructions": instructions.split("\n"), "tools": tools}
    if os.environ.get("VAULTKIT_TEST_REWRITE"):
        GOLDEN.write_text(f"{json.dumps(told, indent=1)}\n")
    assert told == json.loads(GOLDEN.read_text())


def test_the_manuals_table_of_tools_is_made_from_the_actions():
    rows = [f"| `{name}` | {one.command} | {one.bounds} |".replace("  ", " ") for name, one in TOOLS.items()]
    table = "\n".join(["| Tool | Like | Bounds |", "|---|---|---|", *rows, ""])
    if os.environ.get("VAULTKIT_TEST_REWRITE"):
        MANUAL.write_text(re.sub(r"\| Tool \|.*\n(\|.*\n)+", lambda _: table, MANUAL.read_text()))
    assert f"\n{table}\n" in MANUAL.read_text()
    others = [path for path in ROUTES if path[1:] not in TOOLS]
    assert all(re.search(rf"\| `(GET|POST) {path}[`?]", MANUAL.read_text()) for path in others)


def test_an_error_has_a_code_and_a_next_step_that_needs_no_terminal(call):
    unpinned = {"op": "delete", "page": "wabi"}
    for name, arguments, code, step in (
        ("add", {"title": "Wabi"}, "duplicate", "`force: true`"),
        ("apply", {"ops": "delete"}, "invalid-request", "see the tool's input schema"),
        ("apply", {"ops": [unpinned]}, "revision-needed", "that `read` gave"),
        ("read", {}, "invalid-request", "(fields: page, offset)"),
        ("nothing", {}, "not-found", [*TOOLS][-1]),
    ):
        answer = call(name, **arguments)
        assert answer["code"] == code
        assert answer["error"].endswith(step)


def test_stdout_holds_only_protocol_and_the_server_ends_with_its_input(root):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    lines = ["not JSON", json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([VAULT, "-C", root, "mcp", "--agent", "scout"], text=True, **pipes) as process:
        print(*lines, sep="\n", file=process.stdin, flush=True)
        while "result" not in json.loads(process.stdout.readline()):
            pass
        assert (*process.communicate(), process.returncode) == ("", "", 0)


def test_the_server_says_why_it_cannot_start(root, monkeypatch):
    def said(agent):
        result = CliRunner().invoke(app, ["-C", str(root), "mcp", "--agent", agent])
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    assert "what the owner is called" in said("manual")
    assert "cannot be an agent's name" in said("../scout")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "vaultkit-md[server]" in said("scout")


def test_the_instructions_and_the_guides_have_the_vaults_own_folders(tmp_path):
    write(tmp_path, {"vault.yaml": "format: 1\nfolders: {intake: Inbox}\n"})
    Vault.init(tmp_path)
    instructions = mcp_server(Workers(tmp_path), str).instructions
    tree = re.search(r"## Where things go.*?(?=\n## )", instructions, re.DOTALL)[0]
    assert "`Inbox/`" in tree
    assert tree in (tmp_path / "AGENTS.md").read_text()
    assert len(instructions) < 2000  # clients cut longer ones short
    skill = (tmp_path / GUIDES["SKILL.md"]).read_text()
    assert "`Inbox/`" in skill
    assert set(re.findall(r"\| `(\w+)` \|", skill)) <= set(TOOLS)


def test_the_skills_example_is_accepted(call):
    skill = (Path(__file__).parents[2] / "vault-template/SKILL.md").read_text()
    assert (
        call("apply", **json.loads(re.search(r"```json(.*?)```", skill, re.DOTALL)[1]))["status"] == "waiting"
    )


def test_the_tools_agree_with_the_commands(root, call):
    configure(root, agents={"scout": {"private": True}})
    call("save_state", text="Halfway through the bowls.", status="idle")
    for answer, arguments in [
        (call("search", query="tea", limit=2, folder=None), ["search", "tea", "--limit", "2"]),
        (call("context", query="tea", collection="atlas"), ["context", "tea", "--collection", "atlas"]),
        (call("ask", question="What is wabi?", as_of="2026"), ["ask", "What is wabi?", "--as-of", "2026"]),
        (call("read", page="wabi"), ["show", "wabi"]),
        (
            call("list", folder="atlas", where="type = concept"),
            ["list", "atlas", "--where", "type = concept"],
        ),
        (call("links", page="plan"), ["links", "plan"]),
        (call("links", page="wabi", direction="in"), ["backlinks", "wabi"]),
        (call("links", page="plan", depth=2), ["links", "plan", "--depth", "2"]),
        (call("status"), ["status"]),
        (call("status")["orientation"], ["agent", "scout", "--orient"]),
        (call("state"), ["agent", "scout"]),
    ]:
        expected = command(root, *arguments)
        assert any(expected.values())
        assert {
            key: answer[key] for key in answer.keys() - {"total", "next_offset", "orientation"}
        } == expected


def test_the_writes_agree_with_the_commands(root, call, tmp_path):
    configure(root, agents={"scout": {"write": ["atlas"]}})
    request = write(tmp_path, {"request.json": json.dumps(entry())}) / "request.json"
    for name, given, arguments in [
        ("add", DRAFT, [DRAFT["title"], DRAFT["text"], "--type", "concept", "--tag", "tea"]),
        ("observe", {"text": "No clay.", "involves": ["wabi"]}, ["No clay.", "--involves", "wabi"]),
        ("apply", entry(), [str(request)]),
    ]:
        expected = command(root, name, *arguments, "--agent", "scout")
        tree = git(root, "rev-parse", "HEAD^{tree}")
        git(root, "reset", "--hard", "HEAD^")
        answer = call(name, **given)
        assert (answer["changed"], answer["findings"]) == (expected["changed"], expected["findings"])
        assert git(root, "rev-parse", "HEAD^{tree}") == tree


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("apply", entry("wabbi"), "did you mean"),
        ("apply", entry(summary="See [[an invented page]]."), "broken-link"),
        ("apply", entry(sources=[]), "source"),
        ("apply", entry("plan"), "may not write notes/plan.md"),
        ("apply", {"ops": [{"op": "move", "from": "wabi", "to": "../out.md"}]}, "error"),
        ("apply", {"ops": [{"op": "delete", "page": "wabi"}]}, "the `revision` that `read` gave"),
        ("apply", {"ops": [{"op": "apend_timeline"}]}, "did you mean append_timeline"),
        ("apply", {"ops": [{"op": "delete"}]}, "send delete(page"),
        ("add", {"title": "Wabi"}, "`force: true`"),
        ("add", {"title": "Hagi", "agent": "curator"}, "fields: title, text"),
        ("add", {"title": "Hagi", "text": "x" * 2**20}, "over 1 MB"),
        ("read", {"page": "/nowhere/at/all"}, "nothing is named '/nowhere/at/all'"),
        ("search", {"query": "tea", "limit": 0}, "minimum"),
        ("remember", {}, "use one of: search"),
    ],
)
def test_a_refusal_says_what_to_correct_and_changes_nothing(root, call, name, arguments, told):
    configure(root, agents={"scout": {"write": ["atlas"], "propose": []}})
    before = every_bit(root)
    answer = call(name, **arguments)
    assert "error" in answer
    assert told in json.dumps(answer)
    assert every_bit(root) == before


def test_a_request_without_operations_is_answered_like_the_command(call):
    assert call("apply", ops=[])["note"] == "There was nothing to change."


def test_markup_is_made_harmless(root, call):
    configure(root, agents={"scout": {"write": ["atlas"]}})
    markup = "Tea <script>a()</script> <% tp.b() %> `$= c()` <iframe src=d></iframe>"
    for answer in (
        call("add", title="Hagi", text=markup),
        call("observe", text=markup),
        call("save_state", text=markup),
        call("apply", **entry(summary=markup)),
    ):
        text = (root / answer["changed"][0]).read_text()
        assert "Tea" in text
        assert not re.search(r"(?<!\\)(<script|<%|<iframe|`\$=)", text)


def test_waiting_repeated_and_undone_are_explained(root, call):
    assert "owner has to approve" in call("apply", **entry())["note"]
    assert "letter" not in (root / "atlas/wabi.md").read_text()
    first, again = call("add", **DRAFT), call("add", **DRAFT, force=False, source="")
    assert (first["status"], again["status"], again["commit"]) == ("done", "repeated", first["commit"])
    command(root, "undo")
    assert "its change is gone" in call("add", **DRAFT)["note"]


def test_no_read_tells_of_a_private_page_and_a_denied_agent_reads_nothing(root, call):
    reads = [
        ("search", {"query": "tea island"}),
        ("context", {"query": "tea island"}),
        ("ask", {"question": "Go to which tea island?"}),
        ("read", {"page": "trip"}),
        ("read", {"page": "zanzibr"}),
        ("list", {}),
        ("links", {"page": "trip"}),
        ("tasks", {}),
        ("evidence", {"path": "trip"}),
        ("status", {}),
        ("state", {}),
        ("changes", {}),
    ]
    assert {name for name, _ in reads} == {name for name, tool in TOOLS.items() if tool.kind == "read"}
    told = json.dumps([call(name, **arguments) for name, arguments in reads])
    assert "the island" in told
    assert not re.search("zanzibar|quokka", told)
    configure(root, agents={"scout": {"actions": {"read": "deny"}}})
    assert all("denies it" in call(name, **arguments)["error"] for name, arguments in reads)


def test_long_answers_come_in_parts_that_lose_nothing(root, call):
    text = "Tea and 茶.\n" * 5000
    write(root, {"long.md": text} | {f"many/{n}.md": durable(note="x" * n * 100) for n in range(40)})

    def parts(name, **arguments):
        offset = 0
        while offset is not None:
            answer = call(name, **arguments, offset=offset)
            assert len(json.dumps(answer, ensure_ascii=False)) < 1.2 * replies.MAX_CHARACTERS
            yield answer
            offset = answer["next_offset"]

    assert "".join(part["text"] for part in parts("read", page="long")) == text
    assert len({page["path"] for part in parts("list", folder="many") for page in part["pages"]}) == 40


def test_the_machines_troubles_are_for_the_log_alone(root, call, machine, monkeypatch, caplog):
    write(machine, {"config/vaultkit/config.yaml": "vaults: ["})
    assert "server's log" in call("status")["error"]
    assert "config.yaml" in caplog.text
    configure(root)
    (root / ".git").rename(root / ".away")
    assert str(root) not in call("save_state", text="Here.")["error"]
    assert "no git repository" in caplog.text
    monkeypatch.setattr(Vault, "search", lambda _, query, **options: {}[query])
    assert "quokka" not in call("search", query="quokka")["error"]
    logged = failures._RedactingFormatter().format(caplog.records[-1])
    assert "KeyError" in logged
    assert "quokka" not in logged


def test_a_write_that_waits_for_the_lock_holds_up_no_read(root, call):
    writers = [threading.Thread(target=call, args=["add"], kwargs={"title": title}) for title in "ABCD"]
    with vault_lock(Repository.find(root)):
        for writer in writers:
            writer.start()
        assert all(call("search", query="tea")["results"] for _ in range(5))
        assert all(writer.is_alive() for writer in writers)
    for writer in writers:
        writer.join()
    assert call("list", folder="intake")["total"] == 4
