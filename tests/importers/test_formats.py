"""What each format's reader makes of a file."""

import gzip
import io
import json
import tarfile
from datetime import timedelta

import pytest
import zstandard

from memory.importers import archives, json_entries
from quoth.engine.memory import Memory
from tests.formats import story
from tests.importers.histories import (
    AT,
    CSV,
    FILES,
    REPLY,
    SAID,
    chatgpt,
    claude_line,
    claude_message,
    counts,
    finish,
    lines,
    node,
    run,
    stored,
    texts,
    zipped,
)

SAVED = {
    "utf-8-sig": lambda clean: clean.encode("utf-8-sig"),
    "utf-16": lambda clean: clean.encode("utf-16"),
    "utf-16-be": lambda clean: clean.encode("utf-16-be"),
    "cp1252": lambda clean: clean.encode("cp1252"),
    "crlf": lambda clean: clean.replace("\n", "\r\n"),
    "cr": lambda clean: clean.replace("\n", "\r"),
    "blank lines": lambda clean: "\n" + clean.replace("\n", "\n \n"),
    "fenced": lambda clean: f"```json\n{clean}\n```\n",
    "zip": lambda clean: zipped({"export/history.json": clean, "photo.png": b"\x89PNG"}),
    "gzip": lambda clean: gzip.compress(clean.encode()),
    "zstd": lambda clean: zstandard.compress(clean.encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_records_however_it_was_saved(memory, name):
    first = run(memory, FILES[name], user_id="ana")
    assert (counts(first), first.preview.formats) == ((2, 0, 0), [name])
    found = [(r.text, r.role, r.occurred_at, r.user_id) for r in stored(memory)]
    later = AT + timedelta(minutes=1)
    assert found == [(SAID, "user", AT, "ana"), (REPLY, "assistant", later, "ana")]
    for how, save in SAVED.items():
        assert counts(run(memory, save(FILES[name]), user_id="ana")) == (0, 2, how == "zip"), how


def test_a_quoth_export_comes_back_whole_however_it_was_saved(memory, tmp_path):
    def body(of):
        return b"".join(of.export()).splitlines()[1:-1]

    with Memory(tmp_path / "source.db", embedding_model="none") as source:
        story.tell(source)
        export, expected = b"".join(source.export()).decode(), body(source)
    first = run(memory, export)
    assert counts(first) == (len(expected), 0, 0)
    assert body(memory) == expected
    for how in ("utf-16", "crlf", "blank lines", "zip"):
        assert counts(run(memory, SAVED[how](export))) == (0, len(expected), how == "zip")
    memory.undo_import(first.id)
    assert counts(run(memory, export)) == (len(expected), 0, 0)
    assert "checksum" in run(memory, export.replace('"active"', '"revoked"', 1)).error


def test_chatgpt_keeps_side_branches_as_abandoned_and_skips_what_nobody_said(memory):
    voice = {"content_type": "multimodal_text", "parts": [{"size": 1}, {"text": "Spoken"}]}
    cited = 'In \ue200entity\ue202["city","Porto"]\ue201.\ue200cite\ue202turn0\ue201【1†source】'
    chat = chatgpt(
        a=node("think", "assistant", cited, None),
        q=node("root", "user", "", 1, content=voice),
        old=node("q", "assistant", "First try", 9),
        call=node("q", "assistant", "search()", 2, recipient="web"),
        think=node("call", "assistant", "", 3, content={"content_type": "thoughts"}),
    )
    private = chatgpt("c2") | {"is_do_not_remember": True}
    found = run(memory, {"conversations": [{"title": "A folder"}, chat, private]})
    assert texts(memory) == ["Spoken", "In Porto."]
    assert texts(memory, status="abandoned") == ["First try"]
    assert [(skip.place, skip.reason[:21]) for skip in memory.import_skips(found.id).results] == [
        ("item 1", "The conversation has "),
        ("item 2, node 4", "It is a tool call or "),
        ("item 2, node 5", "It is the model's rea"),
        ("item 3", "The conversation was "),
    ]


def test_a_later_export_moves_the_thread_to_its_branch(memory):
    nodes = {"q": node("root", "user", "Ask"), "a": node("q", "assistant", "One", 1)}
    run(memory, [chatgpt(**nodes)])
    nodes["b"] = node("q", "assistant", "Two", 2)
    assert counts(run(memory, [chatgpt(current=None, **nodes)])) == (1, 2, 0)
    assert texts(memory) == ["Ask", "Two"]
    run(memory, [chatgpt(current="a", **nodes)])
    assert texts(memory) == ["Ask", "One"]


def test_claude_follows_the_newest_branch_and_never_blanks_a_message(memory):
    root = "00000000-0000-4000-8000-000000000000"
    pasted = [{"file_name": "notes.txt", "extracted_content": "Pasted"}]
    messages = [
        claude_message("q1", "human", "Typo", 30, root),
        claude_message("q2", "human", "Ask", 31, root, attachments=pasted),
        claude_message("a", "assistant", "Reply", 32, "q2"),
        claude_message("q3", "human", "After a gap", 33, "missing"),
    ]
    run(memory, [{"uuid": "c", "chat_messages": messages}])
    assert texts(memory) == ["Ask", "Pasted", "Reply", "After a gap"]
    assert texts(memory, status="abandoned") == ["Typo"]
    messages[2]["content"] = []
    assert counts(run(memory, [{"uuid": "c", "chat_messages": messages}])) == (0, 4, 1)


def test_shards_in_nested_zips_are_read_and_what_lies_beside_them_is_not(memory):
    beside = {
        "user.json": {"email": "zoe@example.com"},
        "message_feedback.json": [{"conversation_id": "c1", "rating": "up", "content": "{}"}],
        "attached.csv": "text\nA spreadsheet that was shown to the model\n",
        "../../escape.json": [chatgpt("c3")],
    }
    first = zipped({"conversations-000.json": [chatgpt("c1")]} | beside)
    second = zipped({"conversations-001.json": [chatgpt("c2")]})
    found = run(memory, zipped({"part1.zip": first, "part2.zip": second}))
    assert counts(found) == (6, 0, 3)
    assert [skip.place for skip in memory.import_skips(found.id).results] == [
        f"part1.zip/{name}" for name in ("attached.csv", "message_feedback.json", "user.json")
    ]


def test_archives_are_opened_three_deep(memory):
    packed = zipped({"a.zip": zipped({"b.zip": zipped({"c.csv": CSV})})})
    assert counts(run(memory, packed)) == (2, 0, 0)
    assert "this lies deeper" in run(memory, zipped({"more.zip": packed})).error


def test_a_tar_of_transcripts_stores_a_forked_turn_once(memory):
    start = [claude_line("user", "Ask", 30), claude_line("assistant", "Reply", 31)]
    fork = [line | {"sessionId": "s2"} for line in start] + [claude_line("user", "On", 32, "s2")]
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in {"a": lines(*start) + '{"type": "us', "b": lines(*fork)}.items():
            info = tarfile.TarInfo(f"projects/{name}.jsonl")
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content.encode()))
    assert counts(run(memory, packed.getvalue())) == (3, 2, 1)
    assert counts(run(memory, lines(*fork))) == (0, 3, 0)
    assert counts(run(memory, lines(claude_line("user", "Same id", 30, "s3")))) == (1, 0, 0)


def test_mem0_keeps_owners_and_says_when_a_dump_is_short(memory):
    held = {"id": "1", "memory": "Likes tea", "user_id": "ana", "run_id": "r", "metadata": None}
    held |= {"categories": ["food"], "expiration_date": "2099-01-01", "created_at": None}
    found = run(memory, {"count": 9, "next": "page 2", "results": [held]})
    (record,) = stored(memory)
    assert (record.kind, record.user_id, record.session_id) == ("note", "ana", "r")
    assert (record.tags, record.expires_at.day) == (["food"], 2)
    assert "further pages" in found.preview.notes[0]
    front = "---\nid: {}\ncreated_at: 2024-03-14T09:30:00Z\n---\n"
    run(memory, f"{front.format('a')}One\n---\nStill one\n\n{front.format('b')}Two\n", user_id="bo")
    assert texts(memory, user_id="bo") == ["One\n---\nStill one", "Two"]


@pytest.mark.parametrize(
    "content",
    [
        [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yo"}],
        [
            [
                {"role": "Human", "content": [{"type": "text", "text": "Hi"}]},
                {"role": "AI", "text": "Yo"},
            ]
        ],
        {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yo"}]},
        {
            "contents": [
                {"role": "user", "parts": [{"text": "Hi"}]},
                {"role": "model", "parts": ["Yo"]},
            ]
        },
        lines(
            {"type": "human", "data": {"content": "Hi"}}, {"type": "ai", "data": {"content": "Yo"}}
        ),
        '// Ours\n[{"role": "user", "text": "Hi", "n": NaN,}, {"role": "bot", "text": "Yo"},]',
        "Prompt;Response\nHi;Yo\n",
        "sep=;\nOur chats;\nMessage;from the helpdesk\n\nSender; MESSAGE\nUser;Hi\n;\nBot;Yo\n",
        'role , text\n"user" , "Hi"  \nassistant.,Yo\0\n',
    ],
)
def test_message_lists_come_in_many_shapes(memory, content):
    assert counts(run(memory, content)) == (2, 0, 0)
    assert [(r.role, r.text) for r in stored(memory)] == [("user", "Hi"), ("assistant", "Yo")]


@pytest.mark.parametrize(
    "content",
    [
        "origin,target,text\nuser,assistant,Hi\nassistant,user,Yo\n",
        "type,actor,content\nmessage,user,Hi\nmessage,bot,Yo\n",
        "Note, these were exported, and not checked\nrole,text,date\nuser,Hi,\nuser,Yo,\n",
        "date,note\n,Hi\n,Yo\n",
        "text,memory\nHi,Likes tea\nYo,\n",
        [{"content": "Hi", "memory": "Likes tea"}, {"content": "Yo"}],
        "# Our chats \n" * 25 + "text\nHi\nYo\n",
        "#tag " * 200 + "\ntext\nHi\nYo\n",
    ],
)
def test_no_other_line_or_field_is_taken_for_the_header_or_the_text(memory, content):
    memory.start_import(waiting := run(memory, content, start=False).id)
    finish(memory, waiting)
    assert [(r.kind, r.text) for r in stored(memory)] == [("message", "Hi"), ("message", "Yo")]


def test_an_undated_opening_stays_first_and_a_spreadsheets_ids_stay_whole(memory):
    turns = [{"role": "system", "content": "Be kind"}, {"text": "Hi", "time": AT.isoformat()}]
    run(memory, {"messages": turns})
    run(memory, "chat,id,text,date,time\n7.0,1.0,Later,45365,0.5\n")
    assert [(r.text, r.occurred_at.hour) for r in stored(memory)][::2] == [
        ("Be kind", 9),
        ("Later", 12),
    ]
    assert stored(memory, session_id="7", external_id="1")


def test_a_bad_row_or_item_is_skipped_by_its_place_and_takes_no_other_with_it(memory):
    table = 'who,text,date\nA,"open,\nB,one,\nC,x,y,z\nD,two,soon\nE,,\nF,caf\xe9,\nG,três,\n'
    listed = '[{"text": "three"},\n{"text": oops},\n{"text": "f\\ud83d"},\n{"text": "cut'
    tabs = 'who\ttext\nA\t"Hi" she said\nB\tfive\n'
    found = [
        run(memory, one) for one in (table.encode().replace(b"\xc3\xa9", b"\xe9"), listed, tabs)
    ]
    assert texts(memory) == ["one", "três", "three", "f\ufffd", '"Hi" she said', "five"]
    assert [skip.place for one in found for skip in memory.import_skips(one.id).results] == [
        *(f"line {number}" for number in (2, 4, 5, 6, 7)),
        *("item 2 (line 2)", "item 4 (line 4)"),
    ]


@pytest.mark.parametrize("indent", [0, 2, "\t"])
@pytest.mark.parametrize("wrap", [lambda items: items, lambda items: {"results": items}])
def test_a_damaged_item_is_named_by_the_line_it_starts_on(memory, wrap, indent):
    written = json.dumps(wrap([{"text": name} for name in ("A", "B", "C")]), indent=indent)
    found = run(memory, written.replace('"B"', '"B'))
    (skip,) = memory.import_skips(found.id).results
    assert (texts(memory), skip.place) == (
        ["A", "C"],
        f"item 2 (line {5 + ('results' in written)})",
    )


@pytest.mark.parametrize("damaged", ['{"text": oops}', '{"text" "B"}'])
def test_damage_in_a_list_on_one_line_costs_only_its_item(memory, damaged):
    found = run(memory, f'[{{"text": "A"}}, {damaged}, {{"text": "C"}}, {{"text": "D"}}]')
    (skip,) = memory.import_skips(found.id).results
    assert (texts(memory), skip.place) == (["A", "C", "D"], "item 2")


def test_an_item_with_no_end_in_a_list_on_one_line_says_that_the_rest_is_unread(memory):
    found = run(memory, '[{"text": "A"}, {"text": "B}, {"text": "C"}]')
    (skip,) = memory.import_skips(found.id).results
    assert (texts(memory), skip.place) == (["A"], "item 2")
    assert "Nothing after it was read" in skip.reason


def test_an_item_that_is_nested_too_deeply_is_skipped(memory):
    assert counts(run(memory, f'[\n{"[" * 5000}{"]" * 5000},\n{{"text": "Kept"}}]')) == (1, 0, 1)


def test_what_is_mended_round_a_text_is_kept_within_it(memory):
    said = "NaN, ] // # /* 12345678901234567890 */ \t😀"
    item = json.dumps({"id": 2**64, "text": said, "score": float("nan")}).replace("\\t", "\t")
    assert counts(run(memory, f"[{item}, // More to come\n]")) == (1, 0, 0)
    assert [(r.text, r.external_id) for r in stored(memory)] == [(said, str(2**64))]


@pytest.mark.parametrize("name", ["conversations", "messages"])
def test_a_long_envelope_is_streamed(memory, monkeypatch, name):
    monkeypatch.setattr(json_entries, "CHUNK_BYTES", 7)
    monkeypatch.setattr(json_entries, "ENVELOPE_LENGTH", 100)
    monkeypatch.setattr(json_entries, "ITEM_LENGTH", 1500)
    items = [chatgpt(f"c{n}") if name != "messages" else {"text": f"M {n}" * 40} for n in range(20)]
    found = run(memory, json.dumps({"version": [1], name: items, "after": {"a": "]}"}}))
    assert counts(found) == (20 if name == "messages" else 40, 0, 0)


@pytest.mark.parametrize("shape", ['{{"messages": {}}}', "{}"])
def test_a_torn_line_costs_only_itself(memory, monkeypatch, shape):
    monkeypatch.setattr(json_entries, "ENVELOPE_LENGTH", 100)
    chats = [shape.format(json.dumps([{"text": f"Chat, {n}"}])) for n in range(9)]
    chats[1] = chats[1].partition(",")[0]
    run(memory, "\n".join(chats))
    run(memory, "Text\nOne column, with a comma\n")
    assert texts(memory) == [f"Chat, {n}" for n in range(9) if n != 1] + [
        "One column, with a comma"
    ]


@pytest.mark.parametrize("shape", ['{}\n{{"text": "Kept"}}', '[\n{},\n{{"text": "Kept"}}]'])
def test_a_long_string_of_json_that_was_cut_off_is_passed(memory, shape):
    torn = json.dumps({"text": json.dumps(["word"] * 100_000)})[:-5]
    assert counts(run(memory, shape.format(torn))) == (1, 0, 1)


def test_a_conversation_is_the_same_one_when_it_has_grown_too_long_to_hold(memory, monkeypatch):
    monkeypatch.setattr(json_entries, "CHUNK_BYTES", 7)
    monkeypatch.setattr(json_entries, "ENVELOPE_LENGTH", 200)
    for length, expected in (3, (3, 0, 0)), (90, (87, 3, 0)):
        chat = {"user_id": "ana", "messages": [{"text": f"M {n}"} for n in range(length)]}
        assert counts(run(memory, chat)) == expected
    assert len(texts(memory, user_id="ana")) == 90


def test_a_text_too_long_for_one_record_is_kept_in_parts(memory, monkeypatch):
    monkeypatch.setattr("memory.importers.base.PART_LENGTH", 10)
    monkeypatch.setattr("quoth.types.limits.TEXT_BYTES", 15)
    run(memory, [{"text": "0123456789abcdefghijk"}])
    assert texts(memory) == ["0123456789", "abcdefghij", "k"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        ("[]", "list is empty"),
        (b"%PDF-1.7", "(pdf), not text. Upload a ChatGPT"),
        (b"\x89PNG\r\n\x1a\n", "(png)"),
        (b"SQLite format 3\0", "sqlite"),
        ("<!DOCTYPE html><html>", "web page"),
        ("# Notes\n\nSome prose, and more.\n", "quoth sync"),
        ("a,b\n1,2\n", "names a column text"),
        ("role,date\nuser,2024-03-14\nassistant,2024-03-14\n", "names a column text"),
        ("role,text\n", "no rows"),
        ("role,text\nuser,\n", "line 2: It has no text"),
        ("[{'role': 'user'}]", "printed Python"),
        ({"name": "left-pad", "version": "1"}, "holds no messages"),
        ({"data_files": [{"export_url": "x"}]}, "manifest of a Claude.ai export"),
        ({"format": "narratordb-export-v1", "files": {}, "counts": {}}, "messages.jsonl"),
        (zipped({"xl/workbook.xml": "", "[Content_Types].xml": ""}), "spreadsheet"),
        (zipped({"a.png": "", "b.png": ""}), "holds no history"),
        (zipped({"a.csv": CSV})[:-30], "damaged or cut short"),
        ("text\nГде живёт Анна\n".encode("cp1251"), "Save it as UTF-8"),
    ],
)
def test_a_wrong_file_is_told_what_it_looks_like(memory, content, message):
    found = run(memory, content)
    assert (found.status, found.stored) == ("failed", 0)
    assert message in found.error


@pytest.mark.parametrize("pack", [SAVED["zip"], SAVED["gzip"], SAVED["zstd"]])
def test_an_archive_that_expands_too_far_is_refused(memory, monkeypatch, pack):
    monkeypatch.setattr(archives, "LEAST_BYTES", 0)
    assert "unpacks to more than" in run(memory, pack(CSV + " " * 2_000_000)).error
