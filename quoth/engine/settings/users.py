"""End users. Each has a number, which is the audience of their records, and a pseudonym."""

from datetime import datetime

import apsw

from quoth.types.common.zones import DEFAULT_ZONE, in_zone


def find(db: apsw.Connection, user_id: str | None) -> int | None:
    pk: int | None = db.execute("SELECT pk FROM users WHERE user_id = ?", (user_id,)).get
    return pk


def find_or_add(db: apsw.Connection, user_id: str) -> int:
    insert = "INSERT INTO users (user_id) VALUES (?) RETURNING pk"
    return int(find(db, user_id) or db.execute(insert, (user_id,)).get)


def pseudonym_of(db: apsw.Connection, user_id: str) -> str:
    """What the audit trail and usage figures call an end user. Erasing the user unties it."""
    sql = "SELECT pseudonym FROM users WHERE pk = ?"
    return str(db.execute(sql, (find_or_add(db, user_id),)).get)


def own_timezone(db: apsw.Connection, user_id: str) -> str | None:
    name: str | None = db.execute("SELECT timezone FROM users WHERE user_id = ?", (user_id,)).get
    return name


def set_timezone(db: apsw.Connection, user_id: str, name: str | None) -> None:
    db.execute("UPDATE users SET timezone = ? WHERE pk = ?", (name, find_or_add(db, user_id)))


def timezone_of(db: apsw.Connection, user_id: str | None) -> str:
    """The user's own, or else the project's. None stands for all users, and gives the project's."""
    sql = """SELECT coalesce((SELECT timezone FROM users WHERE user_id = ?),
        (SELECT value ->> '$' FROM settings WHERE name = 'timezone'), ?)"""
    return str(db.execute(sql, (user_id, DEFAULT_ZONE)).get)


def local_time(db: apsw.Connection, user_id: str | None, moment: datetime) -> datetime:
    return in_zone(moment, timezone_of(db, user_id))
