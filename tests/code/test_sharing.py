"""Decisions as records: who sees and changes them, and what erasure takes."""

from datetime import UTC, datetime

import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import Conflict, Forbidden, InvalidInput, NotFound
from tests.engine.erasure.test_erasure import on_disk

ANCHOR = {"path": "auth.py", "symbol": "login", "hash": "a" * 64}


def decide(memory, text="Login is stateless.", **fields):
    return memory.decide(**{"text": text, "workspace": "shop", "anchor": ANCHOR} | fields).decision


def guard(memory, decision):
    finding = {"decision_id": decision.id, "level": "block", "kind": "forbidden", "path": "a.py"}
    return memory.guard(workspace="shop", change="c" * 64, files=1, findings=[finding])


def governing(memory):
    return [one.text for one in memory.governing_decisions(workspaces=["shop"]).results]


@pytest.fixture
def ana(memory):
    return memory.acting_as(Actor("ana's key", "ana"))


@pytest.fixture
def bram(memory):
    return memory.acting_as(Actor("bram's key", "bram"))


def test_a_bound_key_obeys_the_teams_decisions_and_its_own_bind_no_one_else(memory, ana, bram):
    ours, hers = decide(memory, "Ours."), decide(ana, "Hers.")
    assert [governing(each) for each in (memory, ana, bram)] == [
        ["Ours."],
        ["Ours.", "Hers."],
        ["Ours."],
    ]
    with pytest.raises(NotFound):
        bram.decision(hers.id)
    for change in (
        lambda: decide(ana, shared=True),
        lambda: decide(ana, supersedes=ours.id),
        lambda: ana.retire_decision(ours.id, reason="No"),
        lambda: ana.confirm_decision(ours.id, anchor=ANCHOR),
    ):
        with pytest.raises(Forbidden):
            change()
    seen = {"decision_id": ours.id, "anchor_hash": "a" * 64, "freshness": "stale", "path": "a.py"}
    survey = {"branch": "main", "commit": "b" * 40, "committed_at": datetime.now(UTC)}
    updated = [each.report_freshness(**survey, sightings=[seen]).updated for each in (ana, memory)]
    assert updated == [0, 1]


def test_a_bound_keys_override_and_runs_are_its_users_alone(memory, ana, bram):
    ours = decide(memory)
    run = guard(ana, ours)
    with pytest.raises(NotFound):
        bram.override(run.id, by="Bram", reason="Mine now")
    assert not bram.guard_runs().results
    ana.override(run.id, by="Ana", reason="A spike")
    assert [guard(each, ours).verdict for each in (ana, bram)] == ["overridden", "blocked"]
    memory.override(guard(memory, ours).id, by="Cy", reason="Agreed")
    assert guard(bram, ours).override.by == "Cy"


def test_a_superseded_decision_leaves_recall_and_the_brief(memory, ana):
    old = decide(memory, "Login uses cookies.")
    new = decide(memory, "Login uses tokens.", supersedes=old.id)
    assert [hit.record_id for hit in ana.recall("Login uses cookies", min_score=0).hits] == [new.id]
    assert [item.record_id for item in ana.resume(workspace="shop").items] == [new.id]
    assert (memory.decision(old.id).status, memory.get(old.id).status) == ("superseded", "outdated")
    assert guard(memory, old).verdict == "clear"
    with pytest.raises(Conflict):
        decide(memory, "Login uses both.", supersedes=old.id)


def test_only_an_exact_repeat_is_the_same_decision(memory):
    first = decide(memory)
    assert decide(memory, anchor=ANCHOR | {"hash": "b" * 64}).id == first.id
    assert memory.decision(first.id).anchor.hash == "b" * 64
    assert decide(memory, anchor=ANCHOR | {"symbol": "logout"}).id != first.id
    assert decide(memory, rules=[{"kind": "forbid", "phrase": "redis"}]).id != first.id


def test_secrets_are_redacted_and_a_rule_cannot_hold_one(memory):
    secret = "ghp_" + "a1B2c3" * 6
    made = decide(memory, f"Use {secret}.", rationale=f"Since {secret}")
    run = memory.override(guard(memory, made).id, by="Ana", reason=secret)
    assert secret not in f"{made} {run}"
    with pytest.raises(InvalidInput, match="does not store"):
        decide(memory, rules=[{"kind": "forbid", "phrase": secret}])


def test_erasure_takes_anchors_rules_runs_and_overrides_off_the_disk(memory, ana, tmp_path):
    data = tmp_path / "data"
    rules = [{"kind": "forbid", "phrase": "norvik-a", "paths": ["norvik/*"]}]
    anchor = ANCHOR | {"path": "norvik.py"}
    made = decide(memory, "Norvik.", rationale="Norvik", anchor=anchor, rules=rules)
    memory.override(guard(memory, made).id, by="Norvik", reason="Norvik")
    ana.override(guard(ana, decide(memory)).id, by="Selda", reason="Selda")
    assert on_disk(data, "norvik")
    memory.erase(ids=[made.id], reason="Asked")
    memory.erase(user_id="ana", reason="Asked")
    assert not on_disk(data, "norvik")
    assert not on_disk(data, "selda")


def test_an_erased_decision_costs_other_runs_only_its_findings(memory, ana, tmp_path):
    gone, kept = decide(memory, "Norvik."), decide(memory, "Ours.")
    hers = ana.override(guard(ana, gone).id, by="Ana", reason="Norvik is wrong")
    finding = {"level": "block", "kind": "forbidden", "path": "a.py"}
    findings = [finding | {"decision_id": one.id} for one in (gone, kept)]
    both = memory.guard(workspace="shop", change="c" * 64, files=1, findings=findings)
    memory.override(both.id, by="Bram", reason="Norvik can wait")
    memory.forget(gone.id)
    left = {
        run.id: [one.decision_id for one in run.findings] for run in memory.guard_runs().results
    }
    assert left == {hers.id: [], both.id: [kept.id]}
    assert guard(memory, kept).verdict == "overridden"
    assert not on_disk(tmp_path / "data", "norvik")
