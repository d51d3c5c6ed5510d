def test_a_profile_gives_a_users_current_facts(api, api_with):
    api.remember("I'm vegetarian.", user_id="ana", occurred_at="2026-01-01")
    api.remember("I'm vegan now.", user_id="ana", occurred_at="2026-06-01", scope="health")
    api.remember("I'm pescatarian.", user_id="bram")

    def facts(api, **query):
        return [fact["text"] for fact in api.get("profile", **query).json()["facts"]]

    assert facts(api, user_id="ana", scopes="default,health") == [
        "I'm vegan now.",
        "I'm vegetarian.",
    ]
    assert facts(api_with("read", user_id="ana")) == ["I'm vegetarian."]
    assert facts(api) == []
    assert api_with("read", user_id="ana").get("profile", user_id="bram").status_code == 403
    assert (
        len(api.get("facts", user_id="ana", key="user.diet", history=True).json()["results"]) == 2
    )


def test_a_key_reviews_only_as_admin_and_by_a_persons_name(api, api_with):
    api.patch("settings", require_approval=True)
    route = f"records/{api_with('write').remember('Refunds take 14 days.', kind='note')}/review"
    assert api.get("proposals").json()["count"] == 1
    assert api_with("write").post(route, approve=True, reviewer="Kim").status_code == 403
    assert api.post(route, approve=True).json()["error"]["field"] == "reviewer"
    assert api.post(route, approve=True, reviewer="Kim").json()["status"] == "active"


def test_a_key_approves_once_under_whatever_name(api, api_with):
    api.patch("settings", require_approval=True, approvals_required=2)
    route = f"records/{api_with('write').remember('Refunds take 14 days.', kind='note')}/review"
    assert api.post(route, approve=True, reviewer="Kim").json()["status"] == "proposed"
    assert api.post(route, approve=True, reviewer="Lee").status_code == 409
    (waiting,) = api.get("proposals").json()["results"]
    assert (waiting["approvals"][0]["reviewer"], waiting["approvals_needed"]) == ("Kim", 1)
    assert api_with("admin").post(route, approve=True, reviewer="Lee").json()["status"] == "active"
