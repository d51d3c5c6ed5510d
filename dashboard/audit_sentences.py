"""An entry of an audit trail, in words: who, and then what they did.

A name in braces is a field of `_fields`. A part in brackets is left out if the entry lacks one of
its fields, as an entry of an earlier version may.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from accounts.access import Caller
from memory.services import audit
from quoth.types.audit import AuditEntry

from .formatting import counted, number

OF_MEMORY = {
    "record.added": "added {records}[ for {user}]",
    "record.imported": "imported {records}[ for {user}]",
    "record.edited": "edited[ the {fields} of] {records}[ of {user}]",
    "record.rolled_back": "rolled {records}[ of {user}] back[ to version {to_version}]",
    "record.revoked": "revoked {records}[ of {user}]",
    "record.restored": "restored {records}[ of {user}]",
    "record.abandoned": "marked {records}[ of {user}] as an abandoned branch",
    "record.moved": "moved {own_records}[ of {user}][ to {to_user}][ into the scope {to_scope}]"
    "[, with {derived_records},]",
    "record.erased": "erased {own_records}[ of {user}][, with {derived_records},]",
    "record.approved": "approved {records}[ of {user}]",
    "record.rejected": "rejected {records}[ of {user}]",
    "record.approval_added": "gave one of the approvals needed for {records}[ of {user}]",
    "record.endorsed": "endorsed a record[ for {user}]",
    "record.disputed": "disputed a record[ for {user}]",
    "assessment.withdrawn": "withdrew their {type} of a record[ for {user}]",
    "dispute.settled": "kept a disputed record[ of {user}][, with a correction of its {fields},]",
    "dispute.upheld": "upheld a dispute, and revoked a record[ of {user}]",
    "record.rated": "rated {records}[ of {user}][ as {rating}]",
    "fact.judged": "compared two facts[ of {user}][, with the verdict “{verdict}”,]",
    "fact.verdict_undone": "undid the verdict on a fact[ of {user}]",
    "decision.superseded": "replaced a decision with a newer one",
    "decision.checked": "checked a decision against the code[, and found it {freshness},]",
    "decision.confirmed": "confirmed that a decision still holds",
    "guard.overridden": "overrode the guard's block on a change",
    "import.started": "started an import[ for {user}]",
    "import.cancelled": "cancelled an import",
    "import.undone": "undid an import",
    "source.synced": "synced a source[ for {user}]",
    "source.unavailable": "reported that a source[ of {user}] could not be read",
    "source.removed": "removed a source[ of {user}]",
    "run.deleted": "deleted a run",
    "user.changed": "changed the time zone[ of {user}]",
    "user.exported": "exported the data of {user}",
    "project.exported": "exported all of {project}",
    "settings.changed": "changed {settings}",
    "compiler.backfilled": "queued earlier records for the compiler",
    "automation.paused": "paused {automation}",
    "automation.resumed": "resumed {automation}",
    "automation.stopped": "stopped {automation}[, and took {cleared} off its queue,]",
    "tuning.applied": "applied version {version} of the tuned weights",
    "tuning.undone": "undid version {version} of the tuned weights",
    "erasures.repeated": "repeated {erasures} after a restore",
}
OF_ACCOUNTS = {
    "key.created": "created the key {key}[, with {permissions} access,]",
    "key.connected": "connected the app {key}[, which may {permissions},]",
    "key.changed": "changed[ the {changed} of] the key {key}",
    "key.rotated": "rotated the key {key}",
    "key.revoked": "revoked the key {key}",
    "invitation.created": "invited {email}[ as {role}]",
    "invitation.accepted": "accepted an invitation[ as {role}]",
    "invitation.withdrawn": "withdrew the invitation of {email}",
    "member.changed": "gave {member} {access}",
    "member.removed": "removed {member} from {project}",
    "member.left": "left {project}",
    "password.changed": "changed their password",
    "password.reset": "reset their password",
    "authenticator.added": "added {factor}",
    "authenticator.removed": "removed {factor}",
    "provider.linked": "linked a sign-in provider",
    "provider.unlinked": "unlinked a sign-in provider",
    "account.recovered": "recovered the account of {member}",
    "project.created": "created the project {project}",
    "project.changed": "changed {project}[, naming it {name}][, marking it as {environment}]",
    "project.deleted": "deleted the project {project}",
    "project.moved": "moved {project}[ from the node {origin}][ to {node}]",
    "project.recovered": "recovered {project} from the replica",
    "project.dropped": "restored a backup from before {project} was created",
    "node.retired": "retired the node {node}",
    "organization.created": "created the organization {name}",
    "organization.renamed": "renamed the organization to {name}",
    "organization.deleted": "deleted the organization {name}",
    "quotas.changed": "changed {quotas}",
    "backup.created": "backed up {project}",
    "backup.restored": "restored {project} from a backup",
    "webhook.created": "added a webhook[ to {host}]",
    "webhook.changed": "changed[ the {fields} of] the webhook[ to {host}]",
    "webhook.rotated": "rotated the secret of the webhook[ to {host}]",
    "webhook.retried": "resumed the webhook[ to {host}]",
    "webhook.skipped": "skipped the failing event of the webhook[ to {host}]",
    "webhook.resent": "sent an event again[ to {host}]",
    "webhook.paused": "paused a webhook that kept failing",
    "webhook.deleted": "deleted the webhook[ to {host}]",
}
_NAMES = {
    **{"operator": "The operator", "retention": "Retention", "webhooks": "Quoth"},
    **{"rules": "Quoth's rules for facts"},
    **{"totp": "an authenticator app", "recovery_codes": "recovery codes"},
}
_LABELS = {
    **{"occurred_at": "time", "expires_at": "expiry", "url": "address", "enabled": "state"},
    **{"keep_runs_days": "days to keep runs", "keep_logs_days": "days to keep the request log"},
    **{"retention_limit": "most records for a run of retention"},
    **{"tuning_limit": "most cases for a run of tuning"},
    **{"keep_query_text": "keeping queries", "require_approval": "review of proposals"},
    "approvals_required": "number of approvals required",
    **{"redact_secrets": "removal of secrets", "redact_personal": "removal of personal data"},
    **{"spending_cap_usd": "spending cap in dollars", "timezone": "time zone"},
}
_OPTIONAL = re.compile(r"\[(.*?)\]")
_FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Sentence:
    entry: AuditEntry
    who: str
    did: str
    project: str | None
    """Where it happened, unless `did` says so."""


def sentences(caller: Caller, entries: Sequence[AuditEntry]) -> list[Sentence]:
    named = (name for e in entries for name in (e.actor.removeprefix("key "), e.detail.get("key")))
    keys = audit.key_names(caller, set(filter(None, named)))
    return [_sentence(e, getattr(e, "project", caller.project.name), keys) for e in entries]


def _sentence(entry: AuditEntry, project: str | None, keys: Mapping[str, str]) -> Sentence:
    fields = _fields(entry, keys) | {"project": project or "the organization"}
    pattern = (OF_MEMORY | OF_ACCOUNTS).get(entry.action, f"made the change {entry.action}")
    kept = _OPTIONAL.sub(lambda part: part[1] * _is_known(part[1], fields), pattern)
    did = _FIELD.sub(lambda name: fields.get(name[1], "one that is not known"), kept)
    place = None if "{project}" in pattern else project
    prefix = entry.actor.removeprefix("key ")
    who = (
        _NAMES.get(prefix, prefix)
        if prefix == entry.actor
        else f"The key {keys.get(prefix, prefix)}"
    )
    return Sentence(entry, who, did if place else did.removesuffix(","), place)


def _is_known(part: str, fields: Mapping[str, str]) -> bool:
    return all(name in fields for name in _FIELD.findall(part))


def _fields(entry: AuditEntry, keys: Mapping[str, str]) -> dict[str, str]:
    detail = entry.detail
    count, derived = detail.get("count", 0), detail.get("derived", 0)
    fields = detail | {
        "records": counted(count, "record"),
        "own_records": counted(count - derived, "record"),
        "derived_records": derived and counted(derived, "derived record"),
        "erasures": counted(detail.get("erasures", 0), "erasure"),
        "cleared": detail.get("cleared") and counted(detail["cleared"], "record"),
        "user": entry.user_id or (entry.pseudonym and "a user who has been erased"),
        "to_user": detail.get("to_pseudonym") and "another user",
        "key": keys.get(detail.get("key", ""), detail.get("key")),
        "access": f"the role of {detail['role']}" if detail.get("role") else "no role",
        "factor": _NAMES.get(detail.get("type", ""), "a second factor"),
        "settings": _listed(list(_values(detail.get("settings", {})))),
        "quotas": _listed(list(_values(detail, "the quota of"))),
    }
    return {
        name: _listed([_label(str(one)) for one in value])
        if isinstance(value, list)
        else str(value)
        for name, value in fields.items()
        if value
    }


def _values(changed: Mapping[str, Any], the: str = "the") -> Iterator[str]:
    for name, value in changed.items():
        if name == "retention":
            yield f"the retention rules to {_listed([_rule(rule) for rule in value]) or 'none'}"
        elif isinstance(value, bool):
            yield f"{_label(name)} to {'on' if value else 'off'}"
        else:
            written = number(value) if isinstance(value, int | float) else value or "none"
            yield f"{the} {_label(name)} to {written}"


def _rule(rule: Mapping[str, Any]) -> str:
    steps = {"revoke": rule.get("archive_after_days"), "erase": rule.get("erase_after_days")}
    said = ", ".join(f"{step} after {counted(days, 'day')}" for step, days in steps.items() if days)
    return f"“{rule.get('scope') or 'by default'}: {said or 'keep for good'}”"


def _label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
