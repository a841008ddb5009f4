"""Importing Word documents."""

import zipfile

import pytest

from vaultkit.errors import VaultError
from vaultkit.features.imports.formats import word
from vaultkit.markdown.parse import parse

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SPACES = f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{OFFICE}"'
STYLES = '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
LEVEL = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'
NUMBERING = (
    f'<w:abstractNum w:abstractNumId="0">{LEVEL.format(0, "decimal", "%1.")}'
    f"{LEVEL.format(1, 'lowerLetter', '(%2)')}{LEVEL.format(2, 'bullet', 'o')}</w:abstractNum>"
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, properties=""):
    runs = "".join(one if one[0] == "<" else run(one) for one in content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def styled(text, style):
    return paragraph(text, properties=f'<w:pStyle w:val="{style}"/>')


def item(text, level):
    return paragraph(text, properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>')


def relations(targets):
    listed = (
        f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


@pytest.fixture
def imported(vault_of, tmp_path):
    vault = vault_of({})

    def save_and_import(*body, prolog="", **parts):
        parts |= {"styles": STYLES, "numbering": NUMBERING}
        targets = {kind: f"{kind}.xml" for kind in parts} | {"hyperlink": "https://example.org/kiln"}
        with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("_rels/.rels", relations({"officeDocument": "/word/document.xml"}))
            archive.writestr("word/_rels/document.xml.rels", relations(targets))
            for kind, content in {**parts, "document": f"<w:body>{''.join(body)}</w:body>"}.items():
                archive.writestr(f"word/{kind}.xml", f"{prolog}<w:{kind} {SPACES}>{content}</w:{kind}>")
        (outcome,) = vault.imports.run(tmp_path / "a.docx").items
        text = (vault.root / outcome.path).read_text()
        return text.split("---\n", 2)[2].strip(), parse(text.encode()).properties, outcome.note

    return save_and_import


def test_headings_lists_tables_links_and_notes(imported):
    def row(*cells):
        return f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr>"

    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    field = '<w:r><w:instrText> HYPERLINK "https://example.org/clay" </w:instrText></w:r>'
    text, properties, _ = imported(
        styled("Kiln log", "Title"),
        styled("Firing", "berschrift2"),
        paragraph(run("Ho", "<w:b/>"), run("t", "<w:b/>"), run(" at 10", '<w:b w:val="0"/>')).replace(
            "</w:p>", run("3", '<w:vertAlign w:val="superscript"/>') + "</w:p>"
        ),
        *(item("Load", 0), item("Shelves", 1), item("Wash", 2), paragraph("Wait."), item("Light", 0)),
        f"<w:tbl>{row('Cone', 'Heat')}<w:sdt>{row('6', '1222')}</w:sdt></w:tbl>",
        paragraph(
            f'<w:hyperlink r:id="hyperlink">{run("Kiln")}</w:hyperlink>',
            '<w:r><w:footnoteReference w:id="2"/></w:r>',
            *(" and ", mark("begin"), field, mark("separate"), "clay", mark("end")),
            f'<w:fldSimple w:instr="DATE">{run(" today")}</w:fldSimple>',
            '<w:r><w:commentReference w:id="2"/></w:r>',
        ),
        footnotes=f'<w:footnote w:id="2">{paragraph("Gas.")}</w:footnote>',
        comments=f'<w:comment w:id="2" w:author="Al">{paragraph("Sure?")}</w:comment>',
        header=paragraph("Draft only"),
        footer=paragraph("Page 1 of 2"),
    )
    assert properties["type"] == "reference"
    assert text.split("\n\n") == [
        *("# Kiln log", "## Firing", "**Hot** at 10<sup>3</sup>"),
        *("1. Load\n   - (a) Shelves\n     - Wash", "Wait.", "2. Light"),
        "| Cone | Heat |\n| --- | --- |\n| 6 | 1222 |",
        "[Kiln](https://example.org/kiln)[^1] and [clay](https://example.org/clay) today[^2]",
        *("---", "Page header – Draft only", "[^1]: Gas.", "[^2]: Comment by Al: Sure?"),
    ]


def test_tracked_changes_are_accepted_and_what_is_left_out_is_told(imported):
    box = f"<w:drawing><w:txbxContent>{paragraph('Boxed.')}</w:txbxContent></w:drawing>"
    text, _, note = imported(
        paragraph(
            *("Fire on ", "<w:del><w:r><w:delText>Monday</w:delText></w:r></w:del>"),
            f"<w:ins>{run('Friday')}</w:ins><w:moveFrom>{run('Old')}</w:moveFrom>",
            run("Unseen", "<w:vanish/>"),
            f"<w:r><w:Choice>{box}</w:Choice><w:Fallback>{box}</w:Fallback><w:drawing/></w:r>",
        )
    )
    assert text == "# a\n\nFire on Friday\n\nBoxed."
    assert note == "left out 1 tracked deletion, 1 hidden passage, 1 picture"


BREAK = "<w:r><w:br/></w:r>"
SAID = [("Sato, Mina", "0:03", "Is it hot?"), ("Ito, Ken", "1:02", "Yes, 2*3 hours.")]
TEAMS = [
    *map(paragraph, ["Kiln-20260305_010102-Meeting Recording", "March 4, 2026, 5:01PM", "47m 45s"]),
    paragraph(BREAK, run("Sato, Mina", "<w:b/>"), " started transcription"),
    *(
        paragraph("<w:r><w:drawing/></w:r>", BREAK, run(f"{name}   ", "<w:b/>"), time, BREAK, text)
        for name, time, text in SAID
    ),
    paragraph(BREAK, run("Sato, Mina", "<w:b/>"), " stopped transcription"),
]
OLD_TEAMS = [
    paragraph("4 March 2026"),
    *(paragraph(f"0:{time}.0 --> 0:{time}.900", BREAK, name, BREAK, text) for name, time, text in SAID),
]
MEET = [
    styled("Kiln (2026-03-04 17:01 GMT-8) - Transcript", "Heading1"),
    *(styled("Attendees", "Heading2"), paragraph("Sato, Mina; Ito, Ken; Ken's Presentation")),
    styled("Transcript", "Heading2"),
    *(
        styled(f"00:0{time}", "Heading3") + paragraph(run(f"{name}: ", "<w:b/>"), text)
        for name, time, text in SAID
    ),
    paragraph("Meeting ended after 00:47:45"),
]


@pytest.mark.parametrize("body", [TEAMS, OLD_TEAMS, MEET], ids=["Teams", "older Teams", "Meet"])
def test_a_transcript_saved_as_word(imported, body):
    text, properties, _ = imported(*body)
    assert (
        "**Sato, Mina** (00:00:03): Is it hot? ^t1\n\n**Ito, Ken** (00:01:02): Yes, 2\\*3 hours. ^t2" in text
    )
    assert (properties["type"], properties["date"]) == ("meeting-extract", "2026-03-04")
    assert properties["attendees"] == ["Sato, Mina", "Ito, Ken"]


def test_parts_that_no_relationship_names_are_found_in_their_usual_places(vault_of, tmp_path):
    note = '<w:r><w:footnoteReference w:id="1"/></w:r>'
    parts = {
        "document": f"<w:body>{paragraph('Hot.', note)}</w:body>",
        "footnotes": f'<w:footnote w:id="1">{paragraph("Gas.")}</w:footnote>',
    }
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        for kind, content in parts.items():
            archive.writestr(f"word/{kind}.xml", f"<w:{kind} {SPACES}>{content}</w:{kind}>")
    vault = vault_of({})
    vault.imports.run(tmp_path / "a.docx")
    assert (vault.root / "intake/a.md").read_text().endswith("Hot.[^1]\n\n[^1]: Gas.\n")


def test_nothing_in_it_runs_or_links(imported):
    link = f"""<w:fldSimple w:instr='HYPERLINK "javascript:x"'>{run("here")}</w:fldSimple>"""
    text, _, _ = imported(paragraph("&lt;% tp.x %> &lt;x-verbatim>&lt;img src=x> [[wabi]] ", link))
    assert not any(one in text for one in ("<%", "<img", "javascript")) and not parse(text.encode()).links


@pytest.mark.parametrize(
    ("body", "prolog", "cause"),
    [
        (" " * 2**21, "", "limit of 1 MB"),
        ("<w:p/>" * 2000, "", "1,000 tags"),
        (paragraph("&a;"), '<!DOCTYPE d [<!ENTITY a "b">]>', "DOCTYPE"),
        ("<w:p>", "", "not a Word document"),
        ("<w:p/>", "", "no text"),
    ],
    ids=["size", "tags", "entities", "broken", "empty"],
)
def test_bombs_and_damage_are_refused(imported, monkeypatch, body, prolog, cause):
    monkeypatch.setattr(word, "MAX_XML_MB", 1)
    monkeypatch.setattr(word, "MAX_TAGS", 1000)
    with pytest.raises(VaultError, match=cause):
        imported(body, prolog=prolog)


@pytest.mark.parametrize(("data", "cause"), [(b"\xd0\xcf\x11\xe0", "password"), (b"PK", "not a Word")])
def test_other_files_are_refused(vault_of, tmp_path, data, cause):
    (tmp_path / "a.docx").write_bytes(data)
    with pytest.raises(VaultError, match=cause):
        vault_of({}).imports.run(tmp_path / "a.docx")
