import pytest

from tests.client.proxy import DROP, refusal


def test_remember_recall_and_forget(quoth, proxy, user):
    proxy.script = [DROP]
    stored = quoth("remember", "The cat is Miso.", "--user-id", user, "--kind=message", "--json")
    assert f"{stored['id']}\n  The cat is Miso.\n" in quoth("recall", "cat", "--user-id", user)
    found = quoth("recall", "cat", "--user-id", user, "--json")
    assert len(found["hits"]) == 1
    assert quoth("recall", "cat", "--user-id", user, "--context") == f"{found['context']}\n"
    assert quoth("forget", stored["id"]) == "Erased 1 record.\n"
    assert quoth("forget", stored["id"], status=3) == "Erased 0 records.\n"


def test_recall_takes_a_chat_or_a_paste_from_standard_input(quoth, user):
    quoth("remember", "The cat is Miso.", "--user-id", user)
    chat = '{"model": "any", "messages": [{"role": "user", "content": "Who is my cat?"}]}'
    paste = "Dues were raised again. " * 1000 + "Who is my cat?"
    assert "Miso" in quoth("recall", "--messages", "-", "--user-id", user, input=chat)
    assert "Miso" in quoth("recall", "-", "--user-id", user, input=paste)
    assert "not JSON" in quoth("recall", "--messages", "-", input="[", status=2)
    quoth("recall", status=2)


def test_an_earlier_statement_is_marked(quoth, user):
    for year, drink in (2024, "coffee"), (2025, "rooibos"):
        when = f"--occurred-at={year}-01-01T09:00"
        quoth(
            "remember", f"My favourite drink is {drink}.", "--user-id", user, when, "--kind=message"
        )
    excerpts = quoth("recall", "favourite drink", "--user-id", user).split("\n\n")
    marked = {("coffee" in excerpt, "(earlier)" in excerpt) for excerpt in excerpts}
    assert marked == {(True, True), (False, False)}


def test_standard_input_is_remembered_once(quoth, user):
    first, again = (quoth("remember", "-", "--user-id", user, input="Olá\n") for _ in range(2))
    assert again == first.replace("Remembered", "Already remembered")
    assert "not UTF-8" in quoth("remember", "-", input=b"\xff", status=1)


def test_stored_text_cannot_steer_the_terminal(quoth, user):
    quoth("remember", "The title \x1b]0;changed\x07 here", "--user-id", user)
    assert "title \ufffd]0;changed\ufffd here" in quoth("recall", "title", "--user-id", user)


def test_an_empty_recall_says_why(quoth, user):
    assert "Check --user-id" in quoth("recall", "cat", "--user-id", user)
    quoth("remember", "Trains are fast.", "--user-id", user)
    said = quoth("recall", "cat", "--user-id", user, "--check", status=3)
    assert said == "Nothing relevant in 1 record.\n"


def test_a_user_is_not_erased_unasked(quoth, user):
    quoth("remember", "Trains are fast.", "--user-id", user)
    quoth("forget", status=2)
    quoth("forget", "--user-id", user, status=2)
    assert "--session-id" in quoth("forget", "--user-id", user, "--session-id", "", "-y", status=1)
    assert quoth("forget", "--user-id", user, "--dry-run") == "Would erase 1 record.\n"
    assert quoth("forget", "--user-id", user, "--yes", "--json")["erased"] == 1


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("remember Bees --kind=bee", "--kind: must be 'message'"),
        ("remember Bees --tag=hive --tag=", "--tag: must not be empty"),
        ("remember Bees --occurred-at=noon", "--occurred-at: must be an ISO 8601 time"),
        ("remember -", "TEXT: must not be empty"),
        ("recall bees --scope=", "--scope: must not be empty"),
        ("recall bees --all-users --user-id=ana", "--all-users: cannot be combined with --user-id"),
        ("forget bees", "IDS: must be a record id"),
        ("stats --period=spring", "--period: must be a month"),
        ("export - --user-id=", "--user-id: must not be empty"),
    ],
)
def test_a_refusal_names_what_was_typed(quoth, typed, said):
    assert quoth(*typed.split(), status=1).startswith(f"quoth: {said}")


def test_status_tells_well_from_unwell_and_down(quoth, proxy):
    assert "0 failed" in quoth("status")
    proxy.script = [lambda state: state | {"jobs": {"pending": 0, "failed": 2}}, DROP]
    assert quoth("status", "--json", status=3)["url"] == proxy.url
    assert "Cannot reach Quoth" in quoth("status", status=1)
    proxy.script = [refusal(503, "storage")]
    assert quoth("status", status=1) == "quoth: storage\n"


def test_stats_show_what_the_key_may_see(quoth, server, key, user):
    quoth("remember", "Trains are fast.", "--user-id", user, "--session-id", "s")
    assert quoth("stats", "--json")["usage"]["total"]["records"] > 0
    assert "Records written" in quoth("stats")
    with server.client(key) as admin:
        bound = admin.post("keys", json={"name": "Bound", "user_id": user}).json()["key"]
    own = {"records": 1, "users": 1, "sessions": 1, "usage": None}
    assert quoth("stats", "--json", key=bound) == own
