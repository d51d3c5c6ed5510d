"""A scripted OpenAI-compatible server on loopback, and the answers that tests give it."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

NAME = "scripted"
KEY = "test-key-of-the-provider"
NOTHING = {"facts": [], "lessons": [], "verdicts": []}


@dataclass
class Http:
    """A whole response, for what is not an ordinary completion."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", **usage):
    text = content if isinstance(content, str | None) else json.dumps(content)
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 20} | usage
    return Http(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, code=None, headers=None):
    """Like real providers' errors, it repeats what must never be shown."""
    body = {"error": {"message": f"The key {KEY} sent: I moved to Porto.", "code": code}}
    return Http(status, body, headers or {})


def fact(text, quote, value, key=None, *, subject="user", message=1, **more):
    evidence = [{"message": message, "quote": quote}]
    return dict(text=text, subject=subject, value=value, key=key, evidence=evidence, **more)


def facts(*claims, **more):
    return {"facts": list(claims), **more}


def statement(text, quote, message=1):
    return {"text": text, "evidence": [{"message": message, "quote": quote}]}


def echo(shown):
    """One fact for each new message, in its own words."""
    said = [(turn["text"][:200], turn["number"]) for turn in shown.get("messages", [])]
    return NOTHING | facts(*(fact(text, text, text, message=number) for text, number in said))


class Provider:
    """Each call takes the next answer of `script`, and then `default`. Use it in a `with` block.

    An answer is an object, a reply's text, an `Http`, or a function from what the model is shown
    to one of those. `environment` defines it as the compiler `NAME`.
    """

    def __init__(self, *script, default=NOTHING):
        self.script, self.default = list(script), default
        self.bodies, self.headers = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.environment = {"QUOTH_COMPILERS": NAME} | variables(
            url=self.url, model="tiny-1", key=KEY
        )

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def will_answer(self, *answers):
        self.script += answers

    @property
    def shown(self):
        """What the model was shown in each call."""
        return [json.loads(body["messages"][1]["content"]) for body in self.bodies]

    def respond(self, body, headers):
        self.bodies.append(body)
        self.headers.append(headers)
        answer = self.script.pop(0) if self.script else self.default
        if callable(answer):
            answer = answer(json.loads(body["messages"][1]["content"]))
        return answer if isinstance(answer, Http) else completion(answer)


class SlowModel(Provider):
    """Draws a fact from "I live in X". It answers about Slowville only while `ready` is set."""

    def __init__(self):
        super().__init__(default=self._answer)
        self.asked, self.ready = [], threading.Event()
        self.ready.set()

    def stop(self):
        self.ready.set()
        super().stop()

    def _answer(self, shown):
        if not (said := re.search(r"I live in (\w+)", json.dumps(shown))):
            return NOTHING
        self.asked.append(city := said[1])
        if city == "Slowville":
            self.ready.wait()
        return facts(fact(f"The user lives in {city}.", said[0], city))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        known = self.path == "/v1/chat/completions"
        reply = self.server.provider.respond(body, self.headers) if known else Http(404)
        data = json.dumps(reply.body).encode()
        try:
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(data), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except OSError:  # The caller has stopped waiting.
            pass

    def log_message(self, *arguments):
        pass


def variables(**options):
    return {f"QUOTH_COMPILER_{NAME}_{name}".upper(): str(value) for name, value in options.items()}


@pytest.fixture
def provider(monkeypatch):
    """Defined in this process. `provider.define(timeout=1)` sets more of its variables."""

    def define(**options):
        for name, value in (scripted.environment | variables(**options)).items():
            monkeypatch.setenv(name, value)

    with Provider() as scripted:
        scripted.define = define
        define()
        yield scripted


def answer(text, quote, excerpt=None):
    """Answers a question. It cites the excerpt that holds the quote, unless told which."""

    def reply(shown):
        lines = re.findall(r"^\[(\d+)\] (.*)", "\n".join(shown["memory"]), re.MULTILINE)
        number = excerpt or next((int(n) for n, line in lines if quote in line), 1)
        return {"answer": text, "citations": [{"excerpt": number, "quote": quote}], "search": None}

    return reply


def search(query):
    return {"answer": None, "citations": [], "search": query}
