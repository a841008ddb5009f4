"""Splitting a source into sentences."""

import pytest

from vaultkit.evidence.sentences import LONGEST, split_sentences
from vaultkit.evidence.source import Source

PAGE = """\
---
built: 1990
owners:
  - "[[Ito]]"
  - Sato
---
# Kiln

**Dr. Ito** built it on Mar. 3 for [[Mino|the town]]. It holds 2.5 tons. [Source: [[log]]] ^size

It burns:

- [x] pine
- oak %% and tyres %%

> A line that was wrapped by an editor at some width goes
> On here.

| Load | Bowls |
|---|---|
| [[First\\|first]] | 24 |

```
cone = 10
```

<!-- vault:mentions -->
A generated line.
<!-- /vault:mentions -->
"""


@pytest.mark.parametrize("text", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n")])
def test_each_kind_of_block_is_read_with_its_line(text):
    sentences = split_sentences(text)
    assert [(one.line, one.text) for one in sentences] == [
        (2, "built: 1990"),
        (3, "owners: Ito; Sato"),
        (7, "Kiln"),
        (9, "Dr. Ito built it on Mar. 3 for the town."),
        (9, "It holds 2.5 tons."),
        (11, "It burns:"),
        (13, "pine"),
        (14, "oak"),
        (16, "A line that was wrapped by an editor at some width goes On here."),
        (21, "Load: first; Bowls: 24"),
        (24, "cone = 10"),
    ]
    assert all(one.quote in text for one in sentences)


def test_a_sentence_knows_its_heading_its_lead_in_and_its_speaker():
    text = "# Call\n**Ito:** Oh. I will fix it.\n**Sato:** Good.\n\nWe need:\n- clay\n\nThat is all."
    contexts = {one.text: one.context for one in split_sentences(text)}
    assert contexts["I will fix it."] == "Call Ito"
    assert contexts["Sato: Good."] == contexts["That is all."] == "Call"
    assert contexts["clay"] == "Call We need"


def test_text_without_full_stops_is_cut():
    sentences = split_sentences("word " * 1000)
    assert max(len(one.text) for one in sentences) <= LONGEST
    assert sum(one.text.count("word") for one in sentences) == 1000


def test_the_sentences_that_bear_on_a_claim_cover_its_parts():
    source = Source("The kiln is old. The kiln is big. It rained. Ito fired glazed bowls. Pine is burned.")
    picked = source.bearing_on("Ito fires a glazed bowl in the kiln by burning pine", most=2)
    assert [one.text for one in picked] == ["Ito fired glazed bowls.", "Pine is burned."]
