"""Telling news, commitments and decisions from small talk, by English words."""

import re
from collections.abc import Sequence

from vaultkit.evidence import sentences
from vaultkit.features.absorb.deadlines import DEADLINE
from vaultkit.markdown.english import NEGATIONS
from vaultkit.markdown.turns import DECISION_LABELS, TASK_LABELS
from vaultkit.search.languages import stop_words
from vaultkit.search.words import unspaced_script

UNEDITED = 0.1  # the share of sentences with a hesitation from which speech counts as such
FEWEST_WORDS = 3  # that tell something


def _any_of(words: str) -> re.Pattern[str]:
    """Return a pattern for some words. `_` stands for a space."""
    choices = "|".join(words.split()).replace("_", " ").replace("'", "['’]")
    return re.compile(rf"(?i)\b(?:{choices})\b")


# What changes a person's page: work, home, study, money and finished things.
_PLACE = r"(?=_(?:(?-i:[A-Z][a-z])|(?:the|my|her|his|their|our)_(?:company|firm|job|team|board|studio)))"
_OBJECT = r"(?=_(?:the|an?|my|her|his|their|our|\d+|(?-i:[A-Z])\w+)\b(?!_meeting|_call))"
_NEWS = _any_of(
    rf"(?:join(?:ed|ing|s)?|left|leav(?:e|es|ing)|quit(?:ting)?|(?:work|start)\w*_(?:at|for)){_PLACE} "
    rf"(?:(?:mov(?:e|es|ed|ing)|relocat\w+)_(?:back_)?(?:to|from)|(?:live|lives|living|based)_in){_PLACE} "
    r"(?:leads?|leading|runs|manages?|managing|heads|owns?|bought|sold|won|open(?:s|ed|ing)|finished"
    rf"|completed|signed|accepted|(?:tak(?:e|es|ing)|took|taken)_over){_OBJECT} "
    r"resign(?:ed|ing)? retir(?:e|ed|ing) stepp(?:ed|ing)_down hir(?:ed|ing) promoted co-?founded founded "
    r"founder born in_charge_of responsible_for head_of ceo cto cfo director invest(?:ed|ing|s|or) "
    r"rais(?:ed|ing)(?=.*(?:\d|million|seed|round|series|fund)) advis(?:es|ing|or) acquired launch(?:ed|ing) "
    r"shipped published released graduated married appointed elected teach(?:es|ing) new_(?:job|role) "
    r"bankrupt allergic vegan vegetarian pregnant (?:parental|maternity|paternity|on)_leave"
)
_OWN_NEWS = re.compile(r"(?i)\b(?:I|we|my|me)(?:['’]\w+)?(?: [\w-]+){0,4}? " + _NEWS.pattern[4:])
# What tells of someone who says it of themselves, if there is enough else in the sentence.
_OF_ONESELF = re.compile(
    r"^(?:[\w'’]+ ?,? ){0,3}(?:[Ii](?: ?['’](?:m|ve))?"
    r"(?: (?:have|had|am|was|been|just|also|already|finally|now|really|still|do|don['’]t|can['’]t))*+"
    r" (?!(?:know|see|agree|need|to|like|love|hate|feel|felt|got|get|remember|forg[eo]t|understand|hear|gonna"
    r"|believe|want|wish|bet|won['’]t|will|not|sure|glad|happy|excited|so)d?\b)\w"
    r"|[Mm]y (?:\w+ ){1,2}(?:is|are|has|was)\b)"
    r"|^(?:Ich|Je|Yo) |^J['’]|^(?:私|僕|我(?!们))"
)
# Greetings, and the running of a call. They say nothing, but a sentence may go on after them.
_COURTESY = _any_of(
    r"hi hello hey bye goodbye thanks? thanked cheers sorry apologi[sz]ed? welcomed? congrat\w+ regards "
    r"haha lol (?:good|this_lovely)_(?:morning|afternoon|evening|night|to_see) ^morning how_are_you "
    r"small_talk chit-?chat chatted jok(?:e|ed|es|ing) laughed (?:un)?muted? hear_(?:me|you|us) "
    r"(?:my|his|her)_(?:screen|connection|audio|dog|cat) "
    r"(?:running|was|is|am|be|bit|joined|arrived|minutes?|join|'m)_late(?!_with|_on) "
    r"(?:drop|hop|jump)(?:ped)?_off right_back doing_(?:well|fine|great|good|ok|okay) "
    r"(?:see|talk_to)_you (?:nice|great|glad|happy|lovely|pleasure)_to sounds_(?:good|great) take_care "
    r"looking_forward (?:great|good|nice|lovely|fun)_(?:time|day|trip|job|work) "
    r"(?:open|clos|start|end|adjourn)ed_the_(?:meeting|call) t(?:ook|ake|aking)_(?:the_)?(?:notes|minutes) "
    r"nodded (?:re)?connecting hard_stop nothing_(?:else|to_add) call_it_a_day grab(?:bing)? "
    r"danke hallo guten_(?:morgen|tag) tschüss merci bonjour gracias hola"
)
_GREETING = re.compile("おはよう|こんにちは|ありがとう|お疲れ|よろしく|你好|谢谢|안녕|감사")
# What people chat about. Business is done on these too.
_PASTIME = _any_of(
    r"weekend weather rain(?:s|y|ing|ed)? snow(?:ing)? sunny freezing coffee lunch breakfast dinner cookies "
    r"snacks? cake traffic commute parking microphone camera wi-?fi birthday holidays? vacation tired beach "
    r"gym movies? hiking the_(?:game|match|kids) last_night pizza jet-?lag\w* wochenende wetter"
)
_ASKING = re.compile(r"(?i)(?:so )?(?:does|did|is|are|can|could) (?:you|s?he|they|we|it)\b")
_CONDITIONS = "if unless maybe perhaps might possibly whether suppose imagine for_example"
_CONDITION = _any_of(_CONDITIONS)
_HEDGE = _any_of(
    f"{_CONDITIONS} probably could would should guess wonder(?:ed|ing)? hope(?:fully)? think thought "
    "thinking mean meant I'd say saying assum(?:e|ed|ing)"
)
# A bare "no" mostly answers what was said before.
_DENIAL = re.compile(rf"(?i)\b(?!no\b(?! one))(?:{'|'.join(NEGATIONS)}|yet)\b|n['’]t\b")
_HESITATION = re.compile(r"(?i),? ?(?:\{\w+\}|\b(?:u[hm]+|erm|h?mm+)\b|\byou know(?= ?,))(?: ?,)?")
_BROKEN = re.compile(r"(?i)\{(?:disfmarker|gap)\}|\[(?:inaudible|crosstalk)|(?:\.\.\.|…|--|—|,)$")
_STAMMER = re.compile(r"(?i)\b(?!had|that|very)([a-z]+(?: \w+)?)(?: ,)? \1\b")
_VAGUE = _any_of(r"stuff something things? whatever ^(?:(?:but|so|and)_)?you ^or ^unless")
_IN_MEETING = _any_of(
    "slides? presentation screen agenda this_meeting minutes? seconds? moment right_now here quickly briefly"
    " talk(?:ed|ing)? mention(?:ed|ing)? ask(?:ed|ing) look(?:ed|ing) try(?:ing)? tried going wanted getting"
    " your? wanna feels? felt grateful thankful thrilled impressed excited proud glad happy amazing awesome"
    " a_bit went ate slept this_morning on_s(?:atur|un)day"
)
_FILLING = (
    "yeah yes yep okay ok right sure well good great nice fine cool really actually basically just like "
    "got get said says agree agreed agrees think know see going gonna wanna one lot bit also today point "
    "ahead let everyone guys thing things something stuff oh ll ve re"
)
_EMPTY = frozenset(_FILLING.split())

_DELIVERS = (
    "send email mail call phone write draft prepare book schedule arrange organi[sz]e order pay review "
    "update fix finish submit publish circulate forward contact ping invite introduce deliver ship sign "
    "renew file investigate research test share upload post confirm handle buy repair follow_up reach_out "
    "set_up look_into put_together get_back take_care find_out check_with (?:talk|speak)_(?:to|with)"
)
_DELIVERY = _any_of(_DELIVERS)
_ACTION = _any_of(
    f"{_DELIVERS} ask check make create build bring get take run own lead talk speak collect plan design "
    "add find do clean print measure compare present provide cover work"
)
_STATE = _any_of(
    r"be become not never need like love enjoy know see want miss probably join stay remain arrive return "
    r"turn_\d+ start_(?:on|in|at|next) have(?!_(?:the|it|them|that|an?))"
)
_WILL = (
    r"(?: ?['’]ll| will| shall|(?:['’][ms]| am| is| are) (?:going to|gonna)"
    r"| (?:agreed?|promised?|offered|volunteered|committed) to)"
)
_ADVERBS = r"(?: also| then| definitely| just| go ahead and| make sure to)*"
_BY = r"(?=.* (?:by|tomorrow)\b)"
_I_WILL = re.compile(
    rf"\b(?:[Ii]{_WILL}|(?:[Ii] (?:can|must|need to|have to)|[Ll]et me){_BY}|[Ww]e{_WILL}(?=.* by ))"
    rf"{_ADVERBS} (?=(.+))"
)
_THEY_WILL = re.compile(
    rf"(?: (?:said|says) (?:that )?(?:s?he|they))?"
    rf"(?:{_WILL}|(?<=he)(?: would|['’]d)| must|(?: needs| has| is)? to|,? please{_BY}){_ADVERBS} (.+)"
)
_REQUEST = re.compile(r"(?i)\b(?:(?:can|could|will|would) you(?: please)?|please) (.+)")
_CONSENT = re.compile(
    r"(?i)(?:sure|yes|yeah|yep|ok(?:ay)?|will do|of course|on it|absolutely|no problem)\b(?!.*\bbut\b)"
)

_TASKS = rf"(?:action(?: items?| points?)?|next steps?|to[- ]?do|follow[- ]?up|task|{TASK_LABELS})s?"
_DECISIONS = (
    rf"(?:key )?(?:decisions?(?: made| taken)?|decided|agreed|agreements|resolved|resolutions?"
    rf"|{DECISION_LABELS})"
)
_LABEL_END = r"(?: \([^()]*\))?(?:\s*[:：]+| [-–—] )\s*"
_TASK_SECTION = re.compile(rf"(?i)\W*(?:\d+\W+)?{_TASKS}(?: (?:and|&|/) .*)?\W*")
_TASK_LABEL = re.compile(rf"(?i:{_TASKS}){_LABEL_END}|TODO\b\s*")
_DECISION_SECTION = re.compile(rf"(?i)\W*(?:\d+\W+)?{_DECISIONS}\W*")
_DECISION_LABEL = re.compile(rf"(?i){_DECISIONS}{_LABEL_END}")
_DECIDED = re.compile(
    r"(?i)(?:^|\b(?:we|team|group|board|committee|everyone|all|it was|it['’]s|it is)"
    r"(?:['’]ve| have| has| all| also)* )"
    r"(?:decided|agreed(?= to| that| on|:)|settled on|chose|voted to|approved)\b"
    r"|\b\w+ decided (?:to|that|on|against)\b|\b(?:the|our) decision is\b"
    r"|\b(?:let['’]s|we['’](?:ll|re)|(?:we|team) (?:will|are)) (?:go|going|stick|sticking) (?:ahead )?with\b"
)
_UNDECIDED = _any_of("once when until what as")
_NONE = re.compile(r"(?i)(?:none|n/a|tbd|nothing|keine|no (?:\w+ )?(?:decisions?|actions?))\b")


def _fluent(text: str) -> str:
    """Return a sentence without its "um"s."""
    return _HESITATION.sub("", text).lstrip()


def content_words(text: str) -> set[str]:
    """Return the words of a sentence that tell something. Without spaces, every third character does."""
    words = re.findall(r"[^\W_]+", _fluent(text).lower())
    parts = (word[at : at + 3] for word in words if unspaced_script(word[0]) for at in range(0, len(word), 3))
    return {word for word in words if word[1:] or word.isdigit()}.union(parts) - stop_words("en") - _EMPTY


def is_question(text: str) -> bool:
    return sentences.is_question(text) or bool(_ASKING.match(text))


def is_news(text: str) -> bool:
    """Whether a sentence tells of a change in somebody's work or life."""
    return bool(_NEWS.search(text)) and not _HEDGE.search(text)


def is_small_talk(text: str, *, is_business: bool = False) -> bool:
    """Whether a sentence is a courtesy or a chat. One that seems to be business needs only to say more."""
    if is_news(text) or not (_COURTESY.search(text) or _PASTIME.search(text) or _GREETING.search(text)):
        return False
    return not is_business or len(content_words(_PASTIME.sub("", _COURTESY.sub("", text)))) < FEWEST_WORDS


def is_garbled(text: str) -> bool:
    """Whether a spoken sentence breaks off or stumbles, and so would not be understood alone."""
    return bool(_BROKEN.search(text) or _STAMMER.search(text)) or len(_HESITATION.findall(text)) > 2


def is_vague(text: str) -> bool:
    """Whether a spoken sentence leaves its point unsaid, or is meant only for the listener."""
    return bool(_VAGUE.search(_fluent(text)))


def is_unedited(spoken: Sequence[str]) -> bool:
    """Whether a transcript keeps every "um". Few of its sentences can stand alone."""
    return sum(bool(_HESITATION.search(text)) for text in spoken) > max(UNEDITED * len(spoken), 10)


def is_about_speaker(text: str, *, names_another: bool, only_news: bool) -> bool:
    """Whether speakers tell something of themselves that is worth keeping."""
    text = _fluent(text)
    if is_news(text) and _OWN_NEWS.search(text):
        return True
    if only_news or not _OF_ONESELF.search(text) or _HEDGE.search(text) or _IN_MEETING.search(text):
        return False
    return names_another or (len(content_words(text)) >= FEWEST_WORDS and not is_small_talk(text))


def task_label(text: str, section: str, is_listed: bool) -> int | None:
    """Return where the task starts, if a label or a heading says that a sentence is one."""
    if label := _TASK_LABEL.match(text):
        return None if _NONE.match(text, label.end()) else label.end()
    return 0 if is_listed and _TASK_SECTION.fullmatch(section) and not _NONE.match(text) else None


def may_commit(text: str) -> bool:
    """Whether a sentence has any word of a commitment. Most have none, which spares reading their dates."""
    return bool(re.search(r"(?i)\b(?:ll|d|will|shall|must|to|gonna|can|[cw]ould|please|let me)\b", text))


def speaker_commits(text: str, has_date: bool) -> bool:
    """Whether speakers say that they will do something after the meeting."""
    text = _fluent(text)
    return any(_is_work(text[: one.start()], one[1], has_date) for one in _I_WILL.finditer(text))


def is_assigned(before: str, after: str, has_date: bool, *, is_noted: bool) -> bool:
    """Whether the words around a name give that person work. What is noted of a person may have any verb."""
    if not (found := _THEY_WILL.match(after := _HESITATION.sub("", after))):
        return False
    is_any_verb = is_noted and not after.startswith(" to ") and not is_news(after)
    return _is_work(before, found[1], has_date, _ACTION if is_noted else _DELIVERY, is_any_verb)


def is_accepted_request(text: str, reply: str, has_date: bool) -> bool:
    """Whether a sentence asks for some work, and the reply agrees to it."""
    found = _REQUEST.search(_fluent(text))
    return bool(found and _CONSENT.match(_fluent(reply)) and _is_work("", found[1], has_date))


def _is_work(
    before: str, action: str, has_date: bool, verbs: re.Pattern[str] = _DELIVERY, is_any_verb: bool = False
) -> bool:
    """Whether what somebody will do is a task. The less is said of when, the plainer it must be."""
    if (_CONDITION if has_date else _HEDGE).search(before) or _STATE.match(action):
        return False
    if has_date and DEADLINE.search(action):
        return bool(content_words(action))
    if is_small_talk(action, is_business=bool(_DELIVERY.match(action))) or len(content_words(action)) < 2:
        return False
    if has_date:
        return is_any_verb or bool(_ACTION.match(action))
    is_idle = _VAGUE.search(action) or re.search(r"\b(?:now|here|screen)\b|^\w+ (?:it |that )?down", action)
    return (is_any_verb or bool(verbs.match(action))) and not (is_idle or _STAMMER.search(action))


def is_decision(text: str, section: str) -> bool:
    if (label := _DECISION_LABEL.match(text)) or _DECISION_SECTION.fullmatch(section):
        return not _NONE.match(text, label.end() if label else 0)
    if not (found := _DECIDED.search(text := _fluent(text))):
        return False
    opening, what = text[: found.end()], text[found.end() :]
    if any(one.search(opening) for one in (_HEDGE, _DENIAL, _UNDECIDED)):
        return False
    return bool(content_words(what.partition(",")[0])) and not is_small_talk(what, is_business=True)


def has_decision_label(text: str) -> bool:
    return bool(_DECISION_LABEL.match(text))
