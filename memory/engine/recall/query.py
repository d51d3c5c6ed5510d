"""What a question asks for, read from its words alone."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from ..inputs import Question
from ..text.dates import Mention, find_dates
from ..text.terms import query_terms

_TALLY = re.compile(
    r"(?i)\bhow (?:many|often)\b|\b(?:list|name|show)(?: me)? (?:all|every|each)\b|\bin total\b"
    r"|\b(?:total|number of)\b|\b(?:what|which) are all\b|\bevery time\b|多少|几次|所有"
)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: list[str]
    dates: list[Mention]
    wants_all: bool
    """It counts or lists, so its answer is spread over several occasions."""


def read_query(question: Question) -> Query:
    text = question.query
    today = (question.now or question.as_of or datetime.now(UTC)).date()
    return Query(text, query_terms(text), find_dates(text, today), bool(_TALLY.search(text)))
