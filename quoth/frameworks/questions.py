"""Tell a question that is retried or regenerated from the same words said anew.

When in doubt they are new: a duplicate does little harm, and a loss is for good. The TypeScript
package has the same rule in `questions.ts`, and its test/repeats.json holds both to it.
"""

import threading
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from .outbox import Session

MOST_CHATS = 10_000
REPEAT_SECONDS = 3600  # As in a session sync.

Chat = Sequence[tuple[str, str]]
"""Roles and texts, up to the user's last words."""


@dataclass(slots=True)
class Question:
    """It holds hashes, so no words outlive their turn."""

    session: Session
    """Where it is stored, and so where its reply belongs."""
    chat: int
    words: int
    opens_session: bool
    asked_at: float = field(default_factory=lambda: time.monotonic())
    reply: int | None = None

    def answer(self, reply: str) -> None:
        """With no words, the question is open again."""
        self.reply = hash(reply) if reply.strip() else None

    def comes_again(self, session: Session, chat: Chat) -> bool:
        if hash(tuple(chat)) != self.chat or time.monotonic() - self.asked_at > REPEAT_SECONDS:
            return False
        if self.reply is None:
            return True
        if all(role != "assistant" for role, _ in chat):
            # With no history to tell by, only a session's own id shows that it is the same chat.
            return self.opens_session and session == self.session
        # A sliding window looks the same when the user repeats a turn that got the same reply.
        return [hash(text) for _, text in chat[-3:-1]] != [self.words, self.reply]


class Questions:
    """The latest of each chat."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, Question] = {}
        self._lock = threading.Lock()

    def note(self, session: Session, place: Hashable, chat: Chat) -> tuple[Question, bool]:
        """The chat's question, and whether it is new. `place` is its agent, workspace and scope."""
        key = session.user_id, session.id if session.origin == "app" else None, place
        with self._lock:
            question = self._latest.pop(key, None)
            is_new = False
            if not (question and question.comes_again(session, chat)):
                opens = session.origin != "day" and not (question and question.session == session)
                question = Question(session, hash(tuple(chat)), hash(chat[-1][1]), opens)
                is_new = True
            self._latest[key] = question
            if len(self._latest) > MOST_CHATS:
                del self._latest[next(iter(self._latest))]
        return question, is_new
