"""An import from upload to undo, in the engine."""

import pytest

from memory.importers.job import ImportJob, QuotaShare
from memory.importers.pool import ImportPool
from quoth.engine.db.access import Actor
from quoth.engine.imports import store as imports
from quoth.types.common import clock
from quoth.types.errors import Conflict, Forbidden, InvalidInput, NotFound
from tests.importers.histories import (
    CSV,
    FILES,
    REPLY,
    SAID,
    chatgpt,
    counts,
    finish,
    node,
    run,
    stored,
    texts,
)

WORD = "zqxwombat77"


def on_disk(folder, word=WORD):
    return [p.name for p in folder.rglob("*") if p.is_file() and word.encode() in p.read_bytes()]


def test_a_preview_stores_nothing_and_shows_no_secret(memory):
    key = "sk-proj-" + "a1B2c3D4" * 6
    found = run(memory, f"{CSV}user,My key is {key},\nuser,,\n", start=False)
    seen = found.preview
    assert (found.status, seen.records, seen.skipped, stored(memory)) == ("ready", 3, 1, [])
    assert [sample.text[:20] for sample in seen.samples] == [
        SAID[:20],
        REPLY,
        "My key is [redacted:",
    ]
    memory.start_import(found.id, user_id="ana")
    assert counts(finish(memory, found.id)) == (3, 0, 1)
    assert on_disk(memory.upload_of("").parent, key) == []
    with pytest.raises(Conflict):
        memory.start_import(found.id)


def test_a_new_job_resumes_where_the_last_was_cut_off(memory):
    begun = memory.begin_import([b"text\n" + b"yes\n" * 250], start=True)
    assert ImportJob(begun.id).take_turn(memory, QuotaShare(records=120), seconds=60)
    assert memory.get_import(begun.id).done == 120
    assert counts(finish(memory, begun.id)) == (250, 0, 0)
    assert memory.status().records == 250


def test_a_pool_keeps_the_order_the_quota_and_a_change_of_redaction(memory, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    said = [f"Write to u{n}@example.com about {n}" for n in range(450)]
    begun = memory.begin_import(["\n".join(["text", *said]).encode()], start=True)
    job = ImportJob(begun.id, pool := ImportPool())
    pool.start()
    try:
        assert job.take_turn(memory, QuotaShare(records=120), seconds=60)
        memory.configure(redact_personal=True)
        while job.take_turn(memory, QuotaShare(), seconds=60):
            pass
    finally:
        pool.stop()
    assert counts(memory.get_import(begun.id)) == (450, 0, 0)
    redacted = [f"Write to [redacted:email] about {n}" for n in range(120, 200)]
    assert texts(memory) == said[:120] + redacted


def test_importing_again_stores_only_what_is_new(memory):
    run(memory, "text,date\nb,2024-03-14\nyes,2024-03-14\n")
    grown = "text,date\na,2024-03-13\nb,14 Mar 2024\nyes,2024-03-14\nyes,2024-03-14\n"
    assert counts(run(memory, grown)) == (2, 2, 0)
    run(memory, [chatgpt(a=node("root", "assistant", "Cut o"))], user_id="bo")
    assert run(memory, [chatgpt(a=node("root", "assistant", "Cut off"))], user_id="bo").updated == 1
    assert texts(memory, user_id="bo") == ["Cut off"]


def test_row_numbers_of_another_file_overwrite_nothing(memory):
    files = [f"id,session,text\n1,s,{text}\n" for text in ("One", "Other")]
    first = run(memory, files[0])
    assert [counts(run(memory, file)) for file in files[::-1]] == [(1, 0, 0), (0, 1, 0)]
    memory.undo_import(first.id)
    assert (counts(run(memory, files[1])), texts(memory)) == ((0, 1, 0), ["Other"])


def test_an_undo_takes_what_the_import_added_and_lets_it_come_again(memory, tmp_path):
    run(memory, CSV)
    more = f"{CSV}user,I am allergic to {WORD}.,\n"
    receipt = memory.undo_import((found := run(memory, more)).id, reason="Wrong file")
    assert (receipt.erased, receipt.erased_derived, texts(memory)) == (1, 1, [SAID, REPLY])
    assert (memory.get_import(found.id).status, on_disk(tmp_path)) == ("undone", [])
    assert counts(run(memory, more)) == (1, 2, 0)


@pytest.mark.parametrize("name", FILES)
def test_an_erased_message_does_not_come_back_with_its_file(memory, name):
    run(memory, FILES[name], user_id="ana")
    memory.forget(stored(memory)[0].id)
    found = run(memory, FILES[name], user_id="ana")
    assert (counts(found), texts(memory)) == ((0, 1, 1), [REPLY])
    assert "erased" in memory.import_skips(found.id).results[0].reason
    memory.erase(user_id="ana", reason="She asked")
    assert counts(run(memory, FILES[name], user_id="ana")) == (0, 0, 2)
    assert counts(run(memory, [{"text": SAID, "timestamp": "2025-01-01"}], user_id="ana"))[0] == 1


@pytest.mark.parametrize("whole_user", [False, True])
def test_an_erasure_removes_the_uploads_that_may_hold_its_text(memory, tmp_path, whole_user):
    content = f"user_id,session,text\nana,s1,{WORD}\n"
    run(memory, content)
    waiting, unread = run(memory, content, start=False), memory.begin_import([content.encode()])
    unrelated = run(memory, "user_id,session,text\nbo,s2,Hello\n", start=False)
    named = run(memory, content, name=f"{WORD}.csv", user_id="ana", start=False)
    memory.erase(
        **{"user_id": "ana"} if whole_user else {"ids": [stored(memory)[0].id]}, reason="R"
    )
    statuses = {found.id: found.status for found in memory.imports().results}
    assert [statuses[one.id] for one in (waiting, unread, unrelated)] == [
        "failed",
        "failed",
        "ready",
    ]
    assert statuses.get(named.id) == (None if whole_user else "failed")
    assert on_disk(tmp_path, WORD if whole_user else f",{WORD}") == []
    assert not any(
        found.preview and found.preview.samples for found in memory.imports().results[2:]
    )


def test_an_upload_goes_when_it_is_cancelled_or_left(memory, tmp_path, monkeypatch):
    cancelled, left = (run(memory, f"text\n{WORD}\n", start=False) for _ in range(2))
    memory.cancel_import(cancelled.id)
    assert [path.name for path in memory.upload_of("").iterdir()] == [left.id]
    tomorrow = clock.now() + 25 * 3600 * clock.SECOND
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    memory.tend_imports()
    assert "not started within 24 hours" in memory.get_import(left.id).error
    assert list(memory.upload_of("").iterdir()) == []


def test_uploads_have_a_limit_whether_or_not_they_state_their_size(memory, monkeypatch):
    monkeypatch.setattr(imports, "UPLOAD_BYTES", 10)
    for pieces, size in ([], 11), ([b"123456"] * 2, 0):
        with pytest.raises(InvalidInput, match="may hold 4 GB"):
            memory.begin_import(pieces, size)
    assert (memory.imports().results, list(memory.upload_of("").iterdir())) == ([], [])


def test_a_bound_key_imports_only_as_its_user(memory):
    ana, bo = (memory.acting_as(Actor(name, name)) for name in ("ana", "bo"))
    begun = ana.begin_import([b"user_id,text\nana,Mine\nbo,His\n,Nobody's\n"], start=True)
    assert counts(finish(memory, begun.id)) == (2, 0, 1)
    assert texts(memory) == texts(memory, user_id="ana") == ["Mine", "Nobody's"]
    with pytest.raises(Forbidden):
        ana.begin_import([b"text\nHi\n"], user_id="bo")
    with pytest.raises(NotFound):
        bo.undo_import(begun.id)
    for limited in (bo, memory.acting_as(Actor("scoped", scopes={"default"}))):
        export = limited.begin_import(memory.export(), start=True)
        assert "cannot import one" in finish(memory, export.id).error


def test_it_counts_what_an_unclosed_block_took(memory):
    block = "<private>I earn 90k."
    history = f"{CSV}user,Hello. {block},\n"
    assert run(memory, history).cut_off == len(block)
    assert run(memory, history).cut_off == 0
