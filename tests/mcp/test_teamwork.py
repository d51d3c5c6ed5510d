def test_an_agent_disputes_under_the_name_that_its_host_gave(connect, admin_key, agent, user):
    codex = connect(admin_key, headers={"Quoth-User-Id": user, "Quoth-Agent": "codex"})
    note = agent.remember("Releases are cut on Thursdays.")
    assert "reason: is required" in codex.error("assess", record_id=note, action="dispute")
    assert "waits for review" in codex.text(
        "assess", record_id=note, action="dispute", reason="Fridays."
    )
    assert 'disputed by codex, saying "Fridays."' in agent.text("recall", query="releases")
    text, found = agent.both("search", query="releases")
    assert ("| disputed" in text, found["cards"][0]["disputed"]) == (True, True)
    text, opened = agent.both("open", record_id=note)
    assert "dispute by codex, standing: Fridays.\n</quoth-memory>" in opened["assessments"]
    assert opened["assessments"] in text
    assert "nothing" in agent.text("assess", record_id=note, action="withdraw")
    assert "Withdrawn" in codex.text("assess", record_id=note, action="withdraw")
    assert "disputed" not in agent.text("recall", query="releases")


def test_another_workspaces_record_is_out_of_reach(connect, admin_key, agent, user):
    note = agent.remember("Releases are cut on Thursdays.", workspace="blog")
    shop = connect(admin_key, headers={"Quoth-User-Id": user, "Quoth-Workspace": "shop"})
    assert "not_found" in shop.error("assess", record_id=note, action="endorse", reason="Yes")
    assert "not_found" in shop.error("hand_over", text="Look.", to="codex", evidence=[note])
