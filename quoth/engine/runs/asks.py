"""What a run keeps of an ask. The model's words go with the query, or any record that it saw."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import apsw

from quoth.types.ask import Answer, Quote
from quoth.types.common.validation import to_json
from quoth.types.recall import Citation
from quoth.types.runs import Excerpt, RunAsk, RunRecall
from quoth.types.settings import Settings

from ..redaction import redactor
from . import run_space

LONGEST_ANSWER = 8000  # Characters.
CITATIONS = 250  # Of each further recall.

Span = Sequence[Any]
"""A record's id, its version, a start and an end."""


@dataclass(frozen=True, slots=True)
class Asked:
    answer: Answer
    error: str | None
    """Why it failed, in Quoth's own words."""
    turns: list[str]
    """Each of the caller's that the model was shown, whole and redacted."""

    @property
    def records(self) -> set[str]:
        """All that the model was shown, however many."""
        return {cited.record_id for cited in self.answer.given}

    def details(self) -> dict[str, Any]:
        """It holds no one's words."""
        answer = self.answer
        plain = ("status", "reason", "model", "calls", "tokens", "cost_usd")
        kept = {name: getattr(answer, name) for name in plain} | {"error": self.error}
        return (kept | {"status": "failed", "reason": None} if self.error else kept) | {
            "quotes": _spans(answer.citations),
            "further": [_spans(one.recall.citations[:CITATIONS]) for one in answer.further],
        }

    def words(self, settings: Settings) -> str:
        text = self.answer.answer and redactor.clean(settings, self.answer.answer)[0]
        queries = [redactor.clean(settings, one.query)[0] for one in self.answer.further]
        return to_json([text and text[:LONGEST_ANSWER], *queries])


def keep_words(db: apsw.Connection, by_run: dict[str, str | None]) -> None:
    sql = """INSERT INTO ask_words SELECT n.pk, value
        FROM json_each(?) given CROSS JOIN runs n ON n.id = given.key WHERE n.query NOT NULL"""
    if by_run:
        db.execute(sql, (to_json(by_run),))


def forget_words(db: apsw.Connection, records: Sequence[int]) -> None:
    """Whoever's run it is: an answer may repeat a shared record, though its query stays."""
    if records and db.execute("SELECT 1 FROM ask_words LIMIT 1").get:
        sql = """DELETE FROM ask_words WHERE run IN (SELECT returned.rowid FROM json_each(?) given
            CROSS JOIN returned ON returned MATCH CAST(given.value AS TEXT))"""
        with run_space.measured(db):
            db.execute(sql, (to_json(records),))


def words_of(db: apsw.Connection, pk: int) -> list[Any] | None:
    words = db.execute("SELECT words FROM ask_words WHERE run = ?", (pk,)).get
    return json.loads(words) if words else None


def spans_in(details: dict[str, Any]) -> Iterator[Span]:
    """`details` are a whole run's."""
    if ask := details.get("ask"):
        yield from chain(ask["quotes"], *ask["further"])


def load(
    kept: dict[str, Any], words: list[Any] | None, excerpt: Callable[[Span], Excerpt]
) -> RunAsk:
    answer, *queries = words or [None] * (1 + len(kept["further"]))
    further = [
        RunRecall(query, [excerpt(span) for span in spans])
        for query, spans in zip(queries, kept["further"], strict=True)
    ]
    quotes = [excerpt(span) for span in kept["quotes"]]
    fields: dict[str, Any] = kept | {"answer": answer, "quotes": quotes, "further": further}
    return RunAsk(**fields)


def _spans(cited: Sequence[Citation | Quote]) -> list[Span]:
    return [(one.record_id, one.version, one.start, one.end) for one in cited]
