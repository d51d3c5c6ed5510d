from dataclasses import replace
from unittest.mock import Mock

import apsw
import pytest

from accounts.access import caller_for_key
from accounts.models import AuditEntry, Project
from memory.services import records
from memory.services.projects import attention, files, sample, status
from memory.services.projects.attention import ModelSuggestion
from quoth.engine.embeddings.embedders import DEFAULT_MODEL, MULTILINGUAL_MODEL
from quoth.types.errors import DiskFull
from quoth.types.jobs import EmbeddingStatus, JobCounts
from tests.dashboard.visiting import Visitor, snippet, text_of


@pytest.fixture
def reporting(monkeypatch, operator):
    """Have the status service report a state that takes a broken model to reach."""

    def report(state="ready", embedded=10, pending=0, failed=0, serving=None):
        embeddings = EmbeddingStatus(state, "mini", "No network.", 10, embedded, serving)
        now = replace(
            status.status(operator), jobs=JobCounts(pending, failed), embeddings=embeddings
        )
        monkeypatch.setattr(status, "status", lambda caller: now)

    return report


def test_the_key_is_shown_once_and_is_not_admin(visit, admin):
    me = visit(admin)
    reply = me.post("start_key")
    key = snippet(reply, "key")
    assert caller_for_key(key).permissions == {"read", "write"}
    assert key in snippet(reply, "write-call")
    assert key not in me.get("overview").text + str(dict(me.client.session))


def test_the_steps_give_way_to_real_figures(visit, viewer, remember):
    me = visit(viewer)
    assert "Ask an admin" in me.get("overview").text
    assert me.get("arrival").status_code == 204
    for user in "ana", "ana", "bo":
        remember("Hello there", user_id=user, session_id="one")

    assert "Hello there" in me.get("arrival").text
    for query in "Hello", "Hello", "Hello", "Nothing like it":
        me.get("lab", query=query, user_id="ana")
    reply = me.get("overview", window="7d")
    assert "Records 3 3 written in 7 days Recalls 4" in text_of(reply)
    assert "Empty recalls 25.0%" in text_of(reply)
    assert reply.text.count("data-value=") == 7 * 3
    assert 'data-value="3"' in reply.text
    assert "p95, ms" in me.get("overview", plot="latency").text
    assert "in 24 hours" in me.get("overview", window="ever").text


@pytest.mark.parametrize(
    ("state", "title", "detail"),
    [
        ({"failed": 2, "state": "unavailable"}, "2 jobs failed", "Retry"),
        ({"state": "unavailable"}, "Model unavailable", "No network."),
        ({"state": "loading"}, "Model loading", "keywords"),
        ({"embedded": 4, "pending": 1}, "Embedding 6 passages", "4 of 10"),
        ({"state": "loading", "serving": "old"}, "Model loading", "uses the earlier model"),
        ({"embedded": 4, "pending": 1, "serving": "old"}, "Embedding 6 passages", "earlier model"),
    ],
)
def test_trouble_is_on_the_overview_and_the_dot(state, title, detail, visit, editor, reporting):
    reporting(**state)
    me = visit(editor)
    assert title in me.get("overview").text
    assert detail in text_of(me.get("attention"))
    assert text_of(me.get("health")) == title


@pytest.fixture
def mostly_russian(remember, monkeypatch):
    """The project's file is open by then, and stays on keywords, so that no model is loaded."""
    for n in range(10):
        remember(f"Мы идём на рынок в {n}." if n < 6 else f"We are going to the market at {n}.")
    monkeypatch.setenv("QUOTH_EMBEDDING_MODEL", "")


def test_only_an_admin_is_offered_the_multilingual_model(visit, admin, editor, mostly_russian):
    told, offered = (text_of(visit(user).get("attention")) for user in (editor, admin))
    assert "About 60% of the text is not English" in told
    assert "Use the multilingual model" not in told
    assert "Use the multilingual model" in offered


@pytest.mark.parametrize("how", ["english text", "chosen", "other default", "not offered"])
def test_the_multilingual_model_is_not_pressed_on_anyone(
    how, operator, visit, admin, remember, mostly_russian, monkeypatch, settings
):
    assert attention.needed(operator).suggested_model == ModelSuggestion(MULTILINGUAL_MODEL, 0.6)
    if how == "english text":
        for n in range(15):
            remember(f"They are coming back from the market at {n}.")
    elif how == "chosen":
        visit(admin).post("settings_memory", embedding_model=DEFAULT_MODEL)
    elif how == "other default":
        monkeypatch.setenv("QUOTH_EMBEDDING_MODEL", "example/other")
    else:
        settings.QUOTH_EMBEDDING_MODELS = ["default"]
    assert attention.needed(operator).suggested_model is None


def test_the_polled_dot_asks_little(visit, admin, remember, monkeypatch, django_assert_num_queries):
    statements = []

    def trace(db):
        db.exec_trace = lambda cursor, sql, values: statements.append(sql) or True

    monkeypatch.setattr(apsw, "connection_hooks", [trace])
    remember("Hello")
    me = visit(admin)
    me.get("overview")
    statements.clear()
    monkeypatch.setattr(files.OPEN, "use", opening := Mock(wraps=files.OPEN.use))
    with django_assert_num_queries(6):  # Session, user, project, keys twice, and webhooks.
        assert text_of(me.htmx("health").get("health")).startswith("Healthy")
    assert opening.call_count == 2  # For its status, and for what needs attention.
    assert 0 < sum("SELECT" in sql for sql in statements) <= 18


def test_the_page_is_told_when_the_trouble_ends(visit, viewer, reporting):
    reporting()
    reply = visit(viewer).get("attention")
    assert text_of(reply) == ""
    assert "recovered" in reply["HX-Trigger"]


def test_a_storage_fault_is_named(visit, viewer, monkeypatch):
    def fail(caller):
        raise DiskFull("The disk is full.")

    monkeypatch.setattr(status, "status", fail)
    reply = visit(viewer).get("overview")
    assert reply.status_code == 503
    assert "The disk is full." in reply.text


@pytest.fixture
def in_sample(visit, owner):
    me = visit(owner)
    me.post("add_sample")
    return Visitor(me.client, Project.objects.get(is_sample=True))


def test_there_is_one_sample_and_it_leaves_the_project_empty(in_sample, visit, owner, operator):
    assert visit(owner).post("add_sample").url == in_sample.url("overview")
    assert status.status(operator).records == 0


def test_every_suggested_question_has_hits_on_keywords_alone(in_sample):
    for question in sample.questions():
        assert in_sample.get("lab", **question).context["result"].hits, question


def test_removing_the_sample_gives_a_count_and_needs_a_reason(in_sample, data_folder):
    count = in_sample.get("records").context["page"].count
    reply = in_sample.post("remove_sample", reason=" ")
    assert f"This removes {count} records." in reply.text
    assert Project.objects.filter(is_sample=True).exists()

    in_sample.post("remove_sample", reason="Seen it")
    assert not Project.objects.filter(is_sample=True).exists()
    assert AuditEntry.objects.get(action="project.deleted").reason == "Seen it"
    assert not list(data_folder.rglob(f"{in_sample.project.id}*"))


def test_a_real_project_cannot_be_removed_as_a_sample(visit, owner):
    assert visit(owner).post("remove_sample", reason="Oops").status_code == 404
    assert Project.objects.count() == 1


def test_a_project_whose_records_are_all_archived_says_so(visit, viewer, operator, remember):
    records.revoke(operator, remember("Hello"), {"reason": "Old"})
    assert "The only record is archived" in text_of(visit(viewer).get("overview"))
