"""The settings that travel with a memory file."""

import apsw

from quoth.types.common.validation import to_json
from quoth.types.settings import Settings


def load(db: apsw.Connection) -> Settings:
    stored = db.execute("SELECT json_group_object(name, json(value)) FROM settings").get
    return Settings.model_validate_json(stored)


def save(db: apsw.Connection, changes: Settings) -> None:
    """Store the fields that were given, and leave the rest."""
    db.executemany(
        "INSERT OR REPLACE INTO settings VALUES (?, ?)",
        [
            (name, to_json(value))
            for name, value in changes.model_dump(mode="json", exclude_unset=True).items()
        ],
    )
