"""The server's `/mcp`. It keeps no session, so each request stands alone and outages heal."""

from functools import cache
from typing import Any
from urllib.parse import quote

import httpx

from .. import __version__, credentials, environment
from ..agents.event import is_capturing

PROTOCOL = "2025-11-25"
CALL_SECONDS = 55  # Agents commonly give a tool a minute.
CONNECT_SECONDS = 5


class UpstreamFailure(Exception):
    """The message is for the agent, and says what to do."""


class Upstream:
    def __init__(
        self, workspace: str | None, origin: str, user_id: str | None, agent: str | None
    ) -> None:
        self._headers = {
            "Accept": "application/json",
            "MCP-Protocol-Version": PROTOCOL,
            "User-Agent": f"quoth-mcp/{__version__}",
            "Quoth-Workspace-Origin": origin,
            "Quoth-Capture": "on" if is_capturing() else "off",
        }
        named = {"Quoth-Workspace": workspace, "Quoth-User-Id": user_id, "Quoth-Agent": agent}
        for name, value in named.items():
            if value is not None:
                self._headers[name] = quote(value, errors="replace")

    async def instructions(self, seconds: float, *, brief: bool) -> str:
        self._headers["Quoth-Brief"] = "on" if brief else "off"
        client = {"name": "quoth-mcp", "version": __version__}
        hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client}
        return str((await self.ask("initialize", hello, seconds)).get("instructions", ""))

    async def ask(
        self, method: str, params: dict[str, Any], seconds: float = CALL_SECONDS
    ) -> dict[str, Any]:
        """Credentials are read each time, so `quoth login` takes effect with no restart."""
        try:
            url, key = credentials.find()
        except credentials.NoCredentials as error:
            raise UpstreamFailure(f"no_credentials: {error}") from None
        try:
            response = await _client(url).post(
                f"{url}/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
                headers=self._headers | {"Authorization": f"Bearer {key}"},
                timeout=httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
            )
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise UpstreamFailure(
                f"unreachable: Cannot reach Quoth at {url} ({error or 'timed out'}). Nothing was "
                "stored or read. Ask the user to start it with `quoth serve`, then try again."
            ) from None
        except (httpx.UnsupportedProtocol, httpx.LocalProtocolError, httpx.InvalidURL, ValueError):
            # The error's own text may hold the key.
            raise UpstreamFailure(
                "no_credentials: The address or the key is malformed. Run `quoth login URL`."
            ) from None
        except httpx.HTTPError:
            raise UpstreamFailure(
                f"unreachable: Quoth at {url} gave no answer. Try again."
            ) from None
        return _result(response, url)


@cache
def _client(url: str) -> httpx.AsyncClient:
    """It keeps no connection, which a restart would break, and sends no local call to a proxy."""
    limits = httpx.Limits(max_keepalive_connections=0)
    if environment.is_loopback(httpx.URL(url).host):
        return httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(limits=limits))
    return httpx.AsyncClient(limits=limits)


def _result(response: httpx.Response, url: str) -> dict[str, Any]:
    status = response.status_code
    try:
        reply = response.json()
        if "error" not in reply:
            return dict(reply["result"])
        code, message = reply["error"]["code"], reply["error"]["message"]
    except (ValueError, KeyError, TypeError):
        raise UpstreamFailure(
            f"unexpected: {url} answered {status}, and not as Quoth does."
        ) from None
    advice = f" Ask the user to run `quoth login {url}`." if status == 401 else ""
    raise UpstreamFailure(f"{code if isinstance(code, str) else 'invalid'}: {message}{advice}")
