"""Which automations someone has paused. It is in the file, so it holds for every process.

Work asks in the transaction that begins it, so none begins once a pause has been acknowledged.
"""

import apsw

from quoth.types.automations import AutomationName, Paused
from quoth.types.common import clock
from quoth.types.errors import Conflict

from ..db.access import Actor


def paused(db: apsw.Connection, name: AutomationName) -> Paused | None:
    row = db.execute("SELECT at, actor FROM paused_automations WHERE automation = ?", (name,)).get
    return Paused(clock.from_micros(row[0]), row[1]) if row else None


def require_on(db: apsw.Connection, name: AutomationName) -> None:
    if paused(db, name):
        raise Conflict(f"{name.capitalize()} is paused. An admin can resume it under Automation.")


def pause(db: apsw.Connection, name: AutomationName, actor: Actor) -> bool:
    """False if it was paused already."""
    sql = "INSERT OR IGNORE INTO paused_automations VALUES (?, ?, ?)"
    db.execute(sql, (name, clock.now(), actor.name))
    return db.changes() > 0


def resume(db: apsw.Connection, name: AutomationName) -> bool:
    db.execute("DELETE FROM paused_automations WHERE automation = ?", (name,))
    return db.changes() > 0
