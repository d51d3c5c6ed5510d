import pytest

from accounts import access, keys
from memory.services import facts, records, settings
from quoth.types.errors import Conflict
from tests.dashboard.visiting import text_of


@pytest.fixture
def proposal(operator, remember):
    settings.change(operator, {"require_approval": True, "approvals_required": 2})
    remember("Eats no meat.", kind="fact")
    return facts.proposals(operator, {}).results[0].record.id


def test_the_page_says_who_has_approved_and_how_many_more_must(
    visit, editor, owner, operator, proposal
):
    assert "Needs 2 approvals." in text_of(visit(editor).get("proposals"))
    so_far = f"Approved by {editor.email}. Needs 1 more."
    assert so_far in text_of(
        visit(editor).htmx("x").post("decide", proposal, version=1, decision="approve")
    )
    assert "You have approved this." in text_of(visit(editor).get("proposals"))
    theirs = text_of(visit(owner).get("proposals"))
    assert (so_far in theirs, "You have approved" in theirs) == (True, False)
    visit(owner).post("decide", proposal, version=1, decision="approve")
    assert records.get(operator, proposal).status == "active"


def test_a_reviewer_sees_whom_a_to_do_is_for(visit, editor, remember, proposal):
    remember("Rotate the keys.", kind="note", tags=["todo", "for:codex"])
    shown = text_of(visit(editor).get("proposals"))
    assert ("to-do for codex" in shown, shown.count("to-do for")) == (True, 1)


def test_a_member_does_not_count_again_through_their_keys(owner, project, proposal):
    member = access.caller_for_member(owner, project.slug)
    first = access.caller_for_key(keys.create(member, name="A", permissions=["admin"])[1])
    second = access.caller_for_key(keys.create(first, name="B", permissions=["admin"])[1])
    above = access.manager_for_key(
        keys.create_for_organization(access.manager_of(member), name="C")[1]
    )
    third = access.caller_for_key(
        keys.create(above.inside(project.slug), name="D", permissions=["admin"])[1]
    )
    facts.review(member, proposal, {"approve": True})
    for key in first, second, third:
        with pytest.raises(Conflict, match="already"):
            facts.review(key, proposal, {"approve": True, "reviewer": "Somebody Else"})
