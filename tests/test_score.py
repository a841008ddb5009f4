"""Each scorer, on made-up data that is small enough to score by eye."""

import json
import lzma

import pytest
from score import app
from support import page, write
from typer.testing import CliRunner

KILN, GLAZE = "The kiln at Seto was built in 1970.", "Celadon glaze turns green in reduction."


def paragraph(text, *questions):
    return {"paragraphs": [{"context": text, "qas": [{"question": one} for one in questions]}]}


def lines(*records):
    return "".join(f"{json.dumps(one)}\n" for one in records)


def fm2(text, label):
    gold = [{"text": KILN}]
    return {
        "text": text,
        "label": label,
        "wikipedia_page": "Seto",
        "gold_evidence": gold,
        "retrieved_evidence": [],
    }


def world(slug, type, title, text, **facts):
    own = {
        "slug": slug,
        "type": type,
        "title": title,
        "compiled_truth": text,
        "timeline": "",
        "_facts": facts,
    }
    return {f"world/{slug.replace('/', '__')}.json": json.dumps(own)}


TALK = {
    "speaker_a": "Mina",
    "speaker_b": "Ken",
    "session_1_date_time": "1:56 pm on 8 May, 2023",
    "session_1": [
        {"speaker": "Mina", "dia_id": "D1:1", "text": "Morning!"},
        {"speaker": "Ken", "dia_id": "D1:2", "text": "I bought a kiln.", "blip_caption": "a shed"},
    ],
}
QUESTIONS = [
    {"question": "Who bought a kiln?", "evidence": ["D1:2"], "category": 1},
    {"question": "Where is Zanzibar?", "evidence": ["D1:1"], "category": 1},
    {"question": "Did Mina buy a kiln?", "evidence": ["D1:2"], "category": 5},
]
SAID = ("Good morning", "We decided to change the battery.", "That suits me", "Then we are done")
TURNS = [{"speaker": ("Mina Sato", "Ken Ito")[n % 2], "content": text} for n, text in enumerate(SAID)]
NAMES = ("Anagama", "Celadon", "Chawan", "Kintsugi", "Tenmoku")
DATA = {
    "vault/Kiln.md": page(f"{KILN}\n", description="Where Seto fires", permalink="kiln"),
    "vault/Glaze.md": page(f"{GLAZE}\n", description="Words that only this has"),
    "other/Ofen.md": page("Ein Ofen.\n", description="Seto", permalink="kiln"),
    **{f"linked/{name}.md": f"# {name}\n" for name in NAMES},
    "linked/Notes.md": "".join(f"We spoke of [[{name}]] today.\n\n" for name in NAMES)
    + "![[Shino]] [[Shino]]\n",
    "linked/Shino.md": "# Shino\n",
    "disagreeing/Ann Lo.md": "Ann Lo was born in 1970.\n",
    "disagreeing/Visit.md": "[[Ann Lo]] was born in 1975.\n",
    "labels.toml": '"When was the kiln built?" = [["Kiln.md", 5]]\n"Green glaze?" = [["Kiln.md", 5]]\n',
    "drafts.toml": '[[draft]]\nsource = "vault/Kiln.md"\nsubject = "Kiln"\nerror = "date"\n'
    'text = "The kiln at Seto was built in {1970|1985}."\n',
    "xquad.json.xz": lzma.compress(
        json.dumps(
            {"data": [paragraph(KILN, "When was the kiln built?"), paragraph(GLAZE, "Zanzibar?")]}
        ).encode()
    ),
    "locomo.json": json.dumps([{"conversation": TALK, "qa": QUESTIONS}]),
    "qmsum.jsonl": lines({"topic_list": [{"topic": "Power"}], "meeting_transcripts": TURNS}),
    "fm2.jsonl": lines(fm2(KILN, "SUPPORTS"), fm2(KILN.replace("1970", "1985"), "REFUTES")),
    "wice.jsonl": lines(
        {"claim": KILN, "evidence": [KILN], "label": "supported"},
        {"claim": KILN, "evidence": [KILN], "label": "partially_supported"},
    ),
    **world(
        "firms/acme", "company", "Acme", "Founded by [Mina](people/mina).", founders=["people/mina", "gone"]
    ),
    **world("people/mina", "person", "Mina", "A potter."),
    "wordings.txt": "founded\nWho founded X?\nWho started X?\n",
    "web/a.html": f"<title>Kilns</title><nav>Home</nav><main><p>{KILN}</p><script>no()</script></main>",
}
PRINTED = {
    "search vault": "queries: 2\nMRR@10: 0.500",
    "search vault --translation other": "queries: 1\nMRR@10: 1.000",
    "languages xquad.json.xz": "xz: 0.500",
    "languages xquad.json.xz --bm25 english": "xz: 0.750",
    "reweave linked --seeds 2": "recall@5: 1.00 (1.00–1.00)\nprecision@N: 1.00",
    "reweave linked --seeds 1": "the most that recall@5 could be: 1.00",
    "relations world --wordings wordings.txt": "reworded: 3 questions, recall at five 1.00, precision 1.00",
    "conversations locomo.json": "questions: 2\nanswering turns within 2,000 characters: 0.500",
    "passages vault --labels labels.toml": "passage: 0.500\nsearch: 0.500",
    "passages xquad.json.xz": "questions: 1\npassage: 1.000",
    "found locomo.json xquad.json.xz --half both": "its own talk: 1 of 2 wrong",
    "drafts . qmsum.jsonl --half both --labels drafts.toml": "held: 0 of 1\ntwins caught: 1 of 1",
    "claims fm2.jsonl": "balanced accuracy: 1.000",
    "claims wice.jsonl": "balanced accuracy: 0.500\nfalse claims that pass: 1.000",
    "disagreements disagreeing": "claims: 2\npairs: 1",
    "html web": "pages: 1\nwords: 8\nkept: 1.000",
    "transcripts qmsum.jsonl": "teams.vtt: 15 of 15 words",
    "absorb qmsum.jsonl": "decisions: 1\n  We decided to change the battery.",
}


@pytest.mark.parametrize("line", PRINTED)
def test_a_scorer_prints_its_figures_and_leaves_no_cache(line, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, DATA))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert PRINTED[line] in CliRunner().invoke(app, line, catch_exceptions=False).output
    assert not [*tmp_path.glob("cache/vaultkit/*")]
