import pytest

from accounts.access import caller_for_member
from memory.services import sources
from tests.dashboard.visiting import error_beside, text_of
from tests.support.scenes.sources import set_scene


@pytest.fixture
def caller(admin, project):
    return caller_for_member(admin, project.slug)


@pytest.fixture
def source(caller):
    return set_scene(caller, str)["source"]


def test_a_project_with_no_source_is_told_how_to_add_one(visit, viewer):
    assert "quoth sync ./docs" in visit(viewer).get("sources").text


def test_the_pages_show_health_files_and_problems(visit, viewer, source):
    listed = text_of(visit(viewer).get("sources", degraded="true"))
    assert "handbook 1 file could not be read. Partial ana 1" in listed
    detail = text_of(visit(viewer).get("source", source))
    assert "pay.md Norvik has locked it. 0 – – leave.md 1" in detail
    assert "Remove" not in detail
    assert "pay.md" not in visit(viewer).get("source", source, q="LEAVE").text
    assert "cursor" in visit(viewer).get("sources", after="junk").text


def test_removal_says_how_much_and_asks_why(visit, admin, caller, source):
    assert "This removes 1 section." in text_of(visit(admin).get("remove_source", source))
    assert "required" in error_beside(visit(admin).post("remove_source", source), "reason")
    stale = visit(admin).post("remove_source", source, reason="Moved", counted=7)
    assert "Check the new count" in text_of(stale)
    assert 'name="counted" value="1"' in stale.text
    assert sources.search(caller, {"degraded": True}).count == 1
    visit(admin).post("remove_source", source, reason="Moved")
    assert sources.search(caller, {}).count == 0


def test_the_lab_shows_coverage_and_lines(visit, viewer, source):
    def ask(query, user_id="ana"):
        return text_of(visit(viewer).get("lab", query=query, user_id=user_id))

    assert "leave.md:1-3" in ask("leave")
    assert "Coverage Incomplete handbookPartial" in ask("leave")
    assert "Quoth could not look everywhere" in ask("volcano")
    assert "handbook" not in ask("volcano", user_id="bo")
