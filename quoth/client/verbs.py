"""The verbs of both clients. They have the names and options of the embedded `Memory`'s."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from . import options as o
from .calls import Call, route_to, route_to_session
from .plans import Plan, paged, verb
from .results import (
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
    Profile,
    Recall,
    Receipt,
    Record,
    RecordPage,
    Stored,
    UserSettings,
    Version,
)

Records = Iterable[Mapping[str, Any]]
FULL_PAGES = {"limit": 200}


def _on_record(record_id: str, action: str, options: Mapping[str, Any]) -> Call:
    return Call.write("POST", f"{route_to('record', record_id)}/{action}", options)


class Verbs:
    @verb
    def remember(self, /, text: str, **fields: Unpack[o.Remember]) -> Plan[Stored]:
        """Store one record."""
        record: dict[str, Any] = {"text": text, **fields}
        how = {name: record.pop(name) for name in o.Waiting.__annotations__ if name in record}
        call = Call.write("POST", "records", {"records": [record], **how})
        return Plan(call, Stored, lambda receipt: receipt["records"][0])

    @verb
    def remember_many(self, /, records: Records, **options: Unpack[o.Waiting]) -> Plan[Receipt]:
        """Store up to 1,000 records: all of them, or none."""
        return Plan(Call.write("POST", "records", {"records": records, **options}), Receipt)

    @verb
    def sync_session(
        self, session_id: str, /, messages: Records, **options: Unpack[o.Window]
    ) -> Plan[Receipt]:
        """Store a conversation, or any window of it. Turns that are there already are skipped."""
        body = {"messages": messages, **options}
        return Plan(Call.write("PUT", route_to_session(session_id), body), Receipt)

    @verb
    def recall(self, /, query: str, **options: Unpack[o.Question]) -> Plan[Recall]:
        """Dated, cited excerpts that answer the query. `context` is ready for a prompt."""
        return Plan(Call.post("recall", {"query": query, **options}), Recall)

    @verb
    def resume(self, /, **options: Unpack[o.BriefQuery]) -> Plan[Brief]:
        """Open to-dos, lessons, decisions, facts and recent work, for the start of a session."""
        return Plan(Call.post("resume", options), Brief)

    @verb
    def rate_run(self, run_id: str, /, **given: Unpack[o.Feedback]) -> Plan[Feedback]:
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
    def records(self, /, **options: Unpack[o.Listing]) -> Plan[RecordPage]:
        """One page of records. With no `user_id` it covers every user."""
        return Plan(Call.get("records", options), RecordPage)

    @paged
    def iter_records(self, /, **options: Unpack[o.Listing]) -> Plan[Record]:
        """All that `records` would list. `limit` is the size of each page."""
        return Plan(Call.get("records", {**FULL_PAGES, **options}), Record)

    @verb
    def entities(self, /, **options: Unpack[o.EntityQuery]) -> Plan[EntityPage]:
        """One page of users, sessions, agents, workspaces or scopes."""
        return Plan(Call.get("entities", options), EntityPage)

    @paged
    def iter_entities(self, /, **options: Unpack[o.EntityQuery]) -> Plan[Entity]:
        """All that `entities` would list."""
        return Plan(Call.get("entities", {**FULL_PAGES, **options}), Entity)

    @verb
    def facts(self, /, **options: Unpack[o.FactQuery]) -> Plan[FactPage]:
        """One page of facts, newest first."""
        return Plan(Call.get("facts", options), FactPage)

    @paged
    def iter_facts(self, /, **options: Unpack[o.FactQuery]) -> Plan[Fact]:
        """All that `facts` would list."""
        return Plan(Call.get("facts", {**FULL_PAGES, **options}), Fact)

    @verb
    def profile(self, /, **options: Unpack[o.ProfileQuery]) -> Plan[Profile]:
        """A user's current facts, and a block of them for a system prompt."""
        return Plan(Call.get("profile", options), Profile)

    @verb
    def history(self, record_id: str, /, **options: Unpack[o.Paging]) -> Plan[History]:
        """One page of a record's versions, newest first."""
        return Plan(Call.get(f"{route_to('record', record_id)}/versions", options), History)

    @paged
    def iter_history(self, record_id: str, /, **options: Unpack[o.Paging]) -> Plan[Version]:
        """All of a record's versions."""
        return Plan(Call.get(f"{route_to('record', record_id)}/versions", options), Version)

    @verb
    def edit(self, record_id: str, /, **changes: Unpack[o.Edit]) -> Plan[Record]:
        """Add a version with new `text`, `tags` or `metadata`, or change `expires_at`."""
        return Plan(Call.write("PATCH", route_to("record", record_id), changes), Record)

    @verb
    def roll_back(self, record_id: str, /, **options: Unpack[o.Rollback]) -> Plan[Record]:
        """Add a version that repeats the earlier one `to_version`."""
        return Plan(_on_record(record_id, "rollback", options), Record)

    @verb
    def revoke(self, record_id: str, /, **why: Unpack[o.Justified]) -> Plan[Record]:
        """Keep a record, and all that was derived from it, out of recall."""
        return Plan(_on_record(record_id, "revoke", why), Record)

    @verb
    def restore(self, record_id: str, /, **why: Unpack[o.Justified]) -> Plan[Record]:
        """Bring back a record that is revoked, abandoned, outdated or expired."""
        return Plan(_on_record(record_id, "restore", why), Record)

    @verb
    def abandon(self, record_id: str, /, **why: Unpack[o.Rehearsable]) -> Plan[Changed]:
        """Leave a message and the rest of its session behind, as when a reply is regenerated."""
        return Plan(_on_record(record_id, "abandon", why), Changed)

    @verb
    def revoke_many(self, /, **selector: Unpack[o.Selector]) -> Plan[Changed]:
        """Revoke the selected records."""
        return Plan(Call.write("POST", "revocations", selector), Changed)

    @verb
    def restore_many(self, /, **selector: Unpack[o.Selector]) -> Plan[Changed]:
        """Restore the selected records."""
        return Plan(Call.write("POST", "restorations", selector), Changed)

    @verb
    def move(self, /, **options: Unpack[o.Move]) -> Plan[Changed]:
        """Give the selected records to `to_user_id`, or put them in `to_scope`."""
        return Plan(Call.write("POST", "moves", options), Changed)

    @verb
    def forget(self, record_id: str, /, **why: Unpack[o.Forgetting]) -> Plan[Erasure]:
        """Erase one record."""
        return Plan(Call.write("DELETE", route_to("record", record_id), why), Erasure)

    @verb
    def erase(self, /, **options: Unpack[o.Selector]) -> Plan[Erasure]:
        """Erase the selected records for good, with all that was derived from them."""
        return Plan(Call.write("POST", "erasures", options), Erasure)

    @verb
    def erasure(self, erasure_id: str) -> Plan[Erasure]:
        """An erasure's receipt. Its `status` is `complete` once the bytes are gone."""
        return Plan(Call.get(route_to("erasure", erasure_id)), Erasure)

    @verb
    def user_settings(self, /, **whose: Unpack[o.Owner]) -> Plan[UserSettings]:
        """An end user's time zone."""
        return Plan(Call.get("users/settings", whose), UserSettings)

    @verb
    def configure_user(self, /, **changes: Unpack[o.UserChange]) -> Plan[UserSettings]:
        """Set an end user's `timezone`. None goes back to the project's."""
        return Plan(replace(Call.post("users/settings", changes), method="PATCH"), UserSettings)

    @verb
    def status(self) -> Plan[MemoryStatus]:
        """How many records the key can see, and how background work is going."""
        return Plan(Call.get("status"), MemoryStatus)
