"""Which embedding models a file uses, the jobs that they need, and the vectors that they make.

Vectors carry their model, and a recall uses one model only. After a change of model the old one
keeps serving until every passage has a vector from the new one.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import apsw

from quoth.types.records import DOCUMENT_KINDS

from ..db.sql import Where, last_number, one_of
from ..jobs import store as jobs
from ..records.drafts import LONGEST_TITLE
from ..records.reads import LATEST
from ..statements import store as statements
from ..text.languages import is_english
from .embedders import DEFAULT_MODEL

EMBED = "embed"
PASSAGES_PER_JOB = 64

_HAS_VECTOR = "EXISTS (SELECT 1 FROM vectors e WHERE e.passage = p.pk AND e.model = ?)"


@dataclass(frozen=True, slots=True)
class Model:
    pk: int
    name: str


def models(db: apsw.Connection) -> list[Model]:
    """The first is complete and serves recall. The last is the one that is wanted."""
    return [Model(*row) for row in db.execute("SELECT pk, name FROM models ORDER BY pk")]


def switch_model(db: apsw.Connection, name: str) -> None:
    current = models(db)
    if current and current[-1].name == name:
        return
    for abandoned in current[1:]:
        _drop(db, abandoned)
    if not current or current[0].name != name:
        db.execute("INSERT INTO models (name) VALUES (?)", (name,))
        _queue(db, name, after=0, priority=jobs.BACKGROUND)
        _promote_when_complete(db)


@contextmanager
def embedding_new_passages(db: apsw.Connection, priority: int = jobs.URGENT) -> Iterator[None]:
    """Queue jobs for the passages that the block adds, in the same transaction."""
    last = last_number(db, "passages")
    yield
    for model in models(db):
        _queue(db, model.name, after=last, priority=priority)


def queue_statements(db: apsw.Connection, records: list[int]) -> None:
    """For statements that were found after their passages had been embedded."""
    of_these = one_of("record", records)
    sql = f"""SELECT pk FROM passages p WHERE {of_these.sql} AND EXISTS (
        SELECT 1 FROM statements s WHERE passage = p.pk AND NOT EXISTS (
            SELECT 1 FROM statement_vectors WHERE statement = s.pk AND model = ?)) ORDER BY pk"""
    for model in models(db):
        pks = [row[0] for row in db.execute(sql, (*of_these.values, model.pk))]
        _queue_these(db, model.name, pks, jobs.BACKGROUND)


def texts_to_embed(db: apsw.Connection, lease: jobs.Lease) -> dict[int, str]:
    """What a job's passages say, by pk, and their statements, by the negative of theirs.

    Any that were edited or erased since are left out, as are those that have their vector.
    """
    model, span = lease.model or "", (lease.payload["first"], lease.payload["last"])
    rows: list[Any] = db.execute(
        f"""
        SELECT p.pk, p.record, p.start, p.end
        FROM passages p JOIN records r ON r.pk = p.record
        WHERE p.pk BETWEEN ? AND ? AND r.status != 'erased' AND NOT {_HAS_VECTOR}
        """,
        (*span, db.execute("SELECT pk FROM models WHERE name = ?", (model,)).get),
    ).fetchall()
    stated = statements.unembedded(db, model, *span)
    wanted = one_of("r.pk", {row[1] for row in rows + stated})
    sql = f"""SELECT r.pk, v.text, ifnull(r.speaker, iif(
            r.kind IN {DOCUMENT_KINDS}, substr(v.metadata ->> 'title', -{LONGEST_TITLE}), NULL))
        FROM records r {LATEST} WHERE {wanted.sql}"""
    texts = {row[0]: row[1:] for row in db.execute(sql, wanted.values)}
    said = ((pk, *texts[record], start, end) for pk, record, start, end in rows)
    passages = {pk: (f"{by}: " if by else "") + text[a:b] for pk, text, by, a, b in said}
    sentences = {-pk: texts[record][0][start:end] for pk, record, start, end in stated}
    if model == DEFAULT_MODEL:  # It could not tell what they are about.
        sentences = {key: text for key, text in sentences.items() if is_english(text)}
    return passages | sentences


def save(
    db: apsw.Connection, lease: jobs.Lease, texts: Mapping[int, str], vectors: Mapping[int, bytes]
) -> None:
    """An edit gives a record new passages, so a vector of older text finds no passage to join."""
    db.executemany(
        """
        INSERT OR IGNORE INTO vectors (passage, model, vector)
        SELECT p.pk, m.pk, ? FROM passages p, models m WHERE p.pk = ? AND m.name = ?
        """,
        [(vector, key, lease.model) for key, vector in vectors.items() if key > 0],
    )
    stated = {-key: (texts[key], vector) for key, vector in vectors.items() if key < 0}
    statements.save_vectors(db, lease.model or "", stated)
    _promote_when_complete(db)


def progress(db: apsw.Connection, model: Model | None, records: Where) -> tuple[int, int]:
    """How many passages the records have, and how many of those the model has embedded."""
    sql = f"""
        SELECT count(*), count(*) FILTER (WHERE {_HAS_VECTOR})
        FROM records r JOIN passages p ON p.record = r.pk WHERE {records.sql}"""
    if records == Where():  # Counting a whole table reads none of its rows.
        sql = """
            SELECT (SELECT count(*) FROM passages), iif(?1 IS (SELECT min(pk) FROM models)
                AND ?1 = (SELECT max(pk) FROM models),
                (SELECT count(*) FROM vectors), (SELECT count(*) FROM vectors WHERE model = ?1))"""
    passages, embedded = db.execute(sql, (model.pk if model else None, *records.values)).get
    return passages, embedded


def _queue(db: apsw.Connection, model: str, *, after: int, priority: int) -> None:
    pks = [row[0] for row in db.execute("SELECT pk FROM passages WHERE pk > ?", (after,))]
    if pks and not _join_last_job(db, model, pks, priority):
        _queue_these(db, model, pks, priority)


def _join_last_job(db: apsw.Connection, model: str, pks: list[int], priority: int) -> bool:
    """Small writes share a job that no one has claimed yet, as each job takes two transactions."""
    db.execute(
        """UPDATE jobs SET payload = json_set(payload, '$.last', ?2)
        WHERE pk = (SELECT max(pk) FROM jobs WHERE kind = ?3 AND model = ?4 AND priority = ?5)
            AND attempts = 0 AND payload ->> 'last' = ?1 - 1 AND ?2 - (payload ->> 'first') < ?6""",
        (pks[0], pks[-1], EMBED, model, priority, PASSAGES_PER_JOB),
    )
    return db.changes() > 0


def _queue_these(db: apsw.Connection, model: str, pks: list[int], priority: int) -> None:
    for at in range(0, len(pks), PASSAGES_PER_JOB):
        chunk = pks[at : at + PASSAGES_PER_JOB]
        jobs.enqueue(
            db, EMBED, {"first": chunk[0], "last": chunk[-1]}, model=model, priority=priority
        )


def _promote_when_complete(db: apsw.Connection) -> None:
    current = models(db)
    sql = "SELECT EXISTS (SELECT 1 FROM jobs WHERE kind = ? AND model = ?)"
    if len(current) > 1 and not db.execute(sql, (EMBED, current[-1].name)).get:
        _drop(db, current[0])


def _drop(db: apsw.Connection, model: Model) -> None:
    db.execute("DELETE FROM jobs WHERE kind = ? AND model = ?", (EMBED, model.name))
    db.execute("DELETE FROM models WHERE pk = ?", (model.pk,))
