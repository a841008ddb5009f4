"""A check that builds on the last one finds what a fresh one does."""

import random

import pytest
from support import durable, write

from vaultkit import Vault
from vaultkit.checks import backlinks
from vaultkit.features.check import incremental
from vaultkit.index import parses

FOLDERS = ("atlas", "atlas/deep", "domains/tea", "intake", "notes", "private")
NAMES = ("a.md", "b.md", "B.md", "c.md", "c.md.md", "d.md", "_index.md", "c", "d.png")
TARGETS = ("a", "b", "c", "d", "deep/a", "a#Part", "b#^block", "c.md", "d.png")


def some_page(chance):
    def links():
        return "".join(f"- [[{target}]]\n" for target in chance.sample(TARGETS, chance.choice((0, 1, 1, 2))))

    def rarely(text, otherwise=None):
        return text if chance.random() < 0.12 else otherwise

    body = links() + chance.choice(("\n## Part\n", "\n## Part\n\n- [[a]] ^block\n", ""))
    if chance.random() < 0.3:
        body += f"\n<!-- vault:backlinks -->\n## Referenced by\n\n{links()}<!-- /vault:backlinks -->\n"
    odd = {"sensitivity": rarely("restricted"), "kanban-plugin": rarely("board"), "tags": rarely("[open")}
    return durable(body, type=rarely("ware", "concept"), **odd)


def some_change(chance, root):
    files = sorted(file for file in root.rglob("*") if file.is_file() and file.suffix != ".yaml")
    path, luck = f"{chance.choice(FOLDERS)}/{chance.choice(NAMES)}", chance.random()
    if luck < 0.02:
        write(root, {"vault.yaml": f"rules: {{broken-link: {chance.choice(('off', 'error'))}}}"})
    elif luck < 0.05:
        write(root, {"domains/tea/_STRUCTURE.md": f"---\ntypes: [{chance.choice(('ware', 'kiln'))}]\n---\n"})
    elif len(files) < 8 or luck < 0.25:
        write(root, {path: some_page(chance)})
    elif luck < 0.5:
        chance.choice(files).unlink()
    else:
        chance.choice(files).write_text(some_page(chance))


@pytest.mark.parametrize("seed", range(2))
def test_any_changes_leave_the_same_findings_as_a_fresh_check(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(backlinks, "MAX_REFERRERS", 2)
    chance = random.Random(seed)
    with Vault.open(tmp_path) as vault:
        for _ in range(120):
            for _ in range(chance.choice((1, 1, 3))):
                some_change(chance, tmp_path)
            assert vault.check() == vault.check(".") if any(tmp_path.rglob("*.md")) else not vault.check()


def test_only_flawed_and_affected_pages_are_judged_again(tmp_path, monkeypatch):
    write(tmp_path, {"a.md": "[[b#Part]]", "b.md": "# Part", "clean.md": "[[a]]", "flawed.md": "[[gone]]"})
    with Vault.open(tmp_path) as vault:
        vault.check()
    judged, verdicts = [], incremental.verdicts
    monkeypatch.setattr(
        incremental, "verdicts", lambda view, path: judged.append(path) or verdicts(view, path)
    )
    with Vault.open(write(tmp_path, {"b.md": "# Other"})) as vault:
        assert [finding.path for finding in vault.check()] == ["a.md", "flawed.md"]
    assert judged == ["a.md", "b.md", "flawed.md"]


def test_a_check_whose_old_parses_were_pruned_starts_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(parses, "SPARE_PARSES", 0)
    with Vault.open(write(tmp_path, {"a.md": "[[b#Part]]", "b.md": "# Part"})) as vault:
        assert vault.check() == []
        write(tmp_path, {"b.md": "# Other"})
        assert [finding.rule for finding in vault.check()] == ["broken-anchor"]


def test_a_remembered_guess_gives_way_to_a_closer_name(tmp_path):
    def hints(files):
        with Vault.open(write(tmp_path, files)) as vault:
            return [one.hint for one in vault.check()]

    first = {
        "a.md": "[[Kintsugu]]\n\n[[b#Glazis]]\n",
        "b.md": "## Glaz\n\n## Glasis\n",
        "Kintsuki.md": "Gold.",
    }
    assert hints(first) == hints({}) == ["did you mean [[Kintsuki]]?", "did you mean [[b#Glasis]]?"]
    assert hints({"b.md": "## Glazes\n"})[1] == "did you mean [[b#Glazes]]?"
    assert hints({"Kintsugi.md": "Gold."})[0] == "did you mean [[Kintsugi]]?"
