"""What holds for every command: its help, its flags, its JSON, and its line in the reference."""

import json
import os
import shlex
from datetime import date
from pathlib import Path

import pytest
import typer
from support import configure, draft, durable, every_bit, repository
from typer.core import TyperGroup
from typer.testing import CliRunner

from vaultkit.cli.catalog import EVERYDAY, GROUPS, HOMES
from vaultkit.cli.help import arguments, description, examples, options, usage
from vaultkit.cli.root import app

ROOT = typer.main.get_command(app)
COMMANDS = {}
for top, built in ROOT.commands.items():
    COMMANDS[top] = built
    COMMANDS |= {f"{top} {name}": one for name, one in getattr(built, "commands", {}).items()}

NO_REPORT = {"completion", "mcp", "serve", "schedule", "sync"}
# Anything else has to take --dry-run. These write no more than caches and the record of what was spent.
NO_WRITES = NO_REPORT | {"backlinks", "budget", "context", "index", "links", "list", "log", "observations"}
NO_WRITES |= {"ask", "changes", "score", "search", "show", "sync status", "schedule list", "schedule tail"}
NO_WRITES |= {name for name in COMMANDS if name.startswith("resolvers")}

# What each command needs to do its work in the vault below.
ARGUMENTS = {
    "add": "Kiln Hot.",
    "adopt": "notes --type concept",
    "agent": "curator --save --text Busy.",
    "append": "b Hot.",
    "apply": "-",
    "archive": "a",
    "ask": "tea",
    "backlinks": "a",
    "check": "--fix",
    "claim": "a --agent curator",
    "context": "tea",
    "discard": "c",
    "doctor": "--apply",
    "edit": "b Sabi Wabi",
    "export": "--out {outside}/copy",
    "graduate": "tea a",
    "grant": "curator notes",
    "import": "{outside}/letter.eml",
    "merge": "a d",
    "mv": "a atlas/z.md",
    "new": "Kiln Hot.",
    "observe": "Odd.",
    "promote": "c",
    "absorb": "c --apply",
    "relink": "Sabi --unlink",
    "rm": "b",
    "split": "'a#A tea' tea",
    "resolvers run": 'brain_slug_lookup \'{{"name": "a"}}\'',
    "resolvers show": "brain_slug_lookup",
    "resolvers test": "brain_slug_lookup --offline",
    "schedule pause": "nightly",
    "schedule resume": "nightly",
    "schedule run": "nightly",
    "score": "a",
    "search": "tea",
    "set": "a rank 1",
    "show": "a",
    "status": "--note",
    "supersede": "a d",
    "tasks": "--done wedge",
    "token": "curator",
    "verify": "a",
    "watch": "--install",
}
REQUEST = json.dumps({"ops": [{"op": "set_frontmatter_field", "page": "a", "key": "k", "value": 1}]})
KINDS = {
    "commit": (str, type(None)),
    "changed": list,
    "findings": list,
    "diff": str,
    "cost": (int, float, str),
}
KINDS |= {"path": str, "file": str, "excluded": int, "line": int, "time": str}


def run(*words, stdin=""):
    return CliRunner().invoke(app, [*map(str, words)], input=stdin, prog_name="vault", catch_exceptions=False)


def flags(name):
    return {one.opts[0] for one in options(COMMANDS[name])}


def test_the_help_fits_a_screen_and_names_every_command_once():
    lines = run("--help").stdout.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) < 80
    assert [line.split()[0] for line in lines[3:10]] == [*EVERYDAY]
    listed = [name for line in lines[11:19] for name in line.partition(":")[2].replace(",", "").split()]
    assert sorted([*EVERYDAY, *listed]) == sorted(HOMES)
    assert run().stdout.splitlines() == lines


@pytest.mark.parametrize(
    ("typed", "meant"), [("serch", "'search'"), ("sync statsu", "'status'"), ("check --stagd", "--staged")]
)
def test_a_mistyped_word_gets_a_suggestion_also_as_json(typed, meant):
    done = run(*typed.split(), "--json")
    assert done.exit_code == 2 and meant in done.stderr and meant in json.loads(done.stdout)["error"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_explains_everything_and_its_examples_parse(name):
    command, shown = COMMANDS[name], run(*name.split(), "--help").stdout
    assert description(command) and all(one.help for one in command.params)
    assert examples(command) and max(map(len, shown.splitlines())) <= 80
    for example in examples(command):
        assert f"  {example}\n" in shown
        words = shlex.split(example[example.index("vault ") :].partition(" |")[0].removesuffix(')"'))[1:]
        words = words[2:] if words[0] == "-C" else words
        reached, path = ROOT, []
        while isinstance(reached, TyperGroup) and words:
            path.append(words.pop(0))
            reached = reached.commands[path[-1]]
        assert path[: len(name.split())] == name.split()
        assert {word for word in words if word.startswith("--")} <= flags(" ".join(path))
        reached.make_context(name, words)


def test_what_reports_takes_json_and_what_writes_takes_dry_run():
    assert {name for name in COMMANDS if "--json" not in flags(name)} == NO_REPORT
    assert {name for name in COMMANDS if "--dry-run" not in flags(name)} == NO_WRITES


def test_a_flag_has_one_spelling_and_takes_the_same_everywhere():
    shapes = {}
    for command in COMMANDS.values():
        for one in options(command):
            assert len(one.opts) == 1 and one.opts[0].startswith("--") and not one.secondary_opts
            shapes.setdefault(one.opts[0], set()).add((one.is_flag, one.multiple, one.type.name))
            if one.opts == ["--limit"]:
                assert one.type.min == 0 and "0 is no limit" in one.help
    assert {flag for flag, found in shapes.items() if len(found) > 1} == set()


def keys_in(data):
    for key, value in data.items() if isinstance(data, dict) else ():
        if key not in ("properties", "input_schema", "output_schema", "figures"):
            yield key, value
            for inner in value if isinstance(value, list) else [value]:
                yield from keys_in(inner)


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - NO_REPORT))
def test_json_is_one_object_a_dry_run_writes_nothing_and_a_failure_exits_2(
    name, tmp_path, machine, monkeypatch
):
    monkeypatch.setenv("HOME", str(machine))
    pages = {
        "atlas/a.md": durable("# A tea\n"),
        "atlas/d.md": durable("# D\n\n- [ ] Wedge\n"),
        "intake/c.md": draft("C"),
    }
    root = repository(tmp_path / "vault", pages | {"notes/b.md": "[[a]] [[Sabi]]\n"})
    configure(root, schedule={"jobs": {"nightly": {"run": "triage"}}})
    (tmp_path / "letter.eml").write_text(
        "From: a@example.org\nSubject: Tea\nMessage-ID: <1@example.org>\n"
        "Date: 1 Feb 2026 10:00 +0000\n\nHello.\n"
    )
    if name == "undo":
        run("-C", root, "set", "a", "rank", "2")
    words = [*name.split(), *shlex.split(ARGUMENTS.get(name, "").format(outside=tmp_path)), "--json"]
    words += ["--dry-run"] * (name not in NO_WRITES)
    before = every_bit(root)
    done = run("-C", root, *words, stdin=REQUEST)
    told = json.loads(done.stdout)
    assert "error" not in told and done.exit_code in (0, 1) and done.stderr == ""
    assert ("diff" in told) == (name not in NO_WRITES) and every_bit(root) == before
    for key, value in keys_in(told):
        assert isinstance(value, KINDS.get(key, object)), key
        assert key != "path" or not os.path.isabs(value)

    failed = run("-C", tmp_path / "letter.eml", *words, stdin=REQUEST)
    assert failed.exit_code == 2 and json.loads(failed.stdout)["error"] in failed.stderr
    assert json.loads(failed.stdout)["code"] == "failed"


def reference():
    for heading, names in {"Every day": " ".join(EVERYDAY), **GROUPS}.items():
        yield from (f"### {heading}", "", "| Command | What it does | Options |", "|---|---|---|")
        for name in (one for top in names.split() for one in COMMANDS if one.split()[0] == top):
            command = COMMANDS[name]
            if command.params:
                line = " ".join(["vault", name, *map(usage, arguments(command))])
                own = [f"`{usage(one)}`" for one in options(command) if one.opts != ["--json"]]
                cells = (f"`{line}`", description(command), " ".join(own))
                yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        yield ""


def test_the_reference_is_what_the_commands_say():
    """Set VAULTKIT_TEST_REWRITE=1 to write it anew."""
    page = Path(__file__).parents[2] / "docs/reference/commands.md"
    text = page.read_text(encoding="utf-8")
    expected = text[: text.index("### Every day")] + "\n".join(reference())
    if os.environ.get("VAULTKIT_TEST_REWRITE"):
        page.write_text(expected, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == expected


@pytest.fixture
def small(tmp_path):
    return repository(tmp_path / "vault", {"a.md": "# A\n\n- [ ] Fire 📅 2026-03-20\n"})


@pytest.mark.parametrize(
    "words", ["ask tea --as-of", "links a --as-of", "tasks --due", "log --since", "changes --since"]
)
def test_a_bound_in_time_is_a_day_a_month_or_a_year(small, words):
    for given in ("yesterday", "2026-03-01", "1 March 2026", "2026-03", "March 2026", "2026"):
        assert "error" not in json.loads(run("-C", small, *words.split(), given, "--json").stdout), given
    failed = run("-C", small, *words.split(), "03/04/2026")
    assert failed.exit_code == 2 and "could be read as two; write it like" in failed.stderr


def test_a_month_reaches_to_its_end_and_a_day_is_stored_as_a_date(small):
    for month, due in {"2026-02": 0, "2026-03": 1}.items():
        assert len(json.loads(run("-C", small, "tasks", "--due", month, "--json").stdout)["tasks"]) == due
    run("-C", small, "add", "Kiln", "Hot.", "--source-date", "today")
    assert f"source_date: {date.today()}\n" in (small / "intake/kiln.md").read_text()
    assert run("-C", small, "set", "a", "k", "v", "--date", "soon", "--source", "me").exit_code == 2


@pytest.mark.parametrize(
    "words",
    [
        "edit a gone new",
        "edit a --under gone new",
        "append a new --under gone",
        "split a#gone b",
        "tasks --done gone",
        "tags --rename gone new",
        "relink gone --unlink",
        "relink gone --create",
    ],
)
def test_a_write_that_finds_nothing_to_work_on_is_refused(small, words):
    done = run("-C", small, *words.split())
    assert done.exit_code == 1 and done.stderr.startswith("vault: ")
