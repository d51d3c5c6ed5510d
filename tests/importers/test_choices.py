"""What a preview shows and lets you change: columns, speakers, repeats and the compiler."""

import pytest

from quoth.engine.text.tokens import count_tokens
from quoth.types.errors import Conflict, InvalidInput
from tests.importers.histories import counts, finish, run, stored, zipped
from tests.importers.test_jobs import on_disk
from tests.support.providers import NAME, provider  # noqa: F401

CALLS = """Date,Customer,Notes
2024-03-14 09:30,Norvik,"Keeps bees, and wants a second hive"
2024-03-14 09:35,Sam,Sent the price list for hives
"""
SAID = ["Keeps bees, and wants a second hive", "Sent the price list for hives"]


def preview(memory, content=CALLS, **choices):
    found = run(memory, content, start=False, **choices)
    assert found.status == "ready", found.error
    return found


@pytest.mark.parametrize(
    "content",
    [
        CALLS,
        CALLS.replace(",", ";").replace("bees;", "bees,"),
        f"Calls in March\n\n{CALLS}".replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["commas", "semicolons", "titled"],
)
def test_a_table_with_no_text_heading_is_previewed_with_a_guess(memory, content):
    seen = preview(memory, content).preview
    assert (seen.table.columns, seen.table.is_guessed) == (["date", "customer", "notes"], True)
    assert seen.table.used == {"text": "notes", "occurred_at": "date"}
    assert [sample.text for sample in seen.samples] == SAID


@pytest.mark.parametrize(
    "content",
    ["Well, that was that.\nWe left, ate, and slept.\nThe end\n", zipped({"a.csv": CALLS})],
)
def test_prose_and_an_archives_tables_are_not_guessed_at(memory, content):
    assert run(memory, content, start=False).status == "failed"


def test_a_guess_is_not_stored_unseen(memory):
    assert '{"text":"notes"}' in run(memory, CALLS).error
    assert counts(run(memory, CALLS, columns='{"text": "Notes"}')) == (2, 0, 0)
    assert "no column named Memo" in run(memory, CALLS, columns={"text": "Memo"}).error
    with pytest.raises(InvalidInput):
        run(memory, CALLS, columns={"colour": "Notes"})


def test_columns_and_speakers_are_chosen_and_a_wrong_choice_can_be_put_right(memory):
    def revised(**choices):
        memory.revise_import(waiting, **choices)
        return finish(memory, waiting).preview

    waiting = preview(memory).id
    assert revised(columns={"occurred_at": "Customer"}).records == 0
    assert revised(columns={"speaker": "Customer"}).roles == {"Norvik": "other", "Sam": "other"}
    memory.start_import(waiting, roles={"Sam": "assistant"})
    assert counts(finish(memory, waiting)) == (2, 0, 0)
    said = [(record.speaker, record.role, record.occurred_at.minute) for record in stored(memory)]
    assert said == [("Norvik", "user", 30), ("Sam", "assistant", 35)]
    with pytest.raises(Conflict):
        memory.revise_import(waiting)


def test_a_start_with_other_columns_reads_the_file_again(memory):
    waiting = preview(memory).id
    memory.start_import(waiting, columns={"text": "Notes", "user_id": "Customer"})
    assert counts(finish(memory, waiting)) == (2, 0, 0)
    assert [record.user_id for record in stored(memory)] == ["Norvik", "Sam"]


def test_a_finished_import_keeps_no_speakers_name(memory, tmp_path):
    columns = {"text": "Notes", "speaker": "Customer"}
    done = run(memory, CALLS, columns=columns, roles={"Norvik": "assistant"})
    assert on_disk(tmp_path, "Norvik")
    memory.undo_import(done.id)
    assert not on_disk(tmp_path, "Norvik")


def test_the_preview_knows_a_file_that_was_imported_in_another_zone(memory):
    first = run(memory, CALLS, columns={"text": "Notes"}, timezone="Europe/Lisbon")
    again = preview(memory, timezone="Asia/Tokyo")
    before = again.preview.imported_before
    assert (before.id, before.stored, before.timezone) == (first.id, 2, "Europe/Lisbon")
    assert preview(memory, CALLS.replace("bees", "goats")).preview.imported_before is None
    memory.undo_import(first.id)
    assert preview(memory).preview.imported_before is None


@pytest.mark.parametrize("is_late", [False, True])
def test_another_zone_doubles_nothing_and_brings_back_nothing(memory, is_late):
    def again(content, **choices):
        waiting = preview(memory, content, columns=text, **{} if is_late else choices)
        memory.start_import(waiting.id, **choices)
        return counts(finish(memory, waiting.id))

    text = {"text": "Notes"}
    run(memory, CALLS, columns=text, timezone="America/Lima", user_id="ana")
    memory.forget(stored(memory)[0].id)
    assert again(CALLS, timezone="Asia/Tokyo", user_id="ana") == (0, 1, 1)
    assert again(CALLS, timezone="Asia/Tokyo", user_id="bo") == (2, 0, 0)
    assert stored(memory, user_id="bo")[0].occurred_at.isoformat() == "2024-03-14T09:30:00+09:00"
    moved = CALLS.replace(" 09:", " 08:")  # The same moments, as a phone in Shanghai writes them.
    assert again(moved, timezone="Asia/Shanghai", user_id="bo") == (0, 2, 0)


@pytest.mark.parametrize(("choice", "calls"), [(False, 0), (True, 1)])
def test_the_compiler_is_announced_and_can_be_declined(memory, provider, choice, calls):  # noqa: F811
    provider.define(input_price=2, output_price=8)
    waiting = preview(memory)
    assert waiting.preview.compiling is None
    memory.configure(mode="intelligence", compiler=NAME)
    estimate = memory.get_import(waiting.id).preview.compiling
    assert estimate.cost_usd == pytest.approx(estimate.tokens * 2e-6)

    memory.start_import(waiting.id, compile=choice)
    finish(memory, waiting.id)
    memory.compile()
    assert (len(provider.bodies), memory.backfill(dry_run=True).queued) == (calls, 2 - 2 * calls)
    for body in provider.bodies:
        sent = sum(count_tokens(message["content"]) for message in body["messages"])
        assert estimate.tokens == pytest.approx(sent, rel=0.3)


def test_prompts_and_replies_need_no_column_for_who_speaks(memory):
    assert counts(run(memory, "prompt,response,author_id\nHi,Hello,1\nBye,Later,2\n")) == (4, 0, 0)


def test_sharegpts_other_voices_are_not_the_users(memory):
    voices = ["human", "function_call", "observation", "bing"]
    run(memory, [{"conversations": [{"from": voice, "value": voice} for voice in voices]}])
    assert [one.role for one in stored(memory)] == ["user", "tool", "tool", "assistant"]
