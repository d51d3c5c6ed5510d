"""The two workspace names that stand for no codebase, and the chats that belong to the first."""

import apsw

from ..db.sql import one_of
from ..exports.export_format import ExportedRecord

HOME = "~"
"""Holds agents' chats that have no workspace. Stored with none, they would be in every one."""
GLOBAL = "global"
"""What a caller says to store with no workspace on purpose. As a metadata key, it marks that."""
AGENTS = ("claude-code", "codex")


def unless_global(workspace: str | None) -> str | None:
    return None if workspace is None or workspace.lower() == GLOBAL else workspace


def of_imported(db: apsw.Connection, record: ExportedRecord, sources: set[int]) -> str | None:
    """What 0002/60_home_chats.sql does for a file, done for a record of an export."""
    if record.workspace is not None:
        return record.workspace
    if record.kind == "message" and record.provenance and record.provenance.tool in AGENTS:
        return None if record.versions[0].metadata.get(GLOBAL) else HOME
    if not sources:
        return None
    among = one_of("pk", sources)
    sql = f"SELECT 1 FROM records WHERE {among.sql} AND +workspace = ? LIMIT 1"
    return HOME if db.execute(sql, (*among.values, HOME)).get else None
