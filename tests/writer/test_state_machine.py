"""Random operations, refusals, outside edits and undos. VAULTKIT_TEST_RUNS sets how many vaults to try."""

import os
import re
import shutil
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, event, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from support import draft, durable, every_bit, files_in, git, page, repository, write

from vaultkit import ConflictError, Vault, VaultError
from vaultkit.git import Repository
from vaultkit.git.history import edits_of

NAMES = ["wabi", "sabi", "ma", "Wabi", "茶の湯", "two words"]
FOLDERS = ["atlas/concepts/", "domains/tea/", "intake/", "notes/", "notes/deep/", "private/", ""]
SOURCES = [{"label": "meeting", "date": "2026-02-26"}]
START = {
    ".gitignore": "private/\n",
    "atlas/concepts/wabi.md": durable("# Wabi\n\nPlain things. [Source: a book] ^core\n\n## Use\n"),
    "atlas/concepts/sabi.md": durable("# Sabi\n\nAn old claim on [[wabi#Use]] and [[gone]].").replace(
        "\n", "\r\n"
    ),
    "domains/tea/bowl.md": "\ufeff" + durable("# Bowl\n\n![](./bowl.png)\n", maker='"[[sabi]]"'),
    "domains/tea/bowl.png": b"\x89PNG\0",
    "intake/ma.md": draft("Ma", "It is the pause in [[wabi]]."),
    "intake/yugen.md": draft("Yugen", "It is deeper than [[sabi]].", agent="scout"),
    "notes/plan.md": "Read [[wabi#^core]], [sabi](../atlas/concepts/sabi.md) and [[ma]].\n\n## Use\n",
    "notes/map.canvas": '{"nodes": [{"id": "1", "type": "file", "file": "domains/tea/bowl.md"}]}',
    "private/diary.md": page("On [[wabi]].\n", mood="calm"),
}
PROPERTIES = [
    ("tags", ["tea"]),
    ("tags", ["tea", "zen"]),
    ("rank", 1),
    ("rank", 2),
    ("status", "draft"),
    ("sensitivity", "confidential"),
    ("sensitivity", "public"),
    ("maker", "[[wabi]]"),
    ("token", "ghp_" + "a1B2c3D4e5F6" * 3),
]
# Findings of these rules share a message, so one may come and another go with no difference to see.
OF_THE_WRITE = ("dropped", "held", "set-aside", "stale-reference")  # warnings that no check could give
INDISTINCT = ("broken-anchor", "uncited", "timeline", "missing-backlink", "stale-backlink", "file-name")


@pytest.fixture(autouse=True)
def among_the_other_tests_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


class Life(RuleBasedStateMachine):
    """Each change is repeated in a mirror, which gives the hook's verdict and a fresh index."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.vault = Vault.open(repository(self.folder / "vault", START))
        self.mirror = Vault.open(repository(self.folder / "mirror", START))
        self.root = self.vault.root
        self.findings = self.vault.check()
        self.numbers = count()
        self.landed = {}  # each commit, with the files before and after it

    def teardown(self):
        self.vault.close()
        self.mirror.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    @initialize(random=st.randoms(use_true_random=True))
    def seed(self, random):
        self.random = random

    def pick(self, *options):
        return self.random.choice(options)

    def file(self, ending=".md"):
        shown = (
            path for path in files_in(self.root) if path.endswith(ending) and not re.search(r"^\.|/\.", path)
        )
        return self.pick(*sorted(shown) or ["none"])

    def new_path(self):
        return f"{self.pick(*FOLDERS)}{self.pick(*NAMES)}.md"

    def paragraph(self):
        target = self.pick(self.file(), Path(self.file()).stem, f"missing {next(self.numbers)}")
        return {"text": f"Claim {next(self.numbers)} is about [[{target}]].", "sources": SOURCES}

    def operation(self):
        path, (key, value), claim = self.file(), self.pick(*PROPERTIES), self.paragraph()
        name, given = self.pick(
            (
                "create_entity",
                {"type": "concept", "title": self.pick(*NAMES), "description": "New", "paragraphs": [claim]},
            ),
            ("set_compiled_truth", {"page": path, "sections": [{"heading": "Use", "paragraphs": [claim]}]}),
            (
                "append_timeline",
                {"page": path, "date": "2026-02-26", "summary": claim["text"], "sources": SOURCES},
            ),
            ("set_frontmatter_field", {"page": path, "key": key, "value": value}),
            ("unset_frontmatter_field", {"page": path, "key": self.pick(key, "description")}),
            ("put_raw_data", {"page": path, "source": self.pick("talk", "mail"), "data": next(self.numbers)}),
            ("add_link", {"from": path, "to": self.file()}),
            ("move", {"from": path, "to": self.new_path()}),
            ("move", {"from": self.pick(self.file(""), *FOLDERS), "to": self.pick(*FOLDERS)}),
            ("move", {"from": f"{path}#{self.pick('Use', 'Uses')}", "to": self.pick("#Use", "#Uses")}),
            ("delete", {"page": self.file("")}),
        )
        return {"op": name, **given}

    @rule()
    def one_operation(self):
        self.transaction(1)

    @rule()
    def several_operations(self):
        self.transaction(self.pick(1, 2, 3))

    def transaction(self, size):
        request = {"ops": [self.operation() for _ in range(size)]}
        options = self.pick(
            {}, {}, {"strict": False}, {"strict": False}, {"strict": False}, {"agent": "scout"}
        )
        self.attempt(self.vault.writer.apply, request, **options)

    @rule()
    def workflow(self):
        vault = self.vault
        self.attempt(
            *self.pick(
                (vault.lifecycle.merge, self.file(), self.file()),
                (vault.lifecycle.merge, self.file(), self.file()),
                (vault.intake.promote, self.file()),
                (vault.intake.add, self.pick(*NAMES), self.paragraph()["text"]),
                (vault.intake.observe, "Something is missing."),
                (vault.agents.save_state, "scout", self.paragraph()["text"]),
                (vault.fix,),
            )
        )

    @rule()
    def outside(self):
        """A person's edit, which may then be staged or committed, or else a triage."""
        before, path, new = files_in(self.root), self.file(), self.new_path()
        data, link = before.get(path, b""), f"[[{self.pick(*NAMES)}{self.pick('', '#Use', '#^core')}]]"
        typed = f"\n\nTyped-{next(self.numbers)} by hand, on {link}.\n".encode()
        kind = self.pick("type", "type", "cut", "garble", "hide", "create", "delete", "rename", "triage")
        note(f"{kind} {path} {new} {link}")
        if kind == "triage":
            self.vault.intake.triage()
        elif kind in ("delete", "rename"):
            (self.root / path).unlink(missing_ok=True)
            write(self.root, {new: data} if kind == "rename" else {})
        elif kind == "create":
            write(self.root, {new: durable().encode() + typed})
        else:
            edits = {
                "type": data + typed,
                "cut": re.sub(rb".*(\[\[|## ).*\n", b"", data, count=1),
                "garble": data.replace(b"type: ", b"type: [", 1),
                "hide": data.replace(b"---\n", b"---\nsensitivity: restricted\n", 1),
            }
            write(self.root, {path: edits[kind]})
        for command in (["add", "-A"], ["commit", "-qm", "Mine", "--allow-empty"])[: self.pick(0, 0, 1, 2)]:
            git(self.root, *command)
        self.compare_doors(before, None)

    @rule()
    def undo(self):
        before = files_in(self.root)
        commit = self.pick(None, *list(self.landed)[-4:])
        options = self.pick({}, {}, {"agent": "scout"}, {"since": "1h"}) if commit is None else {}
        if done := self.attempt(self.vault.undo, commit, **options):
            old, new = self.landed.get(done.undone[0].commit, (None, None))
            after = files_in(self.root)
            if len(done.undone) == 1 and new:
                assert _typed(before) - _typed(new) <= _typed(after)
                assert after == old or before != new

    def attempt(self, call, *args, **options):
        note(f"{call.__name__} {args} {options}")
        before = every_bit(self.root)
        try:
            result = call(*args, **options)
        except VaultError as error:
            event(f"{call.__name__} refused")
            assert not isinstance(error, ConflictError)
            assert every_bit(self.root) == before
            return None
        if result.commit is None:
            assert every_bit(self.root) == before
            return result
        event(f"{call.__name__} landed")
        after = files_in(self.root)
        self.landed[result.commit] = before[0], after
        if untold := set(result.changed) ^ _differing(before[0], after):  # what an agent may not see
            visible = {page.path for page in self.vault.pages(agent=options["agent"])}
            assert untold <= before[0].keys() - visible - set(result.changed)
        if "Vault-Outside-Git" not in git(self.root, "log", "-1", "--format=%B"):
            assert not set(result.changed) & set(
                git(self.root, "diff", "-z", "--name-only", "HEAD").split("\0")
            )
        assert "private/" not in git(self.root, "ls-files")
        self.compare_doors(before[0], result)
        if self.pick(True, False, False):
            undo = self.vault.undo(result.commit).commit
            assert files_in(self.root) == before[0]
            self.landed[self.vault.undo(undo).commit] = before[0], after
            assert files_in(self.root) == after
        return result

    def compare_doors(self, before, result):
        after, mirror = files_in(self.root), self.mirror.root
        changed = _differing(before, after)
        for path in changed:
            (mirror / path).unlink(missing_ok=True)
        write(mirror, {path: after[path] for path in changed & after.keys()})
        git(mirror, "add", "-A")
        staged = self.mirror.check(staged=True)
        renames = git(mirror, "diff", "--cached", "-M", "-z", "--name-status", "--diff-filter=R").split("\0")
        guessed = dict(zip(renames[1::3], renames[2::3], strict=True))
        git(mirror, "commit", "-qm", "Step", "--allow-empty")

        old, self.findings = self.findings, self.vault.check()
        self.mirror.index(rebuild=True)
        assert (self.findings, self.vault.links()) == (self.mirror.check(), self.mirror.links())

        # The hook can't see a private page change, and only guesses what was moved.
        hook_sees_all = not any(map(_is_private, changed))
        if hook_sees_all:
            _assert_difference(_shared(staged), _shared(old), _shared(self.findings), guessed)
        if result:
            moves = _moves(self.root, result.commit)
            found = [one for one in result.findings if "could not follow the move" not in one.message]
            found = [one for one in found if one.rule not in OF_THE_WRITE]
            _assert_difference(found, old, self.findings, moves)
            if hook_sees_all and moves == guessed and not hasattr(result, "undone"):
                event("the writer and the hook were compared")
                assert _shared(found) == _shared(staged)


def _assert_difference(introduced, old, new, moves):
    """What a door says is introduced is what one full check finds and the other did not."""

    def identity(finding, moves):
        message = re.sub(r".* has no (?=heading|block|link back)", "", finding.message).lower()
        return moves.get(finding.path, finding.path), finding.rule, message

    # A page starts afresh when it enters or leaves a durable tier.
    kept = [one for one in old if _is_durable(one.path) == _is_durable(moves.get(one.path, one.path))]
    said, now = (Counter(identity(one, {}) for one in found) for found in (introduced, new))
    difference = now - Counter(identity(one, moves) for one in kept)
    left = {new for old, new in moves.items() if _is_durable(old) and not _is_durable(new)}
    assert said <= now
    assert not [one for one in difference - said if one[0] not in left]
    assert not [one for one in said - difference if one[1] not in INDISTINCT]


def _moves(root, commit):
    return {edit.origin: edit.path for edit in edits_of(Repository.find(root), commit) if edit.origin}


def _differing(one, other):
    return {path for path, _ in one.items() ^ other.items()}


def _typed(files):
    return {word for data in files.values() for word in re.findall(rb"Typed-\d+", data)}


def _is_durable(path):
    return path.startswith(("atlas/", "domains/"))


def _is_private(path):
    return "private/" in path


def _shared(findings):
    return [finding for finding in findings if not _is_private(finding.path)]


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=int(os.environ.get("VAULTKIT_TEST_RUNS", 4)),
    stateful_step_count=30,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
