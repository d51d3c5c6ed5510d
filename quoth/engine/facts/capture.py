"""Turn a user's sure statements into facts, and recorded mistakes into lessons, word for word.

A statement whose words leave no doubt becomes a fact inside its write. Each stays `undecided` until
its vector is stored, which brings the other facts, and a second opinion on those first ones.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any

import apsw
import numpy as np

from quoth.types.common import clock
from quoth.types.common.nulls import without_nulls
from quoth.types.common.validation import to_json
from quoth.types.records import NewRecord, Record, Stored
from quoth.types.settings import Settings

from ..db.access import Actor
from ..db.sql import NOW, Where, one_of, where
from ..erasure import tombstones
from ..records import reads, writes
from ..records.drafts import Draft, Drafter
from ..settings import store as settings_store
from ..statements import certainty, voices
from ..statements.classifier import read_sentence
from ..statements.sentences import LONGEST_TEXT
from ..statements.subjects import SINGLE, SUBJECTS
from ..text.passages import Span, split_sentences
from ..text.spelling import fold
from . import stances
from .successors import DRAWN, RULES_NAME

RULES = Actor(RULES_NAME)
MISTAKE = "mistake"  # The tag of a record that lessons are drawn from.
MOST_FROM_ONE = 10
LONGEST_ROLE_PLAY = 20  # In the user's turns.
DAY = 86_400 * clock.SECOND
# A chatty user's tastes would have no end. What is over the limit is still found as a message.
MOST_IN_A_MONTH, MOST_RULES_IN_A_MONTH = 8, 60

_LESSON = re.compile(r"(?i)(?:lesson(?: learned)?:|next time\b|from now on\b|in (?:the )?future\b)")
_IS_MISTAKE = f"EXISTS (SELECT 1 FROM json_each(v.tags) WHERE value = '{MISTAKE}')"
_STATEMENTS = "passages p CROSS JOIN statements s ON s.passage = p.pk"


def is_on(settings: Settings) -> bool:
    return settings.mode == "private" and settings.capture != "manual"


def draw_from(db: apsw.Connection, record_ids: Iterable[str], settings: Settings) -> None:
    """For records that have just been given their text."""
    if is_on(settings):
        records = one_of("r.id", record_ids)
        stored = _draw_lessons(db, records, settings) + draw_facts(db, records, settings)
        writes.log_stored(db, RULES, stored)


def settle(db: apsw.Connection, statements: Collection[int]) -> None:
    """For statements that have just been given their vector."""
    these = one_of("s.pk", statements) & where("s.undecided")
    rows: list[Any] = db.execute(
        f"""SELECT p.record, s.start, s.end, s.own, e.vector, m.name FROM statements s
        CROSS JOIN passages p ON p.pk = s.passage
        CROSS JOIN statement_vectors e ON e.statement = s.pk
        CROSS JOIN models m ON m.pk = e.model WHERE {these.sql}""",
        these.values,
    ).fetchall()
    if not rows:
        return
    db.execute(f"UPDATE statements AS s SET undecided = 0 WHERE {these.sql}", these.values)
    for record, start, end, own, vector, model in rows:
        at_statement = where("c.start = ? AND c.end = ?", start, end)
        for fact, text, *_ in untouched_facts(db, record, at_statement):
            reading = read_sentence(text, np.frombuffer(vector, "i1"), model)
            refile(db, fact, certainty.likely_subject(text, reading) if own else None)
    if is_on(settings := settings_store.load(db)):
        records = one_of("r.pk", {row[0] for row in rows})
        writes.log_stored(db, RULES, draw_facts(db, records, settings))
    _share_vectors(db, statements)


def _share_vectors(db: apsw.Connection, statements: Collection[int]) -> None:
    """A fact has its statement's words, so they need not be embedded again."""
    these = one_of("s.pk", statements)
    db.execute(
        f"""INSERT OR IGNORE INTO vectors (passage, model, vector)
        SELECT own.pk, e.model, e.vector FROM statements s
        CROSS JOIN statement_vectors e ON e.statement = s.pk
        CROSS JOIN passages p ON p.pk = s.passage
        CROSS JOIN citations c ON (c.source, c.start, c.end) = (p.record, s.start, s.end)
        CROSS JOIN records r ON r.pk = c.record CROSS JOIN passages own ON own.record = r.pk
        WHERE {these.sql} AND {DRAWN.format("r")} AND r.version = 1 AND r.status != 'erased'""",
        these.values,
    )


def untouched_facts(db: apsw.Connection, source: int, wanted: Where) -> list[Any]:
    """The pk, text and cited span of each that nobody has edited, judged or built on."""
    sql = f"""
        SELECT r.pk, v.text, c.start, c.end
        FROM citations c CROSS JOIN records r ON r.pk = c.record {reads.LATEST}
        WHERE c.source = ? AND r.kind = 'fact' AND {DRAWN.format("r")} AND r.version = 1
            AND r.status IN ('active', 'proposed') AND r.status_at IS NULL
            AND NOT EXISTS (SELECT 1 FROM links WHERE target = r.pk) AND {wanted.sql}"""
    return db.execute(sql, (source, *wanted.values)).fetchall()


def refile(db: apsw.Connection, fact: int, subject: str | None) -> None:
    """With no subject it is withdrawn. It gets no new version, which would pass for an edit."""
    if subject is None:
        db.execute("UPDATE records SET status = 'outdated' WHERE pk = ?", (fact,))
        return
    filed = _filing(db.execute("SELECT speaker FROM records WHERE pk = ?", (fact,)).get, subject)
    sql = """UPDATE versions SET metadata = json_patch(metadata, ?1)
        WHERE record = ?2 AND metadata != json_patch(metadata, ?1)"""
    db.execute(sql, (to_json(filed["metadata"]), fact))
    if db.changes():
        db.execute("UPDATE records SET key = ? WHERE pk = ?", (filed["key"], fact))


def draw_facts(db: apsw.Connection, records: Where, settings: Settings) -> list[Stored]:
    """It can be repeated: a sentence that has had a fact gets no other."""
    rows: list[Any] = db.execute(
        f"""
        SELECT r.id, s.pk, s.start, s.end, substr(v.text, s.start + 1, s.end - s.start),
            ifnull(e.lasting, s.lasting), e.vector, (SELECT name FROM models WHERE pk = e.model)
        FROM records r CROSS {reads.LATEST} CROSS JOIN {_STATEMENTS} AND p.record = r.pk
        LEFT JOIN statement_vectors e ON e.statement = s.pk
            AND e.model = (SELECT max(model) FROM statement_vectors WHERE statement = s.pk)
        WHERE {records.sql} AND s.own AND r.audience AND r.status IN ('active', 'proposed')
            AND NOT {_IS_MISTAKE} AND NOT EXISTS (
                SELECT 1 FROM citations c CROSS JOIN records f ON f.pk = c.record
                WHERE (c.source, c.version) = (r.pk, r.version) AND c.start < s.end
                    AND c.end > s.start AND f.status != 'outdated' AND {DRAWN.format("f")})
        ORDER BY r.occurred_at, r.pk, s.start
        """,
        records.values,
    ).fetchall()
    sure: dict[str, list[tuple[Span, str]]] = {}
    for record_id, pk, start, end, text, lasting, vector, model in rows:
        direction = vector and np.frombuffer(vector, np.int8)
        if certainty.may_be_sure(lasting, direction) and (
            subject := certainty.sure_subject(text, direction, model)
        ):
            sure.setdefault(record_id, []).append(((start, end), subject))
        if vector is None:
            db.execute("UPDATE statements SET undecided = 1 WHERE pk = ?", (pk,))
    drafter, stored = Drafter(RULES, settings), []
    for record_id, found in sure.items():
        source = reads.get(db, RULES, record_id)
        found.sort(key=lambda one: not stances.is_vital(one[1]))
        for span, subject in sorted(in_own_voice(db, source, found)[:MOST_FROM_ONE]):
            draft = drafter.draft(_record_of(source, span, _filing(source.speaker, subject)), "")
            if _is_news(db, draft, subject) and not _was_erased(db, drafter, source, span):
                stored.append(writes.store(db, RULES, draft))
    return stored


def _filing(speaker: str | None, subject: str) -> dict[str, Any]:
    # Two people may speak in one user's memory, and one's diet is not the other's.
    person = fold(speaker or "user").replace(" ", "_")[:80]
    key = f"{person}.{stances.KEYS[subject]}" if subject in stances.KEYS else None
    return {"kind": "fact", "key": key, "metadata": {stances.ABOUT: subject}}


def in_own_voice(
    db: apsw.Connection, source: Record, found: list[tuple[Span, str]]
) -> list[tuple[Span, str]]:
    """None during a role play, and no name that is told to an assistant with a part."""
    if voices.is_in_role(_latest_turns(db, source)):
        return []
    has_part = voices.casts_a_role(source.text[:LONGEST_TEXT])
    return [one for one in found if not (has_part and one[1] == "identity.name")]


def _latest_turns(db: apsw.Connection, source: Record) -> list[str]:
    """What the user said in the session up to this turn, latest first."""
    if not source.session_id:
        return []
    sql = f"""
        SELECT substr(v.text, 1, {voices.LONGEST_CUE}) FROM records s
        CROSS JOIN records r INDEXED BY records_by_session {reads.LATEST}
        WHERE s.id = ? AND (r.session_id, r.user_id, r.scope) = (s.session_id, s.user_id, s.scope)
            AND r.occurred_at <= s.occurred_at AND (r.occurred_at < s.occurred_at OR r.pk <= s.pk)
            AND r.role = 'user' AND r.kind = s.kind AND r.status = 'active'
        ORDER BY r.occurred_at DESC, r.pk DESC LIMIT {LONGEST_ROLE_PLAY}"""
    return [row[0] for row in db.execute(sql, (source.id,))]


def _is_news(db: apsw.Connection, draft: Draft, subject: str) -> bool:
    """Not a repeat of the day's last word on the subject, nor one too many for the month."""
    fact, said = draft.record, clock.to_micros(draft.occurred_at)
    alike = where(
        f"""r.user_id = ? AND r.kind = 'fact' AND r.occurred_at BETWEEN ? AND ?
        AND (r.scope, r.agent_id, r.workspace, r.speaker, v.metadata ->> '{stances.ABOUT}')
            IS (?, ?, ?, ?, ?)""",
        *(draft.user_id, said - 30 * DAY, said),
        *(fact.scope, fact.agent_id, fact.workspace, fact.speaker, subject),
    )
    rows: list[Any] = db.execute(
        f"""SELECT v.text, r.occurred_at FROM records r INDEXED BY records_distilled_by_user
        {reads.LATEST} WHERE r.kind IN ('fact', 'summary', 'lesson') AND {alike.sql}
            AND r.status IN ('active', 'proposed') AND NOT EXISTS (
                SELECT 1 FROM ancestors a CROSS JOIN records s ON s.pk = a.ancestor
                WHERE a.record = r.pk AND (s.status != 'active' OR s.expires_at < {NOW}))
        ORDER BY r.occurred_at DESC, r.pk DESC LIMIT {MOST_RULES_IN_A_MONTH}""",
        alike.values,
    ).fetchall()
    new, changes = stances.stance_of(fact.text, subject), False
    for text, time in rows:
        if text == fact.text and not changes and said - time < DAY:
            return False
        changes |= stances.follows(stances.stance_of(text, subject), new)
    most = MOST_RULES_IN_A_MONTH if subject.startswith("instruction") else MOST_IN_A_MONTH
    is_unlimited = stances.is_vital(subject) or SUBJECTS.index(subject) in SINGLE
    return len(rows) < most or changes or is_unlimited


def _was_erased(db: apsw.Connection, drafter: Drafter, source: Record, span: Span) -> bool:
    """Format 1 made a fact of the whole sentence, of which this may be a clause."""
    start, end = span
    around = (one for one in split_sentences(source.text[: end + 400]) if one[0] <= start < one[1])
    if (whole := next(around, span)) == span:
        return False  # Storing it asks the same of its own words.
    draft = drafter.draft(_record_of(source, whole, {"kind": "fact"}), "")
    return tombstones.resend_of(db, RULES, draft) is not None


def _draw_lessons(db: apsw.Connection, records: Where, settings: Settings) -> list[Stored]:
    """The sentences of a recorded mistake that say what to do another time."""
    sql = f"""SELECT r.id FROM records r CROSS {reads.LATEST} WHERE {records.sql}
        AND r.kind IN ('message', 'note') AND {_IS_MISTAKE} AND length(v.text) <= {LONGEST_TEXT}
        ORDER BY r.pk"""
    drafter, drafts = Drafter(RULES, settings), []
    for record_id in [row[0] for row in db.execute(sql, records.values)]:
        source = reads.get(db, RULES, record_id)
        spans = [span for span in split_sentences(source.text) if _LESSON.match(source.text, *span)]
        for span in spans[:MOST_FROM_ONE]:
            drafts.append(drafter.draft(_record_of(source, span, {"kind": "lesson"}), ""))
    return writes.store_all(db, RULES, drafts)


def _record_of(source: Record, span: Span, fields: dict[str, Any]) -> NewRecord:
    """Its text is the sentence itself. It has no session, so it is never taken for a turn."""
    start, end = span
    inherited = ("user_id", "agent_id", "workspace", "scope", "shared", "speaker", "occurred_at")
    return NewRecord.parse(
        {
            "text": source.text[start:end],
            "citations": [{"record_id": source.id, "start": start, "end": end}],
            "provenance": {"provider": "quoth", "tool": RULES.name},
            **without_nulls({name: getattr(source, name) for name in inherited} | fields),
        }
    )
