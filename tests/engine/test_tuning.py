import numpy as np
import pytest

from quoth.engine.db.access import Actor
from quoth.engine.served import ServedMemory
from quoth.engine.tuning import refit
from quoth.types.errors import Conflict, Forbidden, NotFound
from tests.engine.runs.test_runs import WHY, ask
from tests.support.scenes.tuning import TOPICS, cases, records

UNSEEN, *SEEN = TOPICS


def first(memory, query=UNSEEN):
    return memory.recall(query).hits[0].role


def served(path):
    return ServedMemory(path, embedding_model="none", on_jobs=lambda: None)


@pytest.fixture
def team(memory):
    memory.remember_many(records())
    memory.add_cases(cases=cases(SEEN))
    return memory


def test_a_real_gain_is_offered_applied_everywhere_and_undone(team, path, tmp_path):
    untuned, evaluated = team.recall(UNSEEN, explain=True), team.start_evaluation()
    tuning = team.start_tuning()
    found = tuning.comparison
    assert (tuning.status, tuning.cases, found.questions) == ("offered", len(SEEN), len(SEEN))
    assert found.before.mrr == pytest.approx(evaluated.mrr, abs=1e-4)
    assert found.after.mrr > found.before.mrr + 0.2
    assert (tuning.weights[0].signal, tuning.weights[0].label) == (
        "hearsay",
        "Not the user's words",
    )
    assert team.run_receipts(automation="tuning").results[0].read == len(SEEN)

    with served(path) as other:
        assert first(other) == "user"
        team.apply_tuning(1)
        assert (first(other), other.recall(UNSEEN).tuning) == ("assistant", 1)
    totals = [sum(hit.signals.values()) for hit in team.recall(UNSEEN, explain=True).hits]
    assert totals == pytest.approx(sorted(totals, reverse=True), abs=0.002)
    team.back_up(tmp_path / "copy.db")
    with served(tmp_path / "copy.db") as copy:
        assert first(copy) == "assistant"

    assert team.undo_tuning(1).can_apply
    assert team.recall(UNSEEN, explain=True).hits == untuned.hits
    assert [entry.action for entry in team.audit().results[:2]] == [
        "tuning.undone",
        "tuning.applied",
    ]


def test_tuned_weights_leave_what_passes_as_it_was(team):
    def passing():
        queries = (
            UNSEEN,
            "Mira",
            "wondering",
            "thanks!",
            "a crane is a tall wading bird of marshes",
        )
        return [
            {hit.record_id for hit in team.recall(query, min_score=least, limit=100).hits}
            for query in queries
            for least in (None, 0.3, 0.6)
        ]

    before = passing()
    team.apply_tuning(team.start_tuning().version)
    assert any(before)
    assert not all(before)
    assert passing() == before


def test_the_same_cases_do_not_earn_a_second_version(team):
    team.apply_tuning(team.start_tuning().version)
    again = team.start_tuning()
    assert (again.status, again.baseline, again.comparison.p_value) == ("no_gain", 1, 1)
    with pytest.raises(Conflict, match="no real gain"):
        team.apply_tuning(again.version)


def test_versions_stack_and_one_compared_with_other_weights_is_refused(team):
    stale, chosen = team.start_tuning(), team.start_tuning()
    team.apply_tuning(chosen.version)
    with pytest.raises(Conflict, match="no longer in use"):
        team.apply_tuning(stale.version)
    team.add_cases(cases=cases(SEEN, "user"))
    later = team.apply_tuning(team.start_tuning().version)
    assert first(team) == "user"
    team.undo_tuning(later.version)
    assert (first(team), team.tunings().in_use) == ("assistant", chosen.version)
    team.apply_tuning(later.version)
    team.undo_tuning(chosen.version)
    assert [each.status for each in team.tunings().results] == ["undone", "undone", "offered"]


def test_runs_that_were_voted_up_teach_and_their_votes_do_not_flatter(memory):
    ids = [record.id for record in memory.remember_many(records()).records]
    for topic, answer in zip(TOPICS, ids[1::2], strict=True):
        memory.rate_run(ask(memory, topic), rating="up", record_ids=[answer])
    memory.rate_run(ask(memory, "Mira"), rating="down")
    tuning = memory.start_tuning()
    assert (tuning.status, tuning.cases, tuning.rated_runs) == ("offered", 0, len(TOPICS))
    assert tuning.comparison.before.mrr <= 0.5


def test_too_few_questions_are_refused_however_often_they_are_asked(memory):
    memory.remember_many(records())
    with pytest.raises(Conflict, match=r"at least 20 .* has 0"):
        memory.start_tuning()
    few = cases(TOPICS[:10])
    memory.add_cases(cases=few + [case | {"query": f"The {case['query']}?"} for case in few])
    tuning = memory.start_tuning()
    assert (tuning.status, "found 10" in tuning.error) == ("failed", True)


def test_it_survives_a_restart_and_an_erasure_and_keeps_to_its_budget(team, path):
    team.configure(tuning_limit=25)
    with served(path) as server:
        assert server.start_tuning().version == server.start_tuning().version == 1
        server.advance_tuning()
    with served(path) as server:
        for _ in range(3):
            server.advance_tuning()
        team.erase(ids=[team.cases().results[0].expected[0].record_id], **WHY)
        while server.advance_tuning():
            pass
    assert (team.tuning(1).status, team.tuning(1).cases) == ("offered", 24)


def test_a_stop_ends_it_with_nothing_to_apply(team, path):
    with served(path) as server:
        server.start_tuning()
        server.advance_tuning()
        team.stop_automation("tuning")
        while server.advance_tuning():
            pass
    assert (team.tuning(1).status, team.tuning(1).weights) == ("stopped", [])
    with pytest.raises(Conflict, match="paused"):
        team.start_tuning()


def test_a_limited_actor_has_no_part_in_it(team):
    ana = team.acting_as(Actor(user_id="ana"))
    for act in (ana.start_tuning, ana.tunings, lambda: ana.apply_tuning(1), lambda: ana.tuning(1)):
        with pytest.raises(Forbidden):
            act()
    for version in (1, "one", None, 2**70):
        with pytest.raises(NotFound):
            team.tuning(version)


def test_questions_that_are_alike_share_a_group():
    asked = {
        "Where does Ana live?": {1},
        "When is the tax due?": {2},
        "where does ana live": {3},
        "What is the deadline?": {2},
        "Where does Bo work?": {1, 4},
    }
    assert refit.groups_of(list(asked), list(asked.values())).tolist() == [0, 1, 0, 1, 4]


@pytest.mark.parametrize(
    ("better", "worse", "groups", "is_real"),
    [(12, 1, 40, True), (3, 0, 40, False), (12, 9, 40, False), (12, 0, 4, False)],
)
def test_a_gain_must_be_more_than_chance(better, worse, groups, is_real):
    before, after = np.zeros((2, 40, 2))
    after[:better], before[40 - worse :] = 1, 1
    found = refit.compare(before, after, np.arange(40) * groups // 40)
    assert found.after.recall > found.before.recall
    assert refit.is_real(found) == is_real


def test_figures_print_as_an_evaluations_do():
    scores = np.array([[1.0, 1.0]] * 2 + [[0.0, 0.0]] * 41)
    found = refit.compare(scores, scores, np.arange(43))
    assert f"{found.before.recall:.3f}" == f"{2 / 43:.3f}"
