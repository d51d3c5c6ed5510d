"""Choose what goes into the context: the most value for each token of the budget."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...text.passages import Span, split, split_sentences
from ...text.stems import stems
from ...text.terms import terms
from ...text.tokens import UNITS_PER_TOKEN, cost
from ..index.arrays import Floats, Ints, Mask
from ..index.view import View
from ..query import Query
from ..ranking.relevance import behind
from ..ranking.shortlist import Shortlist
from ..slices import Slice
from .block import Block, Excerpt
from .repeated_events import find_retellings

# Guesses on the low side, for planning. The block knows the true costs.
LINE_OVERHEAD = 6 * UNITS_PER_TOKEN  # A number and a speaker.
HEADING_OVERHEAD = 12 * UNITS_PER_TOKEN
SHORTEST_LINE = 12 * UNITS_PER_TOKEN

LEAST_CHANCE = 0.006
CAUTION = 1.4  # Totals are divided by this, since a second piece of evidence trails the first.
USUAL_ROOM = 1600 * UNITS_PER_TOKEN
TALLY_EASE = 0.3

HITS_WITH_QUESTIONS = 5
SHORT_ANSWER_TERMS = 12
SAME_SESSION_DISCOUNT = 0.7  # In a tally, for each better passage from the same session.
RETELLINGS_AMONG = 16
RETELLINGS_ROOM = 0.04  # The share of a tally's budget that waits for its notes.

_ASKS = re.compile("[?\uff1f\u061f][!\"'\u201d\u2019)*_]*$")
_URL = re.compile(r"(?:://|www\.)\S*[^\s.,;:!?)]")


class Pick(NamedTuple):
    position: int
    passage: int
    day: int
    dated: bool
    question: int | None
    """The passage that asked what this one answers, where that may help to read it."""


def plan(view: View, query: Query, shortlist: Shortlist, room: int, apart: Mask) -> list[Pick]:
    """The passages worth reading from the file, in the order to try them. Facts are `apart`."""
    costs = view.take("cost", shortlist.positions) + np.float64(LINE_OVERHEAD)
    # Totals are log-odds, so this is the log of a passage's likelihood for each token.
    value = shortlist.totals - np.log(costs)
    if query.wants_all:
        value -= SAME_SESSION_DISCOUNT * _earlier_in_group(view.session[shortlist.positions])
    value[apart.argmin()] = np.inf  # The best hit always goes in.
    order = np.argsort(-value, kind="stable")
    order = order[_likely(shortlist.totals, apart, query, room)[order]][
        : 8 + max(room, 0) // SHORTEST_LINE
    ]
    positions = shortlist.positions[order]
    columns = [view.take(name, positions).tolist() for name in ("passage", "day", "dated")]
    questions = _questions(view, shortlist.positions[:HITS_WITH_QUESTIONS])
    picks: list[Pick] = []
    days = set()
    for price, position, passage, day, dated in zip(
        costs[order].tolist(), positions.tolist(), *columns, strict=True
    ):
        price += 0 if day in days else HEADING_OVERHEAD
        if price <= room or not picks:
            picks.append(Pick(position, passage, day, dated, questions.get(position)))
            days.add(day)
            if (room := room - price) < SHORTEST_LINE:
                break
    return picks


def pack(
    block: Block,
    view: View,
    query: Query,
    picks: list[Pick],
    slices: Mapping[int, Slice],
    followed: Mapping[int, int],
) -> None:
    """`followed` gives, by position, the later passage on the same subject."""
    added: dict[int, Excerpt] = {}
    spare = int(RETELLINGS_ROOM * block.room) if query.wants_all else 0
    for position, passage, day, dated, question in picks:
        if passage not in slices:
            continue
        excerpt = Excerpt(*slices[passage], day, dated)
        if block.add(excerpt, spare if added else 0):
            added[position] = excerpt
            if question is not None and question in slices:
                _add_question(block, query, excerpt, slices[question])
        elif not added and passage == picks[0].passage:
            _add_around_match(block, query, excerpt)
    for old, new in followed.items():
        if old in added and new in added:
            block.mark_earlier(added[old].source, added[new].source)
    if query.wants_all and len(added) > 1:
        best = list(added)[:RETELLINGS_AMONG]
        vectors = view.vectors(np.array(best))
        cosines = vectors @ vectors.T
        for later, earlier in find_retellings([added[position] for position in best], cosines):
            block.mark_retelling(later, earlier)


def _likely(totals: Floats, apart: Mask, query: Query, room: int) -> Mask:
    """The candidates with a fair chance of helping. A larger budget takes longer chances."""
    likely = ~apart
    if query.min_score is None and likely.any():
        odds = np.exp(behind(totals[likely]) / -CAUTION)
        least = (
            LEAST_CHANCE
            * USUAL_ROOM
            / max(room, USUAL_ROOM)
            * (TALLY_EASE if query.wants_all else 1)
        )
        likely[likely] = odds >= least * odds.sum()
    return likely


def _earlier_in_group(groups: Ints) -> Floats:
    seen: Counter[int] = Counter()
    counts = []
    for group in groups.tolist():
        counts.append(seen[group])
        seen[group] += 1
    return np.array(counts, dtype=np.float64)


def _questions(view: View, positions: Ints) -> dict[int, int]:
    """For each position that follows someone else's question, that question's passage."""
    before = np.maximum(positions - 1, 0)
    replies = view.take("asks", before) & (view.session[before] == view.session[positions])
    if not replies.any():
        return {}
    replies &= (view.take("role", before) != view.take("role", positions)) | (
        view.take("speaker", before) != view.take("speaker", positions)
    )
    asked = view.take("passage", before[replies])
    return dict(zip(positions[replies].tolist(), asked.tolist(), strict=True))


def _add_question(block: Block, query: Query, answer: Excerpt, asked: Slice) -> None:
    """Only the question itself, and only if the answer is terse or leans on its words."""
    text = asked.text
    questions = [span for span in split_sentences(text) if _ASKS.search(text, *span)]
    if not questions:
        return
    wanted = set(query.terms)
    echoes = [wanted.intersection(terms(text[start:end])) for start, end in questions]
    if not any(echoes) and answer.text.count(" ") > SHORT_ANSWER_TERMS:
        return  # The usual case, settled without reading the answer.
    said = terms(answer.text)
    borrowed = [span for span, echo in zip(questions, echoes, strict=True) if echo.difference(said)]
    if borrowed or len(said) <= SHORT_ANSWER_TERMS:
        first, last = (borrowed or questions[-1:])[0][0], questions[-1][1]
        block.add(Excerpt.of(Slice(asked.source, asked.start + first, asked.start + last)))


def _add_around_match(block: Block, query: Query, passage: Excerpt) -> None:
    """The best passage is too long for the budget, so quote the part of it that matches best."""
    source, text, wanted = passage.source, passage.source.text, set(chain(*query.spellings))
    urls = [found.span() for found in _URL.finditer(text, passage.start, passage.end)]

    def matches(span: Span) -> int:
        piece = text[slice(*span)]
        return len(wanted.intersection(terms(piece) + stems(piece)))

    def cuts_a_url(span: Span) -> bool:
        return any(first <= edge < last for first, last in urls for edge in span)

    most = min(block.room, cost(passage.text))
    while (most := most * 9 // 10) >= 2 * UNITS_PER_TOKEN:
        pieces = split(text, (passage.start, passage.end), most)
        if whole := [span for span in pieces if not cuts_a_url(span)]:
            excerpt = Excerpt(source, *max(whole, key=matches), passage.day, passage.dated)
            if block.add(excerpt):
                return
