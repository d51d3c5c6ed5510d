"""`Idempotency-Key`. tests/client/test_retries.py loses real replies."""

import json
from contextlib import closing

import apsw
import pytest

from memory.services.projects import files
from memory.services.usage import meter, quotas
from quoth.engine.db import idempotency
from quoth.engine.memory import Memory
from quoth.types.common import clock

YES = {"records": [{"text": "yes", "user_id": "ana"}]}


def send(api, body=YES, key="k", method="POST", route="records"):
    headers = {"Idempotency-Key": key}
    return api.client.generic(method, f"/api/v1/{route}", json.dumps(body), headers=headers)


def count(api):
    return api.get("records").json()["count"]


def rows(project):
    with closing(apsw.Connection(str(files.path_of(project.id)))) as db:
        return db.execute("SELECT * FROM attempts").fetchall()


def test_a_repeat_gets_the_first_reply_and_is_not_counted(api):
    body = {"records": [{"text": "<private>a</private> b", "external_id": "m1"}, {"text": "c"}]}
    first, again = send(api, body), send(api, body)
    assert first.json()["records"][0]["redacted"]
    assert (again.status_code, again.json()) == (201, first.json())
    assert "Idempotency-Replayed" not in first
    assert again["Idempotency-Replayed"] == "true"
    assert count(api) == api.get("usage").json()["total"]["records"] == 2


def test_a_repeat_is_spared_the_quota_that_it_used_up(api, organization_api, project):
    organization_api.patch(f"projects/{project.slug}/quotas", records_per_month=1)
    quotas.reload_all()
    assert [send(api, key=key).status_code for key in "aba"] == [201, 429, 201]


def test_a_repeat_that_overtakes_its_original_still_writes_once(api, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.setattr(meter, "admit", lambda *arguments: None)
        assert "Idempotency-Replayed" not in send(api)

    monkeypatch.setattr(meter, "admit", overtaken)
    assert send(api)["Idempotency-Replayed"] == "true"
    assert count(api) == 1


def test_the_key_and_the_write_are_one_transaction(api, monkeypatch):
    def no_room(*arguments):
        raise apsw.FullError

    with monkeypatch.context() as broken:
        broken.setattr(idempotency, "note", no_room)
        assert send(api).status_code == 507
    assert count(api) == 0
    assert send(api).status_code == 201


def test_a_refused_write_leaves_its_key_free(api):
    assert send(api, {"records": []}).status_code == 400
    assert send(api).status_code == 201


def test_another_request_cannot_reuse_a_key(api):
    send(api)
    other = send(api, {"records": [{"text": "no"}]})
    assert (other.status_code, other.json()["error"]["field"]) == (409, "Idempotency-Key")
    assert send(api, route="erasures").status_code == 409
    assert count(api) == 1


def test_each_api_key_has_its_own(api, api_with):
    assert send(api).json() != send(api_with("write")).json()


def test_a_late_erasure_spares_what_was_said_since(api):
    api.remember("Before", user_id="ana")
    body = {"user_id": "ana", "reason": "Asked"}
    first = send(api, body, route="erasures")
    api.remember("After", user_id="ana")
    assert send(api, body, route="erasures").json() == first.json()
    assert count(api) == 1


def test_it_holds_no_text_and_goes_with_its_records(api, project):
    body = {"records": [{"text": "zebra", "external_id": "zebra", "user_id": "zebra"}]}
    record_id = send(api, body, key="zebra").json()["records"][0]["id"]
    send(api, {"text": "zebras"}, method="PATCH", route=f"records/{record_id}")
    assert record_id in str(rows(project))
    assert "zebra" not in str(rows(project))
    api.delete(f"records/{record_id}")
    assert [row[-2:] for row in rows(project)] == [(None, None)] * 2
    assert "erased" in send(api, body, key="zebra").json()["error"]["message"]
    assert count(api) == 0


def test_a_key_expires(api, project, monkeypatch):
    send(api), send(api, key="other")
    tomorrow = clock.now() + idempotency.KEPT_FOR
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    assert "Idempotency-Replayed" not in send(api)
    files.in_every_memory("retention", Memory.apply_retention)
    assert (count(api), len(rows(project))) == (3, 1)


@pytest.mark.parametrize("key", ["", "x" * 256, "é"])
def test_a_malformed_key_is_refused(api, key):
    assert send(api, key=key).json()["error"]["field"] == "Idempotency-Key"


def test_it_is_refused_where_it_would_promise_too_much(api):
    assert send(api, {"name": "New"}, route="keys").json()["error"]["field"] == "Idempotency-Key"
    assert send(api, {"query": "yes"}, route="recall").status_code == 200


@pytest.mark.parametrize("tombstone", [True, False])
def test_a_delete_may_leave_no_tombstone(api, tombstone):
    api.delete(f"records/{api.remember('yes', external_id='k')}", tombstone=tombstone)
    api.remember("yes", external_id="k")
    assert count(api) == (not tombstone)
