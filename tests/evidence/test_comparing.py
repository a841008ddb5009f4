"""What code alone tells of a claim: numbers, dates, names, negation, and what is nearly verbatim."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultkit.evidence.comparing import compare
from vaultkit.evidence.judging import judge
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import language_of

ORIBE = """\
# Oribe ware

Oribe ware is a style of Japanese pottery that first appeared in 1605. It is named for [[Furuta Oribe]].
The green glaze gets its colour from copper.
"""


def cases(table: str) -> list[list[str]]:
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


def verdict(claim: str, source: str) -> str:
    return judge(claim, Source(source)).verdict


def test_an_invented_fact_is_caught():
    judged = judge("Oribe ware was invented in 1987 by Elvis Presley on the moon.", Source(ORIBE))
    assert judged.verdict in ("contradicted", "unsupported")
    assert "1987" in judged.reason
    assert any("1605" in quote for quote in judged.quotes)


@pytest.mark.parametrize(
    ("written", "said"),
    cases("""
        24 bowls | twenty-four bowls
        24.0 bowls | 24 bowls
        1,200 bowls | one thousand two hundred bowls
        1 200 bowls | 1200 bowls
        two dozen bowls | 24 bowls
        a hundred and five bowls | 105 bowls
        2.5 million bowls | 2,500,000 bowls
        $3bn | 3 billion dollars
        $5M | $5 million
        12.50 euros | twelve and a half euros
        14.1 kg | fourteen point one kilograms
        1½ tons | 1.5 tons
        40% | forty percent
        a week | 7 days
        1.5 km | 1500 m
        2 to 3 million bowls | 2–3 million bowls
        bowls on 3 March 2021 | bowls on March 3rd, 2021
        bowls on 2021-03-03 | bowls on the third of March, 2021
        bowls on 25/12/2021 | bowls on Dec. 25, 2021
        bowls on 25.12.2021 | bowls on 12/25/2021
        bowls at 3 pm | bowls at 15:00
        bowls in 1990–95 | bowls in 1990-1995
        ２４ bowls | 24 bowls
        1,00,000 bowls | 100,000 bowls
        10⁶ bowls | a million bowls
        3 × 10⁶ bowls | 3e6 bowls
        –5 °C | -5 °C
        an hour and a half | 90 minutes
    """),
)
def test_an_amount_is_the_same_in_any_spelling(written, said):
    assert verdict(f"The kiln took {written}.", f"The kiln took {said}.") == "supported"
    assert verdict(f"The kiln took {said}.", f"The kiln took {written}.") == "supported"


@pytest.mark.parametrize(
    ("written", "said"),
    cases("""
        53% | 53.1%
        about 50 bowls | 47 bowls
        1.2 million bowls | 1,234,567 bowls
        751,000 bowls | 751k bowls
        over 100 bowls | 120 bowls
        8 km | 5 miles
        220 °C | 425°F
        bowls in the 1980s | bowls in 1987
        bowls in the 17th century | bowls in 1605
        bowls in March 2021 | bowls on 2021-03-03
        bowls in 2021 | bowls on 2021-03-03
        bowls on 4 March 2021 | bowls on 03/04/2021
    """),
)
def test_a_fair_rounding_is_no_error(written, said):
    assert verdict(f"The kiln took {written}.", f"The kiln took {said}.") in ("supported", "unchecked")


@pytest.mark.parametrize(
    ("written", "said"),
    cases("""
        42 bowls | twenty-four bowls
        three bowls | two bowls
        one bowl | two bowls
        100 bowls | 104 bowls
        1,300 degrees | 1,250 degrees
        2.4 kg | 24 kg
        5 GB | 5 MB
        7 weeks | 7 days
        €50 | $50
        3 billion bowls | 3 million bowls
        -5 °C | 5 °C
        more than 100 bowls | fewer than 100 bowls
        over 200 bowls | 120 bowls
        10 to 30 hours | 10 to 20 hours
        bowls in 1606 | bowls in 1605
        bowls in the 1970s | bowls in 1987
        bowls on 4 March 2021 | bowls on 2021-03-03
        bowls on 3 March 2022 | bowls on 2021-03-03
        bowls in April | bowls in March
        bowls on Monday | bowls on Friday
        bowls at 3 am | bowls at 15:00
        its third load | its second load
        firmware 1.2.4 | firmware 1.2.3
    """),
)
def test_a_changed_amount_is_contradicted(written, said):
    source = f"The shed is old. The kiln took {said}. It rained."
    judged = judge(f"The kiln took {written}.", Source(source))
    assert judged.verdict == "contradicted"
    assert f"The kiln took {said}." in judged.quotes


@pytest.mark.parametrize(
    ("claim", "source"),
    cases("""
        Bob founded the studio in 2010. | Alice founded the studio in 2010.
        Hans founded the studio. | John founded the studio.
        Maria Garcia is the owner. | We met Maria Lopez, the owner. Maria was busy.
        Write to kiln@mino.test today. | Write to kiln@mino.example today.
        Anna hat die Firma gegründet. | Maria hat die Firma gegründet, und sie ist noch da.
        El horno no es nuevo. | El horno es nuevo y está en el patio de la casa.
        田中さんが窯を作った。 | 佐藤さんが窯を作った。
        The studio is in Osaka. | The studio is in Kyoto. Its clay comes from Osaka.
        The film was directed by Tony Scott. | The film was directed by Ridley Scott.
        The studio was founded by Julie Ito. | The studio was founded by Maria Ito.
        Globex acquired Initech in 2019. | Initech acquired Globex in 2019.
        The kiln holds 12 bowls and 30 cups. | The kiln holds 30 bowls and 12 cups.
        The kiln holds 30 bowls. | The kiln holds 24 bowls. The shed is 30 years old.
        The kiln holds 12 bowls. | The kiln holds 30 bowls and 12 cups.
        Ito was born in 1990. | Ito was born in 1950 and died in 1990.
        The glaze contains lead. | The glaze does not contain lead.
        The glaze contains lead. | The glaze contains no lead.
        The glaze isn't safe for food. | The glaze is safe for food.
        Ito never visited Kyoto. | Ito visited Kyoto in 1990, and liked it.
        The board approved the budget. | After a long debate, the board didn’t approve the budget.
        Die Glasur enthält Blei. | Die Glasur enthält kein Blei, und sie ist auch für das Essen geeignet.
        Der Ofen fasst 42 Schalen. | Der Ofen fasst 24 Schalen, und er ist nicht mehr neu.
        Der Ofen wurde am 4. März 2021 gebaut. | Der Ofen wurde am 3. März 2021 gebaut.
        Le four ne contient pas de plomb. | Le four contient du plomb et il est dans la cour.
        Глазурь содержит свинец. | Глазурь не содержит свинец.
        織部焼は1987年に生まれた。 | 織部焼は1605年に生まれた。
        窯には四十二個の茶碗が入る。 | 窯には24個の茶碗が入る。
        釉薬は鉛を含む。 | 釉薬は鉛を含まない。
        这种釉料含有铅。 | 这种釉料不含有铅。
    """),
)
def test_a_changed_name_number_or_negation_is_contradicted(claim, source):
    assert verdict(claim, source) == "contradicted"


@pytest.mark.parametrize(
    ("claim", "source"),
    cases("""
        Scientists found lead in the glaze. | Researchers found lead in the glaze.
        Overall, costs came to $40. | It cost $40.
        Ito will send the clay by 6 March 2026. | Ito will send the clay by Friday.
        The firing is on Tuesday 3 March 2026. | The firing is on 3 March.
        The log is at https://mino.example/log/17. | See [the log](https://mino.example/log/17).
        Production began in 1990. | Filming began in 1990.
        The film was directed by Ridley Scott. | Scott directed the film.
        The studio moved to the US. | The studio moved to the United States.
        The studio moved to the United States. | The studio moved to the U.S. last year.
        The potter is Italian. | The potter is from Italy.
        Bob met Alice in Kyoto. | Alice met Bob in Kyoto.
        Bob and Alice run the studio. | Alice and Bob run the studio.
        The studio sells three wares. | The studio sells bowls, cups and plates.
        It is one of the oldest kilns. | It is among the oldest kilns.
        The glaze has no lead. | The glaze is made without lead.
        Loops are not allowed. | Loops are disallowed.
        The glaze is green. | The glaze is not only green but glossy.
        The glaze is green. | The glaze is not blue, it is green.
        The kiln did not open until 1990. | The kiln opened in 1990.
        The new kiln burns gas. | The old kiln does not burn gas. Gas is what the new kiln burns.
        Der Ofen fasst 24 Schalen. | In den Ofen passen vierundzwanzig Schalen, und er ist nicht neu.
        The studio is in Kyoto. | 工房は京都にある。
        Ito fired 24 bowls. | Ito fired 20 red bowls and 4 green bowls.
        The firing took 90 minutes. | The firing took 1 hour 30 minutes.
        The launch is on 10 March. | The launch is on 3 March. Update: we moved it to 10 March.
        Ito visited Kyoto. | Ito visited Osaka. He also went to Kyoto.
        The price is $12. | The price was $10, but is now $12.
        The glaze is safe. | No doubt the glaze is safe.
        The kiln works. | The kiln did not work at first, but it works now.
    """),
)
def test_a_faithful_paraphrase_is_not_held(claim, source):
    assert verdict(claim, source) in ("supported", "unchecked")


@pytest.mark.parametrize(
    ("claim", "source"),
    cases("""
        oribe ware is “green” | **Oribe ware** is "green".
        The kiln was built in 1990. | In 1990, the kiln was built.
        The kiln was built by Ito. | The kiln, a small one, was built by Ito in 1990.
        The kiln holds 24 bowls. | The kiln holds 24 bowls, and it burns wood.
        The kiln is old. It burns wood. | The kiln is old. We like it. It burns wood.
        Der Ofen fasst 24 Schalen. | Er ist alt. Der Ofen fasst 24 Schalen.
        織部焼は緑の釉薬で知られる。 | 美濃の陶器である。織部焼は、緑の釉薬で知られる。
        เตาเผานี้ใช้ฟืน | เตาเผานี้ใช้ฟืน
        الفرن يعمل بالحطب. | الفرن يعمل بالحطب.
    """),
)
def test_what_is_nearly_verbatim_is_supported(claim, source):
    assert verdict(claim, source) == "supported"


@pytest.mark.parametrize(
    ("claim", "source"),
    cases("""
        The glaze contains lead. | It is a myth that the glaze contains lead.
        The glaze contains lead. | The glaze contains lead, critics claim.
        The glaze contains lead. | If the glaze contains lead, throw it out.
        The glaze contains lead. | The glaze may contain lead.
        The glaze contains lead. | The glaze contains lead?
        The glaze contains lead. | ~~The glaze contains lead.~~
        The glaze contains lead. | %% The glaze contains lead. %%
        The glaze contains lead and tin. | The glaze contains lead.
        The president signed it. | The vice president signed it.
        Ito founded the studio. | The brother of Ito founded the studio.
        The studio hired Ito. | The studio hired Ito's brother.
        The kiln opened before 1990. | The kiln opened after 1990.
        The kiln is the oldest. | The kiln is the oldest in Gifu.
        The dog bit the man. | The man bit the dog.
        The kiln holds 100 bowls. | The kiln holds up to 100 bowls.
        Ito is the director. | Ito was the director.
        The board approves the plan. | The board approved the plan, if the bank agrees.
        The balance is 5 > 3. | The balance is 5 < 3.
        The drug is safe. | The drug is safe for adults.
        The drug cures cancer. | The drug cures cancer in mice.
        The kiln holds 100 bowls. | The kiln holds 100 bowls at most.
        Ito won the prize. | Ito won the prize, Sato thinks.
        Ito won the prize. | In the novel, Ito won the prize.
        Ito won the prize. | <del>Ito won the prize.</del>
        Ito works at Mino. | Ito worked at Mino.
        Ito is the founder of Mino. | Ito is a founder of Mino.
        Few people came to it. | A few people came to it.
        Ito has hepatitis. | Ito has hepatitis A.
        Ito died in 1990. | Ito died in the 1990s.
        Ito uses Python 3.1. | Ito uses Python 3.10.
        The card is 1234567890123456. | The card is 1234567890123457.
        The area is 102 metres. | The area is 10<sup>2</sup> metres.
        The power is 5 mW. | The power is 5 MW.
        The price is ₹500. | The price is ₩500.
        The share is 5%. | The share is ±5%.
        Sales went ↑ this year. | Sales went ↓ this year.
    """),
)
def test_the_same_words_with_another_sense_are_not_supported(claim, source):
    assert verdict(claim, source) != "supported"


def test_what_stands_under_a_heading_of_doubt_is_not_supported():
    assert verdict("The glaze contains lead.", "## When firing\n\nThe glaze contains lead.") == "supported"
    assert verdict("The glaze contains lead.", "## Myths\n\n- The glaze contains lead.") == "unchecked"
    assert (
        verdict("The glaze contains lead.", "These are false:\n\n- The glaze contains lead.") == "unchecked"
    )


def test_a_line_that_breaks_off_goes_on_in_the_next():
    assert verdict("Ito won the prize.", "Nobody thinks that\nIto won the prize.") != "supported"


def test_a_pronoun_stands_for_the_title_or_the_subject():
    assert verdict("Oribe ware is named for Furuta Oribe.", ORIBE) == "supported"
    source = Source("Ito built the kiln in 1990.")
    assert judge("He built the kiln in 1990.", source, subject="Ito").verdict == "supported"
    assert judge("He built the kiln in 1990.", source, subject="Sato").verdict != "supported"


def test_names_and_numbers_that_the_source_lacks_are_listed():
    found = compare("Elvis Presley bought 500 bowls with a green glaze.", Source(ORIBE))
    assert found.missing == ("Elvis Presley", "500")


def test_a_table_is_compared_by_row():
    table = "| Kiln | Bowls |\n|---|---|\n| Anagama | 240 |\n| Raku | 12 |\n"
    assert verdict("The Anagama kiln holds 240 bowls.", table) == "unchecked"
    judged = judge("The Anagama kiln holds 12 bowls.", Source(table))
    assert judged.verdict == "contradicted"
    assert "| Anagama | 240 |" in judged.quotes


@pytest.mark.parametrize(
    ("text", "language"),
    cases("""
        Ben died in Rome. | en
        Zoë opened a café in São Paulo. | en
        Der Ofen ist nicht mehr neu und wird verkauft. | de
        Der Ofen ist kalt. | de
        Le four est dans la cour. | fr
        Глазурь содержит свинец. | ru
        Obsidian Syncは暗号化される。 | ja
        这种釉料含有铅。 | zh
    """),
)
def test_the_language_of_a_claim(text, language):
    assert language_of(text) == language


PIECES = [
    *"\n\n\r |#>-*`[]().,:%$/⁄½〇十万年月。ない\ufeff\0²٣İſ",
    "---\n",
    "1",
    "20",
    "1990",
    "May",
    "one",
    "a",
    "not",
    "Ito",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_gets_a_verdict_with_verbatim_quotes(claim, source):
    assert all(quote and quote in source for quote in judge(claim, Source(source)).quotes)


def test_the_manuals_examples():
    manual = (Path(__file__).parents[2] / "docs/reference/verdicts.md").read_text(encoding="utf-8")
    examples = re.findall(r"(?m)^\| ([^|]+\.) \| ([^|]+\.) \| `(\w+)` \|$", manual)
    assert examples
    assert [verdict(claim, source) for source, claim, _ in examples] == [row[2] for row in examples]
