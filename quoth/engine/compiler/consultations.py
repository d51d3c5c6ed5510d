"""Call the project's model for someone who is waiting: in the ledger, and under the caps.

    consultation = Consultation(database, "ask")
    reply = consultation.call(instructions, material, shape)

It raises `Conflict` if the project has no model, `QuotaExceeded` at a cap, `ModelFailed` for a
provider's failure, and `Malformed` for a reply that is whole but is not in the shape.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import apsw

from quoth.types.common import clock
from quoth.types.errors import Busy, Conflict, ModelFailed, QuotaExceeded
from quoth.types.settings import Settings

from .. import waits
from ..db.connection import Database
from ..settings import store as settings
from . import answers, calls, ledger, pauses, reservations
from .answers import Answer, Malformed, Reply, Request
from .providers import endpoints
from .providers.endpoints import Endpoint
from .tasks import CompilerError, Result, TokenUsage, new_result

PRIVATE = "The project is in Private mode, which calls no model."
MOST_PROGRAMS = 4  # A command line takes hundreds of megabytes.

_programs = threading.BoundedSemaphore(MOST_PROGRAMS)


def compiler_of(current: Settings) -> str:
    if current.mode == "private":
        raise Conflict(f"{PRIVATE} An admin can turn on Intelligence mode in its settings.")
    if current.compiler is None:
        raise Conflict("No compiler has been chosen. An admin can choose one in the settings.")
    return current.compiler


class Consultation:
    def __init__(
        self,
        database: Database,
        purpose: str,
        check: Callable[[apsw.Connection], None] | None = None,
    ) -> None:
        """`purpose` is the ledger's word for it. `check` runs just before anything is sent."""
        self._database, self._purpose, self._check = database, purpose, check
        self.model: str | None = None
        self.paid: list[TokenUsage] = []

    @property
    def tokens(self) -> int:
        return sum((call["input_tokens"] or 0) + (call["output_tokens"] or 0) for call in self.paid)

    @property
    def cost_usd(self) -> float | None:
        costs = [call["cost_usd"] for call in self.paid]
        return None if None in costs else sum(filter(None, costs), 0.0)

    def call(self, instructions: str, material: str, shape: type[Answer]) -> Answer:
        """`material` is JSON. A reply that is not in the shape is asked for once more."""
        try:
            return answers.read(self._reply(instructions, material, shape), shape)
        except Malformed as fault:
            reply = self._reply(instructions + answers.reminder(str(fault)), material, shape)
        try:
            return answers.read(reply, shape)
        except Malformed as fault:
            if reply.cut_off or not reply.text.strip():
                raise ModelFailed(f"The model's reply {fault}, twice.") from None
            raise

    def _reply(self, instructions: str, material: str, shape: type[Answer]) -> Reply:
        with self._database.read() as db:
            name = compiler_of(settings.load(db))
        try:
            endpoint = endpoints.find(name)
            request = Request(instructions, material, shape.model_json_schema(), endpoint.timeout)
            return self.send(name, endpoint, request)
        except CompilerError as error:
            failure = ModelFailed(str(error))
            failure.retry_after = error.problem["seconds"]
            raise failure from None

    def send(self, name: str, endpoint: Endpoint, request: Request) -> Reply:
        """One call, which holds no serving turn. A provider's failure is a `CompilerError`."""
        result = new_result(endpoint.model_name)
        with waits.aside(), _room_to_run(endpoint):
            endpoint = self._reserve(name, endpoint, request, result["id"])
            try:
                return calls.ask(endpoint, request, result["calls"])
            except CompilerError as error:
                # One failed call must not turn away everyone who asks next, unless it says to.
                result["problem"] = error.problem if error.problem["seconds"] else None
                raise
            finally:
                self._settle(name, result)

    def _reserve(self, name: str, endpoint: Endpoint, request: Request, call_id: str) -> Endpoint:
        longest = None

        def has_room() -> bool:
            nonlocal longest
            with self._database.write(durable=False) as db:
                if compiler_of(current := settings.load(db)) != name:
                    raise Conflict("The project's compiler was changed meanwhile. Ask again.")
                _require_unpaused(db, current)
                if self._check:
                    self._check(db)
                longest = reservations.take(db, call_id, current, endpoint, request)
            return longest is not None

        if not waits.until(has_room, request.timeout):
            raise Busy("Other calls to the model hold the rest of this month's cap. Try again.")
        return endpoint.model_copy(update={"output_tokens": longest})

    def _settle(self, name: str, result: Result) -> None:
        self.model = result["model"]
        self.paid += result["calls"]
        with self._database.write() as db:
            reservations.release(db, result["id"])
            ledger.charge(db, name, self._purpose, result)
            if result["problem"]:
                pauses.cool_down(db, name, result["problem"])


def _require_unpaused(db: apsw.Connection, current: Settings) -> None:
    if (pause := pauses.latest(db, current)) and pause.until > clock.now():
        error = (QuotaExceeded if pause.cause == "cap" else ModelFailed)(pause.reason)
        error.retry_after = (pause.until - clock.now()) / clock.SECOND
        raise error


@contextmanager
def _room_to_run(endpoint: Endpoint) -> Iterator[None]:
    if endpoint.provider not in ("codex", "claude"):
        yield
        return
    if not _programs.acquire(timeout=endpoint.timeout):
        raise Busy(f"The {endpoint.provider} command is busy with other questions. Try again.")
    try:
        yield
    finally:
        _programs.release()
