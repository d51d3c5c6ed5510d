"""A proxy on loopback, in front of a test's own server, that loses or replaces replies."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

DROP = "drop"  # The server gets the request, and the client gets no reply.


class Proxy(ThreadingHTTPServer):
    """`script` has a step for each coming request: DROP, a whole reply, or a change to its JSON."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = httpx.Client(base_url=upstream, trust_env=False, timeout=60)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.replies = [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        self.upstream.close()


def refusal(status, code, **headers):
    return httpx.Response(status, json={"error": {"code": code, "message": code}}, headers=headers)


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.requests.append(self.headers)
        reply = step = proxy.script.pop(0) if proxy.script else None
        if not isinstance(step, httpx.Response):
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            reply = proxy.upstream.request(self.command, self.path, content=body, headers=headers)
            proxy.replies.append(reply)
        if step == DROP:
            return
        content = json.dumps(step(reply.json())).encode() if callable(step) else reply.content
        self.send_response(reply.status_code)
        if "Retry-After" in reply.headers:
            self.send_header("Retry-After", reply.headers["Retry-After"])
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815

    def log_message(self, *arguments):
        pass
