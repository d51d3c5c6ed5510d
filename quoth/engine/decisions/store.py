"""Decisions that are anchored to code.

One is in force while its record is active. Superseding makes the record `outdated` and retiring
revokes it, so no recall, brief or default list can serve either as if it still held.
"""

import json
from typing import Any

import apsw

from quoth.types.anchors import Anchor
from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.decisions import (
    AnchorState,
    Decision,
    DecisionCounts,
    DecisionQuery,
    DecisionRule,
    DecisionStatus,
    FreshnessCheck,
    NewAnchor,
    Survey,
)
from quoth.types.records import SUPERSEDES, Listing, Record

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, either, negated, one_of, pk_by_id, where
from ..records import reads

_ANCHORED = where("r.pk IN (SELECT record FROM anchors WHERE role = 'current')")
_FRESHNESS = "ifnull((SELECT freshness FROM sightings WHERE record = r.pk), 'unchecked')"


def visible(actor: Actor) -> Where:
    return _ANCHORED & access.readable(actor)


def in_status(status: DecisionStatus | str) -> Where:
    active, superseded = access.has_status("active"), where("r.status = 'outdated'")
    known = {"active": active, "superseded": superseded, "proposed": where("r.status = 'proposed'")}
    return (known | {"retired": negated(either(known.values()))}).get(status, Where())


def governing(actor: Actor, workspaces: list[str]) -> Where:
    """The team's and the actor's own. One user's personal decision binds no one else."""
    own = where(f"r.audience = {access.SHARED} OR r.user_id = ?", actor.user_id or access.UNNAMED)
    return visible(actor) & own & one_of("+r.workspace", workspaces)


def listed(actor: Actor, query: DecisionQuery) -> Where:
    matching = visible(actor) & in_status(query.status)
    if query.workspace is not None:
        matching &= where("+r.workspace = ?", query.workspace)
    if query.freshness is not None:
        matching &= where(f"{_FRESHNESS} = ?", query.freshness)
    if query.q is not None:
        sql = "SELECT record FROM anchors WHERE instr(lower(path || '::' || symbol), lower(?))"
        worded = reads.listed(Actor(), Listing(q=query.q, status="all"))
        matching &= either([worded, where(f"r.pk IN ({sql})", query.q)])
    return matching


def locate(db: apsw.Connection, actor: Actor, decision_id: str) -> int:
    return pk_by_id(db, "decision", decision_id, "records r", visible(actor))


def counts(db: apsw.Connection, matching: Where) -> DecisionCounts:
    sql = f"SELECT {_FRESHNESS}, count(*) FROM records r WHERE {matching.sql} GROUP BY 1"
    return DecisionCounts(**{row[0]: row[1] for row in db.execute(sql, matching.values)})


def fetch(db: apsw.Connection, actor: Actor, pks: list[int]) -> list[Decision]:
    """Decisions that are known to be visible, in the order given."""
    successor = visible(actor)
    sql = f"""SELECT
        (SELECT json_group_object(role, json_array(path, symbol, hash, base_commit, landed))
         FROM anchors WHERE record = w.value),
        (SELECT json_group_array(json_array(kind, phrase, paths))
         FROM decision_rules WHERE record = w.value),
        (SELECT r.id FROM links k CROSS JOIN records r ON r.pk = k.record
         WHERE k.target = w.value AND k.type = '{SUPERSEDES}' AND {successor.sql}
         ORDER BY r.pk DESC LIMIT 1),
        s.freshness, s.branch, s.tip, s.committed_at, s.checked_at
        FROM json_each(?) w LEFT JOIN sightings s ON s.record = w.value ORDER BY w.key"""
    rows = db.execute(sql, (*successor.values, to_json(pks))).fetchall()
    return list(map(_decision, reads.fetch(db, actor, pks), rows))


def attach(db: apsw.Connection, pk: int, anchor: NewAnchor, rules: list[DecisionRule]) -> None:
    _add_anchor(db, pk, anchor)
    db.executemany(
        "INSERT OR IGNORE INTO decision_rules VALUES (?, ?, ?, ?)",
        [(pk, rule.kind, rule.phrase, "\n".join(rule.paths)) for rule in rules],
    )


def move_anchor(db: apsw.Connection, pk: int, anchor: NewAnchor) -> None:
    """The anchor that the team relies on is kept, as the new code may be on one branch only."""
    sql = """SELECT role FROM anchors WHERE record = ?
        ORDER BY landed DESC, (role = 'current') = landed DESC LIMIT 1"""
    kept = db.execute(sql, (pk,)).get
    db.execute("DELETE FROM anchors WHERE record = ? AND role != ?", (pk, kept))
    db.execute("UPDATE anchors SET role = 'earlier' WHERE record = ?", (pk,))
    db.execute("UPDATE sightings SET tip = NULL WHERE record = ?", (pk,))
    _add_anchor(db, pk, anchor)


def note(db: apsw.Connection, pk: int, survey: Survey, seen: AnchorState) -> bool:
    """False if the checkout looked for an anchor since replaced, or is behind the last one."""
    now = clock.now()
    committed_at = min(now, clock.to_micros(survey.committed_at))
    sql = """SELECT 1 FROM anchors LEFT JOIN sightings USING (record)
        WHERE record = ? AND role = 'current' AND hash = ? AND ifnull(committed_at <= ?, 1)"""
    if not db.execute(sql, (pk, seen.anchor_hash, committed_at)).get:
        return False
    row = (pk, seen.freshness, survey.branch, survey.commit, committed_at, now)
    db.execute("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?, ?)", row)
    if seen.freshness == "fresh":
        role = "current" if seen.landed else "earlier"
        sql = "UPDATE anchors SET path = ?, landed = 1 WHERE record = ? AND role = ?"
        db.execute(sql, (seen.path, pk, role))
        if seen.landed:
            db.execute("DELETE FROM anchors WHERE record = ? AND role = 'earlier'", (pk,))
    return True


def _add_anchor(db: apsw.Connection, pk: int, anchor: NewAnchor) -> None:
    row = (pk, anchor.path, anchor.symbol, anchor.hash, anchor.base_commit)
    db.execute("INSERT INTO anchors VALUES (?, 'current', ?, ?, ?, ?, 0)", row)


def _decision(record: Record, row: Any) -> Decision:
    anchored, rules, successor, freshness, branch, tip, *times = row
    anchors = {
        role: Anchor(path, symbol, digest, commit, bool(landed))
        for role, (path, symbol, digest, commit, landed) in json.loads(anchored).items()
    }
    statuses: dict[str, DecisionStatus] = {
        "active": "active",
        "outdated": "superseded",
        "proposed": "proposed",
    }
    status, rationale = statuses.get(record.status, "retired"), record.metadata.get("rationale")
    return Decision(
        id=record.id,
        text=record.text,
        rationale=rationale if isinstance(rationale, str) else None,
        status=status,
        freshness=freshness or "unchecked",
        checked=freshness and FreshnessCheck(branch, tip, *map(clock.from_micros, times)),
        anchor=anchors["current"],
        earlier_anchor=anchors.get("earlier"),
        rules=[
            DecisionRule.model_construct(kind=kind, phrase=phrase, paths=paths.splitlines())
            for kind, phrase, paths in json.loads(rules)
        ],
        supersedes=next((k.record_id for k in record.links if k.type == SUPERSEDES), None),
        superseded_by=successor if status == "superseded" else None,
        workspace=record.workspace,
        shared=record.shared,
        user_id=record.user_id,
        scope=record.scope,
        author=record.speaker,
        decided_at=record.occurred_at,
    )
