"""Statements in the file. They hold offsets and vectors, and go when their passage goes."""

from collections.abc import Iterable, Mapping
from typing import Any

import apsw
import numpy as np

from .classifier import read_sentence
from .sentences import CUE_BY_VECTOR, Statement


def add(db: apsw.Connection, record: int, statements: Iterable[Statement]) -> None:
    db.executemany(
        """
        INSERT INTO statements (passage, start, end, lasting, subject, own)
        SELECT pk, ?2, ?3, ?4, ?5, ?6 FROM passages WHERE record = ?1 AND start <= ?2 AND end > ?2
        """,
        [(record, one.start, one.end, one.lasting, one.subject, one.own) for one in statements],
    )


def unembedded(db: apsw.Connection, model: str, first: int, last: int) -> list[Any]:
    """The pk, record, start and end of each, in a range of passages."""
    return db.execute(
        """
        SELECT s.pk, p.record, s.start, s.end
        FROM statements s CROSS JOIN passages p ON p.pk = s.passage
        CROSS JOIN records r ON r.pk = p.record
        WHERE s.passage BETWEEN ? AND ? AND r.status != 'erased' AND NOT EXISTS (
            SELECT 1 FROM statement_vectors
            WHERE statement = s.pk AND model = (SELECT pk FROM models WHERE name = ?))
        """,
        (first, last, model),
    ).fetchall()


def save_vectors(db: apsw.Connection, model: str, said: Mapping[int, tuple[str, bytes]]) -> None:
    """`said` has each statement's text and vector."""
    rows, cues = [], []
    for pk, (text, vector) in said.items():
        reading = read_sentence(text, np.frombuffer(vector, np.int8), model)
        rows.append((reading.lasting, reading.subject, vector, pk, model))
        cues += [(pk,)] * (reading.cue >= CUE_BY_VECTOR)
    db.executemany(
        """
        INSERT OR IGNORE INTO statement_vectors
        SELECT s.pk, m.pk, ?, ?, ? FROM statements s, models m WHERE s.pk = ? AND m.name = ?
        """,
        rows,
    )
    db.executemany(
        """
        UPDATE statements SET own = 0 WHERE pk > ?1 AND passage IN (
            SELECT later.pk FROM statements s CROSS JOIN passages p ON p.pk = s.passage
            CROSS JOIN passages later ON later.record = p.record WHERE s.pk = ?1)
        """,
        cues,
    )
