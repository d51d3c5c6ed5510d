"""Checks of changes against decisions, and the overrides that let some through."""

from dataclasses import replace
from typing import Any
from uuid import uuid4

import apsw

from quoth.types.common import clock
from quoth.types.common.paging import cut
from quoth.types.decisions import (
    GuardFinding,
    GuardRun,
    GuardRunPage,
    GuardRunQuery,
    NewGuardRun,
    Outcome,
    Override,
)

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, if_given, one_of, pk_by_id, where
from ..records import reads
from ..settings import store as settings
from ..settings import users
from . import store as decisions

QUOTED = 200  # Characters of a decision's text, in a finding.
_VERDICT = "iif(g.pk IN (SELECT run FROM overrides), 'overridden', g.verdict)"


def weigh(db: apsw.Connection, actor: Actor, asked: NewGuardRun) -> GuardRun:
    """The run as it stands once overrides are counted. Only a decision in force has a say."""
    named = one_of("r.id", {finding.decision_id for finding in asked.findings})
    wanted = named & decisions.visible(actor) & decisions.in_status("active")
    sql = f"SELECT r.id, substr(v.text, 1, {QUOTED}) FROM records r {reads.LATEST}"
    texts: dict[str, Any] = dict(db.execute(f"{sql} WHERE {wanted.sql}", wanted.values))
    findings = [
        GuardFinding(decision_text=texts[finding.decision_id], **dict(finding))
        for finding in asked.findings
        if finding.decision_id in texts
    ]
    granted = _granted(db, users.find(db, actor.user_id), asked.change)
    findings, override = _excused(findings, granted)
    levels = {finding.level for finding in findings}
    verdict: Outcome = "advised" if levels else "clear"
    if levels - {"advise"}:
        verdict = "blocked" if "block" in levels else "overridden"
    place = (asked.workspace, asked.branch, asked.change, asked.files)
    now = clock.from_micros(clock.now())
    return GuardRun(None, now, actor.name, *place, verdict, findings, override)


def keep(db: apsw.Connection, actor: Actor, run: GuardRun) -> GuardRun:
    """Runs last as long as recall runs do. One that was overridden stays."""
    oldest = clock.now() - settings.load(db).keep_runs_days * clock.DAY
    sql = "DELETE FROM guard_runs WHERE at < ? AND pk NOT IN (SELECT run FROM overrides)"
    db.execute(sql, (oldest,))
    user = actor.user_id and users.find_or_add(db, actor.user_id)
    if run.verdict == "overridden" and (first := _overridden_run(db, actor, run)):
        return replace(run, id=first)
    run = replace(run, id=str(uuid4()))
    who = (run.id, user, clock.to_micros(run.at), run.actor)
    pk = db.execute(
        "INSERT INTO guard_runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING pk",
        (*who, run.workspace, run.branch, run.change, run.files, run.verdict),
    ).get
    db.executemany(
        "INSERT INTO guard_findings SELECT ?, pk, ?, ?, ?, ? FROM records WHERE id = ?",
        [(pk, f.level, f.kind, f.path, f.line, f.decision_id) for f in run.findings],
    )
    return run


def locate(db: apsw.Connection, actor: Actor, run_id: str) -> int:
    return pk_by_id(db, "guard run", run_id, "guard_runs g", _visible(db, actor))


def override(db: apsw.Connection, actor: Actor, run: int, person: str, reason: str) -> list[int]:
    """The decisions that had blocked it."""
    row = (run, users.find(db, actor.user_id), clock.now(), actor.name, person, reason)
    db.execute("INSERT INTO overrides VALUES (?, ?, ?, ?, ?, ?)", row)
    sql = "UPDATE guard_findings SET level = 'overridden' WHERE run = ? AND level = 'block'"
    return sorted({row[0] for row in db.execute(f"{sql} RETURNING record", (run,))})


def page(db: apsw.Connection, actor: Actor, query: GuardRunQuery) -> GuardRunPage:
    about = "SELECT run FROM guard_findings JOIN records ON pk = record WHERE id = ?"
    tests = {
        "g.workspace = ?": query.workspace,
        f"{_VERDICT} = ?": query.verdict,
        f"g.pk IN ({about})": query.decision_id,
        "g.pk < ?": query.cursor,
    }
    wanted = _visible(db, actor) & if_given(tests)
    sql = f"SELECT pk FROM guard_runs g WHERE {wanted.sql} ORDER BY pk DESC LIMIT ?"
    pks = [row[0] for row in db.execute(sql, (*wanted.values, query.limit + 1))]
    shown, following = cut(pks, query.limit, int)
    return GuardRunPage(following, [load(db, pk) for pk in shown])


def load(db: apsw.Connection, pk: int) -> GuardRun:
    sql = f"""SELECT id, at, user, actor, workspace, branch, change, files, {_VERDICT}
        FROM guard_runs g WHERE pk = ?"""
    run_id, at, user, actor, workspace, branch, change, files, verdict = db.execute(sql, (pk,)).get
    sql = f"""SELECT r.id, substr(v.text, 1, {QUOTED}), f.level, f.kind, f.path, f.line
        FROM guard_findings f JOIN records r ON r.pk = f.record {reads.LATEST}
        WHERE f.run = ? ORDER BY f.rowid"""
    findings = [GuardFinding(*row) for row in db.execute(sql, (pk,))]
    excused = [finding.decision_id for finding in findings if finding.level == "overridden"]
    excuse = _granted(db, user, change, run=pk).get(excused[0]) if excused else None
    place = (workspace, branch, change, files)
    return GuardRun(run_id, clock.from_micros(at), actor, *place, verdict, findings, excuse)


def _overridden_run(db: apsw.Connection, actor: Actor, run: GuardRun) -> str | None:
    """A check that passes on an override is the run that was overridden, and not another."""
    same = where("g.change = ? AND g.workspace = ?", run.change, run.workspace)
    same &= where("g.pk IN (SELECT run FROM overrides)") & _visible(db, actor)
    sql = f"SELECT id FROM guard_runs g WHERE {same.sql} ORDER BY pk DESC LIMIT 1"
    first: str | None = db.execute(sql, same.values).get
    return first


def _granted(
    db: apsw.Connection, user: int | None, change: str, run: int | None = None
) -> dict[str, Override]:
    """By the id of each decision that this change may pass. The run's own override wins."""
    sql = """SELECT r.id, o.person, o.reason, o.at, o.actor
        FROM guard_runs g JOIN overrides o ON o.run = g.pk
        JOIN guard_findings f ON f.run = g.pk JOIN records r ON r.pk = f.record
        WHERE g.change = ? AND f.level = 'overridden' AND (o.user IS NULL OR o.user = ?)
        ORDER BY g.pk IS ?, o.at DESC"""
    rows: list[Any] = db.execute(sql, (change, user, run)).fetchall()
    return {id: Override(by, why, clock.from_micros(at), actor) for id, by, why, at, actor in rows}


def _excused(
    findings: list[GuardFinding], granted: dict[str, Override]
) -> tuple[list[GuardFinding], Override | None]:
    passed = [f for f in findings if f.level == "block" and f.decision_id in granted]
    marked = {finding: replace(finding, level="overridden") for finding in passed}
    return [marked.get(f, f) for f in findings], granted[passed[0].decision_id] if passed else None


def _visible(db: apsw.Connection, actor: Actor) -> Where:
    """A bound key sees its user's runs, and no key sees one about a decision out of its reach."""
    if not actor.is_limited:
        return Where()
    readable = access.readable(actor)
    hidden = f"""SELECT 1 FROM guard_findings f JOIN records r ON r.pk = f.record
        WHERE f.run = g.pk AND NOT ({readable.sql})"""
    own = Where() if actor.user_id is None else where("g.user = ?", users.find(db, actor.user_id))
    return own & where(f"NOT EXISTS ({hidden})", *readable.values)
