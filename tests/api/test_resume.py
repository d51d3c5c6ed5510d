def test_a_hook_gets_a_brief_for_its_user_and_workspace(api):
    api.remember("Rotate the keys.", kind="note", tags=["todo"], user_id="ana", workspace="shop")
    asked = {"user_id": "ana", "workspace": "shop", "topic": None, "token_budget": 200}
    brief = api.post("resume", **asked).json()
    assert "Rotate the keys." in brief["context"]
    assert api.post("resume", workspace="shop").json()["context"] == ""
    assert api.post("resume", userId="ana").json()["error"]["field"] == "userId"
    assert api.post("resume", topic=7).json()["error"]["field"] == "topic"
