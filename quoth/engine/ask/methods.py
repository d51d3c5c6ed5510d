"""`Memory`'s method that answers."""

from typing import Unpack

from quoth.types import keywords
from quoth.types.ask import Answer, AskRequest

from ..recall.methods import RecallMethods
from .inquiry import Inquiry


class AskMethods(RecallMethods):
    def ask(self, /, query: str | None = None, **options: Unpack[keywords.AskRequest]) -> Answer:
        """Have the project's model answer from a recall, with quotes that have been checked."""
        return self._inquire(AskRequest.parse({"query": query, **options})).answer()

    def _inquire(self, asked: AskRequest, purpose: str = "ask") -> Inquiry:
        return Inquiry(self._database, self._recaller, self.actor, asked, purpose)
