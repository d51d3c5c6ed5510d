"""Watch, pause and stop the work that changes memory by itself."""

from typing import Any, Unpack, get_args

import apsw

from quoth.types import keywords
from quoth.types.automations import (
    Automation,
    AutomationName,
    Automations,
    FullRunReceipt,
    RunReceiptPage,
    RunReceiptQuery,
    Stopped,
    Stopping,
    Switching,
)
from quoth.types.errors import InvalidInput, NotFound

from ..audit import store as audit
from ..base import Methods
from ..compiler import backlog
from ..compiler.tasks import kinds_of
from ..db import access
from ..jobs import store as jobs
from . import receipts, states, switches

NAMES: tuple[AutomationName, ...] = get_args(AutomationName)


class AutomationMethods(Methods):
    def automations(self) -> Automations:
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            return Automations([states.of(db, name) for name in NAMES])

    def automation(self, name: AutomationName) -> Automation:
        self._require_automation(name)
        with self._database.read() as db:
            return states.of(db, name)

    def paused_automations(self) -> list[AutomationName]:
        with self._database.read() as db:
            return [name for name in NAMES if switches.paused(db, name)]

    def pause_automation(
        self, name: AutomationName, /, **why: Unpack[keywords.Switching]
    ) -> Automation:
        """The step in hand is finished and stored. The rest waits."""
        self._require_automation(name)
        reason = Switching.parse(why).reason

        def apply(db: apsw.Connection) -> None:
            if switches.pause(db, name, self.actor):
                audit.log(db, self.actor, "automation.paused", reason=reason, automation=name)

        self._write(apply)
        return self.automation(name)

    def resume_automation(
        self, name: AutomationName, /, **why: Unpack[keywords.Switching]
    ) -> Automation:
        self._require_automation(name)
        reason = Switching.parse(why).reason

        def apply(db: apsw.Connection) -> None:
            if switches.resume(db, name):
                audit.log(db, self.actor, "automation.resumed", reason=reason, automation=name)

        self._write(apply)
        return self.automation(name)

    def stop_automation(
        self, name: AutomationName, /, **options: Unpack[keywords.Stopping]
    ) -> Stopped:
        """End the run in hand, so that it stores nothing more, and pause the automation."""
        self._require_automation(name)
        asked, kinds = Stopping.parse(options), kinds_of(name)
        if asked.clear_queue and name != "compiling":
            raise InvalidInput("is only for compiling", field="clear_queue")

        def apply(db: apsw.Connection) -> tuple[list[int], int]:
            was_on = switches.pause(db, name, self.actor)
            ended = [run.id for run in receipts.running(db, name)]
            for receipt in ended:
                receipts.end(db, receipt, "stopped", f"Stopped by {self.actor.name}.")
            receipts.give_up(db, name)
            for lease in jobs.claimed(db, kinds):
                jobs.hand_back(db, lease)
            cleared = backlog.clear(db, kinds) if asked.clear_queue else 0
            if was_on or ended or cleared:
                detail: dict[str, Any] = {
                    "automation": name,
                    "runs": len(ended),
                    "cleared": cleared,
                }
                audit.log(db, self.actor, "automation.stopped", reason=asked.reason, **detail)
            return ended, cleared

        ended, cleared = self._write(apply)
        return Stopped(self.automation(name), ended, cleared)

    def run_receipts(self, /, **options: Unpack[keywords.RunReceiptQuery]) -> RunReceiptPage:
        access.require_unlimited(self.actor)
        query = RunReceiptQuery.parse(options)
        with self._database.read() as db:
            return receipts.page(db, query)

    def run_receipt(self, receipt_id: int) -> FullRunReceipt:
        """With the records that the run read and changed."""
        access.require_unlimited(self.actor)
        is_number = isinstance(receipt_id, int) and 0 < receipt_id < 2**63
        with self._database.read() as db:
            if found := is_number and receipts.get(db, receipt_id):
                return found
        raise NotFound("There is no receipt with that id. Old ones are removed.")

    def _require_automation(self, name: object) -> None:
        access.require_unlimited(self.actor)
        if name not in NAMES:
            raise NotFound(f"There is no such automation. They are: {', '.join(NAMES)}.")
