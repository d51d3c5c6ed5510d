"""Put a name to what keeps a record out of a recall. `access` alone decides that something does."""

import apsw

from quoth.types.recall import Question
from quoth.types.records import Record
from quoth.types.runs import Obstacle, Rule

from ..db import access
from ..db.access import Actor
from ..db.filters import asks_for, compile_filters
from ..db.sql import Where, where
from ..records import reads


def not_permitted(
    db: apsw.Connection, actor: Actor, question: Question, record: Record
) -> list[Obstacle]:
    permit = access.permit_recall(actor, question)

    def meets(condition: Where) -> bool:
        return bool(reads.count(db, where("r.id = ?", record.id) & condition))

    found = []
    if record.shared and not permit.shared:
        found.append(Obstacle("shared", "It is shared, and this recall leaves shared records out."))
    if not record.shared and permit.user_id not in (None, record.user_id or access.UNNAMED):
        owner, asker = (name or "the unnamed user" for name in (record.user_id, permit.user_id))
        found.append(Obstacle("user", f"It belongs to {owner}, and this recall is for {asker}."))
    if meets(permit.condition):
        return found
    found += _out_of_reach(actor, question, record)
    if not meets(compile_filters(question.filters)):
        found.append(Obstacle("filter", "It does not pass the filters."))
    if not meets(access.live("r")):
        found.append(Obstacle("status", f"It is {record.status}. Restore it to have it recalled."))
    hidden = "It was derived from a record that this recall may not see."
    return found or [Obstacle("source_hidden", hidden)]


def _out_of_reach(actor: Actor, question: Question, record: Record) -> list[Obstacle]:
    found = []
    names_scopes = actor.scopes is None or actor.scopes.issuperset(question.scopes)
    if names_scopes and record.scope not in question.scopes:
        asked = ", ".join(question.scopes)
        message = f"It is in the scope {record.scope}, and this recall asks for {asked}."
        found.append(Obstacle("scope", message))
    owners: dict[Rule, tuple[str | None, str | None]] = {
        "agent": (record.agent_id, question.agent_id),
        "workspace": (record.workspace, question.workspace),
        "session": (record.session_id or "(none)", question.session_id),
    }
    for rule, (own, wanted) in owners.items():
        if own and wanted and own != wanted:
            found.append(Obstacle(rule, f"Its {rule} is {own}, and this recall is for {wanted}."))
    is_system = (record.kind, record.role) == ("message", "system")
    if is_system and not asks_for(question.filters, "role", {"system"}):
        message = "It is a system turn, which is recalled only when a filter asks for that role."
        found.append(Obstacle("role", message))
    if question.as_of and record.occurred_at > question.as_of:
        said, end = (at.isoformat(" ", "seconds") for at in (record.occurred_at, question.as_of))
        found.append(Obstacle("as_of", f"It was said at {said}, and this recall is as of {end}."))
    return found
