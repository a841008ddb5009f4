import datetime
import subprocess
import sys

import frontmatter
import pytest
from support import SECRET, durable, every_bit, files_in, git, write

from vaultkit import ConflictError, RefusedError, Source, VaultError

MEETING = [{"label": "meeting", "date": "2026-02-26"}]
SABI = {"atlas/concepts/sabi.md": durable("# Sabi\n")}


def wabi(tx, text="Beauty found in plain things, as with [[sabi]].", **more):
    usual = {"type": "concept", "title": "Wabi", "description": "Plain beauty"}
    return tx.create_entity(**usual | {"paragraphs": [{"text": text, "sources": MEETING}]} | more)


def test_operations_see_each_other_and_land_as_one_commit(vault_of):
    vault = vault_of(SABI)
    with vault.writer.transaction("Add wabi") as tx:
        path = wabi(tx)
        for _ in range(2):
            tx.append_timeline(
                path, datetime.date(2026, 3, 1), "Seen again.", [Source.web("https://example.org/a")]
            )
        tx.add_link("wabi", "sabi", context="paired with")
        tx.set_frontmatter_field("wabi", "tags", ["tea"])
        tx.put_raw_data("wabi", "meeting", {"said": "侘"})
        assert tx.validate() == []
    assert {path: data.decode() for path, data in files_in(vault.root).items()} == {
        ".raw/atlas/concepts/wabi/meeting.json": '{\n  "said": "侘"\n}\n',
        "atlas/concepts/sabi.md": durable(
            "# Sabi\n\n<!-- vault:backlinks -->\n## Referenced by\n\n- [[wabi]]\n<!-- /vault:backlinks -->\n"
        ),
        "atlas/concepts/wabi.md": (
            "---\ntype: concept\ndescription: Plain beauty\nstatus: final\ntags:\n  - tea\n"
            "completeness: 0.67\n---\n# Wabi\n\n"
            "Beauty found in plain things, as with [[sabi]]. [Source: meeting, 2026-02-26]\n\n"
            "## Related\n\n- [[sabi]] (paired with)\n\n---\n\n## Timeline\n\n"
            "- **2026-03-01** | Seen again. [Source: [example.org](https://example.org/a)]\n"
        ),
    }
    assert frontmatter.load(vault.root / path)["tags"] == ["tea"]
    assert git(vault.root, "log", "--format=%s") == "Add wabi\nStart\n"
    assert "Vault-Agent: manual" in git(vault.root, "log", "-1")
    assert tx.result.commit == git(vault.root, "rev-parse", "HEAD").strip()
    assert vault.check() == [] and git(vault.root, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (lambda tx: wabi(tx, "See [[nothing]]."), "broken-link"),
        (lambda tx: wabi(tx, paragraphs=["Plain."]), "uncited"),
        (lambda tx: wabi(tx, f"Use {SECRET} here."), "secret"),
        (lambda tx: tx.put_raw_data("sabi", "x", {"token": SECRET}), "secret"),
        (lambda tx: wabi(tx, title="SABI"), "taken by atlas/concepts/sabi.md"),
        (lambda tx: wabi(tx, type="idea"), "not a type"),
        (lambda tx: tx.unset_frontmatter_field("sabi", "type"), "schema"),
        (lambda tx: tx.append_timeline("sabi", "03/04/2026", "x", MEETING), "could be read as two"),
        (lambda tx: tx.delete("sabi", revision="0" * 40), "has changed"),
        (lambda tx: tx.move("sabi", "../out.md"), "not a path inside the vault"),
        (lambda tx: tx.move("sabi", "/tmp/out.md"), "not a path inside the vault"),
        (lambda tx: tx.move("sabi", ".git/x.md"), ".git"),
        (lambda tx: tx.move("sabi", "ATLAS/x.md"), "only in case"),
        (lambda tx: tx.move("sabi", "./NOTE.md"), "is taken"),
        (lambda tx: tx.move("sabi", "note.md/x.md"), "is a file"),
        (lambda tx: tx.move("note", SECRET), "secret"),
        (lambda tx: tx.set_compiled_truth("sabi", [{"heading": "Related"}]), "heading that vaultkit keeps"),
        (lambda tx: tx.set_frontmatter_field("sabi", "k", 1, revision=""), "has changed"),
        (lambda tx: tx.move("note", "atlas/note.md"), "schema"),
    ],
)
def test_a_refusal_leaves_every_bit(vault_of, operation, cause):
    vault = vault_of(SABI | {"note.md": "x"})
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match=cause) as raised, vault.writer.transaction() as tx:
        tx.set_frontmatter_field("note", "seen", True)
        operation(tx)
    assert every_bit(vault.root) == before
    assert SECRET not in repr((raised.value, raised.value.findings))


def test_new_text_needs_sources_and_real_links_whatever_the_settings(vault_of):
    vault = vault_of(SABI | {"vault.yaml": "rules: {uncited: off, broken-link: off}"})
    with pytest.raises(RefusedError) as raised, vault.writer.transaction() as tx:
        wabi(tx, paragraphs=["See [[nothing]]."])
        tx.move("wabi", "domains/tea/wabi.md")
    assert {finding.rule for finding in raised.value.findings} == {"uncited", "broken-link"}


def test_an_operation_that_fails_leaves_nothing_for_a_caller_who_goes_on(vault_of):
    vault = vault_of({"a.md": "a", "b.md": "b"})
    with vault.writer.transaction() as tx, pytest.raises(RefusedError):
        tx.move("a", "b.md")
    assert tx.result == (None, (), ())
    with pytest.raises(VaultError, match="has ended"):
        tx.delete("a")


def test_a_lenient_transaction_says_so_and_still_stops_a_secret(vault_of):
    vault = vault_of(SABI)
    with vault.writer.transaction(strict=False) as tx:
        wabi(tx, "See [[nothing]].")
    assert [finding.rule for finding in tx.result.findings] == ["broken-link"]
    assert "Vault-Strict: false" in git(vault.root, "log", "-1")
    with pytest.raises(RefusedError, match="secret"), vault.writer.transaction(strict=False) as tx:
        tx.set_frontmatter_field("sabi", "key", SECRET)


def test_a_half_written_sentence_blocks_nothing_and_gets_a_checkpoint(vault_of):
    vault = vault_of(SABI)
    write(
        vault.root, {"atlas/concepts/sabi.md": durable("# Sabi\n\nIt is the patina that comes with [[ag]]\n")}
    )
    with vault.writer.transaction("Tag") as tx:
        tx.set_frontmatter_field("sabi", "tags", ["tea"])
    operations = git(vault.root, "log", "-2", "--format=%(trailers:key=Vault-Op,valueonly)").split()
    assert operations == ["set_frontmatter_field", "checkpoint"]


@pytest.mark.parametrize("operation", [lambda tx: tx.delete("a"), lambda tx: tx.move("private/b", "b.md")])
def test_no_secret_enters_history_by_a_checkpoint_or_from_an_ignored_page(vault_of, operation):
    vault = vault_of({".gitignore": "/private", "a.md": "a", "private/b.md": SECRET})
    write(vault.root, {"a.md": SECRET})
    with pytest.raises(RefusedError, match="secret"), vault.writer.transaction() as tx:
        operation(tx)


def test_private_pages_stay_out_of_git_by_name_too(vault_of):
    vault = vault_of({".gitignore": "/private", "private/Diagnosis.md": SECRET})
    with vault.writer.transaction("Tag Diagnosis") as tx:
        tx.set_frontmatter_field("Diagnosis", "tags", ["x"])
        assert tx.put_raw_data("Diagnosis", "lab", 1).startswith("private/.raw/")
    assert "Diagnosis" not in git(vault.root, "log", "--stat")


def test_a_save_during_the_transaction_wins(vault_of):
    vault = vault_of({"a.md": "old"})
    with pytest.raises(ConflictError), vault.writer.transaction() as tx:
        tx.set_frontmatter_field("a", "k", 1)
        write(vault.root, {"a.md": "newer"})
    assert files_in(vault.root) == {"a.md": b"newer"}


def test_a_back_link_goes_with_its_cause_and_leaves_the_old_bytes(vault_of):
    original = durable("# Sabi").replace("\n", "\r\n")
    vault = vault_of({"atlas/sabi.md": original})
    causes = [
        lambda tx: tx.delete("wabi"),
        lambda tx: tx.set_frontmatter_field("wabi", "sensitivity", "confidential"),
    ]
    for end in causes:
        with vault.writer.transaction() as tx:
            wabi(tx)
        assert b"\r\n- [[wabi]]\r\n" in files_in(vault.root)["atlas/sabi.md"]
        with vault.writer.transaction() as tx:
            end(tx)
        assert files_in(vault.root)["atlas/sabi.md"] == original.encode()


def test_old_debts_wait_for_fix(vault_of):
    vault = vault_of({"atlas/a.md": durable("[[b]]\n"), "atlas/b.md": durable()})
    with vault.writer.transaction() as tx:
        tx.set_frontmatter_field("a", "k", 1)
    assert tx.result.changed == ("atlas/a.md",)
    assert vault.fix().changed == ("atlas/b.md",)
    assert vault.check() == [] and vault.fix().commit is None


@pytest.mark.parametrize(
    ("options", "link"),
    [
        ('{"newLinkFormat": "absolute"}', "[[atlas/people/Sen (tea)]]"),
        ('{"newLinkFormat": "relative"}', "[[../people/Sen (tea)]]"),
        ('\ufeff{"useMarkdownLinks": true}', "[Sen (tea)](Sen%20%28tea%29.md)"),
    ],
)
def test_links_follow_obsidians_settings(vault_of, options, link):
    vault = vault_of(SABI | {".obsidian/app.json": options, "atlas/people/Sen (tea).md": durable()})
    with vault.writer.transaction() as tx:
        tx.add_link("sabi", "Sen (tea)")
    assert f"\n- {link}\n" in vault.read("sabi").text
    assert vault.check() == []


def test_a_title_and_a_description_stay_text(vault_of):
    vault = vault_of(SABI)
    with vault.writer.transaction() as tx:
        wabi(tx, "Plain.", title="Wabi [[x]]", description="a\n---\nsensitivity: public")
    stored = frontmatter.load(vault.root / "atlas/concepts/wabi-x.md")
    assert set(stored.keys()) == {"type", "description", "status", "completeness"}
    assert vault.links() == []


def test_an_entity_is_known_by_its_address_and_told_apart_by_a_disambiguator(vault_of):
    vault = vault_of(SABI)
    with vault.writer.transaction() as tx:
        first = wabi(tx, "A potter.", type="person", title="Kim Lee", email="kim@example.org")
        assert wabi(tx, "Also a teacher.", type="person", title="K. Lee", email="KIM@example.org") == first
        other = wabi(tx, "A painter.", type="person", title="Kim Lee", disambiguator="painter")
    assert (first, other) == ("atlas/people/kim-lee.md", "atlas/people/kim-lee-painter.md")
    assert frontmatter.load(vault.root / first)["aliases"] == ["K. Lee"]
    assert "A potter." in vault.read(first).text and "Also a teacher." in vault.read(first).text


@pytest.mark.parametrize("typed", ["'@KimLee'", "https://x.com/kimlee", "twitter.com/KimLee/"])
def test_an_entity_is_known_by_its_handle_however_that_is_typed(vault_of, typed):
    vault = vault_of({"atlas/people/kim.md": durable("# Kim\n", type="person", x_handle=typed)})
    with vault.writer.transaction() as tx:
        assert (
            wabi(tx, "A potter.", type="person", title="K. Lee", x_handle="kimlee") == "atlas/people/kim.md"
        )


def test_sidecars_are_never_overwritten_and_follow_their_page(vault_of):
    vault = vault_of({"a.md": "a", ".gitignore": "/private"})
    with vault.writer.transaction() as tx:
        paths = [
            tx.put_raw_data("a", source, data)
            for source, data in [("w", 1), ("w", 2), ("w", 1), ("gmail", 3)]
        ]
    assert paths == [".raw/a/w.json", ".raw/a/w-2.json", ".raw/a/w.json", "private/.raw/a/gmail.json"]
    with vault.writer.transaction() as tx:
        tx.move("a", "b")
    assert set(files_in(vault.root)) == {
        ".gitignore",
        "b.md",
        ".raw/b/w.json",
        ".raw/b/w-2.json",
        "private/.raw/b/gmail.json",
    }


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ([], "request: .* is not of type 'object'"),
        ({"ops": [{"op": "mvoe"}]}, r"ops\[0\] needs a known \"op\"; did you mean move"),
        ({"ops": [{"op": "delete"}]}, r"ops\[0\] \(delete\): 'page' is a required property"),
        ({"ops": [{"op": "delete", "page": " "}]}, r"\.page: must not be empty"),
        ({"ops": [{"op": "delete", "page": "\ud800"}]}, "is not UTF-8"),
        ({"ops": [{"op": "delete", "page": {"a set"}}]}, "cannot be read as JSON"),
        ({"ops": [], "message": "x" * 2**20}, "over 1 MB"),
    ],
)
def test_a_wrong_request_names_its_place(vault_of, request_, message):
    with pytest.raises(VaultError, match=message):
        vault_of({}).writer.apply(request_)


def test_eight_processes_writing_at_once_all_land(vault_of):
    vault = vault_of(SABI)
    script = (
        "import sys, vaultkit\n"
        "with vaultkit.Vault.open(sys.argv[1]) as vault, vault.writer.transaction() as tx:\n"
        "    tx.append_timeline('sabi', '2026-01-01', 'Writer ' + sys.argv[2], [{'label': 'x'}])"
    )
    runs = [subprocess.Popen([sys.executable, "-c", script, vault.root, str(n)]) for n in range(8)]
    assert [run.wait() for run in runs] == [0] * 8
    assert vault.read("sabi").text.count("Writer ") == 8
    assert git(vault.root, "rev-list", "--count", "HEAD") == "9\n"


@pytest.mark.parametrize("ending", ["```\ncode", "%% a thought\n\nmore\n"])
def test_a_back_link_goes_above_what_was_left_open(vault_of, ending):
    vault = vault_of({"atlas/a.md": durable("[[b]]\n"), "atlas/b.md": durable(f"# B\n\n{ending}")})
    vault.fix()
    assert vault.check() == [] and vault.read("b").text.endswith(f"backlinks -->\n{ending}")


def test_the_private_folder_stays_out_of_git_without_an_ignore_rule(vault_of):
    vault = vault_of({"a.md": "a"})
    write(vault.root, {"private/s.md": "s"})
    with vault.writer.transaction() as tx:
        tx.set_frontmatter_field("s", "k", 1)
        tx.move("a", "private/b.md")
    assert "private/" not in git(vault.root, "log", "--name-only")


@pytest.mark.parametrize(("kind", "left_out"), [("person", 1), ("organization", 2)])
def test_what_a_known_entity_does_not_take_is_reported(vault_of, kind, left_out):
    vault = vault_of({"atlas/people/kim.md": durable("# Kim\n", type="person", email="kim@example.org")})
    with vault.writer.transaction() as tx:
        tx.create_entity(type=kind, title="Kim", description="Runs the studio", email="kim@example.org")
    assert [one.rule for one in tx.result.findings] == ["left-out"] * left_out
