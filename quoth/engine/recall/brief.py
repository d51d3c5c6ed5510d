"""A brief for the start of a session: what a colleague would want to know on arriving."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, Unpack

import apsw

from quoth.types import keywords
from quoth.types.handovers import DONE, TODO, address
from quoth.types.recall import Brief, BriefItem, BriefQuery, Question, Section

from ..db import access
from ..db.filters import has_tags
from ..db.sql import Where, either, negated, one_of, where
from ..facts import profile, successors
from ..facts.capture import MISTAKE
from ..records import reads
from ..records.workspaces import GLOBAL, HOME
from ..text.tokens import count_tokens
from . import handovers, points
from .context.block import Block, Excerpt
from .methods import RecallMethods
from .slices import QuotedRecord, Slice, read_records

CODING_RULE = "instruction.code"
MOST_OF_A_SECTION = 30
TURNS_READ = {"user": 600, "assistant": 200}  # A rule may be old, and prompts are short.
SHARES: dict[Section, float] = {
    "topic": 4,
    "todos": 2.5,
    "lessons": 1.5,
    "decisions": 2,
    "facts": 2.5,
    "loose_ends": 2,
    "recent": 2.5,
}
_MEANT_FOR_ALL = (
    f"(SELECT metadata ->> '{GLOBAL}' FROM versions WHERE record = s.pk AND version = s.version)"
)
# Any program that names no user shares the unnamed one, so its chats need not be the developer's.
_STRANGERS_TURN = f"""s.kind = 'message' AND s.session_id != '' AND s.workspace IS NULL
    AND s.user_id = '{access.UNNAMED}' AND {_MEANT_FOR_ALL} IS NULL"""
_NOT_FROM_STRANGERS = where(
    f"""r.workspace IS NOT NULL OR NOT EXISTS (
        SELECT 1 FROM ancestors a CROSS JOIN records s ON s.pk = a.ancestor
        WHERE a.record = r.pk AND {_STRANGERS_TURN}
        UNION ALL SELECT 1 FROM records s WHERE s.pk = r.pk AND {_STRANGERS_TURN})"""
)
_GLOBAL_ON_PURPOSE = where(f"(SELECT {_MEANT_FOR_ALL} FROM records s WHERE s.pk = r.pk)")

Quote = tuple[str, str]  # A record's id, and some of its text.


class BriefMethods(RecallMethods):
    def resume(self, /, **options: Unpack[keywords.BriefQuery]) -> Brief:
        """To-dos, lessons, decisions, rules and facts, and what recent work concluded."""
        query = BriefQuery.parse(options)
        asked = query.model_dump(exclude={"topic", "for_agent"}, exclude_none=True)
        # Other workspaces' to-dos would read as this session's own.
        workspace = query.workspace or HOME
        question = Question.parse(
            {**asked, "query": query.topic or "brief", "workspace": workspace}
        )
        permit = access.permit_recall(self.actor, question)
        permitted = readable = permit.of_user()
        if workspace != HOME:
            permitted = readable & _NOT_FROM_STRANGERS
        on_topic = self._on_topic(question) if query.topic else []
        with self._database.query() as db:
            known = _facts(db, permitted)
            found = {"topic": _read(db, permitted, on_topic)}
            for section, condition in _conditions(permitted).items():
                found[section] = _newest(db, permitted, condition, workspace)
            open_todos = reads.count(db, permitted & _is_open_todo())
            handed = []
            if agent := query.for_agent or query.agent_id:
                theirs = permitted & _is_open_todo() & has_tags([address(agent)])
                todos = _latest(db, theirs, workspace, MOST_OF_A_SECTION)
                handed = handovers.with_evidence(db, readable, todos)
            turns = _turns(db, readable, workspace)
            withdrawn = _withdrawn(db, permitted, turns)
        said = points.pick(turns, withdrawn)
        found["facts"] = _with_rules([line.fact for line in known.values()], said.pop("facts"))
        found["lessons"] = _told_once(found["lessons"])
        for section, quotes in said.items():
            found[section] = [*found.get(section, ()), *quotes][: 2 * MOST_OF_A_SECTION]
        block = Block(query.token_budget, name_users=False, reader=permit.user_id)
        later = {pk: known[n].fact for pk, (_, n) in known.items() if n and n in known}
        items = handovers.lead(block, handed)
        given = {item.record_id for item in items}
        found = {s: [f for f in some if f.source.id not in given] for s, some in found.items()}
        items += _pack(block, found, later)
        context, citations = block.write()
        status: Literal["ok", "empty"] = "ok" if items else "empty"
        return Brief(status, context, count_tokens(context), citations, items, open_todos)

    def _on_topic(self, question: Question) -> list[Quote]:
        recall = self._recaller.recall(self.actor, question.model_copy(update={"context": False}))
        facts = [(f.record_id, f.text) for f in recall.facts if f.status == "current"]
        return [(h.record_id, h.text) for h in recall.hits if not h.replaced_by] + facts


def _facts(db: apsw.Connection, permitted: Where) -> dict[int, profile.Line]:
    """The profile, but with coding rules first, as a brief is mostly read by a coding agent."""
    places, _ = profile.arrange(db, permitted)
    rules = {pk for p in places if p.subject == CODING_RULE for pk in (p.pk, p.later)}
    places = sorted(places, key=lambda place: place.pk not in rules)[: 2 * MOST_OF_A_SECTION]
    found = profile.current(db, permitted, places, datetime.now(UTC))
    return {fact.pk: profile.Line(fact, place.later) for place, fact in found}


def _with_rules(facts: list[QuotedRecord], rules: list[Slice]) -> list[Slice]:
    """Rules that were said in chats and made no fact go after the coding rules that did."""
    wishes = {fact.pk for fact in facts if fact.is_drawn and "instruction" in (fact.about or "")}
    facts = [fact for fact in facts if not (fact.pk in wishes and points.is_one_off(fact.text))]
    first = [fact for fact in facts if fact.about == CODING_RULE]
    rest = [fact for fact in facts if fact.about != CODING_RULE]
    return [*(fact.whole() for fact in first), *rules, *(fact.whole() for fact in rest)]


def _is_open_todo() -> Where:
    return where("r.kind = 'note'") & has_tags([TODO]) & negated(has_tags([DONE]))


def _conditions(permitted: Where) -> dict[Section, Where]:
    mistake = where("r.kind = 'note'") & has_tags([MISTAKE])
    lesson = where("r.kind = 'lesson'") & successors.is_current(permitted)
    plain_note = where("r.kind = 'note'") & negated(has_tags([TODO, DONE, MISTAKE]))
    return {
        "todos": _is_open_todo(),
        "lessons": either([lesson, mistake]),
        "decisions": where("r.kind = 'decision'"),
        "recent": plain_note,
    }


def _newest(db: apsw.Connection, permitted: Where, condition: Where, workspace: str) -> list[Slice]:
    """The opening of each."""
    found = _latest(db, permitted & condition, workspace, MOST_OF_A_SECTION)
    return [Slice(record, *points.opening_of(record.text)) for record in found]


def _turns(db: apsw.Connection, permitted: Where, workspace: str) -> list[QuotedRecord]:
    """Latest first."""
    talk = permitted & where("r.kind IN ('message', 'summary')")
    if workspace != HOME:  # An application's chats have no workspace, and are not work on this one.
        talk &= either([where("r.workspace = ?", workspace), _GLOBAL_ON_PURPOSE])
    found = [
        turn
        for role, most in TURNS_READ.items()
        for turn in _latest(db, talk & where("r.role = ?", role), workspace, most)
    ]
    return sorted(found, key=lambda turn: (turn.time, turn.pk), reverse=True)


def _withdrawn(
    db: apsw.Connection, permitted: Where, turns: list[QuotedRecord]
) -> list[tuple[int, int, int]]:
    """The turn and the span behind each fact that was revoked, replaced or not approved."""
    gone = (
        where("r.status NOT IN ('active', 'outdated')"),
        negated(successors.is_current(permitted)),
    )
    wanted = (
        one_of("c.source", [turn.pk for turn in turns]) & where("r.kind = 'fact'") & either(gone)
    )
    sql = f"""SELECT c.source, c.start, c.end FROM citations c
        CROSS JOIN records r ON r.pk = c.record WHERE {wanted.sql}"""
    return [(turn, start, end) for turn, start, end in db.execute(sql, wanted.values)]


def _latest(db: apsw.Connection, wanted: Where, workspace: str, most: int) -> list[QuotedRecord]:
    """The workspace's own come first, so global memory cannot bury them."""
    pks: list[int] = []
    for place in (workspace, None):
        here = where("r.workspace IS ?", place) & wanted
        sql = f"""SELECT pk FROM records r WHERE {here.sql}
            ORDER BY r.occurred_at DESC, r.pk DESC LIMIT ?"""
        pks += [row[0] for row in db.execute(sql, (*here.values, most - len(pks)))]
    read = read_records(db, Where(), pks)
    return [read[pk] for pk in pks]


def _read(db: apsw.Connection, permitted: Where, quotes: list[Quote]) -> list[Slice]:
    """Each where its record has it now. One that has been hidden or edited away is left out."""
    named = one_of("id", [record_id for record_id, _ in quotes])
    pks = [row[0] for row in db.execute(f"SELECT pk FROM records WHERE {named.sql}", named.values)]
    read = {source.id: source for source in read_records(db, permitted, pks).values()}
    return [
        Slice(source, start, start + len(text))
        for record_id, text in quotes
        if (source := read.get(record_id)) and (start := source.text.find(text)) >= 0
    ]


def _pack(
    block: Block, found: dict[str, list[Slice]], later: dict[int, QuotedRecord]
) -> list[BriefItem]:
    """Each section fills its share of the room. What they leave is then offered in turn.

    A fact that has a `later` one goes in only after that.
    """
    sections = [section for section in SHARES if found.get(section)]
    room = block.room / (sum(SHARES[section] for section in sections) or 1)
    todos = {todo.source.pk for todo in found["todos"]}
    drawn = {fact.source.pk: fact.source for fact in found["facts"] if fact.source.is_drawn}
    taken: dict[int, BriefItem] = {}
    said: set[str] = set()
    for is_first_round in (True, False):
        for section in sections:
            spare = max(0, int(block.room - room * SHARES[section])) if is_first_round else 0
            for source, start, end in found[section]:
                text, is_todo = source.text[start:end], source.pk in todos
                is_turn = source.kind == "message"  # Several of its sentences may be wanted.
                if (source.pk in taken and not is_turn) or (text in said and not is_todo):
                    continue
                if section != "topic" and any(_is_fact(source, text, f) for f in drawn.values()):
                    continue
                if (after := later.get(source.pk)) and after.text not in said:
                    continue
                if block.add(Excerpt.of(Slice(_labelled(source, is_todo), start, end)), spare):
                    under = "todos" if is_todo else section
                    taken.setdefault(source.pk, BriefItem(under, source.id, source.occurred_at))
                    said.add(text)
                    if after:
                        block.mark_earlier(source, after)
                elif is_first_round:
                    break
    return sorted(taken.values(), key=lambda item: sections.index(item.section))


def _is_fact(turn: QuotedRecord, text: str, fact: QuotedRecord) -> bool:
    """A sentence that became a fact is given as that, which knows what has followed it."""
    return fact.drawn_from == turn.pk and fact.text in text


def _told_once(lessons: list[Slice]) -> list[Slice]:
    """A mistake that holds its lesson is the better quote, as it gives the cause too."""
    mistakes = [found.text for found in lessons if found.source.kind == "note"]
    return [
        found
        for found in lessons
        if found.source.kind == "note" or not any(found.source.text in text for text in mistakes)
    ]


def _labelled(source: QuotedRecord, is_todo: bool) -> QuotedRecord:
    """The block names an excerpt by its kind, and an agent needs a to-do's id to close it.

    Without their sessions, a day's excerpts share one short heading.
    """
    source = replace(source, session_id="")
    if is_todo:
        return replace(source, label=f"to-do {source.id}{handovers.addressees(source)}")
    marks = (tag for tag in json.loads(source.tags) if tag in (DONE, MISTAKE))
    return replace(source, label=next(marks, None)) if source.kind == "note" else source
