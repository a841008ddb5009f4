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
        *["https://example.org/Grün_(no)", "https://example.org/京都/(no)", "example.org/é?q=(no)", "doi:no"],
        *["@no", "-@no", "@no@example.org", "@{no}", "~/no", "no/", "../é/no", "~/My no files/no", ".no"],
        *[r"C:\Users\My no no\no.txt", "--no", "$no", "${no}", "%no%", ":no:", "key=no", "é=no", "no#3"],
        *[r"\(a + no\)", "\\[\na + no\n\\]", r"\begin{align} no \end{align}", r"\cite[p. 3]{no, no}"],
        *["no/A no (no) & no.md", "no/My no no/no no.md", r"no\A no\no.doc", "file:///C:/A no no/no", "＠no"],
        *["m = no + no", "$ a + no $", "<A href='x'>no <b>no</b> no</a>", "<span><span>no</span> no</span>"],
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


@pytest.mark.parametrize(
    "text", ["Clay: ==wet==, dry (or so) - 5% more... for $5, a + b.", "é <br> ü. 京都:奈良"]
)
def test_punctuation_is_prose(text):
    assert " <br> ".join(run for run, _ in texts(text)) == text
