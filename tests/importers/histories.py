"""Invented histories in every format, and a way to import one without a server."""

import io
import json
import zipfile
from datetime import UTC, datetime

from memory.importers.job import ImportJob, QuotaShare

AT = datetime(2024, 3, 14, 9, 30, tzinfo=UTC)
SAID, REPLY = "Zoë keeps bees in Zürich, for €5", "Bees need water."


def run(memory, content, **options):
    """The import, when it has gone as far as it can."""
    content = content if isinstance(content, bytes | str) else json.dumps(content)
    pieces = [content.encode() if isinstance(content, str) else content]
    return finish(memory, memory.begin_import(pieces, **{"start": True} | options).id)


def finish(memory, import_id):
    assert not ImportJob(import_id).take_turn(memory, QuotaShare(), seconds=60)
    return memory.get_import(import_id)


def counts(found):
    assert found.status == "complete", found.error
    return found.stored, found.duplicate, found.skipped


def stored(memory, **listing):
    return memory.records(order="oldest", limit=200, **listing).results


def texts(memory, **listing):
    return [record.text for record in stored(memory, **listing)]


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            written = content if isinstance(content, bytes | str) else json.dumps(content)
            archive.writestr(zipfile.ZipInfo(name), written, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def node(parent, role, text, second=0, **more):
    message = {
        "author": {"role": role},
        "create_time": None if second is None else AT.timestamp() + second,
        "content": {"content_type": "text", "parts": [text]},
    }
    return {"parent": parent, "message": message | more}


def chatgpt(name="c1", current="a", **nodes):
    nodes = nodes or {"q": node("root", "user", SAID), "a": node("q", "assistant", REPLY, 60)}
    mapping = nodes | {"root": {"parent": None, "message": None}}
    return {"id": name, "title": "Bees", "current_node": current, "mapping": mapping}


def claude_message(uuid, sender, text, minute, parent=None, **more):
    said = {"uuid": uuid, "sender": sender, "content": [{"type": "text", "text": text}]}
    when = {"created_at": f"2024-03-14T09:{minute}:00.000000Z", "parent_message_uuid": parent}
    return said | when | more


def claude_line(kind, text, minute, session="s1", **more):
    message = {"role": kind, "content": [{"type": "text", "text": text}]}
    when = {"timestamp": f"2024-03-14T09:{minute}:00Z", "uuid": f"u{minute}"}
    return {"type": kind, "sessionId": session, "message": message} | when | more


def codex_line(kind, minute, **payload):
    return {"timestamp": f"2024-03-14T09:{minute}:00Z", "type": kind, "payload": payload}


def _json(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


_TURNS = [("user", SAID, "2024-03-14T09:30:00Z"), ("assistant", REPLY, "2024-03-14T09:31:00Z")]
_MESSAGES = [{"role": role, "content": text, "timestamp": at} for role, text, at in _TURNS]
_CLAUDE = [claude_message("q", "human", SAID, 30), claude_message("a", "assistant", REPLY, 31, "q")]
CSV = "role,text,timestamp\n" + "".join(f'{role},"{text}",{at}\n' for role, text, at in _TURNS)

# Each holds SAID at AT, and then REPLY a minute later.
FILES = {
    "ChatGPT export": _json([chatgpt()]),
    "Claude.ai export": _json([{"uuid": "c1", "name": "Bees", "chat_messages": _CLAUDE}]),
    "Claude Code transcript": lines(
        {"type": "queue-operation", "content": "not a message"},
        claude_line("user", SAID, 30),
        claude_line("assistant", REPLY, 31),
    ),
    "Codex transcript": lines(
        codex_line("session_meta", 29, id="s1", cwd="/no/such/folder"),
        codex_line("event_msg", 30, type="user_message", message=SAID),
        codex_line("event_msg", 31, type="agent_message", message=REPLY),
    ),
    "Mem0 dump": _json(
        {"results": [{"id": r, "role": r, "memory": t, "created_at": at} for r, t, at in _TURNS]}
    ),
    "NarratorDB export": lines(
        *(
            {"source_message_id": n + 1, "speaker": role, "text": text}
            | {"source_timestamp": AT.timestamp() + 60 * n, "provenance": {"run_id": "s1"}}
            for n, (role, text, _) in enumerate(_TURNS)
        )
    ),
    "Message list": lines({"messages": _MESSAGES}),
    "Table of messages": CSV,
}
