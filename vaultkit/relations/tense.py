"""Tells from the words around a cue whether it states a fact, whether that starts or ends, and when."""

import re

from vaultkit.markdown.english import is_past
from vaultkit.relations.sentence import Context, Sentence
from vaultkit.relations.tokens import tokenize
from vaultkit.relations.vocabulary import Change, Cue, Vocabulary, stems

JOINING = stems("join take accept start begin land become became appoint name promote elect hire")
NEAR = 6  # tokens before a cue that may give its tense


def changes(sentence: Sentence, at: int, cue: Cue, *, is_passive: bool) -> list[tuple[Change, str | None]]:
    """Return what a cue says of its relation, with the date. A span of time gives a start and an end."""
    start = _scope(sentence, at)
    if start is None or not _is_fact(sentence, start, at, cue):
        return []
    lasts = sentence.context.vocabulary.definition(cue.relation).lasts
    if "e" in sentence.tags[start:at] or "n" in sentence.tags[start:at]:  # "no longer", "not any more"
        change: Change = "ends"
    else:
        change = _tense(sentence, start, at, is_passive) if lasts and cue.change == "holds" else cue.change
    end = sentence.skip(at + 1, "(?:,?&a?V)?(?:[^V;w,&]|[,&](?=[ED]|d?x?R(?!pE))|,(?=[ap]D))*")
    dates = [place for place in range(at, end) if sentence.tags[place] == "D"]
    if (
        not dates
        and "V" not in sentence.tags[:at]
        and (opening := sentence.ahead(0, "(?:[pa]x?)?D(?:[:p]D)?"))
    ):
        dates = [place for place in range(opening.end()) if sentence.tags[place] == "D"]
    if not dates or change == "ends" or not lasts:
        return [(change, sentence.word(dates[0]) if dates else None)]
    day, before = sentence.word(dates[0]), sentence.word(dates[0] - 1)
    if dates[0] + 2 in dates:
        return [("starts", day), ("ends", sentence.word(dates[0] + 2))]
    if before in ("since", "from"):
        return [("starts", day), ("held", None)] if change == "held" else [("starts", day)]
    return [("ends" if before in ("until", "till", "through") else change, day)]


def is_unreal(text: str, vocabulary: Vocabulary) -> bool:
    """Whether a sentence speaks of relations only to deny them, hope for them or ask about them."""
    tokens = tokenize(text, vocabulary, lambda *_: (0, None))
    sentence = Sentence(tokens, Context("", lambda _: "", vocabulary))
    cues = [(at, token.cues[0]) for at, token in enumerate(tokens) if token.tag in "VRN"]
    return bool(cues) and not any(changes(sentence, at, cue, is_passive=False) for at, cue in cues)


def _scope(sentence: Sentence, at: int) -> int | None:
    """Return where the words that may deny a cue begin, or None if its whole clause is in doubt."""
    start, tags = sentence.clause(at)[0], sentence.tags
    if "?" in tags or (sentence.word(0) in ("had", "were") and sentence.ahead(1, "[iE]")):
        return None
    if sentence.word(start - 1) == "that" and re.search("[mn]", tags[sentence.clause(start - 1)[0] : start]):
        return None
    # A verb with a tense of its own, after "and" or "who", is outside what was denied before it.
    for joint in re.compile("w|[&,]a*(?=[Vbvnmef])|,(?=[Ei])").finditer(tags, start, at + 1):
        verb = sentence.tokens[joint.end()]
        has_tense = verb.tag != "V" or verb.head.endswith("s") or is_past(verb.head)
        if has_tense and sentence.word(joint.start()) != "or":
            start = joint.start()
    return start


def _is_fact(sentence: Sentence, start: int, at: int, cue: Cue) -> bool:
    """Whether a cue is neither denied, nor hoped for, nor still to come."""
    scope, end = sentence.tags[start:at], sentence.skip(at + 1, "[^V;w]*")
    is_coming = (
        sentence.tokens[at].head.endswith("ing") and cue.change != "holds" and sentence.behind(at, "ba*")
    )
    if "m" in scope or is_coming or {"next", "tomorrow"} & sentence.words(start, end):
        return False
    if "e" in scope or "n" in scope:
        return "e" in sentence.tags[start:end] and cue.change != "ends"
    return not sentence.ahead(at + 1, "[ab]*n")


def _tense(sentence: Sentence, start: int, at: int, is_passive: bool) -> Change:
    """Return whether a state is said to start, to hold, to end, or to be in the past."""
    token, near = sentence.tokens[at], sentence.tokens[max(start, at - NEAR) : at]
    words = {one.text for one in near}
    if token.tag == "R" and "as" in words and any(cue.change == "ends" for one in near for cue in one.cues):
        return "ends"
    if any(one.stem in JOINING for one in near):
        return "starts"
    is_perfect = {"has", "have", "'ve"} & words or "since" in sentence.words(at, sentence.clause(at)[1])
    is_past_verb = (
        token.tag in "Vb" and is_past(token.head) and not (is_passive or sentence.behind(at, "ba*"))
    )
    is_over = (is_past_verb or {"was", "were", "served", "had"} & words) and not is_perfect
    return "held" if is_over or sentence.behind(at + 1, "f[^EV&,]{0,4}.?") else "holds"
