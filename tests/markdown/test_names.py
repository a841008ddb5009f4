import random
import unicodedata
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.errors import VaultError
from vaultkit.markdown.names import (
    NameSieve,
    closest,
    display_width,
    name_key,
    near_duplicates,
    nearly_same,
    slug,
    title_name,
    why_not_portable,
)


@pytest.mark.parametrize(
    ("title", "as_slug", "as_title"),
    [
        ("Sen no Rikyu\u0304", "sen-no-rikyū", "Sen no Rikyū"),
        ("Tea: what's it for?", "tea-whats-it-for", "Tea - what's it for"),
        ("侘び・寂び", "侘び-寂び", "侘び・寂び"),
        ("हिन्दी भाषा", "हिन्दी-भाषा", "हिन्दी भाषा"),
        ("C++", "c-plus-plus", "C++"),
        ("C#", "c-sharp", "C♯"),
        ("../TCP/IP.", "tcp-ip", "-TCP-IP"),
        ("CON", "con_", "CON_"),
    ],
)
def test_titles_become_file_stems(title, as_slug, as_title):
    assert (slug(title), title_name(title)) == (as_slug, as_title)


@pytest.mark.parametrize("name", [slug, title_name])
@given(st.text(max_size=12), st.sampled_from([1, 90]))
def test_every_stem_is_portable_visible_and_composed(name, text, repeats):
    stem = name(text * repeats + "a" if repeats == 1 else "a" + text * repeats)
    assert why_not_portable(f"{stem}.md") is None
    assert unicodedata.is_normalized("NFC", stem)
    assert not stem.startswith(".")
    assert "/" not in stem


@pytest.mark.parametrize("name", [slug, title_name])
def test_a_title_with_nothing_to_keep_is_refused(name):
    with pytest.raises(VaultError, match="letter or a digit"):
        name(" ?.. ")


@pytest.mark.parametrize("path", ["a?.md", "a./b.md", "a /b.md", "x/Nul.md", "C#.md", "a%%.md", "茶" * 90])
def test_unportable_names_get_a_reason(path):
    assert why_not_portable(path)


def test_emoji_and_dots_are_portable():
    assert why_not_portable("🍵 Tea/v1.2 console 5%.md") is None


def test_wide_characters_take_two_columns_and_accents_none():
    assert display_width("茶か\u3099e\u0301") == 5


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Rikyu, Sen no", "Sen no Rikyū"),
        ("Wabi-sabi", "ＷＡＢＩＳＡＢＩ"),
        ("Tea bowl", "Tea bowls"),
        ("City", "Cities"),
        ("Japanese tea ceremony", "Japanese tea cermony"),
        ("Japanese tea ceremony", "Japanese tae ceremony"),
        ("ガラス", "ｶﾞﾗｽ"),
        ("千 利休", "千利休"),
        ("C#", "C♯"),
    ],
)
def test_spellings_of_one_name_match(one, other):
    assert list(near_duplicates(one, {name_key(other), "unrelated"})) == [name_key(other)]
    assert NameSieve(["unrelated", other]).resembling(one) == [other]


def test_the_sieve_passes_every_name_that_is_nearly_the_same():
    chance, near = random.Random(0), 0
    words = "the tea teas city cities box boxes Cérémonie ceremony"
    words += " C# c++ 12 ½ Straße ＷＡＢＩ 千利休 don't नमस्ते 🍵 a/b"

    def slip(name):
        at = chance.randrange(len(name))
        before, here, after = name[:at], name[at], name[at + 1 :]
        edits = ["", "x", f"x{here}", f"{here}s", f"\0{here}", here.upper()]
        turned = " ".join(reversed(name.split(" ", 1)))
        return chance.choice(
            [turned, before + after[:1] + here + after[1:], before + chance.choice(edits) + after]
        )

    for _ in range(1000):
        name = " ".join(chance.choices(words.split(), k=chance.randint(1, 3)))
        for one, other in permutations([name, slip(name)]):
            if nearly_same(name_key(one), name_key(other)):
                near += 1
                assert other in NameSieve(["é", other]).resembling(one), (one, other)
    assert near > 1000


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Cone 6", "Cone 8"),
        ("Python 3.11", "Python 31.1"),
        ("Henry VII", "Henry VIII"),
        ("Super Bowl XXXVII", "Super Bowl XXXVIII"),
        ("Vitamin A", "Vitamin D"),
        ("Austria", "Australia"),
        ("Microeconomics", "Macroeconomics"),
        ("Symmetric encryption", "Asymmetric encryption"),
        ("Green tea bowl", "Green sea bowl"),
        ("ガラス", "カラス"),
        ("C", "C++"),
        ("C#", "C++"),
        ("🍵", "🍶"),
    ],
)
def test_different_names_do_not(one, other):
    assert list(near_duplicates(one, [name_key(other)])) == []


def test_only_a_near_miss_is_suggested():
    assert closest("wbai", ["Sabi", "Wabi"]) == "Wabi"
    assert closest("kintsugi", ["Sabi", "Wabi"]) is None
