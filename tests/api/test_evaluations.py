from io import BytesIO

from accounts.access import caller_for_operator
from memory.services import evaluations, records
from memory.services.projects import files
from tests.support.examiner import examiner
from tests.support.providers import NAME, provider  # noqa: F401


def test_uploaded_cases_are_evaluated_in_the_background(api, api_with):
    api.remember("I adopted a cat.", user_id="ana", external_id="m1")
    ci = api_with("read", "write")
    added = ci.send("POST", "cases/upload", "query;user_id;expected;notes\ncat;ana;m1;x").json()
    assert (added["added"], added["ignored"]) == (1, ["notes"])
    started = ci.post("evaluations", label="abc123").json()
    assert started["status"] == "pending"
    evaluations.Evaluator()()
    assert ci.get(f"evaluations/{started['id']}").json()["recall"] == 1
    assert ci.get(f"evaluations/{started['id']}/outcomes").json()["results"][0]["rank"] == 1
    assert api.get("runs").json()["results"] == []
    assert ci.delete(f"cases/{added['ids'][0]}").status_code == 200
    assert ci.get("cases").json()["count"] == 0


def test_the_readers_faults_and_the_engines_are_named_together(api):
    api.remember("I adopted a cat.", external_id="m1")
    reply = api.send("POST", "cases/upload", "query,expected\ncat,m1\na,b,c\n\ndog,m9\n,m1\n")
    lines = reply.json()["error"]["message"].splitlines()[1:]
    assert [line.split(":")[0] for line in lines] == ["Line 3", "Line 5", "Line 6"]
    assert api.get("cases").json()["count"] == 0


def test_saving_a_run_as_a_case_takes_the_right_to_read_runs(api, api_with):
    cat = api.remember("I adopted a cat.")
    route = f"runs/{api.post('recall', query='cat').json()['id']}/case"
    assert api_with("read", "write").post(route, expected=[cat]).status_code == 403
    assert api.post(route, expected=[cat]).json()["query"] == "cat"


def test_downloaded_cases_keep_formulas_as_text_and_upload_unchanged(api, operator):
    cat = api.remember("I adopted a cat.")
    asked = {"query": "=1+1", "expected": [cat], "parameters": {"now": "2026-01-01T10:00+01:00"}}
    api.post("cases", cases=[asked])
    text = b"".join(api.get("cases.csv").streaming_content).decode()
    assert '"\'=1+1"' in text
    again = evaluations.upload_cases(operator, BytesIO(text.encode()))
    assert (again.added, again.existing) == (0, 1)


def test_a_damaged_project_holds_up_no_evaluation(api, other_project):
    records.search(caller_for_operator(other_project.slug), {})
    files.OPEN.close_idle()
    files.path_of(other_project.id).write_bytes(b"not a database" * 100)
    api.post("cases", cases=[{"query": "cat", "expected": [api.remember("I adopted a cat.")]}])
    started = api.post("evaluations").json()
    evaluations.Evaluator()()
    assert api.get(f"evaluations/{started['id']}").json()["status"] == "complete"


def test_answers_download_and_upload_unchanged(api, operator):
    asked = [{"query": "a", "expected_answer": "-5, or\n=6"}, {"query": "b", "unanswerable": True}]
    api.post("cases", cases=asked)
    before = api.get("cases").json()
    text = b"".join(api.get("cases.csv").streaming_content)
    assert evaluations.upload_cases(operator, BytesIO(text)).existing == 2
    assert api.get("cases").json() == before


def test_only_a_grader_waits_for_the_model(api, provider):  # noqa: F811
    api.remember("I adopted a cat.")
    run = api.post("recall", query="cat").json()["id"]
    assert api.post(f"runs/{run}/case", expected_answer="Yes").json()["expected"] == []
    api.patch("settings", mode="intelligence", compiler=NAME)
    provider.default = examiner({"cat": ("Yes.", "a cat")})
    route, evaluator = (
        f"evaluations/{api.post('evaluations').json()['id']}",
        evaluations.Evaluator(),
    )
    evaluator()
    assert (api.get(route).json()["status"], provider.bodies) == ("running", [])
    while evaluator.grade():
        pass
    evaluator()
    assert api.get(route).json()["accuracy"] == 1
