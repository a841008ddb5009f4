import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from vaultkit.markdown.editing.layout import add_related, append_entry
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.editing.regions import region_text, with_region
from vaultkit.markdown.merging.threeway import OverlapError, three_way_merge


def listed(data, name):
    old = region_text(data, "backlinks") or "## Referenced by\n"
    return with_region(data, "backlinks", f"{old}\n- [[{name}]]")


ADDITIONS = [
    lambda data, name: set_property(data, name, 1),
    lambda data, name: append_entry(data, f"- **2026-02-26** | {name}"),
    lambda data, name: add_related(data, f"[[{name}]]"),
    listed,
]
PAGES = [
    b"# Wabi\n\nPlain.\n",
    b"# Wabi\n\nPlain.",
    b"\xef\xbb\xbf---\r\ntype: concept\r\n---\r\nPlain.\r\n",
]


@given(st.sampled_from(PAGES), st.lists(st.sampled_from(ADDITIONS), min_size=2, max_size=5), st.data())
def test_additions_can_be_taken_back_in_any_order(start, additions, data):
    def page(numbers):
        text = start
        for number in sorted(numbers):
            text = additions[number](text, f"n{number}")
        return text

    left = set(range(len(additions)))
    current = page(left)
    for number in data.draw(st.permutations(sorted(left))):
        left.remove(number)
        current = three_way_merge(page(range(number + 1)), current, page(range(number)))
        assert current == page(left)


@pytest.mark.parametrize("add", ADDITIONS)
@pytest.mark.parametrize("start", PAGES)
def test_both_sides_may_add_to_one_list(start, add):
    assert three_way_merge(start, add(start, "ours"), add(start, "theirs")) == add(
        add(start, "theirs"), "ours"
    )


def test_neighbouring_lines_merge():
    assert three_way_merge(b"a\nb\n", b"A\nb\n", b"a\nB\n") == b"A\nB\n"


def test_how_an_editor_saved_the_file_is_kept_and_blocks_nothing():
    assert three_way_merge(b"a\nb\n", b"\xef\xbb\xbfa\r\nb", b"A\nb\n") == b"\xef\xbb\xbfA\r\nb"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "lines"),
    [
        (b"a\nb\nc\n", b"new\na\nours\nc\n", b"a\ntheirs\nc\n", [(3, 3)]),
        (b"a\n", b"a\nOur words.\n", b"a\nTheir words.\n", [(2, 2)]),
        (b"- a\n- b\n", b"- a\n- b\n  - below b\n", b"- a\n", [(2, 3)]),
        (b"a\n## H\nb\n", b"a\n## H\nb\nunder H\n", b"a\n", [(2, 4)]),
        (b"---\na: 1\n---\n", b"---\nk: 1\na: 1\n---\n", b"---\na: 1\nk: 2\n---\n", [(2, 2)]),
        (b"---\na: 1\n---\n", b"---\na: 2\n---\n", b"---\na: 3\n---\n", [(2, 2)]),
        (b"\0a\nb\n", b"\0A\nb\n", b"\0a\nB\n", [(1, 3)]),
    ],
)
def test_an_overlap_names_our_lines(base, ours, theirs, lines):
    with pytest.raises(OverlapError) as raised:
        three_way_merge(base, ours, theirs)
    assert list(raised.value.lines) == lines


LIKE_LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"- [ ] x\n", b"- [x] x\n"]), max_size=7).map(
    b"".join
)


@given(LIKE_LINES, LIKE_LINES, LIKE_LINES)
@example(b"\n\na\n- [ ] x\na\n", b"- [ ] x\n", b"b\n")
def test_like_lines_merge_the_same_from_either_side_or_overlap(base, ours, theirs):
    def lines(one, other):
        try:
            return sorted(three_way_merge(base, one, other).split())
        except OverlapError:
            return None

    assert lines(ours, theirs) == lines(theirs, ours)


def test_an_entry_is_taken_back_from_a_list_whose_heading_was_reworded():
    one = append_entry(PAGES[0], "- **2026-02-26** | one")
    two = append_entry(one, "- **2026-02-27** | two")
    assert three_way_merge(two, two.replace(b"Timeline", b"History"), one) == one.replace(
        b"Timeline", b"History"
    )


def test_a_long_page_of_like_lines_merges():
    base = b"".join(b"line %d\n\n" % (number % 50) for number in range(100_000))
    assert three_way_merge(base, b"top\n" + base + b"end\n", base.replace(b"line 7\n", b"seven\n", 1)) == (
        b"top\n" + base.replace(b"line 7\n", b"seven\n", 1) + b"end\n"
    )
