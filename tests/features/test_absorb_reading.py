"""What absorbing finds in a source. The sentences and their labels are model-written."""

from datetime import date

import pytest
from support import durable, page, write

from vaultkit import Vault
from vaultkit.evidence.claims import read_claims
from vaultkit.features.absorb.deadlines import due_day

PEOPLE = "Mina Sato, Mina Kondo, Ken Ito, Sam Lee, Sam Okafor, Will Hart, May Chen, Rosa Díaz, 佐藤花子"
PAGES = {
    **{f"atlas/people/{name}.md": durable(type="person") for name in PEOPLE.split(", ")},
    "atlas/organizations/Acme Kilns.md": durable(type="organization", aliases="[Acme]"),
    "atlas/organizations/Apple.md": durable(type="organization"),
    "atlas/concepts/anagama.md": durable(),
    "atlas/concepts/time.md": durable(),
    "atlas/concepts/York.md": durable(),
    "atlas/concepts/remote control.md": durable(),
    "atlas/concepts/pricing.md": durable(),
    "References/Noor Haddad.md": page("", type='["[[Authors]]"]', categories='["[[People]]"]'),
    "Team/Ola Berg.md": page("", type="colleague"),
    "People/Lena Park.md": "A potter.\n",
    "Notes/Ideas.md": "",
}
ATTENDEES = "[Mina Sato, Ken Ito, Will Hart, May Chen]"
MONDAY = date(2026, 3, 2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("absorb"), PAGES)


@pytest.fixture
def found(folder):
    def found(body, name="m.md", **properties):
        write(folder, {name: page(body, **{"date": MONDAY, "attendees": ATTENDEES} | properties)})
        with Vault.open(folder) as vault:
            result = vault.absorb(name)
        (folder / name).unlink()
        assert all(one.quote in body for one in result.entries)
        return result

    return found


def pages(result):
    return ", ".join(sorted({one.page.rpartition("/")[2][:-3] for one in result.entries}))


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("- Mina is moving to Kyoto.", "Mina Sato"),
        ("- Mina Kondo signed the lease.", "Mina Kondo"),
        ("- Mina Tanaka signed the lease.", ""),
        ("- Ken's bowls cracked in the anagama.", "Ken Ito, anagama"),
        ("- Dr. Ito confirmed the results.", "Ken Ito"),
        ("- Acme raised $4M.", "Acme Kilns"),
        ("- Rosa Diaz runs the shop.", "Rosa Díaz"),
        ("- Lena Park throws porcelain.", "Lena Park"),
        ("- [[Sam Lee|Sam]] fixed the burner.", "Sam Lee"),
        ("- Sam Lee visited. Sam fixed the burner.", "Sam Lee"),
        ("- Will built the shelves.", "Will Hart"),
        ("- May built the shelves.", "May Chen"),
        ("- The firing is in May, when we will have time.", ""),
        ("- Will the shelves hold, we wonder.", ""),
        ("- We ate an apple in New York and swapped ideas.", ""),
        ("- Ken: burner is fixed", "Ken Ito"),
        ("- Ken\n\t- fixed the burner", "Ken Ito"),
        ("## Ken\n\n- Fixed the burner", "Ken Ito"),
        ("- ~~Ken resigned. Mina resigned too.~~", ""),
        ("```\nKen resigned today.\n```\n\n%% Mina resigned today. %%", ""),
        ("- Did Ken resign?", ""),
        ("Absent: Sam Lee (travelling abroad)", ""),
        ("- 佐藤花子は京都の工房に移った。", "佐藤花子"),
        ("Mina Sato: I joined Acme last month.", "Acme Kilns, Mina Sato"),
        ("**Mina** (00:01:02): Right. I'm moving to Lisbon in June. ^t4", "Mina Sato"),
        ("Ken Ito: I finished the glaze tests on the new clay.", "Ken Ito"),
        ("Ken Ito: I've been rebuilding the chimney since January.", "Ken Ito"),
        ("Ken Ito: I'm the treasurer of the guild now.", "Ken Ito"),
        ("Ken Ito: We raised two million dollars.", "Ken Ito"),
        ("Ken Ito: I can't fire the big kiln until the permit arrives.", "Ken Ito"),
        ("Ken Ito: I have twelve years of experience with wood firing.", "Ken Ito"),
        ("Ken Ito: Mina designed the new kiln.", "Mina Sato"),
        ("Ken Ito: I think Acme charges too much for shelves.", "Acme Kilns"),
        ("Ken Ito: Acme is going to double its prices.", "Acme Kilns"),
        ("Ken Ito: Uh, Acme, um, wants a two-year contract.", "Acme Kilns"),
        ("Ken Ito: Sorry, the anagama cracked twelve big bowls.", "anagama"),
        ("Ken Ito: I think Acme is going to be late with the delivery again.", "Acme Kilns"),
        ("Ken Ito: so acme doubled their prices", "Acme Kilns"),
        ("Ken Ito: I just started at Acme.", "Acme Kilns, Ken Ito"),
        ("Ken Ito: i'm the treasurer of the guild now", "Ken Ito"),
        ("Ken Ito: The remote control needs bigger buttons.", "remote control"),
        ("Ken Ito: Ich bin im Januar zu Acme Kilns gewechselt.", "Acme Kilns, Ken Ito"),
        ("Ken Ito: Well , most users find remote controls ugly .", "remote control"),
        ("- Pricing is too low for the large bowls.", "pricing"),
        ("- Mina is on holiday from 3 to 17 April.", "Mina Sato"),
        ("- Ken is now CFO of Acme.", "Acme Kilns, Ken Ito"),
        ("- 佐藤花子はAcme Kilnsと契約した。", "Acme Kilns, 佐藤花子"),
        ("出席者: 佐藤花子\n\n決定事項: 新しい窯を買う。", ""),
        ("Ken Ito: I had a great time at the beach with the kids. I watched the match yesterday.", ""),
        ("Ken Ito: The weather at Acme is awful. I'll let Mina start. Mina is right.", ""),
        ("- Ken shared his screen. Mina brought cake.", ""),
        ("- Ken opened the meeting. Mina took notes. Ken will join late. Mina nodded.", ""),
        ("Ken: I made pancakes this morning. I have a hard stop at noon. I'll call it a day.", ""),
        ("Ken Ito: Mina, the chimney needs bricks.", ""),
        ("Ken Ito: Thanks Mina, good morning everyone. How was your weekend, Will?", ""),
        ("Ken Ito: Sorry I'm late, I was stuck in traffic. I can't hear you. I'm sharing my screen.", ""),
        ("Ken Ito: I agree with Mina. I think so. I don't know. I won't do that again.", ""),
        ("Ken Ito: I'm doing well. I had a lovely weekend. I need to leave soon. I have to run.", ""),
        ("Ken Ito: Over to you Mina. Go ahead Will. Good point Mina.", ""),
        ("- Chatted with Ken about the weather. Mina said hi. Will was late.", ""),
    ],
)
def test_a_sentence_goes_to_the_pages_that_it_speaks_of(found, said, meant):
    result = found(f"{said}\n")
    assert (pages(result), result.questions, result.drafts[bool("Tanaka" in said) :]) == (meant, [], [])


@pytest.mark.parametrize(
    ("attendees", "name", "choices"),
    [
        ("[Ken Ito]", "Sam", ["Sam Lee", "Sam Okafor"]),
        ("[Sam]", "Sam", ["Sam Lee", "Sam Okafor"]),
        ("[Mina Sato, Mina Kondo]", "Mina", ["Mina Kondo", "Mina Sato"]),
        ("[Mina Sato]", "Ken", ["Ken Ito"]),
    ],
)
def test_a_name_in_doubt_is_asked_about(found, attendees, name, choices):
    result = found(f"- {name} fixed the burner.\n", attendees=attendees)
    assert not result.entries
    assert [(one.name, sorted(one.pages)) for one in result.questions] == [
        (name, [f"atlas/people/{one}.md" for one in choices])
    ]


@pytest.mark.parametrize(
    "listed",
    [
        "Attendees: Mina Sato, Ken Ito",
        "**Present:** Ken, [[Mina Sato]] (chair) and Will",
        "Date: 2 March 2026\nParticipants: Ken Ito; Mina Sato <mina@example.org>",
        "## Attendees\n\n- Ken Ito\n- Mina Sato - glazes\n\n## Notes",
        "Attendees:\n- [Mina](atlas/people/Mina%20Sato.md)\n\nNotes:",
        "## Attendees\n\nKen Ito, Mina Sato\n\n## Notes",
        "- Attendees: Ken Ito, Mina Sato",
    ],
)
def test_attendees_are_read_from_the_text_too(found, listed):
    result = found(f"{listed}\n\n- Mina fixed the burner.\n", attendees=None)
    assert [(one.page, one.quote) for one in result.entries] == [
        ("atlas/people/Mina Sato.md", "Mina fixed the burner.")
    ]


@pytest.mark.parametrize(
    ("name", "opening", "properties"),
    [
        ("2026-03-02 sync.md", "", {"created": "2026-04-01"}),
        ("m.md", "# Sync, March 2, 2026", {}),
        ("m.md", "**Date:** Monday 2 March 2026, 10:00", {}),
        ("m.md", "", {"source_date": "2 Mar 2026"}),
        ("m.md", "", {"Date": '"[[2026-03-02]]"'}),
    ],
)
def test_the_date_is_the_sources(found, name, opening, properties):
    result = found(f"{opening}\n\n- Ken fixed the burner.\n", name, date=None, **properties)
    assert [one.date for one in result.entries] == ["2026-03-02"] and not result.notes


@pytest.mark.parametrize("attendees", ["[Ola Berg]", '["[[Ola Berg|O]]"]', "\n  - [[Ola Berg]]"])
def test_an_attendee_is_a_person_whatever_the_pages_type(found, attendees):
    result = found("- Ola will paint the studio. She is the treasurer.\n", attendees=attendees)
    assert [one.owner for one in result.tasks] == ["Ola Berg"] and len(result.entries) == 2


def test_without_a_date_no_due_day_is_guessed(found):
    result = found("- Ken will send the plan by Friday.\n", date=None)
    assert [one.due for one in result.tasks] == [None] and "states no date" in result.notes[0]


@pytest.mark.parametrize(
    ("said", "tasks"),
    [
        ("- Ken will send the plan by Friday.", [("Ken Ito", "03-06")]),
        ("- Ken to book the hall", [("Ken Ito", None)]),
        ("- Ken said he would order the cones tomorrow.", [("Ken Ito", "03-03")]),
        ("- Ken and Mina will draft the plan by 2026-04-01.", [("Ken Ito", "04-01")]),
        ("- Ken: will fix the door this week", [("Ken Ito", "03-06")]),
        ("- Tomas will send a quote by Thursday.", [("Tomas", "03-05")]),
        (
            "- Ken will send the plan by Friday, and Mina will book the hall by Tuesday.",
            [("Ken Ito", "03-06"), ("Mina Sato", "03-03")],
        ),
        ("Action: Mina to call the roofer by March 20", [("Mina Sato", "03-20")]),
        ("- Ken committed to delivering the shelves by March 13th.", [("Ken Ito", "03-13")]),
        ("TODO: buy cones", [(None, None)]),
        ("## Action items\n\n- Call the roofer (Ken). It leaks.\n- None", [("Ken Ito", None)]),
        ("**Next steps**\n- @Mina order cones, due 9 March", [("Mina Sato", "03-09")]),
        ("## Action items\n\n### Ken\n\n- Call the roofer", [("Ken Ito", None)]),
        (
            "## Actions\n\n| Task | Owner | Due |\n|---|---|---|\n| Call the roofer | Ken | Friday |",
            [("Ken Ito", "03-06")],
        ),
        ("- [ ] Ken: call the roofer 📅 2026-03-09\n- [x] Mina: order cones", [("Ken Ito", "03-09")]),
        ("Mina: I'll have the numbers ready by Wednesday.", [("Mina Sato", "03-04")]),
        ("Mina: Sure, I'll email the supplier about the clay.", [("Mina Sato", None)]),
        ("Mina: I will get the quote from the roofer next week.", [("Mina Sato", "03-13")]),
        ("Mina: Can you review the lease by Friday?\nKen: Will do.", [("Ken Ito", "03-06")]),
        ("Mina: Can you review the lease by Friday?\nKen: No, I'm away.", []),
        (
            "Mina: I'll send the plan by Friday.\n\n## Action items\n\n- Mina to send the plan by Friday",
            [("Mina Sato", "03-06")],
        ),
        ("- Ken said he'd send the quote by Friday.", [("Ken Ito", "03-06")]),
        ("- Ken will paint the studio.", [("Ken Ito", None)]),
        ("- Ken will check if Acme has stock by Friday.", [("Ken Ito", "03-06")]),
        ("- Ken must renew the insurance by 1 April.", [("Ken Ito", "04-01")]),
        ("- Noor Haddad will send the quote by 15 March.", [("Noor Haddad", "03-15")]),
        ("Action (Ken): send the deck by Friday", [("Ken Ito", "03-06")]),
        ("AI: Ken - share the drawings by 3/20", [("Ken Ito", "03-20")]),
        (
            "| Owner | Action | Due |\n|---|---|---|\n| Ken | Call the roofer | Friday |",
            [("Ken Ito", "03-06")],
        ),
        ("## Aufgaben\n\n- Ken: Angebot schicken bis 15.03.2026", [("Ken Ito", "03-15")]),
        ("Mina: Um, I'll, uh, send the plan by Friday so you could read it.", [("Mina Sato", "03-06")]),
        ("Mina: Ken, please send the contract by Friday.", [("Ken Ito", "03-06")]),
        ("- Mina will turn 40 in June. Mina will move to Kyoto. Ken will love the new glaze.", []),
        ("Mina: I'll take that as a yes. I'll bring the slides up. I'll talk to you tomorrow.", []),
        ("Mina: I'll share my screen. I'll be right back. I'll see you on Friday. I'll start.", []),
        ("Mina: If it rains I'll call the roofer. I won't send it. I will not order cones by Friday.", []),
        ("- Ken will join Acme in May. Mina will be away on Friday. It will rain by Friday.", []),
        ("- The patch by Ken will fix broken links.", []),
        ("| Action | Key |\n|---|---|\n| Jump to the start | Home |", []),
        ("- We asked about moving Ken to lead the class.", []),
    ],
)
def test_commitments_keep_their_owner_and_day(found, said, tasks):
    result = found(f"{said}\n")
    assert [(one.owner, one.due and one.due[5:]) for one in result.tasks] == tasks


@pytest.mark.parametrize(
    ("words", "due"),
    [
        ("by Friday", "2026-03-06"),
        ("by Monday", "2026-03-09"),
        ("by next Monday", "2026-03-09"),
        ("by Friday next week", "2026-03-13"),
        ("by Friday, March 13", "2026-03-13"),
        ("by EOD", "2026-03-02"),
        ("by the end of the week", "2026-03-06"),
        ("by the end of April", "2026-04-30"),
        ("by the 15th", "2026-03-15"),
        ("by 10 January", "2027-01-10"),
        ("in two weeks", "2026-03-16"),
        ("(due Thu)", "2026-03-05"),
        ("of Tuesday's call by Thursday", "2026-03-05"),
        ("from last Friday", None),
        ("from 20 February", None),
        ("that sat in the sun", None),
        ("by 3/20", "2026-03-20"),
        ("by 3/4", None),
        ("by hand", None),
    ],
)
def test_a_due_day_counts_from_the_meeting(words, due):
    assert due_day(f"Send the notes {words}.", MONDAY) == (due and date.fromisoformat(due))


@pytest.mark.parametrize(
    ("said", "count"),
    [
        ("- We decided to fire twice a month.", 1),
        ("- Decision: no more celadon", 1),
        ("- Agreed to postpone the show.", 1),
        ("## Decisions\n\n- No more celadon\n- Fire twice a month\n\n## Other\n\n- The door sticks", 2),
        ("Ken: OK, let's go with the gas kiln.", 1),
        ("Ken: So we've agreed on the blue glaze.", 1),
        (
            "Ken: Have we decided on the glaze? We haven't decided on the glaze. If we decided so, fine.",
            0,
        ),
        ("Ken: Agreed. We decided to get lunch.", 0),
        ("Decisions: none", 0),
        ("- We decided to move the launch party to the weekend.", 1),
        ("Decision - use gas", 1),
        ("Beschluss: Wir kaufen einen Ofen.\n\n決定事項: 新しい窯を買う。", 2),
    ],
)
def test_decisions_are_told_from_talk_of_deciding(found, said, count):
    assert len(found(f"{said}\n").decisions) == count


@pytest.mark.parametrize(
    ("said", "drafts"),
    [
        (
            "- Met Tomas Berg from Hollowell about shelves.",
            {"Tomas Berg": "person", "Hollowell": "organization"},
        ),
        ("- Priya Raman is our new accountant.", {"Priya Raman": "person"}),
        ("- Mina introduced Jonas Weber, who fires salt kilns.", {"Jonas Weber": "person"}),
        ("- Ken ordered clay from Northfield Supply.", {"Northfield Supply": "organization"}),
        (
            "- Dana Whitfield (Northwind) proposed a pilot.",
            {"Dana Whitfield": "person", "Northwind": "organization"},
        ),
        ("- Ken is head of design at Brightlane.", {"Brightlane": "organization"}),
        ("- Ken is the new CTO of Initech.", {"Initech": "organization"}),
        ("- Oskar Nyberg moved to Kyoto.", {"Oskar Nyberg": "person"}),
        ("- Ken now works at Globex.", {"Globex": "organization"}),
        ("- Acme Kilns Inc raised prices. Mina Satou said so.", {}),
        ("- The Spring Show will open in San Francisco. Next Steps are clear. Ken works at Home.", {}),
        ("Speaker 1: I joined Acme.\nProject Manager: I joined Acme too.", {}),
        ("Priya Raman: Morning!", {"Priya Raman": "person"}),
        ("Kiln Status: fine\nOpen Questions: none\nBudget Review: later", {}),
    ],
)
def test_only_a_clear_name_without_a_page_is_offered_as_a_draft(found, said, drafts):
    assert {one.name: one.type for one in found(f"{said}\n").drafts} == drafts


def test_unedited_speech_gives_only_news(found):
    said = "Ken: I always keep a mouse beside the laptop.\nKen: I joined Acme.\n"
    assert len(found(said).entries) == 3
    assert {one.quote for one in found(said + "Mina: Um, right.\n" * 11).entries} == {"I joined Acme."}


def test_notes_are_quoted_more_fully_than_talk(found):
    assert len(found("".join(f"- Ken sold {n} bowls.\n" for n in range(12))).entries) == 10
    assert len(found("".join(f"Ken: I sold {n} bowls.\n" for n in range(12))).entries) == 5


def test_a_quotation_in_japanese_is_one_claim():
    assert [one.text for one in read_claims("“佐藤花子は京都に移った。”".encode())] == [
        "“佐藤花子は京都に移った。”"
    ]


def test_a_clip_gives_entries_but_no_task_and_no_guess(found):
    body = "Acme Kilns opened a plant. Ken will send the plan by Friday. We decided to expand abroad.\n"
    result = found(body, attendees=None, source="https://example.org/news")
    assert (pages(result), result.tasks, result.decisions, result.questions) == ("Acme Kilns", [], [], [])
