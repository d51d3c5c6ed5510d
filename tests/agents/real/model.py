"""A scripted model on loopback, which speaks Anthropic's Messages API and OpenAI's Responses."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

USAGE = {"input_tokens": 100, "output_tokens": 20}


@dataclass
class Call:
    """A call of a tool. One that takes plain text, as Codex's `exec` does, is given a string."""

    name: str
    arguments: dict | str
    namespace: str | None = None


class Model:
    """Each request takes the next step of `script`: a reply, a `Call`, a list of those or an HTTP
    status. After the last it says "Done." Use it in a `with` block."""

    def __init__(self):
        self.script, self.requests, self.headers = [], [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    @property
    def shown(self):
        """All that the last request held."""
        return json.dumps(self.requests[-1], ensure_ascii=False)


def _messages(parts):
    message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"type": "message", "usage": USAGE}}
    for index, part in enumerate(parts):
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": part.name}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if isinstance(parts[-1], Call) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": USAGE}
    yield {"type": "message_stop"}


def _responses(parts):
    response = {"id": f"resp_{uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    for part in parts:
        if isinstance(part, Call):
            item = {"name": part.name, "namespace": part.namespace, "call_id": uuid4().hex}
            if isinstance(part.arguments, str):
                item |= {"type": "custom_tool_call", "input": part.arguments}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(part.arguments)}
        else:
            item = {"type": "message", "role": "assistant", "id": f"msg_{uuid4().hex}"}
            item["phase"] = "commentary" if isinstance(parts[-1], Call) else "final_answer"
            item["content"] = [{"type": "output_text", "text": part}]
        yield {"type": "response.output_item.done", "item": item}
    usage = USAGE | {"total_tokens": sum(USAGE.values())}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body, model = self.rfile.read(int(self.headers["Content-Length"])), self.server.model
        events = {"/v1/messages": _messages, "/v1/responses": _responses}
        if not (stream := events.get(self.path.partition("?")[0])):
            self.send_error(404)
            return
        model.requests.append(json.loads(body))
        model.headers.append(self.headers)
        step = model.script.pop(0) if model.script else "Done."
        if isinstance(step, int):
            self.send_error(step)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        for event in stream(step if isinstance(step, list) else [step]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def do_GET(self):
        self.send_error(426)  # Codex tries a WebSocket first, and takes this for a no.

    def log_message(self, *arguments):
        pass
