import hashlib
import io
from dataclasses import asdict

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.served import ServedMemory
from quoth.types.common import clock
from quoth.types.errors import Conflict, Forbidden, InvalidInput, NotFound
from tests.engine.erasure.test_erasure import on_disk

POLICY = """# Policy

## Refunds

Refunds are given within 30 days.

## Shipping

Parcels leave on Mondays.
They travel by barge.
"""
FILES = {"policy.md": POLICY, "team/lunch.md": "Lunch is soup."}


def listing(files):
    digests = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in files.items()}
    return [{"path": path, "content_hash": digest} for path, digest in digests.items()]


def sync(memory, files, name="docs", **options):
    """What became of each file that was asked for."""
    begun = memory.begin_sync(name=name, files=listing(files), **options)
    sent = [{"path": path, "text": files[path]} for path in begun.needed]
    outcomes = memory.sync_files(begun.id, files=sent).files
    memory.finish_sync(begun.id)
    return {outcome.path: outcome for outcome in outcomes}


def texts(memory, query, **options):
    return [hit.text for hit in memory.recall(query, **options).hits]


def the_source(memory):
    (source,) = memory.sources().results
    return source


def test_an_edit_retires_the_old_text_and_other_sections_keep_their_ids(either):
    sync(either, FILES)
    before = either.recall("barge").hits[0]
    outcomes = sync(either, FILES | {"policy.md": POLICY.replace("30 days", "14 days")})
    assert [(o.path, o.added, o.kept, o.retired) for o in outcomes.values()] == [
        ("policy.md", 1, 1, 1)
    ]
    context = either.recall("How many days for refunds?").context
    assert "14 days" in context
    assert "30 days" not in context
    after = either.recall("barge").hits[0]
    assert (after.record_id, after.version) == (before.record_id, before.version)


def test_a_section_that_moves_keeps_its_id_and_is_cited_at_its_new_lines(memory):
    sync(memory, FILES)
    before = memory.recall("barge").hits[0]
    moved = POLICY.replace("# Policy\n", "# Policy\n\nRead this\nfirst.\n")
    sync(memory, FILES | {"policy.md": moved})
    found = memory.recall("barge")
    hit, at = found.hits[0], found.hits[0].document
    assert hit.record_id == before.record_id
    assert (at.source, at.path, at.start_line, at.end_line) == ("docs", "policy.md", 10, 13)
    assert at.content_hash == hashlib.sha256(moved.encode()).hexdigest()
    assert at.observed_at > before.document.observed_at
    assert found.citations[0].document == at
    assert "[1] docs/policy.md:10-13: ## Shipping" in found.context
    cited = [asdict(citation) for citation in found.citations]
    assert not texts(memory, "barge", exclude={"citations": cited})


def test_a_passage_is_cited_at_its_own_lines(memory):
    lines = [f"Step {n} of the drill is much like the others are." for n in range(25)]
    lines[20] = "Now sound the klaxon."
    sync(memory, {"drill.md": "\r\n".join(["", "# Drill", *lines])})
    (hit,) = memory.recall("klaxon").hits
    whole = ["", "# Drill", *lines]
    assert hit.start
    assert "\n".join(whole[hit.document.start_line - 1 : hit.document.end_line]) == hit.text


def test_a_section_is_found_by_its_file_and_the_headings_above_it(memory):
    sync(memory, {"Zanzibar.md": "# Ferries\n\n## Times\n\nAt noon."})
    (hit,) = memory.recall("zanzibar ferries").hits
    sync(memory, {"Zanzibar.md": "# Dhows\n\n## Times\n\nAt noon."})
    assert [one.record_id for one in memory.recall("dhows").hits] == [hit.record_id]
    assert not texts(memory, "ferries")


def test_a_deleted_file_is_retired_from_the_disk_and_can_be_put_back(memory, tmp_path):
    sync(memory, FILES)
    sync(memory, {"policy.md": POLICY})
    assert not texts(memory, "soup")
    assert not on_disk(tmp_path, "soup")
    sync(memory, FILES)
    assert texts(memory, "soup") == ["Lunch is soup."]


def test_what_was_erased_does_not_come_back_even_under_another_name(memory, tmp_path):
    sync(memory, FILES)
    memory.forget(memory.recall("soup").hits[0].record_id)
    assert not on_disk(tmp_path, "lunch")
    assert sync(memory, FILES, force=True)["team/lunch.md"].suppressed == 1
    assert sync(memory, {"menu.md": "Lunch is soup."}, name="other")["menu.md"].suppressed == 1
    assert not texts(memory, "soup")
    assert not on_disk(tmp_path, "lunch")


def test_a_resync_undoes_neither_a_revocation_nor_a_correction(memory):
    sync(memory, FILES)
    memory.revoke(memory.recall("soup").hits[0].record_id, reason="Wrong")
    memory.edit(memory.recall("barge").hits[0].record_id, text="Parcels go by tram.")
    sync(memory, FILES, force=True)
    assert not texts(memory, "soup barge")
    at = memory.recall("tram").hits[0].document
    assert (at.start_line, at.end_line) == (7, 10)


def test_a_repeated_paragraph_is_named_and_stored_in_both_places(memory):
    outcome = sync(memory, {"a.txt": "Mind the gap on the platform.\n\n" * 2})["a.txt"]
    assert [(repeat.line, repeat.first_line) for repeat in outcome.repeats] == [(3, 1)]
    assert {hit.document.start_line for hit in memory.recall("gap").hits} == {1, 3}


def test_secrets_are_removed_without_moving_lines_or_making_the_file_look_changed(memory, tmp_path):
    body = "\n".join(["MIIEowIBAAKCAQEAzq8Xk3Jd9PlmQw7Rt5Yb2Nc4Vf6Hg1Ks0Le8Ua3Io5Dp7Zx9W"] * 3)
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----"
    files = {"ops.md": f"# Key\n\n{key}\n\n# Pager\n\nCall the lighthouse."}
    assert sync(memory, files)["ops.md"].redacted
    assert not on_disk(tmp_path, "MIIEow")
    assert memory.recall("lighthouse").hits[0].document.start_line == 9
    assert sync(memory, files) == {}
    assert sync(memory, files, force=True)["ops.md"].added == 0


def test_a_sync_that_is_cut_short_retires_no_file_and_shows_as_partial(memory):
    sync(memory, FILES)
    cut = memory.begin_sync(name="docs", files=listing({"new.md": "Hello there."}))
    with pytest.raises(Conflict, match="still to be sent: 1"):
        memory.finish_sync(cut.id)
    assert texts(memory, "soup")
    assert the_source(memory).health == "partial"
    sync(memory, FILES)
    assert (the_source(memory).health, the_source(memory).files) == ("ok", 2)
    with pytest.raises(NotFound, match="later one"):
        memory.finish_sync(cut.id)


@pytest.mark.parametrize("unread", ["team/", "team/lunch.md"])
def test_what_cannot_be_read_is_kept_and_named(memory, unread):
    sync(memory, FILES)
    for _ in range(2):
        sync(memory, {"policy.md": POLICY}, problems=[{"path": unread, "detail": "Locked"}])
        source = the_source(memory)
        assert (source.health, source.detail) == ("partial", "1 file could not be read.")
        first = memory.source_files(source.id).results[0]
        assert (first.path, first.problem) == (unread, "Locked")
        assert texts(memory, "soup")
    sync(memory, FILES)
    assert the_source(memory).health == "ok"


def test_another_folder_of_the_same_name_does_not_replace_a_source(memory):
    sync(memory, FILES, folder="here")
    with pytest.raises(Conflict, match="would replace 2 of its 2 files"):
        sync(memory, {}, folder="there")
    sync(memory, FILES, folder="moved")
    sync(memory, {}, folder="there", force=True)
    assert not texts(memory, "soup")


def test_nothing_matched_and_could_not_look_are_different_answers(memory, monkeypatch):
    def outcome():
        found = memory.recall("volcano")
        (source,) = found.coverage.sources
        assert memory.sources(degraded=True).count == len(found.coverage.degraded)
        return found.reason, found.coverage.complete, found.coverage.degraded, source.health

    sync(memory, FILES)
    assert outcome() == ("nothing_relevant", True, [], "ok")
    memory.report_outage(name="docs", detail="The drive is gone.")
    assert outcome() == ("degraded_sources", False, ["docs"], "unavailable")
    assert texts(memory, "soup")
    sync(memory, FILES)
    assert outcome()[0] == "nothing_relevant"
    later = clock.now() + 8 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert outcome() == ("degraded_sources", False, ["docs"], "stale")
    sync(memory, FILES, stale_after_days=0)
    assert outcome()[3] == "ok"


def test_coverage_names_only_the_sources_that_were_in_reach(memory):
    sync(memory, FILES, name="anas", user_id="ana")
    sync(memory, FILES, name="wiki", shared=True)
    sync(memory, FILES, name="pay", shared=True, scope="billing")
    sync(memory, FILES, name="app", shared=True, workspace="app")

    def named(**options):
        return [source.name for source in memory.recall("soup", **options).coverage.sources]

    assert named(user_id="ana") == ["anas", "app", "wiki"]
    assert named(user_id="bo", workspace="site") == ["wiki"]
    assert named(user_id="bo", scopes=["billing"]) == ["pay"]
    assert named(all_users=True, include_shared=False) == ["anas"]
    assert named(user_id="ana", session_id="trip") == []
    bo = memory.acting_as(Actor(user_id="bo", scopes=frozenset({"default"})))
    assert [source.name for source in bo.sources().results] == ["app", "wiki"]
    with pytest.raises(Forbidden):
        bo.remove_source(bo.sources().results[0].id)


def test_coverage_counts_only_the_callers_passages_that_await_embedding(path, default_model):
    with ServedMemory(path, embedding_model=default_model, on_jobs=lambda: None) as memory:
        memory.embedding.waits = True
        sync(memory, FILES, user_id="ana")
        memory.remember("Soup again.", user_id="bo")
        coverage = memory.recall("soup", user_id="ana").coverage
        assert (coverage.complete, coverage.awaiting_embedding) == (False, 3)
        memory.run_jobs()
        coverage = memory.recall("soup", user_id="ana").coverage
        assert (coverage.complete, coverage.awaiting_embedding) == (True, 0)


def test_coverage_reads_sources_only_when_they_have_changed(memory, monkeypatch):
    sync(memory, FILES)
    memory.recall("soup")
    memory.remember("More soup.")
    monkeypatch.delattr("quoth.engine.sources.store.rows")
    assert memory.recall("soup").coverage.sources


def test_a_source_goes_with_its_user(memory, tmp_path):
    problems = [{"path": "xylophone.md", "detail": "Locked"}]
    sync(memory, FILES, name="quagmire", user_id="ana", shared=True, problems=problems)
    assert memory.recall("soup").coverage.sources
    memory.erase(user_id="ana", reason="Asked")
    assert not memory.recall("soup").coverage.sources
    assert not any(on_disk(tmp_path, word) for word in ("quagmire", "xylophone", "lunch", "soup"))


def test_a_removed_source_leaves_nothing_and_can_be_synced_again(memory, tmp_path):
    sync(memory, FILES, name="quagmire")
    gone = memory.remove_source(the_source(memory).id, reason="Moved")
    assert (gone.files, gone.sections) == (2, 3)
    assert not any(on_disk(tmp_path, word) for word in ("quagmire", "lunch", "soup"))
    assert memory.audit(action="source.removed").results[0].reason == "Moved"
    sync(memory, FILES, name="quagmire")
    assert texts(memory, "soup")


def test_a_source_survives_export_and_import(memory, tmp_path):
    sync(memory, FILES, user_id="ana", stale_after_days=3)
    before = memory.recall("barge", user_id="ana")
    with ServedMemory(tmp_path / "other.db", embedding_model="none") as other:
        for _ in range(2):
            other.load_export(io.BytesIO(b"".join(memory.export())))
        after = other.recall("barge", user_id="ana")
        assert (after.citations, after.coverage) == (before.citations, before.coverage)
        assert texts(other, "policy", user_id="ana") == texts(memory, "policy", user_id="ana")
        outcomes = sync(other, {"policy.md": POLICY}, user_id="ana")
        assert (outcomes["policy.md"].added, outcomes["policy.md"].kept) == (0, 2)
        assert not texts(other, "soup", user_id="ana")


def test_a_section_that_went_to_another_user_is_no_longer_the_sources(memory):
    sync(memory, FILES, user_id="ana")
    memory.move(user_id="ana", to_user_id="bo", reason="Merged")
    sync(memory, {}, user_id="ana")
    assert memory.recall("soup", user_id="bo").hits[0].document is None


@pytest.mark.parametrize("name", ["/top.md", "../up.md", "a//b.md", "a\nb.md"])
def test_a_path_must_be_relative(memory, name):
    with pytest.raises(InvalidInput, match=r"files\[0\].path"):
        sync(memory, {name: "Hello."})


def test_a_source_cannot_change_who_sees_it(memory):
    sync(memory, FILES)
    with pytest.raises(Conflict, match="shared: differs"):
        sync(memory, FILES, shared=True)


def test_a_file_with_too_many_sections_is_named_and_holds_up_no_other(memory, monkeypatch):
    monkeypatch.setattr("quoth.engine.sources.methods.SECTIONS_PER_FILE", 2)
    monkeypatch.setattr("quoth.engine.sources.methods.SECTIONS_PER_STEP", 2)
    outcomes = sync(memory, {"huge.md": "# A\n# B\n# C"} | FILES)
    assert "more than 2 sections" in outcomes["huge.md"].problem
    assert (the_source(memory).health, the_source(memory).sections) == ("partial", 3)


def test_a_limited_key_is_not_told_of_a_source_in_a_hidden_scope(memory, tmp_path):
    def extents(memory):
        return [(one.name, one.scope, one.sections) for one in memory.sources().results]

    files, key = {"a.md": "Lunch is soup."}, memory.acting_as(Actor(scopes=frozenset({"default"})))
    sync(memory, files, scope="hr")
    with pytest.raises(NotFound):
        key.source_to_sync(name="docs")
    assert sync(key, files)["a.md"].added == 1
    sync(memory, files, force=True)
    assert extents(memory) == [("docs", "hr", 1), ("docs", "default", 1)]
    with ServedMemory(tmp_path / "other.db", embedding_model="none") as other:
        other.load_export(io.BytesIO(b"".join(memory.export())))
        assert extents(other) == extents(memory)
