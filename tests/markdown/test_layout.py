import pytest

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.layout import add_related, append_entry, layout, replace_truth

HEAD = "---\ntype: concept\n---\n# Wabi\n"
RELATED = "## Related\n\n- [[sabi]]\n"
ENTRY = "- **2026-02-26** | Met.\n  Detail."
TIMELINE = f"---\n\n## Timeline\n\n{ENTRY}\n"
REGION = "<!-- vault:backlinks -->\n## Referenced by\n\n- [[a]]\n<!-- /vault:backlinks -->\n"
PAGE = f"{HEAD}\nOld.\n\n{RELATED}\n{TIMELINE}\n{REGION}"
NEW = "- **2026-03-01** | Wrote."


@pytest.fixture(params=["\n", "\r\n"], ids=["lf", "crlf"])
def saved(request):
    return lambda text: text.replace("\n", request.param).encode()


def test_layout_spans_the_parts_of_a_page(saved):
    data = saved(PAGE)
    parts = layout(data)
    assert data[slice(*parts.truth)] == saved(f"\nOld.\n\n{RELATED}\n")
    assert data[slice(*parts.timeline)] == saved(TIMELINE)
    assert data[slice(*parts.regions["backlinks"])] == saved(REGION)
    assert [(date, data[start:end]) for date, start, end in parts.entries] == [
        ("2026-02-26", saved(ENTRY + "\n"))
    ]
    assert [section.text for section in parts.sections] == ["Wabi", "Related", "Timeline"]
    assert data[slice(*parts.sections[1][2:])] == saved(RELATED + "\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PAGE, PAGE.replace("Detail.\n", f"Detail.\n{NEW}\n")),
        (f"{HEAD}Old.\n\n{REGION}", f"{HEAD}Old.\n\n---\n\n## Timeline\n\n{NEW}\n\n{REGION}"),
        (f"{HEAD}Old.", f"{HEAD}Old.\n\n---\n\n## Timeline\n\n{NEW}"),
        (f"{HEAD}<!-- timeline -->\n", f"{HEAD}<!-- timeline -->\n\n{NEW}\n"),
        (f"{HEAD}<!-- timeline -->\n* a", f"{HEAD}<!-- timeline -->\n* a\n*{NEW[1:]}"),
        (f"{HEAD}{TIMELINE}\n[Source: a]\n", f"{HEAD}{TIMELINE}\n[Source: a]\n\n{NEW}\n"),
    ],
)
def test_an_entry_is_appended_once(before, after, saved):
    assert append_entry(saved(before), NEW) == append_entry(saved(after), NEW) == saved(after)


def test_a_first_line_separator_is_not_taken_for_properties():
    assert len(layout(append_entry(b"", NEW) + b"\n---\n").entries) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PAGE, PAGE.replace("Old.", "New.")),
        (f"{HEAD}\n{RELATED}\n## Old\n\nOld.\n", f"{HEAD}\nNew.\n\n{RELATED}"),
        (f"{HEAD}\nOld.\n\n{REGION}\nOld.\n", f"{HEAD}\nNew.\n\n{REGION}"),
        (f"{HEAD}{TIMELINE}", f"{HEAD}\nNew.\n\n{TIMELINE}"),
        (f"{HEAD}\nOld.\n\n## Timeline\n{ENTRY}", f"{HEAD}\nNew.\n\n## Timeline\n{ENTRY}"),
        (f"{HEAD}\nOld.", f"{HEAD}\nNew."),
        ("\ufeffOld.\n", "\ufeffNew.\n"),
    ],
)
def test_replacing_the_truth_keeps_the_rest(before, after, saved):
    assert replace_truth(saved(before), "New.\n") == saved(after)


def test_new_truth_may_not_hide_the_timeline():
    with pytest.raises(VaultError, match="hide"):
        replace_truth(PAGE.encode(), "```")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PAGE, PAGE.replace("[[sabi]]\n", "[[sabi]]\n- [[b]]\n")),
        (f"{HEAD}Old.\n\n{TIMELINE}", f"{HEAD}Old.\n\n## Related\n\n- [[b]]\n\n{TIMELINE}"),
        (f"{HEAD}## related\n## Next\n", f"{HEAD}## related\n\n- [[b]]\n\n## Next\n"),
    ],
)
def test_a_related_item_is_added_once(before, after, saved):
    assert add_related(saved(before), "- [[b]]") == add_related(saved(after), "[[b]]") == saved(after)


@pytest.mark.parametrize("opener", ["```", "%%", "<!--"])
@pytest.mark.parametrize("add", [append_entry, add_related])
def test_nothing_is_added_where_it_would_not_count(opener, add):
    with pytest.raises(VaultError, match="close it"):
        add(f"{HEAD}\n{opener}\ntext\n".encode(), NEW)
