"""Typed links between records, and the sources that a derived record depends on."""

import apsw

from ..errors import InvalidInput, NotFound
from ..inputs import DERIVED_FROM
from . import access, reading
from .access import Actor
from .drafts import Draft

Targets = set[tuple[str, int]]
"""The type of each link, and the pk that it points at."""


def resolve(db: apsw.Connection, actor: Actor, draft: Draft, audience: int) -> Targets:
    targets: Targets = set()
    for number, link in enumerate(draft.record.links):
        field = f"{draft.path}links[{number}].record_id"
        try:
            target = reading.locate(db, actor, link.record_id)
        except NotFound:
            raise InvalidInput("is not the id of a record", field=field) from None
        targets.add((link.type, target))
        if link.type != DERIVED_FROM:
            continue
        reach = db.execute("SELECT audience FROM records WHERE pk = ?", (target,)).get
        if reach not in (access.SHARED, audience):
            raise InvalidInput("must be a record of the same user, or a shared one", field=field)
        # A source's own sources are linked too, so that visibility never needs recursion.
        targets.update((DERIVED_FROM, source) for source in sources_of(db, target))
    return targets


def sources_in(targets: Targets) -> set[int]:
    return {target for link_type, target in targets if link_type == DERIVED_FROM}


def sources_of(db: apsw.Connection, pk: int) -> set[int]:
    sql = "SELECT target FROM links WHERE record = ? AND type = ?"
    return {row[0] for row in db.execute(sql, (pk, DERIVED_FROM))}
