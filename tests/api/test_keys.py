from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.cast import Api


def test_a_key_is_created_changed_rotated_and_revoked(api):
    made = api.post("keys", name="Agent", user_id="ana", requests_per_minute=600).json()
    old, route = Api(made.pop("key")), f"keys/{made['id']}"
    assert api.get(route).json() == made
    old.remember("I moved to Porto.")
    changed = api.patch(route, name="Phone", requests_per_minute=None).json()
    assert (changed["name"], changed["requests_per_minute"]) == ("Phone", None)
    rotated = api.post(f"{route}/rotate").json()
    assert Api(rotated["key"]).recalled("Porto") == old.recalled("Porto") == ["I moved to Porto."]
    assert "been rotated" in api.post(f"{route}/rotate").json()["error"]["message"]
    assert api.delete(route, reason="Replaced").json()["status"] == "revoked"
    assert old.get("status").status_code == 401
    api.post(f"keys/{rotated['id']}/rotate", overlap_seconds=0)
    assert Api(rotated["key"]).get("status").status_code == 401
    assert [api.get("keys", working=w).json()["count"] for w in ("true", "false")] == [2, 2]


def test_keys_come_in_pages(api, api_with):
    ids = [str(api_with("read").key.id) for _ in range(2)]
    first = api.get("keys", limit=2).json()
    rest = api.get("keys", limit=2, cursor=first["next"]).json()
    assert [key["id"] for key in first["results"] + rest["results"]] == [
        *ids[::-1],
        str(api.key.id),
    ]
    assert (rest["count"], rest["next"]) == (3, None)


def test_a_key_grants_no_more_than_it_holds(api_with):
    end = timezone.now() + timedelta(days=1)
    boundless, api = api_with("read"), api_with("admin", expires_at=end, requests_per_minute=600)
    within = {"name": "Agent", "expires_at": end.isoformat(), "requests_per_minute": 600}
    assert api.post("keys", **within).status_code == 201
    for more in ({"expires_at": None}, {"requests_per_minute": 601}, {"requests_per_minute": None}):
        assert api.post("keys", **within | more).status_code == 403
    assert api.patch(f"keys/{api.key.id}", requests_per_minute=None).status_code == 403
    assert api.post(f"keys/{boundless.key.id}/rotate").status_code == 403
    boundless.key.refresh_from_db()
    assert boundless.key.status == "active"
    assert Api(api.post(f"keys/{api.key.id}/rotate").json()["key"]).get("keys").json()["results"][
        0
    ]["expires_at"] == end.isoformat().replace("+00:00", "Z")


def test_keys_take_admin_and_stay_in_their_project(api, api_with, other_project, organization_api):
    assert api_with("read", "write", "delete").post("keys", name="Mine").status_code == 403
    for key in (api_with("read", project=other_project).key, organization_api.key):
        assert api.delete(f"keys/{key.id}").status_code == 404


@pytest.mark.parametrize(
    "bad",
    [
        {"name": "x" * 101},
        {"permissions": []},
        {"user_id": ""},
        {"user_id": None},
        {"scopes": []},
        {"scopes": None},
        {"expires_at": "2001-01-01"},
        {"requests_per_minute": 10**30},
        {"colour": "red"},
    ],
)
def test_a_bad_field_is_named(api, bad):
    reply = api.post("keys", **{"name": "Agent"} | bad)
    assert (reply.status_code, reply.json()["error"]["field"]) == (400, *bad)


def test_a_key_that_lasts_for_ages_can_be_rotated(api):
    made = api.post("keys", name="Agent", expires_at="9000-01-01").json()
    assert api.post(f"keys/{made['id']}/rotate").status_code == 201
