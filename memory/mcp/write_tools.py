"""The tools that change something. Each gives a receipt to read, and its structured content."""

from dataclasses import asdict

from quoth.engine.recall.context.markers import label
from quoth.engine.records.workspaces import GLOBAL, HOME
from quoth.types.common.nulls import without_nulls
from quoth.types.common.plurals import counted
from quoth.types.erasure import Erasure
from quoth.types.errors import Forbidden, InvalidInput
from quoth.types.handovers import Handover
from quoth.types.records import Record, Stored
from quoth.types.settings import Settings

from ..services import assessments, briefs, erasure, records, settings
from . import arguments
from .replies import Assessed, Remembered, SessionRemembered
from .visits import Visit

KINDS_NAMED = 10


def remember(visit: Visit, given: arguments.Remember) -> tuple[str, Remembered]:
    workspace = visit.to_store_in(given, is_chat=False)
    note = visit.fields(given, "closes", workspace=workspace)
    if given.closes:
        visit.require_in_reach(given, given.closes, "write")
    if given.kind in arguments.TAGGED_KINDS:
        note |= {"kind": "note", "tags": list(dict.fromkeys([*given.tags, given.kind]))}
    stored, record = briefs.leave_note(visit.as_user(given), note, given.closes)
    return _remembered(given.kind.replace("todo", "to-do"), stored, record, workspace, given.closes)


def hand_over(visit: Visit, given: arguments.HandOver) -> tuple[str, Remembered]:
    workspace = visit.to_store_in(given, is_chat=False)
    asked = visit.fields(given, workspace=workspace) | {"name": visit.signature}
    for record_id in Handover.parse(asked).evidence:
        visit.require_in_reach(given, record_id, "write")
    stored, record = briefs.hand_over(visit.as_user(given), asked)
    receipt, reply = _remembered("to-do", stored, record, workspace, None)
    return receipt + (f" It is addressed to {label(given.to)}." if record else ""), reply


def assess(visit: Visit, given: arguments.Assess) -> tuple[str, Assessed]:
    visit.require_in_reach(given, given.record_id, "write")
    caller, who = visit.as_user(given), {"name": visit.signature}
    if given.action == "withdraw":
        if assessments.withdraw(caller, given.record_id, who).changed:
            return "Withdrawn.", Assessed(given.record_id, "withdrawn")
        return "You have nothing to withdraw from that record.", Assessed(given.record_id, None)
    give = assessments.dispute if given.action == "dispute" else assessments.endorse
    made = give(caller, given.record_id, who | {"reason": given.reason})
    receipt = "Endorsed."
    if made.reviewer:
        receipt = f"You said so before, and a reviewer settled it: {made.status}."
    elif made.type == "dispute":
        receipt = "Disputed. Recall marks the record while it waits for review."
    return receipt, Assessed(made.record_id, made.status)


def _remembered(
    noun: str, stored: Stored, record: Record | None, workspace: str | None, closes: str | None
) -> tuple[str, Remembered]:
    if record is None:
        receipt = f"Not stored: this {noun} was erased before."
    else:
        verb = "Already had" if stored.duplicate else "Stored"
        receipt = f"{verb} {noun} {stored.id} in {_place(workspace)}."
    if record and record.status == "proposed":
        receipt += " It waits for review, and is not recalled until a person approves it."
    if closes:
        receipt += f" Closed to-do {closes}."
    return receipt + _removed(stored.redacted, stored.cut_off), Remembered(
        **asdict(stored),
        status=record.status if record else None,
        workspace=workspace,
        closed=closes,
    )


def remember_session(
    visit: Visit, given: arguments.RememberSession
) -> tuple[str, SessionRemembered]:
    if visit.capture == "off":
        raise Forbidden("Capture is off for this session, so its turns are not stored.")
    workspace = visit.to_store_in(given, is_chat=True)
    common = visit.fields(given, "messages", workspace=workspace)
    mark = {GLOBAL: True} if workspace is None else {}  # It was asked for, so briefs have it too.
    messages = [
        turn.model_copy(update=common | {"metadata": turn.metadata | mark})
        for turn in given.messages
    ]
    window = without_nulls({"user_id": visit.user_id(given), "messages": messages})
    synced = records.sync_session(visit.caller, given.session_id, window)
    turns = synced.records
    suppressed = sum(turn.suppressed for turn in turns)
    known = sum(turn.duplicate and not turn.suppressed for turn in turns)
    reply = SessionRemembered(
        session_id=given.session_id,
        workspace=workspace,
        stored=len(turns) - known - suppressed,
        duplicates=known,
        suppressed=suppressed,
        redacted=sorted({kind for turn in turns for kind in turn.redacted}),
        cut_off=sum(turn.cut_off for turn in turns),
        record_ids=[turn.id for turn in turns],
        messages=[turn.message for turn in turns],
        left_out=synced.left_out,
    )
    receipt = f"Stored {reply.stored} of {len(turns)} turns in {_place(reply.workspace)}."
    if known:
        receipt += f" Known already: {known}."
    if suppressed:
        receipt += f" Erased before, and left out: {suppressed}."
    if kinds := dict.fromkeys(label(part.type) for part in reply.left_out):
        receipt += f" Left out, as only text is stored: {', '.join(list(kinds)[:KINDS_NAMED])}."
    return receipt + _removed(reply.redacted, reply.cut_off), reply


def forget(visit: Visit, given: arguments.Forget) -> tuple[str, Erasure]:
    visit.caller.require("delete")  # Before the user is asked to confirm what cannot be done.
    if not given.confirm:
        raise InvalidInput(
            "must be true. Nothing was erased. Erasing cannot be undone, so ask the user first",
            field="confirm",
        )
    visit.require_in_reach(given, given.record_id, "delete")
    erased = erasure.forget(visit.as_user(given), given.record_id, {"reason": given.reason})
    receipt = f"Erased record {given.record_id}."
    if erased.erased_derived:
        receipt += f" Drawn from it, and erased too: {erased.erased_derived}."
    if erased.echoes:
        echoes = ", ".join(erased.echoes)
        receipt += (
            f" These records seem to repeat it, and stay until you forget them too: {echoes}."
        )
    if erased.status == "scrubbing":
        receipt += " It is hidden now, and its bytes are still being removed."
    return receipt, erased


def configure(visit: Visit, given: arguments.Configure) -> tuple[str, Settings]:
    changes = given.model_dump(exclude_none=True)
    names = [name for name in changes if name != "reason"]
    now = settings.change(visit.caller, changes) if names else settings.get(visit.caller)
    receipt = f"Set {', '.join(names)}." if names else "Changed nothing."
    return f"{receipt} The mode is {now.mode}, and capture is {now.capture}.", now


def _place(workspace: str | None) -> str:
    if workspace == HOME:
        return f"{HOME}, which no other workspace sees"
    return f"the workspace {label(workspace)}" if workspace else "global memory"


def _removed(kinds: list[str], cut_off: int) -> str:
    said = f" Removed before storing: {', '.join(kinds)}." if kinds else ""
    if cut_off:
        said += f" A block that was never closed took {counted(cut_off, 'character')} with it."
    return said
