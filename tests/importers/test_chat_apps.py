"""Slack, Telegram and Messenger, and what all chats between people share."""

import json
from datetime import timedelta

import pytest

from memory.importers import base, json_chats, json_entries
from tests.importers.chat_apps import (
    EXPORTS,
    garbled,
    messenger,
    messenger_chat,
    own_words,
    slack,
    stamp,
    telegram,
    telegram_chat,
    turns,
)
from tests.importers.histories import AT, CSV, REPLY, SAID, counts, run, stored, texts, zipped
from tests.importers.test_formats import SAVED

LISTS = {
    "users.json": [
        {"id": "U1", "name": "ines", "profile": {"real_name": "Ines"}},
        {"id": "U2", "name": "kofi", "real_name": "Kofi"},
        {"id": "U3", "name": "Builds", "is_bot": True},
    ],
    "channels.json": [{"id": "C1", "name": "hives"}, {"id": "C2", "name": "café"}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_every_chat_gives_the_same_records_however_it_was_saved(memory, name):
    first = run(memory, EXPORTS[name])
    assert (counts(first), first.preview.formats) == ((2, 0, 0), [name])
    found = [(r.speaker, r.role, r.text, r.occurred_at) for r in stored(memory, kind="message")]
    later = AT + timedelta(minutes=1)
    assert found == [("Ines", "user", SAID, AT), ("Kofi", "user", REPLY, later)]
    for how in SAVED.keys() - {"fenced"}:
        assert counts(run(memory, SAVED[how](EXPORTS[name])))[:2] == (0, 2), how


@pytest.mark.parametrize("name", EXPORTS)
def test_a_chat_that_is_cut_short_anywhere_fails_in_no_unplanned_way(memory, name):
    for length in range(1, len(EXPORTS[name]), 17):
        assert "server's log" not in (run(memory, EXPORTS[name][:length]).error or "")


def test_slack_has_names_plain_text_and_a_session_for_each_channel_and_thread(memory):
    marked = (
        "<@U2> see <#C2> <!here> <https://a.example/?a&amp;b|R&amp;D> <http://b.example|b.example>"
    )
    days = {
        "hives/2024-03-14.json": [
            slack("U1", "<@U1> has joined the channel", subtype="channel_join"),
            slack("U1", f"{marked} &lt;3 &amp;lt;", 1),
            slack("U1", "Who has the smoker?", 2, thread_ts=stamp(2)),
            slack("U2", "", 3, files=[{"name": "hive.png"}]),
        ],
        "hives/2024-03-15.json": [slack("U2", "I do", 86_400, thread_ts=stamp(2))],
        "café/2024-03-14.json": [slack("U3", "", 4, attachments=[{"fallback": "Build passed"}])],
        "D1/2024-03-14.json": [slack("U2", "Lunch?", 5, bot_id="B1")],
    }
    found = run(memory, zipped({f"export/{name}": held for name, held in (days | LISTS).items()}))
    assert {base.NOTICE: 1, base.MEDIA: 1}.items() <= found.reasons.items()
    plain = "@Kofi see #café @here R&D (https://a.example/?a&b) b.example <3 &lt;"
    thread = f"slack-C1-{stamp(2)}"
    assert [
        (r.session_id, r.metadata["title"], r.role, r.speaker, r.text) for r in stored(memory)
    ] == [
        ("slack-C1", "#hives", "user", "Ines", plain),
        (thread, "#hives", "user", "Ines", "Who has the smoker?"),
        ("slack-C2", "#café", "assistant", "Builds", "Build passed"),
        ("slack-D1", "Ines, Kofi", "user", "Kofi", "Lunch?"),
        (thread, "#hives", "user", "Kofi", "I do"),
    ]


def test_a_later_slack_export_with_a_new_thread_and_an_edit_doubles_nothing(memory):
    day = [slack("U1", "Ask"), slack("U1", "Tpyo", 1)]
    run(memory, zipped(LISTS | {"hives/2024-03-14.json": day}))
    day = [
        slack("U1", "Ask", thread_ts=stamp(0)),
        slack("U1", "Typo", 1, edited={"ts": stamp(9)}),
        slack("U2", "Answer", 2, thread_ts=stamp(0)),
        slack("U2", "Regret", 3),
        slack("U1", "Tyop", 8, subtype="message_changed", original_ts=stamp(1)),
        slack("U2", "", 9, subtype="message_deleted", original={"ts": stamp(3)}),
    ]
    run(memory, zipped(LISTS | {"hives/2024-03-14.json": day}))
    assert texts(memory) == ["Ask", "Typo", "Answer"]


def test_a_list_of_users_beside_a_table_does_not_make_it_a_slack_export(memory):
    assert counts(run(memory, zipped(LISTS | {"chats.csv": CSV})))[0] == 2


def test_telegram_keeps_whole_sentences_the_local_clock_and_who_wrote_them(memory):
    pieces = ["It is ", {"type": "bold", "text": "not"}, " "]
    pieces += [{"type": "text_link", "text": "here", "href": "https://a.example"}, "."]
    poll = {"question": "When?", "answers": [{"text": "May"}, {"text": "June"}]}
    rich = {"blocks": [{"text": {"text": [{"text": "Ti"}, {"text": "tle"}]}}, {"text": "Body"}]}
    chat = telegram_chat(
        telegram(1, "Ines", 1, pieces, date="2024-03-14T15:00:00"),
        telegram(2, "Ines", 1, "I am vegan.", forwarded_from="Lena"),
        telegram(3, "Kofi", 2, "", type="service", action="phone_call"),
        telegram(4, "Kofi", 2, "", photo="photos/1.jpg"),
        telegram(5, None, 2, "", poll=poll),
        telegram(6, "Kofi", 2, None, rich_message=rich),
    )
    assert run(memory, chat).reasons == {base.NOTICE: 1, base.MEDIA: 1}
    assert turns(memory) == [
        ("Ines", "It is not here (https://a.example)."),
        ("Lena", "I am vegan."),
        ("Deleted account 2", "When?\nMay\nJune"),
        ("Kofi", "Title\nBody"),
    ]
    assert own_words(memory) == ["It is not here (https://a.example)."]
    assert stored(memory)[0].occurred_at.isoformat() == "2024-03-14T15:00:00+05:30"


def test_a_telegram_account_is_streamed_and_its_single_chats_are_not_doubled(memory, monkeypatch):
    monkeypatch.setattr(json_entries, "ITEM_LENGTH", 300_000)
    monkeypatch.setattr(json_chats, "PART_LENGTH", 100_000)
    photos = [telegram(n, "Lena", 3, "", photo="x" * 9000) for n in range(10, 110)]
    group = [telegram(3, "Ines", 1, "Mine"), *photos, telegram(200, "Lena", 3, "Hers")]
    chats = [
        telegram_chat(*group, name="Bees", kind="private_supergroup", own=8),
        json.loads(EXPORTS["Telegram export"]),
        telegram_chat(telegram(4, "Telegram", 777000, "Login code: 12345"), own=777000),
    ]
    left = [telegram_chat(telegram(5, "Helper", 9, "Hello"), kind="bot_chat", own=9)]
    account = {
        "about": "Here is the data you requested.",
        "personal_information": {"user_id": 1, "first_name": "Ines"},
        "contacts": {"list": [{"first_name": "x" * 999}] * 99},
        "chats": {"about": "", "list": chats},
        "left_chats": {"list": left},
    }
    assert counts(run(memory, account)) == (5, 0, 101)
    assert own_words(memory) == [SAID, "Mine", "Hello"]
    assert texts(memory, role="assistant") == ["Hello"]
    assert counts(run(memory, EXPORTS["Telegram export"])) == (0, 2, 0)


def test_a_telegram_file_that_is_cut_short_says_so_and_keeps_what_came_before(memory):
    found = run(memory, EXPORTS["Telegram export"][:-40])
    assert (counts(found), found.reasons) == ((1, 0, 1), {json_entries.BROKEN_OFF: 1})


def test_messenger_joins_its_parts_in_order_and_leaves_out_its_notices(memory):
    link = {"link": "https://a.example"}
    newer = [
        messenger("Zoé", "Zoé sent an attachment.", 9, share=link),
        messenger("Zoé", "Zoé named the group Bees.", 8),
        messenger("Ines", "Reacted 😍 to your message ", 7),
        messenger("Ines", "Gone", 6, is_unsent=True),
        messenger("Ines", "", 5, photos=[{"uri": "1.jpg"}]),
        messenger("Ines", "Second 🐝", 1),
        messenger("Zoé", "First", 1),
    ]
    group = {"title": "Bees", "people": ("Zoé", "Kofi", "Ines"), "path": "inbox/bees_7"}
    older = messenger_chat(messenger("Ines", "Zoé left the hive open."), **group)
    download = {
        "messages/inbox/bees_7/message_1.json": messenger_chat(*newer, **group),
        "messages/inbox/bees_7/message_2.json": older,
        "messages/autofill_information.json": {
            "autofill_information_v2": {"FULL_NAME": [garbled("Zoé")]}
        },
        "a/b/c/d/comments.json": [{"comment": "Not a chat", "timestamp": 1}],
    }
    run(memory, zipped(download))
    assert turns(memory, session_id="messenger-7") == [
        ("Ines", "Zoé left the hive open."),
        ("Zoé", "First"),
        ("Ines", "Second 🐝"),
        ("Zoé", "https://a.example"),
    ]
    assert own_words(memory) == ["First", "https://a.example"]
    moved = group | {"title": "Wasps", "path": "archived_threads/wasps_7"}
    later = messenger_chat(messenger("Kofi", "New", 99), *newer, *older["messages"], **moved)
    assert counts(run(memory, later)) == (1, 4, 4)
    assert len(turns(memory, session_id="messenger-7")) == len(turns(memory)) == 5


def test_an_encrypted_messenger_chat_is_read_as_it_is_written(memory):
    at = 1000 * AT.timestamp()
    said = [{"senderName": "Zoé", "text": "Déjà", "timestamp": at, "type": "text"}]
    said += [{"senderName": "Ines", "text": "Oui", "timestamp": at, "isUnsent": False}]
    run(memory, {"participants": ["Ines", "Zoé"], "threadName": "Zoé_3", "messages": said})
    assert (turns(memory), own_words(memory)) == ([("Zoé", "Déjà"), ("Ines", "Oui")], ["Oui"])


def test_only_the_owner_reaches_the_profile_even_if_a_later_chat_shows_who_that_is(memory):
    said = messenger("Kofi", "I am vegan.", 1), messenger("Ines", "I am allergic to peanuts.")
    group = messenger_chat(*said, title="Bees", people=("Ines", "Kofi", "Lena"), path="bees_7")
    download = {
        "bees_7/message_1.json": group,
        "kofi_42/message_1.json": EXPORTS["Messenger export"],
    }
    assert run(memory, zipped(download), start=False).preview.roles == {
        "Ines": "user",
        "Kofi": "other",
    }
    run(memory, zipped(download))
    assert texts(memory, kind="fact") == ["I am allergic to peanuts."]


def test_an_export_in_html_is_told_to_choose_json(memory):
    found = run(memory, zipped({"inbox/kofi_42/message_1.html": "<html>", "no-data.txt": "None"}))
    assert "export again as JSON" in found.error


def test_messengers_notices_are_known_in_other_languages_and_typed_words_stay(memory):
    notices = [
        "Du hast einen Anhang gesendet.",
        "Zoé hat mit 👍 auf deine Nachricht reagiert ",
        "Zoé Ott a quitté le groupe.",
        "Enviaste un archivo adjunto.",
        "Zoé saiu do grupo.",
        'Zoé voted for "May" in the poll.',
    ]
    typed = ["Du hast den Schlüssel.", "Zoé hier.", "left the group.", "Kofi saiu do grupo."]
    said = [messenger("Zoé Ott", text, -n) for n, text in enumerate(notices + typed)]
    shared = messenger("Zoé Ott", "Zoé lähetti liitteen.", 1, share={"link": "https://a.example"})
    assert counts(run(memory, messenger_chat(shared, *said))) == (5, 0, 6)
    assert texts(memory, kind="message") == [*reversed(typed), "https://a.example"]


@pytest.mark.parametrize(
    ("head", "fields"),
    [
        ({}, {"type": "message", "ts": stamp(0)}),
        ({"participants": []}, {"sender_name": "Ines", "timestamp_ms": 1710408600000}),
        ({"type": "bot_chat"}, {}),
        ({}, {"peer_id": "p1"}),
    ],
    ids=["Slack", "Messenger", "Telegram", "Honcho"],
)
def test_messages_that_only_resemble_an_apps_keep_the_roles_they_state(memory, head, fields):
    said = [{"role": "user", "text": SAID}, {"role": "assistant", "content": REPLY}]
    counts(run(memory, head | {"messages": [one | fields for one in said]}))
    assert [one.role for one in stored(memory, kind="message")] == ["user", "assistant"]
    assert own_words(memory) == [SAID, REPLY]
