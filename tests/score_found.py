"""Measures how often `vault ask` is wrong about whether the vault answers a question.

    python tests/score_found.py LOCOMO.jsonl.xz XQUAD.json.xz [--half tuning] [--mode deep]

The thresholds were chosen on the even questions of each set, and on all of `cases/questions.toml`.
"""

import argparse
import json
import lzma
import re
import tempfile
import tomllib
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from support import page, write

from vaultkit import Vault

HALVES = {"tuning": slice(0, None, 2), "test": slice(1, None, 2)}


def locomo(file, half):
    """Yield each talk's pages, with its own questions and those of the next talk."""
    talks = [json.loads(line) for line in lzma.decompress(file.read_bytes()).splitlines()]
    for talk, other in zip(talks, [*talks[1:], talks[0]], strict=True):
        own, foreign = ([one["question"] for one in t["qa"] if one["category"] != 5] for t in (talk, other))
        names = dict(zip(speakers(other), speakers(talk), strict=True))
        renamed = [re.sub("|".join(names), lambda name, to=names: to[name[0]], one) for one in foreign]
        misleading = [one["question"] for one in talk["qa"] if one["category"] == 5]
        pages = {f"{key}.md": session(talk, key) for key in talk if re.fullmatch(r"session_\d+", key)}
        yield (
            pages,
            {
                ("LoCoMo, its own talk", True): own[half],
                ("LoCoMo, another talk", False): foreign[half],
                ("LoCoMo, another talk with this one's names", False): renamed[half],
                ("LoCoMo, its misleading questions", False): misleading[half],
            },
        )


def speakers(talk):
    return dict.fromkeys(turn["speaker"] for turn in talk["session_1"])


def session(talk, key):
    day = datetime.strptime(talk[f"{key}_date_time"].split(" on ")[1], "%d %B, %Y").date()
    said = ((one["speaker"], one["text"], one.get("blip_caption")) for one in talk[key])
    turns = (f"**{name}:** {text}" + f" (shows {photo})" * bool(photo) for name, text, photo in said)
    return page("\n\n".join(" ".join(turn.split()) for turn in turns), date=day)


def xquad(file, half):
    """Yield the paragraphs of two articles in three, with a question on each paragraph of all."""
    pages, questions = {}, defaultdict(list)
    for number, article in enumerate(json.loads(lzma.decompress(file.read_bytes()))["data"]):
        for at, paragraph in enumerate(article["paragraphs"]):
            if is_kept := bool(number % 3):
                pages[f"{number}-{at}.md"] = paragraph["context"]
            label = "XQuAD, an article in the vault" if is_kept else "XQuAD, an article left out"
            questions[label, is_kept] += [one["question"] for one in paragraph["qas"][half][:1]]
    yield pages, questions


def notes():
    cases = tomllib.loads((Path(__file__).parent / "cases/questions.toml").read_text(encoding="utf-8"))
    yield (
        cases["pages"],
        {("Notes, answered", True): cases["answered"], ("Notes, not answered", False): cases["unanswered"]},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("xquad", type=Path)
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--mode", default="keyword")
    given, wrong = parser.parse_args(), defaultdict(list)
    half = HALVES[given.half]
    for pages, sets in [*locomo(given.locomo, half), *xquad(given.xquad, half), *notes()]:
        with tempfile.TemporaryDirectory() as folder, Vault.open(write(Path(folder), pages)) as vault:
            for (label, is_answered), questions in sets.items():
                wrong[label] += [vault.ask(one, mode=given.mode).found != is_answered for one in questions]
    for label, own in wrong.items():
        print(f"{label:45}{sum(own):4} of {len(own):3} wrong  {sum(own) / len(own):.2f}")


if __name__ == "__main__":
    main()
