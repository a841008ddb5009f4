"""Finds the names, the date and the cues in a question, and tells whether it says anything more."""

from collections.abc import Iterator
from datetime import date

from vaultkit.checks.index_terms import property_term
from vaultkit.checks.view import View
from vaultkit.markdown.periods import Period, find_periods
from vaultkit.relations.entities import KINDS
from vaultkit.relations.graph import Graph
from vaultkit.relations.history import is_within
from vaultkit.relations.sentence import Sentence
from vaultkit.relations.tokens import Token, Word, is_small_word, split_words, tokenize
from vaultkit.relations.vocabulary import Cue, Vocabulary, doers, singular, stem, stems

LONGEST_QUESTION = 60  # words
LONGEST_NAME = 14

ASKING = ("who", "whom", "whose", "which", "what", "where", "list", "name", "show", "tell", "give", "find")
# Words that add nothing to a question about relations.
_FILLERS = stems("""
me please list identify enumerate else every any many how long exact whole entire full complete other one
lineup line-up roll known record note vault according credit responsible official actual real original early
initial main key major current present moment time day side capacity place thing entity party member part room
table around over up out there use financial strategic outside external formal professional brain mind source
service count know work sit set group
""")
# Verbs that say little by themselves, as in "made an investment".
_LIGHT_VERBS = stems(
    "make provide give offer put take hold own get receive turn go come help lead write participate"
)
# Verbs that make a question about what someone said, did or felt.
_TELLING = stems(
    "say mention discuss talk tell ask email call write like love hate enjoy regret criticize visit"
)


def read_words(graph: Graph, text: str, today: date) -> tuple[list[Token], Period | None]:
    """Return a question's tokens, and its period. It has none unless it names pages, and each for certain."""
    names = _names(graph, text, today) if len(split_words(text)) <= LONGEST_QUESTION else {}
    if not names or not all(names.values()):
        return [], None
    period, unnamed = None, text
    for start, end in names:
        unnamed = unnamed[:start] + "_" * (end - start) + unnamed[end:]
    for period, start, end, _ in find_periods(unnamed, today):  # noqa: B007  (the last one counts)
        text = text[:start] + " " * (end - start) + text[end:]

    def find_name(words: list[Word], at: int) -> tuple[int, str | None]:
        start = words[at].start()
        end = next((end for first, end in names if first == start), 0)
        return sum(word.end() <= end for word in words[at:]), names.get((start, end))

    tokens = [token for token in tokenize(text, graph.vocabulary, find_name) if token.text not in '?"']
    return list(_with_properties(graph.view, _with_split_verbs(graph.vocabulary, tokens))), period


def _names(graph: Graph, text: str, today: date) -> dict[tuple[int, int], str | None]:
    """Return the page that each name means, by its span, or None if several have it. Whole names go first."""
    words, entities = split_words(text), graph.entities
    lower = [word[0].lower() for word in words]
    is_plain = [is_small_word(one) or _is_filler(one) or graph.vocabulary.has_cue(one) for one in lower]
    spans = [(at, at + size) for size in range(LONGEST_NAME, 0, -1) for at in range(len(words) - size + 1)]
    found: dict[tuple[int, int], str | None] = {}
    free, days = set(range(len(words))), [one.period for one in find_periods(text, today)]
    for is_whole, (first, last) in ((is_whole, span) for is_whole in (True, False) for span in spans):
        start, end = words[first].start(), words[last - 1].end()
        name = text[start:end]
        is_word = name[0].isalnum() and (name[-1].isalnum() or "(" in name) and lower[last - 1][0] not in "'’"
        is_marked = last - first > 1 or (
            first > 0 and name.istitle()
        )  # so "Work" may be a page, but not "work"
        is_name = (is_marked or not is_plain[first]) if is_whole else not is_plain[first]
        if is_word and is_name and free.issuperset(range(first, last)):
            pages = _called(graph, name) if is_whole else entities.short_named(name)
            if pages[1:]:  # of a meeting that recurs, the one on the days in question
                pages = [
                    one for one in pages if any(is_within(entities.day(one), at) for at in days)
                ] or pages
            if pages := [one for one in pages if entities.kind(one) in ("person", "organization")] or pages:
                found[start, end] = pages[0] if len(pages) == 1 else None
                free -= {*range(first, last)}
    # Beside a name with a capital, a word without one is just a word, unless it names someone.
    marked = {
        span: page
        for span, page in found.items()
        if not text[slice(*span)].islower() or (page and entities.kind(page) in ("person", "organization"))
    }
    return marked or found


def _called(graph: Graph, name: str) -> list[str]:
    """Return the pages with a whole name, or else that name if only links have it."""
    entities, (first, _, noun) = graph.entities, name.rpartition(" ")
    is_noun = first and noun.islower() and not graph.vocabulary.has_cue(noun)  # as in "the Dune film"
    sorted_so = [one for one in entities.named(first) if noun in entities.sorts(one)] if is_noun else []
    if found := sorted_so or entities.named(name):
        return found
    targets = [*entities.unwritten(name).values()][:1]
    return [] if targets and entities.short_named(name) else targets


def _is_filler(word: str) -> bool:
    return word in ASKING or singular(word) in KINDS or stem(word) in _FILLERS or word.endswith("ly")


def _with_split_verbs(vocabulary: Vocabulary, tokens: list[Token]) -> list[Token]:
    """Join the parts of a verb that has a name in the middle, as in "set Acme up"."""
    for at in (at for at, token in enumerate(tokens[:-1]) if at and token.page):
        words = [token.text for token in (tokens[at - 1], *tokens[at + 1 :])]
        size, cues = vocabulary.longest(words, 0)
        if size > 1 and cues[0].form == "verb":
            return [
                *tokens[: at - 1],
                Token("V", words[0], cues=tuple(cues)),
                tokens[at],
                *tokens[at + size :],
            ]
    return tokens


def _with_properties(view: View, tokens: list[Token]) -> Iterator[Token]:
    """Yield the tokens, with a cue for the words that are a property's key, as in "Mina's manager"."""
    at = 0
    while at < len(tokens):
        token, ends = tokens[at], range(min(at + 3, len(tokens)), at, -1)
        end, key = next(((end, key) for end in ends if (key := _key(view, tokens[at:end]))), (at + 1, ""))
        if key:
            is_noun = (at > 0 and tokens[at - 1].tag in "sd") or any(
                one.text == "of" for one in tokens[end : end + 1]
            )
            is_doer = key.endswith(("er", "or")) and key not in token.text  # "directed" asks for `director`
            cue = Cue(key, "role" if is_noun else "verb", (), inverse=is_noun or is_doer)
            token = Token("R" if is_noun else "V", token.text, cues=(cue, *token.cues))
        yield token
        at = end


def _key(view: View, tokens: list[Token]) -> str | None:
    """Return the relation of the property that some words spell, in any number or tense."""
    first, *rest = (token.text for token in tokens)
    is_known = (
        any(not cue.title for cue in tokens[0].cues) or first in ASKING or (not rest and _is_filler(first))
    )
    if is_known or tokens[0].tag not in "xvUR" or any(token.page for token in tokens):
        return None
    bare, root = singular(first), stem(first)
    for word in dict.fromkeys([first, bare, f"{bare}s", f"{root}s", f"{root}es", f"{root}ed", *doers(first)]):
        for key in {joint.join([word, *rest]) for joint in ("_", "-", " ", "")}:
            if any(view.having(property_term(key))):
                return "_".join([word, *rest]).replace("-", "_")
    return None


def is_only_relational(question: Sentence, cues: list[int]) -> bool:
    """Whether a question asks for nothing but relations, unlike "who called Acme's founder?".

    Unknown words may lead up to a cue, as in "who poured money into Acme?", but may not add to it.
    """
    tags, words = question.tags, [token.text for token in question.tokens]
    asking = [at for at, word in enumerate(words[: min([tags.index("E"), *cues])]) if word in ASKING]
    wh = (at for at in asking if words[at].startswith("wh") and not question.behind(at, "[xRE]"))
    start = next(wh, min(asking, default=0))  # what comes before is only courtesy
    # "Acme's founder" is someone, so any other verb tells what they did or what was done to them.
    is_someone = any(
        tags[at] in "RN" and (question.behind(at, "Es[xfR]*") or question.ahead(at, "Rpd?E")) for at in cues
    )
    is_alone = all(tags[at] == "R" for at in cues)
    if {"why", "about", "much"} & {*words} or ("n" in tags and "e" not in tags):
        return False
    if is_someone and is_alone and {"do", "does", "did"} & {*words} and "i" not in tags:
        return False
    return all(at in cues or _is_harmless(question, at, cues, is_someone) for at in range(start, len(tags)))


def _is_harmless(question: Sentence, at: int, cues: list[int], is_someone: bool) -> bool:
    """Whether a word that is no cue leaves the question as it would be without it."""
    token, phrase = question.tokens[at], f"{question.tokens[at].stem} {question.word(at + 1)}"
    if token.tag not in "xvUVNRmlD" or token.text == "can" or phrase == "mak up":
        return True
    if all(map(_is_filler, token.text.split())):
        return phrase != "work on"
    if token.tag in "mUD":
        return False
    if token.tag == "x" and (question.ahead(at + 1, "x?[RN]") or question.word(at - 1) in ("which", "what")):
        return True  # "early backers", "which potters"
    if token.stem in _LIGHT_VERBS and any(question.tags[cue] != "R" for cue in cues):
        return True
    if any(cue > at for cue in cues):
        is_object = question.behind(at, "(?:Es|V[do]?)x*")  # "Acme's rival", "started the fire"
        return not (is_someone or is_object or token.stem in _TELLING)
    # After the cue may come an aside or a manner, as in "from scratch", but nothing that picks among answers.
    manner = question.behind(at, "V.*E[ad]*(?P<by>p)[dx]*")
    return bool(cues and question.behind(at, "E.*,[^E]*")) or bool(
        manner and question.word(manner.start("by")) not in ("on", "in")
    )
