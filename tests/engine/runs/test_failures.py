import pytest

from quoth.engine.db.access import Actor
from quoth.engine.runs import failures
from quoth.types.errors import Forbidden


def ask(memory, *queries, via="rest", **options):
    traces = [memory.trace(via, query=query, **{"user_id": "ana", **options}) for query in queries]
    memory.keep_runs(traces)
    return traces[-1].recall.id


def groups(memory, **options):
    found = memory.failing_questions(**options).results
    return [[(each.query, each.runs) for each in group.phrasings] for group in found]


def test_like_questions_are_counted_together_and_small_talk_is_left_out(either):
    ask(either, *["Thanks!", "ok", "Good morning!", "lol that's funny"] * 5)
    ask(either, "When is my flight?", "what's the password for the wifi")
    ask(either, "what is my WiFi password", "What is my wifi password?", user_id="bo")
    assert groups(either) == [
        [("What is my wifi password?", 2), ("what's the password for the wifi", 1)],
        [("When is my flight?", 1)],
    ]
    found = either.failing_questions(limit=1)
    assert (found.count, found.rightly_empty, found.complete) == (2, 20, True)
    assert [(g.runs, g.empty, g.nothing_to_search, g.users) for g in found.results] == [
        (3, 3, 3, 2)
    ]


def test_with_a_model_they_need_share_no_word_but_one(hybrid):
    ask(hybrid, "When is my dentist appointment?", "what time is the dentist", "Where do I work?")
    assert [len(group) for group in groups(hybrid)] == [2, 1]


@pytest.mark.parametrize(
    "questions",
    [
        ("What is my dog's name?", "what's my cat's name"),
        ("When is my dentist appointment?", "When is my doctor appointment?"),
        ("What did I cook on Monday night?", "What did I cook on Friday night?"),
        ("Who approved invoice 1041 last week?", "Who approved invoice 1042 last week?"),
    ],
)
def test_one_question_about_two_things_is_two_questions(either, questions):
    ask(either, *questions)
    assert len(groups(either)) == 2


def test_a_synonym_makes_no_new_question(hybrid):
    ask(hybrid, "What is my dog's name?", "what's my dog called")
    ask(hybrid, "When is my mom's birthday?", "When is my mother's birthday?")
    assert [len(group) for group in groups(hybrid)] == [2, 2]


def test_votes_overrule(memory):
    memory.remember("I adopted a cat.", user_id="ana")
    ask(memory, "cat")
    ask(memory, "submarine", via="dashboard")
    memory.rate_run(ask(memory, "Run the tests", "run the tests"), rating="up")
    assert groups(memory) == []
    for query in "cat", "thanks":
        memory.rate_run(voted := ask(memory, query, via="dashboard"), rating="down")
    thanks, cat = memory.failing_questions().results
    assert (thanks.phrasings[0].run_id, cat.down_voted, cat.empty) == (voted, 1, 0)


def test_a_chat_that_got_only_its_profile_found_nothing(memory):
    memory.remember("I'm allergic to peanuts.", user_id="ana")
    trace = memory.trace("rest", user_id="ana", messages=[{"text": "Which submarine did I buy?"}])
    memory.keep_runs([trace])
    assert trace.recall.status == "ok"
    assert groups(memory) == [[("Which submarine did I buy?", 1)]]


@pytest.mark.parametrize("limit", ["SCANNED", "MOST_RUNS", "MOST_READINGS"])
def test_it_reads_only_the_latest_and_says_so(limit, memory, monkeypatch):
    monkeypatch.setattr(failures, limit, 2)
    ask(memory, "When is my flight?", "Where is my bicycle?", "Who is my doctor?")
    assert groups(memory) == [[("Who is my doctor?", 1)], [("Where is my bicycle?", 1)]]
    assert not memory.failing_questions().complete


def test_it_has_nothing_old_erased_or_unkept(memory, set_clock):
    ask(memory, "When is my flight?")
    set_clock(days=4)
    ask(memory, "Who is my doctor?", user_id="bo")
    assert (len(groups(memory)), groups(memory, days=1)) == (2, [[("Who is my doctor?", 1)]])
    memory.erase(user_id="bo", reason="Asked")
    assert groups(memory) == [[("When is my flight?", 1)]]
    with pytest.raises(Forbidden):
        memory.acting_as(Actor(user_id="ana")).failing_questions()
    memory.configure(keep_query_text=False)
    assert groups(memory) == []
