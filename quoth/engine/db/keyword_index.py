"""The keyword index in the file, which finds a word among all users' passages.

It holds the passages up to a mark, which a trigger moves on for many at a time. A search reads the
later ones itself, so it misses none.
"""

from collections.abc import Mapping, Sequence

import apsw

from .sql import Where, either, every, where

PASSAGES_PER_REFILL = 4000
# Taking a passage's words out of the index costs as much as putting in those of so many.
REMOVAL_COST = 200

_MARK = "(SELECT passage FROM keywords_mark)"


def has_term(term: str, *, prefix: bool = False) -> Where:
    """A condition on `passages p`. With `prefix`, any term that begins so will do."""
    return where("instr(' ' || p.terms || ' ', ?)", f" {term}" if prefix else f" {term} ")


def records_holding(*spellings: str, prefix: bool = False) -> Where:
    """A query for the `record` of each passage that has one of the terms."""
    quoted = (_quoted(term, prefix) for term in spellings)
    read = either(has_term(term, prefix=prefix) for term in spellings)
    return Where(
        f"""SELECT p.record FROM keywords(?) k CROSS JOIN passages p ON p.pk = k.rowid
        UNION ALL SELECT p.record FROM passages p WHERE p.pk > {_MARK} AND {read.sql}""",
        (" OR ".join(quoted), *read.values),
    )


def latest_holding(words: Sequence[Mapping[str, bool]], most: int) -> Where:
    """A query for the `record` of the newest passages that have a term of each word.

    A word's terms each say whether they are a `prefix`. The index is read only until it has `most`.
    """
    asked = (" OR ".join(_quoted(*term) for term in word.items()) for word in words)
    read = every(either(has_term(t, prefix=start) for t, start in word.items()) for word in words)
    return Where(
        f"""SELECT p.record FROM (SELECT rowid FROM keywords(?) ORDER BY rowid DESC LIMIT ?) k
        CROSS JOIN passages p ON p.pk = k.rowid
        UNION ALL SELECT p.record FROM passages p WHERE p.pk > {_MARK} AND {read.sql}""",
        (" AND ".join(f"({word})" for word in asked), most, *read.values),
    )


def is_empty(db: apsw.Connection) -> bool:
    return not db.execute(f"SELECT {_MARK}").get


def empty_before_removing(db: apsw.Connection, records: str, *, few: int) -> None:
    """Empty it if that is quicker than taking out these records' passages. Follow it with `refill`.

    `records` is a query for their pks. So `few` passages are not worth a count of the others.
    """

    def has_more_than(most: int) -> bool:
        sql = f"""SELECT 1 FROM ({records}) r CROSS JOIN passages p ON p.record = r.pk
            WHERE +p.pk <= {_MARK} LIMIT 1 OFFSET ?"""
        return bool(db.execute(sql, (most,)).get)

    if is_empty(db) or not has_more_than(few):
        return
    if has_more_than(db.execute("SELECT count(*) FROM passages").get // REMOVAL_COST):
        db.execute("INSERT INTO keywords (keywords) VALUES ('delete-all')")
        db.execute("UPDATE keywords_mark SET passage = 0, refilling = 1")


def refill(db: apsw.Connection) -> bool:
    """Put some passages back, after it was emptied. False if there was nothing to do."""
    some = f"SELECT pk FROM passages WHERE pk > {_MARK} ORDER BY pk LIMIT {PASSAGES_PER_REFILL}"
    db.execute(
        f"""UPDATE keywords_mark SET (passage, refilling) = (
            SELECT ifnull(max(pk), passage), count(*) = {PASSAGES_PER_REFILL} FROM ({some}))
        WHERE refilling"""
    )
    return db.changes() > 0


def _quoted(term: str, prefix: bool) -> str:
    """Quoted, a term is only ever a word to FTS5, and never query syntax."""
    return '"' + term.replace('"', '""') + '"' + "*" * prefix
