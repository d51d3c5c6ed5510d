"""An evaluation's calls to the model. Each reply is kept until its case has a grade."""

import hashlib
from collections.abc import Callable, Collection

import apsw

from quoth.types.common.validation import to_json
from quoth.types.errors import ModelFailed

from ..compiler.answers import Answer, Malformed, Reply, Request
from ..compiler.consultations import Consultation
from ..compiler.providers.endpoints import Endpoint
from ..db.connection import Database
from ..db.sql import one_of
from . import grades
from .grades import Due

PURPOSE = "evaluation"


class Gone(Exception):
    """The case, or a record that was recalled for it, was erased or hidden meanwhile."""


class ResumableConsultation(Consultation):
    """After a kill or a spent cap, asking the same again pays only for what was not answered."""

    def __init__(self, database: Database, due: Due, shown: Callable[[], Collection[str]]) -> None:
        """`shown` gives the ids of the records that have been recalled so far."""
        super().__init__(database, PURPOSE, self.require_sources)
        self._due, self._shown = due, shown
        self._requests: list[str] = []

    def require_sources(self, db: apsw.Connection) -> None:
        """Call it in any transaction that sends or keeps words, so that erasure reaches them."""
        if not grades.note_shown(db, self._due, self._shown()):
            raise Gone

    def call(self, instructions: str, material: str, shape: type[Answer]) -> Answer:
        self._requests = []
        try:
            return super().call(instructions, material, shape)
        except (Malformed, ModelFailed):  # Replies that were of no use would fail the same way.
            useless = one_of("request", self._requests)
            with self._database.write() as db:
                sql = f"DELETE FROM outcome_replies WHERE outcome = ? AND {useless.sql}"
                db.execute(sql, (self._due.outcome, *useless.values))
            raise

    def send(self, name: str, endpoint: Endpoint, request: Request) -> Reply:
        asked = to_json([name, endpoint.model_name, request.instructions, request.material])
        self._requests.append(digest := hashlib.sha256(asked.encode()).hexdigest())
        with self._database.read() as db:
            sql = "SELECT reply, cut_off FROM outcome_replies WHERE outcome = ? AND request = ?"
            if kept := db.execute(sql, (self._due.outcome, digest)).get:
                return Reply(kept[0], endpoint.usage(0, 0), bool(kept[1]))
        reply, self.paid = None, []
        try:
            return (reply := super().send(name, endpoint, request))
        finally:
            if self.paid:
                self._keep(digest, reply)

    def _keep(self, digest: str, reply: Reply | None) -> None:
        with self._database.write() as db:
            db.execute(
                """UPDATE evaluations SET model = ?1, tokens = tokens + ?2,
                cost_usd = coalesce(cost_usd + ?3, cost_usd, ?3) WHERE pk = ?4""",
                (self.model, self.tokens, self.cost_usd, self._due.evaluation),
            )
            if reply and grades.note_shown(db, self._due, self._shown()):
                text = reply.text.encode(errors="replace").decode()  # It may hold half a pair.
                row = (self._due.outcome, digest, text, reply.cut_off)
                db.execute("REPLACE INTO outcome_replies VALUES (?, ?, ?, ?)", row)
