"""Importing captions, plain text, Markdown and mailboxes."""

import pytest
from support import git, write

from vaultkit.errors import VaultError
from vaultkit.features.imports.conversion.captions import read_captions
from vaultkit.markdown.dates import dates_in
from vaultkit.markdown.parse import parse
from vaultkit.markdown.turns import read_turns

ZOOM = """WEBVTT

1
00:00:03.120 --> 00:00:05.000
Mina Sato: The kiln is ready,

2
00:00:05.100 --> 00:00:07.000
Mina Sato: so: fire it.

3
00:01:02.000 --> 00:01:04.000
Zoë Ito: Tea & cake first.
"""
TEAMS = """WEBVTT

NOTE duration:"00:01:04"

STYLE
::cue { color: red }

3f2b8c1e-0d4a-4c6b-9a57-1b2c3d4e5f60/12-0
00:00:03.120 --> 00:00:05.000 align:start
<v Mina Sato>The kiln
is <i>ready</i>,</v>

3f2b8c1e-0d4a-4c6b-9a57-1b2c3d4e5f60/12-1
00:05.100 --> 00:07.000
<v.loud Mina Sato>so: fire it.</v>

last
00:01:02.000 --> 00:01:04.000
<v Zo&#235; Ito>Tea &amp; cake&nbsp;first.
"""
MEET = """1
00:00:03,120 --> 00:00:05,000
(Mina Sato)
The kiln is ready,
2
00:00:05,100 --> 00:00:07,000
(Mina Sato)
{\\an8}so: fire it.

3
00:01:02,000 --> 00:01:04,000

(Zoë Ito)
Tea & cake first.
"""
SAVED_CAPTIONS = """[Mina Sato] 00:00:03
The kiln is ready,

[Mina Sato] 00:00:05
so: fire it.

[Zoë Ito] 00:01:02
Tea & cake first.
"""
HEADED = "Mina Sato   0:03\nThe kiln is ready,\nso: fire it.\n\nZoë Ito   1:02\nTea & cake first.\n"
MARKED = "00:00:03\n\nMina Sato: The kiln is ready,\nso: fire it.\n00:01:02\nZoë Ito: Tea & cake first.\n"
TYPED = "- [00:00:03] **Mina Sato:** The kiln is ready, so: fire it.\n- [00:01:02] Zoë Ito: Tea & cake first."
TURNS = (
    "**Mina Sato** (00:00:03): The kiln is ready, so: fire it. ^t1\n\n"
    "**Zoë Ito** (00:01:02): Tea & cake first. ^t2\n"
)


@pytest.fixture
def vault(vault_of):
    return vault_of({".gitignore": "private/\n"})


@pytest.fixture
def imported(vault, tmp_path):
    def run(name, content):
        (item,) = vault.imports.run(write(tmp_path / "in", {name: content}) / name).items
        text = (vault.root / item.path).read_text()
        return item, text, parse(text.encode()).properties

    return run


def cues(*texts, step=2):
    stamps = [f"00:{at * step // 60:02}:{at * step % 60:02}.000" for at in range(len(texts) + 1)]
    return "WEBVTT\n\n" + "".join(
        f"{stamps[at]} --> {stamps[at + 1]}\n{one}\n\n" for at, one in enumerate(texts)
    )


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        *(("vtt", ZOOM), ("VTT", TEAMS), ("srt", MEET), ("txt", ZOOM), ("txt", SAVED_CAPTIONS)),
        *(("txt", HEADED), ("txt", MARKED), ("md", TYPED)),
        ("txt", "Mina Sato   0:03 The kiln is ready, so: fire it.\nZoë Ito   1:02 Tea & cake first."),
        ("md", TYPED.replace("- ", "-\xa0")),
        ("vtt", ZOOM.replace("\n", "\r\n").encode("utf-8-sig")),
        ("srt", MEET.replace("\n", "\r\n").encode("utf-16")),
        ("txt", HEADED.replace("\n", "\r").encode("cp1252")),
    ],
    ids=lambda value: value if len(value) < 4 else "",
)
def test_every_form_of_a_meeting_gives_the_same_draft(imported, extension, content):
    _, text, properties = imported(f"Kiln 2026-03-04.{extension}", content)
    assert text.endswith(f"# Kiln 2026-03-04\n\n{TURNS}")
    assert properties["type"] == "meeting-extract" and properties["attendees"] == ["Mina Sato", "Zoë Ito"]
    assert properties["date"] == properties["source_date"] == "2026-03-04"


@pytest.mark.parametrize(
    ("texts", "turns"),
    [
        (["<v A>One.</v> <v B>Two.</v>"], [("A", "One."), ("B", "Two.")]),
        (["<v A>Ken: hello.</v>"], [("A", "Ken: hello.")]),
        (["Al: One.", "Al: Two.", "Who?", "Bo: Me."], [("Al", "One. Two."), ("", "Who?"), ("Bo", "Me.")]),
        (["Al: We fire", "on Friday.", "Bo: Yes."], [("Al", "We fire on Friday."), ("Bo", "Yes.")]),
        (["Al: One.", "Two.", "Three.", ">> Four."], [("Al", "One. Two. Three."), ("", "Four.")]),
        (["Al: Yes.", "Al: Yes.", "al's phone: No."], [("Al", "Yes. Yes."), ("al's phone", "No.")]),
        (["[Music]", "It is this: wait.", "Note: hot."], [("", "[Music] It is this: wait. Note: hot.")]),
        (["- [Al] Hot?\n- [Bo Ek] Yes."], [("Al", "Hot?"), ("Bo Ek", "Yes.")]),
        (["Al: Hot?\nBo: Yes.", "Bo: Very."], [("Al", "Hot?"), ("Bo", "Yes. Very.")]),
        (["(Al)\nHot?\n-\n(Bo Ek)\nYes.", "()\nNo."], [("Al", "Hot?"), ("Bo Ek", "Yes."), ("", "No.")]),
        (["Al: It fell to\n- 5 degrees", "Al: 2026"], [("Al", "It fell to - 5 degrees 2026")]),
        (["佐藤：窯は", "佐藤：熱い。"], [("佐藤", "窯は熱い。")]),
        (
            [
                "the kiln is ready",
                "the kiln is ready\nso<00:00:03.000><c> fire it now</c>",
                "so fire it now\nok",
            ],
            [("", "the kiln is ready so fire it now ok")],
        ),
        (
            ["Al: The kiln is", "Al: The kiln is ready", "Bo: ready"],
            [("Al", "The kiln is ready"), ("Bo", "ready")],
        ),
        (["Al: We fire on Friday.", "Al: We fire on Friday."], [("Al", "We fire on Friday.")]),
    ],
)
def test_who_says_what(texts, turns):
    assert [turn[:2] for turn in read_captions(cues(*texts)).turns] == turns


def test_a_long_speech_is_split_between_cues_and_keeps_every_word():
    said = [f"Sentence number {number} is about the kiln." for number in range(200)]
    turns = read_captions(cues(*(f"<v Al>{one}" for one in said))).turns
    assert len(turns) == 4 and " ".join(turn.text for turn in turns) == " ".join(said)


def test_what_is_not_read_is_told(imported):
    item, text, properties = imported("a.vtt", TEAMS.replace("00:01:02.000", "00:0x:02.000"))
    assert "**Zoë Ito**: Tea & cake first. ^t2" in text and not {"date", "source_date"} & {*properties}
    assert all(words in item.note for words in ("1 NOTE comment", "time of 1 cue", "no date"))


@pytest.mark.parametrize(
    ("name", "days"),
    [
        ("GMT20260304-150000_Recording.transcript", ["2026-03-04"]),
        ("Kiln-20260304_150102-Meeting Recording", ["2026-03-04"]),
        ("abc-defg-hij (2026_03_04 15_00 GMT-7) - Transcript", ["2026-03-04"]),
        ("Sync 2 March 4th, 2026", ["2026-03-04"]),
        ("sync_4_Mar_2026", ["2026-03-04"]),
        ("sync 25.03.2026", ["2026-03-25"]),
        ("2026年3月4日 定例", ["2026-03-04"]),
        *((name, []) for name in ("03-04-2026", "March 2026", "call 81920260304", "2026-13-45", "Q1 2026")),
    ],
)
def test_dates_in_names(name, days):
    assert dates_in(name) == days


def test_the_day_is_the_meetings_own(imported):
    talk = "Al: We met on 2026-01-01.\nBo: Yes.\nAl: So.\nBo: No.\n"
    assert "date" not in imported("a.txt", f"Next meeting: 2026-05-05\n\n{talk}")[2]
    assert imported("2026-09-09.txt", f"Kiln\nDate: 4 March 2026\n\n{talk}")[2]["date"] == "2026-03-04"
    item, _, properties = imported(
        "2026-03-04 15.00.12 Kiln/meeting_saved_closed_caption.txt", SAVED_CAPTIONS
    )
    assert properties["date"] == "2026-03-04" and item.what.endswith("Kiln")


def test_minutes_keep_their_headings_tasks_code_and_ids(imported):
    rest = "## Actions\n\n- Ken: order clay\n- [ ] Sweep\n\n```\nMina: code\n```\n"
    minutes = (
        f"# Kiln\n\nAttendees: Mina Sato, Ken Ito and Ana\n\nMina: Hot?\nKen: Yes. ^t1\nMina: Good.\n\n{rest}"
    )
    _, text, properties = imported("notes.md", minutes)
    assert text.endswith(f"**Mina**: Hot? ^t2\n\n**Ken**: Yes. ^t1\n\n**Mina**: Good. ^t3\n\n{rest}")
    assert properties["attendees"] == ["Mina Sato", "Ken Ito", "Ana"] and text.count("# Kiln") == 1


@pytest.mark.parametrize(
    "text",
    [
        "Sencha: green.\nAssam: black.\nOolong: between.",
        "Lunch 12:30\nIn the hall.\n\nFiring 14:00\nIn the yard.",
        "09:00 Welcome\n09:30 Glazes\n10:30 Coffee",
        "12:00:01 INFO: up\n12:00:02 INFO: on\n12:00:03 ERROR: off",
        "Participants\n\nTwelve adults, aged 20 to 40, took part.",
        "Tea is a drink.\n\nNote: hot.\n\nNote: bitter.",
    ],
)
def test_other_text_is_a_reference_and_unchanged(imported, text):
    _, page, properties = imported("a.txt", text)
    assert properties["type"] == "reference" and page.endswith(f"\n\n{text}\n")


def test_markdown_keeps_its_properties_but_no_claim_to_trust(imported):
    own = "tags: [tea]\nAgent: me\nstatus: final\nsource_status: verified\ntype: recipe\nsee: '[[wabi]]'"
    _, text, properties = imported("a.md", f"---\n{own}\n---\n# Tea\n\n**Hot** [[wabi]].\n")
    wanted = {
        "tags": ["tea"],
        "agent": "import",
        "status": "draft",
        "type": "reference",
        "original_type": "recipe",
    }
    assert wanted.items() <= properties.items() and "source_status" not in properties
    assert properties["see"] == "[[wabi]]" and "**Hot** [[wabi]]." in text


def test_markdown_keeps_its_wikilinks_but_embeds_nothing(imported):
    item, text, _ = imported("a.md", "See [[wabi|it]], [[nothing yet]], ![[sabi]] and [this](sabi.md).\n")
    links = [(one.target, one.embed) for one in parse(text.encode()).links]
    assert links == [("wabi", False), ("nothing yet", False)] and "embeds" in item.note


def test_a_label_in_another_language_is_no_speaker(imported):
    talk = "田中花子：はい。\n佐藤健：はい。\n" * 2
    text = f"出席者: 田中花子、佐藤健\n\n{talk}決定事項: 窯を買う。\n"
    assert imported("a.txt", text)[2]["attendees"] == ["田中花子", "佐藤健"]


@pytest.mark.parametrize("own", ["sensitivity: confidential", "sensitivity: confidential\nbroken: [a"])
def test_confidential_markdown_stays_private(imported, own):
    item, text, _ = imported("a.md", f"---\n{own}\n---\nPay.\n")
    assert item.path.startswith("private/") and "confidential" in text


@pytest.mark.parametrize("extension", ["vtt", "txt", "md"])
def test_nothing_runs_links_or_leaks(vault, imported, extension):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    said = [
        "<% tp.x %> <script>x</script>",
        "![a](https://example.org/a.png) [[wabi]] `$= dv.x`",
        f"%% {token}",
    ]
    lines = [f"{name}: {one}" for one in said for name in ("Al", "Bo")]
    item, text, _ = imported(f"a.{extension}", cues(*lines) if extension == "vtt" else "\n".join(lines))
    page = parse(text.encode())
    assert not any(one in text for one in ("<%", "<script", "![a]", "`$=", token))
    assert bool(page.links) == (extension == "md")
    assert len(read_turns(text)) == len(page.blocks) == 6 and "[secret]" in item.note
    assert token not in git(vault.root, "log", "-p")


@pytest.mark.parametrize("form", ["Al: Hi.\nBo: Hi.\nAl: It is\n{}\nBo: Thanks.", "---\n{}\n---\nText."])
def test_a_named_secret_is_not_taken_for_a_speaker_or_a_property(imported, form):
    item, text, _ = imported("a.md", form.format("API_KEY: " + "q8Zr2LmX0vB7" + "nT4kWp9sYd3F"))
    assert "q8Zr2" not in text and item.note.count("[secret]") == 1


def test_a_copy_in_another_encoding_adds_nothing(imported):
    first = imported("a.vtt", ZOOM)[0]
    for name, content in {"b.vtt": ZOOM, "c.vtt": ZOOM.replace("\n", "\r\n").encode("utf-16")}.items():
        assert imported(name, content)[0][1:3] == ("known", first.path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vtt", "WEBVTT\n", "no cue"),
        ("a.srt", "<html>Sign in</html>", "no cue"),
        ("a.txt", " \n", "no text"),
        ("a.txt", b"\x89PNG\0\0", "not text"),
        ("a.md", "word " * 1_100_000, "5 MB"),
        ("a.mbox", "Dear all", "not a mailbox"),
    ],
    ids=lambda value: value[:8],
)
def test_bad_files_are_refused_with_their_cause(imported, name, content, cause):
    with pytest.raises(VaultError, match=cause):
        imported(name, content)


def mailbox(*mails):
    opening = "From a@example.org Wed Mar  4 09:30:00 2026\n"
    return "".join(
        f"{opening}{headers}\nDate: 4 Mar 2026 09:3{at} +0000\n\n{text}\n\n"
        for at, (headers, text) in enumerate(mails)
    )


@pytest.mark.parametrize("name", ["all.mbox", "Inbox", "Kiln.mbox/mbox"])
def test_a_mailbox_gives_a_draft_for_each_thread_and_then_only_what_is_new(vault, tmp_path, name):
    mails = [
        ("From: a@example.org\nSubject: Kiln\nMessage-ID: <1@x>", ">From Kyoto.\n\nFrom 9:30 on\nwe fire."),
        ("From: b@example.org\nSubject: Clay\nMessage-ID: <2@x>", "Ordered."),
        ("Subject: No sender", "Lost?"),
        ("From: b@example.org\nSubject: Re: Kiln\nIn-Reply-To: <1@x>", "Good."),
    ]

    def run(content):
        source = write(tmp_path / "in", {name: content.encode()}) / name.removesuffix("/mbox")
        return [(item.status, item.path) for item in vault.imports.run(source).items]

    assert run(mailbox(*mails[:3])) == [
        ("skipped", None),
        ("added", "intake/kiln.md"),
        ("added", "intake/clay.md"),
    ]
    assert run(mailbox(*mails).replace("\n", "\r\n"))[1:] == [
        ("known", "intake/clay.md"),
        ("extended", "intake/kiln.md"),
    ]
    said = [turn.text for turn in read_turns((vault.root / "intake/kiln.md").read_text())]
    assert said == ["From Kyoto.", "From 9:30 on\n> we fire.", "Good."]
