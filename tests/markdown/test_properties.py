import json
from pathlib import Path

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.properties import compose, replace_scalar, set_property, unset_property
from vaultkit.markdown.reading.frontmatter import has_misplaced_block, read_frontmatter, read_value
from vaultkit.markdown.reading.yamltree import Unquoted
from vaultkit.markdown.splice import apply_splices, line_end

CASES = json.loads((Path(__file__).parents[1] / "cases/obsidian.json").read_bytes())
LOOKALIKES = ["no", "y", "11:45", "0042", "1e3", "0o7", "~", "=", "<<", "2026-13-45", "---", "a\n---\nb\n"]
strings = st.text(max_size=6) | st.text("a茶:-#[],'\" \n", max_size=6) | st.sampled_from(LOOKALIKES)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=5,
)
either_line_end = pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])


def page(yaml, newline="\n"):
    return f"\ufeff---\n{yaml}\n---".replace("\n", newline).encode()


@pytest.mark.parametrize("case", [c for c in CASES if c["kind"] == "set"], ids=lambda case: case["id"])
def test_set_cases(case):
    data = case["files"][case["page"]].encode()
    assert set_property(data, case["key"], read_value(case["value"])).decode() == case["expect"]


@either_line_end
@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("茶: 🍵\n\"k\" :  'a' # c", "it's", "茶: 🍵\n\"k\" :  'it''s' # c"),
        ("k: 0042", "0042", "k: 0042"),
        ("k: 1", "1.10", 'k: "1.10"'),
        ("k: 1", True, "k: true"),
        ("k: a", "[[B]]", 'k: "[[B]]"'),
        ("k: # c\nz: 1", "a", "k: a # c\nz: 1"),
        ("k: a # c", ["b"], "k: # c\n  - b"),
        ("k: a\n  b\nz: 1", "c", "k: c\nz: 1"),
        ("k: | # c\n    a\n\nz: 1", "b\nc", "k: |- # c\n    b\n    c\n\nz: 1"),
        ("k: >-\n  a\n  b\n# c\nz: 1", 2, "k: 2\n# c\nz: 1"),
        ("k:\n- a # 1\n# 2\n- 'b'\n# 3\nz: 1", ["a", "b", "c"], "k:\n- a # 1\n# 2\n- 'b'\n- c\n# 3\nz: 1"),
        ("k:\n    # 1\n    - a\n    # 2\n    - b", ["b"], "k:\n    # 1\n    # 2\n    - b"),
        ("k: # 1\n  # 2\n  - a\n  # 3\nz: 1", "b", "k: b # 1\n  # 2\n  # 3\nz: 1"),
        ("k:\n  -\nz: 1", ["a"], "k:\n  - a\nz: 1"),
        ("k:\n  - a", [], "k: []"),
        ("k: [b,  'a' ] # c", ["b", "a", "c, d"], "k: [b,  'a', \"c, d\" ] # c"),
        ("k: [\n  a, # 1\n  b\n]", ["a", "b", "c"], "k: [\n  a, # 1\n  b,\n  c\n]"),
        ("k: []", ["a"], "k: [a]"),
        ("k: [[Page]]", ["a"], "k: [a]"),
        ("k:\n    a: 1 # c\n    # d\n    b: 2", {"a": 1, "b": 3}, "k:\n    a: 1 # c\n    # d\n    b: 3"),
        ("  a: 1", ["b"], "  a: 1\n  k:\n    - b"),
        ('{"a": 1}', "b", '{"a": 1, "k": "b"}'),
        ('{\n  "a": 1\n}', ["b"], '{\n  "a": 1,\n  "k": ["b"]\n}'),
        ('{"k": null, "a": 1}', "b", '{"k": "b", "a": 1}'),
        ("a: &x 1\nk: *x", 2, "a: &x 1\nk: 2"),
        ("k: &x 1", 2, "k: &x 2"),
        ("k: !!str 1", 2, "k: 2"),
        ("k: {{date}}", "2026-02-26", "k: 2026-02-26"),
    ],
)
def test_setting_keeps_style_and_comments(before, value, after, newline):
    assert set_property(page(before, newline), "k", value) == page(after, newline)


@either_line_end
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# 1\nk:\n  - a\n# 2\nz: 1", "# 1\n# 2\nz: 1"),
        ("k: |\n  a\n\nz: 1", "\nz: 1"),
        ('{"k": 1, "z": 2}', '{"z": 2}'),
        ('{"a": 1, "k": 2}', '{"a": 1}'),
        ("z: 1", "z: 1"),
    ],
)
def test_unsetting_removes_only_that_property(before, after, newline):
    assert unset_property(page(before, newline), "k") == page(after, newline)


@pytest.mark.parametrize(
    "text", ["", "Body", "\ufeffA\r\nB", "---\nA rule", "---\n\n---\n", "---\n---", "---\n{}\n---\n"]
)
def test_unsetting_a_new_property_gives_the_page_back(text):
    assert unset_property(set_property(text.encode(), "k", ["a"]), "k") == text.encode()


def test_a_body_that_looks_like_properties_never_becomes_them():
    assert unset_property(b"---\nk: 1\n---\n---\na: 1\n---\n", "k") == b"---\n---\n---\na: 1\n---\n"
    assert read_frontmatter(compose({}, "---\na: 1\n---\n")).properties == {}


@pytest.mark.parametrize(
    ("yaml", "value", "cause"),
    [
        ("k: &x 1\nb: *x", 2, "another property"),
        ("a: 1\nb: @c", 2, "line 3"),
        ("a: 1", float("nan"), "number"),
        ("a: 1", {1, 2}, "set"),
        ("a: 1", ["x" * 300_000], "256 KB"),
    ],
)
def test_an_edit_that_is_not_safe_is_refused(yaml, value, cause):
    with pytest.raises(VaultError, match=cause):
        set_property(page(yaml), "k", value)


@given(
    st.sampled_from(
        ["", " a", " 'a'", " [a, b]", "\n  - a\n  -", "\n- a: 1", " |+\n  a\n", " >\n a", "\n  a: 1"]
    ),
    values,
)
def test_any_value_replaces_any_other(old, value):
    edited = set_property(page(f"a: 1 # c\nk:{old}\n# d\nz: 2"), "k", value)
    assert read_frontmatter(edited).properties == {"a": 1, "k": value, "z": 2}
    assert unset_property(edited, "k").replace(b"\n\n", b"\n") == page("a: 1 # c\n# d\nz: 2")


@given(st.sampled_from(['"[[A]]"', "'[[A]]'", "see [[A]]", ">- # c\n  [[A]]", "|\n  [[A]]\n  b"]), strings)
def test_a_replaced_string_reads_back(old, value):
    data = page(f"茶: {old}\nz: 1")
    splice = replace_scalar(data, read_frontmatter(data).strings[0], value)
    assert read_frontmatter(apply_splices(data, [splice])).properties == {"茶": value, "z": 1}


def test_a_new_page_is_written_as_obsidian_writes_it():
    properties = {"title": "侘び " * 40 + "é", "day": "2026-02-26", "tags": ["a", "[[B]]"], "none": None}
    expected = (
        f'---\ntitle: {properties["title"]}\nday: 2026-02-26\ntags:\n  - a\n  - "[[B]]"\nnone:\n---\nBody\n'
    )
    assert compose(properties, "Body\n").decode() == expected


def test_a_new_page_keeps_what_the_library_would_change():
    body = "\n  indented\r\n{braces}  \n\n"
    properties = {
        "content": "🍵: tea",
        "handler": "1e3",
        Unquoted("self"): [],
        "last": Unquoted("wide\u3000"),
    }
    expected = '---\ncontent: "🍵: tea"\nhandler: "1e3"\nself: []\nlast: "wide\u3000"\n---\n'
    assert compose(properties, body).decode() == expected + body


@given(st.dictionaries(strings, values, max_size=3))
def test_other_tools_read_a_new_page_as_we_do(properties):
    data = compose(properties, "Body")
    assert read_frontmatter(data).properties == properties
    assert frontmatter.parse(data.decode()) == (properties, "Body")


def test_a_new_property_comes_and_goes_on_every_real_page(real_vault):
    for file in real_vault.rglob("*.md"):
        data = file.read_bytes()
        if has_misplaced_block(data):
            with pytest.raises(VaultError, match="must start on the first line"):
                set_property(data, "new-key", "a")
        elif read_frontmatter(data).error is None:
            edited = set_property(data, "new-key", "a")
            line, fence = b"new-key: a" + line_end(data), b"---" + line_end(data)
            assert data in (edited.replace(line, b""), edited.replace(fence + line + fence, b"")), file
            assert unset_property(edited, "new-key") == data, file
