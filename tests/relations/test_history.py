"""Facts that change, the vault's own relations, and who may see them, as `vault links` shows it."""

import json
from pathlib import Path

import pytest
from quality.relations import walk
from support import SECRET, durable, page, vault, write

from vaultkit import Vault, VaultError
from vaultkit.relations import cache, graph

FIRMS = {f"{name}.md": page("", type="organization") for name in ("Acme", "Globex", "Initech")}


def person(summary, *entries):
    timeline = "".join(f"- **{entry.replace(' ', '** | ', 1)}\n" for entry in entries)
    return page(f"{summary}\n\n---\n\n## Timeline\n\n{timeline}", type="person")


def told(found):
    return sorted(f"{one.relation} {Path(one.object).stem} {one.when}".strip() for one in found)


@pytest.mark.parametrize(
    ("summary", "entries", "relations"),
    [
        (
            "",
            ["2024-02-01 Joined [[Globex]].", "2019 Joined [[Acme]]."],
            ["works_at Acme 2019 to 2024-02-01", "works_at Globex since 2024-02-01"],
        ),
        (
            "Works at [[Acme]].",
            ["2024-02 Joined [[Globex]]."],
            ["works_at Acme until 2024-02", "works_at Globex since 2024-02"],
        ),
        (
            "Works at [[Acme]].",
            ["2019 Joined [[Acme]].", "2022 Left [[Acme]]."],
            ["works_at Acme 2019 to 2022"],
        ),
        (
            "",
            ["2019 Joined [[Acme]].", "2020 Left Acme.", "2023 Rejoined Acme."],
            ["works_at Acme 2019 to 2020", "works_at Acme since 2023"],
        ),
        (
            "",
            ["2019 Joined [[Acme]].", "2021 Also works at [[Globex]].", "2022 Advises [[Initech]]."],
            ["advises Initech since 2022", "works_at Acme since 2019", "works_at Globex since 2021"],
        ),
        (
            "",
            ["2019 Invested in [[Acme]].", "2021 Invested in [[Globex]]."],
            ["invested_in Acme since 2019", "invested_in Globex since 2021"],
        ),
        (
            "",
            ["2019 Founded [[Acme]].", "2021 Left [[Acme]]."],
            ["founded Acme since 2019", "works_at Acme until 2021"],
        ),
        (
            "Works at [[Globex]].",
            ["2019 Joined [[Acme]].", "2022 Joined [[Globex]]."],
            ["works_at Acme 2019 to 2022", "works_at Globex since 2022"],
        ),
        (
            "Works at [[Globex]].",
            ["2019 Joined [[Acme]].", "2022 Left [[Acme]]."],
            ["works_at Acme 2019 to 2022", "works_at Globex"],
        ),
        ("Works at [[Acme]].", ["2021 Hopes to join [[Globex]]."], ["works_at Acme"]),
        (
            "Works at [[Acme]].",
            ["2021 Once worked at [[Globex]]."],
            ["works_at Acme", "works_at Globex ended"],
        ),
        (
            "Works at [[Acme]].",
            ["2021 Joined [[Hooli]]."],
            ["works_at Acme until 2021", "works_at Hooli since 2021"],
        ),
        ("Works at [[Acme]].", ["2021 Joined [[Book club]]."], ["works_at Acme"]),
        (
            "",
            ["2019 Joined [[Acme]].", "2021 Left [[Acme]] for [[Globex]]."],
            ["works_at Acme 2019 to 2021", "works_at Globex since 2021"],
        ),
    ],
)
def test_a_newer_fact_supersedes_an_older_one(tmp_path, summary, entries, relations):
    with Vault.open(write(tmp_path, FIRMS | {"Mina.md": person(summary, *entries)})) as opened:
        assert told(opened.relations("Mina")) == told(opened.relations()) == relations


def test_a_job_that_starts_in_the_future_ends_nothing_yet(tmp_path):
    files = FIRMS | {"Mina.md": person("Works at [[Acme]].", "2150-01-01 Joins [[Globex]].")}
    with Vault.open(write(tmp_path, files)) as opened:
        assert [one.object for one in opened.relations("Mina") if one.current] == ["Acme.md"]


def test_every_page_sees_what_another_page_ended(tmp_path):
    files = FIRMS | {
        "Mina.md": person(""),
        "Acme.md": page("- [[Mina]] (CTO)", type="organization"),
        "2024-02-01.md": "[[Mina]] joined [[Globex]] today.",
    }
    with Vault.open(write(tmp_path, files)) as opened:
        (job,) = opened.relations("Acme")
        assert told(opened.relations("2024-02-01")) == [
            "works_at Acme until 2024-02-01",
            "works_at Globex since 2024-02-01",
        ]
    assert [fact.path for fact in job.facts] == ["Acme.md", "2024-02-01.md"]


def test_a_shared_first_name_means_who_was_at_the_meeting(tmp_path):
    entry = "2025-03-04 Bo Chen: “Mina advises Acme now.” [Source: [[Call]]]"
    files = {
        "Acme.md": person("", entry).replace("person", "organization"),
        "Mina Sato.md": person(""),
        "Mina Park.md": person(""),
        "Call.md": page("", type="meeting"),
    }
    with Vault.open(write(tmp_path, files)) as opened:
        assert opened.relations("Acme") == []
        write(tmp_path, {"Mina Sato.md": person("", entry)})
        assert [one.subject for one in opened.relations("Acme")] == ["Mina Sato.md"]


def test_set_fact_keeps_a_propertys_history(vault_of):
    opened = vault_of({f"atlas/people/{name}.md": durable(type="person") for name in ("mina", "bo", "jo")})
    for value, day in (("[[bo]]", "2020-01-01"), ("[[jo]]", "2023-01-01")):
        with opened.writer.transaction("Set a fact") as transaction:
            transaction.set_fact("mina", "manager", value, day, [{"url": "https://example.org/chart"}])
    assert told(opened.relations("mina")) == [
        "manager bo 2020-01-01 to 2023-01-01",
        "manager jo since 2023-01-01",
    ]
    assert walk(opened._manager, "Who was Mina's manager in 2021?").pages == ["atlas/people/bo.md"]


def test_the_command_answers_for_a_past_day(tmp_path):
    write(
        tmp_path,
        FIRMS | {"Mina.md": person("", "2019-04-01 Joined [[Acme]].", "2024-02-01 Joined [[Globex]].")},
    )

    def objects(*options):
        return [
            one["object"]
            for one in json.loads(vault(tmp_path, "links", "Mina", *options, "--json").stdout)["relations"]
        ]

    assert objects() == ["Acme.md", "Globex.md"]
    assert objects("--as-of", "2024-01-31") == objects("--as-of", "2023") == ["Acme.md"]
    assert objects("--as-of", "2024-02-01") == ["Globex.md"]
    assert objects("--as-of", "2001") == []
    refused = vault(tmp_path, "links", "Mina", "--as-of", "soon")
    assert (refused.returncode, "is not a date" in refused.stderr) == (2, True)


def test_the_owner_adds_a_relation(tmp_path):
    files = {
        "vault.yaml": "relations:\n  lives in:\n"
        "    {verbs: [moved to], roles: [resident], inverse: [is home to], exclusive: yes}",
        "Mina.md": person("Lives in [[Lisbon]].", "2024 Moved to [[Kyoto]]."),
        "Bo.md": person("A resident of [[Kyoto]]. He doesn't live in [[Lisbon]]."),
        "Jo.md": person(""),
        "Lisbon.md": "Lisbon is home to [[Jo]].",
        "Kyoto.md": "",
    }
    with Vault.open(write(tmp_path, files)) as opened:
        assert told(opened.relations("Mina")) == ["lives_in Kyoto since 2024", "lives_in Lisbon until 2024"]
        for question, pages in {
            "Who lives in Kyoto?": ["Bo.md", "Mina.md"],
            "Lisbon's residents": ["Jo.md"],
            "Where did Mina live in 2023?": ["Lisbon.md"],
        }.items():
            assert walk(opened._manager, question).pages == pages


@pytest.mark.parametrize(
    ("settings", "relation"),
    [
        ("relations: [tutors]", "tutors"),
        ("relations:\n  tutors:", "tutors"),
        ("relations: {teaches: [tutors, '(.*']}", "teaches"),
        ("relations: {advises: tutors}", "advises"),
    ],
)
def test_a_relation_needs_only_a_name_or_a_verb(tmp_path, settings, relation):
    files = {"vault.yaml": settings, "Mina.md": person("She is tutoring [[Bo]]."), "Bo.md": person("")}
    with Vault.open(write(tmp_path, files)) as opened:
        assert told(opened.relations("Bo")) == [f"{relation} Bo"]
        assert walk(opened._manager, "Who tutors Bo?").pages == ["Mina.md"]


def test_a_misspelt_setting_is_named(tmp_path):
    with pytest.raises(VaultError, match="did you mean verbs"), Vault.open(tmp_path) as opened:
        write(tmp_path, {"vault.yaml": "relations: {tutors: {verb: coaches}}"})
        opened.relations()


def test_an_agent_and_the_report_get_nothing_from_or_about_a_private_page(tmp_path):
    files = FIRMS | {
        "Mina.md": person(f"Works at [[Acme]], key {SECRET}. Advises [[Globex]] and [[Stealthco]]."),
        "private/Stealthco.md": page("Founded by [[Mina]].", type="organization"),
        "private/2024-02-01.md": "[[Mina]] left [[Acme]].",
        "Hush Person.md": page("Works at [[Acme]].", type="person", sensitivity="confidential"),
    }
    with Vault.open(write(tmp_path / "vault", files)) as opened:
        assert len(opened.relations("Mina")) == 4
        assert told(opened.relations("Mina", agent="scout")) == ["advises Globex", "works_at Acme"]
        assert walk(opened._manager, "Who works at Acme?", "scout").pages == ["Mina.md"]
        for question in ("Who founded Stealthco?", "Where does Hush work?"):
            assert walk(opened._manager, question).pages
            assert walk(opened._manager, question, "scout") is None
        seen = str(opened.relations(agent="scout")) + Path(opened.overview.report().file).read_text("utf-8")
    assert '["Mina.md","works_at","Acme.md",""' in seen
    assert not [word for word in ("Stealthco", "Hush", "2024-02-01", SECRET) if word in seen]


def test_a_page_is_split_into_sentences_once_for_each_version(tmp_path, monkeypatch):
    read, split = [], cache.read_paragraphs
    monkeypatch.setattr(cache, "read_paragraphs", lambda data: read.append(data) or split(data))
    with Vault.open(
        write(tmp_path, {"Mina.md": "Works at [[Acme]].", "Other.md": "Works at [[Globex]]."})
    ) as opened:
        assert opened.relations("Mina") == opened.relations("Mina")
        assert read == [b"Works at [[Acme]]."]
        write(tmp_path, {"Mina.md": "Advises [[Acme]]."})
        opened._manager.storage.index.file.with_suffix(".relations").write_bytes(b"damaged" * 100)
        assert told(opened.relations("Mina")) == ["advises Acme"]


def test_narrowing_a_long_page_changes_no_relation(tmp_path, monkeypatch):
    notes = (
        "**Mina** (00:01): Hello.\n\n**Mina** (00:02): Again.\n\nBo does not\nwork at [[Acme]].\n\n"
        "```\n\n[[Bo]] advises [[Acme]]\n\n```\n\nIts founders:\n\n- [[Jo]]\n- Others\n\n"
        "[[Bo]] backs [[Acme]]."
    )
    files = (
        FIRMS
        | {"Call.md": page(notes, type="meeting")}
        | {f"{name}.md": person("") for name in ("Mina", "Bo", "Jo")}
    )
    with Vault.open(write(tmp_path, files)) as opened:
        whole = [opened.relations(name) for name in ("Call", "Acme", None)]
        monkeypatch.setattr(graph, "LONG_MEETING", 0)
        assert [opened.relations(name) for name in ("Call", "Acme", None)] == whole
    assert told(whole[0]) == ["attended Call", "invested_in Acme"]
