"""Properties that lack quotes get a true message and, where they can mean one thing, a repair."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import durable
from support import vault as run

from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.yaml_repairs import repair


def page(yaml, line_end="\n"):
    return f"\ufeff---\né:  1 # kept\n{yaml}\nz: 2\n---\nb: c: d\n".replace("\n", line_end).encode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a: [[b]], [[c|d, e]]  # why", 'a: ["[[b]]", "[[c|d, e]]"]  # why', "link needs quotes"),
        ("a:\n  - [[b]] [[c]]\n  - [[d]]", 'a:\n  - "[[b]]"\n  - "[[c]]"\n  - "[[d]]"', "in a row"),
        ('a: "b", "c"', 'a: ["b", "c"]', "in a row"),
        ("a: [[b]] (draft)", 'a: "[[b]] (draft)"', "punctuation"),
        ("a: [b](https://example.org)", 'a: "[b](https://example.org)"', "punctuation"),
        ("a: Re: issue #3\nb: @ann", 'a: "Re: issue #3"\nb: "@ann"', "colon"),
        ("a:\n- @ann\n- **b** c\n- `d`", 'a:\n- "@ann"\n- "**b** c"\n- "`d`"', "punctuation"),
        ("a: [b,  #c, @d]", 'a: [b,  "#c", "@d"]', "in brackets"),
        ('a: "He said "no""', "a: 'He said \"no\"'", "same quote"),
        ("a: 'It's hot'", 'a: "It\'s hot"', "same quote"),
        ('a: "B" and "C"', 'a: \'"B" and "C"\'', "punctuation"),
        ('a: "C:\\Users"', "a: 'C:\\Users'", "backslash"),
        ("a:\n\t- b", "a:\n  - b", "tab"),
        ("a:b", "a: b", "space"),
        ("a: b\na: b", "a: b", "twice"),
        ("a: |\n  b: c: d\n  e: #f\ng: @h", 'a: |\n  b: c: d\n  e: #f\ng: "@h"', "punctuation"),
        ("tags: #a #b/c", 'tags: ["#a", "#b/c"]', "comment"),
        ("colour: #fff", 'colour: "#fff"', "comment"),
        ("a: [[b]]", 'a: "[[b]]"', "link needs quotes"),
        ("a: [[[b]], [[c]]]", 'a: ["[[b]]", "[[c]]"]', "link in brackets"),
    ],
)
def test_a_repair_changes_only_what_is_wrong(old, new, cause, line_end):
    before, after = parse(page(old, line_end)), parse(page(new, line_end))
    assert cause in (before.unreadable or before.misread_values[0]).what
    assert repair(page(old, line_end)) == page(new, line_end)
    assert (after.unreadable, after.misread_values) == (None, ())


@pytest.mark.parametrize(
    "yaml",
    [
        *['a: "b', "a: [b, c", "a: b\na: c", "a: b\n  c: d", "a: b: c\n  d", "a: {b: @c}", "a: @b\nstray"],
        *["a: b sensitivity: confidential", "a: # later", "a: #b\n  - c", "a: [[1, 2]]", "a: b #c"],
    ],
)
def test_what_may_mean_two_things_is_left(yaml):
    found = parse(page(yaml))
    assert repair(page(yaml)) == page(yaml)
    assert not (found.misread_values or (found.unreadable and found.unreadable.key))


@given(st.lists(st.sampled_from([*"a:-#@,\"'[]{|\\\t\r\n ", "a: ", "\n- ", "[[b]]", "\nb: "]), max_size=12))
def test_a_repair_leaves_valid_properties_and_the_rest_as_it_was(pieces):
    data = page("a: " + "".join(pieces))
    parse(data)
    if (repaired := repair(data)) != data:
        assert not parse(repaired).unreadable
        assert repaired.startswith("\ufeff---\né:  1 # kept\n".encode())
        assert repaired.endswith(b"z: 2\n---\nb: c: d\n")


def test_fix_repairs_pages_with_other_faults_and_keeps_a_private_one_private(vault_of):
    row = "related: [[b]], [[c]]"
    broken = {"atlas/a.md": f"---\n{row}\n---\n", "p.md": f"---\n{row}\nsensitivity: confidential\n---\n"}
    vault = vault_of(broken | {"atlas/b.md": durable(), "t.md": "---\na: <% f({b: 1}) %>\n---\n"})
    assert {one.path for one in vault.check() if "--fix" in one.hint} == {*broken}
    assert set(vault.fix().changed) == {*broken, "atlas/b.md"}
    assert "[[a]]" in (vault.root / "atlas/b.md").read_text()
    assert "[[p]]" not in (vault.root / "atlas/b.md").read_text()
    assert [one.path for one in vault.check() if one.rule == "unreadable"] == ["t.md"]


def test_properties_with_cr_line_ends_are_reported_and_repaired(vault_of):
    text = "---\ntags: [tea]\nup: [[b]]\n---\n# A\n"
    vault = vault_of({"a.md": text.replace("\n", "\r"), "b.md": "No\rproperties.\r"})
    assert [(one.path, "CR alone" in one.message) for one in vault.check()] == [("a.md", True)]
    assert list(vault.fix().changed) == ["a.md"]
    assert (vault.root / "a.md").read_bytes() == text.replace("[[b]]", '"[[b]]"').encode()


@pytest.mark.parametrize("below", ["", "## C\rThree.\r"])
def test_a_section_with_cr_line_ends_is_shown_but_not_edited(vault_of, below):
    vault = vault_of({"a.md": f"One.\r## B\rTwo.\r{below}"})
    assert run(vault.root, "show", "a#B").stdout.split() == ["##", "B", "Two."]
    for command in (["edit", "a", "--under", "B", "New."], ["append", "a", "New.", "--under", "B"]):
        assert "CR alone" in run(vault.root, *command).stderr
