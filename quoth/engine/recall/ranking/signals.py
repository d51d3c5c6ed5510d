"""The signals. Each gives every candidate a value, and its total is their weighted sum."""

from collections.abc import Callable

import numpy as np

from ...statements.subjects import SUBJECTS
from ..index.arrays import Array
from ..index.segment import ROLES
from .candidates import SELF, Candidates
from .first_pass import ASSISTANT, IS_INSTRUCTION, USER
from .time_match import said_during, told_of

# What a note, a document or code is given in place of a habit of chat that it cannot have.
TYPICAL_FIRST_PERSON = 2
LATER_SUBJECT = 0.6
WEAK_MATCH = 0.3  # Keeps a faint match from passing for a full one when it is the only one.
FULL_LENGTH = 40  # Terms. Beyond this, longer is no likelier to hold a fact.
REPORT_LENGTH = 25

_IS_TASTE = np.array([name.startswith("tastes.") for name in SUBJECTS])
_HEARSAY = np.array([{"user": 0, "tool": 0.6}.get(role, 1) for role in ROLES], np.float32)


def words(c: Candidates) -> Array:
    """BM25 of the passage, with related words counting in part."""
    return c.words


def words_in_context(c: Candidates) -> Array:
    """BM25 of the passage blended with its neighbours."""
    return c.context_words


def words_near_best(c: Candidates) -> Array:
    """The same as a share of the best, which counts for most when every match is weak."""
    values: Array = c.context_words / (c.context_words.max() + WEAK_MATCH)
    return values


def words_in_session(c: Candidates) -> Array:
    return c.inquiry.words.in_sessions(c.session)


def meaning(c: Candidates) -> Array:
    values: Array = c.meaning[SELF] * c.inquiry.trust
    return values


def meaning_in_session(c: Candidates) -> Array:
    """That of the session's closest passage."""
    if (found := c.inquiry.meaning) is None:
        return c.zeros
    field = c.inquiry.field
    return field.best_in_session(field.of(found.of_passages), c.positions) * c.inquiry.trust


def off_subject(c: Candidates) -> Array:
    """How far it and its neighbours fall short of being close in meaning, whatever their words."""
    return np.maximum(1 - c.context_meaning, 0) * c.inquiry.trust


def statement(c: Candidates) -> Array:
    """The meaning of its closest lasting statement, which a long message's vector would drown."""
    if (found := c.inquiry.meaning) is None:
        return c.zeros
    said, whole = c.said, np.maximum(c.meaning[SELF], 0)
    close = np.where(said.cosine, found.standard(said.cosine), whole[said.owner])
    values = np.where(
        c["is_message"], c.best_said(close * np.sqrt(said.lasting)), whole * c.lasting
    )
    return values * c.inquiry.trust


def lasting(c: Candidates) -> Array:
    """The user says something lasting in it, on whatever subject. A doubtful case counts little."""
    return np.square(np.square(c.lasting))


def needed(c: Candidates) -> Array:
    """It is on a subject that such a prompt depends on, as a dinner does on an allergy."""
    return c.needed


def vital(c: Candidates) -> Array:
    """The same, for health and diet, which it is dangerous to miss."""
    return c.vital


def taste(c: Candidates) -> Array:
    """It states a like or a dislike, which may bear on a request about anything."""
    return c.best_said(c.said.lasting * _IS_TASTE[c.said.subject]) if c.gist.has_needs else c.zeros


def instruction(c: Candidates) -> Array:
    """It gives a standing instruction, the closer the better, and the prompt is a task."""
    if not (given := IS_INSTRUCTION[c.said.subject]).any():
        return c.zeros
    closeness = 1 + np.maximum(meaning(c), 0) / 2
    values: Array = c.best_said(c.said.lasting * given) * closeness
    return values * (c.gist.request + c.gist.general)


def identifier(c: Candidates) -> Array:
    """It holds the very ticket number, path or symbol that the query does."""
    return c.holds(c.inquiry.identifiers)


def speaker(c: Candidates) -> Array:
    """The first speaker that the query names said it, or it speaks of them in their absence."""
    if not (subjects := c.inquiry.subjects):
        return c.zeros
    theirs = (c.speakers == subjects[0].speaker) & c.inside
    about: Array = theirs[SELF] | ((c.holds(subjects[0].terms) > 0) & ~theirs.any(axis=0))
    if len(subjects) == 1:
        return about
    others = np.any([c["speaker"] == subject.speaker for subject in subjects[1:]], axis=0)
    values: Array = np.maximum(about, LATER_SUBJECT * others)
    return values


def said_in_period(c: Candidates) -> Array:
    return said_during(c["day"], c.inquiry.said_in) if c.inquiry.said_in else c.zeros


def tells_of_period(c: Candidates) -> Array:
    """A date in the passage, such as "yesterday", falls in the query's period."""
    if not c.inquiry.told_in:
        return c.zeros
    return told_of(c["told_day"], c["told_days"], c.inquiry.told_in)


def latest(c: Candidates) -> Array:
    """How recent it is among the candidates, when the query asks how things stand now."""
    age = c["time"].max() - c["time"]
    values: Array = (1 - age / max(age.max(), 86_400e6)) * c.gist.present
    return values


def event(c: Candidates) -> Array:
    """It speaks of a time, and the query is about the past."""
    values: Array = c["timed"] * np.float32(c.gist.past)
    return values


def gives_time(c: Candidates) -> Array:
    return c["timed"] if c.intent.time else c.zeros


def gives_number(c: Candidates) -> Array:
    return c["has_number"] if c.intent.number else c.zeros


def gives_name(c: Candidates) -> Array:
    return c["has_name"] if c.intent.name else c.zeros


def hearsay(c: Candidates) -> Array:
    """A message that is not the user's own, unless the query asks for one."""
    values: Array = _HEARSAY[c["role"]] * c["is_message"] * (1 - c.gist.reported)
    return values


def report(c: Candidates) -> Array:
    """A short message with figures from an assistant or a tool, such as a booking, is no advice."""
    theirs = c["is_message"] & (c["role"] != USER) & c["has_number"]
    values: Array = theirs * np.exp(c["length"] / np.float32(-REPORT_LENGTH))
    return values


def assistant(c: Candidates) -> Array:
    """The assistant said it, and the query asks what the assistant said."""
    values: Array = (c["role"] == ASSISTANT) * np.float32(c.gist.reported)
    return values


def first_person(c: Candidates) -> Array:
    """People speaking of themselves, when the query is about a person."""
    counts = np.where(c["is_message"], c["first_person"], TYPICAL_FIRST_PERSON)
    about = 1 if c.inquiry.subjects else c.gist.personal - c.gist.reported
    values: Array = np.log1p(counts, dtype=np.float32) * about
    return values


def substance(c: Candidates) -> Array:
    """Length, up to a point. A note or a standing instruction is meant, however short it is."""
    lengths = np.where(c["is_message"], np.minimum(c["length"], FULL_LENGTH), FULL_LENGTH)
    values: Array = np.log((lengths + 1) / (FULL_LENGTH + 1), dtype=np.float32)
    values *= 1 - IS_INSTRUCTION[c["subject"]] * np.square(np.square(c["lasting"]))
    return values


def opening(c: Candidates) -> Array:
    """News comes early in a session. Only a message can come late."""
    values: Array = 1 / (
        1 + (c.positions - c.inquiry.view.session_starts[c.session]) * c["is_message"]
    )
    return values


def continuation(c: Candidates) -> Array:
    """It is a later part of a long message. The point comes first, and what is pasted after."""
    before = c.inquiry.view.take("record", np.maximum(c.positions - 1, 0))
    values: Array = (before == c["record"]) & c.inside[1] & c["is_message"]
    return values


def reply(c: Candidates) -> Array:
    """It follows someone else's question."""
    values: Array = c.questions.max(axis=0)
    return values


def question(c: Candidates) -> Array:
    """It ends by asking."""
    return c["ends_asking"]


SIGNALS: dict[str, Callable[[Candidates], Array]] = {
    signal.__name__: signal
    for signal in (
        *(words, words_in_context, words_near_best, words_in_session, identifier),
        *(
            meaning,
            meaning_in_session,
            off_subject,
            statement,
            lasting,
            needed,
            vital,
            taste,
            instruction,
        ),
        *(speaker, hearsay, report, assistant, first_person),
        *(said_in_period, tells_of_period, latest, event),
        *(gives_time, gives_number, gives_name, substance, opening, continuation, reply, question),
    )
}


def measure(candidates: Candidates) -> Array:
    """A row for each signal, and a column for each candidate."""
    return np.array([signal(candidates) for signal in SIGNALS.values()], np.float32)
