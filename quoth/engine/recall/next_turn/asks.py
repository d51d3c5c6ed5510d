"""Turn a chat, or a query of any length, into a short text for the ranker.

It goes by the words alone, so the same chat always asks the same. An ask is short enough to come
through a second time unchanged, which lets a run keep it as its query.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from quoth.types.recall import Question

from ...redaction.context_blocks import without_context_blocks
from . import follow_ups, pastes

LONGEST_ASK = 1000  # Characters, which is about all that an embedding model reads.
EARLIER_TURNS = 3  # Of the user's, to look back over for the subject of a follow-up.
EARLIER_LENGTH = 240


class ChatTurn(NamedTuple):
    role: str
    text: str


@dataclass(frozen=True, slots=True)
class Ask:
    text: str
    """Empty when the chat asks for nothing, as after "thanks"."""
    turns: Sequence[ChatTurn]
    """The whole of each turn that it was drawn from, oldest first."""
    is_chat: bool


def turns_of(question: Question) -> list[ChatTurn]:
    return [ChatTurn(*said) for message in question.messages or () for said in message.said()]


def ask_in_query(query: str) -> Ask:
    if len(query) > LONGEST_ASK:
        query = without_context_blocks(query)[0].strip() or query
    return Ask(pastes.ask_in(query, LONGEST_ASK), [ChatTurn("user", query)], is_chat=False)


def ask_in_chat(chat: Sequence[ChatTurn]) -> Ask:
    """The user's last turn, with as much of the turns before it as it leans on."""
    exchanges = _exchanges(chat)
    if not exchanges or follow_ups.asks_nothing(*exchanges[0]):
        return Ask("", [], is_chat=True)
    said, reply = exchanges[0]
    lines, turns = [pastes.ask_in(said, LONGEST_ASK)], [ChatTurn("user", said)]
    for place, (said, reply) in enumerate(exchanges[:EARLIER_TURNS]):
        before = exchanges[place + 1][0] if place + 1 < len(exchanges) else ""
        if not follow_ups.leans_back(said, reply, before):
            break
        if reply:
            turns.append(ChatTurn("assistant", reply))
        if reply and not place:
            lines.append(follow_ups.taken_up(reply, said, EARLIER_LENGTH))
        if before:
            turns.append(ChatTurn("user", before))
            lines.append(pastes.ask_in(before, EARLIER_LENGTH))
    text = "\n".join(filter(None, reversed(lines)))[-LONGEST_ASK:].strip()
    return Ask(text, turns[::-1], is_chat=True)


def _exchanges(chat: Sequence[ChatTurn]) -> list[tuple[str, str]]:
    """The user's last turns, the latest first, each with the assistant's words before it."""
    found: list[tuple[str, str]] = []
    for role, text in reversed(chat):
        if (
            role not in ("user", "assistant")
            or not (own := without_context_blocks(text)[0]).strip()
        ):
            continue
        if role == "user" and len(found) > EARLIER_TURNS:
            break
        if role == "user":
            found.append((own, ""))
        elif found and not found[-1][1]:
            found[-1] = (found[-1][0], own)
    return found
