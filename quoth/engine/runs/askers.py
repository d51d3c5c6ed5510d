"""End users who have recalled, and may have stored nothing. Runs and usage figures name them."""

import json
from collections.abc import Collection

import apsw

from quoth.types.common import clock
from quoth.types.common.validation import to_json

from ..db.sql import one_of
from ..erasure.tombstones import Seal
from . import run_space


def add(db: apsw.Connection, user_ids: Collection[str]) -> None:
    users = one_of("u.user_id", user_ids)
    with run_space.measured(db, "askers"):
        db.execute(
            f"""INSERT INTO users (user_id) SELECT value FROM json_each(?)
            EXCEPT SELECT user_id FROM users u WHERE {users.sql}""",
            users.values * 2,
        )


def erased_until(db: apsw.Connection, user_ids: Collection[str]) -> dict[str, int]:
    """When each one's last erasure was scrubbed. An earlier recall must not bring them back."""
    seal = Seal(db)
    users = {seal(user).hex(): user for user in user_ids}
    sql = """
        SELECT json_group_object(seal, until) FROM (
            SELECT lower(hex(user_seal)) AS seal, max(ifnull(scrubbed_at, ?)) AS until
            FROM erasures WHERE user_seal IN (SELECT unhex(value) FROM json_each(?))
            GROUP BY user_seal)"""
    until = json.loads(db.execute(sql, (clock.now(), to_json([*users]))).get)
    return {users[sealed]: time for sealed, time in until.items()}
