"""A developer's machine in a temporary folder, and the transcripts that its agents write."""

import json
import os
import subprocess
from contextlib import contextmanager
from socket import socket
from uuid import uuid4

from tests.support import forking
from tests.support.server import QUOTH

AT = "2026-03-02T09:00:00Z"
_CLEARED = (
    *("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_STARTER_SAVES_NOTHING"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    *("QUOTH_API_KEY", "QUOTH_CAPTURE", "QUOTH_DATA_DIR", "QUOTH_WORKSPACE"),
)


@contextmanager
def held_port(*, listening=False):
    """The address of a server that is down, or with `listening` of one that never answers."""
    with socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


class Machine:
    def __init__(self, home, url, **environment):
        self.home, self.state = home, home / ".local/state/quoth"
        self.credentials = home / ".config/quoth/credentials.json"
        self.environment = dict.fromkeys(_CLEARED, "") | {
            "HOME": str(home),
            "QUOTH_URL": url,
            "QUOTH_HOOK_TIMEOUT": "60",
            **environment,
        }

    def quoth(self, *arguments, **environment):
        return forking.quoth("", *arguments, **self.environment | environment)

    def run(self, *arguments, stdin=b"", command=QUOTH, **environment):
        return subprocess.run(
            [*command, *arguments],
            input=stdin,
            env=os.environ | self.environment | environment,
            cwd=self.home,
            capture_output=True,
            timeout=120,
        )

    def files(self, folder=""):
        found = (self.home / folder).rglob("*")
        return {path: path.read_bytes() for path in found if path.is_file()}

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


class Chat:
    def __init__(self, machine, agent="claude-code", folder="shop"):
        self.machine, self.agent, self.id = machine, agent, str(uuid4())
        self.cwd, self.transcript = machine.home / folder, machine.home / f"{self.id}.jsonl"

    def append(self, *entries):
        with self.transcript.open("ab") as file:
            file.write(jsonl(*entries))

    def event(self, name, **fields):
        place = {"transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return json.dumps({"hook_event_name": name, "session_id": self.id, **place, **fields})

    def fire(self, name, environment=None, **fields):
        """The context that the hook gives the agent."""
        stdin = self.event(name, **fields).encode()
        done = self.machine.run("hook", self.agent, stdin=stdin, **environment or {})
        assert (done.returncode, done.stderr) == (0, b"")
        if not done.stdout:
            return ""
        (output,) = json.loads(done.stdout).values()
        assert output.keys() == {"hookEventName", "additionalContext"}
        assert output["hookEventName"] == name
        return output["additionalContext"]

    def ask(self, prompt, environment=None):
        return self.fire("UserPromptSubmit", environment, prompt=prompt)


def jsonl(*entries):
    return b"".join(e if isinstance(e, bytes) else f"{json.dumps(e)}\n".encode() for e in entries)


def user(content, at=AT, **fields):
    line = {"type": "user", "uuid": str(uuid4()), "timestamp": at}
    return line | {"message": {"role": "user", "content": content}} | fields


def assistant(*blocks, at=AT, message_id=None, **fields):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    message = {"id": message_id or str(uuid4()), "model": "claude-x", "content": content}
    return user(None, at, type="assistant", message=message, **fields)


def linked(parent, *entries):
    """Each is the child of the one before."""
    parents = [parent and parent["uuid"], *(entry["uuid"] for entry in entries)]
    return [entry | {"parentUuid": uuid} for entry, uuid in zip(entries, parents, strict=False)]


def shown(kind, **payload):
    return {"timestamp": AT, "type": "event_msg", "payload": {"type": kind, **payload}}


def item(role, text, **fields):
    content = [{"type": "input_text" if role == "user" else "output_text", "text": text}]
    payload = {"type": "message", "role": role, "content": content, **fields}
    return {"timestamp": AT, "type": "response_item", "payload": payload}


def codex_exchange(prompt, reply):
    return [
        *(item("user", prompt), shown("user_message", message=prompt)),
        *(shown("agent_message", message=reply), item("assistant", reply), shown("task_complete")),
    ]


TOOL_USE = {"type": "tool_use", "name": "Bash", "input": {"command": "env"}}
TOOL_RESULT = [{"type": "tool_result", "content": "TOKEN=1"}]
