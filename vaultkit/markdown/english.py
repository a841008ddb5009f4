"""The lists of English words that several readers of prose share."""

NEGATIONS = ("not", "no", "never", "none", "nobody", "nothing", "neither", "nor")
SHORT_HONORIFICS = ("Mr", "Mrs", "Ms", "Dr", "Prof")  # which may have a full stop, and are no other word
HONORIFICS = (*SHORT_HONORIFICS, "Miss", "Professor", "Sir")
PAST_AUXILIARIES = ("was", "were", "had", "did")

_VERBS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven,
    eat ate eaten, fall fell fallen, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, get got gotten, give gave given, go went gone, grow grew grown, hear heard,
    hold held, keep kept, know knew known, lay laid, lead led, leave left, lend lent, lose lost, make made,
    mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent,
    shoot shot, show shown, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, spin spun,
    steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought,
    throw threw thrown, wear wore worn, win won, write wrote written
"""
# The verb of each irregular past tense and past participle.
IRREGULAR_PASTS = {form: verb for verb, *forms in map(str.split, _VERBS.split(",")) for form in forms}


def is_past(word: str) -> bool:
    """Whether a word in lower case looks like a past tense or a past participle."""
    is_irregular = word.removeprefix("co-") in IRREGULAR_PASTS or word in (*PAST_AUXILIARIES, "been")
    return is_irregular or (len(word) > 4 and word.endswith("ed") and not word.endswith("eed"))
