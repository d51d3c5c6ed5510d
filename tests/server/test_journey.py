"""One pass through the product with nothing but Python, so that it runs on every system."""

import json
from contextlib import closing

from tests.support.server import Server, eventually, project_file

SAID = "Zoë keeps *.log files in ~ for 東京"


def test_a_server_stores_imports_erases_backs_up_restores_and_deletes(tmp_path):
    with Server(tmp_path, QUOTH_WORKERS="") as server:
        slug, key = server.create_project()

        def quoth(*arguments, **more):
            done = server.run(*arguments, QUOTH_URL=server.url, QUOTH_API_KEY=key, **more)
            assert done.returncode == 0, done.stderr + server.log
            return done.stdout

        def recalled(query):
            with server.client(key) as client:
                hits = client.post("/recall", json={"query": query}).json()["hits"]
            return [hit["text"] for hit in hits]

        quoth("remember", SAID)
        quoth("remember", "*.log")  # The folder has such a file, and no shell stands between.
        assert SAID in quoth("recall", "Zoë")
        assert "*.log" in recalled("log")

        (tmp_path / "docs/team").mkdir(parents=True)
        (tmp_path / "docs/team/bikes.md").write_bytes(b"Bikes go in the shed.\r\n")
        quoth("sync", "docs")
        assert "docs/team/bikes.md:1" in quoth("recall", "bikes", "--context")

        (tmp_path / "chat.csv").write_text("role,text\nuser,The heron is back\n")
        quoth("import", "chat.csv", "--yes")
        assert recalled("heron") == ["The heron is back"]
        file = project_file(server.data, slug)
        eventually(lambda: not list(file.parent.glob("*-uploads/*")))

        home = {name: str(tmp_path / "home") for name in ("XDG_STATE_HOME", "LOCALAPPDATA")}
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(tmp_path)}
        event = json.dumps(event | {"prompt": "What does Zoë keep for 東京?"}, ensure_ascii=False)
        reply = json.loads(quoth("hook", "claude-code", input=event, **home))
        assert SAID in reply["hookSpecificOutput"]["additionalContext"]

        quoth("export", "all.jsonl")
        quoth("backup", "saved.zip")
        quoth("doctor", **home)
        server.stop()
        quoth("restore", "saved.zip", "--yes")
        server.start()
        assert recalled("heron") == ["The heron is back"]
        with server.client(key) as client:
            (record,) = client.get("/records", params={"q": "heron"}).json()["results"]
            assert client.delete(f"/records/{record['id']}").is_success
        assert not recalled("heron")
        eventually(lambda: all(b"heron is" not in f.read_bytes() for f in file.parent.glob("*.db")))
        with closing(server.sign_up("Other")) as browser:
            token = {"X-CSRFToken": browser.cookies["quoth_csrf"]}
            form = {"name": "Support", "reason": "Done"}
            assert browser.post(f"/p/{slug}/settings/delete/", data=form, headers=token).is_redirect
        eventually(lambda: not list(file.parent.glob(f"{file.stem}*")))
        assert "Traceback" not in server.log
