import base64


def test_an_agent_is_told_where_text_stands_and_when_quoth_could_not_look(agent, rest, user):
    who = {"name": "handbook", "user_id": user}
    listed = [{"path": "leave.md", "content_hash": "0" * 64}]
    sync = rest.post("syncs", json=who | {"files": listed}).json()["id"]
    content = base64.b64encode(b"\nLeave is 25 days.").decode()
    rest.post(f"syncs/{sync}/files", json={"files": [{"path": "leave.md", "content": content}]})
    rest.post(f"syncs/{sync}/finish").raise_for_status()
    assert "all up to date: handbook" in agent.text("recall", query="volcano")

    rest.post("syncs/outage", json=who | {"detail": "Gone"}).raise_for_status()
    for tool in ("recall", "search"):
        text, data = agent.both(tool, query="volcano")
        assert "could not look everywhere" in text
        assert data["coverage"]["degraded"] == ["handbook"]
        assert data["coverage"]["sources"][0]["detail"].endswith("Gone\n</quoth-memory>")
        text = agent.text(tool, query="leave")
        assert "handbook/leave.md:2: Leave is 25 days." in text
        assert "handbook (unavailable)" in text
