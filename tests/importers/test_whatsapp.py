"""WhatsApp's chats, as phones in different places write them."""

import pytest

from memory.importers import base
from tests.importers.chat_apps import turns
from tests.importers.histories import counts, run, stored, texts, zipped

STAMPS = [
    "14/03/2025, 21:05 - ",
    "3/14/25, 9:05\u202fPM - ",
    "14/3/25 9:05\xa0p.\xa0m. - ",
    "14/03/2025 9:05 da noite - ",
    "14.03.25, 9:05 abends - ",
    "14.03.25, 9:05 nachm. - ",
    "14.3.2025 klo 21.05 - ",
    "14.03.2025 г., 21:05 ч. - ",
    "14.03.2025 ÖS 9:05 - ",
    "14-03-2025 21:05 - ",
    "2025. 03. 14. 21:05 - ",
    "2025-03-14, 21 h 05 - ",
    "2025/3/14 晚上9:05 - ",
    "14/3/2025 下午9:05 - ",
    "2025년 3월 14일 오후 9:05 - ",
    "25. 3. 14. 오후 9:05 - ",
    "14/3/25, रात 9:05 - ",
    "١٤\u200f/٣\u200f/٢٠٢٥، ٩:٠٥ م - ",
    "14/3/68 21:05 น. - ",
    "21:05 14/03/2025 - ",
    "[14.03.25, 21:05:00] ",
    "[3/14/25, 9:05:00\u202fPM] ",
    "\u200f[14.3.2025, 21:05:00] ",
    "[14/3/2568 BE, 21:05:00] ",
    "[21:05, 14/03/2025] ",
    "14.03.25 21:05:00: ",
]


def test_each_way_of_writing_a_time_is_read(memory):
    for number, stamp in enumerate(STAMPS):
        found = run(memory, f"{stamp}Ines: At 10:30: tea\n", user_id=(user := f"u{number}"))
        assert found.status == "complete", stamp
        (one,) = stored(memory, user_id=user)
        said = (one.speaker, one.text, one.occurred_at.isoformat())
        assert said == ("Ines", "At 10:30: tea", "2025-03-14T21:05:00+00:00"), stamp


def test_midnight_noon_and_the_hour_that_comes_twice(memory):
    clocks = ["12:05 AM", "1:50 AM", "1:10 AM", "12:05 PM"]
    chat = "".join(f"10/26/25, {clock} - Ines: {clock}\n" for clock in clocks)
    run(memory, chat, timezone="Europe/London")
    found = [one.occurred_at.isoformat()[11:] for one in stored(memory)]
    assert found == ["00:05:00+01:00", "01:50:00+01:00", "01:10:00+00:00", "12:05:00+00:00"]


def test_an_order_of_day_and_month_is_asked_unless_the_chat_shows_it(memory):
    chat = "3/4/25, 09:15 - Ines: Early\n"
    asked = run(memory, chat)
    assert (asked.status, asked.preview.date_question.written) == ("ready", "3/4/25")
    run(memory, chat + "3/14/25, 09:15 - Ines: Late\n")
    assert [f"{one.occurred_at:%m-%d}" for one in stored(memory)] == ["03-04", "03-14"]


def test_android_keeps_what_people_wrote_and_nothing_else(memory):
    said = [
        "Messages and calls are end-to-end encrypted. Tap to learn more.",
        'Ines changed the group name from "Trip: May" to "Trip"',
        "Ines: Bring:\n\n- tea\n[14/03/25, 08:00:00] Lena: pasted",
        "Kofi: <Media omitted>",
        "Kofi: <Без медиафайлов>",
        "Kofi: IMG-20250314-WA0001.jpg (file attached)\nOur hive",
        "Kofi: This message was deleted",
        "\u202a+44 7700 900123\u202c: At 7, @\u2068Ines\u2069 <This message was edited>",
        'Kofi "K": see plan.pdf (final version)',
        "Ines: POLL:\nWhen?\nOPTION: May (2 votes)",
        "Ines: <sigh>",
        "Ines: <sigh>",
    ]
    found = run(memory, "".join(f"14/03/25, 09:15 - {one}\n" for one in said))
    assert found.reasons == {base.NOTICE: 2, base.MEDIA: 2, base.DELETED: 1}
    assert turns(memory) == [
        ("Ines", "Bring:\n\n- tea\n[14/03/25, 08:00:00] Lena: pasted"),
        ("Kofi", "Our hive"),
        ("+44 7700 900123", "At 7, @Ines"),
        ('Kofi "K"', "see plan.pdf (final version)"),
        ("Ines", "POLL:\nWhen?\nOPTION: May"),
        ("Ines", "<sigh>"),
        ("Ines", "<sigh>"),
    ]


def test_an_ios_zip_is_named_for_its_chat_and_its_media_is_not_read(memory):
    chat = """[14.03.25, 09:15:01] Bienen: ^Nachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.
^[14.03.25, 09:15:02] Ines: ^Bild weggelassen
^[14.03.25, 09:15:03] Ines: Die Königin ^Bild weggelassen
^[14.03.25, 09:15:04] Ines: ^<Anhang: 00000012-PHOTO-2025-03-14-09-15-04.jpg>
^[14.03.25, 09:15:05] Ines: plan.pdf • ^3 Seiten ^Dokument weggelassen
[14.03.25, 09:15:06] ~\u202fKofi: Um 7 ^<Diese Nachricht wurde bearbeitet.>
[14.03.25, 09:15:07] Ines: ^Standort: https://maps.example/?q=1,2
[14.03.25, 09:15:08] Ines: ^Sprachanruf, ^2 Min.
""".replace("^", "\u200e")
    members = {"_chat.txt": chat, "00000012-PHOTO.jpg": b"\xff\xd8", "00000013-a.csv": "text\nNo\n"}
    run(memory, zipped(members), name="WhatsApp Chat - Bienen (2).zip")
    assert turns(memory, session_id="whatsapp-Bienen") == [
        ("Ines", "Die Königin"),
        ("Ines", "plan.pdf • 3 Seiten"),
        ("Kofi", "Um 7"),
        ("Ines", "Standort: https://maps.example/?q=1,2"),
    ]
    assert len(texts(memory)) == 4


def test_a_later_export_doubles_nothing_whatever_its_name_start_phone_or_zone(memory):
    first = "14/03/25, 09:15 - Ines: One\n14/03/25, 09:16 - Kofi: ok\n14/03/25, 09:16 - Kofi: ok\n"
    run(memory, first, name="WhatsApp Chat with Kofi.txt")
    later = [
        f"[3/14/25, 9:16:{n}0 AM] Kofi: {text}\n" for n, text in enumerate(["ok", "ok", "Two"])
    ]
    assert counts(run(memory, "".join(later), name="_chat.txt", timezone="Asia/Tokyo")) == (1, 2, 0)


@pytest.mark.parametrize(
    "text",
    [
        "[2025-03-14 09:15:00] local.ERROR: No route\n",
        "2025-03-14 09:15 - INFO: Started\n",
        "[2025-03-14 09:15:00] worker: Started\n",
        "[14/03/25, 09:15] User: Hi\n[14/03/25, 09:16] Assistant: Hello\n",
        "14/03/25, 09:15 - dentist\n",
        "My notes\n14/03/25, 09:15 - Ines: quoted\n",
    ],
)
def test_logs_and_notes_are_not_taken_for_a_chat(memory, text):
    assert (run(memory, text).status, texts(memory)) == ("failed", [])


def test_the_same_words_sent_to_several_chats_in_one_minute_are_in_each(memory):
    sent = "14/03/25, 09:15 - Ines: We moved\n14/03/25, 09:15 - Ines: Come by\n"
    chats = {name: f"{sent}14/03/25, 09:20 - {name}: Yes\n" for name in ("Kofi", "Lena")}
    for name, chat in (chats | {"Omar": sent}).items():
        run(memory, chat, name=f"WhatsApp Chat with {name}.txt")
        assert texts(memory, session_id=f"whatsapp-{name}")[:2] == ["We moved", "Come by"]
    assert counts(run(memory, chats["Lena"], name="WhatsApp Chat with Lena B.txt")) == (0, 3, 0)
