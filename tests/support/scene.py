"""A project that holds one of everything, for tests that visit every route."""

from accounts import access, invitations, keys
from accounts.models import Member
from memory.services import erasure, evaluations, recall, records, runs, settings
from memory.services.projects import files
from memory.services.usage import buffers
from memory.services.webhooks import endpoints
from quoth.engine.db.access import Actor
from quoth.engine.facts import verdicts
from quoth.engine.records import reads
from tests.support.cast import Api, join
from tests.support.scenes import automations, decisions, imports, sources, teamwork, tuning

SECRET = "Norvik"
"""It is in every record, query and note of the scene."""


def set_scene(caller, hook_url, dress=str):
    """The ids of what it made, by name. Whatever a person could type passes through `dress`."""
    ids = {"slug": caller.project.slug, "organization": caller.organization.id, "url": hook_url}
    ids |= {"project": caller.project.id, "project_name": caller.project.name}
    ids["organization_name"] = caller.organization.name
    ids["user"] = dress("ana")
    ids |= _records(caller, ids["user"], dress)
    ids |= _facts(caller, ids, dress)
    ids |= _retrieval(caller, ids, dress)
    for part in (imports, sources, decisions, tuning):
        ids |= part.set_scene(caller, dress)
    ids |= automations.set_scene(caller, ids)
    teamwork.set_scene(caller, ids, dress)
    ids |= _operations(caller, hook_url, dress)
    buffers.flush_all()
    return {name: str(value) for name, value in ids.items()}


def _add(caller, **record):
    return records.add(caller, {"records": [record]}).records[0].id


def _records(caller, user, dress):
    def say(text, day, **fields):
        when = f"2026-01-{day}T09:00:00Z"
        return _add(caller, text=dress(text), user_id=user, occurred_at=when, **fields)

    turn = {"session_id": dress("jobs"), "speaker": dress("Ana"), "tags": [dress("career")]}
    revoked = say(f"I have applied to {SECRET}.", 10, **turn)
    records.revoke(caller, revoked, {"reason": dress("Out of date")})
    record = say(
        f"I work for {SECRET}.",
        11,
        **turn,
        external_id=dress("msg-1"),
        metadata={dress("channel"): dress("email")},
        provenance={name: dress(name) for name in ("provider", "model", "tool", "source")},
        links=[{"type": dress("follows"), "record_id": revoked}],
    )
    edit = {"text": dress(f"I work at {SECRET}."), "reason": dress("A typo")}
    records.edit(caller, record, edit)
    later = say(f"I left {SECRET}, and now work at Selda.", 12, **turn)
    places = {"scope": dress("diary"), "agent_id": dress("coach"), "workspace": dress("home")}
    say(f"{SECRET} paid late.", 13, **places)
    gone = erasure.forget(caller, say(f"{SECRET} gave me a badge.", 14), {"reason": dress("Asked")})
    return {"record": record, "later": later, "revoked": revoked, "erasure": gone.id}


def _facts(caller, ids, dress):
    def conclude(text, source, **fields):
        said = records.get(caller, ids[source])
        return _add(
            caller,
            text=dress(text),
            kind="fact",
            user_id=said.user_id,
            occurred_at=said.occurred_at,
            citations=[{"record_id": said.id, "start": 0, "end": len(said.text)}],
            metadata={"entities": [{"name": dress(SECRET), "type": dress("company")}]},
            **fields,
        )

    conclude(f"Works at {SECRET}.", "record", key=dress("ana.employer"))
    fact = conclude(f"Works at Selda, after {SECRET}.", "later", key=dress("ana.employer"))
    judged = conclude(f"Is employed by {SECRET}.", "record")
    with files.OPEN.use(caller.project.id) as memory, memory._database.write() as db:
        pair = [reads.locate(db, Actor(), each) for each in (judged, fact)]
        assert verdicts.give(db, Actor(dress("judge")), *pair, "superseded")
    settings.change(caller, {"require_approval": True, "reason": dress("Be careful")})
    proposal = conclude(f"Did not enjoy {SECRET}.", "later")
    settings.change(caller, {"require_approval": False})
    return {"fact": fact, "judged": judged, "proposal": proposal}


def _retrieval(caller, ids, dress):
    asked = {"user_id": ids["user"], "filters": {"tags": {"ne": dress("draft")}}}
    run = recall.recall(caller, asked | {"query": dress(f"Do I work at {SECRET}?")}).id
    runs.rate(caller, run, {"rating": "down", "note": dress(f"She has left {SECRET}.")})
    expectation = {"expected": [ids["record"]], "expected_answer": dress(f"At {SECRET}.")}
    case = evaluations.save_case(caller, run, expectation)
    for label in "Before", "After":
        evaluation = evaluations.start(caller, {"label": dress(label)})
        with files.OPEN.use(caller.project.id) as memory:
            while memory.advance_evaluations() or memory.grade_next():
                pass
    return {"run": run, "case": case.id, "evaluation": evaluation.id}


def _operations(caller, hook_url, dress):
    with files.OPEN.use(caller.project.id) as memory, memory._database.write() as db:
        sql = """INSERT INTO jobs (kind, payload, priority, status, due_at, error, created_at)
            VALUES ('embed', '[]', 0, 'failed', 0, ?, unixepoch() * 1000000)"""
        db.execute(sql, (dress("The model gave no answer."),))
    hook = endpoints.create(caller, {"url": hook_url, "description": dress("Billing")})
    delivery = endpoints.test(caller, str(hook.id))
    rules = [{"scope": "legal"}, {"scope": dress("drafts"), "archive_after_days": 9}]
    settings.change(caller, {"retention": rules})
    limits = {"user_id": dress("ana"), "scopes": [dress("diary")]}
    key, token = keys.create(caller, name=dress("Coach"), **limits)
    Api(token).get("records")
    keys.revoke(caller, keys.create(caller, name=dress("Old"))[0].id, dress("It leaked"))
    keys.create_for_organization(access.manager_of(caller), name=dress("Terraform"))
    offer = invitations.invite(caller, email="guest@example.com", role="viewer", origin="")
    return {
        "webhook": hook.id,
        "delivery": delivery.id,
        "key": key.id,
        "member": Member.objects.get(user=join(caller.project, "viewer", "colleague")).id,
        "invitation": offer.invitation.id,
        "join": offer.link.rpartition("/")[2],
    }
