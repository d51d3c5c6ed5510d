"""The hooks' HTTP, against what a proxy in front of Quoth may do."""

import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from quoth.agents.wire import RequestFailure, Server
from tests.support import outside

from .machine import Chat

CHUNKED = b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n{"a"\r\n3\r\n:1}\r\n0\r\n\r\n'


@contextmanager
def answering(reply, context=None):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append((self.path, self.headers["User-Agent"]))
            self.wfile.write(reply)

        do_POST = do_GET  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        if context:
            proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"{'https' if context else 'http'}://127.0.0.1:{proxy.server_port}", requests
        finally:
            proxy.shutdown()


def status(url, key="qth_x"):
    return Server(url, key, "test").ask("status", until=time.monotonic() + 60)


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    outside.program("openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with answering(CHUNKED, context) as (url, requests):
        with pytest.raises(RequestFailure, match="CERTIFICATE_VERIFY_FAILED"):
            status(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert status(f"{url}/quoth") == {"a": 1}
    assert requests == [("/quoth/api/v1/status", "test")]


@pytest.mark.parametrize(
    "reply", [b"", b"HTTP/1.1 502 Bad\r\n\r\n<html>", b"HTTP/1.1 200 OK\r\n\r\n[]", CHUNKED[:-12]]
)
def test_a_reply_that_is_not_quoths_is_a_failure_with_no_code(reply):
    with answering(reply) as (url, _), pytest.raises(RequestFailure) as failure:
        status(url)
    assert failure.value.code == ""


def test_a_key_with_a_line_break_is_not_sent(down):
    with pytest.raises(RequestFailure, match="plain ASCII"):
        status(down, "qth_x\r\nmore")


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_prompt_is_one_request_that_names_its_agent(machine, agent):
    with answering(b'HTTP/1.1 200 OK\r\n\r\n{"context": ""}') as (url, requests):
        Chat(machine, agent).ask("Hello.", {"QUOTH_URL": url, "QUOTH_API_KEY": "qth_x"})
    assert requests == [("/api/v1/recall", f"quoth-hook/{agent}")]
