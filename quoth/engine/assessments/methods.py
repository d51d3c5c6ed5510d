"""`Memory`'s methods that endorse and dispute records."""

from typing import Any, Unpack

import apsw

from quoth.types import keywords
from quoth.types.assessments import (
    Assessment,
    AssessmentPage,
    AssessmentQuery,
    AssessmentType,
    Assessor,
    NewAssessment,
)
from quoth.types.common import clock
from quoth.types.common.paging import cut
from quoth.types.errors import Conflict, InvalidInput
from quoth.types.selections import Changed

from ..audit import store as audit
from ..base import Methods
from ..db import access
from ..db.sql import Where, insert, pk_by_id, where
from ..facts import review
from ..records import edits, reads
from ..redaction import redactor
from ..settings import store as settings
from ..settings import users
from . import store as assessments

MOST_NAMES = 20  # Under which one key may assess one record for one user.
_ACTIONS = {"endorsement": "record.endorsed", "dispute": "record.disputed"}

Author = dict[str, Any]
"""The columns that tell one assessment from another."""


class AssessmentMethods(Methods):
    def endorse(self, record_id: str, /, **said: Unpack[keywords.NewAssessment]) -> Assessment:
        """Vouch for a record's present text, with a `reason`."""
        return self._assess(record_id, "endorsement", NewAssessment.parse(said))

    def dispute(self, record_id: str, /, **said: Unpack[keywords.NewAssessment]) -> Assessment:
        """Contest a record, with a `reason`. Recall marks it until a reviewer has settled that."""
        return self._assess(record_id, "dispute", NewAssessment.parse(said))

    def withdraw(self, record_id: str, /, **who: Unpack[keywords.Assessor]) -> Changed:
        """Take back the caller's own endorsement or dispute, unless a reviewer has settled it."""
        assessor = Assessor.parse(who)

        def apply(db: apsw.Connection) -> Changed:
            author = self._author(db, record_id, assessor)
            own = _made_by(author)
            sql = f"DELETE FROM assessments AS a WHERE {own.sql} AND outcome IS NULL RETURNING type"
            if (was := db.execute(sql, own.values).get) is None:
                return Changed(0)
            self._log_assessment(db, "assessment.withdrawn", author, type=was)
            return Changed(1)

        return self._write(apply)

    def assessments(
        self, record_id: str, /, **options: Unpack[keywords.AssessmentQuery]
    ) -> AssessmentPage:
        """One page of a record's endorsements and disputes, newest first."""
        query = AssessmentQuery.parse(options)
        reader, skip = access.acting_user(self.actor, query.user_id), query.cursor or 0
        with self._database.read() as db:
            wanted = where("a.record = ?", self._locate(db, record_id, reader))
            wanted &= assessments.readable_by(reader)
            found = assessments.fetch(db, wanted, query.limit + 1, skip)
        shown, following = cut(found, query.limit, lambda last: skip + query.limit)
        return AssessmentPage(following, shown)

    def _assess(self, record_id: str, type: AssessmentType, new: NewAssessment) -> Assessment:
        reason = redactor.clean(self.settings(), new.reason)[0]

        def apply(db: apsw.Connection) -> Assessment:
            author = self._author(db, record_id, new)
            (record,) = reads.fetch(db, self.actor, [pk := author["record"]])
            edits.require_version(new.version, record.version)
            if record.status not in ("active", review.PROPOSED):
                raise Conflict(f"The record is {record.status}, so it is not recalled anyway.")
            own = _made_by(author)
            before = next(iter(assessments.fetch(db, own)), None)
            said = {"type": type, "version": record.version, "reason": reason}
            # A retry changes nothing, and so cannot reopen what was settled meanwhile.
            if before and all(getattr(before, name) == value for name, value in said.items()):
                return before
            if not before:
                _require_room(db, author)
            if type == "dispute":
                review.restart(db, pk)
            users.find_or_add(db, author["user_id"])  # Erasing the user then reaches it.
            insert(db, "assessments", author | said | {"made_at": clock.now()}, "INSERT OR REPLACE")
            self._log_assessment(db, _ACTIONS[type], author)
            return assessments.fetch(db, own)[0]

        return self._write(apply)

    def _author(self, db: apsw.Connection, record_id: str, who: Assessor) -> Author:
        user_id = access.acting_user(self.actor, who.user_id)
        name = self.actor.name
        if who.name and not self.actor.is_person:
            name = redactor.clean(settings.load(db), who.name)[0]
        record = self._locate(db, record_id, user_id)
        return {
            "record": record,
            "user_id": user_id or access.UNNAMED,
            "actor": self.actor.name,
            "name": name,
        }

    def _locate(self, db: apsw.Connection, record_id: str, user_id: str | None) -> int:
        """On a user's behalf, only what that user may see."""
        seen = access.readable(self.actor)
        if user_id is not None:
            seen &= access.readable(access.Actor(user_id=user_id))
        return pk_by_id(db, "record", record_id, "records r", seen)

    def _log_assessment(
        self, db: apsw.Connection, action: str, author: Author, **detail: Any
    ) -> None:
        """The name and the reason stay out: they must go when their author does."""
        records, user_id = [author["record"]], author["user_id"] or None
        audit.log(db, self.actor, action, records=records, user_id=user_id, **detail)


def _made_by(author: Author) -> Where:
    sql = "(a.record, a.user_id, a.actor, a.name) = (?, ?, ?, ?)"
    return where(sql, *author.values())


def _require_room(db: apsw.Connection, author: Author) -> None:
    sql = """SELECT count(*) FROM assessments
        WHERE record = :record AND user_id = :user_id AND actor = :actor"""
    if db.execute(sql, author).get >= MOST_NAMES:
        message = f"is one too many: a key can assess a record under {MOST_NAMES} names"
        raise InvalidInput(message, field="name")
