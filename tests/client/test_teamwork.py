def test_the_clients_assess_and_hand_over(memory, user):
    note = memory.remember("Releases are cut on Thursdays.", kind="note", user_id=user).id
    memory.endorse(note, name="cursor", reason="I cut them.")
    assert memory.dispute(note, name="codex", reason="Fridays.").status == "standing"
    assert memory.recall("releases", user_id=user).hits[0].disputed
    assert memory.withdraw(note, name="codex").changed == 1
    assert [one.name for one in memory.assessments(note).results] == ["cursor"]
    todo = memory.hand_over("Cut one.", to="codex", evidence=[note], user_id=user).id
    items = memory.resume(for_agent="codex", user_id=user).items
    assert [item.record_id for item in items] == [todo, note]


def test_the_commands_do_too(quoth, user):
    note = quoth("remember", "Releases are cut on Thursdays.", "--user-id", user, "--json")["id"]
    quoth("endorse", note, "--name", "cursor", "--reason", "I cut them.")
    assert "Dispute by codex (standing): Fridays." in quoth(
        "dispute", note, "--name", "codex", "--reason", "Fridays."
    )
    assert "(disputed)" in quoth("recall", "releases", "--user-id", user)
    assert quoth("withdraw", note, "--name", "codex", "--json")["changed"] == 1
    assert [one["name"] for one in quoth("assessments", note, "--json")] == ["cursor"]
    handed = quoth("hand-over", "Cut one.", "--to", "codex", "--evidence", note, "--user-id", user)
    assert handed.startswith("Handed to codex: ")


def test_the_command_says_when_a_record_waits_for_review(quoth, server):
    key = server.create_project("Reviewed hand-overs")[1]
    assert "review" not in quoth("hand-over", "Cut one.", "--to", "codex", key=key)
    with server.client(key) as api:
        api.patch("settings", json={"require_approval": True}).raise_for_status()
        writer = api.post("keys", json={"name": "Writer", "permissions": ["write"]}).json()["key"]
    assert "It waits for review" in quoth("hand-over", "Cut two.", "--to", "codex", key=key)
    assert "It waits for review" in quoth("remember", "The key is cut.", key=key)
    assert "It waits for review" in quoth("hand-over", "Cut three.", "--to", "codex", key=writer)
