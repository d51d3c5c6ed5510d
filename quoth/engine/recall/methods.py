"""`Memory`'s method that recalls."""

from typing import Unpack

from quoth.types import keywords
from quoth.types.recall import Question, Recall

from ..base import Methods
from .pipeline import Recaller


class RecallMethods(Methods):
    _recaller: Recaller

    def recall(self, /, query: str | None = None, **options: Unpack[keywords.Question]) -> Recall:
        """Dated, cited excerpts for a query, or for the next turn of a chat's `messages`."""
        return self._recaller.recall(self.actor, Question.parse({"query": query, **options}))
