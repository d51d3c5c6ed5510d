"""The to-dos that were handed to a brief's reader. They lead it, each followed by its evidence."""

import json
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import apsw

from quoth.types.handovers import EVIDENCE, FOR, MOST_EVIDENCE
from quoth.types.recall import BriefItem, Section

from ..db.sql import Where
from ..text.passages import split_passages
from ..text.periods import write_day
from ..text.terms import terms
from . import points
from .context.block import Block, Excerpt, attribution
from .context.markers import label
from .slices import QuotedRecord, Slice, read_records

SHARE = 0.6  # Of the budget. The to-dos themselves may take more.
LONGEST_WHOLE = 1200  # Characters. Of a longer to-do the opening is quoted.
SEARCHED = 20_000  # Characters of each piece of evidence.
MOST_ADDRESSEES = 3


class Handed(NamedTuple):
    todo: QuotedRecord
    evidence: list[QuotedRecord]


def with_evidence(db: apsw.Connection, permitted: Where, todos: list[QuotedRecord]) -> list[Handed]:
    """Evidence is read under the reader's permit, whatever the sender could see."""
    sql = f"SELECT target FROM links WHERE record = ? AND type = '{EVIDENCE}' LIMIT {MOST_EVIDENCE}"
    handed = []
    for todo in todos:
        cited = read_records(db, permitted, [row[0] for row in db.execute(sql, (todo.pk,))])
        handed.append(Handed(todo, sorted(cited.values(), key=lambda one: (one.time, one.pk))))
    return handed


def lead(block: Block, handed: list[Handed]) -> list[BriefItem]:
    """All the to-dos go in before any evidence, though each is written beside its own."""
    spare = int((1 - SHARE) * block.room)
    taken: dict[int, BriefItem] = {}
    places = dict(zip((todo.pk for todo, _ in handed), count(1, MOST_EVIDENCE + 1), strict=False))

    def add(found: Slice, section: Section, title: str, place: int, spare: int) -> bool:
        source, start, end = found
        title += f" ({write_day(source.occurred_at.date())})"
        # A file's path would stand in place of the title, and says as much.
        excerpt = Excerpt.of(Slice(replace(source, label=title, lead=place), start, end))
        if added := source.pk not in taken and block.add(excerpt, spare):
            taken[source.pk] = BriefItem(section, source.id, source.occurred_at)
        return added

    shown = []
    for one in handed:
        todo = one.todo
        title = f"to-do {todo.id}" + (f" from {label(todo.speaker)}" if todo.speaker else "")
        tries = [todo.whole()] if len(todo.text) <= LONGEST_WHOLE else []
        tries.append(Slice(todo, *points.opening_of(todo.text)))
        if any(add(found, "handovers", title, places[todo.pk], 0) for found in tries):
            shown.append(one)
    for todo, evidence in shown:
        for place, source in enumerate(evidence, places[todo.pk] + 1):
            add(
                _bearing_on(todo, source),
                "evidence",
                f"evidence, {attribution(source)}",
                place,
                spare,
            )
    return list(taken.values())


def addressees(todo: QuotedRecord) -> str:
    """For the brief of any other agent."""
    names = [label(tag.removeprefix(FOR)) for tag in json.loads(todo.tags) if tag.startswith(FOR)]
    return f" for {', '.join(names[:MOST_ADDRESSEES])}" if names else ""


def _bearing_on(todo: QuotedRecord, source: QuotedRecord) -> Slice:
    """The passage with the most of the to-do's words."""
    wanted = set(terms(todo.text[:LONGEST_WHOLE]))
    passages = [Slice(source, *span) for span in split_passages(source.text[:SEARCHED])]
    return max(
        passages,
        key=lambda one: len(wanted.intersection(terms(one.text))),
        default=Slice(source, 0, 0),
    )
