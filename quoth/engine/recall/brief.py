"""A brief for the start of a session: where the work stands, by kind and recency."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, Unpack

import apsw

from quoth.types import keywords
from quoth.types.recall import Brief, BriefItem, BriefQuery, Question, Section

from ..db import access
from ..db.filters import has_tags
from ..db.sql import Where, either, negated, one_of, where
from ..facts import profile, successors
from ..facts.capture import MISTAKE
from ..records import reads
from ..records.workspaces import GLOBAL, HOME
from ..text.passages import split_passages
from ..text.tokens import count_tokens
from .context.block import Block, Excerpt
from .methods import RecallMethods
from .slices import QuotedRecord, Slice, read_records

TODO, DONE = "todo", "done"  # Tags.
MOST_OF_A_SECTION = 30
SHARES: dict[Section, float] = {
    "topic": 4,
    "todos": 2.5,
    "lessons": 1.5,
    "decisions": 2,
    "facts": 1.5,
    "recent": 2.5,
}
_MEANT_FOR_ALL = where(
    f"(SELECT metadata ->> '{GLOBAL}' FROM versions WHERE record = r.pk AND version = r.version)"
)

Quote = tuple[str, str]  # A record's id, and some of its text.


class BriefMethods(RecallMethods):
    def resume(self, /, **options: Unpack[keywords.BriefQuery]) -> Brief:
        """To-dos, lessons, decisions, facts and recent work."""
        query = BriefQuery.parse(options)
        asked = query.model_dump(exclude={"topic"}, exclude_none=True)
        # Other workspaces' to-dos would read as this session's own.
        workspace = query.workspace or HOME
        question = Question.parse(
            {**asked, "query": query.topic or "brief", "workspace": workspace}
        )
        permitted = access.permit_recall(self.actor, question).of_user()
        on_topic = self._on_topic(question) if query.topic else []
        with self._database.query() as db:
            known = _facts(db, permitted)
            found = {"topic": _read(db, permitted, on_topic)}
            found["facts"] = [line.fact.whole() for line in known.values()]
            for section, condition in _conditions(permitted, workspace).items():
                found[section] = _newest(db, permitted, condition, workspace)
            open_todos = reads.count(db, permitted & _is_open_todo())
        found["lessons"] = _told_once(found["lessons"])
        block = Block(query.token_budget, name_users=False)
        later = {pk: known[n].fact for pk, (_, n) in known.items() if n and n in known}
        items = _pack(block, found, later)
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
    rules = {pk for p in places if p.subject == "instruction.code" for pk in (p.pk, p.later)}
    places = sorted(places, key=lambda place: place.pk not in rules)[: 2 * MOST_OF_A_SECTION]
    found = profile.current(db, permitted, places, datetime.now(UTC))
    return {fact.pk: profile.Line(fact, place.later) for place, fact in found}


def _is_open_todo() -> Where:
    return where("r.kind = 'note'") & has_tags([TODO]) & negated(has_tags([DONE]))


def _conditions(permitted: Where, workspace: str) -> dict[Section, Where]:
    mistake = where("r.kind = 'note'") & has_tags([MISTAKE])
    lesson = where("r.kind = 'lesson'") & successors.is_current(permitted)
    talk = where("r.kind IN ('message', 'summary') AND r.role IN ('user', 'assistant')")
    if workspace != HOME:  # An application's chats have no workspace, and are not work on this one.
        talk &= either([where("r.workspace = ?", workspace), _MEANT_FOR_ALL])
    plain_note = where("r.kind = 'note'") & negated(has_tags([TODO, DONE, MISTAKE]))
    return {
        "todos": _is_open_todo(),
        "lessons": either([lesson, mistake]),
        "decisions": where("r.kind = 'decision'"),
        "recent": either([talk, plain_note]),
    }


def _newest(db: apsw.Connection, permitted: Where, condition: Where, workspace: str) -> list[Slice]:
    """The opening of each. The workspace's own come first, so global memory cannot bury them."""
    pks: list[int] = []
    for place in (workspace, None):
        wanted = where("r.workspace IS ?", place) & permitted & condition
        sql = f"""SELECT pk FROM records r WHERE {wanted.sql}
            ORDER BY r.occurred_at DESC, r.pk DESC LIMIT ?"""
        pks += [row[0] for row in db.execute(sql, (*wanted.values, MOST_OF_A_SECTION - len(pks)))]
    read = read_records(db, Where(), pks)
    return [Slice(read[pk], *_opening(read[pk].text)) for pk in pks]


def _opening(text: str) -> tuple[int, int]:
    return next(iter(split_passages(text[:2000])), (0, 0))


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
    sections = [section for section in SHARES if found[section]]
    room = block.room / (sum(SHARES[section] for section in sections) or 1)
    todos = {todo.source.pk for todo in found["todos"]}
    taken: dict[int, BriefItem] = {}
    said: set[str] = set()
    for is_first_round in (True, False):
        for section in sections:
            spare = max(0, int(block.room - room * SHARES[section])) if is_first_round else 0
            for source, start, end in found[section]:
                text, is_todo = source.text[start:end], source.pk in todos
                if source.pk in taken or (text in said and not is_todo):
                    continue
                if (after := later.get(source.pk)) and after.text not in said:
                    continue
                if block.add(Excerpt.of(Slice(_labelled(source, is_todo), start, end)), spare):
                    under = "todos" if is_todo else section
                    taken[source.pk] = BriefItem(under, source.id, source.occurred_at)
                    said.add(text)
                    if after:
                        block.mark_earlier(source, after)
                elif is_first_round:
                    break
    return sorted(taken.values(), key=lambda item: sections.index(item.section))


def _told_once(lessons: list[Slice]) -> list[Slice]:
    """A mistake that holds its lesson is the better quote, as it gives the cause too."""
    mistakes = [found.text for found in lessons if found.source.kind == "note"]
    return [
        found
        for found in lessons
        if found.source.kind == "note" or not any(found.source.text in text for text in mistakes)
    ]


def _labelled(source: QuotedRecord, is_todo: bool) -> QuotedRecord:
    """The block names an excerpt by its kind, and an agent needs a to-do's id to close it."""
    if is_todo:
        return replace(source, label=f"to-do {source.id}")
    marks = (tag for tag in json.loads(source.tags) if tag in (DONE, MISTAKE))
    return replace(source, label=next(marks, None)) if source.kind == "note" else source
