def test_a_developer_turn_is_stored_as_a_system_turn(api):
    turns = [{"role": "developer", "text": "Answer briefly."}, {"text": "Hello"}]
    assert api.put("sessions/chat", messages=turns).status_code == 200
    listed = api.get("records", role="developer").json()["results"]
    assert [(record["role"], record["text"]) for record in listed] == [
        ("system", "Answer briefly.")
    ]
