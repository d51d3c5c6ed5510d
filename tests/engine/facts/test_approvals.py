import io

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.memory import Memory
from quoth.types.errors import Conflict, Forbidden

ANCHOR = {"path": "db.py", "symbol": "connect", "hash": "a" * 64}


@pytest.fixture
def people(memory):
    memory.configure(require_approval=True, approvals_required=2)
    return [memory.acting_as(Actor(name, is_person=True)) for name in ("kim", "lee", "max")]


@pytest.fixture
def fact(memory, people):
    return memory.acting_as(Actor("agent")).remember("Keeps bees.", kind="fact").id


def count(memory):
    (waiting,) = memory.proposals().results
    return [one.reviewer for one in waiting.approvals], waiting.approvals_needed


def approve(record_id, *reviewers, **options):
    return [one.review(record_id, approve=True, **options).status for one in reviewers][-1]


def test_each_reviewer_counts_once_whatever_they_are_called(memory, people, fact):
    kim, lee, _ = people
    assert (approve(fact, kim), count(memory)) == ("proposed", (["kim"], 1))
    for again in kim, memory.acting_as(Actor("key 1", holder="kim")):
        with pytest.raises(Conflict, match="already"):
            approve(fact, again, reviewer="Someone Else")
        assert again.review_many(approve=True, reviewer="Other", all_users=True).changed == 0
    assert lee.review_many(approve=True, all_users=True).changed == 1
    assert memory.get(fact).status == "active"
    actions = [entry.action for entry in memory.audit(limit=2).results]
    assert actions == ["record.approved", "record.approval_added"]


def test_one_veto_is_final(memory, people, fact):
    approve(fact, people[0])
    assert people[1].review(fact, approve=False).status == "rejected"
    people[0].edit(fact, text="Keeps many bees.")
    assert memory.restore(fact, reason="Please").status == "rejected"
    with pytest.raises(Conflict):
        approve(fact, people[2])


def test_an_edit_or_a_dispute_restarts_the_count(memory, people, fact):
    kim, lee, _ = people
    for change in (
        lambda: lee.edit(fact, text="Keeps wasps."),
        lambda: memory.edit(fact, metadata={"hives": 3}),
        lambda: memory.dispute(fact, reason="Never said"),
    ):
        approve(fact, kim)
        change()
        assert count(memory) == ([], 2)
    approve(fact, kim)
    assert (approve(fact, lee, text="Keeps goats."), count(memory)) == ("proposed", (["lee"], 1))
    assert approve(fact, kim) == "active"


def test_nobody_writes_or_rewrites_alone(memory, people, fact):
    kim, lee, _ = people
    approve(fact, kim, lee)
    assert kim.edit(fact, text="Is owed a refund.").status == "proposed"
    with pytest.raises(Forbidden):
        approve(fact, kim)
    assert approve(fact, lee) == "active"
    memory.dispute(fact, reason="Too little")
    assert approve(fact, kim, text="Is owed two refunds.") == "proposed"
    assert approve(fact, lee) == "active"
    own = kim.remember("Refunds are free.", kind="note").id
    assert (count(memory), approve(own, lee)) == ((["kim"], 1), "active")


def test_keeping_a_disputed_record_takes_as_many(memory, people):
    said = memory.remember("The sky is green.").id
    memory.dispute(said, reason="Look up")
    approve(said, people[0])
    assert count(memory) == (["kim"], 1)
    approve(said, people[1])
    assert memory.proposals().count == 0


def test_an_import_brings_no_approval(memory, people, tmp_path):
    with Memory(tmp_path / "other.db", embedding_model="none") as other:
        active, hidden = (other.remember(text, kind="fact").id for text in ("One.", "Two."))
        other.revoke(hidden, reason="To restore it there")
        memory.load_export(io.BytesIO(b"".join(other.export())))
    assert memory.get(active).status == "proposed"
    assert memory.restore(hidden, reason="Now").status == "proposed"


def test_a_decision_binds_and_supersedes_only_once_approved(memory, people):
    place = {"workspace": "shop", "anchor": ANCHOR}
    old = memory.decide(text="Use Postgres.", **place).decision
    assert (old.status, memory.decisions().count) == ("proposed", 0)
    approve(old.id, *people[:2])
    new = memory.decide(text="Use SQLite.", supersedes=old.id, **place).decision
    assert [one.id for one in memory.decisions().results] == [old.id]
    approve(new.id, *people[:2])
    assert memory.decision(old.id).superseded_by == new.id


def test_after_the_number_is_lowered_an_approver_can_finish(memory, people, fact):
    approve(fact, people[0])
    memory.configure(approvals_required=1)
    assert approve(fact, people[0]) == "active"
