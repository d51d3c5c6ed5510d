"""Run a tool as a REST request is run: within the key's rate limit, timed and logged."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from ..api.errors import STATUSES, explain
from ..services.usage import request_log, trace_notes
from ..services.usage.rate_limits import LimitReached
from . import arguments, read_tools, write_tools
from .catalog import INSTRUCTIONS, TOOLS
from .visits import Visit

logger = logging.getLogger("quoth")

BRIEF_TOKENS = 350  # Instructions go with every prompt, and clients cut long ones short.

Answer = tuple[str, Any]
"""A receipt, and the structured content. A failure has none."""

HANDLERS: dict[str, Callable[[Visit, Any], Answer]] = {
    "remember": write_tools.remember,
    "remember_session": write_tools.remember_session,
    "hand_over": write_tools.hand_over,
    "assess": write_tools.assess,
    "forget": write_tools.forget,
    "configure": write_tools.configure,
    "recall": read_tools.recall,
    "ask": read_tools.ask,
    "resume": read_tools.resume,
    "search": read_tools.search,
    "open": read_tools.open_record,
    "status": read_tools.status,
}


def call(
    visit: Visit, name: str, given: Mapping[str, Any], traceparent: object = None
) -> dict[str, Any]:
    trace_notes.note_tool(name, traceparent)
    receipt, content = _metered(
        visit, f"/mcp/{name}", lambda: HANDLERS[name](visit, TOOLS[name].parse(given))
    )
    outcome = {"isError": True} if content is None else {"structuredContent": content}
    return {"content": [{"type": "text", "text": receipt}], **to_jsonable_python(outcome)}


def greet(visit: Visit) -> str:
    """A session's instructions. It starts without its brief if that is refused."""

    def brief() -> Answer:
        if not (visit.wants_brief and visit.caller.can("read")):
            return "", None
        return read_tools.resume(visit, arguments.Resume(token_budget=BRIEF_TOKENS))

    receipt, found = _metered(visit, "/mcp", brief)
    return f"{INSTRUCTIONS}\n\n{receipt}" if found and found.context else INSTRUCTIONS


def _metered(visit: Visit, route: str, work: Callable[[], Answer]) -> Answer:
    """A refusal is logged under its REST status, but sent as a result, which the model can read."""
    try:
        with request_log.metered(visit.caller, "POST", route, visit.user_agent) as entry:
            try:
                answer, entry.status = work(), 200
            except Exception as fault:
                error = explain(fault)
                entry.status = STATUSES.get(error.code, 500) if error else 500
                raise
            finally:
                visit.reply_headers.update(entry.headers)
        return answer
    except LimitReached as limit:
        visit.reply_headers.update(limit.headers)
        return f"{limit.code}: {limit} Try again in {limit.headers['Retry-After']} seconds.", None
    except Exception as fault:
        if error := explain(fault):
            return f"{error.code}: {error.message}{read_tools.evidence_of(fault)}", None
        logger.exception("%s failed.", route)
        return "server_error: Quoth failed. The server's log has the cause.", None
