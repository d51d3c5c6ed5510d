"""Every failure, in the API's one error shape."""

import logging
import math
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import (
    NON_FIELD_ERRORS,
    PermissionDenied,
    TooManyFieldsSent,
    ValidationError,
)
from django.db import OperationalError
from django.http import Http404
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from quoth.types import errors
from quoth.types.recall import Recall

from ..services.usage.rate_limits import LimitReached

logger = logging.getLogger("quoth")

STATUSES = {kind.code: status for kind, status in errors.STATUSES.items()}
STATUSES["method_not_allowed"] = 405


@dataclass(frozen=True, slots=True)
class Error:
    code: str
    message: str
    field: str | None = None


@dataclass(frozen=True, slots=True)
class ErrorReply:
    error: Error
    recall: Recall | None = None
    """Only of an ask that got as far as its model."""


OUTAGE = Error("busy", "The server cannot use its database of accounts just now. Try again.")


def outage_of(fault: OperationalError) -> Error:
    cause = fault.__cause__
    names = (getattr(cause, "sqlite_errorname", None), getattr(cause, "sqlstate", None))
    if "SQLITE_FULL" in names or "53100" in names:  # The second is PostgreSQL's.
        return Error("disk_full", "The disk that holds the accounts is full. Nothing was stored.")
    return OUTAGE


def error_body(code: str, message: str, field: str | None = None) -> dict[str, Any]:
    return {"error": {"code": code, "message": message} | ({"field": field} if field else {})}


def explain(fault: Exception) -> Error | None:
    """None for a fault that is Quoth's own."""
    if isinstance(fault, errors.QuothError):
        return Error(fault.code, str(fault), fault.field)
    if isinstance(fault, ValidationError):
        field, messages = next(iter(fault.update_error_dict({}).items()))
        message = " ".join(ValidationError(messages).messages)
        return Error("invalid", message, None if field == NON_FIELD_ERRORS else field)
    if isinstance(fault, TooManyFieldsSent):
        return Error("invalid", "The request has too many parameters.")
    if isinstance(fault, PermissionDenied):
        return Error("forbidden", str(fault))
    if isinstance(fault, Http404):
        return Error("not_found", str(fault))
    if isinstance(fault, OperationalError):
        logger.error("The control plane cannot be used: %s", fault)
        return outage_of(fault)
    if isinstance(fault, APIException):
        codes = (code for code, status in STATUSES.items() if status == fault.status_code)
        return Error(next(codes, "invalid"), str(fault.detail))
    return None


def handle(fault: Exception, context: Any) -> Response | None:
    if (error := explain(fault)) is None:
        return None
    body = error_body(error.code, error.message, error.field)
    headers = fault.headers if isinstance(fault, LimitReached) else None
    if isinstance(fault, errors.QuothError):
        body |= {"recall": fault.recall} if fault.recall else {}
        if not headers and fault.retry_after and 0 < fault.retry_after < math.inf:
            headers = {"Retry-After": str(math.ceil(fault.retry_after))}
    response = Response(body, STATUSES[error.code], headers=headers)
    if error.code == "unauthorized":
        response["WWW-Authenticate"] = "Bearer"
    if error.code == "busy":
        response["Retry-After"] = "1"
    return response
