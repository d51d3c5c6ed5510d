import csv
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import DatabaseError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import ApiKey
from memory.models import LoggedRequest, Rollup
from memory.services.projects import files, status
from memory.services.usage import buffers, events, latencies, log_retention, request_log


def table(reply):
    return list(csv.DictReader(reply.getvalue().decode().splitlines()))


def test_a_request_is_logged_by_its_pattern_and_with_no_text(api):
    api.client.defaults["HTTP_USER_AGENT"] = "quoth-hook/claude-code (Linux)"
    api.put("sessions/secret-session", user_id="ana-maria", messages=[{"text": "Porto"}])
    api.get("records", q="Porto", user_id="ana-maria", limit=0)
    api.recalled("Porto", user_id="ana-maria")
    _, refused, synced = api.get("requests").json()["results"]
    assert (synced["method"], synced["route"]) == ("PUT", "/api/v1/sessions/{session_id}")
    assert (refused["status"], refused["key_name"], refused["interface"]) == (400, "Test", "rest")
    assert refused["milliseconds"] > 0
    (seen,) = api.get("clients").json()["results"]
    assert (seen["interface"], seen["client"]) == ("rest", "quoth-hook/claude-code")
    assert ApiKey.objects.get().last_used_at
    kept = str([list(m.objects.values()) for m in apps.get_app_config("memory").get_models()])
    assert not [word for word in ("secret-session", "ana-maria", "Porto") if word in kept]


@pytest.mark.parametrize(
    ("agent", "label"), [("Quoth-Python/1.2", "quoth-python"), ("go/v2", "go"), ("<b>", None)]
)
def test_another_interface_is_metered_the_same_way(operator, agent, label):
    with request_log.metered(operator, "POST", "recall", agent) as entry:
        entry.status = 200
    seen = request_log.clients(operator)
    assert seen.results[0].client == label
    assert seen.last_seen(interface="cli")
    assert not seen.last_seen(interface="mcp")


def test_a_fault_is_logged_as_500(api, monkeypatch):
    monkeypatch.setattr(status, "status", lambda caller: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        api.get("status")
    assert api.get("usage").json()["total"]["failed"] == 1


def test_pages_of_the_log_miss_nothing_when_times_are_equal(api, api_with):
    other = api_with("read")
    for _ in range(5):
        other.get("status")
    buffers.flush_all()
    LoggedRequest.objects.update(at=timezone.now())
    query, sizes = {"key_id": other.key.id, "limit": 2}, []
    while (page := api.get("requests", **query).json())["next"]:
        query["cursor"] = page["next"]
        sizes.append(len(page["results"]))
    assert [*sizes, len(page["results"])] == [2, 2, 1]


@pytest.mark.parametrize(
    ("route", "field", "value"),
    [
        ("requests", "cursor", "9" * 30 + "-1"),
        ("requests", "status", "bad"),
        ("requests.csv", "key_id", "x"),
        ("usage", "period", "2026-13"),
        ("usage/keys", "period", "2026-02-30"),
        ("usage/traffic", "window", "1y"),
        ("jobs", "status", "done"),
    ],
)
def test_a_bad_parameter_is_named(api, route, field, value):
    assert api.get(route, **{field: value}).json()["error"]["field"] == field


def test_usage_adds_up_by_day_key_and_user(api, api_with):
    bound = api_with("read", "write", user_id="=ana")
    bound.remember("I moved to Porto.")
    api.post("records", records=[{"text": "A note", "kind": "note", "user_id": "bo"}] * 2)
    tokens = sum(bound.post("recall", query="Porto").json()["token_count"] for _ in range(2))
    api.recalled("Porto", user_id="nobody")
    total = api.get("usage").json()["total"]
    assert total == {
        **{"requests": 5, "refused": 0, "failed": 0},
        **{"recalls": 3, "empty_recalls": 1, "records": 2, "context_tokens": tokens},
    }
    by_user = {s["name"]: s["counts"]["recalls"] for s in api.get("usage/users").json()["results"]}
    assert by_user == {"=ana": 2, "bo": 0, "nobody": 1, None: 0}
    assert api.get("usage/keys").json()["results"][0]["id"] == str(bound.key.id)
    assert table(api.get("usage.csv", by="user"))[0]["user_id"] == "'=ana"
    assert table(api.get("usage.csv"))[-1]["recalls"] == "3"
    for window, points in ("24h", 24), ("7d", 7), ("30d", 30):
        traffic = api.get("usage/traffic", window=window).json()
        assert (traffic["total"]["counts"]["recalls"], len(traffic["points"])) == (3, points)
        assert 0 < traffic["total"]["recall_p50_ms"] <= traffic["total"]["recall_p95_ms"]
    assert [bound.get(r).status_code for r in ("usage", "usage/users", "jobs")] == [403] * 3


def test_each_user_has_their_requests_from_their_first_recall_on(api, api_with):
    api.recalled("Porto", user_id="new")
    api.post("resume", user_id="briefed")
    api.put("sessions/s", user_id="ana", messages=[{"text": "Hello"}])
    api.get("records", user_id="ana")
    api.post("recall", user_id="ana", query="Hello", limit=0)
    api_with("read", user_id="ana").get("records")
    api.post("records", records=[{"text": "Hi", "user_id": user} for user in ("ana", "bo")])
    api.post("recall", user_id="\ud800", query="Hello")
    lines = table(api.get("usage.csv", by="user"))
    counts = {line["user_id"]: (line["requests"], line["refused"]) for line in lines}
    assert counts == {
        **{"new": ("1", "0"), "briefed": ("1", "0"), "ana": ("4", "1")},
        **{"bo": ("0", "0"), "": ("3", "1")},  # The third is this download.
    }


def test_an_erased_user_keeps_their_figures_and_is_not_made_again(api, project):
    api.remember("Hello", user_id="ana")
    buffers.flush_all()
    api.recalled("Hello", user_id="ana")
    api.post("erasures", user_id="ana", reason="Asked")
    shares = api.get("usage/users").json()["results"]
    assert [share["name"] for share in shares] == [None, None]
    assert sum(share["counts"]["records"] for share in shares if share["id"]) == 1
    with files.OPEN.use(project.id) as memory:
        assert memory.pseudonyms(["ana"]) == {}


def test_what_waits_for_a_deleted_project_is_dropped(api, project, data_folder):
    api.remember("Hello", user_id="ana")
    files.OPEN.close_idle()
    (path := files.path_of(project.id)).unlink()
    project.delete()
    buffers.flush_all()
    assert not path.exists()
    assert not Rollup.objects.exists()


def test_a_batch_that_fails_halfway_counts_once(api, monkeypatch):
    def fail(times):
        raise DatabaseError

    api.remember("Hello")
    with monkeypatch.context() as broken:
        broken.setattr(events.keys, "mark_used", fail)
        buffers.flush_all()
    assert api.get("usage").json()["total"]["records"] == 1
    assert LoggedRequest.objects.count() == 1


def test_percentiles_are_within_three_in_a_hundred():
    draw = random.Random(1)
    times = sorted(draw.lognormvariate(2, 1.5) for _ in range(2000))
    histogram = Counter(map(latencies.bucket_of, times))
    for percent in 50, 95:
        exact = times[20 * percent - 1]
        assert latencies.percentile(histogram, percent) == pytest.approx(exact, rel=0.03)


def test_pruning_keeps_the_totals(api):
    api.patch("settings", keep_logs_days=2)
    api.get("status")
    buffers.flush_all()
    LoggedRequest.objects.filter(method="GET").update(at=timezone.now() - timedelta(days=3))
    log_retention.prune_logs()
    assert [row.method for row in LoggedRequest.objects.all()] == ["PATCH"]
    assert api.get("usage").json()["total"]["requests"] == 2


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plans.")
@pytest.mark.parametrize(
    ("route", "query", "index"),
    [
        ("requests", {"cursor": "5-5"}, "requests_by_time"),
        ("requests", {"status": "429"}, "requests_by_status"),
        ("requests", {"route": "/x", "cursor": "5-5"}, "requests_by_route"),
        ("requests", {"key_id": "0" * 32}, "requests_by_key"),
        ("requests", {"key_id": "0" * 32, "status": "5xx"}, "requests_by_status"),
        ("requests", {"interface": "mcp"}, "requests_by_interface"),
        ("usage/users", {"cursor": "5-5"}, "busiest"),
    ],
)
def test_a_list_seeks_an_index_and_sorts_nothing(api, route, query, index):
    with CaptureQueriesContext(connection) as asked:
        api.get(route, **query)
    (sql,) = [one["sql"] for one in asked if 'ORDER BY "memory_' in one["sql"]]
    plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
    assert index in plan
    assert "TEMP B-TREE" not in plan


def test_csv_holds_every_page(api, operator):
    for _ in range(450):
        with request_log.metered(operator, "GET", "/many") as entry:
            entry.status = 200
    assert len(table(api.get("requests.csv", route="/many"))) == 450
    api.post(f"records/{api.remember('Hello')}/revoke", reason="=1+1")
    assert table(api.get("audit.csv"))[0]["reason"] == "'=1+1"
    assert len(table(api.get("audit.csv", limit=1))) == 1
    assert table(api.get("audit/accounts.csv"))[0]["action"] == "key.created"


def test_a_failed_job_is_listed_with_its_error_and_retried(api, project):
    with files.OPEN.use(project.id) as memory, memory._database.write() as db:
        db.execute(
            """INSERT INTO jobs (kind, payload, priority, status, due_at, error, created_at)
            VALUES ('embed', '{}', 0, 'failed', 0, 'Out of memory.', 0)"""
        )
    assert api.get("jobs", status="failed").json()["results"][0]["error"] == "Out of memory."
    assert api.post("jobs/retry").json() == {"retried": 1}
    assert [job["status"] for job in table(api.get("jobs.csv"))] == ["pending"]
