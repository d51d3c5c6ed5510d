"""The steps of a sync, each inside the caller's transaction: begin, note a problem, end.

A file that has gone is only marked at the start. It is retired at the end, which a sync reaches
only once it has sent all that was asked for, so one that is cut short retires none.
"""

import hashlib
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import apsw

from quoth.types.common import clock
from quoth.types.errors import Conflict, InvalidInput
from quoth.types.records import DEFAULT_SCOPE
from quoth.types.sources import STALE_AFTER_DAYS, NewSync, SourceName, Sync, UnreadFile

from ..db import access
from ..db.access import Actor
from ..db.sql import one_of, where
from ..erasure import store as erasure
from ..records import rows
from ..records.workspaces import unless_global
from ..redaction import redactor
from ..settings import store as settings
from . import choices
from . import store as sources
from .store import SourceRow

FILES_PER_STEP = 50
RETIRED = "No longer in its source"


def key_of(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]


def named(db: apsw.Connection, actor: Actor, name: SourceName) -> SourceRow | None:
    user_id = access.acting_user(actor, name.user_id) or access.UNNAMED
    if source := sources.named(db, actor, user_id, name.name):
        access.require_writable(actor, shared=source.shared, scope=source.scope)
    return source


def begin(db: apsw.Connection, actor: Actor, asked: NewSync) -> Sync:
    source = named(db, actor, asked) or _add(db, actor, asked)
    choices.require_same_audience(source, asked)
    choices.settle_workspace(db, source, asked)
    listed = {key_of(file.path): file for file in asked.files}
    if len(listed) < len(asked.files):
        raise InvalidInput("must not list a path twice", field="files")
    sql = "SELECT key, path, content_hash, status FROM source_files WHERE source = ?"
    known: list[Any] = db.execute(sql, (source.pk,)).fetchall()
    unknown = {listed[key].path for key in listed.keys() - {row[0] for row in known}}
    same = {
        key for key, _, digest, _ in known if key in listed and listed[key].content_hash == digest
    }
    if source.folder not in (None, asked.folder) and not asked.force:
        _require_familiar(source, len(same), sum(bool(row[2]) for row in known))
    asked = choices.settle_patterns(db, source, asked, unknown)
    converted = _converted(db, source) if any(file.converted for file in asked.files) else set()
    wanted = {f.path for f in asked.files if not f.only_if_held or key_of(f.path) in converted}
    excluded = len(listed) - len(wanted)
    same -= {key for key, file in listed.items() if file.converted and key not in converted}
    listed = {key: file for key, file in listed.items() if file.path in wanted}
    current = {key for key, _, _, status in known if status == "current" and not asked.force} & same
    needed = [key for key in listed if key not in current]
    folders = tuple(_clean(db, one.path) for one in asked.problems if one.path.endswith("/"))
    unseen = {key for key, path, _, _ in known if path and path.startswith(folders)}
    unseen -= {key_of(path) for _, path, _, _ in known if path and path.endswith("/")}
    gone = {row[0] for row in known} - listed.keys() - unseen

    _mark(db, source, "doubtful", list(unseen - listed.keys()))
    _mark(db, source, "gone", list(gone))
    _mark(db, source, "awaited", needed)
    for problem in asked.problems:
        note_problem(db, source, problem)
    db.execute(
        "UPDATE source_files SET observed_at = ? WHERE source = ? AND status = 'current'",
        (clock.now(), source.pk),
    )
    sync, has_work = str(uuid4()), bool(needed or gone or asked.problems)
    db.execute(
        """UPDATE sources SET sync = ?, unfinished = unfinished OR ?, unavailable = NULL,
        stale_after_days = ifnull(?, stale_after_days), folder = ? WHERE pk = ?""",
        (sync, has_work, asked.stale_after_days, asked.folder, source.pk),
    )
    paths = [listed[key].path for key in needed]
    return Sync(sync, source.id, source.user_id or None, paths, excluded)


def note_problem(db: apsw.Connection, source: SourceRow, problem: UnreadFile) -> None:
    db.execute(
        """INSERT INTO source_files (source, key, path, status, problem)
        VALUES (?1, ?2, ?3, 'doubtful', ?4)
        ON CONFLICT DO UPDATE SET path = ?3, status = 'doubtful', problem = ?4""",
        (source.pk, key_of(problem.path), _clean(db, problem.path), _clean(db, problem.detail)),
    )


def note_outage(db: apsw.Connection, source: SourceRow, detail: str) -> None:
    """It also stops any sync under way, whose list of files can no longer be trusted."""
    sql = "UPDATE sources SET unavailable = ?, sync = NULL WHERE pk = ?"
    db.execute(sql, (_clean(db, detail), source.pk))


def give_up(db: apsw.Connection, source: SourceRow) -> None:
    """All of its files are gone. It shows as partial if its removal is then cut short."""
    db.execute("UPDATE sources SET sync = NULL, unfinished = 1 WHERE pk = ?", (source.pk,))
    sql = "UPDATE source_files SET status = 'gone' WHERE source = ? AND status != 'gone'"
    db.execute(sql, (source.pk,))


def require_all_sent(db: apsw.Connection, source: SourceRow) -> None:
    sql = "SELECT count(*) FROM source_files WHERE source = ? AND status = 'awaited'"
    if awaited := db.execute(sql, (source.pk,)).get:
        raise Conflict(f"The sync cannot be finished. Files still to be sent: {awaited:,}.")


def retire_some(
    db: apsw.Connection, actor: Actor, source: SourceRow, reason: str | None = None
) -> tuple[int, int] | None:
    """How many files and sections it retired, of those that are gone. None when none was left."""
    sql = "SELECT pk FROM source_files WHERE source = ? AND status = 'gone' LIMIT ?"
    if not (files := [row[0] for row in db.execute(sql, (source.pk, FILES_PER_STEP))]):
        return None
    held = one_of("file", files)
    found: list[Any] = db.execute(
        f"SELECT record, file FROM sections WHERE {held.sql}", held.values
    ).fetchall()
    retire(db, actor, [record for record, _ in found], reason)
    db.execute(f"DELETE FROM source_files WHERE {one_of('pk', files).sql}", held.values)
    return len({file for _, file in found}), len(found)


def retire(
    db: apsw.Connection, actor: Actor, records: Sequence[int], reason: str | None = None
) -> None:
    """An erasure with no tombstones, so that text which is put back is recalled again."""
    if records:
        begun = erasure.begin(db, actor, records, reason or RETIRED, for_good=False)
        while erasure.hide_more(db, begun):
            pass


def end(db: apsw.Connection, source: SourceRow) -> None:
    db.execute(
        """UPDATE sources SET unfinished = 0, synced_at = ?2, (problems, cut_off) = (
            SELECT count(problem), ifnull(sum(cut_off), 0) FROM source_files WHERE source = ?1
        ) WHERE pk = ?1""",
        (source.pk, clock.now()),
    )


def _add(db: apsw.Connection, actor: Actor, asked: NewSync) -> SourceRow:
    user_id = access.acting_user(actor, asked.user_id) or access.UNNAMED
    scope = asked.scope or DEFAULT_SCOPE
    access.require_writable(actor, shared=bool(asked.shared), scope=scope)
    audience = rows.audience_of(db, user_id, shared=bool(asked.shared))
    is_taken = sources.rows(db, where("user_id = ? AND handle = ?", user_id, asked.name))
    names = (asked.name, f"{asked.name}\n{scope}" if is_taken else asked.name)
    source_id = db.execute(
        """INSERT INTO sources (name, handle, user_id, audience, scope, workspace, stale_after_days)
        VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        (*names, user_id, audience, scope, unless_global(asked.workspace), STALE_AFTER_DAYS),
    ).get
    return sources.get(db, actor, source_id)


def _converted(db: apsw.Connection, source: SourceRow) -> set[str]:
    """The keys of the stored files of which no section is raw text, with lines."""
    sql = """SELECT key FROM source_files f WHERE source = ? AND content_hash NOTNULL
        AND NOT EXISTS (SELECT 1 FROM sections WHERE file = f.pk AND first_line)"""
    return {row[0] for row in db.execute(sql, (source.pk,))}


def _require_familiar(source: SourceRow, unchanged: int, known: int) -> None:
    """Many folders are called `docs`, and a drive that is not mounted leaves an empty one."""
    if 2 * unchanged < known:
        raise Conflict(
            f"is not the one that {source.name} was last synced from, and would replace "
            f"{known - unchanged:,} of its {known:,} files",
            field="folder",
        )


def _mark(db: apsw.Connection, source: SourceRow, status: str, keys: list[str]) -> None:
    db.executemany(
        """INSERT INTO source_files (source, key, status) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET status = excluded.status""",
        [(source.pk, key, status) for key in keys],
    )


def _clean(db: apsw.Connection, text: str) -> str:
    return redactor.clean(settings.load(db), text)[0]
