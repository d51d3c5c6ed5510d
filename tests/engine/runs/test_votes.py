import json
from datetime import UTC, datetime, timedelta

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.runs import votes
from quoth.types.errors import InvalidInput, NotFound
from tests.engine.runs.test_runs import WHY, ask

QUERY = "staging deploy"
NOTES = ("The staging deploy needs a green build.", "A staging deploy takes an hour on Fridays.")


def hits(memory, user_id="ana", query=QUERY, **options):
    options |= {"user_id": user_id} if user_id else {}
    return memory.recall(query, explain=True, **options).hits


def order(memory, user_id="ana", **options):
    return [hit.record_id for hit in hits(memory, user_id, **options)]


def moved(memory, user_id="ana", **options):
    found = hits(memory, user_id, **options)
    return {hit.record_id: hit.signals["votes"] for hit in found if "votes" in hit.signals}


def vote(memory, rating, *record_ids, user_id="ana", query=QUERY):
    run = ask(memory, query, user_id=user_id)
    memory.rate_run(run, rating=rating, record_ids=list(record_ids) or None)
    return run


def stored(memory):
    with memory._database.read() as db:
        return db.execute("SELECT count(*) FROM votes").get


@pytest.fixture
def pair(memory):
    for note in NOTES:
        memory.remember(note, kind="note", shared=True)
    return order(memory)


def test_a_run_voted_down_sinks_its_first_hit_for_that_user_alone(memory, pair):
    before = {user: hits(memory, user) for user in ("bo", None)}
    everyones = hits(memory, None, all_users=True)
    run = vote(memory, "down")
    assert order(memory) == pair[::-1]
    assert moved(memory) == {pair[0]: pytest.approx(-1.21, abs=0.01)}
    assert memory.run(run).votes == {pair[0]: "down"}
    assert {user: hits(memory, user) for user in before} == before
    assert hits(memory, None, all_users=True) == everyones


def test_a_vote_across_all_users_moves_no_one_user(memory, pair):
    memory.rate_run(ask(memory, QUERY, all_users=True), rating="down")
    assert order(memory, None, all_users=True) == pair[::-1]
    assert order(memory, "never seen") == order(memory, None) == pair


def test_named_records_get_the_vote_and_it_has_a_ceiling(memory, pair):
    for _ in range(votes.KEPT + 2):
        vote(memory, "up", pair[1])
    assert order(memory) == pair[::-1]
    assert moved(memory) == {pair[1]: pytest.approx(votes.MOST_RISE, abs=0.001)}
    assert stored(memory) == votes.KEPT


def test_one_run_holds_a_vote_for_each_record_and_a_note_leaves_them(memory, pair):
    run = vote(memory, "down", pair[0])
    for _ in range(2):
        memory.rate_run(run, rating="up", record_ids=[pair[1]])
    memory.rate_run(run, rating="up", note="The second was right.")
    assert memory.run(run).votes == {pair[0]: "down", pair[1]: "up"}
    memory.rate_run(run, rating=None)
    assert moved(memory) == {}


def test_only_what_the_run_returned_can_be_voted_on(memory, pair):
    other, run = memory.remember("Bo's secret.", user_id="bo").id, vote(memory, "up")
    with pytest.raises(InvalidInput, match="not returned by this run"):
        memory.rate_run(run, rating="down", record_ids=[pair[0], other])
    with pytest.raises(NotFound):
        memory.acting_as(Actor(user_id="bo")).rate_run(run, rating="down")
    assert memory.run(run).votes == {pair[0]: "up"}


def test_being_recalled_is_no_vote(memory, pair):
    ask(memory, QUERY, user_id="ana")
    assert (moved(memory), stored(memory)) == ({}, 0)


def test_votes_outlive_an_expired_run_and_fade(memory, pair, time_machine):
    for _ in range(5):
        vote(memory, "down", pair[0])
    fresh = moved(memory)[pair[0]]
    time_machine.move_to(datetime.now(UTC) + timedelta(days=60))
    memory.prune_runs()
    assert not memory.runs().results
    assert moved(memory)[pair[0]] == pytest.approx(fresh / 4, abs=0.001)
    time_machine.move_to(datetime.now(UTC) + timedelta(days=200))
    memory.prune_runs()
    assert stored(memory) == 0


def test_votes_never_change_what_passes(memory, pair):
    least = hits(memory)[1].score
    for _ in range(3):
        vote(memory, "down", pair[0])
        vote(memory, "up", pair[1])
    assert order(memory, min_score=least) == pair[::-1]
    assert min(hit.score for hit in hits(memory, min_score=least)) >= least
    assert order(memory, min_score=least + 0.001) == [pair[0]]
    assert order(memory, query="zebra crossing") == []
    assert order(memory, query="green build") == [pair[0]]


def test_a_correction_overtakes_what_was_voted_up_before_it(memory):
    query, then = "Which port does the staging database use?", datetime(2026, 1, 5, tzinfo=UTC)
    old = memory.remember("The staging database uses port 5433.", user_id="ana", occurred_at=then)
    vote(memory, "up", query=query)
    new = memory.remember("The staging database uses port 6543.", user_id="ana")
    assert order(memory, query=query) == [new.id, old.id]
    vote(memory, "up", old.id, query=query)
    assert order(memory, query=query) == [old.id, new.id]


@pytest.mark.parametrize(
    "undo",
    [
        lambda memory, run, record: memory.delete_run(run),
        lambda memory, run, record: memory.erase(user_id="ana", **WHY),
        lambda memory, run, record: memory.erase(ids=[record], **WHY),
        lambda memory, run, record: memory.edit(record, text="The staging deploy is automatic."),
    ],
)
def test_a_vote_goes_with_its_run_user_record_or_wording(memory, pair, undo):
    run = vote(memory, "down")
    memory.edit(pair[0], tags=["ops"])
    assert stored(memory) == 1
    undo(memory, run, pair[0])
    assert stored(memory) == 0


def test_a_users_export_has_their_votes(memory, pair):
    vote(memory, "down")
    vote(memory, "up", user_id="bo")
    lines = [json.loads(line) for line in b"".join(memory.export(user_id="ana")).splitlines()]
    found = [(line["record_id"], line["rating"]) for line in lines if line.get("type") == "vote"]
    assert found == [(pair[0], "down")]
