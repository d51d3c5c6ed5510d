"""The sentences of recent chats that someone who joins the work would want to be told."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from quoth.types.common import clock
from quoth.types.recall import Section

from .. import waits
from ..statements.work import POINTS, Sentence, read_work
from ..text.english import FUNCTION_WORDS
from ..text.languages import is_english
from ..text.passages import split_passages
from ..text.terms import terms
from ..text.word_classes import SMALL_TALK, TIME_WORDS
from .slices import QuotedRecord, Slice

DAY = 86_400 * clock.SECOND
MAYBE, EVEN, LIKELY, SURE = 0.3, 0.45, 0.6, 0.85
FEWEST_TOPICS, FEW_WORDS = 2, 8
SHORTEST_FOREIGN = 60  # In bytes, which scripts without spaces have more of.
LONGEST_TYPED = 1200  # A longer prompt is a specification or a paste.
MOST_OF_A_TURN, MOST_OF_A_SESSION, MOST_FINDINGS = 3, 4, 6
# How long each kind stays news, in days before the latest turn. The others do not age.
DAYS = {"outcome": 14, "todo": 30, "finding": 90, "info": 90}
TASK_DAYS = 7  # Before today.

_SECTIONS: dict[str, Section] = {
    "rule": "facts",
    "decision": "decisions",
    "finding": "lessons",
    "todo": "loose_ends",
    "outcome": "recent",
    "task": "recent",
    "info": "recent",
}
# An agent sets no rules, and what it explains is not knowledge of the project.
_FROM_AGENT = {"finding": "finding", "todo": "todo", "outcome": "outcome", "decision": "outcome"}
_ENDS_A_TASK = ("task", "outcome", "finding")
_STANDING = ("rule", "decision")
_UNNAMED = re.compile(r"(?i)\b(?:it(?! is\b)|that|those|them|there)\b")
_POINTS_BACK = re.compile(r"(?i)(?:it|this|that|these|they)\b(?! turn)")
_NO_TOPIC = (
    SMALL_TALK
    | TIME_WORDS
    | {*terms(" ".join(FUNCTION_WORDS))}
    | {*terms("need still yet remind later todo add let get make now s t d m ll ve")}
)


@dataclass
class Point:
    kind: str
    """Empty if it is not worth telling."""
    quote: Slice

    @cached_property
    def topics(self) -> set[str]:
        return set(terms(self.quote.text)) - _NO_TOPIC

    @property
    def session(self) -> str:
        return self.quote.source.session_id


def pick(
    turns: Sequence[QuotedRecord], withdrawn: Sequence[tuple[int, int, int]]
) -> dict[Section, list[Slice]]:
    """`turns` are latest first, and so is each section. `withdrawn` has spans to leave out, each
    after its turn's pk."""
    kept: list[Point] = []
    later: list[Point] = []
    outcomes: Counter[str] = Counter()
    for turn in turns:
        waits.give_way()
        found = list(_points(turn))
        for point in found:
            if point.kind and len(point.topics) >= FEWEST_TOPICS:
                is_counted = point.kind == "outcome" and bool(point.session)
                outcomes[point.session] += is_counted
                is_surplus = is_counted and outcomes[point.session] > MOST_OF_A_SESSION
                if not is_surplus and _is_news(point, later, turns[0].time):
                    kept.append(point)
        later += found
    sections: dict[Section, list[Slice]] = {section: [] for section in _SECTIONS.values()}
    for point in sorted(kept, key=lambda point: point.kind == "info"):
        turn, start, end = point.quote
        if not any(pk == turn.pk and first < end and start < last for pk, first, last in withdrawn):
            sections[_SECTIONS[point.kind]].append(point.quote)
    return sections | {"lessons": sections["lessons"][:MOST_FINDINGS]}


def is_one_off(instruction: str) -> bool:
    """A second opinion on what was taken for a standing wish."""
    passing = [one.chances["order"] + one.chances["task"] for one in read_work(instruction)]
    return is_english(instruction) and min(passing, default=0) >= SURE


def _is_news(point: Point, later: list[Point], latest: int) -> bool:
    said = point.quote.source.time
    if point.kind == "task":  # It tells what the work was, where no reply does.
        is_covered = any(o.session == point.session and o.kind in _ENDS_A_TASK for o in later)
        return not is_covered and clock.now() - said <= TASK_DAYS * DAY
    if point.kind in DAYS and latest - said > DAYS[point.kind] * DAY:
        return False
    if point.kind == "todo":
        # Until the user speaks again, what repeats it only takes note of it.
        asked = [at for at, other in enumerate(later) if other.quote.source.role == "user"]
        return not any(_takes_up(other, point) for other in later[: max(asked, default=-1) + 1])
    return not any(other.kind == point.kind and other.topics == point.topics for other in later)


def _takes_up(later: Point, todo: Point) -> bool:
    """It was asked for, done, or noted again."""
    shared = len(later.topics & todo.topics)
    is_about_it = shared >= FEWEST_TOPICS and 2 * shared >= len(todo.topics)
    return is_about_it and not later.quote.text.endswith("?")


def _points(turn: QuotedRecord) -> Iterator[Point]:
    opening = Slice(turn, *opening_of(turn.text))
    if turn.kind != "message":
        yield Point("outcome", opening)
    elif not is_english(opening.text):  # The classifier cannot read it, so its length decides.
        if len(opening.text.encode()) >= SHORTEST_FOREIGN or not turn.session_id:
            is_told = turn.role == "assistant" or not turn.session_id
            yield Point("outcome" if is_told else "task", opening)
    else:
        sentences = list(read_work(turn.text))
        kinds = [_kind(turn, sentence, sentences) for sentence in sentences]
        taken: Counter[str] = Counter()
        for at, kind in enumerate(kinds):
            taken[kind] += 1
            has_room = taken[kind] <= MOST_OF_A_TURN or kind in ("rule", "todo")
            quote = Slice(turn, _start(turn.text, sentences, at), sentences[at].end)
            yield Point(kind if has_room else "", quote)


def _kind(turn: QuotedRecord, sentence: Sentence, around: list[Sentence]) -> str:
    chances, said = sentence.chances, turn.text[sentence.start : sentence.end]
    kind = max(chances, key=chances.__getitem__)
    likely = kind if chances[kind] >= LIKELY else ""
    is_point = sum(chances[one] for one in POINTS) >= LIKELY and not said.endswith("?")
    if turn.role == "assistant":
        kind = "finding" if kind in _FROM_AGENT and chances["finding"] >= MAYBE else kind
        return _FROM_AGENT.get(kind, "") if is_point else ""
    if not turn.session_id:  # It was stored by itself, and so on purpose.
        is_talk = said.endswith("?") or likely in ("chat", "order")
        return "" if is_talk else likely if likely in _STANDING else "info"
    if likely == "task":
        return likely
    chance = sum(chances[one] for one in _STANDING) if kind in _STANDING else chances[kind]
    # "It must answer 404" beside a request is a part of that request, and no rule.
    is_in_doubt = kind == "rule" and any(one.chances["task"] >= LIKELY for one in around)
    is_in_doubt |= len(turn.text) > LONGEST_TYPED
    is_in_doubt |= kind in ("finding", "outcome", "info")  # These read like reports of a fault.
    if kind not in POINTS or not is_point or _leans_on_the_chat(said):
        return ""
    return kind if chance >= (SURE if is_in_doubt else EVEN) else ""


def _leans_on_the_chat(said: str) -> bool:
    """Later, "Make sure it is empty" tells nobody anything."""
    return len(said.split()) <= FEW_WORDS and bool(_UNNAMED.search(said))


def _start(text: str, sentences: list[Sentence], at: int) -> int:
    """One that opens with "It" takes the sentence before it along."""
    start = sentences[at].start
    if at and _POINTS_BACK.match(text, start):
        before = sentences[at - 1]
        if (
            text[before.end : start] == " "
            and before.chances["chat"] + before.chances["order"] < 0.5
        ):
            return before.start
    return start


def opening_of(text: str) -> tuple[int, int]:
    return next(iter(split_passages(text[:2000])), (0, 0))
