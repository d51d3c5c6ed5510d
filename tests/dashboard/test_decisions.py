import pytest

from memory.services import decisions
from tests.dashboard.visiting import text_of
from tests.support.scenes.decisions import ANCHOR, set_scene


@pytest.fixture
def decision(operator):
    return set_scene(operator, str)["decision"]


def test_decisions_are_listed_by_freshness_and_past_ones_are_marked(
    visit, viewer, operator, decision
):
    seen = {"anchor_hash": ANCHOR["hash"], "freshness": "stale", "path": "auth.py"}
    survey = {"branch": "main", "commit": "b" * 40, "committed_at": "2026-01-01"}
    decisions.report_freshness(operator, survey | {"sightings": [seen | {"decision_id": decision}]})

    def page(**filters):
        return text_of(visit(viewer).get("decisions", **filters))

    assert "Stale auth.py::login Login uses tokens." in page(freshness="stale", q="py::log")
    assert "Nothing matches" in page(freshness="fresh")
    assert "Cookies." not in page()
    assert "Superseded auth.py::login Cookies." in page(status="all")
    assert f"confirm {decision[:8]}" in text_of(visit(viewer).get("decision", decision))


def test_an_override_is_shown_with_who_and_why(visit, viewer, decision):
    assert "by Ana: A spike" in text_of(visit(viewer).get("guard_runs", verdict="overridden"))
    assert "A spike" not in text_of(visit(viewer).get("guard_runs", verdict="blocked"))


def test_an_editor_retires_a_decision_once(visit, editor, operator, decision):
    visit(editor).post("retire_decision", decision, reason="No longer")
    assert decisions.get(operator, decision).status == "retired"
    assert "retired already" in text_of(visit(editor).post("retire_decision", decision, reason="A"))
