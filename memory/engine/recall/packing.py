"""Choose what goes into the context: the most value for each token of the budget."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..text.passages import Span, split, split_sentences
from ..text.terms import query_terms, terms
from ..text.tokens import UNITS_PER_TOKEN, cost
from .arrays import Floats, Ints
from .block import Block, Excerpt
from .query import Query
from .ranker import Ranking
from .sources import Slice
from .view import View

LINE_OVERHEAD = 8 * UNITS_PER_TOKEN  # A number, a speaker, and a share of a heading.
HITS_WITH_QUESTIONS = 5
SHORT_ANSWER_TERMS = 12
SAME_SESSION_DISCOUNT = 0.7  # In a tally, for each better passage from the same session.
RETELLINGS_AMONG = 20
RETELLING_COSINE = 0.85
RETELLING_OVERLAP = 0.5


@dataclass(frozen=True, slots=True)
class Pick:
    position: int
    passage: int
    day: int
    dated: bool
    question: int | None
    """The passage that asked what this one answers, where that helps to read it."""


def plan(view: View, query: Query, ranking: Ranking, token_budget: int) -> list[Pick]:
    """The passages worth reading from the file, in the order to try them."""
    positions = ranking.positions
    costs = view.take("cost", positions).astype(np.int64) + LINE_OVERHEAD
    # Totals are log-odds, so this is the log of a passage's likelihood for each token.
    value = ranking.totals - np.log(costs)
    if query.wants_all:
        value = value - SAME_SESSION_DISCOUNT * _earlier_in_group(view.session[positions])
    value[0] = np.inf  # The best hit always goes in.
    order = np.argsort(-value, kind="stable")
    affordable = costs[order].cumsum().searchsorted(token_budget * UNITS_PER_TOKEN)
    order = order[: affordable + 3]
    chosen = positions[order]
    questions = _questions(view, positions[:HITS_WITH_QUESTIONS])
    columns = [view.take(name, chosen).tolist() for name in ("passage", "day", "dated")]
    return [
        Pick(position, passage, day, dated, questions.get(position))
        for position, passage, day, dated in zip(chosen.tolist(), *columns, strict=True)
    ]


def pack(
    block: Block, view: View, query: Query, picks: list[Pick], slices: Mapping[int, Slice]
) -> None:
    added: list[tuple[Pick, Excerpt]] = []
    for pick in picks:
        if pick.passage not in slices:
            continue
        excerpt = Excerpt(*slices[pick.passage], pick.day, pick.dated)
        if not block.add(excerpt):
            if not block:
                _add_around_match(block, query, pick, slices[pick.passage])
            continue
        added.append((pick, excerpt))
        if pick.question in slices:
            _add_question(block, query, excerpt, slices[pick.question])
        if query.wants_all and len(added) <= RETELLINGS_AMONG:
            _mark_retelling(block, view, added)


def _earlier_in_group(groups: Ints) -> Floats:
    seen: dict[int, int] = {}
    counts = []
    for group in groups.tolist():
        counts.append(seen.get(group, 0))
        seen[group] = counts[-1] + 1
    return np.array(counts, dtype=np.float64)


def _questions(view: View, positions: Ints) -> dict[int, int]:
    """For each position that follows someone else's question, that question's passage."""
    pairs = np.stack([np.maximum(positions - 1, 0), positions])
    role, speaker, session = (
        view.take("role", pairs),
        view.take("speaker", pairs),
        view.session[pairs],
    )
    replies = view.take("asks", pairs[0]) & (session[0] == session[1])
    replies &= (role[0] != role[1]) | (speaker[0] != speaker[1])
    asked = view.take("passage", pairs[0][replies])
    return dict(zip(positions[replies].tolist(), asked.tolist(), strict=True))


def _add_question(block: Block, query: Query, answer: Excerpt, asked: Slice) -> None:
    """Only the question itself, and only if the answer is terse or leans on the question's words."""
    source, start, end = asked
    text = source.text[start:end]
    questions = [span for span in split_sentences(text) if text[span[1] - 1] in "?\uff1f"]
    if not questions:
        return
    first, last = questions[-1]
    said = terms(answer.source.text[answer.start : answer.end])
    borrowed = set(query.terms).intersection(terms(text[first:last])).difference(said)
    if borrowed or len(said) <= SHORT_ANSWER_TERMS:
        day = source.occurred_at.toordinal()
        block.add(Excerpt(source, start + first, start + last, day, dated=True))


def _add_around_match(block: Block, query: Query, pick: Pick, passage: Slice) -> None:
    """The best passage is too long for the budget, so quote the part of it that matches best."""
    source, start, end = passage
    wanted = set(query.terms)

    def matches(span: Span) -> int:
        return len(wanted.intersection(terms(source.text[span[0] : span[1]])))

    most = min(block.room, cost(source.text[start:end]))
    while (most := most * 4 // 5) >= 2 * UNITS_PER_TOKEN:
        span = max(split(source.text, (start, end), most), key=matches)
        if block.add(Excerpt(source, *span, pick.day, pick.dated)):
            return


def _mark_retelling(block: Block, view: View, added: list[tuple[Pick, Excerpt]]) -> None:
    """Note when the newest addition says much the same as an excerpt from another session."""
    positions = np.array([pick.position for pick, _ in added])
    vectors = view.vectors(positions)
    cosines, sessions = vectors[:-1] @ vectors[-1], view.session[positions]
    newest = added[-1][1]
    for (_, other), cosine, session in zip(added, cosines.tolist(), sessions, strict=False):
        if session != sessions[-1] and _say_the_same(newest, other, cosine):
            earlier, later = sorted((newest, other), key=lambda e: (e.source.time, e.source.pk))
            block.mark_retelling(later, earlier)
            return


def _say_the_same(one: Excerpt, other: Excerpt, cosine: float) -> bool:
    if cosine:
        return cosine >= RETELLING_COSINE
    words = [set(query_terms(e.source.text[e.start : e.end])) for e in (one, other)]
    return len(words[0] & words[1]) > RETELLING_OVERLAP * len(words[0] | words[1])
