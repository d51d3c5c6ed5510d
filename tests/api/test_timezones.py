from tests.api.test_imports import imported


def test_a_user_has_a_zone_of_their_own_or_else_the_projects(api):
    assert api.patch("settings", timezone="Europe/Lisbon").json()["timezone"] == "Europe/Lisbon"
    assert api.get("users/settings", user_id="a/b").json()["effective_timezone"] == "Europe/Lisbon"
    assert api.patch("users/settings", user_id="a/b", timezone="Asia/Tokyo").json() == {
        "user_id": "a/b",
        "timezone": "Asia/Tokyo",
        "effective_timezone": "Asia/Tokyo",
    }
    said = api.remember("My interview is tomorrow.", user_id="a/b")
    assert api.get(f"records/{said}").json()["occurred_at"].endswith("+09:00")
    refused = api.patch("users/settings", user_id="a/b", timezone="Tokyo")
    assert (refused.status_code, "Europe/Lisbon" in refused.text) == (400, True)


def test_an_import_is_dated_in_the_projects_zone(api):
    api.patch("settings", timezone="America/Los_Angeles")
    imported(api, b"time,text\n2026-06-11T02:00:00Z,Stamped\n2026-06-11 02:00,Local\n")
    times = {one["text"]: one["occurred_at"] for one in api.get("records").json()["results"]}
    assert times == {"Stamped": "2026-06-10T19:00:00-07:00", "Local": "2026-06-11T02:00:00-07:00"}
