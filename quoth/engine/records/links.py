"""Typed links between records, and the sources that a derived record depends on."""

import apsw

from quoth.types.errors import Conflict, InvalidInput, NotFound
from quoth.types.records import DERIVED_FROM

from ..db import access
from ..db.access import Actor
from . import reads
from .drafts import Draft

Targets = set[tuple[str, int]]
"""The type of each link, and the pk that it points at."""


def resolve(db: apsw.Connection, actor: Actor, draft: Draft, audience: int) -> Targets:
    targets: Targets = set()
    record = draft.record
    asked = [(f"links[{n}]", link.type, link.record_id) for n, link in enumerate(record.links)]
    asked += [
        (f"citations[{n}]", DERIVED_FROM, c.record_id) for n, c in enumerate(record.citations)
    ]
    for place, link_type, record_id in asked:
        field = f"{draft.path}{place}.record_id"
        try:
            target = reads.locate(db, actor, record_id)
        except NotFound:
            raise InvalidInput("is not the id of a record", field=field) from None
        targets.add((link_type, target))
        if link_type != DERIVED_FROM:
            continue
        reach = db.execute("SELECT audience FROM records WHERE pk = ?", (target,)).get
        if reach not in (access.SHARED, audience):
            raise InvalidInput("must be a record of the same user, or a shared one", field=field)
    return targets


def sources_in(targets: Targets) -> set[int]:
    return {target for link_type, target in targets if link_type == DERIVED_FROM}


def sources_of(db: apsw.Connection, pk: int) -> set[int]:
    sql = "SELECT target FROM links WHERE record = ? AND type = ?"
    return {row[0] for row in db.execute(sql, (pk, DERIVED_FROM))}


def cite(db: apsw.Connection, record: int, draft: Draft) -> None:
    """`resolve` has checked that the actor may use each source."""
    for number, support in enumerate(draft.record.citations):
        sql = f"SELECT pk, r.version, length(text) FROM records r {reads.LATEST} WHERE id = ?"
        source, version, length = db.execute(sql, (support.record_id,)).get
        if support.version not in (None, version):
            message = f"is {support.version}, but that record is now at version {version}"
            raise Conflict(message, field=f"{draft.path}citations[{number}].version")
        if not support.start < support.end <= length:
            message = f"must be after start, and at most {length}, the length of that record"
            raise InvalidInput(message, field=f"{draft.path}citations[{number}].end")
        row = (record, source, version, support.start, support.end)
        db.execute("INSERT OR IGNORE INTO citations VALUES (?, ?, ?, ?, ?)", row)
