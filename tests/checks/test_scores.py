from datetime import date, timedelta

import pytest
from support import durable, page

from vaultkit.checks.scores import RUBRICS
from vaultkit.markdown.parse import parse

FACT = "She fires her bowls with pine wood"
WEB = "[Source: [example.org, 2026-02-26](https://example.org/a)]"
SUMMARY = "Aiko is a potter in Hagi who is known for {} tea bowls with a crackled white glaze."
ENTRY = f"\n---\n\n## Timeline\n\n- **2026-02-26** | Opened her own kiln. {WEB}\n"


def ago(days):
    return date.today() - timedelta(days)


def person(body=f"{FACT}. {WEB}\n{ENTRY}", **properties):
    usual = {"type": "person", "role": "potter", "organization": "Hagi kiln", "last_verified": ago(90)}
    return durable(body, **usual | properties)


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# A\n\n{FACT}.\n", (1, 0, 3, 0)),
        (f"{FACT}. {WEB}\n\n{FACT} too. {WEB}\n", (2, 2, 0, 1)),
        (f"{FACT}.\n\n{WEB}\n\n## B\n\n{FACT}.\n", (2, 1, 7, 1)),
        (f"{FACT}. [Source: trust me]\n", (1, 0, 1, 0)),
        (f"{FACT} (Quill 2019, 12).\n", (1, 1, 0, 0)),
        (f"{FACT}.\n\n[Source: via meeting, 2026-02-26]\n", (1, 0, 1, 0)),
        (f"{FACT}.\n\n[Source: [via example.org](https://example.org/a)]\n", (1, 0, 1, 0)),
        (f"{FACT}. [Source: [example.org](https://example.org/a), unverified]\n", (1, 0, 1, 0)),
        (f"{FACT}. [Source: via meeting] [Source: viaduct, https://example.org/a]\n", (1, 1, 0, 1)),
        (f"{FACT}.[^1]\n\n[^1]: https://example.org/a\n", (1, 1, 0, 1)),
        (f"<!-- vault:x -->\n{FACT}. {WEB}\n<!-- /vault:x -->\n", (0, 0, 0, 0)),
    ],
)
def test_claims_traced_claims_the_first_untraced_line_and_urls(text, expected, eol):
    assert parse(text.replace("\n", eol).encode()).evidence[:4] == expected


def test_only_open_tasks_in_the_pages_own_text_count():
    text = (
        "- [ ] one\n\t- [ ] two\n- [x] done\n- [ ] \n\n1. [ ] three\n\n> - [ ] four\n\n```\n- [ ] code\n```\n"
        "%%\n- [ ] comment\n%%\n\n<!--\n- [ ] html\n-->\n\n<!-- vault:x -->\n- [ ] made\n<!-- /vault:x -->\n"
    )
    assert [box.text for box in parse(text.encode()).tasks] == ["one", "two", "three", "four"]


@pytest.mark.parametrize(
    ("blocks", "repeats"),
    [
        ([SUMMARY.format(word) for word in ("plain", "rough", "small")], 2),
        ([f"- **2026-02-0{day}** | {SUMMARY.format('her')}" for day in (1, 2, 3)], 2),
        (
            [
                f"愛子は萩の陶芸家で、白い釉薬の{word}茶碗を作り、松の薪で窯を焚くことで知られる。"
                for word in "小大"
            ],
            1,
        ),
        ([SUMMARY.format("plain"), "Aiko is a teacher as well, and takes two apprentices every spring."], 0),
    ],
)
def test_near_repeats_are_repeats(blocks, repeats):
    assert parse("\n\n".join(blocks).encode()).evidence.repeats == repeats


@pytest.mark.parametrize("kind", RUBRICS)
def test_a_rubric_adds_up_to_one(kind):
    assert sum(RUBRICS[kind].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 1),
        ({"atlas/aiko.md": person(role=None, organization=None)}, 0.8),
        ({"atlas/aiko.md": person(f"{FACT}. [Source: meeting]\n{ENTRY}")}, 0.925),
        ({"atlas/aiko.md": person(f"{FACT}. {WEB}\n")}, 0.85),
        (
            {
                "atlas/aiko.md": person(
                    f"{FACT}. {WEB}\n\nShe teaches in town.\n\nShe is left-handed.\n{ENTRY}"
                )
            },
            0.925,
        ),
        ({"atlas/aiko.md": person(last_verified=ago(91))}, 0.9),
        ({"atlas/hagi.md": durable("<!-- vault:x -->\n[[aiko]]\n<!-- /vault:x -->\n")}, 0.9),
        ({"atlas/hagi.md": durable("[[aiko]]\n", sensitivity="restricted")}, 0.9),
    ],
)
def test_a_person_loses_the_weight_of_what_is_lacking(vault_of, files, expected):
    vault = vault_of({"atlas/aiko.md": person(), "atlas/hagi.md": durable("[[aiko]]\n"), **files})
    assert vault.lifecycle.score("aiko").completeness == pytest.approx(expected, abs=0.0051)


def test_a_long_page_of_repeated_summaries_scores_low_however_well_it_is_cited(vault_of):
    text = "".join(f"{SUMMARY.format(letter * 4)} {WEB}\n\n" for letter in "abcdefghij")
    assert vault_of({"atlas/aiko.md": person(text + ENTRY)}).lifecycle.score("aiko").completeness <= 0.2


@pytest.mark.parametrize(("status", "traced"), [(None, 1), ("unverified", 0)])
def test_a_references_url_traces_it_once_checked(vault_of, status, traced):
    clip = durable(f"{FACT}.\n", type="reference", source_url="https://example.org", source_status=status)
    evidence = vault_of({"atlas/clip.md": clip}).lifecycle.score("clip").evidence
    assert (evidence.traced, evidence.urls) == (traced, traced)


@pytest.mark.parametrize(
    ("kind", "verified", "expected"),
    [
        ("person", ago(0), 1),
        ("Person", f'"{ago(180)}"', 0.5),
        ("person", f"{ago(360):%d %B %Y}", 0.25),
        ("concept", ago(10), 0.5),
        ("glaze", ago(365), 0.5),
        ("person", ago(-1), 1),
        ("person", ago(-400), None),
        ("person", "soon", None),
        ("person", None, None),
    ],
)
def test_confidence_halves_with_each_half_life(vault_of, kind, verified, expected):
    settings = "format: 1\nhalf_lives: {concept: 10}\n"
    vault = vault_of({"vault.yaml": settings, "a.md": page(f"{FACT}.\n", type=kind, last_verified=verified)})
    assert vault.lifecycle.score("a").confidence == expected
    assert vault.search("pine")[0].confidence == expected
    assert ("[confidence" in str(vault.context("pine"))) == (expected is not None)
    assert vault.context("pine", light=True).pages[0].confidence == expected


def test_list_and_show_use_todays_scores(vault_of):
    vault = vault_of({"atlas/aiko.md": person(completeness=0.1), "atlas/b.md": durable(completeness=1)})
    assert [one.path for one in vault.pages(where="completeness < 0.5")] == ["atlas/b.md"]
    assert [one.path for one in vault.pages(where="confidence < 0.8")] == ["atlas/aiko.md"]
    assert vault.read("aiko").completeness == 0.9
