"""End users. Each has a number, which is the audience of their records, and a pseudonym."""

import apsw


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
