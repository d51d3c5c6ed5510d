"""Versions of a project's weights. Those that were applied form a chain, each on its baseline."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import apsw
import numpy as np

from quoth.types.common import clock
from quoth.types.common.paging import Paging, cut
from quoth.types.common.plurals import counted
from quoth.types.common.validation import printable, to_json
from quoth.types.errors import Conflict, NotFound
from quoth.types.signals import MEANINGS
from quoth.types.tuning import (
    LEAST_QUESTIONS,
    Comparison,
    Figures,
    NewTuning,
    Tuning,
    TuningPage,
    Weight,
)

from ..automations import receipts, switches
from ..db.sql import if_given, insert
from ..recall.index.arrays import Floats
from ..recall.ranking import weights as table
from ..recall.ranking.signals import SIGNALS
from . import judgements, refit
from .trial import Result

_IN_USE = "(SELECT pk FROM tunings WHERE status = 'in_use')"
_COLUMNS = f"""pk, status, caller, depth, cases, rated_runs, progress, baseline,
    status IN ('offered', 'undone') AND baseline IS {_IN_USE}, comparison, weights,
    error, started_at, finished_at, applied_at"""


class Unfinished(NamedTuple):
    version: int
    limit: int
    receipt: int
    started_at: int
    baseline: int | None


def start(db: apsw.Connection, caller: str, new: NewTuning) -> int:
    """Asking again while one is under way gives that one."""
    switches.require_on(db, "tuning")
    if (going := unfinished(db)) and goes_on(db, going):
        if going.limit != new.limit:
            raise Conflict(f"Version {going.version} is being fitted. Let it finish first.")
        return going.version
    if len(sources := judgements.sources(db)) < LEAST_QUESTIONS:
        raise Conflict(
            f"Tuning needs at least {LEAST_QUESTIONS} cases or runs that were voted up, "
            f"and the project has {len(sources)}."
        )
    row = {"caller": caller, "depth": new.limit, "baseline": in_use(db), **_counts(sources)}
    row |= {"receipt": receipts.begin(db, "tuning", "request", caller), "started_at": clock.now()}
    insert(db, "tunings", row)
    return db.last_insert_rowid()


def unfinished(db: apsw.Connection) -> Unfinished | None:
    sql = "SELECT pk, depth, receipt, started_at, baseline FROM tunings WHERE finished_at IS NULL"
    row = db.execute(sql).get
    return Unfinished(*row) if row else None


def goes_on(db: apsw.Connection, going: Unfinished) -> bool:
    """False once someone has stopped it, or another process has finished it."""
    if receipts.goes_on(db, going.receipt):
        return True
    _end(db, going, status="stopped")
    return False


def note_progress(db: apsw.Connection, going: Unfinished, share: float) -> None:
    sql = "UPDATE tunings SET status = 'running', progress = ? WHERE pk = ?"
    db.execute(sql, (round(share, 3), going.version))


def finish(db: apsw.Connection, going: Unfinished, result: Result) -> None:
    is_real = refit.is_real(result.comparison)
    _end(
        db,
        going,
        status="offered" if is_real else "no_gain",
        progress=1.0,
        comparison=to_json(asdict(result.comparison)),
        weights=table.to_text(result.weights),
        folds=to_json([*map(table.to_text, result.folds)]) if is_real else None,
        **_counts(result.sources),
    )
    verdict = "was offered" if is_real else "showed no real gain"
    questions = counted(result.comparison.questions, "different question")
    receipts.note(db, going.receipt, read=len(result.sources))
    receipts.end(db, going.receipt, "done", f"Version {going.version} {verdict}, on {questions}.")


def fail(db: apsw.Connection, going: Unfinished, error: str) -> None:
    _end(db, going, status="failed", error=error)
    receipts.end(db, going.receipt, "failed", error)


def folds_of(db: apsw.Connection, version: int | None) -> list[Floats]:
    """A version's own weights have seen its cases, and would look better on them than they are."""
    if version is None:
        return [table.DEFAULTS] * refit.FOLDS
    texts = db.execute("SELECT folds FROM tunings WHERE pk = ?", (version,)).get
    return [table.from_text(text) for text in json.loads(texts)]


def apply(db: apsw.Connection, tuning: Tuning) -> None:
    if not tuning.can_apply:
        raise Conflict(f"Version {tuning.version} {_why_not_offered(tuning)}.")
    db.execute(
        """UPDATE tunings SET status = 'replaced' WHERE status = 'in_use';
        UPDATE tunings SET status = 'in_use', applied_at = ? WHERE pk = ?""",
        (clock.now(), tuning.version),
    )


def undo(db: apsw.Connection, tuning: Tuning) -> None:
    """Any that were applied on top of it are undone too."""
    if tuning.status not in ("in_use", "replaced"):
        raise Conflict(f"Version {tuning.version} is not applied, so there is nothing to undo.")
    db.execute(
        """UPDATE tunings SET status = 'undone' WHERE pk >= ? AND status IN ('in_use', 'replaced');
        UPDATE tunings SET status = 'in_use' WHERE pk = ?""",
        (tuning.version, tuning.baseline),
    )


def in_use(db: apsw.Connection) -> int | None:
    version: int | None = db.execute(f"SELECT {_IN_USE}").get
    return version


def get(db: apsw.Connection, version: int | str) -> Tuning:
    sql = f"SELECT {_COLUMNS} FROM tunings WHERE CAST(pk AS TEXT) = ?"
    if (row := db.execute(sql, (named := printable(str(version)),)).get) is None:
        raise NotFound(f"There is no tuning with the version {named}.")
    return _tuning(row)


def page(db: apsw.Connection, paging: Paging) -> TuningPage:
    older = if_given({"pk < ?": paging.cursor})
    sql = f"SELECT {_COLUMNS} FROM tunings WHERE {older.sql} ORDER BY pk DESC LIMIT ?"
    rows: list[Any] = db.execute(sql, (*older.values, paging.limit + 1)).fetchall()
    rows, following = cut(rows, paging.limit, lambda row: row[0])
    return TuningPage(in_use(db), following, [_tuning(row) for row in rows])


def _counts(sources: Sequence[judgements.Source]) -> dict[str, Any]:
    kinds = Counter(source.kind for source in sources)
    return {"cases": kinds["case"], "rated_runs": kinds["run"]}


def _end(db: apsw.Connection, going: Unfinished, **columns: Any) -> None:
    """The first ending stands."""
    columns["finished_at"] = clock.now()
    changes = ", ".join(f"{name} = ?" for name in columns)
    sql = f"UPDATE tunings SET {changes} WHERE pk = ? AND finished_at IS NULL"
    db.execute(sql, (*columns.values(), going.version))


def _why_not_offered(tuning: Tuning) -> str:
    if tuning.status in ("offered", "undone"):
        return "was compared with weights that are no longer in use. Tune again"
    return {
        "no_gain": "showed no real gain, so it cannot be applied",
        "in_use": "is in use already",
        "replaced": "has been replaced. To go back to it, undo the version that replaced it",
    }.get(tuning.status, "has not been fitted, so it cannot be applied")


def _tuning(row: Any) -> Tuning:
    *plain, can_apply, compared, weights, error, started_at, finished_at, applied_at = row
    comparison = None
    if compared:
        found = json.loads(compared)
        figures = {side: Figures(**found[side]) for side in ("before", "after")}
        comparison = Comparison(**found | figures)
    plain += [bool(can_apply), comparison, _weights(weights) if weights else [], error]
    plain += [at and clock.from_micros(at) for at in (started_at, finished_at, applied_at)]
    return Tuning(*plain)


def _weights(text: str) -> list[Weight]:
    tuned = table.from_text(text).astype(float).round(3)
    rows = [
        Weight(name, MEANINGS[name][0], list(table.WEIGHTS[name]), row)
        for name, row in zip(SIGNALS, tuned.tolist(), strict=True)
    ]
    moved = np.abs(tuned - table.DEFAULTS).max(axis=1)
    return [rows[place] for place in np.argsort(-moved, kind="stable")]
