import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.relink import relink, rename_heading
from vaultkit.markdown.parse import parse


def relinked(text, canvas=False, **fields):
    return relink(text.encode(), lambda link: link._replace(**fields), canvas).decode()


@pytest.mark.parametrize(
    ("before", "target", "after"),
    [
        ("\ufeffé [[ a #h|a]]\r\n![[a\\|3]] `[[a]]`", "b c", "\ufeffé [[ b c #h|a]]\r\n![[b c\\|3]] `[[a]]`"),
        ('[a](a#x%20y "a") [a](<a>) %% [a](a) %%', "b c", '[a](b%20c#x%20y "a") [a](<b c>) %% [a](b%20c) %%'),
        ("[![a](a)](a) [`](a)`](a) [](a(1))", "é(2)", "[![a](é(2))](é(2)) [`](a)`](é(2)) [](é(2))"),
        ("[a](a) [a](caf%C3%A9)", "é) 5%25", "[a](é%29%205%2525) [a](%C3%A9%29%205%2525)"),
        ("[a][r] [R]\n\n> [r]:\n> <a> 't'\n", "b c", "[a][r] [R]\n\n> [r]:\n> <b c> 't'\n"),
        ("[[#h]] [x](#h)", "b", "[[b#h]] [x](b#h)"),
        ("---\nx: ['[[a]]', \"[a](a)\"] # a\n---\n", "b's", "---\nx: ['[[b''s]]', \"[a](b's)\"] # a\n---\n"),
    ],
)
def test_a_new_target_is_written_in_the_links_own_style(before, target, after):
    assert relinked(before, target=target) == after


def test_anchors_change_alone():
    assert relinked("[[a#x|t]] [t](a%2Db#x) [[a]]", anchor="y z") == "[[a#y z|t]] [t](a%2Db#y%20z) [[a#y z]]"
    assert relinked("[[a#x|t]]", anchor="") == "[[a|t]]"


def test_a_canvas_keeps_its_layout_and_escapes():
    canvas = (
        '{"nodes":[\n\t{"file" : "x\\/%s","type":"file","subpath":"#%s"},\n'
        '\t{"type":"text","text":"\\u00e9\\ud83c\\udf31\\n\\"[[%s]]\\"\\t"}]}'
    )
    after = relinked(canvas % ("a", "h", "a"), canvas=True, target="/x/é", anchor="i")
    assert after == canvas % ("é", "i", "/x/\\u00e9#i")


@pytest.mark.parametrize("name", ["a#b", "a|b", "a]]b", "a\nb"])
def test_a_name_that_no_link_can_spell_is_refused(name):
    with pytest.raises(VaultError, match="line 2"):
        relinked("\n[[x]]", target=name)


def assert_relinks_exactly(data, canvas=False):
    seen = []
    assert relink(data, lambda link: seen.append(link) or link, canvas) == data
    assert tuple(seen) == parse(data, canvas).links
    moved = relink(data, lambda link: link._replace(target=link.target + "QQQ"), canvas)
    assert [link.target for link in parse(moved, canvas).links] == [link.target + "QQQ" for link in seen]


PIECES = [
    "[[a]]",
    "![[é#h|t]]",
    "[t](a%20b)",
    "[t](<a b> 't')",
    "[r]",
    "\n\n[r]: a\n\n",
    "[",
    "]",
    "`",
    "%%",
    "$",
]
PIECES += ["\n", "\r\n", " ", "> ", "- ", "|", "\n|-|\n", "```", "<!--", "-->", "*", "\\", "# "]


@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_relink_changes_only_what_it_is_asked_to(pieces):
    assert_relinks_exactly("".join(pieces).encode())


def test_real_pages_can_be_relinked(real_vault):
    files = sorted(real_vault.rglob("*.md"))
    for file in [*files[:: len(files) // 100 + 1], *real_vault.rglob("*.canvas")]:
        assert_relinks_exactly(file.read_bytes(), file.suffix == ".canvas")


@pytest.mark.parametrize(
    ("before", "after"),
    [("é\n## Old ##\r\n", "é\n## New ##\r\n"), ("\nOld\r\n===\r\n", "\nNew\r\n===\r\n"), ("\n#", "\n# New")],
)
def test_a_renamed_heading_keeps_its_marks(before, after):
    assert rename_heading(before.encode(), 2, "New").decode() == after


@pytest.mark.parametrize(("line", "text"), [(2, "New"), (1, "a\nb"), (1, "- a"), (1, "")])
def test_a_heading_must_stay_one(line, text):
    with pytest.raises(VaultError, match=f"line {line}"):
        rename_heading(b"Old\n---\n", line, text)
