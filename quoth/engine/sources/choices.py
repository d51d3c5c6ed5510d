"""What a source keeps from one sync to the next: who recalls it, and which files it leaves out."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

import apsw
from pathspec import GitIgnoreSpec

from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.errors import Conflict
from quoth.types.sources import ListedFile, NewSync

from ..records.workspaces import unless_global
from .store import SourceRow


def require_same_audience(source: SourceRow, asked: NewSync) -> None:
    for field in ("shared", "scope"):
        if getattr(asked, field) not in (None, getattr(source, field)):
            raise Conflict(
                f"differs from that of the source {source.name}. Remove the source first, or "
                "use another name",
                field=field,
            )


def settle_workspace(db: apsw.Connection, source: SourceRow, asked: NewSync) -> None:
    """A workspace that was named stays. Otherwise the source follows its checkout."""
    if asked.workspace is not None:
        workspace = unless_global(asked.workspace)
        is_open = source.workspace is None and not source.workspace_named
        if workspace != unless_global(source.workspace) and not (is_open or asked.force):
            raise Conflict(
                f"differs from that of the source {source.name}, which is "
                f"{source.workspace or 'global'}. Force the sync to move it, or use another name",
                field="workspace",
            )
        db.execute("UPDATE sources SET workspace_named = 1 WHERE pk = ?", (source.pk,))
    elif source.workspace_named or asked.checkout is None:
        return
    else:
        workspace = asked.checkout
        is_elsewhere = source.workspace not in (None, workspace) and source.folder != asked.folder
        if is_elsewhere and not asked.force:
            raise Conflict(
                f"is in {workspace}, and the source {source.name} belongs to {source.workspace}",
                field="folder",
            )
    if workspace != source.workspace:
        db.execute("UPDATE sources SET workspace = ? WHERE pk = ?", (workspace, source.pk))
        db.execute(
            """UPDATE records SET workspace = ? WHERE pk IN (SELECT c.record FROM source_files f
            JOIN sections c ON c.file = f.pk WHERE f.source = ?)""",
            (workspace, source.pk),
        )


def settle_patterns(
    db: apsw.Connection, source: SourceRow, asked: NewSync, unknown: Collection[str]
) -> NewSync:
    """The sync without the files that the source excludes. It has never had the `unknown` paths."""
    include = source.included if asked.include is None else asked.include
    exclude = source.excluded if asked.exclude is None else asked.exclude
    if exclude is None:
        exclude = _left_out_before(source, asked.files, unknown)
    sql = "UPDATE sources SET include = ?, exclude = ? WHERE pk = ?"
    db.execute(sql, (to_json(include or []), to_json(exclude), source.pk))
    if not exclude:
        return asked
    is_excluded = GitIgnoreSpec.from_lines(exclude).match_file
    files = [one for one in asked.files if not is_excluded(one.path)]
    problems = [one for one in asked.problems if not is_excluded(one.path)]
    return asked.model_copy(update={"files": files, "problems": problems})


def _left_out_before(
    source: SourceRow, files: list[ListedFile], unknown: Collection[str]
) -> list[str]:
    """For a source whose patterns were not kept: what was there at its last sync, and not sent.

    A folder of which nothing was sent is one pattern.
    """
    sent = {at for one in files if one.path not in unknown for at in _from_the_top(one.path)}
    patterns = set()
    for one in files:
        modified = clock.to_micros_or_none(one.modified_at)
        if one.path in unknown and modified and modified < (source.synced_at or 0):
            top = next((at for at in _from_the_top(one.path) if at not in sent), one.path)
            patterns.add("/" + re.sub(r"[\\*?\[\]]| $", r"\\\g<0>", top))
    return sorted(patterns)


def _from_the_top(path: str) -> list[str]:
    return [f"{folder}/" for folder in reversed(PurePosixPath(path).parents[:-1])] + [path]
