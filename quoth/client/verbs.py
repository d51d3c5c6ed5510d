"""The verbs of both clients. They have the names and options of the embedded `Memory`'s."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from ..types import keywords, limits
from ..types.content import without_media
from ..types.public import (
    Answer,
    Assessment,
    AssessmentPage,
    Brief,
    Changed,
    Entity,
    EntityPage,
    Erasure,
    Fact,
    FactPage,
    Feedback,
    History,
    MemoryStatus,
    NewRecord,
    Profile,
    Recall,
    Receipt,
    Record,
    RecordPage,
    Stored,
    UserSettings,
    Version,
)
from .calls import Call, route_to, route_to_session
from .plans import Plan, paged, verb

Records = Iterable[NewRecord | Mapping[str, Any]]
FULL_PAGES = {"limit": limits.RESULTS}


class Once(TypedDict, total=False):
    idempotency_key: str | None
    """Each call makes its own. Give one to carry the promise across a restart of your program."""


class Waiting(Once, total=False):
    wait: bool


class Remember(keywords.NewRecord, Waiting): ...


class SessionWindow(keywords.SessionWindow, Once): ...


class Edit(keywords.Edit, Once): ...


class Rollback(keywords.Rollback, Once): ...


class Justified(keywords.Justified, Once): ...


class Rehearsable(keywords.Rehearsable, Once): ...


class Selector(keywords.Selector, Once): ...


class Move(keywords.Move, Once): ...


class Forgetting(keywords.Forgetting, Once): ...


def _on_record(record_id: str, action: str, options: Mapping[str, Any]) -> Call:
    return Call.write("POST", f"{route_to('record', record_id)}/{action}", options)


def _question(query: str | None, options: Mapping[str, Any]) -> dict[str, Any]:
    chat = {"messages": without_media(options["messages"])} if "messages" in options else {}
    return {"query": query, **options, **chat}


class Verbs:
    @verb
    def remember(self, /, text: str, **fields: Unpack[Remember]) -> Plan[Stored]:
        """Store one record."""
        record: dict[str, Any] = {"text": text, **fields}
        how = {name: record.pop(name) for name in Waiting.__annotations__ if name in record}
        call = Call.write("POST", "records", {"records": [record], **how})
        return Plan(call, Stored, lambda receipt: receipt["records"][0])

    @verb
    def remember_many(self, /, records: Records, **options: Unpack[Waiting]) -> Plan[Receipt]:
        """Store up to 1,000 records: all of them, or none."""
        return Plan(Call.write("POST", "records", {"records": records, **options}), Receipt)

    @verb
    def sync_session(
        self, session_id: str, /, messages: Iterable[Any], **options: Unpack[SessionWindow]
    ) -> Plan[Receipt]:
        """Store a conversation, or any window of it. Turns that are there already are skipped."""
        body = {"messages": without_media(messages), **options}
        return Plan(Call.write("PUT", route_to_session(session_id), body), Receipt)

    @verb
    def recall(
        self, /, query: str | None = None, **options: Unpack[keywords.Question]
    ) -> Plan[Recall]:
        """Dated, cited excerpts for a query, or for the next turn of a chat's `messages`.
        `context` is ready for a prompt."""
        return Plan(Call.post("recall", _question(query, options)), Recall)

    @verb
    def ask(
        self, /, query: str | None = None, **options: Unpack[keywords.AskRequest]
    ) -> Plan[Answer]:
        """Have the project's model answer from a recall, with quotes that have been checked.
        If the model fails, the error's `recall` has the evidence."""
        return Plan(Call.ask(_question(query, options)), Answer)

    @verb
    def resume(self, /, **options: Unpack[keywords.BriefQuery]) -> Plan[Brief]:
        """Open to-dos, lessons, decisions, facts and recent work, for the start of a session."""
        return Plan(Call.post("resume", options), Brief)

    @verb
    def rate_run(self, run_id: str, /, **given: Unpack[keywords.NewFeedback]) -> Plan[Feedback]:
        """Say whether a recall helped. It replaces any earlier feedback on that recall."""
        return Plan(Call.post(f"{route_to('run', run_id)}/feedback", given), Feedback)

    @verb
    def delete_run(self, run_id: str) -> Plan[Erasure]:
        """Erase one recall's run, with its query and feedback."""
        return Plan(Call("DELETE", route_to("run", run_id)), Erasure)

    @verb
    def get(self, record_id: str) -> Plan[Record]:
        """One record, in any state but erased."""
        return Plan(Call.get(route_to("record", record_id)), Record)

    @verb
    def records(self, /, **options: Unpack[keywords.Listing]) -> Plan[RecordPage]:
        """One page of records. With no `user_id` it covers every user."""
        return Plan(Call.get("records", options), RecordPage)

    @paged
    def iter_records(self, /, **options: Unpack[keywords.Listing]) -> Plan[Record]:
        """All that `records` would list. `limit` is the size of each page."""
        return Plan(Call.get("records", {**FULL_PAGES, **options}), Record)

    @verb
    def entities(self, /, **options: Unpack[keywords.EntityQuery]) -> Plan[EntityPage]:
        """One page of users, sessions, agents, workspaces or scopes."""
        return Plan(Call.get("entities", options), EntityPage)

    @paged
    def iter_entities(self, /, **options: Unpack[keywords.EntityQuery]) -> Plan[Entity]:
        """All that `entities` would list."""
        return Plan(Call.get("entities", {**FULL_PAGES, **options}), Entity)

    @verb
    def facts(self, /, **options: Unpack[keywords.FactQuery]) -> Plan[FactPage]:
        """One page of facts, newest first."""
        return Plan(Call.get("facts", options), FactPage)

    @paged
    def iter_facts(self, /, **options: Unpack[keywords.FactQuery]) -> Plan[Fact]:
        """All that `facts` would list."""
        return Plan(Call.get("facts", {**FULL_PAGES, **options}), Fact)

    @verb
    def profile(self, /, **options: Unpack[keywords.ProfileQuery]) -> Plan[Profile]:
        """A user's current facts, and a block of them for a system prompt."""
        return Plan(Call.get("profile", options), Profile)

    @verb
    def history(self, record_id: str, /, **options: Unpack[keywords.HistoryQuery]) -> Plan[History]:
        """One page of a record's versions, newest first."""
        return Plan(Call.get(f"{route_to('record', record_id)}/versions", options), History)

    @paged
    def iter_history(
        self, record_id: str, /, **options: Unpack[keywords.HistoryQuery]
    ) -> Plan[Version]:
        """All of a record's versions."""
        return Plan(Call.get(f"{route_to('record', record_id)}/versions", options), Version)

    @verb
    def edit(self, record_id: str, /, **changes: Unpack[Edit]) -> Plan[Record]:
        """Add a version with new `text`, `tags` or `metadata`, or change `expires_at`."""
        return Plan(Call.write("PATCH", route_to("record", record_id), changes), Record)

    @verb
    def roll_back(self, record_id: str, /, **options: Unpack[Rollback]) -> Plan[Record]:
        """Add a version that repeats the earlier one `to_version`."""
        return Plan(_on_record(record_id, "rollback", options), Record)

    @verb
    def revoke(self, record_id: str, /, **why: Unpack[Justified]) -> Plan[Record]:
        """Keep a record, and all that was derived from it, out of recall."""
        return Plan(_on_record(record_id, "revoke", why), Record)

    @verb
    def restore(self, record_id: str, /, **why: Unpack[Justified]) -> Plan[Record]:
        """Bring back a record that is revoked, abandoned, outdated or expired."""
        return Plan(_on_record(record_id, "restore", why), Record)

    @verb
    def abandon(self, record_id: str, /, **why: Unpack[Rehearsable]) -> Plan[Changed]:
        """Leave a message and the rest of its session behind, as when a reply is regenerated."""
        return Plan(_on_record(record_id, "abandon", why), Changed)

    @verb
    def endorse(
        self, record_id: str, /, **said: Unpack[keywords.NewAssessment]
    ) -> Plan[Assessment]:
        """Vouch for a record's present text, with a `reason`."""
        return Plan(Call.post(f"{route_to('record', record_id)}/endorse", said), Assessment)

    @verb
    def dispute(
        self, record_id: str, /, **said: Unpack[keywords.NewAssessment]
    ) -> Plan[Assessment]:
        """Contest a record, with a `reason`. Recall marks it until a reviewer has settled that."""
        return Plan(Call.post(f"{route_to('record', record_id)}/dispute", said), Assessment)

    @verb
    def withdraw(self, record_id: str, /, **who: Unpack[keywords.Assessor]) -> Plan[Changed]:
        """Take back this key's endorsement or dispute."""
        return Plan(Call.post(f"{route_to('record', record_id)}/withdraw", who), Changed)

    @verb
    def assessments(
        self, record_id: str, /, **options: Unpack[keywords.AssessmentQuery]
    ) -> Plan[AssessmentPage]:
        """One page of a record's endorsements and disputes, newest first."""
        return Plan(
            Call.get(f"{route_to('record', record_id)}/assessments", options), AssessmentPage
        )

    @verb
    def hand_over(self, /, text: str, **fields: Unpack[keywords.Handover]) -> Plan[Stored]:
        """Leave a to-do that leads the brief of the agent `to`, until it is tagged `done`."""
        return Plan(Call.post("handovers", {"text": text, **fields}), Stored)

    @verb
    def revoke_many(self, /, **selector: Unpack[Selector]) -> Plan[Changed]:
        """Revoke the selected records."""
        return Plan(Call.write("POST", "revocations", selector), Changed)

    @verb
    def restore_many(self, /, **selector: Unpack[Selector]) -> Plan[Changed]:
        """Restore the selected records."""
        return Plan(Call.write("POST", "restorations", selector), Changed)

    @verb
    def move(self, /, **options: Unpack[Move]) -> Plan[Changed]:
        """Give the selected records to `to_user_id`, or put them in `to_scope`."""
        return Plan(Call.write("POST", "moves", options), Changed)

    @verb
    def forget(self, record_id: str, /, **why: Unpack[Forgetting]) -> Plan[Erasure]:
        """Erase one record."""
        return Plan(Call.write("DELETE", route_to("record", record_id), why), Erasure)

    @verb
    def erase(self, /, **options: Unpack[Selector]) -> Plan[Erasure]:
        """Erase the selected records for good, with all that was derived from them."""
        return Plan(Call.write("POST", "erasures", options), Erasure)

    @verb
    def erasure(self, erasure_id: str) -> Plan[Erasure]:
        """An erasure's receipt. Its `status` is `complete` once the bytes are gone."""
        return Plan(Call.get(route_to("erasure", erasure_id)), Erasure)

    @verb
    def user_settings(self, /, **whose: Unpack[keywords.OneUser]) -> Plan[UserSettings]:
        """An end user's time zone."""
        return Plan(Call.get("users/settings", whose), UserSettings)

    @verb
    def configure_user(self, /, **changes: Unpack[keywords.UserChange]) -> Plan[UserSettings]:
        """Set an end user's `timezone`. None goes back to the project's."""
        return Plan(replace(Call.post("users/settings", changes), method="PATCH"), UserSettings)

    @verb
    def status(self) -> Plan[MemoryStatus]:
        """How many records the key can see, and how background work is going."""
        return Plan(Call.get("status"), MemoryStatus)
