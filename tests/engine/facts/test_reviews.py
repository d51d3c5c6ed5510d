import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import Conflict, InvalidInput


@pytest.fixture
def propose(memory):
    memory.configure(require_approval=True)

    def proposed(text, by="agent", **fields):
        return memory.acting_as(Actor(by)).remember(text, kind="fact", **fields).id

    return proposed


def waiting(memory):
    return [proposal.record.text for proposal in memory.proposals().results]


def test_many_are_approved_but_not_the_reviewers_own(memory, propose):
    propose("Keeps bees.", user_id="ana")
    propose("Keeps goats.", user_id="ana", by="Kim")
    propose("Keeps wasps.", user_id="bo")
    memory.revoke(memory.remember("Not a proposal.", user_id="ana").id, reason="Wrong")
    assert memory.review_many(approve=True, reviewer="Kim", user_id="ana").changed == 1
    assert [fact.text for fact in memory.facts().results] == ["Keeps bees."]
    assert memory.review_many(approve=False, reviewer="Kim", all_users=True).changed == 2
    assert waiting(memory) == []
    assert [entry.action for entry in memory.audit(limit=2).results] == [
        "record.rejected",
        "record.approved",
    ]


def test_a_review_of_many_names_them_and_approves_no_text_unseen(memory, propose):
    asked = {"approve": True, "reviewer": "Kim"}
    with pytest.raises(InvalidInput):
        memory.review_many(**asked)
    ids = [propose("Keeps bees.")]
    seen = memory.review_many(**asked, ids=ids, dry_run=True).fingerprint
    memory.edit(ids[0], text="Is owed a refund.")
    with pytest.raises(Conflict):
        memory.review_many(**asked, ids=ids, expect=seen)
    assert waiting(memory) == ["Is owed a refund."]


@pytest.mark.parametrize(
    ("name", "old", "new", "now"),
    [
        ("Norvik", "Works at Norvik.", "Works at Selda.", "Selda"),
        ("Norvik Labs", "Works at Norvik Labs.", "Works at Selda Labs.", "Selda Labs"),
        ("Norvik", "Works at Norvik.", "Has a new job with Selda since the spring.", "Selda"),
        ("Norvik", "Norvik employs her.", "Selda employs her.", "Selda"),
        ("Ann", "Lives with Ann.", "Lives with Anna.", "Anna"),
        ("Норвик", "Работает в Норвик.", "Работает в Сельда.", "Сельда"),
        ("Norvik", "Works at Norvik.", "Worked at norvik.", "Norvik"),
        ("Norvik", "Works at Norvik.", "Works at home.", None),
        ("Norvik", "Works at Norvik.", "Is retired.", None),
    ],
)
def test_a_corrected_fact_names_what_its_text_names(memory, propose, name, old, new, now):
    metadata = {"value": name, "entities": [{"name": name, "type": "organization"}], "n": 1}
    reviewed = memory.review(propose(old, metadata=metadata), approve=True, reviewer="K", text=new)
    expected = [(now, "organization")] if now else []
    assert [(each.name, each.type) for each in memory.named()] == expected
    assert (reviewed.metadata.get("value"), reviewed.metadata["n"]) == (now, 1)


def test_an_edit_and_a_resend_rename_too_unless_they_bring_metadata(memory):
    named = {"entities": [{"name": "Norvik"}, "odd", {"name": 3}]}
    fact = memory.remember("Works at Norvik.", kind="fact", external_id="job", metadata=named)
    memory.edit(fact.id, text="Works at Selda.")
    assert [each.name for each in memory.named()] == ["Selda"]
    memory.remember("Works at Tamm.", kind="fact", external_id="job")
    assert [each.name for each in memory.named()] == ["Tamm"]
    assert memory.edit(fact.id, text="Works at Ulva.", metadata=named).metadata == named
