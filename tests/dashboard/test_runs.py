import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.services import erasure, evaluations, recall, records, runs
from memory.services.usage import quotas
from tests.dashboard.visiting import error_beside, link, text_of

MARKUP = "cat <img src=x>"


@pytest.fixture
def cat(remember):
    return remember("I adopted a cat <img src=x>.", user_id="ana", external_id="m1")


@pytest.fixture
def ask(operator, cat):
    def run(query=MARKUP, **options):
        return recall.recall(operator, {"query": query, "user_id": "ana", **options}).id

    return run


def test_a_viewer_lists_filters_and_pages_runs(visit, viewer, ask):
    ask("submarine", user_id="bo")
    for _ in range(25):
        ask("cat")
    visitor = visit(viewer)
    first = visitor.get("runs")
    assert "submarine" not in first.text
    assert "submarine" in visitor.client.get(link(first, "next")).text
    for narrowed in {"only": "empty"}, {"user_id": "bo"}, {"q": "SUBMAR"}:
        assert [r.query for r in visitor.get("runs", **narrowed).context["page"].results] == [
            "submarine"
        ]


def test_a_run_shows_no_text_that_is_hidden_or_erased(visit, viewer, ask, cat, operator):
    run_id, visitor = ask("adopted zebra cat"), visit(viewer)
    assert "I adopted a cat" in text_of(visitor.get("run", run_id))
    records.revoke(operator, cat, {"reason": "Wrong"})
    assert "I adopted" not in text_of(visitor.get("run", run_id))
    erasure.forget(operator, cat, {})
    assert "zebra" not in visitor.get("run", run_id).text + visitor.get("runs").text


def test_a_replay_is_asked_at_the_runs_own_time(visit, viewer, ask):
    shown = visit(viewer).get("run", ask()).context
    asked = visit(viewer).client.get(shown["replay"]).context["question"]
    assert (asked.query, asked.user_id, asked.now) == (MARKUP, "ana", shown["run"].at)


def test_failing_questions_lead_to_the_lab(visit, viewer, ask):
    assert "Nothing failed in 7 days" in text_of(visit(viewer).get("failing_runs"))
    ask("thanks")
    run_id = ask("Where is my <b>submarine</b>?")
    for page in visit(viewer).get("failing_runs"), visit(viewer).htmx("").get("top_failing_runs"):
        assert f'?replay={run_id}">Where is my &lt;b&gt;' in page.text
        assert "thanks" not in page.text


def test_a_run_counts_what_it_excluded(visit, viewer, ask, cat):
    run_id = ask(workspace="shop", exclude={"record_ids": [cat], "session_ids": ["a", "b"]})
    shown = visit(viewer).get("run", run_id).context["parameters"]
    assert shown == {"workspace": "shop", "excluded": "1 record, 2 sessions"}


def test_thumbs_and_the_note_leave_each_other_alone(visit, editor, viewer, ask, operator):
    run_id = ask()
    visit(editor).post("rate_run", run_id, note="Stale")
    thumbs = visit(editor).htmx("").post("rate_run", run_id, rating="down")
    assert 'value="" aria-pressed="true" aria-label="Bad recall"' in thumbs.text
    assert visit(viewer).post("rate_run", run_id, rating="up").status_code == 403
    assert (runs.get(operator, run_id).rating, runs.get(operator, run_id).note) == ("down", "Stale")


def test_search_and_the_record_drawer_find_runs(visit, viewer, ask, cat):
    run_id, visitor = ask(), visit(viewer)
    address = visitor.url("run", run_id)
    assert address in visitor.get("search", q="CAT").text
    assert address in visitor.get("search", q=run_id).text
    assert address in visitor.htmx("").get("record_runs", cat).text


def test_the_lab_compares_two_settings(visit, viewer, cat, remember):
    remember("The cat needs an operation.", user_id="ana", scope="private")
    asked = {"query": "cat", "user_id": "ana"}
    said = text_of(visit(viewer).get("lab", **asked, **{"b-scopes": "default, private"}))
    assert "1 hit in common" in said
    assert (said.count("Only in B"), said.count("Only in A")) == (1, 0)
    assert 'aria-labelledby="variant-title" hidden' in visit(viewer).get("lab", **asked).text
    refused = visit(viewer).get("lab", **asked, **{"b-limit": "0"})
    assert "greater than or equal to 1" in text_of(refused)


def test_why_not_takes_an_id_an_external_id_or_words(visit, viewer, cat, operator):
    for name in cat, "m1", "adopted":
        reply = visit(viewer).htmx("verdicts").get("why_not", query="cat", user_id="bo", why=name)
        assert "It belongs to ana, and this recall is for bo." in text_of(reply)
    assert runs.search(operator, {}).results == []


def test_a_case_needs_a_record_that_exists(visit, editor, ask):
    run_id = ask()
    assert "at least one record" in visit(editor).post("save_case", run_id, expected="").text
    assert "m9 is not" in error_beside(
        visit(editor).post("save_case", run_id, expected="m9"), "expected"
    )


def test_uploaded_cases_are_evaluated_and_a_broken_one_is_shown(visit, editor, cat, operator):
    visitor = visit(editor)

    def upload(text):
        return visitor.post("upload_cases", file=SimpleUploadedFile("a.csv", text.encode()))

    def evaluate():
        visitor.post("start_evaluation", label=MARKUP)
        assert "0 of 1 case" in visitor.get("evaluations").text
        evaluations.Evaluator()()

    assert "Line 2: expected: m9 is not" in upload("query,expected\ncat,m9").text
    assert "no cases to evaluate" in visitor.post("start_evaluation").text
    upload(f"query,user_id,expected\n{MARKUP},ana,m1")
    evaluate()
    records.revoke(operator, cat, {"reason": "Wrong"})
    evaluate()
    reply = visitor.get("evaluations")
    assert [values for _, values in reply.context["chart"].rows] == [[1, 1], [0, 0]]
    assert "-1.000 on the one before" in reply.text
    assert "Worse ana 100% → 0%" in text_of(reply)
    assert "It is revoked" in visitor.client.get(reply.context["outcomes"][0][1]).text
    visitor.post("delete_case", evaluations.cases(operator, {}).results[0].id)
    assert "There are no cases yet" in visitor.get("cases").text


def test_markup_stays_text_on_every_page(visit, editor, ask, cat, operator):
    run_id = ask()
    runs.rate(operator, run_id, {"rating": "up", "note": MARKUP})
    case = evaluations.save_case(operator, run_id, {"expected": [cat]})
    started = evaluations.start(operator, {"label": MARKUP})
    pages = [("runs",), ("run", run_id), ("save_case", run_id), ("record_runs", cat), ("cases",)]
    pages += [("delete_case", case.id), ("evaluations",), ("evaluation", started.id)]
    for _ in "pending", "complete":
        for page in pages:
            markup = visit(editor).htmx("").get(*page).text
            assert "&lt;" in markup
            assert "<img src=x" not in markup
        evaluations.Evaluator()()


def test_the_lab_says_when_the_quota_is_spent(visit, viewer, ask, operator):
    quotas.change(operator, {"recalls_per_month": 1})
    ask()
    assert "monthly quota" in visit(viewer).htmx("results").get("lab", query="cat").text
