"""Citations as scholars write them, attributions, and tweets whose URL stands beside them."""

import pytest

from vaultkit.markdown.editing.sanitizing import SanitizeOptions, sanitize
from vaultkit.markdown.editing.statements import new_statements
from vaultkit.markdown.parse import parse

FACT = "Celadon turns green in a reducing fire"
QUOTE = "> Never open a warm kiln."
STATUS = "https://x.com/example/status/1765"


def lines(text, kind="uncited"):
    """Return the lines that are reported, which must be the same in a file saved on Windows."""
    plain, windows = (parse(one.encode()) for one in (text, "\ufeff" + text.replace("\n", "\r\n")))
    assert [one.line for one in getattr(plain, kind)] == [one.line for one in getattr(windows, kind)]
    return [one.line for one in getattr(plain, kind)]


@pytest.mark.parametrize(
    "citation",
    [
        "[@quill2019]",
        "[@quill]",
        "[-@quill2019]",
        "[see @quill, pp. 33-35; also @lee04, chap. 1]",
        "[as argued by @quill2019]",
        "[@quillNotesFiring2019;\n@lee]",
        "[@{https://example.org/a?b}]",
        "[@müller:glasur, *passim*]",
        "[cite:@quill]",
        "as @quill2019 shows",
        "as @quill [p. 33] shows",
        "[[@quill2019]]",
        "([[papers/@quill2019notes|Quill]])",
        "([Quill, 2019, p. 12](zotero://select/library/items/K7QW2M4P))",
        "([pdf](zotero://open-pdf/library/items/K7QW2M4P?page=3))",
        "zotero://select/items/@quill",
        "(Quill 2019)",
        "(Quill, 2019a, pp. 12–14)",
        "(Quill 2019: 12)",
        "(see also Quill & Lee, 2019; Ōno, 2001)",
        "(e.g., van der Berg *et al.*,\n2019)",
        "(World Health Organization, n.d.)",
        "(May et al. 2019)",
        "(May, 2019, p. 3)",
        "(for a review, see Quill, 2019)",
        "(vgl. Müller 2019, S. 12)",
        "(Quill, 2019, emphasis added)",
        "(Quill [1890] 2019)",
        "[as argued by @quill]",
        "[@quill and passim]",
        "(Hooke 1665, 12)",
        "(Quill, p. 12)",
        "(ibid., p. 4)",
        "(M. Quill, personal communication, March 3, 2020)",
        "([Quill, 2019](https://example.org/a))",
        "([[Quill 2019]])",
        "[Quill 2019]",
        "（山田 2019）",
        "as Quill (2019) found",
        "according to Quill and Lee (2019)",
        "as in Quill et al. (2019)",
        "as in Quill (2019, p. 3)",
        "doi:10.1000/xyz123",
        "https://doi.org/10.1016/S0140-6736(20)30183-5",
        "[here](https://doi.org/10.1000/182)",
        "(arXiv:2101.00001)",
        "(PMID: 31452104)",
        "ISBN 978-0-306-40615-7",
        r"\cite{quill_2019}",
        r"\citep[see][p.~3]{quill,lee}",
        r"\autocite*{quill}",
        "[1](https://example.org/a)",
        "(Source: the kiln log)",
    ],
)
def test_a_citation_covers_its_paragraph_and_no_other(citation):
    assert lines(f"{FACT}.\n\n{FACT} {citation}.") == lines(f"{FACT}.\n\n- {FACT} {citation}.") == [1]


@pytest.mark.parametrize(
    "aside",
    [
        "[ask studio@example.org]",
        "[studio2019@example.org]",
        "[ask @mara]",
        "[cc @mara99]",
        "[@mara@example.social]",
        "[@mara](https://x.com/mara)",
        "says @mara",
        "so follow @mara1985",
        "or write to mara@studio2019.org",
        "with [[@Mara Quill]]",
        "`[@quill2019]` `(Quill 2019)` `\\cite{a}` %% [@quill2019] %%",
        "(March 2019)",
        "(since 2019)",
        "(Founded 1998)",
        "(USD 2000)",
        "(Kyoto, 1591)",
        "(Cone 10)",
        "(about 1900 degrees)",
        "for Rikyū (1522–1591)",
        "in Ugetsu (1953) and later films",
        "[1]",
        "at 10.1000/kg",
        r"\nocite{quill} \cite{}",
        "[app](https://www.zotero.org/download)",
    ],
)
def test_a_look_alike_is_no_citation(aside):
    assert lines(f"{FACT} {aside}.") == [1]


@pytest.mark.parametrize("mark", [" [2]", "[1, 2]", " [1–2]", " \\[2\\]", "<sup>2</sup>", "²", " (Lee 42)"])
@pytest.mark.parametrize(
    "listed",
    [
        "## References\n\n1. Quill, M. Notes on firing.\n1. Lee, A. Glazes of the south.",
        "**Works cited**\n\n[1] Quill, M. Notes on firing.\n\n[2] Lee, A. Glazes of the south.",
    ],
)
def test_a_number_or_name_counts_if_the_page_lists_it(mark, listed):
    assert lines(f"{FACT}{mark}.\n\n{FACT} [7] on 3 m² (Cone 10).\n\n{listed}") == [3]


def test_a_reference_list_needs_no_source_but_other_text_does():
    assert lines(f"{FACT} [1].\n\n[1] Quill, Notes on firing.") == []
    text = f"## Bibliography\n\n- Quill, M. (2019). Notes on firing.\n\n{FACT}.\n\n## Next\n\nIn 1998 it did."
    assert lines(text) == [5, 9]


@pytest.mark.parametrize(
    "attribution",
    [
        "— Mara Quill, *Notes on Firing*, 1998",
        "-- Mara Quill, in a letter to her sister.",
        "– [[Mara Quill]], speaking at the guild's dinner",
        "*— an old potters' saying*",
        "- Mara Quill, Notes on Firing",
        "~ Sen no Rikyū",
        "Mara Quill, *Notes on Firing*, 1998",
        "<cite>Mara Quill, Notes on Firing</cite>",
        "From *Notes on Firing*, by Mara Quill",
        "(Quill 1998, 12)",
        "――千利休『南方録』より",
    ],
)
def test_an_attribution_is_no_claim_and_covers_only_its_quotation(attribution):
    assert lines(f"{FACT}.\n\n{QUOTE}\n\n{attribution}") == [1]
    assert lines(f"“Never open a warm kiln.”\n\n{attribution}") == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('"Never open a warm kiln." — Mara Quill, 1998', []),
        ('"Never open a warm kiln."', [1]),
        (f"{QUOTE}\n\n— Most cracks appear in the last hundred degrees.", [3]),
        (f"{QUOTE}\n\n- Cracks appear late, as the kiln cools.", [3]),
        (f"{QUOTE}\n\nFrom 1998, the studio fired its kiln with gas.", [3]),
        (f"{QUOTE}\n\nBy 1998, it closed.", [3]),
        (f"{FACT}. [@quill]\n\n— Mara Quill, Notes on Firing", [3]),
    ],
)
def test_only_a_quotation_has_an_attribution(text, found):
    assert lines(text) == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"She tweeted this:\n\n> Sold out.\n> {STATUS}", []),
        (f"She tweeted this:\n\n> Sold out.\n\n— [Mara Quill, 5 March]({STATUS})", []),
        (f"She tweeted that it sold out.\n\n[Source: diary]\n\n![]({STATUS})", []),
        (f'She tweeted.\n\n<blockquote class="twitter-tweet"><a href="{STATUS}">a</a></blockquote>', []),
        (f"She tweeted twice:\n\n- The show is sold out. {STATUS}", []),
        (f"> Sold out. {STATUS}\n\nShe tweeted this in March.", []),
        (f"She tweeted it [1].\n\n[1] Quill, {STATUS}", []),
        (f"She tweeted it. {STATUS.replace('x.com', 'fxtwitter.com')}", []),
        ("The birds tweeted. She never tweeted. He hasn't tweeted. She wrote on X chromosomes.", []),
        ("She never tweeted it, but he tweeted that it sold out.", [1]),
        ("She tweeted this:\n\n> Sold out.", [1]),
        (f"She tweeted that it sold out.\n\n## Next\n\n> {STATUS}", [1]),
        (f"She tweeted that it sold out.\n\nHe tweeted this:\n\n> {STATUS}", [1]),
        (f"> Sold out. {STATUS}\n\nHe tweeted that the kiln broke.", [3]),
        (f"She tweeted that it sold out.\n\nThe kiln broke in May. {STATUS}", [1]),
    ],
)
def test_only_a_tweet_without_its_url_is_bare(text, found):
    assert lines(text, "bare_tweets") == found


def test_a_summary_drops_a_key_but_keeps_an_author():
    page = parse(b"Quill (2019) found it green [@quill2019].")
    assert page.first_sentence == "Quill (2019) found it green."


def test_an_agents_scholarly_citation_is_stored_as_typed():
    text = f"{FACT} [@quill2019] (Lee 2001) https://doi.org/10.1000/182.".encode()
    assert sanitize(text, b"", SanitizeOptions(citations=())).data == text


def test_changing_a_cited_year_is_a_new_statement():
    assert new_statements(f"{FACT} (Quill 2019).".encode(), f"{FACT} (Quill 2020).".encode())
