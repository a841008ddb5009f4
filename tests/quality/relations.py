"""How well questions about relations are answered."""

import re
from pathlib import Path
from statistics import fmean

from quality.data import brainbench, vault_of
from vaultkit.relations import walks
from vaultkit.relations.graph import open_graph

WORDINGS = Path(__file__).parents[1] / "relations/wordings.txt"


def read_wordings(file=WORDINGS):
    """{relation: its wordings}, of which the first is BrainBench's own."""
    _, *parts = re.split(r"(?m)^([a-z_]+)\n", file.read_text(encoding="utf-8"))
    return {name: lines.splitlines() for name, lines in zip(parts[::2], parts[1::2], strict=True)}


def walk(manager, question, agent=None, as_of=None):
    with open_graph(manager, agent) as graph:
        return walks.walk(graph, question, as_of)


def _score(vault, questions):
    walked = [(walk(vault._manager, question), right) for question, right in questions]
    answers = [(found.pages[:5] if found else [], right) for found, right in walked]
    recall = fmean(len(right.intersection(got)) / len(right) for got, right in answers)
    precision = fmean(len(right.intersection(got)) / (len(got) or 1) for got, right in answers)
    return f"{len(answers)} questions, recall at five {recall:.2f}, precision {precision:.2f}"


def _reworded(questions, wordings):
    """Each question in three of its relation's wordings, so that all are used in turn."""
    for usual, *others in wordings.values():
        opening = usual.removesuffix("X?")
        asked = [(text[len(opening) : -1], right) for text, right in questions if text.startswith(opening)]
        for turn in range(max(3 * len(asked), len(others)) if asked else 0):
            name, right = asked[turn % len(asked)]
            yield re.sub(r"\bX\b", name, others[turn % len(others)]), right


def relations(world: Path, wordings: Path = WORDINGS):
    """Ask who works at, founded, funded, advises or attended what in BrainBench, in many wordings."""
    pages, questions = brainbench(world)
    with vault_of(pages) as vault:
        others = _reworded(questions, read_wordings(wordings))
        return {"as given": _score(vault, questions), "reworded": _score(vault, others)}
