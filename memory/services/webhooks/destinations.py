"""Call an address that a user chose, without letting them reach the server's own network.

The name is resolved once, each of its addresses is checked, and the connection is made to one of
those very addresses. So a name that changes its answer gains nothing, and neither does a redirect.
"""

import asyncio
import socket
import ssl
from contextlib import aclosing
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from quoth.types.errors import InvalidInput

Address = IPv4Address | IPv6Address

CONNECT_SECONDS = 5
TOTAL_SECONDS = 15

_NAT64 = ip_network("64:ff9b::/96")
# Python calls these global: protocol assignments (in older releases), and Azure's host agent.
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class Undeliverable(Exception):
    """There was no reply. The message says why, and never repeats what a receiver sent."""


def check(url: str) -> None:
    """For an address as it is entered. Every delivery checks again."""
    try:
        parsed = httpx.URL(url)
        usable = parsed.scheme in ("http", "https") and parsed.host and " " not in url
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable or not 0 < (443 if parsed.port is None else parsed.port) < 2**16:
        raise InvalidInput("must be an address such as https://example.com/hooks", field="url")
    if parsed.userinfo:
        raise InvalidInput("must not hold a name or password; check the signature", field="url")
    try:
        _permitted_addresses(parsed)
    except Undeliverable as error:
        raise InvalidInput(f"cannot be used. {error}", field="url") from None


def post(url: str, headers: dict[str, str], body: bytes) -> int:
    """The reply's status. Its body is never read."""
    return _call(httpx.Request("POST", url, headers=headers, content=body), most=0)[0]


def get(url: str, *, most: int) -> tuple[int, bytes]:
    """The reply's status and its body, which may have at most so many bytes."""
    return _call(httpx.Request("GET", url, headers={"Accept": "application/json"}), most)


def _call(request: httpx.Request, most: int) -> tuple[int, bytes]:
    addresses = _permitted_addresses(request.url)
    try:
        # Only a task can be given one deadline, which a receiver that drips bytes cannot stretch.
        return asyncio.run(asyncio.wait_for(_send(request, addresses, most), TOTAL_SECONDS))
    except (TimeoutError, httpx.TimeoutException):
        raise Undeliverable("It did not answer in time.") from None
    except httpx.ConnectError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        problem = "Its certificate is not trusted." if untrusted else "The connection failed."
        raise Undeliverable(problem) from None
    except (httpx.HTTPError, OSError):
        raise Undeliverable("It broke off, or did not answer in HTTP.") from None


def resolve(host: str) -> list[Address]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(info[4][0]) for info in found))


def transport() -> httpx.AsyncBaseTransport:
    """A bare transport follows no redirect, and takes no proxy from the environment."""
    return httpx.AsyncHTTPTransport(verify=_trusted())


async def _send(asked: httpx.Request, addresses: list[Address], most: int) -> tuple[int, bytes]:
    url = asked.url
    request = httpx.Request(
        asked.method,
        url.copy_with(host=str(addresses[0])),
        headers=asked.headers,  # `Host` is among them.
        content=asked.content,
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}},
    )
    try:
        async with transport() as via, aclosing(await via.handle_async_request(request)) as reply:
            return reply.status_code, await _read(reply, most) if most else b""
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if len(addresses) == 1:
            raise
    return await _send(asked, addresses[1:], most)


async def _read(reply: httpx.Response, most: int) -> bytes:
    """As it was sent, since a small compressed body can hold a vast one."""
    body = b""
    async for piece in reply.aiter_raw():
        if len(body := body + piece) > most:
            raise Undeliverable(f"Its reply is longer than {most:,} bytes.")
    return body


def _permitted_addresses(url: httpx.URL) -> list[Address]:
    try:
        addresses = resolve(url.raw_host.decode())
    except (OSError, UnicodeError):
        raise Undeliverable("Its host name was not found.") from None
    if not all(map(_is_permitted, addresses)):
        raise Undeliverable(
            "It leads to a private address. "
            "The server's operator can allow that network in QUOTH_WEBHOOK_NETWORKS."
        )
    return addresses


def _is_permitted(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return _is_public(address) or _is_allowed(address)


def _is_public(address: Address) -> bool:
    special = (
        address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    )
    return address.is_global and not special and not any(address in net for net in _NOT_PUBLIC)


def _is_allowed(address: Address) -> bool:
    try:
        allowed = [ip_network(net, strict=False) for net in settings.QUOTH_WEBHOOK_NETWORKS]
    except ValueError:
        raise Undeliverable(
            "The server's QUOTH_WEBHOOK_NETWORKS must list networks such as 10.0.0.0/8."
        ) from None
    return any(address in network for network in allowed)


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()
