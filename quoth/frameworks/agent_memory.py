"""What every adapter does: recall once for each of the user's turns, and store only what is new.

History is never sent to be stored, so it does not matter how a framework trims or summarises it.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar
from uuid import UUID

from pydantic import TypeAdapter, ValidationError

from .. import credentials
from ..client import AsyncClient, Client
from ..types.common.validation import Name
from ..types.errors import InvalidInput, Unreachable
from .outbox import Outbox, Session, in_thread, log
from .questions import Question, Questions

CHAT_TURNS = 200
CHAT_CHARACTERS = 400_000  # Of earlier turns. With more, a recall could be too large to accept.
OPEN_TURNS = 1000
OPEN_SECONDS = 600  # A run that resumes later recalls anew, as memory may have been erased since.

Run = TypeVar("Run")
Id = str | int | UUID | None

_NAME: TypeAdapter[str] = TypeAdapter(Name)


class Said(NamedTuple):
    """A message, as far as memory cares."""

    role: Literal["user", "assistant", "step", "aside"]
    text: str = ""


STEP = Said("step")
"""By neither side, such as a tool's result. What the user said before it is not new."""
ASIDE = Said("aside")
"""A system message, which may stand anywhere."""


@dataclass(slots=True)
class Turn:
    """One turn of the user's, through all the model calls that answer it."""

    session: Session
    place: int | None = None
    """Where the user's last message is in the chat. The context goes just before its text."""
    recall: "_Recall | None" = None
    writes: Sequence[Future[None]] = ()
    """Of the user's words, if this model call began the turn."""


@dataclass(slots=True)
class _Recall:
    reply: Future[str]
    began: float = field(default_factory=time.monotonic)
    context: str | None = None
    is_down: bool = False
    """Quoth has cost this turn one timeout, and is not waited for again."""
    question: Question | None = None


class AgentMemory(Generic[Run]):
    """`user_id` and `session_id` are each an id, or a function of the framework's run context.

    `timeout` is the longest that the agent waits for Quoth, in seconds. With `store=False` it
    only recalls. With no `client` it finds the server and the key as `Client()` does.
    """

    _agent: ClassVar[str]
    """The adapter's name in the request log."""

    def __init__(
        self,
        client: Client | AsyncClient | None = None,
        *,
        user_id: Id | Callable[[Run], Id],
        session_id: Id | Callable[[Run], Id] = None,
        agent_id: str | None = None,
        workspace: str | None = None,
        scope: str | None = None,
        token_budget: int | None = None,
        store: bool = True,
        timeout: float = 3,
    ) -> None:
        if not isinstance(client, Client | AsyncClient | None):
            raise TypeError("Give QuothMemory a Client or an AsyncClient, or leave it out.")
        if not timeout > 0:
            raise InvalidInput("must be more than 0 seconds", field="timeout")
        if not callable(user_id):
            _name(user_id, "user_id")
        self._user_id, self._session_id = user_id, session_id
        self._stores, self._timeout = store, timeout
        address = client._connection.address if client else credentials.find()
        self._client, self._outbox, self._questions = _link(*address, self._agent, timeout)

        given = {"agent_id": agent_id, "workspace": workspace, "scope": scope}
        self._fields = {key: _name(name, key) for key, name in given.items() if name is not None}
        self._question: dict[str, Any] = {
            "agent_id": agent_id,
            "workspace": workspace,
            "scopes": scope and [scope],
            "token_budget": token_budget,
        }
        self._open: dict[tuple[Session, str], _Recall] = {}
        self._lock = threading.Lock()

    def _session_of(self, run: Run, thread: Id = None, *, is_made_up: bool = False) -> Session:
        """`thread` is the framework's id for the chat, if it has one, which it may have made up."""
        user, session = (
            given(run) if callable(given) else given for given in (self._user_id, self._session_id)
        )
        user_id = _name(user, "user_id")
        if session not in (None, ""):
            return Session(user_id, _name(session, "session_id"))
        if thread not in (None, ""):
            origin: Literal["framework", "app"] = "framework" if is_made_up else "app"
            return Session(user_id, _name(thread, "session_id"), origin)
        return Session(user_id, f"chat-{datetime.now(UTC).date()}", "day")

    def _begin(self, session: Session, chat: Sequence[Said], most_new: int | None = None) -> Turn:
        """Before a model call. A chat that ends with the user's words starts a turn, and those are
        stored at once, so that a run that fails or is abandoned does not lose them."""
        spoken = (said for said in reversed(chat) if said != ASIDE)
        asked = list(takewhile(lambda said: said.role == "user", spoken))[:most_new]
        places = [at for at, said in enumerate(chat) if said.role == "user"]
        if not places:
            return Turn(session)
        so_far = tuple(chat[: places[-1] + 1])
        key = session, so_far[-1].text
        with self._lock:
            recall = self._open.pop(key, None)
            if asked or not recall or time.monotonic() - recall.began > OPEN_SECONDS:
                recall = self._recall(session, so_far)
            self._open[key] = recall
            if len(self._open) > OPEN_TURNS:
                del self._open[next(iter(self._open))]
        is_new = False
        if asked and self._stores:
            words = [said for said in so_far if said.text]
            place = tuple(self._fields.items())
            recall.question, is_new = self._questions.note(session, place, words or so_far)
        if recall.question:
            recall.question.answer("")
            session = recall.question.session
        writes = self._store(session, asked[::-1]) if is_new else []
        return Turn(session, places[-1], recall, writes)

    def _context(self, turn: Turn) -> str:
        """The block for the prompt, which may be empty. It is the same for each call of a turn."""
        wait(_awaited_before(turn), self._timeout)
        return self._read(turn)

    async def _context_async(self, turn: Turn) -> str:
        await _wait_async(_awaited_before(turn), self._timeout)
        return self._read(turn)

    def _finish(self, turn: Turn, reply: str) -> None:
        """After a model call whose reply is complete."""
        writes = self._awaited_after(turn, reply)
        wait(writes, self._timeout)
        self._note_late(turn, writes)

    async def _finish_async(self, turn: Turn, reply: str) -> None:
        writes = self._awaited_after(turn, reply)
        await _wait_async(writes, self._timeout)
        self._note_late(turn, writes)

    def _recall(self, session: Session, chat: Sequence[Said]) -> _Recall:
        ask = partial(self._client.recall, user_id=session.user_id, messages=_latest(chat))
        return _Recall(in_thread(lambda: ask(**self._question).context or ""))

    def _store(self, session: Session, new: Sequence[Said]) -> list[Future[None]]:
        messages = [_message(said) | self._fields for said in new if said.text.strip()]
        return [self._outbox.add(session, messages)] if messages and self._stores else []

    def _read(self, turn: Turn) -> str:
        if (recall := turn.recall) is None:
            return ""
        if recall.context is None:
            try:
                recall.context = recall.reply.result(timeout=0)
            except Exception as error:
                recall.context, recall.is_down = "", isinstance(error, TimeoutError | Unreachable)
                reason = str(error) or f"No reply came in {self._timeout:g} seconds."
                log.warning("Quoth could not recall, so the agent goes on without: %s", reason)
        return recall.context

    def _awaited_after(self, turn: Turn, reply: str) -> list[Future[None]]:
        if turn.recall and turn.recall.question:
            turn.recall.question.answer(reply)
        writes = self._store(turn.session, [Said("assistant", reply)]) or list(turn.writes)
        return [] if turn.recall and turn.recall.is_down else writes

    def _note_late(self, turn: Turn, writes: list[Future[None]]) -> None:
        if turn.recall and not all(write.done() for write in writes):
            turn.recall.is_down = True


@lru_cache(maxsize=64)
def _link(url: str, key: str, agent: str, timeout: float) -> tuple[Client, Outbox, Questions]:
    """Shared, so that making a memory for each request costs no connection and loses no write."""
    client = Client(url, key, timeout=timeout, retries=0)._logged_as(agent)
    return client, Outbox(client), Questions()


def _name(given: object, field: str) -> str:
    is_number = isinstance(given, int | UUID) and not isinstance(given, bool)
    try:
        return _NAME.validate_python(str(given) if is_number else given)
    except ValidationError:
        message = "must be given, as one line of at most 256 characters"
        raise InvalidInput(message, field=field) from None


def _message(said: Said) -> dict[str, Any]:
    return {"role": said.role, "content": said.text}


def _latest(chat: Sequence[Said]) -> list[dict[str, Any]]:
    """The user's last turn, and as much before it as a recall has use for."""
    kept, room = [chat[-1]], CHAT_CHARACTERS
    for said in reversed(chat[:-1]):
        room -= len(said.text)
        if room < 0 or len(kept) == CHAT_TURNS:
            break
        if said.text:
            kept.append(said)
    return [_message(said) for said in reversed(kept)]


def _awaited_before(turn: Turn) -> list[Future[str]]:
    return [turn.recall.reply] if turn.recall and turn.recall.context is None else []


async def _wait_async(futures: Sequence[Future[Any]], timeout: float) -> None:
    """Unlike `wait_for`, it cancels nothing, so a write goes on when its run is cancelled."""
    for future in futures:
        waiter = asyncio.wrap_future(future)
        waiter.add_done_callback(lambda done: done.exception())  # Or asyncio logs it as unread.
        await asyncio.wait([waiter], timeout=timeout)
