import pytest

from accounts.models import AuditEntry


def test_a_record_is_revoked_restored_rolled_back_and_erased(api):
    record = api.remember("The limit is 100.", external_id="m1")
    route = f"records/{record}"
    api.patch(route, text="The limit is 500.")
    assert api.post(f"{route}/revoke", reason="Wrong").json()["status"] == "revoked"
    assert api.recalled("limit") == []
    assert api.post(f"{route}/restore", reason="Right").json()["status"] == "active"
    assert api.post(f"{route}/rollback", to_version=1, reason="Undo").json()["version"] == 3
    assert len(api.get(f"{route}/versions").json()["results"]) == 3
    assert api.delete(route).json().items() >= {"erased": 1, "status": "complete"}.items()
    assert api.get(route).status_code == api.delete(route).status_code == 404
    resend = api.post("records", records=[{"text": "The limit is 100.", "external_id": "m1"}])
    assert resend.json()["records"][0]["suppressed"]
    trail = api.get("audit", record_id=record).json()["results"]
    assert (len(trail), trail[0]["actor"]) == (6, f"key {api.key.prefix}")


def test_erasing_takes_the_delete_permission(api_with):
    writer, eraser = api_with("read", "write"), api_with("delete")
    writer.remember("I keep bees.", user_id="ana")
    assert writer.post("erasures", user_id="ana", reason="Asked").status_code == 403
    receipt = eraser.post("erasures", user_id="ana", reason="Asked").json()
    assert (receipt["erased"], eraser.get(f"erasures/{receipt['id']}").json()) == (1, receipt)


def test_retention_is_previewed_turned_on_and_applied(api):
    api.remember("Long ago.", occurred_at="2001-01-01")
    rules = [{"erase_after_days": 30}]
    assert api.post("retention/preview", retention=rules).json()["erased"] == 1
    assert api.patch("settings", retention=rules, reason="Policy").status_code == 200
    listed = api.post("retention/records").json()
    assert [(due["step"], due["record"]["text"]) for due in listed["results"]] == [
        ("erase", "Long ago.")
    ]
    assert api.get("retention").json()["last_run"] is None
    assert api.post("retention/apply").json() == listed["due"]
    state = api.get("retention").json()
    assert (state["enabled"], state["last_run"]["took"]) == (True, listed["due"])
    assert state["last_run"]["at"] < state["next_run_at"]
    assert api.get("audit", action="settings.changed").json()["results"][0]["reason"] == "Policy"


def test_a_project_chooses_only_among_the_operators_models(api):
    reply = api.patch("settings", embedding_model="some/folder")
    assert (reply.status_code, reply.json()["error"]["field"]) == (400, "embedding_model")


def test_the_account_trail_shows_only_this_project(api, api_with, other_project):
    api_with("read", project=other_project)
    trail = api.get("audit/accounts").json()["results"]
    assert [entry["action"] for entry in trail] == ["key.created", "project.created"]


@pytest.mark.parametrize(
    "tamper", [lambda last: last.update(actor="someone else"), lambda last: last.delete()]
)
def test_tampering_with_the_account_trail_is_found(api, tamper):
    assert api.get("audit/verify").json()["accounts_intact"]
    tamper(AuditEntry.objects.filter(action="key.created"))
    assert not api.get("audit/verify").json()["accounts_intact"]
