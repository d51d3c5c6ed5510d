"""Make a plain question of any other: a short query, and all that it leaves out by id."""

from typing import Any

from quoth.types.recall import Exclusions, Question

from ...db.access import Permit
from ...db.connection import Database
from ...db.sql import Where
from .asks import Ask, ask_in_chat, ask_in_query, turns_of
from .held import held_records


def plain_question(database: Database, permit: Permit, question: Question) -> tuple[Question, Ask]:
    """It gives the same recall, so a run keeps it in place of the chat."""
    if not question.messages:
        ask = ask_in_query(question.query)
        is_same = ask.text == question.query
        return question if is_same else question.model_copy(update={"query": ask.text}), ask
    chat = turns_of(question)
    ask = ask_in_chat(chat)
    changes: dict[str, Any] = {"query": ask.text, "messages": None}
    if question.profile is None and not question.all_users:
        changes["profile"] = True
    with database.query() as db:
        held = held_records(db, _theirs(permit), chat)
    if held:
        given = question.exclude or Exclusions()
        changes["exclude"] = given.model_copy(update={"record_ids": [*given.record_ids, *held]})
    return question.model_copy(update=changes), ask


def _theirs(permit: Permit) -> Where:
    return permit.condition if permit.user_id is None else permit.of_user()
