"""A dialog that counts records before it changes them, and then changes exactly those."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, QueryDict

from quoth.types.erasure import Erasure
from quoth.types.errors import Conflict
from quoth.types.selections import Changed

from .forms.memory.selections import CountedForm

PREVIEW = {"reason": "Preview", "dry_run": True}

Outcome = Changed | Erasure


class Confirmation:
    """One request to a dialog that counts. `preview` is the dry run that it shows."""

    def __init__(self, act: Callable[[dict[str, Any]], Outcome], selector: dict[str, Any]) -> None:
        self._act, self._selector = act, selector
        self.preview: Any = act(selector | PREVIEW)
        self.has_changed = False
        self.there_already = 0

    def submit(self, form: CountedForm) -> Any:
        """The outcome, or None if the dialog is to be shown, or shown again."""
        if form.is_valid():
            with form.catching():
                try:
                    return self._act(self._selector | form.given())
                except Conflict as conflict:
                    if conflict.field != "expect":
                        raise
                self._count_again(form.given())
        return None

    @property
    def count(self) -> int:
        return count_of(self.preview)

    def _count_again(self, given: dict[str, Any]) -> None:
        """With what was typed, since a move passes over the records that are there already."""
        selected, self.has_changed = self.count, given.pop("expect") != self.preview.fingerprint
        self.preview = self._act(self._selector | given | PREVIEW)
        self.there_already = max(selected - self.count, 0)


def count_of(outcome: Outcome) -> int:
    """Less what was derived from them, which only goes along."""
    return outcome.erased if isinstance(outcome, Erasure) else outcome.changed - outcome.derived


def query_of(request: HttpRequest) -> QueryDict:
    """The query string that opened the dialog."""
    return QueryDict(request.POST.get("selection", "")) if request.POST else request.GET
