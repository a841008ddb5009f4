"""PDFs and fetched URLs as sources, in search and in `vault evidence`."""

import io
import json
from itertools import count
from types import SimpleNamespace

import pytest
import support
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject
from pypdf.generic import NameObject as Name
from services.mistral import pdf
from support import configure, every_bit, write

from vaultkit import Vault, VaultError
from vaultkit.disk import pdf as reading

FIRED = "Oribe ware was first fired in 1605."
PAPER = pdf("Introduction", "", FIRED)


@pytest.fixture
def vault(vault_of):
    return vault_of(
        {
            ".gitignore": "private/\n",
            "files/paper.PDF": PAPER,
            "scan.pdf": pdf(""),
            "broken.pdf": PAPER[:200],
            "private/bank.pdf": pdf("The zebra account"),
            "letter.pdf": pdf("The zebra letter"),
            "private/Diary.md": "See [[letter.pdf]].\n",
        }
    )


@pytest.mark.parametrize("agent", [None, "bot"])
def test_a_pdf_is_found_and_read_by_page(vault, agent):
    (hit,) = vault.search("fired", agent=agent)
    assert (hit.path, hit.page, hit.snippet) == ("files/paper.PDF", 3, FIRED)
    (section,) = vault.context("fired", agent=agent).sections[-1:]
    assert (section.text, section.sources) == (FIRED, ("[[files/paper.PDF#page=3]]",))
    assert vault.read("paper.pdf#page=3", agent=agent).text == FIRED
    assert len(vault.search("zebra", agent=agent)) == (0 if agent else 2)


def test_an_agent_cannot_open_a_private_pdf_by_linking_to_it(vault):
    for cited in ({}, {"properties": {"source": "[[letter.pdf]]"}, "quote": "zebro"}, {"page": "letter.pdf"}):
        with pytest.raises(VaultError) as error:
            vault.intake.add("Mail", "See [[letter.pdf]].", agent="bot", **cited)
        assert "zebra" not in str(error.value)
    assert not vault.search("zebra", agent="bot")


def test_a_pdf_is_extracted_once_for_each_content(vault, monkeypatch):
    vault.search("fired")
    opened, open_pdf = [], reading.open_pdf
    monkeypatch.setattr(reading, "open_pdf", lambda data: opened.append(data) or open_pdf(data))
    (vault.root / "files/paper.PDF").rename(vault.root / "moved.pdf")
    assert [hit.path for hit in vault.search("fired")] == ["moved.pdf"] and not opened
    write(vault.root, {"moved.pdf": pdf("Shino is white.")})
    assert vault.search("shino") and not vault.search("fired") and len(opened) == 1


def test_a_pdf_that_cannot_be_read_says_so(vault):
    damaged, scanned = vault.search("nowhere").notes[-2:]
    assert damaged.startswith("broken.pdf: the PDF is damaged") and "as a scan has none" in scanned
    assert not vault.search("fired").notes


def test_claims_are_judged_against_a_pdfs_pages(vault):
    cited = ("paper.pdf#page=3", "paper.pdf#page=9", "scan.pdf", "broken.pdf", "bank.pdf")
    write(vault.root, {"note.md": "\n\n".join(f"{FIRED} [Source: [[{one}]]]" for one in cited)})
    *found, scanned, damaged, private = vault.evidence("note", agent="bot").claims
    assert {(one.verdict, one.source_page, one.quotes) for one in found} == {("supported", 3, (FIRED,))}
    assert {scanned.verdict, damaged.verdict, private.verdict} == {"no-source"}
    assert "scan has none" in scanned.reason and "damaged" in damaged.reason and "bank" not in str(private)
    write(vault.root, {"files/paper.PDF": pdf("", "", FIRED.replace("1605", "1705"))})
    assert vault.evidence("note").claims[0].verdict == "contradicted"


def test_a_scanned_page_among_others_is_no_source(vault):
    write(vault.root, {"note.md": "It was sold in 1999. [Source: [[paper.pdf#page=2]]]"})
    (claim,) = vault.evidence("note").claims
    assert claim.verdict == "no-source" and "scan" in claim.reason


def with_figure(drawing):
    """A PDF whose one page has a figure between its words."""
    writer = PdfWriter(clone_from=io.BytesIO(pdf("")))
    (page,), figure, contents = writer.pages, DecodedStreamObject(), DecodedStreamObject()
    figure.set_data(drawing)
    figure.update({Name("/Subtype"): Name("/Form"), Name("/Resources"): DictionaryObject(page["/Resources"])})
    contents.set_data(b"BT /F1 12 Tf (Before) Tj ET /X Do")
    page["/Resources"][Name("/XObject")] = DictionaryObject({Name("/X"): writer._add_object(figure)})
    page[Name("/Contents")] = writer._add_object(contents)
    writer.write(file := io.BytesIO())
    return reading.open_pdf(file.getvalue())


def test_the_limits_hold_inside_a_figure(monkeypatch):
    drawing = b"BT /F1 12 Tf (Inside) Tj ET " * 20
    assert "Inside" in next(reading.read_pages(with_figure(drawing)))
    with monkeypatch.context() as patch:
        patch.setattr(reading, "MAX_DRAWING_BYTES", 100)
        assert list(reading.read_pages(with_figure(drawing))) == ["Before"]
    monkeypatch.setattr(reading, "time", SimpleNamespace(thread_time=count(step=10).__next__))
    with pytest.raises(VaultError, match="too long to read, from page 1"):
        next(reading.read_pages(with_figure(drawing)))


@pytest.fixture
def site(vault, serve):
    text = f"<title>Oribe</title><article><p>{FIRED} {'Its glaze is green and runs freely. ' * 9}</article>"
    server = serve(
        lambda request: (404 if "gone" in request.path else 200, text.encode(), {"Content-Type": "text/html"})
    )
    configure(vault.root, allow_hosts=[server.host])
    url = server.url
    write(
        vault.root,
        {
            "note.md": f"{FIRED} [Source: {url}/a] It is in my [[Diary]] too. [Source: {url}/secret]\n\n"
            f"It was cheap then. [Source: {url}/gone]\n",
            "intake/oribe.md": f"---\ntype: reference\nagent: bot\nsource_url: {url}/b\n---\n{FIRED}\n",
            "private/Plan.md": f"{FIRED} [Source: {url}/private]\n",
        },
    )
    return server


@pytest.mark.parametrize("agent", [None, "bot"])
def test_fetch_imports_what_is_cited_and_sends_nothing_private(vault, site, agent):
    assert not vault.evidence(agent=agent).fetched and not site.requests
    report = vault.evidence(fetch=True, agent=agent)
    assert sorted(one.path for one in site.requests) == ["/a", "/b", "/gone"]
    assert sorted(one.status for one in report.fetched) == ["done", "done", "failed"]
    supported = {one.path for one in report.claims if one.verdict == "supported"}
    assert supported == {"note.md", "intake/oribe.md"}
    assert [one.status for one in vault.evidence(fetch=True, agent=agent).fetched] == ["failed"]


@pytest.mark.parametrize(
    "text",
    [
        "It is in the book %% [[Diary]] %% as well. [Source: URL/x]",
        'It is in <a href="private/Diary.md">the book</a> as well. [Source: URL/x]',
        "It is in [the book](obsidian://open?vault=v&file=private%2FDiary) as well. [Source: URL/x]",
        "It is in the book as well. [Source: URL/unsubscribe?token=abc]",
        "---\nimport_messages: abc\n---\nIt is in the book as well. [Source: URL/x]",
    ],
)
def test_fetch_opens_no_url_beside_a_hidden_link_or_that_may_act(vault, site, text):
    write(vault.root, {"other.md": text.replace("URL", site.url)})
    assert vault.evidence("other", fetch=True).claims and not site.requests


def test_fetch_obeys_the_policy_and_the_guards(vault, site):
    configure(vault.root, allow_hosts=[site.host], agents={"bot": {"actions": {"import": "deny"}}})
    with Vault.open(vault.root) as again, pytest.raises(VaultError) as error:
        again.evidence(fetch=True, agent="bot")
    assert error.value.code == "denied"
    configure(vault.root)
    with Vault.open(vault.root) as again:
        assert {one.status for one in again.evidence(fetch=True).fetched} == {"failed"}
    assert not site.requests


def test_a_dry_run_of_fetch_writes_nothing(vault, site):
    before = every_bit(vault.root)
    report = json.loads(
        support.vault(vault.root, "evidence", "note", "--fetch", "--dry-run", "--json").stdout
    )
    assert report["claims"][0]["verdict"] == "supported" and every_bit(vault.root) == before
