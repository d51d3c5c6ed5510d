"""Invented exports of chat apps. In each of `EXPORTS`, Ines says SAID at AT and Kofi replies."""

import json

from tests.importers.histories import AT, REPLY, SAID, stored

NOON = int(AT.timestamp())


def turns(memory, **listing):
    return [(one.speaker, one.text) for one in stored(memory, kind="message", **listing)]


def own_words(memory):
    return [one.text for one in stored(memory, kind="message") if "third_party" not in one.metadata]


def slack(user, text, second=0, **more):
    return {"type": "message", "user": user, "text": text, "ts": stamp(second)} | more


def stamp(second):
    return f"{NOON + second}.000000"


def telegram(number, name, sender, text, **more):
    when = {"date_unixtime": str(NOON + 60 * (number - 1))}
    said = {"id": number, "type": "message", "from": name, "from_id": f"user{sender}", "text": text}
    return said | when | more


def telegram_chat(*messages, name="Kofi", kind="personal_chat", own=2):
    return {"name": name, "type": kind, "id": own, "messages": list(messages)}


def garbled(text):
    return text.encode().decode("latin-1")


def messenger(name, text, second=0, **more):
    said = {"sender_name": garbled(name), "timestamp_ms": 1000 * (NOON + second)}
    return said | {"content": garbled(text)} | more


def messenger_chat(*messages, title="Kofi", people=("Kofi", "Ines"), path="inbox/kofi_42"):
    head = {"participants": [{"name": garbled(name)} for name in people]}
    return head | {"messages": list(messages), "title": garbled(title), "thread_path": path}


EXPORTS = {
    "Slack export": [
        slack("U1", SAID, user_profile={"real_name": "Ines"}),
        slack("U2", REPLY, 60, user_profile={"real_name": "Kofi"}),
    ],
    "Telegram export": telegram_chat(telegram(1, "Ines", 1, SAID), telegram(2, "Kofi", 2, REPLY)),
    "Messenger export": messenger_chat(messenger("Kofi", REPLY, 60), messenger("Ines", SAID)),
}
EXPORTS = {name: json.dumps(value, indent=1) for name, value in EXPORTS.items()}
EXPORTS["WhatsApp chat"] = f"14/03/24, 09:30 - Ines: {SAID}\n14/03/24, 09:31 - Kofi: {REPLY}\n"
