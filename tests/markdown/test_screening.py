import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.markdown.editing.redacting import blank_hidden_links, redact_hidden_links
from vaultkit.markdown.parse import parse


def hides(target):
    return ["Oribe", "Furuta", "織部"] if "oribe" in target.lower() else []


def shown(text, **options):
    return redact_hidden_links(text.encode(), hides, **options).decode()


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("[[Oribe]]", ""),
        ("[[Oribe#Debts|a friend]]", "a friend"),
        ("[[Oribe\\|a friend]]", "a friend"),
        ("[[private/Oribe|oribe's bowl]]", ""),
        ("[[Oribe|Furuta]]", ""),
        ("[[Oribe|古田織部の]]", ""),
        ("[[Oribe|Furutani]]", "Furutani"),
        ("[[Oribe#Debts|debts]]", ""),
        ("![[oribe.png|300x200]]", ""),
        ("![[oribe.png|a bowl|300]]", "a bowl"),
        ('[*him*](<a b/Oribe.md> "Furuta")', "*him*"),
        ("[him](Ori%62e.md)", "him"),
        ("[him](Ori&#98;e.md)", "him"),
        ("[![a bowl](oribe.png)](https://example.org)", "[a bowl](https://example.org)"),
        ("`[him](Oribe.md)`", "`him`"),
        ("%% [[Oribe]] %%", "%%  %%"),
        ('<a class="x" href="Oribe.md">him</a>', "him"),
        ("<img alt='Furuta' src=oribe.png>", ""),
        ("[him](obsidian://open?vault=a&file=Oribe)", "him"),
        ("[[Sabi|Oribe]] [a](https://example.org/Oribe)", "[[Sabi|Oribe]] [a](https://example.org/Oribe)"),
    ],
)
def test_a_link_leaves_its_display_text(written, left):
    assert shown(f"Tea {written} now.\r\n") == f"Tea {left} now.\r\n"


def test_a_reference_loses_its_label_and_its_definition():
    assert shown('[him][o] and [o][]\n\n[o]:\n  Oribe.md "Furuta"\nEnd') == "him and o\n\n\n\nEnd"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("[[Oribe]]", ""),
        ("['[[Oribe|a: b]]', '[[Sabi]]']", ["a: b", "[[Sabi]]"]),
        ("|\n  é [[Oribe]]\n  more", "é \nmore\n"),
        ('"[[Ori\\u0062e]]"', ""),
        ("tea # [[Oribe]]", "tea"),
        ("private/oribe.png", ""),
        ("Oribe", "Oribe"),
    ],
)
def test_properties_stay_valid_and_on_their_lines(written, value):
    text = f"\ufeff---\nkey: {written}\nlast: 1\n---\nTea\n"
    after = parse(shown(text).encode())
    assert after.properties == {"key": value, "last": 1}
    assert after.property_lines == parse(text.encode()).property_lines


@pytest.mark.parametrize(
    "line",
    [
        "Involves: Oribe",
        "superseded_by: Sabi, Oribe",
        "key: oribe.png",
        "key: a/Oribe",
        'key: "\\x5b\\x5bOribe]]"',
        "key: <img src=oribe>",
        "key: |\n  ~~~query\n  path:Oribe",
        "key: |\n  ```query\n  path:Oribe",
    ],
)
def test_a_property_names_a_file_without_a_bracket(line):
    assert "oribe" not in shown(f"---\n{line}\n---\n").lower()


def test_a_generated_line_goes_entirely():
    hub = "<!-- vault:hub -->\n{}\n- [[Sabi]]\n<!-- /vault:hub -->\n"
    assert shown(hub.format("- [[Oribe|him]]: his debts")) == hub.format("")


def test_a_canvas_stays_json():
    def canvas(file, subpath, text):
        return {"nodes": [{"type": "file", "file": file, "subpath": subpath}, {"type": "text", "text": text}]}

    written = json.dumps(canvas("Oribe.md", "#Debts", 'é\n[[Oribe|"him"]]'))
    assert json.loads(shown(written, canvas=True)) == canvas("", "", 'é\n"him"')


PIECES = ["[[Oribe]]", "[[Oribe|é]]", "[a](Oribe.md)", "[[Sabi]]", "\n", "\r\n", "---\n", "key: ", "[r]", " "]
PIECES += ["[r]: Oribe.md", '<a href="Oribe">', "</a>", *"[]()!`\"'|#é", "%%"]


@given(st.booleans(), st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_lines_and_offsets_hold_and_no_link_is_left(as_property, text):
    data = (f"---\nkey: {text}\n---\n" if as_property else text).encode()
    after, in_place = redact_hidden_links(data, hides), blank_hidden_links(data, hides, b"\0")
    assert after.count(b"\n") == in_place.count(b"\n") == data.count(b"\n")
    assert len(in_place) == len(data) == len(in_place.decode().encode())
    assert not any(hides(link.target) for link in parse(after).links)
    assert parse(data).unreadable or not parse(after).unreadable
