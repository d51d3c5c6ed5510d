import json


def test_retention_is_paused_stopped_resumed_and_accounted_for(server):
    key = server.create_project("Automated")[1]

    def quoth(*arguments):
        where = {"QUOTH_URL": server.url, "QUOTH_API_KEY": key, "no_proxy": "*"}
        return server.run("automation", *arguments, **where)

    assert "retention: paused by key" in quoth("pause", "retention").stdout
    with server.client(key) as api:
        api.post("records", json={"records": [{"text": "Old news", "occurred_at": "2020-01-01"}]})
        api.patch("settings", json={"retention": [{"archive_after_days": 30}]})
        assert "1 record will wait until it is resumed" in quoth("stop", "retention").stdout
        refused = quoth("stop", "retention", "--clear-queue")
        assert refused.stderr == "quoth: --clear-queue: is only for compiling\n"
        api.post("retention/apply").raise_for_status()
    assert "Budget for a run: No limit" in quoth("list").stdout
    (run,) = json.loads(quoth("receipts", "retention", "--json").stdout)["results"]
    shown = quoth("receipt", run["id"]).stdout
    assert ("Revoked 1 record" in shown, "Old news" in shown) == (True, True)
    assert quoth("resume", "retention").stdout.startswith("retention: idle")
