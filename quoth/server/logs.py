"""Logs, as JSON or text. They hold no memory text, query strings, keys or one-time links.

Quoth's own messages are written to hold none. An exception's message and a library's can quote
anything, so they are withheld unless their kind is known to be safe. Where they arose is kept.
"""

import json
import logging
import re
import sys
import threading
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from quoth import environment as env

REQUEST_ID: ContextVar[str] = ContextVar("request_id", default="")

_SAFE_LOGGERS = (
    "quoth",
    "uvicorn",
    "huggingface_hub",
    "celery.worker",
    "kombu",
    "opentelemetry.exporter",
)
# These speak of files, connections and settings. By name, so that none has to be imported.
_SAFE_ERRORS = {
    *("BadSetting", "Busy", "StorageError", "ModelUnavailable", "Unreachable", "Refused"),
    *("OSError", "OperationalError", "InterfaceError", "ImportError"),
}
_WARNING = re.compile(r"(.+?:\d+): (\w+): ")
_KEY = re.compile(r"\bqth_\w+")


def configuration() -> dict[str, Any]:
    """For `logging.config.dictConfig`."""
    level = env.choice("QUOTH_LOG_LEVEL", "info", "debug", "warning", "error").upper()
    style = env.choice("QUOTH_LOG_FORMAT", "auto", "json", "text")
    as_json = style == "json" or (style == "auto" and not sys.stderr.isatty())
    formatter = {"()": Formatter, "as_json": as_json, "withhold": not env.flag("QUOTH_DEBUG")}
    handler = {"class": "logging.StreamHandler", "formatter": "quoth", "filters": [_is_news]}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"quoth": formatter},
        "handlers": {"stderr": handler},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "quoth": {"level": level},
            "django": {"handlers": [], "level": "ERROR"},
            "django.security.DisallowedHost": {"level": "CRITICAL"},
        },
    }


def capture_strays() -> None:
    """Python would print warnings, and the exceptions that end threads, past the formatter."""

    def log(ended: threading.ExceptHookArgs) -> None:
        logging.getLogger("quoth").error("A thread failed.", exc_info=ended.exc_value)

    logging.captureWarnings(True)
    threading.excepthook = log


class Formatter(logging.Formatter):
    """A record's `fields`, given through `extra`, become keys of its JSON."""

    def __init__(self, *, as_json: bool, withhold: bool = True) -> None:
        super().__init__()
        self._as_json, self._withhold = as_json, withhold

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _KEY.sub("qth_[withheld]", self._message(record).strip()),
            **getattr(record, "fields", {}),
        }
        if request_id := REQUEST_ID.get():
            entry["request_id"] = request_id
        if record.exc_info and (error := record.exc_info[1]):
            entry["traceback"] = "".join(self._traceback(error, set())).rstrip()
        if self._as_json:
            return json.dumps(entry)
        line = f"{entry['time']} {record.levelname} {entry['message']}"
        line += f" [{request_id}]" if request_id else ""
        return f"{line}\n{entry['traceback']}" if "traceback" in entry else line

    def _message(self, record: logging.LogRecord) -> str:
        if not self._withhold:
            return record.getMessage()
        if record.name == "django.request":  # Its own message has the path.
            return "The request failed."
        if record.name == "py.warnings" and (origin := _WARNING.match(record.getMessage())):
            return f"A {origin[2]}'s message is withheld. See {origin[1]}."
        if not record.name.startswith(_SAFE_LOGGERS):
            return f"A library's message is withheld. See {record.pathname}:{record.lineno}."
        if not (record.args and isinstance(record.args, tuple)):
            return record.getMessage()
        safe = (self._named(a) if isinstance(a, BaseException) else a for a in record.args)
        return str(record.msg) % tuple(safe)

    def _named(self, error: BaseException) -> str:
        return self._detail(error) or type(error).__name__

    def _detail(self, error: BaseException) -> str:
        if not self._withhold:
            return str(error)
        if isinstance(error, OSError) and error.filename:  # It may be named by a user.
            return error.strerror or ""
        is_safe = any(kind.__name__ in _SAFE_ERRORS for kind in type(error).__mro__)
        return str(error) if is_safe else ""

    def _traceback(self, error: BaseException, seen: set[int]) -> list[str]:
        seen.add(id(error))
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        lines = []
        for earlier in (error.__cause__ or error.__context__, *members):
            if earlier and id(earlier) not in seen:
                lines += [*self._traceback(earlier, seen), "Which led to:\n"]
        kind, detail = type(error), self._detail(error)
        name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
        ending = f"{name}: {detail}\n" if detail else f"{name}\n"
        frames = traceback.format_tb(error.__traceback__)
        return [*lines, "Traceback (most recent call last):\n", *frames, ending]


def _is_news(record: logging.LogRecord) -> bool:
    """Django reports every 5xx. With no exception, the request's own line has said it all."""
    return record.name != "django.request" or bool(record.exc_info)
