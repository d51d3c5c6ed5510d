import hashlib
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import Conflict, InvalidInput
from quoth.types.records import NewRecord


def test_a_record_is_read_back_whole(memory):
    fields = {
        "text": "  Ana keeps bees.\r\n",
        "kind": "fact",
        "key": "user.hobby",
        "user_id": "ana",
        "agent_id": "red",
        "workspace": "garden",
        "session_id": "s",
        "role": "assistant",
        "speaker": "Guide",
        "external_id": "e",
        "scope": "private",
        "shared": True,
        "tags": ["bees", "hobby"],
        "metadata": {"sure": [0.5, None]},
    }
    times = {"occurred_at": "2026-03-01T00:30:00+09:00", "expires_at": "2999-01-01"}
    record = memory.get(memory.remember(**fields, **times, provenance={"tool": "cli"}).id)
    assert {name: getattr(record, name) for name in fields} == fields
    assert record.occurred_at.isoformat() == times["occurred_at"]
    assert record.expires_at == datetime(2999, 1, 1, tzinfo=UTC)
    assert abs(datetime.now(UTC) - record.recorded_at) < timedelta(minutes=5)
    assert record.content_hash == hashlib.sha256(fields["text"].encode()).hexdigest()
    assert (record.version, record.status, record.provenance.tool) == (1, "active", "cli")


def test_null_means_the_default(memory):
    fields = NewRecord.model_fields.keys() - {"text", "user_id"}
    record = memory.get(memory.remember("a", **dict.fromkeys(fields)).id)
    assert (record.kind, record.role, record.scope) == ("message", "user", "default")
    assert (record.user_id, record.shared, record.tags, record.metadata) == (None, False, [], {})


def test_only_an_exact_repeat_of_a_note_is_a_duplicate(memory):
    texts = ["The limit is 100", "The limit is 500", "the limit is 100", "The limit is 100"]
    stored = memory.remember_many([{"text": text, "kind": "note"} for text in texts]).records
    assert [outcome.duplicate for outcome in stored] == [False, False, False, True]
    assert stored[3].id == stored[0].id


def test_a_note_for_another_audience_is_no_duplicate(memory):
    others = [{name: "other"} for name in "user_id agent_id workspace session_id scope".split()]
    for fields in [{}, {"shared": True}, *others]:
        assert not memory.remember("Ana keeps bees", kind="note", **fields).duplicate


def test_a_message_said_twice_is_stored_twice(memory):
    memory.remember_many([{"text": "yes", "session_id": "s"}] * 2)
    assert memory.status().records == 2


def test_a_note_that_expired_or_was_edited_can_be_stored_anew(memory):
    memory.remember("Ana keeps bees", kind="note", expires_at="2001-01-01")
    again = memory.remember("Ana keeps bees", kind="note")
    memory.edit(again.id, text="Ana keeps hens")
    assert not again.duplicate
    assert not memory.remember("Ana keeps bees", kind="note").duplicate


def test_a_repeated_note_lasts_as_long_as_its_longest_repeat(memory):
    def expiry_after(expires_at):
        record = memory.get(memory.remember("Gate code", kind="note", expires_at=expires_at).id)
        return record.expires_at and record.expires_at.year

    sent = ["2998-01-01", "2999-01-01", "2997-01-01", None, "2997-01-01"]
    assert [expiry_after(time) for time in sent] == [2998, 2999, 2999, None, None]
    assert memory.status().records == 1


def test_new_text_under_an_external_id_is_a_new_version(memory):
    texts = ["30 days", "30 days", "14 days", "30 days"]
    stored = [memory.remember(text, external_id="e", tags=None) for text in texts]
    assert [(s.version, s.duplicate) for s in stored] == [(1, 0), (1, 1), (2, 0), (3, 0)]
    assert len({outcome.id for outcome in stored}) == 1
    assert [(hit.text, hit.version) for hit in memory.recall("days").hits] == [("30 days", 3)]


def test_an_external_id_is_unique_within_a_user_and_session(memory):
    for place in [
        {},
        {"user_id": "ana"},
        {"session_id": "s"},
        {"user_id": "ana", "session_id": "s"},
    ]:
        memory.remember("Hello", external_id="e", **place)
    assert memory.records(external_id="e").count == 4


def test_a_resend_does_not_undo_an_edit(memory):
    stored = memory.remember("I live in Prto", external_id="e")
    memory.edit(stored.id, text="I live in Porto")
    assert memory.remember("I live in Prto", external_id="e").duplicate
    assert memory.get(stored.id).text == "I live in Porto"


def test_a_private_text_cannot_become_a_version_of_a_shared_record(memory):
    memory.remember("Opening hours", external_id="e", shared=True)
    with pytest.raises(Conflict, match="shared"):
        memory.remember("My door code", external_id="e")


def test_a_batch_that_fails_at_its_last_record_changes_nothing(memory):
    first = memory.remember("30 days", external_id="e")
    broken = {"text": "Last", "links": [{"type": "about", "record_id": str(uuid4())}]}
    with pytest.raises(InvalidInput, match=r"records\[2\]\.links\[0\]"):
        memory.remember_many([{"text": "A kayak"}, {"text": "14 days", "external_id": "e"}, broken])
    assert [record.text for record in memory.records().results] == ["30 days"]
    assert (memory.get(first.id).version, memory.recall("kayak").hits) == (1, [])


def test_a_full_batch_is_answered_in_order(memory):
    receipt = memory.remember_many(NewRecord(text="a", external_id=str(n)) for n in range(1000))
    assert [int(outcome.external_id) for outcome in receipt.records] == list(range(1000))


def test_an_edit_changes_only_what_it_names(memory):
    stored = memory.remember("A kayak", tags=["boat"], metadata={"a": 1})
    assert memory.recall("kayak", filters={"tags": "boat"}).hits
    edited = memory.edit(stored.id, text="A canoe")
    assert (edited.version, edited.tags, edited.metadata) == (2, ["boat"], {"a": 1})
    assert (memory.recall("kayak").hits, memory.records(q="kayak").count) == ([], 0)
    edited = memory.edit(stored.id, tags=[])
    assert (edited.version, edited.text, edited.tags) == (3, "A canoe", [])
    assert memory.recall("canoe", filters={"tags": "boat"}).hits == []
    assert memory.edit(stored.id, text="A canoe", tags=[]).version == 3


def test_an_edit_of_a_version_that_has_passed_is_refused(memory):
    stored = memory.remember("A kayak")
    memory.edit(stored.id, text="A canoe", version=1)
    with pytest.raises(Conflict, match="version 2"):
        memory.edit(stored.id, text="A raft", version=1)
    with pytest.raises(InvalidInput):
        memory.edit(stored.id, version=2)
    assert memory.get(stored.id).text == "A canoe"


def test_a_document_is_found_by_its_latest_title_through_every_change(memory):
    def titles():
        return [title for title in ("refunds", "returns") if memory.records(q=title).count]

    document = {"kind": "document", "external_id": "e"}
    stored = memory.remember("Thirty days.", metadata={"title": "Refunds"}, **document)
    memory.edit(stored.id, text="Ten days.")
    assert titles() == ["refunds"]
    memory.edit(stored.id, metadata={"title": "Returns"})
    assert titles() == ["returns"]
    memory.remember("Five days.", **document)
    assert titles() == ["returns"]
    memory.edit(stored.id, metadata={})
    assert titles() == []


def passages_of(memory, record_id):
    sql = "SELECT traits, terms FROM passages p JOIN records r ON r.pk = p.record WHERE r.id = ?"
    with memory._database.read() as db:
        return db.execute(sql, (record_id,)).fetchall()


def test_a_new_version_counts_its_dates_from_when_the_record_was_said(memory):
    text, then = "I saw a film yesterday.", "2020-03-10T23:30-05:00"
    resent = memory.remember("I saw a film.", external_id="e", occurred_at=then)
    memory.remember(text, external_id="e")
    expected = passages_of(memory, memory.remember(text, occurred_at=then).id)
    assert passages_of(memory, resent.id) == expected


def test_a_turn_that_is_placed_before_a_session_counts_its_dates_from_there(memory):
    text, then = "I saw a film yesterday.", "2020-03-10T12:00Z"
    later = {"text": "It was about a lighthouse keeper and her two dogs.", "occurred_at": then}
    memory.sync_session("s", [later])
    placed = memory.sync_session("s", [{"text": text}, later]).records[0]
    expected = passages_of(memory, memory.remember(text, occurred_at=then).id)
    assert passages_of(memory, placed.id) == expected


def test_no_change_to_a_document_is_analyzed_under_the_lock(memory, monkeypatch):
    document = {"kind": "document", "external_id": "e"}
    first = {"metadata": {"title": "Refunds"}, "occurred_at": "2020-03-10"}
    stored = memory.remember("Thirty days.", **first, **document)
    monkeypatch.delattr("quoth.engine.records.rows.analyze")
    memory.remember("Five days.", **document)
    memory.edit(stored.id, metadata={"title": "Returns"})
    assert [found.version for found in memory.records(q="returns five").results] == [3]


def test_a_new_title_does_not_undo_a_text_that_came_meanwhile(memory, monkeypatch):
    stored = memory.remember("Thirty days.", kind="document")
    write = memory._write

    def after_another_edit(change):
        monkeypatch.undo()
        memory.edit(stored.id, text="Five days.")
        return write(change)

    monkeypatch.setattr(memory, "_write", after_another_edit)
    assert memory.edit(stored.id, metadata={"title": "Returns"}).text == "Five days."
    assert [memory.records(q=words).count for words in ("returns five", "thirty")] == [1, 0]


def test_a_new_version_takes_the_expiry_that_comes_with_it(memory):
    stored = memory.remember("Open in May.", external_id="e", expires_at="2020-06-01")
    memory.remember("Open in June.", external_id="e")
    assert memory.get(stored.id).status == "expired"
    memory.remember("Open for good.", external_id="e", expires_at="2999-01-01")
    assert memory.get(stored.id).status == "active"


def test_a_mistake_that_is_resent_without_its_tag_still_gives_its_lesson(memory):
    note = {"kind": "note", "external_id": "e"}
    memory.remember("It broke. Next time, run the tests.", tags=["mistake"], **note)
    memory.remember("It broke. Next time, take a backup.", **note)
    lessons = memory.facts(kind="lesson").results
    assert [lesson.text for lesson in lessons] == ["Next time, take a backup."]


def notes(memory):
    return [record.text for record in memory.records(kind="note").results]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_note_that_is_said_again_is_the_newest(memory, at_once):
    said = [{"text": f"Use {what}", "kind": "note"} for what in ("tabs", "spaces", "tabs")]
    for batch in [said] if at_once else [[note] for note in said]:
        memory.remember_many(batch)
    assert notes(memory) == ["Use tabs", "Use spaces"]
    assert memory.recall("use tabs or spaces").hits[0].text == "Use tabs"


def test_a_note_that_is_said_again_on_a_later_day_keeps_both_dates(memory):
    for day, what in enumerate(["tabs", "spaces", "tabs", "tabs"]):
        memory.remember(f"Use {what}", kind="note", occurred_at=f"2026-05-0{1 + min(day, 2)}")
    memory.remember("Use spaces", kind="note")
    assert notes(memory) == ["Use spaces", "Use tabs", "Use spaces", "Use tabs"]


def test_a_note_costs_the_same_however_many_users_have_it(memory, steps):
    def cost(user):
        return steps(memory, lambda: memory.remember("Likes tea", kind="note", user_id=user))

    cost("first")
    early = cost("second")
    memory.remember_many(
        {"text": "Likes tea", "kind": "note", "user_id": str(n)} for n in range(500)
    )
    assert cost("last") < 1.5 * early


def test_an_external_id_in_a_hidden_scope_is_neither_seen_nor_touched(memory):
    hidden = memory.remember("Salary band C", external_id="e", scope="hr")
    limited = memory.acting_as(Actor(scopes=frozenset({"default"})))
    for text, version in (("Salary band C", 1), ("Lunch at one", 2)):
        own = limited.remember(text, external_id="e")
        assert (own.version, own.duplicate, own.id != hidden.id) == (version, False, True)
    assert memory.remember("Salary band D", external_id="e", scope="hr").id == hidden.id
    with pytest.raises(Conflict, match="to_scope"):
        memory.move(ids=[hidden.id], to_scope="default", reason="Opened up")
