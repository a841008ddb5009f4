"""Finding a quotation in a text."""

import pytest

from vaultkit.markdown.quotations import find_quote, nearest_passage


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It reached\r\n  1,250\u00a0°C.", "reached 1,250 °C"),
        ("She said “it’s ﬁne” — twice…", 'she said "it\'s fine" -- twice...'),
        (
            "the **stone**ware of [[Mino province|Mino]] and [Seto](https://a.b/c_(d))",
            "stoneware of Mino and Seto",
        ),
        ("of [[Mino province|Mino]] it is", "of [[Mino province|Mino]]"),
        ("of [[Mino province|Mino]] it is", "of [[Mino province"),
        ("> the kiln\n> was[^1] cold ^a1\n", "“The kiln was cold.”"),
        ("a stone-\nware bowl", "a stoneware bowl"),
        ("cafe\u0301 &amp; tea", "café & tea"),
        ("織部焼は美濃\nで焼かれた。", "美濃で焼かれた"),
        ("impossible, or possible", "possible"),
        ("press ![[icon.svg#icon]] **List** in [[#Views]]", "press List in Views"),
        ("pass `--path` to it", "--path to it"),
        ("from 1605–1615", "1605-1615"),
        ("| cone | 10 |", "cone 10"),
        ("5 m<sup>2</sup> of it<br>is dry", "is dry"),
        ("[[Ito]][[Sato]] came", "Sato came"),
        ("Ito came", "[[Ito]] came"),
        ("it costs \\$5", "costs $5"),
    ],
)
def test_whitespace_typography_and_markup_do_not_count(text, quote):
    assert find_quote(text, quote)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It reached 1250 °C.", "reached 125"),
        ("It weighs 1.5 kg.", "5 kg"),
        ("It weighs 1.5 kg.", "weighs 1"),
        ("It was -5 degrees.", "5 degrees"),
        ("It was -5 degrees.", "was 5 degrees"),
        ("It is impossible.", "possible"),
        ("It can't crack.", "It can"),
        ("It is 10² wide.", "102 wide"),
        ("Cones 1 0 and 2*3.", "cones 10"),
        ("Cones 2*3.", "cones 23"),
        ("It did not crack.", "It did … crack"),
        ("It did ~~not~~ crack.", "It did not crack"),
        ("It did <s>not</s> crack.", "It did not crack"),
        ("It is 10<sup>2</sup> wide.", "102 wide"),
        ("It is **im**possible.", "possible"),
        ("It is im\u00adpossible.", "possible"),
        ("It is non-toxic.", "toxic"),
        ("It weighs .5 kg.", "5 kg"),
        ("It weighs 1/2 kg.", "2 kg"),
        ("|1|2|", "12"),
        ("It is hot.", "It is <not> hot"),
        ("It is [[hot]].", "It is [^not] hot"),
        ("Ito came.", "[[Sato|Ito]] came"),
        ("Anything.", " “…” "),
    ],
)
def test_other_words_or_a_part_of_one_are_no_quotation(text, quote):
    assert find_quote(text, quote) is None


def test_the_span_is_in_the_text_as_it_is_written():
    text = "Ünï ﬁrst. The **kiln** was\ncold. Last."
    assert text[slice(*find_quote(text, "the kiln was cold"))] == "The **kiln** was\ncold"


def test_the_nearest_passage_is_a_whole_sentence():
    text = "We lit it at dawn. The kiln reached 1250 degrees by noon. Then we slept."
    assert text[slice(*nearest_passage(text, "kiln reached 1350 degrees"))] == text[19:57]
    assert nearest_passage(" ", "kiln") is None
