"""Nobody's words become the user's on a guess."""

import pytest

from quoth.engine.served import ServedMemory
from tests.importers.histories import counts, finish, run, stored, zipped
from tests.importers.test_choices import preview
from tests.importers.test_jobs import on_disk
from tests.support.providers import NAME, provider  # noqa: F401

PEANUTS, VEGAN = "I'm allergic to peanuts.", "I'm vegan."
GROUP = f"sender,text\nMarta,{PEANUTS}\nJonas,{VEGAN}\n"


def facts(memory, **listing):
    return [record.text for record in stored(memory, kind="fact", **listing)]


def sides(memory):
    said = stored(memory, kind="message")
    return ["other" if one.metadata.get("third_party") else one.role for one in said]


@pytest.mark.parametrize(
    ("content", "choices", "expected"),
    [
        (GROUP, {}, []),
        (GROUP, {"roles": {"Marta": "user"}}, [PEANUTS]),
        (GROUP, {"roles": {"Marta": "assistant"}}, [VEGAN]),
        (GROUP, {"user_id": "jonas"}, [VEGAN]),
        (GROUP, {"user_id": "jonas", "roles": {"Marta": "user"}}, [PEANUTS]),
        (GROUP.replace("Jonas", "Me"), {}, [VEGAN]),
        (GROUP.replace("Jonas", "User"), {}, [VEGAN]),
        (GROUP.replace("Jonas", "Marta"), {}, [PEANUTS, VEGAN]),
        (f"user_id,name,text\n1,Marta,{PEANUTS}\n2,Jonas,{VEGAN}\n", {}, [PEANUTS, VEGAN]),
        (f"role,name,text\nuser,Marta,{PEANUTS}\nuser,Jonas,{VEGAN}\n", {}, []),
    ],
)
def test_only_the_users_words_reach_the_profile(memory, content, choices, expected):
    assert counts(run(memory, content, **choices)) == (2, 0, 0)
    assert sorted(facts(memory)) == expected


@pytest.mark.parametrize(("choices", "expected"), [({}, [PEANUTS]), ({"user_id": "all"}, [])])
def test_a_group_is_of_those_who_end_up_in_one_memory(memory, choices, expected):
    waiting = preview(memory, f"user_id,name,text\n1,Marta,{PEANUTS}\n2,Jo,{VEGAN}\n2,Kim,Hi\n")
    assert [sample.role for sample in waiting.preview.samples] == ["user", "other", "other"]
    memory.start_import(waiting.id, **choices)
    finish(memory, waiting.id)
    assert facts(memory) == expected


def test_another_persons_words_are_recalled_and_stay_theirs(memory, provider, tmp_path):  # noqa: F811
    run(memory, GROUP, roles={"Marta": "user"})
    assert f"Jonas: {VEGAN}" in memory.recall("Is Jonas vegan?").context
    theirs = stored(memory, kind="message")[1]
    memory.edit(theirs.id, text="I'm vegetarian.")
    with ServedMemory(tmp_path / "copy.db", embedding_model="none") as copy:
        run(copy, b"".join(memory.export()))
        assert "vegetarian" not in copy.recall("Book me a table for dinner").context
        assert facts(copy) == facts(memory) == [PEANUTS]
    provider.define()
    memory.configure(mode="intelligence", compiler=NAME)
    assert memory.backfill(dry_run=True).queued == 1


def test_an_unknown_role_is_asked_about_and_is_never_the_user(memory, tmp_path):
    content = [{"role": "user", "content": "Hi"}, {"role": "Aria", "content": VEGAN}]
    assert "role at item 2 is not" in (error := run(memory, content).error)
    assert "`roles`" in error
    assert not on_disk(tmp_path, "Aria")
    seen = preview(memory, content)
    assert seen.preview.roles == {"user": "user", "Aria": "other"}
    memory.start_import(seen.id)
    finish(memory, seen.id)
    assert (sides(memory), facts(memory)) == (["user", "other"], [])
    memory.undo_import(seen.id)
    run(memory, content, roles={"Aria": "user", "user": "assistant"})
    assert sides(memory) == ["assistant", "user"]


def test_a_role_is_chosen_once_for_all_who_have_it(memory):
    run(memory, "role,name,text\nrep,Sam,A\nrep,Kim,B\n", roles={"rep": "assistant"})
    assert sides(memory) == ["assistant", "assistant"]


@pytest.mark.parametrize(
    "content",
    [
        "text,isUser\nHi,TRUE\nYo,FALSE\n",
        [{"text": "Hi", "author": {"name": "A", "isBot": False}}, {"text": "Yo", "is_bot": True}],
        [{"text": "Hi", "isCreatedByUser": True}, {"text": "Yo", "isCreatedByUser": False}],
    ],
)
def test_a_flag_gives_the_role(memory, content):
    run(memory, content)
    assert sides(memory) == ["user", "assistant"]


@pytest.mark.parametrize(
    ("name", "values", "use", "roles"),
    [
        ("origin", ["human", "bot"], "role", {}),
        ("direction", ["in", "out"], "role", {"in": "user", "out": "assistant"}),
        ("from_me", [True, False], "role", {"true": "user", "false": "assistant"}),
        ("author_id", [7, 8], "speaker", {"7": "user", "8": "assistant"}),
    ],
)
def test_an_unused_column_that_tells_speakers_apart_stops_it(memory, name, values, use, roles):
    content = [{"text": text, name: value} for text, value in zip("AB", values, strict=True)]
    assert f'{{"{use}":"{name}"}}' in run(memory, content).error
    assert "no column named Who" in run(memory, content, columns={use: "Who"}).error
    assert not preview(memory, content, columns={use: ""}).preview.doubts
    assert preview(memory, content, columns={use: name}).preview.table.used[use] == name
    run(memory, content, columns={use: name}, roles=roles)
    assert sides(memory) == ["user", "assistant"]


def test_a_column_that_only_mentions_a_role_stops_nothing(memory):
    assert counts(run(memory, "text,topic\nA,AI\nB,bees\nC,tool\n")) == (3, 0, 0)


def test_json_with_another_name_for_the_text_is_read_when_told(memory):
    content = [{"said": "Hi"}, {"said": "Yo"}]
    assert "`columns`" in run(memory, content).error
    assert counts(run(memory, content, columns={"text": "said"})) == (2, 0, 0)


def test_each_file_that_is_passed_over_is_a_skip(memory):
    found = run(memory, zipped({"a.csv": GROUP, "b.png": "", "user.json": {"email": "a@b.c"}}))
    assert [skip.place for skip in memory.import_skips(found.id).results] == ["user.json", "b.png"]
    assert found.preview.skipped == found.skipped == 2
