"""Telling news, commitments and decisions from small talk, by English words. In doubt it finds nothing."""

import re
from collections.abc import Sequence

from vaultkit.features.absorb.deadlines import DEADLINE
from vaultkit.search.languages import stop_words
from vaultkit.search.words import unspaced_script

UNEDITED = 0.1  # the share of sentences with a filler from which speech counts as such
FEWEST_WORDS = 3  # that tell something, in what speakers say of themselves


def _any_of(words: str, ending: str = "") -> re.Pattern[str]:
    """Return a pattern for some words. `_` stands for a space."""
    choices = "|".join(words.split()).replace("_", " ").replace("'", "['’]")
    return re.compile(rf"(?i)\b(?:{choices}){ending}\b")


# What changes a person's page: work, home, study, money and finished things.
_PLACE = r"(?=_(?:(?-i:[A-Z][a-z])|(?:the|my|her|his|their|our)_(?:company|firm|job|team|board|studio)))"
_OBJECT = r"(?=_(?:the|an?|my|her|his|their|our|\d+|(?-i:[A-Z])\w+)\b)"
_NEWS = _any_of(
    rf"(?:join(?:ed|ing|s)?|left|leav(?:e|es|ing)|quit(?:ting)?|work(?:s|ed|ing)?_(?:at|for)){_PLACE} "
    rf"(?:(?:mov(?:e|es|ed|ing)|relocat\w+)_(?:back_)?(?:to|from)|(?:live|lives|living|based)_in){_PLACE} "
    r"(?:leads?|leading|runs|manages?|managing|heads|owns?|bought|sold|won|opened|finished|completed|signed"
    rf"|accepted|(?:tak(?:e|es|ing)|took|taken)_over){_OBJECT} "
    r"resign(?:ed|ing)? retir(?:e|ed|ing) stepp(?:ed|ing)_down hir(?:ed|ing) promoted co-?founded founded "
    r"founder born in_charge_of responsible_for head_of ceo cto cfo director invest(?:ed|ing|s|or) "
    r"rais(?:ed|ing)(?=.*(?:\d|million|seed|round|series|fund)) advis(?:es|ing|or) acquired launch(?:ed|ing) "
    r"shipped published released graduated married appointed elected teach(?:es|ing) new_(?:job|role) "
    r"allergic (?:parental|maternity|paternity|on)_leave"
)
_OWN_NEWS = re.compile(r"(?i)\b(?:I|we|my|me)(?:['’]\w+)?(?: [\w-]+){0,4}? " + _NEWS.pattern[4:])
# What tells of someone who says it of themselves, if there is enough else in the sentence.
_OF_ONESELF = re.compile(
    r"^(?=[A-Z])(?:[\w'’]+ ?,? ){0,3}(?:I(?: ?['’](?:m|ve))?"
    r"(?: (?:have|had|am|was|been|just|also|already|finally|now|really|still|do|don['’]t|can['’]t))*+"
    r" (?!(?:know|see|agree|need|to|like|love|hate|feel|felt|got|get|remember|forg[eo]t|understand|hear|gonna"
    r"|believe|want|wish|bet|won['’]t|will|not|sure|glad|happy|excited|so)d?\b)\w"
    r"|[Mm]y (?:\w+ ){1,2}(?:is|are|has|was)\b)"
)
_SMALL_TALK = _any_of(
    r"hi hello hey bye goodbye thanks? thanked cheers sorry apologi[sz]ed? welcomed? congrat\w+ regards "
    r"haha lol (?:good|this_lovely)_(?:morning|afternoon|evening|night|to_see) ^morning how_are_you "
    r"weekend weather rain(?:s|y|ing|ed)? snow(?:ing)? sunny freezing coffee lunch breakfast dinner "
    r"cookies snacks? cake traffic commute parking small_talk chit-?chat chatted jok(?:e|ed|es|ing) "
    r"laughed mute[d]? unmuted? microphone camera wi-?fi my_(?:screen|connection|audio|dog|cat) "
    r"hear_(?:me|you|us) (?:running|was|is|am|be|bit|joined|arrived|minutes?|'m)_late "
    r"(?:drop|hop|jump)(?:ped)?_off right_back doing_(?:well|fine|great|good|ok|okay) (?:see|talk_to)_you "
    r"(?:nice|great|glad|happy|lovely|pleasure)_to birthday holidays? vacation tired sounds_(?:good|great) "
    r"take_care looking_forward the_game last_night danke hallo guten_morgen merci bonjour gracias hola"
)
_ASKING = re.compile(r"(?i)(?:so )?(?:does|did|is|are|can|could) (?:you|s?he|they|we|it)\b")
_GREETING = re.compile("おはよう|こんにちは|ありがとう|お疲れ|よろしく|你好|谢谢|안녕|감사")
_HEDGE = _any_of(
    r"if unless maybe perhaps might probably possibly could would should whether suppose guess "
    r"wonder(?:ed|ing)? hope(?:fully)? think thought thinking mean meant I'd say saying assum(?:e|ed|ing) "
    r"imagine for_example"
)
_DENIAL = re.compile(r"(?i)\b(?:not|never|nobody|nothing|no one|yet)\b|n['’]t\b")
# Speech that a transcript gives with its false starts, and talk about the talk.
_BROKEN = re.compile(
    r"(?i)\{(?:disfmarker|gap)\}|\[(?:inaudible|crosstalk)|\b(\w+(?: \w+)?) \1\b|(?:\.\.\.|…|--|—|,)$"
    r"|^(?-i:and|so|but|or|because) "
)
_FILLER = _any_of(
    "u[hm]+ eh erm? h?mm+ vocalsound pause comment you_know sort_of kind_of stuff something things? whatever"
)
_IN_MEETING = _any_of(
    "slides? presentation screen agenda this_meeting minutes? seconds? moment right_now here quickly briefly"
    " talk(?:ed|ing)? mention(?:ed|ing)? ask(?:ed|ing) look(?:ed|ing) try(?:ing)? tried going wanted getting"
)
_FEELING = _any_of(
    "your? wanna feels? felt grateful thankful thrilled impressed excited proud glad happy amazing awesome"
)
_FILLING = (
    "point ahead "
    "yeah yes yep okay ok right sure well good great nice fine cool really actually basically just like "
    "got get said says agree agreed agrees think know see going gonna wanna one lot bit also today "
    "everyone guys thing things something stuff vocalsound pause comment nonvocalsound disfmarker gap uh "
    "um mm hmm oh ll ve re"
)
_EMPTY = frozenset(_FILLING.split())

_DELIVERS = (
    "send email mail call phone write draft prepare book schedule arrange organi[sz]e order pay"
    " review update"
    " fix finish submit publish circulate forward contact ping invite introduce deliver ship sign renew file"
    " investigate research test share upload post confirm follow_up reach_out set_up look_into put_together"
    " get_back take_care find_out"
)
_DELIVERY = _any_of(_DELIVERS)
_ACTION = _any_of(
    f"{_DELIVERS} buy ask check make create build bring get take run handle own lead talk speak collect"
    " plan design"
    " add find do repair clean print measure compare present provide cover work"
)
_STATE = _any_of("be not never need like know see want miss probably have(?!_(?:the|it|them|that|an?))")
_WILL = (
    r"(?: ?['’]ll| will| shall|(?:['’]m| am| is| are) (?:going to|gonna)| (?:agreed?|promised?|offered"
    r"|volunteered|committed) to)"
)
_ADVERBS = r"(?: also| then| definitely| just| go ahead and| make sure to)*"
_I_WILL = re.compile(rf"\b(?:[Ii](?:{_WILL}| can(?=.* by ))|[Ll]et me(?=.* by )){_ADVERBS} (?=(.+))")
_WE_WILL = re.compile(rf"\b[Ww]e{_WILL}{_ADVERBS} (.+)")
_THEY_WILL = re.compile(
    rf"(?: (?:said|says) (?:that )?(?:s?he|they))?(?:{_WILL}| would(?<=he would)| needs to| has to|"
    rf" to){_ADVERBS} (.+)"
)
_REQUEST = re.compile(r"(?i)\b(?:(?:can|could|will|would) you(?: please)?|please) (.+)")
_CONSENT = re.compile(
    r"(?i)(?:sure|yes|yep|ok(?:ay)?|will do|of course|on it|absolutely|no problem)\b(?!.*\bbut\b)"
)

_TASKS = r"(?:action(?: items?| points?)?|next steps?|to[- ]?do|follow[- ]?up|task|(?-i:AI))s?"
_DECISIONS = (
    r"(?:key )?(?:decisions?(?: made| taken)?|decided|agreed|agreements|resolved|resolutions?|決定事項)"
)
_TASK_SECTION = re.compile(rf"(?i)\W*(?:\d+\W+)?(?!AI){_TASKS}(?: (?:and|&|/) .*)?\W*")
_TASK_LABEL = re.compile(rf"(?i)(?:{_TASKS}\s*[:：]+|(?-i:TODO\b))\s*")
_DECISION_SECTION = re.compile(rf"(?i)\W*(?:\d+\W+)?{_DECISIONS}\W*")
_DECISION_LABEL = re.compile(rf"(?i){_DECISIONS}\s*[:：]")
_DECIDED = re.compile(
    r"(?i)(?:^|\b(?:we|team|group|board|committee|everyone|all|it was|it['’]s|it is)(?:['’]ve| have|"
    r" has| all| also)* )"
    r"(?:decided|agreed(?= to| that| on|:)|settled on|chose|voted to|approved)\b"
    r"|\b\w+ decided (?:to|that|on|against)\b"
    r"|\b(?:let['’]s|we['’]ll|we will|we['’]re|we are) (?:go|going|stick|sticking) with\b|\b(?:the"
    r"|our) decision is\b"
)
_NONE = re.compile(r"(?i)(?:none|n/a|tbd|nothing|no (?:\w+ )?(?:decisions?|actions?))\b")


def content_words(text: str) -> set[str]:
    """Return the words of a sentence that tell something. Without spaces, every third character does."""
    words = re.findall(r"[^\W_]+", text.lower())
    parts = (word[at : at + 3] for word in words if unspaced_script(word[0]) for at in range(0, len(word), 3))
    return {word for word in words if word[1:] or word.isdigit()}.union(parts) - stop_words("en") - _EMPTY


def is_question(text: str) -> bool:
    return text.rstrip("\"'”’)」 ").endswith(("?", "？")) or bool(_ASKING.match(text))


def is_news(text: str) -> bool:
    """Whether a sentence tells of a change in somebody's work or life."""
    return bool(_NEWS.search(text)) and not _HEDGE.search(text)


def is_small_talk(text: str) -> bool:
    return bool(_SMALL_TALK.search(text) or _GREETING.search(text)) and not is_news(text)


def is_garbled(text: str) -> bool:
    """Whether a spoken sentence breaks off or stumbles, and so would not be understood alone."""
    return bool(_BROKEN.search(text)) or len(_FILLER.findall(text)) > 1


def is_offhand(text: str) -> bool:
    """Whether a spoken sentence is vague, or is meant only for the listener."""
    return bool(_FILLER.search(text) or re.match(r"(?i)(?:(?:but|so|and) )?you\b", text))


def is_unedited(spoken: Sequence[str]) -> bool:
    """Whether a transcript keeps every "um". Few of its sentences can stand alone."""
    return sum(bool(_FILLER.search(text)) for text in spoken) > max(UNEDITED * len(spoken), 10)


def is_about_speaker(text: str, *, names_another: bool, only_news: bool) -> bool:
    """Whether speakers tell something of themselves that is worth keeping."""
    if is_news(text) and _OWN_NEWS.search(text):
        return True
    if (
        only_news
        or not _OF_ONESELF.search(text)
        or any(one.search(text) for one in (_HEDGE, _FILLER, _IN_MEETING, _FEELING))
    ):
        return False
    return names_another or len(content_words(text)) >= FEWEST_WORDS


def task_label(text: str, section: str, is_listed: bool) -> int | None:
    """Return where the task starts, if a label or a heading says that a sentence is one."""
    if label := _TASK_LABEL.match(text):
        return None if _NONE.match(text, label.end()) else label.end()
    return 0 if is_listed and _TASK_SECTION.fullmatch(section) and not _NONE.match(text) else None


def may_commit(text: str) -> bool:
    """Whether a sentence has any word of a commitment. Most have none, which spares reading their dates."""
    return bool(re.search(r"(?i)['’]ll\b|\b(?:will|shall|to|gonna|can|could|would|please|let me)\b", text))


def speaker_commits(text: str, has_date: bool) -> bool:
    """Whether speakers say that they will do something after the meeting."""
    found = [
        *_I_WILL.finditer(text),
        *(_WE_WILL.finditer(text) if has_date and DEADLINE.search(text) else ()),
    ]
    return any(_is_work(text, one[1], has_date, _DELIVERY) for one in found)


def is_assigned(text: str, after_name: str, has_date: bool, is_spoken: bool) -> bool:
    """Whether the words after a name say that this person will do something."""
    found = _THEY_WILL.match(after_name)
    if not found or (is_spoken and after_name.startswith(" to ")):
        return False
    return _is_work(
        text.replace("he would", "he will"), found[1], has_date, _DELIVERY if is_spoken else _ACTION
    )


def is_accepted_request(text: str, reply: str, has_date: bool) -> bool:
    """Whether a sentence asks for some work, and the reply agrees to it."""
    found = _REQUEST.search(text)
    return bool(found and _CONSENT.match(reply) and _is_work(found[1], found[1], has_date, _DELIVERY))


def _is_work(text: str, action: str, has_date: bool, verbs: re.Pattern[str]) -> bool:
    if _HEDGE.search(text) or _STATE.match(action) or not content_words(action):
        return False
    if has_date and DEADLINE.search(action):
        return True
    if has_date:
        return bool(_ACTION.match(action)) and not _SMALL_TALK.search(action)
    is_idle = (
        _SMALL_TALK.search(action) or _FILLER.search(action) or re.search(r"\b(?:now|here|screen)\b", action)
    )
    is_concrete = len(content_words(action)) >= 2 and not re.match(
        r"\w+ (?:it |that )?(?:down|it\W*$)", action
    )
    return bool(verbs.match(action)) and is_concrete and not is_idle


def is_decision(text: str, section: str) -> bool:
    if has_decision_label(text) or _DECISION_SECTION.fullmatch(section):
        return not _NONE.match(text.rpartition(":")[2].strip())
    if not (found := _DECIDED.search(text)) or _HEDGE.search(text[: found.end()]):
        return False
    is_open = _DENIAL.search(text[: found.end()]) or re.search(
        r"(?i)\b(?:once|when|until|what|as)\b", text[: found.start()]
    )
    return (
        not is_open and not is_small_talk(text) and bool(content_words(text[found.end() :].partition(",")[0]))
    )


def has_decision_label(text: str) -> bool:
    return bool(_DECISION_LABEL.match(text))
