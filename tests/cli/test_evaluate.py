import json
import re

from tests.support.examiner import examiner
from tests.support.providers import NAME, Provider
from tests.support.server import Server


def test_eval_tells_a_regression_from_a_failure_to_run(server, tmp_path):
    key = server.create_project("Evaluated")[1]
    cases = tmp_path / "cases.csv"
    cases.write_text("Query;Expected\ncat;m1\n", encoding="utf-16")

    def evaluate(*arguments):
        where = {"QUOTH_URL": server.url, "QUOTH_API_KEY": key, "no_proxy": "*"}
        return server.run("eval", *arguments, "--min-recall", 1, "--min-mrr", 0.5, **where)

    unable = evaluate(cases)
    assert (unable.returncode, "Line 2: expected: m1 is not" in unable.stderr) == (1, True)
    with server.client(key) as api:
        records = [{"text": "I adopted a cat.", "external_id": "m1"}]
        cat = api.post("records", json={"records": records}).json()["records"][0]["id"]
        passed = evaluate(cases, "--json")
        assert (passed.returncode, json.loads(passed.stdout)["recall"]) == (0, 1)
        api.post(f"records/{cat}/revoke", json={"reason": "Wrong"})
    broken = evaluate()
    assert broken.returncode == 3
    assert "worse: 'cat': 100% found, first at rank 1 -> not found" in broken.stdout
    assert "recall 0 is below 1, and mrr 0 is below 0.5" in broken.stderr


def test_eval_tells_a_wrong_answer_from_one_that_was_not_graded(tmp_path):
    (cases := tmp_path / "cases.csv").write_text("question,answer\ncat,Tom\n")
    with (
        Provider(default=examiner({"cat": ("Tom.", "Tom")})) as model,
        Server(tmp_path / "server", **model.environment) as server,
        server.client(key := server.create_project("Graded")[1]) as api,
    ):

        def evaluate(*arguments):
            where = {"QUOTH_URL": server.url, "QUOTH_API_KEY": key, "no_proxy": "*"}
            return server.run("eval", *arguments, "--min-accuracy", 1, **where)

        api.post("records", json={"records": [{"text": "My cat is Tom."}]})
        private = evaluate(cases)
        assert (private.returncode, "Private mode" in private.stderr) == (1, True)
        api.patch("settings", json={"mode": "intelligence", "compiler": NAME})
        resumed = evaluate(*re.search(r"(--resume) (\S+)", private.stdout).groups())
        assert (resumed.returncode, "Accuracy 1.000 over 1 answer" in resumed.stdout) == (0, True)
        model.default = examiner({})
        wrong = evaluate()
        assert (wrong.returncode, "worse: 'cat': correct -> misread" in wrong.stdout) == (3, True)
