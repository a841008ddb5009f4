"""Readers of the public data sets, and a vault to try them in."""

import json
import lzma
import re
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from support import git, page, write

from vaultkit import Vault

Mode = Literal["keyword", "vector", "deep"]
Half = Literal["tuning", "test", "both"]
HALVES = {"tuning": slice(0, None, 2), "test": slice(1, None, 2), "both": slice(None)}
CASES = Path(__file__).parents[1] / "cases"

# The parts of two sets that the manual's figures are from: talks by their speakers, and meetings by their
# first topic and number of turns.
TALKS = (("Caroline", "Melanie"), ("John", "Maria"), ("Tim", "John"), ("James", "John"), ("Evan", "Sam"))
MEETINGS = (
    ("Potential collaboration with other ICSI member", 881),
    ("Presentations on working design, technical functions, functional requirements", 541),
    ("Presentations on the prototype", 917),
    ("Remote control prototype introduction", 414),
    ("Transcription status", 835),
    ("Presentation of the prototype", 1054),
    ("Introduction of the conference and some warm-up", 1093),
    ("Semantic specification and construction formalism", 1259),
    ("Recounting past meeting for the professor", 346),
)


@contextmanager
def vault_of(pages, mode="keyword", *, in_git=False):
    """Yield a vault of {path: text}, which is removed afterwards with its caches."""
    with TemporaryDirectory() as folder:
        if in_git:
            git(folder, "init", "-q")
            git(folder, "config", "user.name", "Scorer")
            git(folder, "config", "user.email", "scorer@example.org")
        with Vault.open(write(Path(folder), pages)) as vault:
            vault.index(vectors=mode != "keyword")
            index = vault._storage.index.file
            yield vault
        for cache in index.parent.glob(f"{index.stem}.*"):
            cache.unlink()


def pages_in(folder):
    """Return the bytes of a vault's pages by their paths."""
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*.md"))}
    if not (pages := {path: file.read_bytes() for path, file in files.items() if "/." not in f"/{path}"}):
        raise SystemExit(f"{folder} is no folder with pages")
    return pages


def records(file):
    """Return the objects in a file of JSON or JSON Lines, which may be compressed with xz."""
    data = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
    if ".jsonl" in file.suffixes:
        return [json.loads(line) for line in data.splitlines() if line.strip()]
    return whole if isinstance(whole := json.loads(data), list) else [whole]


def _measured(found, keys, key_of):
    """Return the records that the manual used, in its order. If some are missing, return all."""
    by_key = {key_of(one): one for one in found}
    return [by_key[key] for key in keys] if by_key.keys() >= set(keys) else found


def xquad(file):
    """Return each article's paragraphs, as pairs of a text and its questions."""
    return [
        [(one["context"], [asked["question"] for asked in one["qas"]]) for one in article["paragraphs"]]
        for article in records(file)[0]["data"]
    ]


class Talk(NamedTuple):
    """One conversation of LoCoMo."""

    pages: dict[str, str]  # a dated page for each session
    speakers: tuple[str, ...]  # in the order in which they first speak
    questions: list[tuple[str, set[tuple[str, int]]]]  # each with the page and line of the answering turns
    misleading: list[str]  # questions that have no answer


def locomo(file):
    talks = [{**one.get("conversation", one), "qa": one["qa"]} for one in records(file)]
    return [*map(_talk, _measured(talks, TALKS, lambda talk: (talk["speaker_a"], talk["speaker_b"])))]


def _talk(talk):
    pages, places = {}, {}
    for key in filter(re.compile(r"session_\d+").fullmatch, talk):
        day = datetime.strptime(talk[f"{key}_date_time"].split(" on ")[1], "%d %B, %Y").date()
        said = ((one["speaker"], one["text"], one.get("blip_caption")) for one in talk[key])
        turns = (f"**{name}:** {text}" + f" (shows {photo})" * bool(photo) for name, text, photo in said)
        pages[f"{key}.md"] = page("\n\n".join(" ".join(turn.split()) for turn in turns), date=day)
        places |= {one["dia_id"]: (f"{key}.md", 4 + 2 * number) for number, one in enumerate(talk[key])}
    questions, misleading = [], []
    for one in talk["qa"]:
        if one["category"] == 5:
            misleading.append(one["question"])
        else:
            named = places.keys() & re.findall(r"D\d+:\d+", str(one["evidence"]))
            questions.append((one["question"], {places[turn] for turn in named}))
    speakers = dict.fromkeys(turn["speaker"] for turn in talk["session_1"])
    return Talk(pages, tuple(speakers), questions, misleading)


def qmsum(file):
    """Return each meeting's turns, as pairs of a speaker and a text."""

    def key_of(meeting):
        return meeting["topic_list"][0]["topic"], len(meeting["meeting_transcripts"])

    meetings = _measured(records(file), MEETINGS, key_of)
    return [[(turn["speaker"], turn["content"]) for turn in one["meeting_transcripts"]] for one in meetings]


class Labelled(NamedTuple):
    """A claim of WiCE or FM2."""

    text: str
    source: str  # as a page
    is_true: bool  # wholly supported


def labelled_claims(file):
    return [_fm2(one) if "gold_evidence" in one else _wice(one) for one in records(file)]


def _wice(record):
    return Labelled(record["claim"], "\n\n".join(record["evidence"]), record["label"] == "supported")


def _fm2(record):
    passages = {one["text"] for key in ("gold_evidence", "retrieved_evidence") for one in record[key]}
    source = f"# {record['wikipedia_page']}\n\n" + "\n\n".join(sorted(passages))
    return Labelled(record["text"], source, record["label"] == "SUPPORTS")


# Each question to BrainBench, and the lists among a page's facts that answer it.
_ASKED = {
    "Who works at": ("employees", "founders"),
    "Who founded": ("founders",),
    "Who invested in": ("investors",),
    "Who advises": ("advisors",),
    "Who attended": ("attendees",),
}


def brainbench(folder):
    """Return the pages of `world-v1`, and questions on every second one with the pages that answer them."""
    found = {f"{one['slug']}.md": one for file in folder.glob("*__*.json") for one in records(file)}
    pages, questions = {}, []
    for number, (path, one) in enumerate(sorted(found.items())):
        text, timeline = (_joined(one[key]) for key in ("compiled_truth", "timeline"))
        body = f"# {one['title']}\n\n{text}\n\n---\n\n## Timeline\n\n{timeline}\n"
        pages[path] = page(body, type=one["type"])
        for opening, keys in _ASKED.items():
            right = found.keys() & {f"{slug}.md" for key in keys for slug in one["_facts"].get(key, ())}
            if right and number % 2 == 0:
                questions.append((f"{opening} {one['title']}?", right))
    return pages, questions


def _joined(text):
    return text if isinstance(text, str) else "\n".join(text)
