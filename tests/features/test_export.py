import hashlib
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys

import pytest
from support import configure, durable, files_in, page, vault, write

from vaultkit import Vault
from vaultkit.config import EXPORT_MANIFEST as MANIFEST
from vaultkit.disk import workers
from vaultkit.errors import RefusedError
from vaultkit.features.export import projection
from vaultkit.writer.hubs.updating import update_hubs

HEAD = durable()
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC1dF3"
AROUND = {
    "private/Zebra.md": "Hush.",
    "journal/Monday.md": "Rain.",
    "atlas/b.md": durable("# B\n\n## Met [[Zebra]]\n\n## Tea\n"),
    "atlas/photo.png": b"\x89PNG",
}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(root, out):
    def run(files=(), to=out, **options):
        with Vault.open(write(root, dict(files)), **options) as opened:
            return opened.exports.to_folder(to)

    return run


def test_only_shareable_durable_pages_leave(export, out):
    withheld = {
        "atlas/key.md": durable(f"{SECRET}\n"),
        "atlas/waived.md": durable(f"{SECRET} <!-- vault:ignore secret -->\n"),
        "atlas/card.md": durable("Card 4539 1488 0343 6467\n"),
        "atlas/big.md": durable("word " * 210_000),
        "atlas/b.sync-conflict-20260101-101010-ABC.md": HEAD,
        "atlas/wide.md": durable(x="&x " + "word " * 2000, tags="[" + "*x, " * 50 + "]"),
        "atlas/board.md": durable(**{"kanban-plugin": "board"}),
    }
    private = {
        "atlas/marked.md": durable(Sensitivity="Confidential"),
        "atlas/broken.md": "---\na: [\n---\n",
        "atlas/c.md": HEAD,
        "atlas/c.sync-conflict-20260101-101010-ABC.md": durable(sensitivity="restricted"),
    }
    report = export(AROUND | withheld | private | {"vault.yaml": "rules: {personal-data: off}"})
    assert (report.included, report.excluded, set(report.withheld)) == (["atlas/b.md"], 13, set(withheld))
    assert set(files_in(out)) == {"atlas/b.md", MANIFEST}
    assert not any((out / path).stat().st_mode & 0o222 for path in files_in(out))
    manifest = json.loads((out / MANIFEST).read_text())
    assert manifest["files"] == {"atlas/b.md": hashlib.sha256((out / "atlas/b.md").read_bytes()).hexdigest()}
    assert (manifest["format"], manifest["vault"]) == (1, "vault")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a %%x%% b <!-- y --> c", "a  b  c"),
        ("a\n%%\nx\n\ny\n%%\nb", "a\nb"),
        ("a <!-- x\n\ny --> b", "a  b"),
        ("a\n\n<!-- never closed\n\nx", "a"),
        ("a\n\n%% never closed\n\nx", "a"),
        ("<div>\na %%x%%\n</div>", "<div>\na \n</div>"),
        ("a\n\n[//]: # (aside)", "a"),
        ("`%% a %%` and `<!-- b -->`", "`%% a %%` and `<!-- b -->`"),
        ("a\n<!-- timeline -->\n## Timeline", "a\n\n---\n## Timeline"),
        ("a [[Zebra]] [[Zebra|a friend]] [[Zeb%%x%%ra]]![[Zebra]].", "a  a friend ."),
        ("[[journal/Monday]], [[Monday|then]], [so](../journal/Monday.md), [[Nil]]", "Monday, then, so, Nil"),
        ("a![[photo.png|100]]![x](photo.png)![[Monday]] [[photo.png|see]]", "a see"),
        ("[[b#Met Zebra]] [[b#Tea]] [x](b.md#Met%20Zebra)![[b#Met Zebra]]", "[[b]] [[b#Tea]] [x](b.md)"),
        (
            "[![x](photo.png)](https://example.org) [y][r]\n\n[r]: b.md",
            "[](https://example.org) [y][r]\n\n[r]: b.md",
        ),
        (
            "a\n\n<!-- vault:backlinks -->\n## By\n\n- [[Gone]]\n- [[b]]\n<!-- /vault:backlinks -->",
            "a\n\n## By\n\n- [[b]]",
        ),
        ("a\n\n<!-- vault:backlinks -->\n## By\n\n- [[Zebra|Z]]\n<!-- /vault:backlinks -->", "a"),
    ],
)
def test_what_becomes_of_text(export, out, written, shown, saved):
    export(AROUND | {"atlas/a.md": saved(durable(f"{written}\n"))})
    assert (out / "atlas/a.md").read_bytes().decode() == f"{HEAD}{shown}\n"


def test_only_allowed_properties_leave(export, root, out):
    text = page(
        "Text.\n",
        Type="person # met at the clinic",
        phone="555",
        url="https://example.org/a",
        description="Friend of [[Zebra|someone]] %%ugh%%",
        superseded_by="Zebra",
        related='["[[Zebra]]", "[[b]]", [[Monday]]]',
    )
    export(AROUND | {"atlas/a.md": text})
    kept = {"type": "person", "description": "Friend of someone", "source_url": "https://example.org/a"}
    assert (out / "atlas/a.md").read_text() == page("Text.\n", **kept)
    configure(root, export={"properties": "Related"})
    export()
    assert (out / "atlas/a.md").read_text() == '---\nrelated:\n  - "[[b]]"\n  - Monday\n---\nText.\n'


def test_a_stale_hub_tells_nothing(vault_of, out):
    names = [f"zebra-{word}{number}" for word in "ak" for number in range(25)]
    opened = vault_of(
        {f"atlas/{name}.md": HEAD for name in names} | {"atlas/b.md": HEAD, "atlas/_index.md": "Hi.\n"}
    )
    with opened._manager.begin("hubs", "Hubs") as changeset:
        update_hubs(changeset)
    assert list(opened.root.glob("atlas/_index--zebra*"))
    assert opened.exports.to_folder(out).excluded == 0
    write(opened.root, {f"atlas/{name}.md": durable(sensitivity="restricted") for name in names})
    assert opened.exports.to_folder(out).included == ["atlas/_index.md", "atlas/b.md"]
    assert "zebra" not in repr(files_in(out)).lower()
    assert (out / "atlas/_index.md").read_text().startswith("Hi.\n\n## atlas\n\n- [[b]]: Something")


def test_a_second_run_does_only_what_changed(export, out):
    export({"atlas/a.md": HEAD, "atlas/b.md": HEAD, "atlas/deep/er/c.md": HEAD})
    write(out, {"mine.md": "Mine."})
    before, inode = files_in(out), (out / "atlas/a.md").stat().st_ino
    edits = {"atlas/b.md": durable("New.\n"), "atlas/deep/er/c.md": durable(sensitivity="restricted")}
    rehearsed = export(edits, dry_run=True)
    assert files_in(out) == before
    assert export() == rehearsed
    assert (rehearsed.written, rehearsed.removed) == (["atlas/b.md"], ["atlas/deep/er/c.md"])
    assert (out / "atlas/a.md").stat().st_ino == inode
    assert (out / "mine.md").exists()
    assert not (out / "atlas/deep").exists()


def test_only_what_an_edit_bears_on_is_worked_out_again(export, out, machine, monkeypatch):
    pages = {"atlas/a.md": durable("See [[Zebra]].\n"), "atlas/b.md": durable("See [[c]].\n")}
    export(pages | {"atlas/c.md": HEAD, "journal/Zebra.md": "Text."})
    read, real = [], projection.read_frontmatter
    monkeypatch.setattr(projection, "read_frontmatter", lambda data: read.append(data.decode()) or real(data))
    assert export({"atlas/c.md": durable("New.\n")}).written == ["atlas/c.md"]
    assert set(read) == {durable("New.\n")}
    read.clear()
    export({"journal/Zebra.md": page("Text.", sensitivity="restricted")})
    assert set(read) == {pages["atlas/a.md"]}
    [cache] = machine.rglob("*.export")
    cache.write_bytes(cache.read_bytes()[:-9])
    assert export().written == []
    assert (out / "atlas/a.md").read_text().endswith("See .\n")


def test_workers_that_cannot_see_the_vault_let_no_private_name_out(export, out, monkeypatch):
    monkeypatch.setattr(workers, "BATCH_BYTES", 1)
    pages = {f"atlas/{n}.md": durable(f"{n}: [[b]]{' and [[Zebra]]' * (n % 2)}.\n") for n in range(20)}
    export(AROUND | pages)
    for n in range(20):
        assert (out / f"atlas/{n}.md").read_text().endswith(f"\n{n}: [[b]]{' and ' * (n % 2)}.\n")


def test_an_anchor_goes_once_its_heading_names_a_private_page(export, out):
    export(AROUND | {"atlas/a.md": durable("[[c#Met Yak]]\n"), "atlas/c.md": durable("## Met [[Yak]]\n")})
    assert (out / "atlas/a.md").read_text().endswith("[[c#Met Yak]]\n")
    export({"private/Yak.md": "Hush."})
    assert b"Yak" not in b"".join(files_in(out).values())


def test_after_any_edits_the_export_is_what_a_first_one_would_be(export, root, out, machine, tmp_path):
    chance, names = random.Random(1), ["ant", "bee", "cow"]
    links = ["[[{}]]", "[[{}#Tea]]", "[[The {}|it]]", "[[{}|The cow]]", "![[{}]]", "[[atlas/{}]]"]
    region = "<!-- vault:backlinks -->\n- [[{}]]\n<!-- /vault:backlinks -->"
    bodies = (link.format(name) for link in (*links, region) for name in names)
    export({f"atlas/{n}.md": durable(body) for n, body in enumerate(bodies)} | {"notes/plain.md": "Text."})
    for step in range(40):
        name = chance.choice(names)
        path = f"{chance.choice(['atlas', 'atlas', 'notes', 'private'])}/{name}.md"
        more = chance.choice([{}, {"sensitivity": "restricted"}, {"aliases": f"The {name}"}])
        adopted = chance.choice(["", "adopted: {notes: {type: person}}", "adopted: {notes: {type: concept}}"])
        for old in root.glob(f"*/{name}.md"):
            old.unlink()
        text = durable(chance.choice(["", "## Tea\n", SECRET]), **more)
        export({path: text} | ({} if step % 4 else {"vault.yaml": adopted}))
        [cache] = machine.rglob("*.export")
        remembered = cache.read_bytes()
        cache.unlink()
        export(to=tmp_path / f"first-{step}")
        assert files_in(out) == files_in(tmp_path / f"first-{step}")
        cache.write_bytes(remembered)


def test_a_private_page_that_cannot_be_removed_is_reported_until_it_is(export, out):
    export({"atlas/a.md": HEAD})
    (out / "atlas/.git").mkdir()
    assert [*export({"atlas/a.md": durable(sensitivity="restricted")}).failed] == ["atlas/a.md"]
    (out / "atlas/.git").rmdir()
    assert export().removed == ["atlas/a.md"]


def test_other_folders_are_refused(export, root, tmp_path):
    export({"atlas/a.md": HEAD})
    with Vault.open(write(tmp_path / "twin/vault", {"atlas/z.md": HEAD})) as twin:
        twin.exports.to_folder(tmp_path / "theirs")
    write(tmp_path, {"full/note.md": "Mine.", f"damaged/{MANIFEST}": "[]"})
    (tmp_path / "link").symlink_to(root / "atlas")
    before = files_in(tmp_path)
    for place in ("full", "theirs", "damaged", "vault", "vault/new", "link/new", "."):
        with pytest.raises(RefusedError):
            export(to=tmp_path / place)
    assert files_in(tmp_path) == before


def test_no_path_or_link_leads_out(export, out, tmp_path):
    export({"atlas/in/a.md": HEAD, "atlas/b.md": HEAD})
    write(
        tmp_path,
        {"else/a.md": "Mine.", "out/.git/x.md": "Mine.", "out/x.txt": "Mine.", "out/atlas/c.md": "Mine."},
    )
    shutil.rmtree(out / "atlas/in")
    (out / "atlas/in").symlink_to(tmp_path / "else")
    (out / "up").symlink_to(tmp_path / "else")
    manifest = json.loads((out / MANIFEST).read_text())
    forged = ["../else/a.md", str(tmp_path / "else/a.md"), "up/a.md", ".git/x.md", "x.txt", "", "\0.md"]
    (out / MANIFEST).unlink()
    write(out, {MANIFEST: json.dumps(manifest | {"files": manifest["files"] | dict.fromkeys(forged, "")})})
    for _ in range(2):
        report = export({"atlas/c.md": HEAD})
        assert report.included == ["atlas/b.md"]
        assert set(report.failed) == {"atlas/in/a.md", "up/a.md", "atlas/c.md"}
    assert list(files_in(tmp_path).values()).count(b"Mine.") == 3
    assert (out / ".git/x.md").exists()


@pytest.mark.parametrize("is_first", [True, False])
def test_after_a_stop_at_any_step_the_next_run_removes_everything(export, root, out, monkeypatch, is_first):
    class Killed(BaseException):
        pass

    def dying(real, steps, last):
        def step(path, *args, **options):
            if str(path).startswith(str(out)) and next(steps) >= last:
                raise Killed
            return real(path, *args, **options)

        return step

    for last in itertools.count():
        if not is_first:
            export({"atlas/old/a.md": HEAD, "atlas/b.md": HEAD})
            shutil.rmtree(root / "atlas")
        steps, was_killed = itertools.count(), False
        with monkeypatch.context() as patch:
            for name in ("replace", "unlink", "rmdir", "mkdir", "open"):
                patch.setattr(os, name, dying(getattr(os, name), steps, last))
            try:
                export({"atlas/new/c.md": HEAD, "atlas/b.md": durable("New.\n")})
            except Killed:
                was_killed = True
        shutil.rmtree(root / "atlas")
        export()
        assert os.listdir(out) == [MANIFEST]
        shutil.rmtree(out)
        if not was_killed:
            break
    assert last > 8


KILLED = """
import os, signal, sys
from vaultkit import Vault

def audit(event, args):
    if event == "os.rename" and str(args[1]).endswith("b.md"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(audit)
Vault.open(sys.argv[1]).exports.to_folder(sys.argv[2])
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL")
def test_what_a_killed_process_left_is_removed_once_it_is_private(export, root, out):
    write(root, {"atlas/a.md": durable("Hush.\n"), "atlas/b.md": durable("Hush.\n"), "atlas/c.md": HEAD})
    assert subprocess.run([sys.executable, "-c", KILLED, root, out]).returncode == -signal.SIGKILL
    assert sum(b"Hush" in data for data in files_in(out).values()) == 2  # one is still being staged
    export(dict.fromkeys(["atlas/a.md", "atlas/b.md"], durable("Hush.\n", sensitivity="restricted")))
    assert set(files_in(out)) == {"atlas/c.md", MANIFEST}


def test_the_command(root, out):
    write(root, {"note.md": "Text."})
    assert vault(root, "export").returncode == 2
    assert "vault adopt" in vault(root, "export", "--out", out).stderr
    write(root, {"atlas/a.md": HEAD})
    said = json.loads(vault(root, "export", "--out", out, "--json").stdout)
    assert (said["included"], said["excluded"]) == (["atlas/a.md"], 1)


def test_text_below_the_back_links_does_not_join_their_list(export, out):
    listed = "<!-- vault:backlinks -->\n## Referenced by\n\n- [[b]]\n<!-- /vault:backlinks -->\n"
    export({"atlas/a.md": durable(f"{listed}Typed last.\n"), "atlas/b.md": durable("- [[a]]\n")})
    assert (out / "atlas/a.md").read_text().endswith("- [[b]]\n\nTyped last.\n")
