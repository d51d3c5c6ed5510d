import hashlib
import io
import json

import apsw
import pytest

from quoth.engine.db.access import Actor
from quoth.engine.exports import export_format, export_parts, record_lines
from quoth.engine.memory import Memory
from quoth.types.errors import Forbidden, InvalidInput, NotFound
from quoth.types.exports import Imported
from tests.engine.embedders import LetterEmbedder
from tests.formats import story

SAID = "2026-03-01T09:30:00+01:00"


@pytest.fixture
def target(tmp_path):
    with Memory(tmp_path / "target.db", embedding_model="none") as opened:
        yield opened


def exported(memory, **options):
    return b"".join(memory.export(**options))


def load(memory, export):
    return memory.load_export(io.BytesIO(export))


def records_in(export):
    return [line for line in map(json.loads, export.splitlines()) if line["type"] == "record"]


def resealed(records):
    return b"".join(export_format.sealed({}, [[export_format.line(r) for r in records]]))


def fact(memory, text, source, **fields):
    links = [{"type": "derived_from", "record_id": source}]
    return memory.remember(text, kind="fact", links=links, **fields).id


def test_an_import_restores_every_field_version_state_and_link(memory, target):
    story.tell(memory)
    assert load(target, exported(memory)) == Imported(added=story.RECORDS)
    assert story.read_back(target) == story.read_back(memory)
    assert records_in(exported(target)) == records_in(exported(memory))
    asked = {"query": "where does Ana live", "user_id": "ana", "now": SAID}
    assert "Braga" in target.recall(**asked).context == memory.recall(**asked).context
    assert {finding.status for finding in target.check(full=True)} == {"ok"}


def test_no_column_of_a_record_is_forgotten(memory, path):
    columns = apsw.Connection(str(path)).execute("SELECT name FROM pragma_table_info('records')")
    rebuilt = {"pk", "audience", "derived", "version", "thread", "utc_offset", "provenance"}
    rebuilt |= {"digest", "joined"}
    assert set(columns.get) == {*record_lines.AS_STORED, *record_lines.TIMES, *rebuilt}


def test_the_manifest_holds_the_count_and_a_plain_sha256(memory):
    memory.remember("Line one\u2028line two\n")
    *lines, last = exported(memory).splitlines(keepends=True)
    digest = hashlib.sha256(b"".join(lines)).hexdigest()
    assert json.loads(last) == {"type": "manifest", "records": 1, "sha256": digest}


def test_importing_twice_changes_nothing(memory, target):
    story.tell(memory)
    load(target, export := exported(memory))
    before = story.read_back(target), target.audit()
    assert load(target, export) == Imported(existing=story.RECORDS)
    assert (story.read_back(target), target.audit()) == before


def test_imported_records_are_embedded(memory, tmp_path):
    memory.remember("A cat called Miso.")
    with Memory(tmp_path / "hybrid.db", embedding_model=LetterEmbedder()) as target:
        load(target, exported(memory))
        assert target.status().embeddings.embedded == 1


def test_a_users_export_holds_theirs_and_the_shared_sources_of_their_facts(memory, target):
    policy = memory.remember("Refunds take a week.", user_id="bo", shared=True).id
    memory.remember("Bo's own words.", user_id="bo")
    memory.remember("Shared, but nothing rests on it.", shared=True)
    drawn = fact(memory, "Ana's refund takes a week.", policy, user_id="ana")
    export = exported(memory, user_id="ana")
    assert [record["id"] for record in records_in(export)] == [policy, drawn]
    assert load(target, export).added == 2


def test_a_user_who_has_only_shared_records_is_exported_and_audited(memory):
    policy = memory.remember("Refunds take a week.", user_id="bo", shared=True).id
    assert memory.audit().results[0].user_id == "bo"
    assert [record["id"] for record in records_in(exported(memory, user_id="bo"))] == [policy]


def test_a_users_export_leaves_out_facts_whose_source_went_to_another_user(memory):
    said = [memory.remember(text, user_id="ana").id for text in ("One.", "Two.")]
    links = [{"type": "derived_from", "record_id": one} for one in said]
    memory.remember("One and two.", kind="fact", user_id="ana", links=links)
    memory.move(ids=said[:1], to_user_id="bo", reason="Wrong user")
    assert [record["id"] for record in records_in(exported(memory, user_id="ana"))] == said[1:]


def test_an_export_is_audited_and_refused_before_it_streams(memory):
    memory.remember("Hello", user_id="ana")
    memory.export(user_id="ana", reason="She asked")
    entry = memory.audit().results[0]
    assert (entry.action, entry.user_id, entry.reason) == ("user.exported", "ana", "She asked")
    with pytest.raises(NotFound):
        memory.export(user_id="anna")
    with pytest.raises(InvalidInput, match="must not be null"):
        memory.export(user_id=None)
    limited = memory.acting_as(Actor(user_id="ana"))
    for call in (limited.export, lambda: load(limited, exported(memory))):
        with pytest.raises(Forbidden):
            call()


def test_an_erasure_completes_during_an_export_and_is_left_out_of_it(memory, monkeypatch):
    monkeypatch.setattr(record_lines, "PAGE_BYTES", 1)
    first, second = (memory.remember(text).id for text in ("First", "Second"))
    stream = memory.export()
    start = next(stream) + next(stream)
    assert memory.forget(second).status == "complete"
    assert [record["id"] for record in records_in(start + b"".join(stream))] == [first]


def test_what_was_erased_does_not_come_back_nor_what_was_drawn_from_it(memory):
    said = memory.remember("My code word is zebrafinch.", user_id="ana").id
    fact(memory, "Her word is zebrafinch.", said, user_id="ana")
    export = exported(memory)
    memory.forget(said)
    assert load(memory, export) == Imported(suppressed=2)


def test_a_message_erased_under_another_id_does_not_come_back(memory, target):
    message = {"text": "My code word is zebrafinch.", "user_id": "ana", "occurred_at": SAID}
    target.forget(target.remember(**message).id)
    memory.edit(memory.remember(**message).id, text="It was edited since.")
    assert load(target, exported(memory)) == Imported(suppressed=1)


def test_an_erased_user_gets_back_only_what_they_said_afterwards(memory, target):
    memory.remember("Before, and never in the target.", user_id="ana")
    target.erase(user_id="ana", reason="She asked")
    memory.remember("Afterwards.", user_id="ana")
    assert load(target, exported(memory)) == Imported(added=1, suppressed=1)
    assert [record.text for record in target.records().results] == ["Afterwards."]


def test_a_taken_external_id_skips_the_record_and_what_rests_on_it(memory, target):
    fact(memory, "Drawn from it.", memory.remember("Theirs", external_id="m1").id)
    target.remember("Ours", external_id="m1")
    assert load(target, exported(memory)) == Imported(skipped=2)


def test_the_targets_redaction_applies_to_every_version(memory, target):
    said = memory.remember("Write to ana@fastmail.com", metadata={"to": "ana@fastmail.com"}).id
    memory.edit(said, text="Never mind.")
    target.configure(redact_personal=True)
    assert load(target, exported(memory)) == Imported(added=1, redacted=1)
    assert b"fastmail" not in exported(target)


def test_a_link_to_a_later_page_is_kept(memory, target, monkeypatch):
    monkeypatch.setattr(export_format, "PAGE_RECORDS", 1)
    link = {"type": "replies_to", "record_id": memory.remember("Question").id}
    answer = memory.remember("Answer", links=[link]).id
    load(target, resealed(records_in(exported(memory))[::-1]))
    assert target.get(answer) == memory.get(answer)


def changed(**fields):
    return lambda export: resealed([*records_in(export)[:-1], records_in(export)[-1] | fields])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda export: b"", "not a Quoth export"),
        (lambda export: b"\xff" * 100_000, "not a Quoth export"),
        (lambda export: export.splitlines()[0], "cut short"),
        (lambda export: export[:-30], "cut short"),
        (lambda export: export.replace(b"Second", b"Fourth"), "checksum"),
        (lambda export: export + export, "checksum"),
        (lambda export: export.replace(b'"version":2', b'"version":3'), "Upgrade Quoth"),
        (changed(status="erased"), "Line 3 .* status"),
        (changed(versions=[]), "Line 3 .* versions"),
        (changed(parts={"audit": [{"actor": "x"}]}), "audit.actor"),
    ],
)
def test_nothing_of_a_bad_export_is_stored(memory, target, monkeypatch, spoil, message):
    monkeypatch.setattr(export_format, "PAGE_RECORDS", 1)
    memory.remember_many([{"text": "First"}, {"text": "Second"}])
    with pytest.raises(InvalidInput, match=message):
        load(target, spoil(exported(memory)))
    assert target.status().records == 0


def test_a_pipe_can_be_loaded(memory, target):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    memory.remember("Hello")
    assert target.load_export(Pipe(exported(memory))).added == 1


def test_one_line_makes_a_table_travel_with_its_record(memory, target, path, monkeypatch):
    monkeypatch.setitem(export_parts.PARTS, "clippings", "fact")
    here, there = (apsw.Connection(str(file)) for file in (path, path.with_name("target.db")))
    for db in (here, there):
        db.execute(
            """CREATE TABLE clippings (pk INTEGER PRIMARY KEY, fact INTEGER REFERENCES records,
            source INTEGER REFERENCES records, end INTEGER, mark BLOB, note TEXT) STRICT"""
        )
    fact(memory, "Fact", memory.remember("Source").id)
    here.execute(
        "INSERT INTO clippings VALUES (9, 2, 1, 6, x'00ff', NULL), (10, 1, 2, 0, NULL, '')"
    )
    here.execute("INSERT INTO proposals (record, proposer) VALUES (2, 'An agent')")
    target.remember("It shifts the numbers.")
    for _ in range(2):
        load(target, exported(memory))
    backwards, forwards = there.execute("SELECT * FROM clippings ORDER BY pk")
    assert (backwards, forwards) == ((1, 3, 2, 6, b"\0\xff", None), (2, 2, 3, 0, None, ""))
    assert there.execute("SELECT record, proposer FROM proposals").get == (3, "An agent")
