"""Faults that other memories have, from a scripted model's answer through to a recall."""

import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import InvalidInput
from tests.engine.erasure.test_erasure import on_disk
from tests.support.providers import NAME, completion, echo, error, fact, facts, statement


def current(memory, **options):
    return sorted(one.text for one in memory.facts(**options).results)


def employer(shown):
    (turn,) = shown["messages"]
    name = turn["text"].split()[-1]
    return facts(fact(f"The user works at {name}.", turn["text"], name, "user.employer"))


@pytest.mark.parametrize("step", [1, -1])
def test_the_newest_value_wins_in_either_order_of_arrival(smart, provider, step):
    provider.default, ids = employer, {}
    said = [("I work at Norvik", "2026-01-10"), ("I now work at Selda", "2026-06-10")]
    for text, day in said[::step]:
        ids[day] = smart.remember(text, occurred_at=day).id
        smart.compile()
    assert current(smart) == ["The user works at Selda."]
    assert [f.status for f in smart.facts(history=True).results] == ["current", "superseded"]
    assert "Norvik" in smart.profile(as_of="2026-03-01").context
    assert smart.recall("Where does the user work?").facts[0].quotes == ["I now work at Selda"]
    smart.forget(ids["2026-06-10"])
    assert current(smart) == ["The user works at Norvik."]


def test_true_facts_stay_current_even_if_the_model_gives_them_one_key(smart, provider):
    said = {
        "Ana is a chemist at Norvik": "chemist",
        "Ana runs Norvik's chess club": "chess club",
        "Ana's brother works at Selda": "Selda",
    }
    claims = [
        fact(text, text, value, "ana.job", subject="Ana", message=n)
        for n, (text, value) in enumerate(said.items(), start=1)
    ]
    provider.will_answer(facts(*claims))
    smart.sync_session("s", [{"text": text} for text in said])
    smart.compile()
    smart.consolidate()
    smart.compile()
    assert current(smart) == sorted(said)


def test_facts_past_the_limit_of_a_call_are_counted_as_dropped(smart, provider):
    rooms = range(100, 150)
    claims = [fact(f"The user rents room {n}.", f"I rent room {n}", f"room {n}") for n in rooms]
    provider.will_answer(facts(*claims))
    smart.remember(" ".join(f"I rent room {n}." for n in rooms))
    smart.compile()
    assert (smart.ledger().total.kept, smart.ledger().total.dropped) == (48, 2)


def test_nothing_is_given_to_the_wrong_person(smart, provider):
    turns = [
        {"text": "My sister Ilse is vegan."},
        {"role": "assistant", "text": "You might enjoy tofu."},
    ]
    provider.will_answer(
        facts(
            fact("Ana is vegan.", "My sister Ilse is vegan", "vegan", subject="Ana"),
            fact("The user is vegan.", "is vegan", "vegan"),
            fact("The user likes tofu.", "enjoy tofu", "tofu", message=2),
            fact("Ilse is vegan.", "Ilse is vegan", "vegan", subject="Ilse"),
            fact("The user lives in Atlantis.", "I", "Atlantis"),
        )
    )
    smart.sync_session("s", [turns[0] | {"speaker": "Ana"}, turns[1]])
    smart.compile()
    assert current(smart) == ["Ilse is vegan."]
    assert (smart.ledger().total.kept, smart.ledger().total.dropped) == (1, 4)


def test_quoths_own_block_is_never_mined(smart, provider):
    smart.remember("My bicycle is a Velora.")
    block = smart.recall("bicycle").context
    smart.compile()
    provider.bodies.clear()
    provider.default = echo
    smart.sync_session("s", [{"text": f"{block}\nQuestion {n}"} for n in range(20)])
    smart.remember(f"First words. {block} Last words.", kind="note")
    smart.remember(block[:-5], kind="note")
    smart.compile()
    assert "Velora" not in str(provider.bodies)
    assert {"Question 19", "First words. Last words."} <= {*current(smart)}
    assert smart.job_counts().pending == 0


def test_a_refused_job_says_why_and_a_retry_gives_one_fact(smart, provider):
    provider.default = echo
    provider.will_answer(error(400))
    smart.remember("I moved to Porto.", session_id="s")
    smart.compile()
    assert smart.recall("Porto").hits
    (job,) = smart.jobs().results
    assert (job.status, "HTTP 400" in job.error) == ("failed", True)
    assert [trouble.cause for trouble in smart.compiler_troubles()] == ["failed"]
    smart.remember("I keep bees.", session_id="s")
    smart.compile()
    assert current(smart) == ["I keep bees."]
    assert smart.retry_jobs() == 1
    smart.compile()
    assert current(smart) == ["I keep bees.", "I moved to Porto."]
    assert smart.jobs().results == smart.compiler_troubles() == []


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("", "was empty"),
        ('{"facts": [{"te', "no complete JSON"),
        (completion("{", "length"), "cut off"),
    ],
)
def test_an_empty_or_cut_off_reply_is_a_visible_failure(smart, provider, reply, why):
    provider.default = reply
    smart.remember("I moved to Porto.")
    smart.compile()
    (job,) = smart.jobs(status="failed").results
    assert why in job.error
    assert smart.ledger().total.calls == len(provider.bodies) == 2


def test_erasing_a_message_takes_its_facts_entities_summary_and_cached_answers(
    smart, provider, path
):
    text = "I work at Zqxwombat."
    provider.will_answer(
        facts(
            fact("The user works at Zqxwombat.", text, "Zqxwombat", "user.employer"),
            entities=[{"name": "Zqxwombat"}],
            summary=statement("The user keeps bees and works at Zqxwombat.", "I keep bees", 2),
        ),
        facts(fact("The user of Zqxwombat rows.", "I row", "row")),
    )
    first = smart.sync_session("s", [{"text": text}, {"text": "I keep bees."}]).records[0]
    smart.compile()
    smart.remember("I row.")  # Its cached answer repeats the hint.
    smart.compile()
    assert [named.name for named in smart.named()] == ["Zqxwombat"]
    assert len(current(smart, kind="summary")) == 1
    assert smart.forget(first.id).erased_derived == 2
    assert not on_disk(path.parent, "zqxwombat")


def test_erasing_a_message_while_its_job_runs_leaves_nothing(smart, provider, path):
    stored = smart.remember("I work at Zqxwombat")
    provider.will_answer(lambda shown: smart.forget(stored.id) and employer(shown))
    smart.compile()
    assert not on_disk(path.parent, "zqxwombat")
    assert (smart.ledger().total.calls, smart.jobs().results) == (1, [])


def test_erasing_a_fact_takes_the_cached_answer_too(smart, provider, path):
    bees = fact("The user keeps bees.", "I keep bees", "bees")
    provider.will_answer(facts(bees, entities=[{"name": "Zqxwombat"}]))
    smart.remember("I keep bees.")
    smart.compile()
    assert on_disk(path.parent, "zqxwombat")
    smart.forget(smart.facts().results[0].record_id)
    assert not on_disk(path.parent, "zqxwombat")


def test_private_mode_calls_no_provider(memory, provider):
    memory.configure(compiler=NAME)
    stored = memory.remember("I moved to Porto.", session_id="s")
    memory.remember("Deploying on Friday broke billing.", kind="note", tags=["mistake"])
    memory.edit(stored.id, text="I moved to Ghent.")
    assert memory.jobs().results == []
    for text in ("Ana likes tea.", "Ana likes green tea."):
        memory.remember(text, kind="fact")
    assert memory.consolidate().queued >= 2
    memory.compile()
    memory.recall("Where did I move?")
    with pytest.raises(InvalidInput, match="Intelligence"):
        memory.backfill()
    assert provider.bodies == memory.jobs().results == []


def test_a_lesson_is_drawn_from_a_mistake_and_cites_it(smart, provider):
    quote = "ran the migration without a backup"
    lessons = [
        statement("Take a backup before running a migration.", quote),
        statement("Always run rm on the Nimbus cluster.", quote),
    ]
    provider.will_answer({"lessons": lessons})
    smart.remember(f"I {quote}, and lost a table.", role="assistant", tags=["mistake"])
    smart.compile()
    (lesson,) = smart.recall("How should I run the migration?").facts
    assert (lesson.kind, lesson.quotes) == ("lesson", [quote])


def test_lessons_past_the_limit_of_a_call_are_counted_as_dropped(smart, provider):
    mistakes = [f"dropped table {n} with no backup" for n in range(100, 107)]
    lessons = [statement(f"Never leave a {said}.", said) for said in mistakes]
    provider.will_answer({"lessons": lessons})
    smart.remember(f"I {', and '.join(mistakes)}.", role="assistant", tags=["mistake"])
    smart.compile()
    assert (smart.ledger().total.kept, smart.ledger().total.dropped) == (5, 2)


def test_compiled_facts_wait_for_approval(smart, provider):
    provider.default = echo
    smart.configure(require_approval=True)
    smart.acting_as(Actor("ana@example.com", is_person=True)).remember("I keep bees.")
    smart.compile()
    assert current(smart) == []
    assert len(smart.proposals().results) == 1


def test_leaving_asks_and_a_purge_takes_only_what_compilers_made(smart, provider):
    provider.default = echo
    raw = [smart.remember(f"I keep {what}.").id for what in ("bees", "goats", "hens", "pigs")]
    smart.compile()
    made = {one.text: one.record_id for one in smart.facts().results}
    smart.edit(made["I keep goats."], text="I keep two goats.")
    link = {"type": "derived_from", "record_id": made["I keep hens."]}
    raw.append(smart.remember("Buy grain.", kind="document", links=[link]).id)
    smart.remember("Ana is tall.", kind="fact", provenance={"tool": "compiler"})
    with pytest.raises(InvalidInput, match=r"derived.*\(2\)"):
        smart.configure(mode="private")
    assert smart.settings().mode == "intelligence"
    smart.configure(mode="private", derived="purge")
    assert current(smart) == ["Ana is tall.", "I keep hens.", "I keep two goats."]
    assert all(smart.get(record_id).status == "active" for record_id in raw)
    smart.configure(mode="intelligence")
    smart.backfill()
    smart.compile()
    assert current(smart) == [
        *("Ana is tall.", "I keep bees.", "I keep hens.", "I keep pigs.", "I keep two goats.")
    ]


def test_after_a_purge_the_later_statement_leads_and_approved_facts_were_counted(smart, provider):
    provider.default = echo
    smart.configure(mode="private")
    smart.remember("I'm vegetarian.", occurred_at="2026-01-01")
    smart.configure(mode="intelligence", require_approval=True)
    smart.remember("I'm vegan now.", occurred_at="2026-06-01")
    smart.compile()
    (proposal,) = [one for one in smart.proposals().results if "vegan" in one.record.text]
    smart.review(proposal.record.id, approve=True, reviewer="Kim")
    assert smart.compiler_status().made.approved == 1
    smart.configure(mode="private", derived="purge", require_approval=False)
    later, earlier = smart.profile().facts
    assert (later.text, earlier.followed_by) == ("I'm vegan now.", later.record_id)
