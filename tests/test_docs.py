"""The manual is true: its examples run, its commands exist, and its links lead somewhere.

Set VAULTKIT_TEST_REWRITE=1 to write the real output into each transcript that no longer fits.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml
from pre_commit.clientlib import load_config, load_manifest
from support import VAULT, durable, git, repository, vault, write
from transcripts import fits, replay, steps
from typer.core import TyperGroup

from vaultkit import Vault
from vaultkit.cli.root import app
from vaultkit.config import RULES
from vaultkit.disk.machine import load_grants, load_model_name
from vaultkit.features.export import config as export
from vaultkit.features.export.onyx import Connector
from vaultkit.markdown.turns import read_turns, write_turn
from vaultkit.resolvers import config as services
from vaultkit.resolvers.builtin.tokens import price_of
from vaultkit.resolvers.plugins.reading import read_plugin
from vaultkit.resolvers.router import load_models
from vaultkit.resolvers.state import ResolverState
from vaultkit.schedule.config import load_recipients, load_schedule
from vaultkit.watch.tasks import TASKS

PROJECT = Path(__file__).parent.parent
MANUAL = {
    path.relative_to(PROJECT).as_posix(): path.read_text(encoding="utf-8")
    for path in (PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md")))
}
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
ROOT = typer.main.get_command(app)

# These pages start in a home folder that holds the reader's own notes. The others start in the demo.
FROM_SCRATCH = ("README.md", "docs/guide.md")
NOTES = {
    ".obsidian/app.json": "{}",
    "Pottery/Anagama.md": "A tunnel kiln that is fired with wood for several days.\n",
    "Plans.md": "Fire the [[Anagama]] in May.\n\n## Wood\n\nAsk about the [[Wood shed]]. #todo\n",
    "Lena Park.md": "---\ncategories: [People]\n---\n",
    "Bo Chen.md": "---\ncategories: [People]\n---\n",
    "Reading.md": "Find a book on glazes.\n",
}


def blocks(language, page):
    return [text for named, text in FENCE.findall(MANUAL[page]) if named == language]


def examples(language):
    return [
        pytest.param(text, id=f"{page}-{number}")
        for page in MANUAL
        for number, text in enumerate(blocks(language, page), 1)
    ]


def prose(page):
    return FENCE.sub("", MANUAL[page])


@pytest.fixture
def home(machine, monkeypatch):
    monkeypatch.setenv("HOME", str(machine))
    return machine


@pytest.fixture
def demo(home, tmp_path_factory):
    """`~/notes` is the demo after its first triage. That is made once, and then copied."""
    if not (original := tmp_path_factory.getbasetemp() / "demo").exists():
        assert vault(home, "init", "--demo", home / "tea").returncode == 0
        assert vault(home / "tea", "triage").returncode == 0
        (home / "tea").rename(original)
    return shutil.copytree(original, home / "notes")


# Transcripts


@pytest.mark.parametrize("page", [page for page in MANUAL if steps(MANUAL[page])])
def test_the_transcripts_are_what_the_commands_print(page, home, request):
    folder = write(home / "notes", NOTES).parent if page in FROM_SCRATCH else request.getfixturevalue("demo")
    true = replay(MANUAL[page], folder, home)
    if os.environ.get("VAULTKIT_TEST_REWRITE"):
        (PROJECT / page).write_text(true, encoding="utf-8")
    else:
        assert MANUAL[page] == true


@pytest.mark.parametrize(
    ("expected", "printed", "same"),
    [
        ("a\n…\nd\n", "a\nb\nc\nd\n", True),
        ("a … d\n", "a b\nc d\n", False),
        ("a\n", "a\nb\n", False),
        ("a.\n", "ab\n", False),
        ("Committed 0123456789: 1 file\n", "Committed abcdefabcd: 1 file\n", True),
        ("Committed 0123456789: 1 file\n", "Committed abcdefabcd: 2 files\n", False),
        ("…\n", "Oh.\n[exit 2]\n", False),
    ],
)
def test_what_a_transcript_lets_vary(expected, printed, same):
    assert fits(expected, printed) == same


def test_a_replay_keeps_what_fits_and_renews_the_rest(tmp_path):
    page = "```console\n$ cd ..\n$ echo a \\\n  b\na …\n```\nText.\n```console\n$ pwd; false\n{}```\n"
    (tmp_path / "below").mkdir()
    assert replay(page.format("stale\n"), tmp_path / "below", tmp_path) == page.format("~\n[exit 1]\n")


# Commands that can't be run here


def reached(words):
    """The command that the words after `vault` name, and the words that are left."""
    command, words = ROOT, words[2:] if words[0] == "-C" else words
    while isinstance(command, TyperGroup) and words and words[0].isalpha() and words[0].islower():
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags(command):
    inner = command.commands.values() if isinstance(command, TyperGroup) else ()
    return {"--help"}.union(*(one.opts for one in command.params), *map(flags, inner))


def parse(words):
    command, rest = reached(words)
    if not {"--help", "--version"} & {*rest}:
        given = command.make_context("vault", rest).params
        for one in command.params:
            if "|" in (one.metavar or "") and given[one.name]:
                assert given[one.name] in one.metavar.split("|")


@pytest.mark.parametrize("script", examples("sh"))
def test_a_shell_example_parses(script):
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    for call in re.findall(r"(?<![\w/-])vault (?!--\s)((?:'[^']*'|\"[^\"]*\"|\\\n|[^\n|&;<>)#])+)", script):
        parse(shlex.split(call.replace("\\\n", "")))


def test_the_commands_and_options_in_the_text_exist():
    known = flags(ROOT)
    for page in MANUAL:
        for code in re.findall(r"`([^`]+)`", prose(page)):
            named = set(re.findall(r"(?<!\S)--[a-z][a-z-]*", code))
            if code.startswith("vault "):
                assert named <= flags(reached(code.split()[1:])[0]), f"{page}: {code}"
            elif code.startswith("--"):
                assert named <= known, f"{page}: {code}"


# Files and programs


def test_every_example_is_of_a_kind_that_is_tested():
    kinds = {(language, page) for page in MANUAL for language, _ in FENCE.findall(MANUAL[page])}
    assert {kind for kind in kinds if kind[0] not in ("console", "sh", "yaml", "json", "python")} == {
        ("py", "docs/contributing.md"),  # by the test of the worked examples
        ("markdown", "docs/reference/format.md"),
        ("markdown", "docs/reference/import.md"),
        ("markdown", "docs/reference/sources.md"),
        ("markdown", "docs/reference/triage.md"),
        ("text", "docs/reference/tasks.md"),
        ("toml", "docs/reference/resolvers.md"),  # by tests/resolvers/test_plugins.py
    }


def read_machine_config(text, root):
    """Each section is read only when it is needed, so ask every reader."""
    write(Path(os.environ["XDG_CONFIG_HOME"]), {"vaultkit/config.yaml": text})
    ((folder, sections),) = yaml.safe_load(text)["vaults"].items()
    assert Path(folder).expanduser() == root
    load_schedule(root, TASKS)
    for read in (load_grants, load_model_name, load_models, load_recipients, services.load_allowed_hosts):
        read(root)
    export.allowed_properties(root)
    export.configured_folder(root)
    with Vault.open(root) as opened:
        assert opened.resolvers.listed() and opened.resolvers.budget() and not opened.resolvers.problems()
        assert price_of("claude-haiku-5-5", opened.resolvers.service("anthropic_model"))
        if "onyx" in sections.get("export", ()):
            Connector(opened._storage, ResolverState(root / "unused.db"))


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_yaml_example_is_accepted_by_its_reader(text, demo, home, monkeypatch):
    monkeypatch.setenv("ONYX_API_KEY", "example")
    data, file = next(yaml.safe_load_all(text)), write(home, {"example.yaml": text}) / "example.yaml"
    if "vaults" in data:
        read_machine_config(text, demo)
    elif "repos" in data:
        used = {hook["id"] for hook in load_config(str(file))["repos"][0]["hooks"]}
        assert used == {hook["id"] for hook in load_manifest(str(PROJECT / ".pre-commit-hooks.yaml"))}
    elif "request" in data:
        assert read_plugin(file).id == data["id"]
    else:
        name = "domains/tea/_STRUCTURE.md" if text.startswith("---") else "vault.yaml"
        with Vault.open(write(home / "other", {name: text})) as opened:
            assert not opened.check()


@pytest.mark.parametrize("text", examples("json"))
def test_a_json_example_is_accepted_by_its_reader(text, demo):
    if "mcpServers" in (data := json.loads(text)):
        parse(data["mcpServers"]["vault"]["args"])
    else:
        done = vault(demo, "apply", "-", "--json", stdin=text)
        assert json.loads(done.stdout)["commit"] == git(demo, "rev-parse", "HEAD").strip()


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks("python", page)])
def test_a_pages_python_examples_run_as_one_program(page, demo):
    program = "\n".join(blocks("python", page))
    done = subprocess.run([sys.executable, "-c", program], cwd=demo, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_markdown_examples_pass_the_checks(vault_of):
    (page,), (tweet,) = (
        blocks("markdown", "docs/reference/format.md"),
        blocks("markdown", "docs/reference/sources.md"),
    )
    sabi = durable(f"{tweet}\n- [[wabi]]\n")
    assert not vault_of({"atlas/wabi.md": page, "atlas/sabi.md": sabi, "sen-no-rikyu.md": ""}).check()


def test_the_example_of_a_transcript_is_as_import_writes_it():
    (example,) = blocks("markdown", "docs/reference/import.md")
    assert "\n\n".join(map(write_turn, read_turns(example))) + "\n" == example


def test_the_example_of_a_disagreement_is_as_triage_lists_it(vault_of):
    said = "---\ndate: {}\n---\nAnn Lo was born in {}.\n"
    opened = vault_of({"ann-lo.md": said.format("2026-01-02", 1970)})
    opened.intake.triage()
    write(opened.root, {"studio visit.md": said.format("2026-03-01", 1975)})
    opened.intake.triage()
    listed = re.sub(" <!--.*?-->", "", (opened.root / "_review/disagreements.md").read_text(encoding="utf-8"))
    assert blocks("markdown", "docs/reference/triage.md")[0] in listed


def test_the_example_of_a_tasks_query_is_the_one_that_init_adds(vault_of):
    plugin = ".obsidian/plugins/obsidian-tasks-plugin/data.json"
    root = vault_of({plugin: "{}", ".obsidian/community-plugins.json": '["obsidian-tasks-plugin"]'}).root
    vault(root, "init")
    assert [json.loads((root / plugin).read_text())["globalQuery"] + "\n"] == blocks(
        "text", "docs/reference/tasks.md"
    )


# Links and coverage


def links(page):
    """(file, anchor) for each link into the project."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]+`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield os.path.normpath(Path(page).parent / path) if path else page, anchor


def anchors(page):
    """As GitHub spells them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL)
def test_links_and_named_files_lead_somewhere(page):
    for path, anchor in links(page):
        assert (PROJECT / path).exists() and (not anchor or anchor in anchors(path)), f"{path}#{anchor}"
    named = re.findall(r"(?<![\w/])(?:tests|vaultkit)/[\w/]+\.py\b", MANUAL[page])
    assert [path for path in named if not (PROJECT / path).exists()] == []


def test_the_worked_examples_add_an_operation_and_a_check(tmp_path):
    operation, operation_line, check, check_line = blocks("py", "docs/contributing.md")
    package = shutil.copytree(PROJECT / "vaultkit", tmp_path / "source/vaultkit")
    write(package, {"writer/operations/add_tag.py": operation, "checks/untitled.py": check})
    for name, place, line in (
        ("writer/operations/table.py", "    # isort: on", operation_line),
        ("config/__init__.py", '    "unreadable": Rule(', check_line),
    ):
        write(package, {name: (package / name).read_text().replace(place, f"    {line}{place}")})
    root = repository(tmp_path / "vault", {"Untitled.md": "Tea.\n"})

    def run(*args, stdin=""):
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        command = [VAULT, "-C", root, *args]
        return subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True).stdout

    run("apply", "-", stdin=json.dumps({"ops": [{"op": "add_tag", "page": "Untitled", "tag": "tea"}]}))
    assert (root / "Untitled.md").read_text() == "---\ntags:\n  - tea\n---\nTea.\n"
    assert "warning: untitled: this page has no name of its own" in run("check")


def test_the_readmes_list_every_page():
    assert {path for page in ("README.md", "docs/reference/README.md") for path, _ in links(page)} >= {
        *MANUAL
    }


def test_the_source_names_only_pages_that_exist():
    source = "".join(path.read_text(encoding="utf-8") for path in PROJECT.glob("vaultkit/**/*.py"))
    assert set(re.findall(r"docs/[\w/-]+\.md", source)) <= set(MANUAL)


def test_every_rule_and_kind_of_job_is_described():
    assert [rule for rule in RULES if f"`{rule}`" not in MANUAL["docs/reference/checks.md"]] == []
    assert [task for task in TASKS if f"| `{task}` |" not in MANUAL["docs/reference/watcher.md"]] == []
