"""A small invented memory that uses every field, state and kind of link."""

import hashlib
import json

import apsw
from pydantic_core import to_json

OWNER, PASSWORD = "owner@example.com", "correct horse battery"
RECORDS = 10
ERASED = {"text": "The door code is heron-42.", "user_id": "ana", "external_id": "m9"}


def tell(memory):
    ana = {"user_id": "ana", "session_id": "march", "agent_id": "helper", "workspace": "home"}
    moved = memory.remember(
        "I live in Porto, perto da estação.",
        **ana,
        speaker="Ana",
        external_id="m1",
        occurred_at="2026-03-01T09:30:00.000123+01:00",
        tags=["home"],
        metadata={"floor": 3, "lift": None, "near": ["駅", 1.5]},
        provenance={"provider": "acme", "model": "small", "tool": "chat", "source": "chat/1"},
    ).id
    memory.edit(moved, text="I live in Braga now.", tags=["home", "moved"])
    reply = {"role": "assistant", "links": [{"type": "replies_to", "record_id": moved}]}
    memory.remember("Shall I look for a vet there?", **ana, **reply)
    memory.abandon(memory.remember("No, wrong chat.", **ana).id, reason="A retry")
    sources = [{"type": "derived_from", "record_id": moved}]
    memory.remember("Ana lives in Braga.", kind="fact", key="city", user_id="ana", links=sources)
    memory.remember("Refunds take a week.", kind="document", shared=True, scope="policies")
    memory.remember("On leave until May.", user_id="bo", expires_at="2020-05-01")
    memory.revoke(memory.remember("I have a cat.", user_id="bo").id, reason="Not his")
    memory.remember("Before the epoch.", kind="note", occurred_at="1969-07-20T20:17:00-05:00")
    memory.forget(memory.remember(**ERASED).id, reason="Private")


def attach(memory):
    """What keeps rows beside its records: a synced file, a decision and a cited fact."""
    text = "# Bees\n\nOpen the hives in April.\n"
    digest = hashlib.sha256(text.encode()).hexdigest()
    listed = [{"path": "garden/bees.md", "content_hash": digest}]
    sync = memory.begin_sync(name="notes", files=listed, stale_after_days=3650).id
    memory.sync_files(sync, files=[{"path": "garden/bees.md", "text": text}])
    memory.finish_sync(sync)
    memory.decide(
        text="Sessions are stateless.",
        workspace="shop",
        anchor={"path": "src/auth.py", "symbol": "Session.save", "hash": digest},
        rules=[{"kind": "forbid", "phrase": "redis", "paths": ["src/**"]}],
    )
    memory.remember("I'm vegetarian.", user_id="cy")


def read_attached(memory):
    (decision,), (fact,) = memory.decisions().results, memory.facts(user_id="cy").results
    document = memory.recall("hives").hits[0].document
    anchor = decision.anchor.path, decision.anchor.symbol, decision.anchor.hash
    return json.loads(to_json([document, anchor, decision.rules, fact.citations]))


def read_back(memory):
    """Every record with its history, as JSON values, through the front door."""
    found = [
        record
        for kind in (None, "fact")
        for record in memory.records(status="all", order="oldest", kind=kind).results
    ]
    return json.loads(to_json([(record, memory.history(record.id).results) for record in found]))


def damage(path, table):
    """Overwrite a table's first page, in a file that nothing has open."""
    db = apsw.Connection(str(path))
    sql = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
    page, size = db.execute(sql, (table,)).get
    db.close()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
