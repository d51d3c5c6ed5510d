"""Receipts, budgets, pauses and stops, on a real file with a scripted model."""

# ruff: noqa: F811

import pytest

from quoth import Conflict, InvalidInput, NotFound
from quoth.engine.automations import receipts, switches
from quoth.engine.compiler.calls import compute
from quoth.engine.erasure import retention_methods
from quoth.engine.served import ServedMemory
from tests.engine.compiler.conftest import later  # noqa: F401
from tests.support.providers import NAME, echo, error, provider  # noqa: F401

REVOKE, ERASE = [{"archive_after_days": 30}], [{"erase_after_days": 30}]


@pytest.fixture
def open_memory(tmp_path):
    return lambda: ServedMemory(tmp_path / "m.db", embedding_model="none", on_jobs=lambda: None)


@pytest.fixture
def served(open_memory):
    with open_memory() as memory:
        yield memory


@pytest.fixture
def smart(served, provider):
    provider.default = echo
    provider.define(input_price=1000, output_price=1000)
    served.configure(mode="intelligence", compiler=NAME)
    return served


@pytest.fixture
def in_hand(smart, later):
    """A task that a worker has claimed, with one more record in the queue."""
    smart.remember("I keep bees.", user_id="ana")
    smart.remember("I row boats.", user_id="bram")
    later(4)
    return smart.compiling.claim("worker")


def runs(memory, **which):
    return memory.run_receipts(**which).results


def parts(memory, run):
    return [
        (one.part, one.record.kind, one.record.text) for one in memory.run_receipt(run.id).records
    ]


def facts(memory):
    return [record.text for record in memory.records(kind="fact").results]


def old_notes(memory, count):
    for number in range(count):
        memory.remember(f"Note {number}", occurred_at="2020-01-01")


def test_a_receipt_says_what_was_read_made_and_paid_and_loses_what_is_erased(smart):
    smart.remember("I keep bees.", user_id="ana")
    smart.compile()
    (run,) = runs(smart)
    assert (run.automation, run.cause, run.outcome) == ("compiling", "write", "done")
    assert (run.read, run.changed.added, run.cost.calls, run.cost.tokens) == (1, 1, 1, 120)
    assert run.cost.cost_usd == smart.ledger().total.cost_usd > 0
    assert [(part, kind == "fact") for part, kind, _ in parts(smart, run)] == [
        ("added", True),
        ("read", False),
    ]
    dollars, tokens = smart.automation("compiling").budgets
    assert (dollars.share, tokens.used, tokens.share) == (run.cost.cost_usd, 120, 120)
    assert smart.automation("consolidating").budgets[1].share == 0

    smart.erase(user_id="ana", reason="Asked")
    assert (parts(smart, run), runs(smart)) == ([], [run])


def test_a_pause_keeps_the_call_in_hand_and_holds_the_rest_across_a_restart(
    smart, in_hand, open_memory
):
    assert smart.automation("compiling").state == "running"
    smart.pause_automation("compiling")
    assert smart.compiling.commit(in_hand, compute(in_hand))
    with open_memory() as other:
        assert (other.compile(), other.due_work(), other.remote_compiling.claim("far")) == (
            0,
            [],
            None,
        )
        state = other.automation("compiling")
        assert (state.state, state.waiting, facts(other)) == ("paused", 1, ["I keep bees."])
        assert [job.error for job in other.jobs(kind="compile").results] == ["Compiling is paused."]
        other.resume_automation("compiling")
    smart.compile()
    assert sorted(facts(smart)) == ["I keep bees.", "I row boats."]


@pytest.mark.parametrize("resumed_first", [False, True])
def test_a_stopped_run_stores_nothing_but_is_paid_for(smart, in_hand, provider, resumed_first):
    stopped = smart.stop_automation("compiling")
    assert (stopped.automation.state, stopped.automation.waiting) == ("paused", 2)
    if resumed_first:
        smart.resume_automation("compiling")
    assert not smart.compiling.commit(in_hand, compute(in_hand))
    (run,) = runs(smart)
    assert ([run.id], run.outcome, run.cost.tokens) == (stopped.ended, "stopped", 120)
    assert (facts(smart), smart.ledger().total.calls) == ([], 1)

    smart.resume_automation("compiling")
    smart.compile()
    assert (len(facts(smart)), len(provider.bodies)) == (2, 3)  # Not even its answer was kept.


def test_a_cleared_queue_comes_back_with_a_backfill(smart, in_hand):
    assert smart.stop_automation("compiling", clear_queue=True).cleared == 2
    smart.resume_automation("compiling")
    assert (smart.compile(), smart.backfill().queued) == (0, 2)
    smart.compile()
    assert [run.cause for run in runs(smart, outcome="done")] == ["request"] * 2


def test_a_run_says_how_it_went_wrong(smart, in_hand, provider, later):
    later(3600)  # Its worker has died.
    assert [run.outcome for run in runs(smart)] == ["interrupted"]
    again = smart.compiling.claim("worker")
    smart.forget(again["items"][0]["id"])
    smart.compiling.commit(again, compute(again))
    assert (runs(smart)[0].cause, runs(smart)[0].outcome) == ("retry", "discarded")
    provider.will_answer(error(401))
    smart.compile()
    state = smart.automation("compiling")
    assert (state.state, state.latest.outcome) == ("held", "failed")
    assert "refused the key" in state.latest.detail


def test_consolidating_has_its_own_switch_and_needs_no_model_for_repeats(served, later):
    for day in (1, 2):
        served.remember("Ana keeps bees.", kind="fact", occurred_at=f"2026-01-0{day}")
    later(86_400)
    served.pause_automation("consolidating")
    served.consolidate(nightly=True)
    assert (served.compile(), served.automation("consolidating").waiting) == (0, 2)
    served.resume_automation("consolidating")
    served.pause_automation("compiling")
    served.compile()
    (run,) = runs(served)
    assert (run.cause, run.read, run.changed.displaced, run.cost.cost_usd) == ("schedule", 2, 1, 0)


@pytest.mark.parametrize("rules", [REVOKE, ERASE])
def test_the_schedule_keeps_to_retentions_limit(served, rules):
    old_notes(served, 4)
    served.configure(retention=rules, retention_limit=2)
    for outcome, left in (("limited", 2), ("done", 0)):
        served.apply_retention_on_schedule()
        state = served.automation("retention")
        assert (state.latest.outcome, state.waiting, state.budgets[0].used) == (outcome, left, 2)


def test_no_pause_or_limit_holds_up_what_someone_asks_for(served):
    old_notes(served, 3)
    served.configure(retention=ERASE, retention_limit=1)
    for name in ("compiling", "consolidating", "retention", "tuning"):
        served.pause_automation(name)
    assert (served.apply_retention_on_schedule().erased, runs(served)) == (0, [])
    assert served.forget(served.records().results[0].id).status == "complete"
    assert served.apply_retention().erased == 2


@pytest.mark.parametrize(("verb", "outcome"), [("pause", "paused"), ("stop", "stopped")])
@pytest.mark.parametrize("rules", [REVOKE, ERASE])
def test_retention_is_halted_between_batches(
    served, open_memory, monkeypatch, rules, verb, outcome
):
    old_notes(served, 5)
    served.configure(retention=rules)
    monkeypatch.setattr(retention_methods, "REVOKED_AT_ONCE", 2)
    monkeypatch.setattr(retention_methods, "ERASED_AT_ONCE", 2)
    with open_memory() as other:  # As another process would, once the first batch is stored.
        served._start_jobs = lambda: getattr(other, f"{verb}_automation")("retention")
        took = served.apply_retention_on_schedule()
    state = served.automation("retention")
    assert (took.archived + took.erased, state.waiting, state.latest.outcome) == (2, 3, outcome)
    assert len(parts(served, state.latest)) == took.archived
    assert served.retention().last_run.took == took


def test_receipts_are_pruned_by_number_by_age_and_when_they_tell_nothing(
    served, later, monkeypatch
):
    old_notes(served, 1)
    served.configure(retention=REVOKE)
    for _ in range(4):
        served.apply_retention_on_schedule()
    assert [run.changed.revoked for run in runs(served)] == [0, 1]
    monkeypatch.setattr(receipts, "MOST_KEPT", 3)
    for _ in range(4):
        served.apply_retention()
    assert len(runs(served)) == 3
    served.configure(retention=[])
    later(31 * 86_400)
    served.apply_retention_on_schedule()
    assert len(runs(served)) == 1


def test_only_a_change_is_audited_and_bad_input_is_named(served):
    for verb in ("pause", "pause", "stop", "resume", "resume", "stop"):
        getattr(served, f"{verb}_automation")("tuning", reason="Upkeep")
    logged = [entry.action.removeprefix("automation.") for entry in served.audit().results]
    assert [one for one in logged if "." not in one] == ["stopped", "resumed", "paused"]
    with served._database.read() as db, pytest.raises(Conflict, match="Tuning is paused"):
        switches.require_on(db, "tuning")
    with pytest.raises(NotFound, match="compiling, consolidating"):
        served.pause_automation("dreaming")
    with pytest.raises(InvalidInput, match="only for compiling"):
        served.stop_automation("retention", clear_queue=True)
    with pytest.raises(NotFound):
        served.run_receipt(2**70)
