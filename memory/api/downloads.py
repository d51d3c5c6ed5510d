"""Lists as CSV."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from django.http import StreamingHttpResponse
from django.urls import URLPattern, path
from pydantic import BaseModel
from rest_framework.request import Request

from accounts.access import Caller

from ..services.usage.downloads import as_attachment
from .base import ApiView
from .schema import describe

Rows = Callable[[Caller, Mapping[str, Any]], Iterator[str]]


def csv_route(name: str, summary: str, query: type[BaseModel], rows: Rows) -> URLPattern:
    """`NAME.csv`: every page of a list."""

    class Download(ApiView):
        @describe(summary, query=query, reply={"type": "string"}, replies_as="text/csv")
        def get(self, request: Request) -> StreamingHttpResponse:
            """All that match, as CSV. A `limit` cuts it to one page."""
            return as_attachment(self.caller, name, rows(self.caller, self.params))

    return path(f"{name}.csv", Download.as_view())
