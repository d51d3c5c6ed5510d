"""The tuned weights and the votes that one recall goes by."""

from quoth.types.common import clock
from quoth.types.recall import Question

from ..db.connection import Database
from ..runs import votes
from .index.arrays import Floats, Ints
from .index.manager import Reach
from .ranking import weights
from .ranking.ranker import UNTAUGHT, Learned


def learned_for(database: Database, reach: Reach, question: Question) -> Learned:
    if not (reach.weights or reach.has_votes):
        return UNTAUGHT

    def voted(records: Ints, newest: int) -> tuple[Floats, Floats]:
        now = max(clock.now(), clock.to_micros_or_none(question.now) or 0)
        with database.read() as db:
            return votes.shifts(db, reach.permit.user_id, records, newest, now)

    tuned = weights.from_text(reach.weights) if reach.weights else weights.DEFAULTS
    return Learned(tuned, voted if reach.has_votes else None)
