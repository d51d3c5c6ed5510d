"""Turn stated preferences into facts, and recorded mistakes into lessons, by rule."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import apsw

from quoth.types.records import NewRecord, Record
from quoth.types.settings import Settings
from quoth.types.validation import without_nulls

from ..db.access import Actor
from ..records import reads, writes
from ..records.drafts import Drafter
from ..statements.voices import is_in_role
from ..text.spelling import fold
from .statements import LONGEST_TEXT, find_lessons, find_statements

RULES = Actor("rules")
MISTAKE = "mistake"  # The tag of a record that lessons are drawn from.
MOST_FROM_ONE = 10
LONGEST_ROLE_PLAY = 20  # In the user's turns.

Finding = tuple[int, int, dict[str, Any]]
"""A sentence, and the fields of the record that it becomes."""


def has_findings(record: NewRecord | Record, settings: Settings) -> bool:
    applies = settings.mode == "private" and settings.capture != "manual"
    return applies and any(_findings(record))


def draw_from(db: apsw.Connection, record_ids: Iterable[str], settings: Settings) -> None:
    drafter, drafts = Drafter(RULES, settings), []
    for record_id in record_ids:
        source = reads.get(db, RULES, record_id)
        if MISTAKE not in source.tags and is_in_role(_latest_turns(db, source)):
            continue
        for finding in islice(_findings(source), MOST_FROM_ONE):
            drafts.append(drafter.draft(_record_of(source, finding), ""))
    writes.log_stored(db, RULES, writes.store_all(db, RULES, drafts))


def _latest_turns(db: apsw.Connection, source: Record) -> list[str]:
    """What the user said in the session up to this turn, latest first."""
    if not source.session_id:
        return []
    sql = f"""
        SELECT substr(v.text, 1, {LONGEST_TEXT}) FROM records s
        CROSS JOIN records r INDEXED BY records_by_session {reads.LATEST}
        WHERE s.id = ? AND (r.session_id, r.user_id, r.scope) = (s.session_id, s.user_id, s.scope)
            AND r.occurred_at <= s.occurred_at AND (r.occurred_at < s.occurred_at OR r.pk <= s.pk)
            AND r.role = 'user' AND r.status = 'active'
        ORDER BY r.occurred_at DESC, r.pk DESC LIMIT {LONGEST_ROLE_PLAY}"""
    return [row[0] for row in db.execute(sql, (source.id,))]


def _record_of(source: Record, finding: Finding) -> NewRecord:
    """Its text is the sentence itself. It has no session, so it is never taken for a turn."""
    start, end, fields = finding
    inherited = ("user_id", "agent_id", "workspace", "scope", "shared", "speaker", "occurred_at")
    return NewRecord.parse(
        {
            "text": source.text[start:end],
            "citations": [{"record_id": source.id, "start": start, "end": end}],
            "provenance": {"provider": "quoth", "tool": RULES.name},
            **without_nulls({name: getattr(source, name) for name in inherited}),
            **fields,
        }
    )


def _findings(record: NewRecord | Record) -> Iterator[Finding]:
    if record.kind not in ("message", "note"):
        return
    if MISTAKE in record.tags:
        yield from ((*span, {"kind": "lesson"}) for span in find_lessons(record.text))
    elif record.role == "user" and not record.shared:
        for said in find_statements(record.text):
            # Two people may speak in one user's memory, and one's diet is not the other's.
            subject = fold(record.speaker or "user").replace(" ", "_")[:80]
            fields = {"kind": "fact", "key": f"{subject}.{said.topic}"}
            yield said.start, said.end, fields | {"metadata": {"value": said.value}}
