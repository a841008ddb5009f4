import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.sources import Source, citation, draft_source

URL = "https://example.org/wabi"
odd_text = st.text('a茶 \n\\[]()<>`$%!&#;*"|:/@\0', max_size=12)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (Source("meeting", "2026/2/26"), "meeting, 2026-02-26"),
        (Source.web(URL, "2026-02-26"), f"[example.org, 2026-02-26]({URL})"),
        (Source("a", url=URL + " (茶)", verified=False), f"[a]({URL}%20%28%E8%8C%B6%29), unverified"),
        (Source.tweet("@ann", 20, "2026-02-26"), "[X/@ann, 2026-02-26](https://x.com/ann/status/20)"),
        (Source.email("Tea", "2026-02-26", "Ann"), 'email from Ann "Tea", 2026-02-26'),
        (Source.resolver("web-search", "2026-02-26"), "web-search, 2026-02-26"),
    ],
)
def test_citations_are_built_from_their_parts(source, expected):
    assert citation(source) == f"[Source: {expected}]"


@pytest.mark.parametrize(
    "url",
    ["javascript:hush", "example.org/hush", "https://a:" + "hush@example.org", "https://a b/", "http://a:b"],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(VaultError, match="URL") as refusal:
        citation(Source("a", url=url))
    assert "hush" not in str(refusal.value)


def test_other_bad_parts_are_refused():
    with pytest.raises(VaultError, match="label"):
        citation(Source(" "))
    with pytest.raises(VaultError, match="YYYY-MM-DD"):
        citation(Source("a", "03/04/2026"))
    with pytest.raises(VaultError, match="handle"):
        Source.tweet("a/b", 1)
    with pytest.raises(VaultError, match="id"):
        Source.tweet("a", "1?b")


@given(odd_text, odd_text.filter(str.isprintable))
def test_no_label_or_url_breaks_out(label, path):
    text = citation(Source("a" + label, url=URL + path))
    rendered = pyromark.html(text, options=pyromark.Options.ENABLE_MATH | pyromark.Options.ENABLE_WIKILINKS)
    assert rendered.startswith(f'<p>[Source: <a href="{URL}')
    assert rendered.endswith("</a>]</p>\n")
    assert (rendered.count("<"), text.count("]"), text.count("%%")) == (4, 2, 0)


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        (
            {"source": "meeting", "source_date": "2026-02-26T10:00", "agent": "curator"},
            "via meeting, 2026-02-26",
        ),
        ({"source": [None, "[[Talks/Tea|Tea talk]]", [["Ann"]]], "source_date": "soon"}, "via Tea talk, Ann"),
        ({"source": URL}, f"[via example.org]({URL})"),
        ({"source": f"[Essay]({URL})", "agent": "Manual"}, f"[via Essay]({URL})"),
        ({"source": "web", "url": [URL], "agent": "curator"}, f"[via web]({URL}), unverified"),
        ({"source": "web", "source_url": "file:///a"}, "via web"),
    ],
)
def test_a_draft_cites_its_own_properties(properties, expected):
    assert citation(draft_source(properties)) == f"[Source: {expected}]"


@given(
    st.dictionaries(
        st.sampled_from(["source", "source_url", "source_date", "url", "agent"]),
        st.recursive(
            st.none() | st.booleans() | odd_text | odd_text.map("https://".__add__), st.lists, max_leaves=3
        ),
    )
)
def test_odd_properties_give_a_citation_or_none(properties):
    source = draft_source(properties)
    assert source is None or citation(source).startswith("[Source: ")
