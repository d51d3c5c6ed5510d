"""Activity and usage as CSV. Each reads page by page, so any length takes little memory."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, fields
from functools import partial
from itertools import islice
from typing import Any, Literal

from django.http import StreamingHttpResponse
from django.utils import timezone

from accounts.access import Caller
from quoth.types.audit import AuditEntry
from quoth.types.common.validation import to_json
from quoth.types.jobs import Job

from .. import audit
from ..pagination import every_row
from ..projects import status
from . import figures, request_log
from .rollups import COUNTS, KEEP_APART
from .spreadsheets import csv_rows

LINES_PER_PIECE = 200


class UsageDownload(figures.UsageQuery):
    by: Literal["day", "key", "user"] = "day"
    """A row for each day, or for each key or end user on each day. Where a month's days are no
    longer kept apart, each key or user has one row for the month."""


def of_requests(caller: Caller, params: Mapping[str, Any]) -> Iterator[str]:
    return _listing(request_log.ServedRequest, partial(request_log.search, caller), params)


def of_jobs(caller: Caller, params: Mapping[str, Any]) -> Iterator[str]:
    return _listing(Job, partial(status.jobs, caller), params)


def of_memory_audit(caller: Caller, params: Mapping[str, Any]) -> Iterator[str]:
    return _listing(AuditEntry, partial(audit.of_memory, caller), params)


def of_account_audit(caller: Caller, params: Mapping[str, Any]) -> Iterator[str]:
    return _listing(audit.AccountAuditEntry, partial(audit.of_accounts, caller), params)


def of_usage(caller: Caller, params: Mapping[str, Any]) -> Iterator[str]:
    query = UsageDownload.parse(params)
    days = figures.usage(caller, {"period": query.period}).days
    if query.by == "day":
        return csv_rows(["day", *COUNTS], ([d.start.date(), *astuple(d.counts)] for d in days))
    names = ["key_id", "key_name"] if query.by == "key" else ["pseudonym", "user_id"]
    fetch = partial(figures.shares, caller, query.by)
    periods = [f"{day.start:%Y-%m-%d}" for day in days]
    if query.span == "month" and query.start < timezone.now() - KEEP_APART["day"]:
        periods = [f"{query.start:%Y-%m}"]
    rows = (
        [period, share.id, share.name, *astuple(share.counts)]
        for period in periods
        for share in every_row(fetch, {"period": period})
    )
    return csv_rows(["day", *names, *COUNTS], rows)


def as_attachment(caller: Caller, name: str, lines: Iterator[str]) -> StreamingHttpResponse:
    """Lines go out many at a time, as each piece of a reply costs a hand-over between threads."""
    pieces = iter(lambda: "".join(islice(lines, LINES_PER_PIECE)), "")
    file = f"{caller.project.slug}-{name.replace('/', '-')}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    return StreamingHttpResponse(pieces, content_type="text/csv; charset=utf-8", headers=headers)


def _listing(
    kind: type, fetch: Callable[[dict[str, Any]], Any], params: Mapping[str, Any]
) -> Iterator[str]:
    header = [field.name for field in fields(kind)]
    rows = ([_flat(getattr(row, name)) for name in header] for row in every_row(fetch, params))
    return csv_rows(header, rows)


def _flat(value: object) -> object:
    return to_json(value) if isinstance(value, dict) else value
