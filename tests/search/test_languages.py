"""Keyword search across languages. The sentences are model-written."""

import pytest
import Stemmer

from vaultkit.search.languages import LATIN, detect
from vaultkit.search.stems import stems
from vaultkit.search.words import spelled, tokens

# A page's whole text, and another form of one of its words.
INFLECTED = {
    "arabic": ("قرأت الكتاب عن صناعة الفخار في المساء.", "كتاب"),
    "armenian": ("Գրքերը դրված են սեղանի վրա։", "սեղան"),
    "basque": ("Gaur goizean etxean geratu gara.", "etxe"),
    "catalan": ("Els carrers del poble són molt estrets.", "carrer"),
    "czech": ("Včera jsme byli na hradě a pak jsme šli domů.", "hrad"),
    "danish": ("Vi har købt to nye biler til firmaet.", "bil"),
    "dutch": ("De boeken liggen nog op de tafel.", "boek"),
    "english": ("The bowls were mended with gold.", "mending"),
    "esperanto": ("Mi vidis la hundojn en la parko.", "hundo"),
    "estonian": ("Lapsed mängivad täna metsas.", "mets"),
    "finnish": ("Talossa on kolme huonetta.", "talo"),
    "french": ("Les chevaux sont dans le pré.", "cheval"),
    "german": ("Die Häuser an der Straße sind alt.", "Haus"),
    "greek": ("Τα παιδιά παίζουν στους δρόμους.", "δρόμος"),
    "hindi": ("लड़कों ने मिट्टी के बर्तन बनाए।", "लड़का"),
    "hungarian": ("A kertben sok virág nyílik.", "kert"),
    "indonesian": ("Dia sedang membaca di kamar dengan adiknya.", "baca"),
    "irish": ("Tá na páistí ar an mbád agus tá siad sásta.", "bád"),
    "italian": ("I gatti dormono sul divano.", "gatto"),
    "lithuanian": ("Vaikai žaidžia miške prie upės.", "miškas"),
    "nepali": ("हामी भोलि गाउँमा जान्छौं।", "गाउँ"),
    "norwegian": ("Vi så båtene ute på fjorden.", "båt"),
    "persian": ("کتابها روی میز هستند و من آنها را خواندم.", "کتاب"),
    "polish": ("Wczoraj rozmawialiśmy o nowej szkole i kotach.", "kot"),
    "portuguese": ("As flores do jardim não têm água.", "flor"),
    "romanian": ("Copiii se joacă în centrul orașului.", "oraș"),
    "russian": ("Добавьте немного воды и оставьте на ночь.", "вода"),
    "serbian": ("Деца су јуче била у школи.", "школа"),
    "sesotho": ("Batho ba rata ho bala dibuka.", "buka"),
    "spanish": ("Las luces del taller están apagadas y los perros duermen.", "perro"),
    "swedish": ("Hästarna står ute på ängen.", "häst"),
    "tamil": ("அவர்கள் வீட்டில் இருக்கிறார்கள்.", "வீடு"),
    "turkish": ("Çocuklar bu yıl okulda seramik yapmayı öğreniyor.", "okul"),
    "yiddish": ("די קינדער שפּילן אין גאָרטן.", "קינד"),
}
COMPOUNDS = {
    "de": ("Die Haftpflichtversicherungen laufen im Mai ab.", "Versicherung"),
    "de-short": ("Wir lesen die Tageszeitung nicht mehr.", "Zeitung"),
    "nl": ("De reisverzekering is nog niet betaald.", "verzekering"),
    "sv": ("Hemförsäkringen går ut i maj och måste förnyas.", "försäkring"),
    "fi": ("Asumme vanhassa kerrostalossa.", "talo"),
    "he": ("קראתי את הספר בערב.", "ספר"),
}
EXAMPLES = INFLECTED | COMPOUNDS


def paths(opened, query):
    return [hit.path for hit in opened.search(query)]


def test_every_snowball_language_has_an_example():
    assert set(INFLECTED) == {name for name in Stemmer.algorithms() if "porter" not in name}


def test_one_word_finds_its_other_forms_and_compounds_in_a_mixed_vault(vault_of):
    opened = vault_of({f"{n}.md": f"---\n\n{text}\n" for n, (text, _) in enumerate(EXAMPLES.values())})
    missed = [
        name
        for n, (name, (text, word)) in enumerate(EXAMPLES.items())
        if (f"{n}.md", text) not in [(hit.path, hit.snippet) for hit in opened.search(word, limit=2)]
    ]
    assert missed == []


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("вода", "Налейте воды.", "Водитель привёз полки."),
        ("рука", "Мы лепим рука\u0301ми.", "Мы лепим из глины."),
        ("Reis", "Wir kochen den Basmatireis nicht mit Salz.", "Der Preis ist nicht mehr so hoch."),
        ("car", "The cars are in the yard.", "Take care of the kiln."),
        ("کاشی", "اين كاشي را خريدم.", "کوره گرم است."),
        ("1402", "سال ۱۴۰۲", "سال ۱۴۰۳"),
        ("IŞIK", "Bu ışıklar çok güzel ve bir o kadar parlak.", "Bu fırın çok sıcak."),
        ("C++", "Written in C++17.", "Written in C and C#."),
        ("f#", "F#で書く", "F is for fire."),
        ("stoneware", "Use **stone**ware.", "A stone."),
        ("stone", "Use **stone**ware.", "Use stoneware."),
        ("stoneware", "Use [[stone]]ware.", "A stone<br>ware."),
        ("stoneware", "Use st<u>one</u>ware.", "stone=ware"),
    ],
)
def test_a_word_finds_its_page_and_no_lookalike(vault_of, query, right, wrong):
    assert paths(vault_of({"a.md": right, "b.md": wrong}), query) == ["a.md"]


def test_english_stubs_are_not_joined_by_the_rules_of_other_languages(vault_of):
    words = ["car", "care", "plan", "plane", "file", "film", "fill", "filter", "port", "passport"]
    opened = vault_of({f"{n}.md": f"---\ntype: {word}\n---\nKurosawa\n" for n, word in enumerate(words)})
    assert [paths(opened, word) for word in words] == [[f"{n}.md"] for n in range(len(words))]
    assert paths(opened, "films") == ["5.md"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Katze", "Die Katzen schlafen"),
        ("Katze", "Katzen"),
        ("Versicherung", "Haftpflichtversicherung"),
        # English has one word of each of these pairs too.
        ("casa", "casas"),
        ("casas", "casa"),
        ("hotel", "hoteles"),
        ("Garten", "Kindergarten"),
        ("Kind", "Die Kinder spielen im Garten."),
    ],
)
def test_a_foreign_stub_is_found_by_another_form(vault_of, query, text):
    assert paths(vault_of({"a.md": text, "b.md": "Moss."}), query) == ["a.md"]


def test_a_snippet_keeps_a_superscript_apart(vault_of):
    assert vault_of({"a.md": "Clay is $24<sup>50</sup>."}).search("clay")[0].snippet == "Clay is $24⁵⁰."


def test_only_a_lone_letter_keeps_its_sign():
    assert tokens("C/C++, Notepad++, [[a#b]], a+b") == ["c", "cplusplus", "notepad", "a", "b", "a", "b"]


def test_vietnamese_accents_rank_the_word_that_was_typed_first(vault_of):
    files = {
        name: f"Tôi không biết là {word} của họ có ở đó." for name, word in [("a.md", "bàn"), ("b.md", "bạn")]
    }
    opened = vault_of(files | {f"{n}.md": "Moss." for n in range(4)})
    assert (paths(opened, "bàn"), paths(opened, "bạn")) == (["a.md", "b.md"], ["b.md", "a.md"])


def test_a_section_has_its_own_language(vault_of):
    english = "This is what they told us about the town, and why we should have been there before. " * 20
    opened = vault_of({"a.md": f"{english}\n\n## Zitat\n\nDie Häuser sind nicht mehr so alt wie der Turm.\n"})
    assert [hit.line for hit in opened.search("Haus")] == [5]


def test_a_common_word_does_not_count_as_rare_in_a_rare_language(vault_of):
    files = {f"{n}.md": "The plugin is on the list." for n in range(6)} | {
        f"x{n}.md": "Moss." for n in range(9)
    }
    files["de.md"] = "Das Plugin ist nicht mehr auf der Liste, aber wir haben es noch."
    assert paths(vault_of(files), "plugin")[-1] == "de.md"


def test_a_question_need_not_quote_exactly(vault_of):
    opened = vault_of({"a.md": "The budget for glaze is 400.", "b.md": "The glaze buckets are full."})
    found = opened.search('How big is the "glaze budget"?')
    assert found[0].path == "a.md" and len(found.notes) == 1
    assert paths(opened, 'How big are the "glaze buckets"?') == ["b.md"]
    assert paths(opened, '"glaze budget"') == paths(opened, '"glaze budget" full') == []


def test_stems_of_a_text():
    assert stems("The bowls were mended, 2 of them") == ["the", "bowl", "were", "mend", "2", "of", "them"]
    languages = detect(spelled("Die Häuser sind nicht mehr so alt wie der Turm."))
    assert languages == {LATIN: ("de",)}
    assert stems("Häuser", languages) == stems("Haus", languages) == ["haus"]
