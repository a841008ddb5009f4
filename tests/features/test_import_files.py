import base64
import hashlib
import json
import pkgutil

import pytest
from services.mistral import Mistral, pdf
from services.transcription import Transcription, wav
from support import configure, durable, every_bit, git, repository, write
from support import vault as command

from vaultkit import Vault
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.imports import formats
from vaultkit.features.imports.sources import FORMATS
from vaultkit.markdown.parse import parse


@pytest.fixture
def vault(vault_of):
    return vault_of({".gitignore": "private/\n", "atlas/concepts/wabi.md": durable()})


@pytest.fixture
def service(vault, serve, monkeypatch):
    def start(name, answer, day=1):
        monkeypatch.setenv(f"{name.upper()}_API_KEY", "the-key")
        server = serve(answer)
        configure(vault.root, services={name: {"url": server.url}}, budget={"day": day})
        return server

    return start


def told(report):
    return [(item.status, item.path) for item in report.items]


def test_a_pdf_is_paid_for_once_under_any_name_and_after_an_undo(vault, service, tmp_path):
    ocr = service("mistral", Mistral("the-key"))
    write(tmp_path, {"Scan.PDF": pdf("", "", ""), "copy.pdf": pdf("", "", "")})
    with Vault.open(vault.root, dry_run=True) as rehearsal:
        assert rehearsal.imports.run(tmp_path / "Scan.PDF").items[0].note.endswith("at most $0.0120")
    assert not ocr.requests
    report = vault.imports.run([tmp_path / "Scan.PDF", tmp_path / "copy.pdf"])
    assert told(report) == [("added", "intake/scan.md"), ("known", "intake/scan.md")] and report.cost == 0.012
    vault.undo()
    assert told(vault.imports.run(tmp_path / "copy.pdf")) == [("added", "intake/copy.md")]
    assert [request.json["pages"] for request in ocr.requests] == [[0, 1, 2]]


def test_a_pdf_that_the_cap_cannot_cover_is_not_sent(vault, service, tmp_path):
    ocr = service("mistral", Mistral("the-key"), day=0.01)
    with pytest.raises(RefusedError):
        vault.imports.run(write(tmp_path, {"a.pdf": pdf("", "", "")}) / "a.pdf")
    assert not ocr.requests


@pytest.mark.parametrize(
    ("pages", "text"),
    [
        ([], None),
        ([{"index": 1, "markdown": "![img-0.jpeg](img-0.jpeg)\nB"}], "*(Page 1 was not read.)*\n\nB"),
    ],
)
def test_an_ocr_reply_that_lacks_pages(vault, service, pages, text):
    service("mistral", lambda _: (200, {"pages": pages, "usage_info": {"pages_processed": len(pages)}}))
    found = vault.resolvers.run("mistral_ocr_pdf", {"data": base64.b64encode(pdf("", "")).decode()})
    assert (found.value, found.cost) == (text and {"text": text}, 0.004 * len(pages))


def test_a_private_file_stays_here_and_out_of_git(vault, service, tmp_path):
    ocr = service("mistral", Mistral("the-key"))
    write(vault.root, {"private/will.pdf": pdf("To the gardener", ""), "private/scan.pdf": pdf("")})
    assert told(vault.imports.run(vault.root / "private/will.pdf")) == [("added", "private/will.md")]
    assert "To the gardener\n\n*(Page 2 has no text of its own.)*" in vault.read("private/will.md").text
    (tmp_path / "link.pdf").symlink_to(vault.root / "private/scan.pdf")
    (vault.root / "private/out.pdf").symlink_to(write(tmp_path, {"b.pdf": pdf("", "")}) / "b.pdf")
    for file in (tmp_path / "link.pdf", vault.root / "private/out.pdf"):
        with pytest.raises(VaultError, match="never goes to OCR"):
            vault.imports.run(file)
    assert not ocr.requests and "will" not in git(vault.root, "log", "-p")


@pytest.mark.parametrize(
    ("provider", "resolver", "cost"),
    [("openai", "transcribe-audio", 0.00015), ("groq", "transcribe-audio-groq", 0.000112)],
)
def test_a_recording(vault, service, tmp_path, provider, resolver, cost):
    write(tmp_path, {"Garden talk.wav": wav(2)})
    with pytest.raises(VaultError, match="GROQ_API_KEY or OPENAI_API_KEY"):
        vault.imports.run(tmp_path / "Garden talk.wav")
    server = service(provider, Transcription(provider, "the-key"))
    assert vault.imports.run(tmp_path / "Garden talk.wav").cost == pytest.approx(cost, abs=1e-6)
    assert "# Garden talk\n\nThe kettle is on" in vault.read("garden-talk").text
    assert (vault.root / f".raw/intake/garden-talk/{resolver}.json").exists()
    with pytest.raises(RefusedError, match="private"):
        vault.imports.run(write(vault.root, {"private/a.wav": wav(3)}) / "private/a.wav")
    assert len(server.requests) == 1


def test_a_recording_of_unknown_length_is_priced_by_its_size(vault):
    request = {"data": base64.b64encode(b"\x1aE\xdf\xa3" + bytes(449_996)).decode(), "format": "webm"}
    resolvers = vault.resolvers
    worst = resolvers.get("transcribe_audio").worst_case(request, resolvers.service("transcribe_audio"))
    assert worst == pytest.approx(601 / 60 * 0.0045)


@pytest.mark.parametrize("name", ["mistral_ocr_pdf", "transcribe_audio", "transcribe_audio_groq"])
def test_the_examples_are_real_files(vault, service, name):
    backend = vault.resolvers.get(name).backend.name
    service(backend, Mistral("the-key") if backend == "mistral" else Transcription(backend, "the-key"))
    assert vault.resolvers.run(name, vault.resolvers.get(name).examples[0]).value["text"]


def test_text_over_the_page_limit_is_refused(vault, service, tmp_path):
    service("mistral", Mistral("the-key", says="Word. " * 900_000))
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match=r"a\.pdf: its text is over a page's limit"):
        vault.imports.run(write(tmp_path, {"a.pdf": pdf("")}) / "a.pdf")
    assert every_bit(vault.root) == before


def test_a_saved_page_in_its_own_encoding(vault, tmp_path):
    text = "Le thé se prépare à côté du jardin, où l'été paraît déjà achevé. " * 5
    html = (
        f'<html><head><meta charset="windows-1252"><title>Thé</title></head><body><p>{text}</p></body></html>'
    )
    vault.imports.run(write(tmp_path, {"a.htm": html.encode("cp1252")}) / "a.htm")
    assert text.strip() in vault.read("thé").text and "source_status" not in vault.read("thé").text


def export(folder, pages, **listed):
    hashes = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in pages.items()}
    manifest = {"format": 1, "vault": "tea", "files": hashes | listed}
    return write(folder, pages | {".vaultkit-export.json": json.dumps(manifest)})


REGION = "\n<!-- vault:backlinks -->\n## Referenced by\n\n- [[wabi]]\n<!-- /vault:backlinks -->\n"
THEIRS = {
    "atlas/concepts/wabi.md": durable("See [[people/sabi#Life]] and [it](sabi.md).\n", agent="curator"),
    "atlas/concepts/sabi.md": durable(
        "Like [[wabi|it]]. <% x %>\n", Agent="manual", source="https://example.org/", source_status="verified"
    ),
    "atlas/people/sabi.md": durable("## Life\n", type="person", status="archived"),
    "atlas/_index.md": "- [[wabi]]\n",
}


def test_another_vaults_pages_become_held_drafts_whose_links_work(vault, tmp_path):
    pages = THEIRS | {"atlas/concepts/sabi.md": THEIRS["atlas/concepts/sabi.md"] + REGION}
    report = vault.imports.run(export(tmp_path / "out", pages))
    assert [item.path for item in report.items] == ["intake/sabi.md", "intake/wabi-2.md", "intake/sabi-2.md"]
    assert len(report.commits) == 1
    assert "See [[sabi-2#Life]] and [it](sabi.md)." in vault.read("wabi-2").text
    text = vault.read("intake/sabi.md").text
    assert "[[wabi-2|it]]" in text and "<%" not in text and "Referenced" not in text
    found = dict(parse(text.encode()).properties)
    assert found.pop("import_id") and found == {
        "type": "concept",
        "description": "Something worth knowing about",
        "source": "vault tea",
        "source_url": "https://example.org/",
        "original_source": "https://example.org/",
        "source_vault": "tea",
        "source_path": "atlas/concepts/sabi.md",
        "status": "draft",
        "agent": "import",
    }
    held = {one.path: one.gates for one in vault.intake.triage().held}
    assert len(held) == 3 and all("trusted-agent" in gates for gates in held.values())
    assert [path for path, gates in held.items() if "no-duplicate" in gates] == ["intake/wabi-2.md"]


def test_what_vault_export_writes_can_be_imported(vault, tmp_path):
    theirs = repository(tmp_path / "theirs", {"atlas/concepts/iki.md": durable("# Iki\n\nChic.\n")})
    assert command(theirs, "export", "--out", tmp_path / "out").returncode == 0
    assert told(vault.imports.run(tmp_path / "out")) == [("added", "intake/iki.md")]


def test_a_later_export_adds_only_what_is_new(vault, tmp_path):
    vault.imports.run(export(tmp_path / "out", THEIRS))
    vault.writer.apply({"ops": [{"op": "move", "from": "sabi-2", "to": "notes/master.md"}]})
    (vault.root / "intake/wabi-2.md").unlink()
    later = THEIRS | {"atlas/concepts/sabi.md": THEIRS["atlas/concepts/sabi.md"] + REGION}
    later["atlas/concepts/iki.md"] = durable("[[people/sabi|He]] taught [[wabi]].\n")
    report = vault.imports.run(export(tmp_path / "out", later))
    assert [item.status for item in report.items] == ["known", "discarded", "known", "added"]
    assert "[[master|He]] taught [[wabi]]." in vault.read("iki").text


def test_nothing_outside_an_export_is_read_and_a_bad_page_stops_no_other(vault, tmp_path):
    write(tmp_path, {"outside.md": "Outside."})
    digest = hashlib.sha256(b"Outside.").hexdigest()
    names = ["../outside.md", str(tmp_path / "outside.md"), "link.md", "up/outside.md", "gone.md", "other.md"]
    full = f"---\na: {'b' * (256 * 1024 - 40)}\n---\n"  # no room is left for its provenance
    pages = {"good.md": "Good.\n", "yaml.md": "---\na: [\n---\n", "full.md": full}
    folder = write(export(tmp_path / "out", pages, **dict.fromkeys(names, digest)), {"other.md": "Changed."})
    write(folder, {"good.md": "\ufeffGood.\r\n"})
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "up").symlink_to(tmp_path)
    report = vault.imports.run(folder)
    assert {item.what for item in report.items if item.status == "skipped"} == {*names, "yaml.md", "full"}
    assert [item.path for item in report.items if item.path] == ["intake/good.md"]


def test_the_table_lists_every_format():
    assert sorted(FORMATS) == sorted(module.name for module in pkgutil.iter_modules(formats.__path__))
