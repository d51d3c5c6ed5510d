"""Requests to one server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import httpx

from .. import __version__, credentials
from .errors import ApiError


class Connection:
    def __init__(self, url: str | None = None, key: str | None = None, timeout: float = 60) -> None:
        self.url, key = credentials.find(url, key)
        headers = {"Authorization": f"Bearer {key}", "User-Agent": f"quoth-python/{__version__}"}
        self._http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def request(self, method: str, route: str, **options: Any) -> Any:
        """Call a route under /api/v1 with httpx's options, and return the JSON of its reply."""
        with self.stream(method, route, **options) as response:
            response.read()
            return response.json()

    @contextmanager
    def stream(self, method: str, route: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, route, **options) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            raise ApiError(f"Cannot reach Quoth at {self.url}: {error}", "unreachable") from error


def _refusal(response: httpx.Response) -> ApiError:
    status = response.status_code
    try:
        error = response.json()["error"]
        return ApiError(error["message"], error["code"], status=status, field=error.get("field"))
    except (ValueError, KeyError, TypeError):
        message = f"{response.url.host} answered {status}, and not as Quoth does."
        return ApiError(message, "unexpected", status=status)
