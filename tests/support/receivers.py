"""A webhook receiver of the tests' own, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver:
    """Answers with `status`, once `ready` is set. Use it in a `with` block."""

    def __init__(self):
        self.status, self.requests, self.ready = 204, [], threading.Event()
        self.ready.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.requests.append((body, dict(self.headers)))
                receiver.ready.wait()
                self.send_response(receiver.status)
                self.send_header("Location", f"{receiver.url}/moved")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hooks"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.ready.set()
        self.server.shutdown()
        self.server.server_close()

    @property
    def events(self):
        return [json.loads(body) for body, _ in self.requests]

    @property
    def ids(self):
        return [headers["webhook-id"] for _, headers in self.requests]
