"""Tables whose rows belong to a record, and are exported and imported with it.

The schema says the rest. A column that references `records` travels as that record's id, a BLOB as
hex, and a row's own INTEGER PRIMARY KEY is left behind.
"""

from dataclasses import dataclass
from typing import Any

import apsw

from quoth.types.common.validation import printable
from quoth.types.errors import InvalidInput

from ..records.rows import pk_of
from .export_format import ExportedRecord, Row

# Each table, and its column that references the record it belongs to.
PARTS = {
    "citations": "record",
    "verdicts": "record",
    "proposals": "record",
    "assessments": "record",
    "placements": "record",
    "anchors": "record",
    "decision_rules": "record",
}


@dataclass(frozen=True, slots=True)
class Part:
    table: str
    owner: str
    types: dict[str, str]
    """Of the columns that travel. One that references a record has the type RECORD."""

    def rows(self, db: apsw.Connection, record: int) -> list[Row]:
        forms = {
            "RECORD": "(SELECT id FROM records WHERE pk = p.{0} AND status != 'erased')",
            "BLOB": "iif(p.{0} IS NULL, NULL, hex(p.{0}))",
        }
        columns = [forms.get(kind, "p.{0}").format(f'"{n}"') for n, kind in self.types.items()]
        sql = f"SELECT {', '.join([*columns, '1'])} FROM {self.table} p WHERE p.{self.owner} = ?"
        return [dict(zip(self.types, row, strict=False)) for row in db.execute(sql, (record,))]

    def add(self, db: apsw.Connection, record: int, row: Row, *, forwards_only: bool) -> bool:
        """False if it references a record that is not here, or not yet. A repeat adds nothing."""
        values: dict[str, Any] = {self.owner: record, **row}
        for name, value in row.items():
            if value is not None and self.types[name] == "RECORD":
                values[name] = pk_of(db, str(value))
            elif value is not None and self.types[name] == "BLOB":
                values[name] = db.execute("SELECT unhex(?)", (value,)).get
        others = [values[n] for n in row if self.types[n] == "RECORD" and row[n] is not None]
        if None in others:
            return False
        if not forwards_only or any(other > record for other in others):
            self._insert(db, values)
        return True

    def _insert(self, db: apsw.Connection, values: dict[str, Any]) -> None:
        names, marks = ", ".join(f'"{name}"' for name in values), ", ".join("?" * len(values))
        sql = f"""INSERT OR IGNORE INTO {self.table} ({names}) SELECT {marks}
            WHERE NOT EXISTS (SELECT 1 FROM {self.table} WHERE ({names}) IS ({marks}))"""
        try:
            db.execute(sql, [*values.values()] * 2)
        except (apsw.ConstraintError, OverflowError) as error:
            raise InvalidInput(f"A row of {self.table} cannot be stored: {error}.") from None


def describe(db: apsw.Connection) -> dict[str, Part]:
    return {table: Part(table, owner, _types(db, table, owner)) for table, owner in PARTS.items()}


def require_known(parts: dict[str, Part], record: ExportedRecord) -> None:
    """What this version has no place for must not be dropped in silence."""
    for table, rows in record.parts.items():
        known = parts[table].types if table in parts else {}
        if unknown := [name for row in rows for name in row if name not in known]:
            raise InvalidInput(
                f"The record {record.id} has {table}.{printable(unknown[0])}, which this version "
                "of Quoth does not know. Upgrade Quoth."
            )


def _types(db: apsw.Connection, table: str, owner: str) -> dict[str, str]:
    sql = """
        SELECT c.name, iif(f."table" = 'records', 'RECORD', c.type)
        FROM pragma_table_info(?1) c LEFT JOIN pragma_foreign_key_list(?1) f ON f."from" = c.name
        WHERE c.name != ?2 AND NOT (c.pk AND f."table" IS NULL
            AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'))"""
    return {row[0]: row[1] for row in db.execute(sql, (table, owner))}
