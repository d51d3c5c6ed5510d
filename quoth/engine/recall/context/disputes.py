"""How a block says that a record is disputed. The mark is always there, and a reason if it fits."""

from collections.abc import Sequence

from ...assessments.store import Dispute, disputes_for
from ...text.tokens import cost
from ..slices import QuotedRecord
from .markers import label, remark

MARK = " [note: disputed]"


class DisputeNotes:
    """Those of one block. A reason never costs a record its place, nor reaches the wrong user."""

    def __init__(self, reader: str | None) -> None:
        self._reader = reader
        self._explained: dict[int, str] = {}

    def mark(self, source: QuotedRecord) -> str:
        return MARK if source.disputes and disputes_for(source.disputes, self._reader) else ""

    def explain(self, source: QuotedRecord, room: int) -> int:
        """Give the reason too, if there is room. Returns what that costs."""
        if source.pk in self._explained or not self.mark(source):
            return 0
        note = _explained(disputes_for(source.disputes, self._reader))
        if (price := cost(note) - cost(MARK)) > room:
            return 0
        self._explained[source.pk] = note
        return price

    def written(self, pk: int, line: str) -> str:
        """A record's first line, with its reason in place of the mark."""
        return line.removesuffix(MARK) + self._explained[pk] if pk in self._explained else line


def _explained(disputes: Sequence[Dispute]) -> str:
    """What stands in place of the mark: the latest reason that the reader may read, as a quote."""
    told = next((one for one in disputes if one.reason), None)
    if told is None:
        return MARK
    others = f" and {len(disputes) - 1} more" if len(disputes) > 1 else ""
    when = ", before an edit" if told.is_edited else ""
    who = remark(label(told.name))
    return f' [note: disputed by {who}{others}{when}, saying "{remark(told.reason or "")}"]'
