import apsw
import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import Forbidden


@pytest.fixture
def record(memory):
    editor = memory.acting_as(Actor("editor@example.com"))
    record = editor.remember("I keep bees.", user_id="ana")
    editor.edit(record.id, text="I keep wasps.", reason="Misheard")
    editor.revoke(record.id, reason="Doubtful")
    return record


def test_each_change_says_who_what_and_why_but_holds_no_text(memory, record):
    trail = memory.audit(record_id=record.id).results
    assert [(entry.action, entry.reason) for entry in trail] == [
        ("record.revoked", "Doubtful"),
        ("record.edited", "Misheard"),
        ("record.added", None),
    ]
    assert {(entry.actor, entry.user_id) for entry in trail} == {("editor@example.com", "ana")}
    assert "keep" not in str(trail)


def test_what_changes_nothing_is_not_logged(memory, record):
    memory.revoke(record.id, reason="Again")
    memory.edit(record.id, text="I keep wasps.")
    assert memory.verify_audit().entries == 3


def test_erasure_unnames_the_user_and_leaves_the_chain_whole(memory, record):
    memory.erase(user_id="ana", reason="Asked")
    trail = memory.audit(record_id=record.id).results
    assert [(entry.user_id, entry.reason) for entry in trail] == [
        (None, "Asked"),
        *[(None, None)] * 3,
    ]
    assert memory.verify_audit().broken_at is None


@pytest.mark.parametrize(
    ("tampering", "broken_at"),
    [
        ("UPDATE audit SET actor = 'someone else' WHERE seq = 2", 2),
        ("DELETE FROM audit WHERE seq = 1", 1),
        ("DELETE FROM audit WHERE seq = 3", 3),
    ],
)
def test_tampering_is_refused_and_if_forced_is_found(memory, path, record, tampering, broken_at):
    db = apsw.Connection(str(path))
    with pytest.raises(apsw.ConstraintError, match="append-only"):
        db.execute(tampering)
    db.execute(f"DROP TRIGGER audit_is_kept; DROP TRIGGER audit_is_fixed; {tampering}")
    db.close()
    assert memory.verify_audit().broken_at == broken_at


def test_a_limited_actor_cannot_read_the_trail(memory):
    with pytest.raises(Forbidden):
        memory.acting_as(Actor(user_id="ana")).audit()


def test_a_users_trail_includes_writes_that_were_for_others_too(memory, record):
    memory.remember_many([{"text": "Tea", "user_id": user} for user in ("ana", "bram")])
    assert [len(memory.audit(user_id=user).results) for user in ("ana", "bram", "an")] == [4, 1, 0]


def test_a_reason_is_redacted_and_cannot_be_rewritten(memory, record):
    memory.configure(redact_personal=True)
    memory.restore(record.id, reason="ana@mail.org asked")
    assert memory.audit().results[0].reason == "[redacted:email] asked"
    with pytest.raises(apsw.ConstraintError), memory._database.write() as db:
        db.execute("UPDATE audit SET reason = 'Something else'")
