"""A run's question, whole. Its replay, its saved case and its copied call all begin from here."""

from dataclasses import replace
from typing import Any

import apsw

from quoth.types.common.nulls import without_nulls
from quoth.types.errors import Conflict
from quoth.types.runs import Run

from ..db import access
from ..db.sql import Where, where
from ..recall.next_turn.held import records_with
from ..settings import users
from .traces import Trace


def question_of(db: apsw.Connection, run: Run) -> dict[str, Any]:
    """The body of a recall that asks the same, on the same day."""
    if run.query is None:
        raise Conflict("This run's query was not kept, so it cannot be asked again.")
    if not run.query:
        raise Conflict("This run's chat asked for nothing, so it cannot be asked again.")
    for field, noun in ("filters", "filters"), ("exclude", "exclusions"):
        if field in run.omitted:
            raise Conflict(
                f"This run's {noun} were too large to keep, so it cannot be asked again."
            )
    question = without_nulls({"query": run.query, **run.parameters})
    if not question.keys() & {"now", "as_of"}:  # Or `as_of` is what "last week" counts from.
        asker = None if run.all_users else run.user_id or access.UNNAMED
        question["now"] = users.local_time(db, asker, run.at).isoformat()
    return question


def with_texts_as_ids(db: apsw.Connection, trace: Trace) -> Trace:
    """A run keeps no `exclude.texts`, so it keeps the records that they left out."""
    exclude = trace.question.exclude
    if not (exclude and exclude.texts):
        return trace
    theirs = where(f"(r.user_id = ? OR r.audience = {access.SHARED})", trace.user_id)
    held = records_with(db, Where() if trace.user_id is None else theirs, exclude.texts)
    if not (more := [record for record in held if record not in exclude.record_ids]):
        return trace
    exclude = exclude.model_copy(update={"record_ids": [*exclude.record_ids, *more]})
    return replace(trace, question=trace.question.model_copy(update={"exclude": exclude}))
