import time
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts import access, keys
from memory.services.usage import buffers, counters, quotas
from tests.support.cast import Api


@pytest.fixture
def manager(operator):
    return Api(keys.create_for_organization(access.manager_of(operator), name="Script")[1])


@pytest.fixture
def limit(manager, project):
    def set_quotas(**amounts):
        reply = manager.patch(f"projects/{project.slug}/quotas", **amounts)
        assert reply.status_code == 200, reply.content
        return reply.json()

    return set_quotas


def test_there_are_no_limits_by_default(api):
    reply = api.post("recall", query="Anything")
    assert not [name for name in reply.headers if "RateLimit" in name]
    assert [quota["limit"] for quota in api.get("usage").json()["quotas"]] == [None] * 3


def test_a_key_is_warned_then_refused_until_its_minute_ends(api, api_with, monkeypatch):
    limited = api_with("read", requests_per_minute=5)
    replies = [limited.get("status") for _ in range(6)]
    assert [reply.status_code for reply in replies] == [200] * 5 + [429]
    assert [reply["X-RateLimit-Remaining"] for reply in replies] == list("432100")
    warnings = [reply.get("X-RateLimit-Warning") for reply in replies[2:5]]
    assert warnings == [None, "requests=4/5", "requests=5/5"]
    assert replies[-1].json()["error"]["code"] == "rate_limited"
    assert len(api.get("requests", status="429", key_id=limited.key.id).json()["results"]) == 1
    assert api.get("requests", status="429", key_id=api.key.id).json()["results"] == []
    (strained,) = api.get("attention").json()["strained_keys"]
    assert strained["id"] == str(limited.key.id)

    later = time.time() + int(replies[-1]["Retry-After"])
    monkeypatch.setattr(time, "time", lambda: later)
    assert limited.get("status").status_code == 200


def test_the_servers_rate_holds_for_keys_without_their_own(api, api_with, manager, settings):
    settings.QUOTH_REQUESTS_PER_MINUTE = 1
    own = api_with("read", requests_per_minute=10)
    for key, route, second in (
        (api, "status", 429),
        (manager, "projects", 429),
        (own, "status", 200),
    ):
        assert [key.get(route).status_code for _ in range(2)] == [200, second]


def test_recalls_stop_at_the_quota_until_it_is_raised_or_the_month_ends(api, limit, monkeypatch):
    api.recalled("Counted before there was a quota")
    limit(recalls_per_month=5)
    replies = [api.post("recall", query="Porto") for _ in range(5)]
    assert [reply.status_code for reply in replies] == [200] * 4 + [429]
    assert [reply.get("X-RateLimit-Warning") for reply in replies[1:3]] == [None, "recalls=4/5"]
    refusal = replies[-1]
    assert refusal.json()["error"]["code"] == "quota_exceeded"
    assert (refusal["X-RateLimit-Resource"], refusal["X-RateLimit-Limit"]) == ("recalls", "5")

    limit(recalls_per_month=6)
    assert [api.post("recall", query="Porto").status_code for _ in range(2)] == [200, 429]
    later = timezone.now() + timedelta(seconds=int(refusal["Retry-After"]))
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert api.post("recall", query="Porto").status_code == 200


def test_a_batch_that_would_pass_the_quota_is_refused_whole(api, limit):
    limit(records_per_month=2)
    assert api.post("records", records=[{"text": "Hi"}] * 3).status_code == 429
    turns = [{"text": "Hello"}]
    for _ in range(3):  # A resend stores nothing, and costs nothing.
        assert api.put("sessions/one", messages=turns).status_code == 200
    record = api.remember("The second")
    assert api.put("sessions/two", messages=turns).status_code == 429
    assert api.patch(f"records/{record}", text="Corrected").status_code == 200
    assert limit(records_per_month=None)["records_per_month"] is None
    api.remember("The third")


def test_erasing_makes_room_in_storage(api, limit):
    limit(storage_megabytes=1)
    api.post(
        "records", records=[{"text": "Hi", "user_id": "ana", "metadata": {"a": "x" * 9000}}] * 120
    )
    refusal = api.post("records", records=[{"text": "More"}])
    assert (refusal.status_code, refusal["X-RateLimit-Resource"]) == (429, "storage")
    assert api.post("recall", query="Hi").status_code == 200
    api.post("erasures", user_id="ana", reason="Too much")
    api.remember("More")


def test_no_quota_refuses_erasure_export_or_usage(api, limit):
    record = api.remember("Hello")
    limit(recalls_per_month=0, records_per_month=0, storage_megabytes=0)
    for route in "usage", "usage.csv", "records", "export":
        assert api.get(route).status_code == 200, route
    assert len(api.get("attention").json()["quotas"]) == 3
    assert api.delete(f"records/{record}").status_code == 200


def test_only_the_organization_sets_quotas(api, manager, project, other_project):
    assert api.patch(f"projects/{project.slug}/quotas", recalls_per_month=9).status_code == 403
    assert manager.get(f"projects/{other_project.slug}/quotas").status_code == 404
    refusal = manager.patch(f"projects/{project.slug}/quotas", recalls_per_month=-1)
    assert refusal.json()["error"]["field"] == "recalls_per_month"


def test_limits_cost_a_warm_recall_no_query(api_with, limit, django_assert_num_queries):
    limit(recalls_per_month=100, storage_megabytes=100)
    limited = api_with("read", requests_per_minute=100)
    limited.recalled("Warm")
    buffers.flush_all()
    with django_assert_num_queries(1):
        limited.recalled("Again")


def test_a_lost_or_damaged_tally_is_made_again(api, limit, project, data_folder):
    limit(recalls_per_month=1)
    api.recalled("One")
    quotas.reload_all()
    assert api.post("recall", query="Two").status_code == 429
    (data_folder / "limits" / f"quota-{project.id}").write_bytes(b"\0" * counters.SIZE)
    assert api.post("recall", query="Two").status_code == 429
