"""The tools that change something. Each gives a receipt to read, and its structured content."""

from dataclasses import asdict

from ..engine import Erasure, InvalidInput, Settings
from ..engine.recall.markers import label
from ..services import erasure, records, resume, settings
from . import arguments
from .replies import Remembered, SessionRemembered
from .visits import Visit

_NOUNS = {"todo": "to-do"}
_TAGGED = ("todo", "mistake")  # These are notes, marked with a tag of that name.


def place(workspace: str | None) -> str:
    return f"the workspace {label(workspace)}" if workspace else "global memory"


def remember(visit: Visit, given: arguments.Remember) -> tuple[str, Remembered]:
    note = visit.fields(given, "closes")
    if given.kind in _TAGGED:
        note |= {"kind": "note", "tags": list(dict.fromkeys([*given.tags, given.kind]))}
    stored, record = resume.leave_note(visit.as_user(given), note, given.closes)
    noun, workspace = _NOUNS.get(given.kind, given.kind), visit.workspace(given)
    if record is None:
        receipt = f"Not stored: this {noun} was erased before."
    else:
        verb = "Already had" if stored.duplicate else "Stored"
        receipt = f"{verb} {noun} {stored.id} in {place(workspace)}."
    if record and record.status == "proposed":
        receipt += " It waits for review, and is not recalled until a person approves it."
    if given.closes:
        receipt += f" Closed to-do {given.closes}."
    return receipt + _removed(stored.redacted), Remembered(
        **asdict(stored),
        status=record.status if record else None,
        workspace=workspace,
        closed=given.closes,
    )


def remember_session(
    visit: Visit, given: arguments.RememberSession
) -> tuple[str, SessionRemembered]:
    shared = visit.fields(given, "messages")
    window = {
        "user_id": visit.user_id(given),
        "messages": [dict(t) | shared for t in given.messages],
    }
    turns = records.sync_session(visit.caller, given.session_id, window).records
    suppressed = sum(turn.suppressed for turn in turns)
    known = sum(turn.duplicate and not turn.suppressed for turn in turns)
    reply = SessionRemembered(
        session_id=given.session_id,
        workspace=visit.workspace(given),
        stored=len(turns) - known - suppressed,
        duplicates=known,
        suppressed=suppressed,
        redacted=sorted({kind for turn in turns for kind in turn.redacted}),
        record_ids=[turn.id for turn in turns],
    )
    receipt = f"Stored {reply.stored} of {len(turns)} turns in {place(reply.workspace)}."
    receipt += f" Known already: {known}." * bool(known)
    receipt += f" Erased before, and left out: {suppressed}." * bool(suppressed)
    return receipt + _removed(reply.redacted), reply


def forget(visit: Visit, given: arguments.Forget) -> tuple[str, Erasure]:
    visit.caller.require("delete")  # Before the user is asked to confirm what cannot be done.
    if not given.confirm:
        raise InvalidInput(
            "must be true. Nothing was erased. Erasing cannot be undone, so ask the user first",
            field="confirm",
        )
    erased = erasure.forget(visit.as_user(given), given.record_id, {"reason": given.reason})
    receipt = f"Erased record {given.record_id}."
    if erased.erased_derived:
        receipt += f" Drawn from it, and erased too: {erased.erased_derived}."
    if erased.status == "scrubbing":
        receipt += " It is hidden now, and its bytes are still being removed."
    return receipt, erased


def configure(visit: Visit, given: arguments.Configure) -> tuple[str, Settings]:
    changes = given.model_dump(exclude_none=True)
    names = [name for name in changes if name != "reason"]
    now = settings.change(visit.caller, changes) if names else settings.get(visit.caller)
    receipt = f"Set {', '.join(names)}." if names else "Changed nothing."
    return f"{receipt} The mode is {now.mode}, and capture is {now.capture}.", now


def _removed(kinds: list[str]) -> str:
    return f" Removed before storing: {', '.join(kinds)}." if kinds else ""
