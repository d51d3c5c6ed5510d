"""Run in Hermes's environment. It reads runs as JSON, and prints what each showed the model."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

REPLY = "Noted."
shown = []


class Model(BaseHTTPRequestHandler):
    """Hermes has no fake model of its own."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "messages" not in request:
            self.send_error(404)
            return
        shown.append(request["messages"][-1]["content"])
        streams, message = request.get("stream"), {"role": "assistant", "content": REPLY}
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

    def log_message(self, *arguments):
        pass


def stay_on_loopback(event, arguments):
    """Hermes looks up lists of models as it starts."""
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host != "127.0.0.1":
            raise OSError(f"{host} is not on loopback")


def main():
    sys.addaudithook(stay_on_loopback)
    from run_agent import AIAgent

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    model = {"base_url": f"http://127.0.0.1:{server.server_port}/v1", "api_key": "-", "model": "m"}
    plain = {"quiet_mode": True, "enabled_toolsets": [], "skip_context_files": True}
    prompts = {}
    for name, run in json.load(sys.stdin).items():
        os.environ.update(run.pop("environment", {}))
        text = run.pop("say")
        agent = AIAgent(session_id=name, **model, **plain, **run)
        result = agent.run_conversation(text)
        assert result["final_response"] == REPLY, result
        agent.shutdown_memory_provider()
        prompts[name] = shown[-1]
    print(json.dumps(prompts))


if __name__ == "__main__":
    main()
