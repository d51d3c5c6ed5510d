"""Pieces that statements share. They carry their parameters, so no value is spliced into SQL."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID

import apsw
from pydantic_core import to_json

from quoth.types.common.validation import printable
from quoth.types.errors import NotFound

Value = str | int | float | bytes | None

NOW = "CAST(unixepoch('subsec') * 1000000 AS INTEGER)"


class Where(NamedTuple):
    """SQL with its values. Unless a function says otherwise, it is a condition on `records r`."""

    sql: str = "1"
    values: tuple[Value, ...] = ()

    def __and__(self, other: "Where") -> "Where":
        return Where(f"{self.sql} AND {other.sql}", self.values + other.values)


def where(sql: str, *values: Value) -> Where:
    return Where(f"({sql})", values)


def every(conditions: Iterable[Where]) -> Where:
    return _joined(" AND ", list(conditions) or [Where()])


def either(conditions: Iterable[Where]) -> Where:
    return _joined(" OR ", list(conditions) or [Where("0")])


def negated(condition: Where) -> Where:
    """True wherever the condition is not, even where SQL would answer NULL."""
    return where(f"({condition.sql}) IS NOT TRUE", *condition.values)


def one_of(column: str, values: Iterable[Value]) -> Where:
    """The statement is the same for any number of values, so SQLite prepares it once."""
    return where(f"{column} IN (SELECT value FROM json_each(?))", to_json(list(values)).decode())


def if_given(tests: Mapping[str, Value]) -> Where:
    """Each test takes one value, and is left out where that is None."""
    return every(where(sql, value) for sql, value in tests.items() if value is not None)


def pk_by_id(db: apsw.Connection, noun: str, given: object, table: str, visible: Where) -> int:
    """The pk of the row with a caller's id. A hidden one is as absent as one that never was."""
    named = printable(str(given)) if isinstance(given, str | UUID) else "with that id"
    found = where("id = ?", named.lower()) & visible
    if (pk := db.execute(f"SELECT pk FROM {table} WHERE {found.sql}", found.values).get) is None:
        raise NotFound(f"There is no {noun} {named}.")
    return int(pk)


def insert(db: apsw.Connection, table: str, row: Mapping[str, Any], verb: str = "INSERT") -> None:
    db.execute(f"{verb} INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def last_number(db: apsw.Connection, table: str) -> int:
    """The highest pk that an AUTOINCREMENT table has given out, even if that row is gone."""
    return db.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)).get or 0


def _joined(word: str, conditions: list[Where]) -> Where:
    statements, values = zip(*conditions, strict=True)
    return Where(f"({word.join(statements)})", tuple(chain.from_iterable(values)))
