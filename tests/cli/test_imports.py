"""`quoth import` and large uploads, against a real server."""

import json
import socket

import httpx
import pytest

from quoth import workspace
from quoth.cli import uploads as packing
from tests.importers.histories import REPLY, SAID, claude_line, lines
from tests.support.server import Server, eventually


@pytest.fixture(scope="module")
def key(server):
    return server.create_project("Imports")[1]


@pytest.fixture
def quoth(server, key):
    return lambda *given, **more: server.run(
        *given, QUOTH_URL=server.url, QUOTH_API_KEY=key, **more
    )


def uploads(server):
    return list(server.data.glob("projects/*-uploads/*"))


def test_a_folder_of_transcripts_and_a_hook_store_each_turn_once(server, key, quoth, tmp_path):
    def transcript(session):
        return tmp_path / ".claude" / "projects" / "p" / f"{session}.jsonl"

    def hook(session):
        event = {"hook_event_name": "Stop", "session_id": session, "cwd": str(tmp_path)}
        sent = json.dumps(event | {"transcript_path": str(transcript(session))})
        quoth("hook", input=sent, QUOTH_USER_ID="ana", HOME=str(server.folder))

    transcript("").parent.mkdir(parents=True)
    for session, minute in ("s1", 30), ("s2", 40):
        turns = [("user", SAID, minute), ("assistant", REPLY, minute + 1)]
        written = lines(*(claude_line(*turn, session, cwd=str(tmp_path)) for turn in turns))
        transcript(session).write_text(written)
    (tmp_path / ".claude" / "history.jsonl").write_text('{"text": "Not a transcript"}\n')
    with server.client(key) as api:
        api.patch("settings", json={"capture": "sessions"}).raise_for_status()
        hook("s1")
        done = quoth("import", tmp_path / ".claude", "--user-id", "ana")
        assert (done.returncode, done.stderr.count("Claude Code transcript")) == (0, 1)
        assert "Stored 2, duplicate 2, skipped 0." in done.stdout
        hook("s2")
        found = api.get("records", params={"user_id": "ana"}).json()["results"]
    assert [record["workspace"] for record in found] == [workspace.find(str(tmp_path))[0]] * 4
    assert quoth("import", "--undo", done.stdout.split()[-1]).stdout == "Erased 2 records.\n"


def test_the_chats_of_a_folder_that_is_gone_do_not_become_global(tmp_path):
    gone, transcript = tmp_path / "gone", tmp_path / "chat.jsonl"
    transcript.write_text(lines(claude_line("user", SAID, 30, "s1", cwd=str(gone))))
    assert packing._workspace_of(transcript) == str(gone)


def test_with_no_terminal_an_ambiguous_date_is_an_error_that_names_the_fix(server, quoth, tmp_path):
    (file := tmp_path / "chat.csv").write_text("text,date\nHello,03/04/2024\n")
    refused = quoth("import", file)
    assert (refused.returncode, uploads(server)) == (1, [])
    assert "03/04/2024 (line 2) is ambiguous" in refused.stderr
    found = json.loads(quoth("import", file, "--dates", "month-first", "--json").stdout)
    assert (found["stored"], found["preview"]["first_at"]) == (1, "2024-03-04T00:00:00Z")


def test_an_upload_may_be_larger_than_other_requests_and_come_in_chunks(server, key):
    pieces = [b'[{"text": "Big"}', *[b" " * 1024**2] * 33, b"]"]
    with server.client(key) as api:
        begun = api.post("imports?start=true", content=iter(pieces)).raise_for_status().json()
        eventually(lambda: api.get(f"imports/{begun['id']}").json()["stored"] == 1)


def test_a_stranger_is_refused_before_sending_and_a_lost_upload_leaves_nothing(server, key):
    def begin(token):
        url = httpx.URL(server.url)
        sender = socket.create_connection((url.host, url.port), timeout=60)
        head = f"Host: {url.host}\r\nAuthorization: Bearer {token}\r\nContent-Length: 9000000"
        sender.sendall(f"POST /api/v1/imports HTTP/1.1\r\n{head}\r\n\r\ntext\n".encode())
        return sender

    with begin("qth_wrong") as sender:
        assert sender.recv(12) == b"HTTP/1.1 401"
    with begin(key):
        eventually(lambda: any(path.suffix == ".part" for path in uploads(server)))
    eventually(lambda: not uploads(server))


def test_an_import_goes_on_after_the_server_is_killed(tmp_path):
    rows = "".join(f"Message number {number}\n" for number in range(3000))
    with Server(tmp_path) as server, server.client(server.create_project()[1]) as api:
        route = "imports/" + api.post("imports?start=true", content=f"text\n{rows}").json()["id"]
        eventually(lambda: api.get(route).json()["done"])
        server.kill()
        server.start()
        eventually(lambda: api.get(route).json()["finished_at"])
        found, records = api.get(route).json(), api.get("status").json()["records"]
        assert (found["stored"], found["duplicate"], records) == (3000, 0, 3000)


def test_a_folder_of_notes_is_pointed_to_sync(quoth, tmp_path):
    (tmp_path / "plan.md").write_text("# Plan\n")
    refused = quoth("import", tmp_path)
    assert (refused.returncode, "`quoth sync`" in refused.stderr) == (1, True)


def test_a_guessed_column_has_to_be_named_and_speakers_can_change_sides(quoth, tmp_path):
    (file := tmp_path / "calls.csv").write_text("Customer,Notes\nSam,Sent the price list\n")
    assert "--column text=notes" in quoth("import", file).stderr
    columns = ("--column", "text=Notes", "--column", "speaker=Customer")
    done = quoth("import", file, *columns, "--role", "Sam=assistant", "--no-compile")
    assert "Speakers: Sam=assistant." in done.stderr
    assert "Stored 1," in done.stdout
