import pytest

from vaultkit.markdown.reading.mentions import prose


def texts(text):
    data = text.encode()
    return [(data[start:end].decode().strip(), in_table) for start, end, in_table in prose(data)]


@pytest.mark.parametrize(
    "markup",
    [
        "`no`",
        "$no$",
        "![[no|no]]",
        "[no](no)",
        "https://example.org/no_no",
        "no@example.org",
        "#no",
        "<i title='no'>",
        "<code>no</code>",
        "%% no %%",
        "[Source: no [[no]]]",
        "<% no %>",
        "{{no}}",
        "&amp;",
    ],
)
def test_markup_is_not_prose(markup):
    assert texts(f"é {markup} two") == [("é", False), ("two", False)]


def test_only_running_text_is_prose():
    text = (
        "---\na: no\n---\n# no\n\nit's a_b, 2 * 3 ^no\r\n\n```\nno\n```\n> [!no]- one\n\n|two|\n|-|\n\n"
        "- **2026-01-01** | three\n\n<!-- vault:x -->\nno\n<!-- /vault:x -->\n"
    )
    assert texts(text) == [("it's a_b, 2 * 3", False), ("one", False), ("two", True), ("three", False)]
