import pytest

from quoth.engine.db.access import Actor
from quoth.engine.facts import verdicts
from quoth.engine.records import reads
from quoth.engine.text.tokens import count_tokens
from quoth.types.errors import Conflict, Forbidden, InvalidInput

JANUARY, JUNE = "2026-01-10T09:00:00Z", "2026-06-10T09:00:00Z"
NORVIK, SELDA = ("I work at Norvik.", JANUARY), ("I now work at Selda.", JUNE)
KIM, LEE = Actor("kim@example.com", is_person=True), Actor("lee@example.com", is_person=True)


def say(memory, text, when, *, fact=None, key="user.employer", **fields):
    """A message, and a fact drawn from it."""
    memory.configure(capture="manual")
    said = memory.remember(text, occurred_at=when, **fields)
    cited = [{"record_id": said.id, "start": 0, "end": len(text)}]
    claim = fact or f"Works at {text.split()[-1]}"
    drawn = memory.remember(
        claim, kind="fact", key=key, occurred_at=when, citations=cited, **fields
    )
    return said, drawn


def standing(recall):
    return {fact.text: fact.status for fact in recall.facts}


def profile(memory, **options):
    return [fact.text for fact in memory.profile(**options).facts]


def judge(memory, fact, winner, verdict):
    with memory._database.write() as db:
        pair = [reads.locate(db, Actor(), record.id) for record in (fact, winner)]
        return verdicts.give(db, Actor("judge"), *pair, verdict)


@pytest.mark.parametrize("order", [(NORVIK, SELDA), (SELDA, NORVIK)])
def test_the_newest_fact_wins_whatever_the_order_of_arrival(either, order):
    stored = {when: say(either, text, when) for text, when in order}
    recall = either.recall("Where do I work?")
    assert standing(recall) == {"Works at Selda.": "current", "Works at Norvik.": "superseded"}
    assert recall.facts[0].quotes == ["I now work at Selda."]
    assert standing(either.recall("Where do I work?", as_of="2026-03-01")) == {
        "Works at Norvik.": "current"
    }
    assert profile(either) == ["Works at Selda."]
    either.forget(stored[JUNE][0].id)
    assert standing(either.recall("Where do I work?")) == {"Works at Norvik.": "current"}


@pytest.mark.parametrize("budget", [40, 60, 80, 100, 130, 1600])
def test_an_outdated_message_is_quoted_only_marked_and_with_its_replacement(memory, budget):
    say(memory, *NORVIK)
    _, current = say(memory, *SELDA)
    recall = memory.recall("Norvik", token_budget=budget)
    assert (recall.hits[0].replaced_by, recall.facts[0].record_id) == ([current.id], current.id)
    assert count_tokens(recall.context) <= budget
    if "Norvik" in recall.context or budget == 1600:
        assert "[1] fact: Works at Selda." in recall.context
        assert "I work at Norvik. [note: outdated by 1]" in recall.context


def test_a_fact_that_the_caller_cannot_see_outdates_nothing(memory):
    say(memory, *NORVIK, user_id="ana")
    say(memory, *SELDA, user_id="ana", scope="private")
    say(memory, *SELDA, user_id="bram")
    recall = memory.recall("Norvik", user_id="ana")
    assert (standing(recall), recall.hits[0].replaced_by) == ({"Works at Norvik.": "current"}, [])
    assert profile(memory, user_id="ana", scopes=["default", "private"]) == ["Works at Selda."]


def test_saying_the_same_again_outdates_nothing(memory):
    memory.remember("I'm vegetarian.", occurred_at=JANUARY)
    memory.remember("I am a vegetarian, remember.", occurred_at=JUNE)
    recall = memory.recall("vegetarian")
    assert profile(memory) == ["I am a vegetarian, remember."]
    assert set(standing(recall).values()) == {"current"}
    assert "outdated" not in recall.context


def test_a_keyed_fact_can_come_true_again(memory):
    for city in ("Porto", "Braga", "Porto", "Porto"):
        memory.remember(f"Lives in {city}", kind="fact", key="user.city")
    timeline = [(fact.text[9:], fact.status) for fact in memory.facts(history=True).results]
    assert timeline == [("Porto", "current"), ("Braga", "superseded"), ("Porto", "duplicate")]
    assert len(memory.facts().results) == 1


def test_a_fact_brings_its_source_and_a_source_its_fact(memory):
    say(memory, "Miso knocked the vase over again.", JUNE, fact="Owns a cat.", key=None)
    assert [hit.text for hit in memory.recall("cat").hits] == ["Miso knocked the vase over again."]
    assert standing(memory.recall("vase")) == {"Owns a cat.": "current"}


def test_facts_keep_to_their_share_of_the_context_and_lessons_lead(memory):
    for n in range(30):
        memory.remember(f"We deployed build {n} to staging.", session_id="s")
        memory.remember(f"Deploy number {n} went out without any trouble at all.", kind="fact")
    memory.remember("It broke. Next time, deploy after a backup.", kind="note", tags=["mistake"])
    recall = memory.recall("deploy", token_budget=400)
    lines = [
        line for line in recall.context.splitlines() if "] fact:" in line or "] lesson:" in line
    ]
    assert recall.facts[0].kind == "lesson"
    assert lines[0].startswith("[1] lesson: Next time")
    assert count_tokens("".join(lines)) <= 100 < recall.token_count


def test_a_profile_fits_its_budget_and_puts_instructions_first(memory):
    memory.remember("Always answer in Spanish.", occurred_at=JANUARY)
    memory.remember("Is in Rome.", kind="fact", metadata={"valid_until": "2001-01-01"})
    memory.remember_many([{"text": f"Owns bicycle {n}.", "kind": "fact"} for n in range(30)])
    brief = memory.profile(token_budget=120)
    assert (brief.facts[0].text, brief.complete) == ("Always answer in Spanish.", False)
    assert brief.token_count <= 120
    assert "Rome" not in memory.profile().context


def test_a_profile_gives_the_newest_first_with_or_without_a_key(memory):
    memory.remember("Works at Norvik.", kind="fact", key="user.employer", occurred_at=JANUARY)
    memory.remember("Owns a kayak.", kind="fact", occurred_at=JUNE)
    assert profile(memory) == ["Owns a kayak.", "Works at Norvik."]


def test_a_recalls_citations_can_be_passed_back_as_they_came(memory):
    memory.remember("The kayak is red.")
    cited = memory.recall("kayak").citations
    assert memory.recall("kayak", exclude={"citations": cited}).hits == []
    memory.remember("Has a red kayak.", kind="fact", citations=cited)
    assert memory.facts().results[0].citations == cited


def test_a_rejection_cannot_change_the_proposal(memory):
    memory.configure(require_approval=True)
    note = memory.remember("Deploys on Fridays.", kind="note")
    for change in ({"text": "Never deploys."}, {"tags": ["wrong"]}):
        with pytest.raises(InvalidInput, match="only for an approval"):
            memory.acting_as(KIM).review(note.id, approve=False, **change)
    assert memory.get(note.id).status == "proposed"


def test_rules_capture_only_the_users_own_word_and_follow_an_edit(memory):
    said = memory.remember("Hi! I'm vegetarian. My sister Ilse is vegan.")
    memory.remember("I prefer tofu.", role="assistant")
    assert profile(memory) == ["I'm vegetarian."]
    memory.edit(said.id, text="I'm pescatarian.")
    assert profile(memory) == ["I'm pescatarian."]
    memory.configure(capture="manual")
    memory.remember("I prefer window seats.")
    assert profile(memory) == ["I'm pescatarian."]


def test_a_citation_must_lie_within_its_source(memory):
    cited = [{"record_id": memory.remember("Short.").id, "start": 0, "end": 99}]
    with pytest.raises(InvalidInput, match=r"citations\[0\].end"):
        memory.remember("Long.", kind="fact", citations=cited)
    assert memory.facts().results == []


def test_a_verdict_can_be_seen_and_undone_and_is_not_made_again(memory):
    (_, old), (_, new) = say(memory, *NORVIK, key=None), say(memory, *SELDA, key=None)
    assert not judge(memory, new, old, "superseded")
    assert judge(memory, old, new, "superseded")
    assert profile(memory) == ["Works at Selda."]
    memory.undo_verdict(old.id, reason="Has two jobs")
    assert not judge(memory, old, new, "superseded")
    (verdict,) = memory.verdicts().results
    assert (verdict.fact.id, bool(verdict.undone_at), len(profile(memory))) == (old.id, True, 2)


def test_the_next_recall_heeds_a_verdict_and_its_undoing(memory):
    def opening():
        return set(memory.recall("Where do I work?", profile=True).profile)

    (_, old), (_, new) = say(memory, *NORVIK, key=None), say(memory, *SELDA, key=None)
    assert opening() == {old.id, new.id}
    judge(memory, old, new, "superseded")
    assert opening() == {new.id}
    memory.undo_verdict(old.id, reason="Has two jobs")
    assert opening() == {old.id, new.id}


def test_the_people_that_facts_name_are_listed_and_lead_back_to_them(memory):
    for text, names in [
        ("Ilse is vegan.", [{"name": "Ilse", "type": "person"}, 3]),
        ("Other.", "x"),
    ]:
        memory.remember(text, kind="fact", metadata={"entities": names})
    assert [(each.name, each.type, each.facts) for each in memory.named()] == [
        ("Ilse", "person", 1)
    ]
    assert [fact.text for fact in memory.facts(entity="ilse").results] == ["Ilse is vegan."]


class TestReview:
    @pytest.fixture
    def note(self, memory):
        memory.configure(require_approval=True)
        return memory.remember("Refunds take 14 days.", kind="note", external_id="policy")

    def test_nothing_unapproved_is_recalled_but_what_was_said_is(self, memory, note):
        memory.remember("I'm vegetarian.")
        assert (memory.recall("refunds").status, profile(memory)) == ("empty", [])
        assert memory.recall("vegetarian").hits
        waiting = [(each.proposer, each.quotes) for each in memory.proposals().results]
        assert waiting == [("library", []), ("rules", ["I'm vegetarian."])]

    def test_a_person_approves_with_an_edit_by_name(self, memory, note):
        memory.acting_as(KIM).review(note.id, approve=True, text="Refunds take 30 days.")
        assert memory.recall("refunds").hits[0].text == "Refunds take 30 days."
        assert memory.audit(action="record.approved").results[0].detail["reviewer"] == KIM.name
        with pytest.raises(Conflict):
            memory.acting_as(LEE).review(note.id, approve=False)

    def test_the_proposer_cannot_approve(self, memory, note):
        with pytest.raises(Forbidden):
            memory.review(note.id, approve=True, reviewer="Someone else")

    @pytest.mark.parametrize("approve", [False, None])
    def test_revoking_and_restoring_is_no_way_round(self, memory, note, approve):
        if approve is not None:
            memory.acting_as(KIM).review(note.id, approve=approve)
        memory.revoke(note.id, reason="-")
        memory.restore(note.id, reason="-")
        assert memory.recall("refunds").status == "empty"

    def test_a_program_that_changes_an_approved_text_proposes_it_again(self, memory, note):
        for change in (
            lambda: memory.edit(note.id, text="Refunds take a year."),
            lambda: memory.remember("Refunds never come.", kind="note", external_id="policy"),
        ):
            memory.acting_as(KIM).review(note.id, approve=True)
            change()
            assert memory.get(note.id).status == "proposed"


def test_a_recalled_block_is_neither_stored_nor_mined_again(memory):
    memory.remember("I'm vegetarian.")
    for turn in range(20):
        block = memory.recall("vegetarian").context
        text = [f"{block}\n\nTurn {turn}.", f"Turn {turn}.\n{block}".replace("\n", "\r\n")][
            turn % 2
        ]
        stored = memory.remember(text, session_id="s")
        assert (memory.get(stored.id).text, stored.redacted) == (f"Turn {turn}.", ["recalled"])
    assert memory.get(memory.remember(block).id).text == "[redacted:recalled]"
    assert memory.records(q="vegetarian").count == len(memory.facts(history=True).results) == 1
    about_it = "What do <quoth-memory> and </quoth-memory> mean?"
    assert memory.get(memory.remember(about_it).id).text == about_it
