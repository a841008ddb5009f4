import json
import os
import subprocess

import pytest
from support import VAULT, draft, durable, every_bit, git, repository, vault, write

FILES = {"atlas/a.md": durable("# A\n"), "b.md": "[[a#A]] [[Sabi]]\n", "intake/c.md": draft("C")}
WRITES = [
    ["set", "a", "rank", "-1"],
    ["set", "c", "agent", "--unset"],
    ["mv", "a", "atlas/z.md"],
    ["add", "Kiln", "Hot."],
    ["observe", "Sabi has no page."],
    ["promote", "c", "--as", "person"],
    ["triage"],
    ["discard", "c"],
]


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path, FILES)


def test_a_finding_has_its_place_and_a_hint_and_only_errors_fail(root):
    done = vault(root, "check")
    assert (done.returncode, done.stdout) == (
        0,
        "b.md:1: warning: broken-link: nothing is named 'Sabi'\n"
        "  hint: create it or correct the link\n0 errors, 1 warning\n",
    )
    write(root, {"atlas/a.md": durable("# A\n\nClay shrinks when it is fired.")})
    assert vault(root, "check").returncode == 1
    assert vault(root, "check", "--only", "backlinks").stdout == "No problems.\n"
    assert [f["rule"] for f in json.loads(vault(root, "check", "atlas", "--json").stdout)["findings"]] == [
        "uncited"
    ]


def test_links_and_backlinks_as_json(root):
    link = {"path": "b.md", "line": 1, "target": "a#A", "resolved": "atlas/a.md", "anchor_ok": True}
    assert json.loads(vault(root, "backlinks", "a", "--json").stdout) == {"links": [link]}
    broken = link | {"target": "Sabi", "resolved": None}
    assert json.loads(vault(root, "links", "--broken", "--json").stdout) == {"links": [broken], "notes": []}


@pytest.mark.parametrize("args", WRITES, ids=" ".join)
def test_every_write_has_a_dry_run_and_json(root, args):
    before = every_bit(root)
    assert "\n+++ " in vault(root, *args, "--dry-run").stdout
    assert every_bit(root) == before
    result = json.loads(vault(root, *args, "--json").stdout)
    assert result.get("promoted", [result])[0]["commit"] in git(root, "rev-list", "HEAD").split()[:-1]


def test_apply_reads_standard_input_and_a_refusal_exits_1_with_its_findings(root):
    request = json.dumps({"ops": [{"op": "unset_frontmatter_field", "page": "a", "key": "type"}]})
    done = vault(root, "apply", "-", "--json", stdin=request)
    result = json.loads(done.stdout)
    assert (done.returncode, result["commit"], result["findings"][0]["rule"]) == (1, None, "schema")


def test_the_vault_is_found_upward(root):
    done = subprocess.run([VAULT, "show", "b"], cwd=root / "atlas", capture_output=True, text=True)
    assert done.stdout == FILES["b.md"]


def test_no_command_echoes_a_secret(root):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    write(root, {"k.md": f"[[{key}]]", f"{key}.md": "[[nothing]]"})
    runs = [vault(root, *args) for args in (["check"], ["links", "k", "--json"], ["add", key, "x"])]
    assert key.lower()[4:] not in (runs[0].stdout + runs[2].stderr).lower()
    assert json.loads(runs[1].stdout)["links"][0]["target"] == "[secret]"


def test_a_page_cannot_steer_the_terminal(root):
    write(root, {"\x1b[2J.md": "[[\x1b]0;x\x07]]"})
    assert "\x1b" not in vault(root, "check").stdout and "\\x1b[2J.md" in vault(root, "links").stdout


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (lambda root, env: write(root, {"vault.yaml": "hook: 3"}), "hook should be one of"),
        (lambda root, env: env.update(PATH=""), "git is not on the PATH"),
        (lambda root, env: git(root, "config", "user.name", ""), "user.name"),
        (
            lambda root, env: write(root, {".git/MERGE_HEAD": git(root, "rev-parse", "HEAD")}),
            "merge is in progress",
        ),
    ],
)
def test_what_stops_a_write_is_one_clear_message(root, trouble, message):
    env = dict(os.environ)
    trouble(root, env)
    before = every_bit(root)
    done = subprocess.run([VAULT, "-C", root, "triage"], env=env, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1
    assert every_bit(root) == before


def test_set_keeps_what_was_typed_and_takes_no_mistyped_option_for_a_name(root):
    before = every_bit(root)
    for words in (["--unst", "k"], ["k", "--unst"], ["-u", "k"]):
        assert "no such option" in vault(root, "set", "b", *words).stderr
    assert every_bit(root) == before
    for key, value in {"a": "Issue #3", "b": "0042", "c": "-1.5"}.items():
        vault(root, "set", "b", key, value)
    assert (root / "b.md").read_text().startswith('---\na: "Issue #3"\nb: "0042"\nc: -1.5\n---\n')


def test_a_write_says_what_became_of_each_file(root):
    def told(*args):
        return vault(root, *args).stdout.partition("Committed ")[2][12:]

    assert told("mv", "a", "z") == "2 files\n  moved   atlas/a.md -> atlas/z.md\n  changed b.md\n"
    assert told("undo") == "2 files\n  moved   atlas/z.md -> atlas/a.md\n  changed b.md\n"
    assert told("discard", "c") == "1 file\n  removed intake/c.md\n"
    assert told("add", "Kiln", "Hot.") == "1 file\n  added   intake/kiln.md\n"


def test_the_properties_that_a_page_lacks_are_one_finding(root):
    write(root, {"intake/bare.md": "A thought.\n"})
    assert vault(root, "check", "intake/bare.md").stdout == (
        "intake/bare.md:1: warning: schema: "
        "the properties 'type', 'description', 'source' and 'status' are missing\n"
        "  hint: add them, with `vault set PAGE KEY VALUE` or in Obsidian\n0 errors, 1 warning\n"
    )


def test_a_new_name_leaves_a_file_in_its_folder_with_or_without_its_extension(tmp_path):
    root = repository(tmp_path, {"notes/a.md": "![[kiln.png]]", "pictures/kiln.png": "png"})
    for move in ("a.md b.md", "b c.md", "kiln.png anagama.png"):
        assert vault(root, "mv", *move.split()).returncode == 0
    assert git(root, "ls-files", "*.md", "*.png").split() == ["notes/c.md", "pictures/anagama.png"]
    vault(root, "mv", "notes/c.md", "d.md")
    assert (root / "d.md").read_text() == "![[anagama.png]]"


def test_paths_as_the_shell_spells_them_start_at_the_current_folder(root):
    def below(*args):
        done = subprocess.run([VAULT, *args, "--json"], cwd=root / "atlas", capture_output=True, check=True)
        return json.loads(done.stdout)

    assert [page["path"] for page in below("list", ".")["pages"]] == ["atlas/a.md"]
    assert [hit["path"] for hit in below("search", "a", "--folder", ".")["results"]] == ["atlas/a.md"]
    assert below("check", ".")["findings"] == [] != below("check", "..")["findings"]
    assert below("show", "./a.md#A")["path"] == below("show", root / "atlas/a.md")["path"] == "atlas/a.md"
    assert below("show", "../b.md")["path"] == "b.md" and below("log", "../b.md")["commits"]
    assert "atlas/z.md" in below("mv", "./a.md", "./z.md")["changed"]
    assert "z.md" in below("mv", "z", "..")["changed"]
    assert "atlas/z.md" in below("mv", "z", ".")["changed"]
    assert "nothing is named '../b.md'" in vault(root, "show", "../b.md").stderr


def test_h_is_short_for_help_except_where_words_take_dashes(root):
    assert vault(root, "-h").stdout == vault(root, "--help").stdout
    assert vault(root, "sync", "status", "-h").stdout.startswith("Usage: vault sync status")
    write(root, {"x.md": "kiln hot", "y.md": "kiln ot"})
    found = json.loads(vault(root, "search", "kiln", "-hot", "--json").stdout)["results"]
    assert [hit["path"] for hit in found] == ["y.md"]
