import json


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
