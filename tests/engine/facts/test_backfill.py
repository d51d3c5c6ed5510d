"""An upgrade reads stored messages again, and leaves alone what a person has decided."""

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.db.schema import MIGRATIONS
from quoth.engine.facts import backfill
from quoth.engine.served import ServedMemory

KIM = Actor("kim@example.com", is_person=True)
WHEN = "2026-01-10T09:00:00Z"


@pytest.fixture
def old(memory):
    """Stores a message as format 1 did, with the fact that its rules would have drawn."""
    memory.configure(capture="manual")

    def store(text, key=None):
        said = memory.remember(text, occurred_at=WHEN)
        cited = [{"record_id": said.id, "start": 0, "end": len(text)}]
        fields = {"citations": cited, "provenance": {"tool": "rules"}, "occurred_at": WHEN}
        return key and memory.remember(text, kind="fact", key=f"user.{key}", **fields).id

    return store


def upgrade(memory, **settings):
    memory.configure(capture="sessions", **settings)
    with memory._database.write() as db:
        db.execute("DELETE FROM statements")
        db.execute((MIGRATIONS[1] / "81_rule_facts.sql").read_text())


def profile(memory):
    return {fact.text for fact in memory.profile().facts}


def test_wrong_facts_go_and_missed_ones_come(memory, old):
    name = old("My name is Petra.", "name")
    old("Call me Friday morning.", "name")
    old("Never run out of coffee again!", "instruction.coffe")
    old("I live in Austin.")
    upgrade(memory)
    memory.run_jobs()
    assert profile(memory) == {"My name is Petra.", "I live in Austin."}
    assert memory.get(name).status == "active"


def test_what_a_person_decided_stands(memory, old):
    memory.edit(old("I can't eat right now.", "food.right"), text="Fasts on Mondays.")
    memory.revoke(old("I'm vegetarian.", "diet"), reason="Asked to")
    memory.forget(old("I'm allergic to eggs and I live in Leeds.", "allergy.egg"))
    memory.forget(old("I don't eat pork.", "food.pork"))
    memory.configure(require_approval=True)
    memory.acting_as(KIM).review(old("I prefer not to say.", "preference.say"), approve=True)
    memory.acting_as(KIM).review(old("My name is Ruth.", "name"), approve=False)
    upgrade(memory, require_approval=False)
    memory.run_jobs()
    assert profile(memory) == {"Fasts on Mondays.", "I prefer not to say."}


def test_an_allergy_that_was_filed_under_diet_outlasts_a_new_diet(memory, old):
    old(said := "I'm vegetarian and I'm allergic to eggs.", "diet")
    memory.remember("Is vegan.", kind="fact", key="user.diet")
    upgrade(memory)
    assert profile(memory) == {said, "Is vegan."}
    memory.run_jobs()
    assert profile(memory) == {said, "Is vegan."}


def test_it_goes_a_step_at_a_time_and_embeds_only_statements(
    path, memory, old, default_model, monkeypatch
):
    monkeypatch.setattr(backfill, "RECORDS_PER_STEP", 2)
    for text in ("Thanks! I live in Austin.", "Thanks!", "Thanks!", "I work at Dell."):
        old(text)
    ServedMemory(path, embedding_model=default_model).close()
    upgrade(memory)
    with ServedMemory(path, embedding_model=default_model) as opened:
        assert (profile(opened), opened.job_counts().pending) == ({"I work at Dell."}, 1)
        assert opened.recall("Austin").hits
        opened.run_jobs()
        assert profile(opened) == {"I live in Austin.", "I work at Dell."}
        with opened._database.read() as db:
            assert db.execute("SELECT count(*) FROM statement_vectors").get == 2
        assert {finding.status for finding in opened.check(full=True)} == {"ok"}
