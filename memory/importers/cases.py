"""Read evaluation cases from an uploaded file. The engine judges their values."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, time, tzinfo
from itertools import islice
from typing import IO, Any

from quoth.charsets import open_text, read_lines
from quoth.engine.evaluations.cases import PARAMETERS
from quoth.types.errors import InvalidInput
from quoth.types.evaluations import CASES_PER_WRITE

from .fields import TRUTH
from .tables import Row, read_rows
from .times import Times

QUERY_COLUMNS = ("query", "question")
_EXPECTED = re.compile(
    r"expected(_records?)?|(expected_(record_|external_)?|record_|external_)ids?"
)
_OTHER_NAMES = {
    "question": "query",
    "user": "user_id",
    "scope": "scopes",
    "no_answer": "unanswerable",
}
# The first that a file has is used. Beside another, `answer` is what some model once said.
_ANSWERS = (
    "expected_answer",
    "reference_answer",
    "correct_answer",
    "gold_answer",
    "ground_truth",
    "expected_output",
    "answer",
)
_WRITTEN_AS_JSON = ("parameters", "filters", "token_budget", "min_score")
_FLAGS = ("all_users", "include_shared", "rerank", "unanswerable")
_TIMES = ("now", "as_of")


@dataclass(slots=True)
class CaseFile:
    cases: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By line."""
    faults: dict[int, str] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)


def read_cases(file: IO[bytes], zone: tzinfo = UTC) -> CaseFile:
    """`zone` is that of times with no offset."""
    with open_text(file, "Save it as CSV or JSON Lines.") as text:
        rows = read_rows(read_lines(text, strict=True), QUERY_COLUMNS)
        held = list(islice(rows, CASES_PER_WRITE + 1))
    if len(held) > CASES_PER_WRITE:
        raise InvalidInput(f"A file may hold {CASES_PER_WRITE:,} cases. Split it.")
    found = _cases(held, times := Times(zone=zone))
    if times.question and times.evident_order:
        return _cases(held, Times(times.evident_order, zone))
    if times.question and not times.is_dotted:
        raise InvalidInput(f"The date {times.question}. Write the year first, as in 2025-03-14.")
    return found


def _cases(rows: list[Row], times: Times) -> CaseFile:
    found = CaseFile()
    answers = next((name for name in _ANSWERS if any(name in row.cells for row in rows)), None)
    for row in rows:
        try:
            if row.fault:
                raise InvalidInput(row.fault)
            dated = {name: _time(name, row, times) for name in _TIMES if name in row.cells}
            found.cases[row.line] = _case(row.cells | dated, answers, found.ignored)
        except InvalidInput as fault:
            found.faults[row.line] = str(fault)
    if not found.cases and not found.faults:
        raise InvalidInput("The file has a header, but no cases.")
    return found


def _case(cells: dict[str, Any], answers: str | None, ignored: set[str]) -> dict[str, Any]:
    """`answers` is the column that holds the expected ones."""
    case: dict[str, Any] = {}
    for column, cell in cells.items():
        name = _OTHER_NAMES.get(column, column)
        if _EXPECTED.fullmatch(name):
            case.setdefault("expected", []).extend(_names(name, cell))
        elif column == answers:
            case["expected_answer"] = json.dumps(cell) if isinstance(cell, int | float) else cell
        elif name == "unanswerable":
            case[name] = _value(name, _as_text(cell))
        elif name in ("query", "user_id"):
            case[name] = _as_text(cell)
        elif name in (*PARAMETERS, "parameters"):
            value = _value(name, cell)
            more = value if name == "parameters" else {name: value}
            if not isinstance(more, dict):
                raise InvalidInput("must be a JSON object", field=name)
            case.setdefault("parameters", {}).update(more)
        else:
            ignored.add(column)
    return case


def _time(name: str, row: Row, times: Times) -> str | None:
    try:
        moment = times.read(written := row.cells[name], f"line {row.line}")
    except ValueError:
        raise InvalidInput("must be a date, such as 2025-03-14 09:30", field=name) from None
    if moment and name == "as_of" and moment.time() == time() and ":" not in str(written):
        return moment.date().isoformat()  # It stands for its whole day.
    return moment.isoformat() if moment else None


def _value(name: str, cell: Any) -> Any:
    if name == "scopes":
        return _names(name, cell)
    if isinstance(cell, str) and name in _FLAGS:
        return TRUTH.get(cell.lower(), cell)
    return _json(name, cell) if isinstance(cell, str) and name in _WRITTEN_AS_JSON else cell


def _names(name: str, cell: Any) -> list[Any]:
    """A JSON list, or names with commas, semicolons, bars or line breaks between them."""
    if isinstance(cell, str) and cell.startswith("["):
        cell = _json(name, cell)
    if isinstance(cell, str):
        return [part.strip() for part in re.split(r"[,;|\n]", cell) if part.strip()]
    return [_as_text(item) for item in (cell if isinstance(cell, list) else [cell])]


def _as_text(cell: Any) -> Any:
    return str(cell) if type(cell) is int else cell


def _json(name: str, cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise InvalidInput("must be written as in JSON", field=name) from None
