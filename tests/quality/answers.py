"""How well `vault ask` finds the passages that answer a question, and knows when there are none."""

import re
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from quality import data
from quality.data import CASES, HALVES, Half, Mode, pages_in, vault_of

BUDGET = 2000  # characters that a reader is shown


def _lines(passage):
    """Return the page and number of each line that a passage quotes."""
    return [(passage.path, passage.line + below) for below in range(passage.quote.count("\n") + 1)]


def _first_read(passages, pages):
    """Return the quoted lines, best first, while they fit the budget whole."""
    read, left = set(), BUDGET
    for path, line in dict.fromkeys(place for passage in passages for place in _lines(passage)):
        if (left := left - len(pages[path].split("\n")[line - 1])) < 0:
            break
        read.add((path, line))
    return read


def conversations(locomo: Path, mode: Mode = "keyword", every: int = 1):
    """Ask LoCoMo's questions, and look for the turns that answer them."""
    turns, pages, verbatim = [], [], []
    for talk in data.locomo(locomo):
        with vault_of(talk.pages, mode) as vault:
            for question, right in [one for one in talk.questions if one[1]][::every]:
                answer, own = vault.ask(question, mode=mode, model=False), {path for path, _ in right}
                turns.append(len(right & _first_read(answer.passages, talk.pages)) / len(right))
                pages.append(len(own.intersection(answer.pages[:5])) / len(own))
                verbatim += [one.quote in talk.pages[one.path] for one in answer.passages]
    return {
        "questions": len(turns),
        f"answering turns within {BUDGET:,} characters": fmean(turns),
        "their pages among the first five": fmean(pages),
        "verbatim quotes": fmean(verbatim),
    }


def passages(source: Path, labels: Path = CASES / "passages.toml"):
    """Compare the first passage with search's first line: in a vault with labels, or on a sixth of XQuAD."""
    if source.is_dir():
        listed = tomllib.loads(labels.read_text(encoding="utf-8"))
        pages, questions = pages_in(source), [(text, {*map(tuple, right)}) for text, right in listed.items()]
    else:
        pages, questions = _articles(source)
    first, searched = [], []
    with vault_of(pages) as vault:
        for question, right in questions:
            best = vault.ask(question, mode="keyword", model=False).passages[:1]
            first.append(any(right.intersection(_lines(one)) for one in best))
            searched.append(any((hit.path, hit.line) in right for hit in vault.search(question, limit=1)))
    return {"questions": len(questions), "passage": fmean(first), "search": fmean(searched)}


def _articles(file):
    pages, questions = {}, []
    for number, article in enumerate(data.xquad(file)):
        pages[path := f"{number}.md"] = "\n".join(" ".join(text.split()) + "\n" for text, _ in article)
        questions += [(one, {(path, 1 + 2 * at)}) for at, (_, own) in enumerate(article) for one in own]
    return pages, questions[::6]


def found(locomo: Path, xquad: Path, half: Half = "test", mode: Mode = "keyword"):
    """Count how often `found` is wrong. Its thresholds were chosen on the tuning half, and on the notes."""
    wrong = defaultdict(list)
    for pages, sets in [*_talks(locomo, HALVES[half]), _most_articles(xquad, HALVES[half]), _notes()]:
        with vault_of(pages, mode) as vault:
            for (label, is_answered), questions in sets.items():
                wrong[label] += [
                    vault.ask(one, mode=mode, model=False).found != is_answered for one in questions
                ]
    return {label: f"{sum(own)} of {len(own)} wrong, {fmean(own):.2f}" for label, own in wrong.items() if own}


def _talks(file, half):
    """Yield each talk's pages, with its own questions and those of the next talk."""
    talks = data.locomo(file)
    for talk, other in zip(talks, [*talks[1:], talks[0]], strict=True):
        own, foreign = ([question for question, _ in one.questions] for one in (talk, other))
        names = dict(zip(other.speakers, talk.speakers, strict=True))
        renamed = [re.sub("|".join(names), lambda name, to=names: to[name[0]], one) for one in foreign]
        yield (
            talk.pages,
            {
                ("LoCoMo, its own talk", True): own[half],
                ("LoCoMo, another talk", False): foreign[half],
                ("LoCoMo, another talk with this one's names", False): renamed[half],
                ("LoCoMo, its misleading questions", False): talk.misleading[half],
            },
        )


def _most_articles(file, half):
    """Return the paragraphs of two articles in three, with a question on each paragraph of all."""
    pages, questions = {}, defaultdict(list)
    for number, article in enumerate(data.xquad(file)):
        for at, (text, own) in enumerate(article):
            if is_kept := bool(number % 3):
                pages[f"{number}-{at}.md"] = text
            label = "XQuAD, an article in the vault" if is_kept else "XQuAD, an article left out"
            questions[label, is_kept] += own[half][:1]
    return pages, questions


def _notes():
    cases = tomllib.loads((CASES / "questions.toml").read_text(encoding="utf-8"))
    sets = {("Notes, answered", True): cases["answered"], ("Notes, not answered", False): cases["unanswered"]}
    return cases["pages"], sets
