"""Tell a turn that leans on the turns before it from one that stands alone, or asks nothing."""

import re

from ...text.passages import split_sentences
from ...text.terms import telling_terms, terms
from ...text.word_classes import FRAMING, SMALL_TALK
from . import cues

LONGEST_FOLLOW_UP = 20  # Words.
LONGEST_ANSWER = 8
LONGEST_FRAGMENT = 4
CLEAR_SUBJECT = 3  # Terms. A text with so many needs no other to say what it is about.
REPLY_READ = 2000  # Characters at each end of a long reply.

_WORD = re.compile(rf"[{cues.UNSPACED}]{{1,2}}|[\w'\u0900-\u0dff]+")
_VAGUE = """
    make take use want like need give show put pick choose explain elaborate detail example one
    else cost price first second third last next best better actually maybe mean work recommend
    suggest assist question today
    kostet kosten dauert warum wieso beispiel genauer cuesta cuestan tarda ejemplo
    стоит стоят почему пример подробнее 多少钱 多久 例子
    """
_UNSPECIFIC = FRAMING | SMALL_TALK | frozenset(terms(_VAGUE))


def asks_nothing(said: str, reply: str) -> bool:
    """Thanks, a greeting or an "ok". A "yes" to the assistant's question does ask for something."""
    if len(said) > 200:
        return False
    lowered = _lowered(said)
    if _WORD.search(cues.CHATTER.sub("", lowered)):
        return False
    is_courteous = cues.COURTESY.search(lowered)
    if cues.QUESTION_MARK.search(said) and not is_courteous:
        return False
    # "Yes, thanks" accepts an offer, where "ok, thanks" closes the matter.
    accepts = cues.YES.search(lowered) or (cues.OK.search(lowered) and not is_courteous)
    return not (accepts and _offers(reply))


def leans_back(said: str, reply: str, before: str) -> bool:
    """`reply` is what the assistant said just before it, and `before` the user's previous turn."""
    if len(said) > 10 * LONGEST_FOLLOW_UP:
        return False
    lowered = _lowered(said)
    length = len(_WORD.findall(lowered))
    if length > LONGEST_FOLLOW_UP or cues.NEW_TOPIC.search(lowered):
        return False
    own = _without_courtesy(lowered)
    if cues.GOES_ON.search(own) or points_outside(own):
        return True
    if not (subject := subject_of(own)):
        return not cues.ABOUT_ONESELF.search(own)
    if length > LONGEST_ANSWER:
        return False
    if cues.QUESTION_WORD.search(own) or cues.REQUEST.search(own):
        return False
    if 2 * len(subject & subject_of(f"{_ends(before)} {_ends(reply)}")) > len(subject):
        return True
    is_answer = (
        len(subject) < CLEAR_SUBJECT and _offers(reply) and not cues.QUESTION_MARK.search(said)
    )
    return is_answer or (length <= LONGEST_FRAGMENT and bool(cues.FRAGMENT.search(own)))


def points_outside(lowered: str) -> bool:
    """It has a word such as "it", and names nothing before that which the word could stand for."""
    pointer = cues.POINTER.search(lowered)
    if pointer is None:
        return False
    if (
        cues.DETERMINER.match(lowered, pointer.start())
        and len(subject_of(lowered)) >= CLEAR_SUBJECT
    ):
        return False  # "That inn in Kyoto" says which it means.
    lead = lowered[: pointer.start()]
    return len(subject_of(lead)) <= (0 if cues.OWNED.search(lead) else 1)


def taken_up(reply: str, said: str, most: int) -> str:
    """The sentence of a reply that a follow-up shares words with, or else its question."""
    reply, wanted = _ends(reply), subject_of(said)
    sentences = [reply[start:end] for start, end in split_sentences(reply)]
    fits = {
        sentence: (len(wanted & subject), bool(cues.QUESTION_MARK.search(sentence)))
        for sentence in sentences
        if (subject := subject_of(sentence))
    }
    return max(fits, key=fits.__getitem__, default="")[:most]


def subject_of(text: str) -> frozenset[str]:
    """The terms that could say what a text is about."""
    return frozenset(telling_terms(text)) - _UNSPECIFIC


def _offers(reply: str) -> bool:
    """It ends on a question with a subject, unlike "Anything else?"."""
    tail = reply[-300:]
    last = [tail[start:end] for start, end in split_sentences(tail)[-2:]]
    return any(cues.QUESTION_MARK.search(one) and (subject_of(one) or " it" in one) for one in last)


def _without_courtesy(lowered: str) -> str:
    """In "That's great. Where do I work?" the first sentence points nowhere that matters."""
    parts = re.split(r"(?<=[.!,])\s+", lowered)
    while len(parts) > 1 and not _WORD.search(cues.CHATTER.sub("", parts[0])):
        del parts[0]
    return " ".join(parts)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * REPLY_READ else f"{text[:REPLY_READ]}\n{text[-REPLY_READ:]}"


def _lowered(text: str) -> str:
    return text.lower().replace("\u2019", "'")
