"""One request, for a hook or a command. Importing `http.client` would take longer than it does."""

from __future__ import annotations

import _socket
import json
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST_REPLY = 256 * 1024 * 1024  # A page of the longest records fits.

_JSON = {"Content-Type": "application/json"}


class RequestFailure(Exception):
    """`status` is 0 with no answer. `code` and `field` are empty unless Quoth gave them."""

    def __init__(self, message: str, status: int = 0, code: str = "", field: str = "") -> None:
        super().__init__(message)
        self.status, self.code, self.field = status, code, field


class Server:
    def __init__(self, url: str, key: str, client: str) -> None:
        self.url, self._key, self._client = url, key, client

    def ask(self, route: str, body: object = None, *, until: float) -> dict[str, Any]:
        """GET a route under /api/v1, or POST a body to it. `until` is a monotonic time."""
        content = b"" if body is None else json.dumps(body, separators=(",", ":")).encode()
        method, headers = ("POST", _JSON) if content else ("GET", {})
        try:
            status, _, content = self.exchange(method, route, headers, content, until=until)
        except (OSError, ValueError) as error:
            raise RequestFailure(f"Cannot reach Quoth at {self.url}: {error}.") from None
        try:
            reply = json.loads(content)
            if 200 <= status < 300:
                return {**reply}
            refusal = reply["error"]
            raise RequestFailure(
                refusal["message"], status, refusal["code"], refusal.get("field", "")
            )
        except (ValueError, KeyError, TypeError):
            raise RequestFailure(
                f"{self.url} answered {status}, and not as Quoth does.", status
            ) from None

    def exchange(
        self, method: str, route: str, headers: dict[str, str], content: bytes, *, until: float
    ) -> tuple[int, dict[str, str], bytes]:
        """The reply's status, headers by lower-case name, and body. Or OSError or ValueError."""
        scheme, _, rest = self.url.partition("://")
        authority, slash, prefix = rest.partition("/")
        if scheme not in ("http", "https") or not authority:
            raise ValueError("the address must start with http:// or https://")
        head = [
            f"{method} {slash}{prefix}/api/v1/{route} HTTP/1.1",
            f"Host: {authority}",
            f"Authorization: Bearer {self._key}",
            f"User-Agent: {self._client}",
            "Accept: application/json",
            "Connection: close",
            *(f"{name}: {value}" for name, value in headers.items()),
        ]
        if content:
            head.append(f"Content-Length: {len(content)}")
        if not all(line.isascii() and line.isprintable() for line in head):
            raise ValueError("the address and the key must be plain ASCII")
        link = _connect(authority, until, secure=scheme == "https")
        try:
            link.settimeout(_left(until))
            link.sendall("\r\n".join([*head, "", ""]).encode() + content)
            return _parse(_receive(link, until))
        finally:
            link.close()


def _connect(authority: str, until: float, *, secure: bool) -> _socket.socket:
    host, colon, port = authority.rpartition(":")
    if not colon or authority.endswith("]"):
        host, port = authority, "443" if secure else "80"
    host = host.strip("[]")
    # As bytes, the name needs no IDNA codec.
    places = _socket.getaddrinfo(host.encode(), int(port), 0, _socket.SOCK_STREAM)
    for tried, (family, kind, protocol, _, address) in enumerate(places):
        link = _socket.socket(family, kind, protocol)
        try:
            link.settimeout(_left(until) / (len(places) - tried))
            link.connect(address)
        except OSError:
            link.close()
            if tried == len(places) - 1:
                raise
        else:
            break
    link.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    return _secured(link, host, until) if secure else link


def _secured(link: _socket.socket, host: str, until: float) -> _socket.socket:
    import socket
    import ssl

    context = ssl.create_default_context()
    if not any(ssl.get_default_verify_paths()[:2]):  # As with python.org's build for macOS.
        import certifi

        context.load_verify_locations(certifi.where())
    plain = socket.socket(fileno=link.detach())
    plain.settimeout(_left(until))
    return context.wrap_socket(plain, server_hostname=host)


def _receive(link: _socket.socket, until: float) -> bytes:
    received = bytearray()
    while len(received) <= LONGEST_REPLY:
        link.settimeout(_left(until))
        if not (piece := link.recv(1 << 16)):
            return bytes(received)
        received += piece
    raise ValueError("the reply is too long")


def _parse(reply: bytes) -> tuple[int, dict[str, str], bytes]:
    head, _, content = reply.partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/"):
        raise ValueError("the reply is not HTTP" if reply else "it hung up without a reply")
    first, *lines = head.decode("latin-1").split("\r\n")
    fields = (line.partition(":") for line in lines)
    headers = {name.strip().lower(): value.strip() for name, _, value in fields}
    if headers.get("transfer-encoding", "").lower() == "chunked":
        content = _unchunked(content)
    elif len(content) < int(headers.get("content-length", 0)):
        raise ValueError("the reply was cut short")
    return int(first.partition(" ")[2][:3]), headers, content


def _unchunked(content: bytes) -> bytes:
    pieces: list[bytes] = []
    at = 0
    while True:
        start = content.index(b"\r\n", at) + 2
        if (size := int(content[at:start].partition(b";")[0], 16)) <= 0:
            return b"".join(pieces)
        pieces.append(content[start : start + size])
        at = start + size + 2


def _left(until: float) -> float:
    if (seconds := until - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return seconds
