import pytest

from tests.support.providers import error

DAY = 24 * 3600


def write(memory, *texts, **fields):
    return [
        memory.remember(text, kind="fact", occurred_at=f"2026-0{month}-01", **fields).id
        for month, text in enumerate(texts, start=1)
    ]


def judge(memory):
    memory.consolidate()
    memory.compile()
    return [(v.fact.text, v.verdict, v.winner.text) for v in memory.verdicts().results]


def ruling(fact, verdict, by):
    return {"verdicts": [{"fact": fact, "verdict": verdict, "by": by}]}


def test_related_facts_are_judged_once_and_a_verdict_can_be_undone(smart, provider):
    old, *_ = write(smart, "Drives a red car.", "Keeps bees.", "Sold the red car.")
    write(smart, "Drives a blue car.", user_id="bram")
    provider.will_answer(ruling(1, "superseded", 2))
    assert judge(smart) == [("Drives a red car.", "superseded", "Sold the red car.")]
    assert [[fact["text"] for fact in shown["facts"]] for shown in provider.shown] == [
        ["Drives a red car.", "Sold the red car."]
    ]
    smart.undo_verdict(old, reason="She has another")
    assert smart.consolidate().queued == 0
    assert len(smart.facts().results) == 4


@pytest.mark.parametrize(
    ("texts", "answer"),
    [
        (["Drives a car.", "Sold the car."], ruling(2, "superseded", 1)),
        (["Drives a car.", "Sold the car."], ruling(1, "superseded", 7)),
        (["Drives a car.", "Sold the car."], ruling(1, "duplicate", 1)),
        (["Is allergic to nuts.", "Is not allergic to nuts."], ruling(1, "duplicate", 2)),
        (["Is a chemist at Norvik.", "Runs the chess club at Norvik."], ruling(1, "duplicate", 2)),
    ],
)
def test_an_impossible_verdict_is_not_believed(smart, provider, texts, answer):
    write(smart, *texts)
    provider.will_answer(answer)
    assert (judge(smart), len(provider.bodies)) == ([], 1)


def test_private_mode_marks_only_exact_repeats(memory):
    for session, text in enumerate(["Likes tea.", "Likes tea.", "Likes green tea."]):
        memory.remember(text, kind="fact", session_id=str(session))
    memory.remember("Likes tea.", kind="fact", user_id="bram")
    assert judge(memory) == [("Likes tea.", "duplicate", "Likes tea.")]


def test_the_nightly_run_takes_each_fact_once_and_leaves_a_failure_for_a_retry(
    smart, provider, later
):
    write(smart, "Drives a car.", "Sold the car.")
    assert smart.consolidate(nightly=True).queued == 0
    later(DAY)
    assert [smart.consolidate(nightly=True).queued for _ in range(2)] == [2, 0]
    provider.will_answer(error(400), ruling(1, "superseded", 2))
    smart.compile()
    assert smart.consolidate(nightly=True).queued == 0
    smart.retry_jobs()
    smart.compile()
    assert len(smart.verdicts().results) == 1
    smart.configure(mode="private", derived="purge")
    assert (smart.verdicts().results, len(smart.facts().results)) == ([], 2)
