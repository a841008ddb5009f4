"""Score BrainBench's questions, as they are and in every wording of relations/wordings.txt.

python tests/score_relations.py world.json.xz [WORDINGS]
"""

import json
import lzma
import re
import sys
import tempfile
from pathlib import Path
from statistics import mean

from support import write

from vaultkit import Vault
from vaultkit.relations import walks
from vaultkit.relations.graph import open_graph

WORDINGS = Path(__file__).with_name("relations") / "wordings.txt"


def read_wordings(file=WORDINGS):
    """{relation: its wordings}, of which the first is BrainBench's own."""
    _, *parts = re.split(r"(?m)^([a-z_]+)\n", file.read_text(encoding="utf-8"))
    return {name: lines.splitlines() for name, lines in zip(parts[::2], parts[1::2], strict=True)}


def walk(manager, question, agent=None, as_of=None):
    with open_graph(manager, agent) as graph:
        return walks.walk(graph, question, as_of)


def score(vault, questions):
    walked = [(walk(vault._manager, question), set(right)) for question, right in questions]
    answers = [(found.pages[:5] if found else [], right) for found, right in walked]
    return {
        "questions": len(answers),
        "recall_at_5": round(mean(len(right.intersection(got)) / len(right) for got, right in answers), 3),
        "precision": round(mean(len(right.intersection(got)) / (len(got) or 1) for got, right in answers), 3),
    }


def reworded(questions, wordings):
    """Each question in three of its relation's wordings, so that all are used in turn."""
    for usual, *others in wordings.values():
        opening = usual.removesuffix("X?")
        asked = [(text[len(opening) : -1], right) for text, right in questions if text.startswith(opening)]
        for turn in range(max(3 * len(asked), len(others))):
            name, right = asked[turn % len(asked)]
            yield re.sub(r"\bX\b", name, others[turn % len(others)]), right


if __name__ == "__main__":
    world = json.loads(lzma.decompress(Path(sys.argv[1]).read_bytes()))
    given = [(one["question"], one["pages"]) for one in world["questions"]]
    with tempfile.TemporaryDirectory() as folder, Vault.open(write(Path(folder), world["pages"])) as vault:
        others = reworded(given, read_wordings(*map(Path, sys.argv[2:])))
        print(json.dumps({"as_given": score(vault, given), "reworded": score(vault, others)}))
