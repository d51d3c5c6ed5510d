"""What the signal bars of a hit are given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from .formatting import words

MEANINGS = {
    "words": ("Same words", "It has words of the question, and rare ones count most."),
    "words_in_context": ("Words nearby", "The question's words are in it or the turns around it."),
    "words_near_best": ("Best on words", "Its words match about as well as any record's."),
    "words_in_session": ("Words in its chat", "Its conversation has the question's words."),
    "identifier": (
        "Exact identifier",
        "It has the very number, path or symbol that was asked for.",
    ),
    "meaning": ("Similar meaning", "The model finds it close to the question."),
    "meaning_in_session": ("Chat on the subject", "Its conversation is close to the question."),
    "off_subject": ("Off the subject", "Neither it nor the turns around it are close in meaning."),
    "statement": ("Similar statement", "A lasting statement in it is close to the question."),
    "lasting": ("Lasting statement", "It says something of the user that stays true."),
    "needed": ("Needed to answer", "Such a request depends on it, as a dinner does on an allergy."),
    "vital": ("Health or diet", "It is about health or diet, which a request must not miss."),
    "taste": ("Like or dislike", "It states a taste, which may bear on the request."),
    "instruction": ("Standing instruction", "It says how the user wants things done."),
    "speaker": ("Named person", "The person whom the question names said it, or is spoken of."),
    "hearsay": ("Not the user's words", "An assistant or a tool said it."),
    "report": ("Reported result", "It is a short reply with figures, such as a booking."),
    "assistant": ("Assistant's words", "The question asks what the assistant said."),
    "first_person": ("About themselves", "Its speaker talks of their own life."),
    "said_in_period": ("Said at that time", "It was said in the period that the question names."),
    "tells_of_period": ("About that time", "It mentions a date in the period that is asked about."),
    "latest": ("Recent", "It is newer than others, and the question is about the present."),
    "event": ("Past event", "It speaks of a time, and the question is about the past."),
    "gives_time": ("Gives a time", "The question asks when, and it has a date or a time."),
    "gives_number": ("Gives a number", "The question asks how many, and it has a number."),
    "gives_name": ("Gives a name", "The question asks who or where, and it has a name."),
    "substance": ("Short", "A message of few words is less likely to hold an answer."),
    "opening": ("Early in its chat", "News tends to come at the start of a conversation."),
    "continuation": ("Late in a long text", "The point of a long message tends to come first."),
    "reply": ("Answers a question", "It follows someone else's question."),
    "question": ("Only asks", "It ends with a question, so it is less likely to be the answer."),
    "topic": ("On the topic", "It is nearer to the question's topic than the best match is."),
    "newer": ("Later news", "It restates a good hit, or tells of a change to it."),
    "votes": ("Votes", "It was voted up or down in this user's runs. Votes fade with time."),
    "repeat": ("Repeat", "A hit above it says the same."),
    "unsupported": ("No real match", "Nothing in it matches the question."),
    "rerank": ("Reranker", "What the cross-encoder made of it beside the question."),
    "linked_fact": ("Fact of a hit", "It is a fact that was drawn from a good hit."),
}
"""Each signal's plain name, and what it means."""


class Explained(Protocol):
    @property
    def signals(self) -> dict[str, float] | None: ...


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    value: float

    @property
    def label(self) -> str:
        """An earlier version's run may have a signal that is no longer known."""
        return MEANINGS[self.name][0] if self.name in MEANINGS else words(self.name)

    @property
    def meaning(self) -> str:
        return MEANINGS[self.name][1] if self.name in MEANINGS else ""

    @property
    def size(self) -> float:
        return abs(self.value)

    @property
    def tone(self) -> str:
        return "bad" if self.value < 0 else ""


def with_signals(hits: Iterable[Explained]) -> dict[str, Any]:
    """Each hit beside the signals that moved it, strongest first, and one scale for them all."""
    pairs = [(hit, _signals(hit)) for hit in hits]
    sizes = (signal.size for _, signals in pairs for signal in signals)
    return {"hits": pairs, "strongest": max(sizes, default=0)}


def _signals(hit: Explained) -> list[Signal]:
    moved = [Signal(name, value) for name, value in (hit.signals or {}).items() if round(value, 2)]
    return sorted(moved, key=lambda signal: -signal.size)
