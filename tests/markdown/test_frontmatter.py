import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.errors import VaultError
from vaultkit.markdown.reading.frontmatter import read_frontmatter, read_value


def read(yaml):
    return read_frontmatter(f"---\n{yaml}\n---\nBody".encode())


@pytest.mark.parametrize(
    ("page", "properties", "body"),
    [
        ("---\na: 1\n---\nBody", {"a": 1}, "Body"),
        ("\ufeff---\r\na: 1\r\n--- \r\nBody", {"a": 1}, "Body"),
        ("---\na: 1\n---", {"a": 1}, ""),
        ('---\n{"a": 1}\n---\n', {"a": 1}, ""),
        ("---\n---\nBody", {}, "Body"),
        ("---\n# a comment\n---\nBody", {}, "Body"),
        ("\ufeffBody", {}, "Body"),
        ("\n---\na: 1\n---\n", {}, "\n---\na: 1\n---\n"),
        ("---\na: 1\n", {}, "---\na: 1\n"),
    ],
)
def test_the_block_is_found_as_obsidian_finds_it(page, properties, body):
    found = read_frontmatter(page.encode())
    assert (found.properties, page.encode()[found.body_start :].decode()) == (properties, body)
    assert found.error is None


@pytest.mark.parametrize(
    "text",
    [
        "no",
        "11:45",
        "2024-03-09",
        "1_000",
        ".inf",
        "1e999",
        "0042",
        "1.10",
        "+49",
        "0x1F",
        "1e3",
        "{{date}}",
        "{{date:YYYY-MM}}",
        "a\u2028b",
        "9" * 5000,
    ],
    ids=lambda text: text[:16],
)
def test_lookalikes_stay_text(text):
    assert read(f"a: {text}").properties == {"a": text}


def test_scalars_follow_yaml_1_2():
    found = read("a: [42, -1, 1.5, True, ~, '1', !!str 2]\n2024: &x [b]\nc: *x")
    assert found.properties == {"a": [42, -1, 1.5, True, None, "1", "2"], "2024": ["b"], "c": ["b"]}
    assert found.lines == {"a": 2, "2024": 3, "c": 4}


def test_json_escapes_of_an_emoji_are_read():
    properties = {"a": "🍵", "b": r"\ud83c\udf75"}
    assert read(json.dumps(properties)).properties == properties
    assert read(r"b: \ud83c\udf75").properties == {"b": properties["b"]}


def test_possible_links_come_with_their_bytes():
    page = "\ufeff---\n茶: 🍵\na: &x \"[[侘]]\" # c\nb:\n  - c: '[d](e)'\n  - *x\nf: >-\n  [[g]]\n\n---\n"
    data = page.replace("\n", "\r\n").encode()
    strings = read_frontmatter(data).strings
    assert [(s.value, s.line, data[s.start : s.end].decode(), s.style) for s in strings] == [
        ("[[侘]]", 3, '"[[侘]]"', '"'),
        ("[d](e)", 5, "'[d](e)'", "'"),
        ("[[g]]", 7, ">-\r\n  [[g]]", ">"),
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("yaml", "line", "cause"),
    [
        ("a: 1\nb: hush: 2", 3, "needs quotes"),
        ("hush: 1\nb: 2\nhush: 3", 4, "used twice"),
        ('茶: 1\nb: "hush\nc: 2', 3, "never closed"),
        ("a: 1\nb: @hush", 3, "@"),
        ("a: *hush", 2, "*"),
        ("a: &hush [*hush]", 2, "*"),
        ("a: 1\nb: hush\x01", 3, "control character"),
        ("- hush", 2, "name: value"),
        ("a: " + "[" * 100_000, 2, "30 levels"),
        ("a: &a " + "[" * 20 + "]" * 20 + "\nb: " + "[" * 20 + "*a" + "]" * 20, 3, "30 levels"),
        (BOMB, 7, "50,000"),
        ("a: &a " + "x" * 200_000 + "\nb: [" + "*a, " * 99 + "]", 3, "5 MB"),
        ("a: " + "x" * 300_000, 1, "256 KB"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_unreadable_properties_name_the_line_and_cause_but_no_value(yaml, line, cause):
    found = read(yaml)
    assert (found.properties, found.error.line) == ({}, line)
    assert cause in found.error.what
    assert "hush" not in found.error.what


@given(st.text("a1茶:-?,[]{}#&*!|>'\"%. \t\r\n\\\x85\ufeff", max_size=20))
def test_any_text_reads_as_json_or_as_an_error(yaml):
    found = read(yaml)
    assert json.loads(json.dumps(found.properties, allow_nan=False)) == found.properties
    assert list(found.lines) == list(found.properties)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("", None),
        ("[a, 2]", ["a", 2]),
        ("[[Tea: a history|Tea]]", "[[Tea: a history|Tea]]"),
        ("[[[A]], [[B]]]", ["[[A]]", "[[B]]"]),
        ("-1.5", -1.5),
        ("'3'", "3"),
        ("{a: 1}", {"a": 1}),
        ("a: 1\nb: x & y", {"a": 1, "b": "x & y"}),
        ("[007, 'a #b', Note: c]", ["007", "a #b", "Note: c"]),
    ],
)
def test_a_typed_value_means_what_a_person_means(text, value):
    assert read_value(text) == value


@pytest.mark.parametrize(
    "text",
    [
        *["#tea", "Issue #3 is done", "!important", "&c", "*a*", "@kim", "0042", "1.10", "+4912345"],
        *["Note: this", "a: b: c", "- a", "|", "---", "one\ntwo", "[a] #b", "[!a, b]", "- a # b\n- c"],
    ],
)
def test_what_yaml_would_cut_stays_as_typed(text):
    assert read_value(text) == text


@pytest.mark.parametrize("text", ["[a", "a\n---\nb", "[\udcff]"], ids=ascii)
def test_an_invalid_value_is_refused(text):
    with pytest.raises(VaultError, match="double quotes"):
        read_value(text)
