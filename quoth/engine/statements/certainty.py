"""Which statements are sure enough to be repeated as fact.

One that is missed is still found as a message, while a wrong one would be in every profile.
"""

import re

from ..text.languages import is_english
from ..text.passages import split_passages
from .classifier import Reading, Vector, load, read_sentence
from .sentences import find_statements, is_personal
from .subjects import ALLERGY, NAMES_ALLERGY, SUBJECTS

SURE_BY_WORDS, SURE_OF_SUBJECT = 0.95, 0.5
SURE_BY_VECTOR = 0.85
BEYOND_DOUBT = 0.99
STILL_LIKELY = 0.75
WORTH_KEEPING = 0.7
OF_HEALTH = 0.4  # Filing an allergy under diet would cost more than the reverse.

_BODY = ("health", "diet")  # "I'm coeliac" is rightly both.
_HEALTH = [place for place, name in enumerate(SUBJECTS) if name.startswith("health")]
_POINTS_BACK = re.compile(
    r"(?i)(?:it|that|this|these|those|they|she|he)(?:['\u2019]\w+| is| are| was| has)\b"
)
_ONLY_ASKS = re.compile(
    r"(?i)(?:wh(?:at|ich|o|ere|en|y)|how|am|is|are|do|does|did|was|were|have|should)\b[^,;]*\?$"
)


def may_be_sure(lasting: float, vector: Vector | None) -> bool:
    """By the chance that was stored, which saves reading most statements again."""
    return lasting > (0.5 if vector is not None else 1 - 2 * (1 - SURE_BY_WORDS) - 0.01)


def sure_subject(text: str, vector: Vector | None, model: str | None) -> str | None:
    if vector is not None and load("sentences").knows(model, len(vector)):
        reading = read_sentence(text, vector, model)
        is_sure = _meets(reading, SURE_BY_VECTOR)
    else:
        reading = read_sentence(text)
        is_sure = _meets(reading, SURE_BY_WORDS) and is_english(text)
        is_sure &= is_personal(text, reading)
    return subject_of(text, reading) if is_sure and _stands_alone(text, reading) else None


def likely_subject(text: str, reading: Reading) -> str | None:
    """For a fact that there is already, which needs less to stay than it did to be made."""
    return subject_of(text, reading) if _meets(reading, STILL_LIKELY) else None


def states_something(text: str) -> bool:
    """Whether a message is worth keeping for what it says of its sender, by its words alone."""
    return any(
        one.own and one.lasting >= WORTH_KEEPING and is_english(said) and not _ONLY_ASKS.match(said)
        for one in find_statements(text, split_passages(text))
        if (said := text[one.start : one.end])
    )


def subject_of(text: str, reading: Reading) -> str:
    """A sentence that says two things is filed under the one that matters more."""
    if NAMES_ALLERGY.search(text):
        return SUBJECTS[ALLERGY]
    of_health = reading.subjects[_HEALTH]
    is_health = of_health.sum() >= OF_HEALTH
    return SUBJECTS[_HEALTH[of_health.argmax()] if is_health else reading.subject]


def _meets(reading: Reading, bar: float) -> bool:
    """Twice the doubt is allowed on health, where a miss costs most."""
    return 1 - reading.lasting <= (1 - bar) * (2 if reading.subject in _HEALTH else 1)


def _stands_alone(text: str, reading: Reading) -> bool:
    """Out of its message, "It means a lot to me" says nothing, and has no clear subject."""
    topic = SUBJECTS[reading.subject].partition(".")[0]
    near = _BODY if topic in _BODY else topic
    of_topic = reading.subjects[[name.startswith(near) for name in SUBJECTS]].sum()
    is_clear = of_topic >= SURE_OF_SUBJECT or reading.lasting >= BEYOND_DOUBT
    points_back = topic != "identity" and _POINTS_BACK.match(text)
    return bool(is_clear) and not (points_back or _ONLY_ASKS.match(text))
