"""Open WebUI and Gemini, the order of ChatGPT's turns, and Claude.ai's memory files."""

import pytest

from memory.importers.readers.gemini import NO_PROMPT
from tests.importers.histories import AT, chatgpt, counts, node, run, stored, texts, zipped


def test_a_reply_stamped_before_its_prompt_comes_after_it_everywhere(memory):
    context = {"content_type": "user_editable_context"}
    chat = chatgpt(
        current="d",
        d=node("c", "assistant", "In the glovebox.", 20.02),
        c=node("b", "user", "And where is the ticket?", 20.1),
        b=node("a", "assistant", "On level three.", 0.02),
        a=node("hidden", "user", "Where did I park?", 0.1),
        hidden=node("root", "user", "", 9999, content=context),
    )
    run(memory, [chat | {"update_time": AT.timestamp() + 9999}])
    said = ["Where did I park?", "On level three.", "And where is the ticket?", "In the glovebox."]
    assert texts(memory) == texts(memory, session_id="c1") == said
    assert [(one.occurred_at - AT).seconds for one in stored(memory)] == [0, 0, 20, 20]
    context = memory.recall("park level ticket glovebox").context
    assert sorted(said, key=context.index) == said


def test_claudes_memory_files_are_notes_that_a_later_export_revises(memory):
    def export(content):
        file = {"path": "/bees.md", "content": content, "updated_at": AT.isoformat()}
        return zipped({"memories-000.json": {"account_uuid": "a", "memory_files": [file]}})

    assert counts(run(memory, export("Keeps bees."))) == (1, 0, 0)
    assert run(memory, export("Keeps wasps.")).updated == 1
    found = [(r.kind, r.text, r.occurred_at, r.metadata) for r in stored(memory)]
    assert found == [("note", "Keeps wasps.", AT, {"title": "/bees.md"})]


def webui(own="c1", user="u1", current="b", **replies):
    messages = {"q": {"parentId": None, "role": "user", "content": "Ask"}}
    messages |= {key: {"parentId": "q", "role": "assistant"} | one for key, one in replies.items()}
    chat = {"history": {"currentId": current, "messages": dict(reversed(messages.items()))}}
    return {"id": own, "user_id": user, "chat": chat, "created_at": AT.timestamp()}


def test_open_webui_follows_the_current_branch_and_drops_the_models_workings(memory):
    output = [{"type": "reasoning", "content": [{"text": "Hm"}]}]
    output += [{"type": "message", "content": [{"type": "output_text", "text": "Second"}]}]
    replies = {
        "a": {"content": '<details type="reasoning" done="true">\n> Hm\n</details>\nFirst'},
        "b": {"content": "", "output": output, "model": "tiny"},
        "c": {"content": "<think>Stopped"},
    }
    assert counts(run(memory, [webui(**replies)])) == (3, 0, 1)
    found = [(r.role, r.text, r.occurred_at, r.user_id) for r in stored(memory)]
    assert found == [("user", "Ask", AT, None), ("assistant", "Second", AT, None)]
    assert counts(run(memory, [webui(current="a", **replies)])) == (0, 3, 1)
    assert texts(memory) == ["Ask", "First"]


def test_the_accounts_of_an_open_webui_instance_stay_apart(memory):
    run(memory, [webui("c1", "u1", b={"content": "One"}), webui("c2", "u2", b={"content": "Two"})])
    assert texts(memory, user_id="u2") == ["Ask", "Two"]


def activity(title, minute, html=None, product="Gemini Apps", **more):
    reply = {"safeHtmlItem": [{"html": html}]} if html else {}
    when = {"time": f"2024-03-14T09:{minute}:00.000Z"}
    return {"header": product, "title": title, "products": [product]} | when | reply | more


def test_gemini_is_read_oldest_first_with_its_replies_as_text(memory):
    html = "<p>Use <b>citric</b> acid &amp; a_b.</p><ul><li>Boil</li></ul>"
    html += "<pre>if a &lt; b:\n  go</pre>"
    log = [
        activity("Gave feedback: Good response", 33),
        activity("Prompted Thanks", 32),
        activity("Prompted Kettle: how?", 30, html + "<script>x()</script>"),
    ]
    takeout = {
        "Takeout/My Activity/Gemini Apps/MyActivity.json": log,
        "Takeout/My Activity/Search/MyActivity.json": [
            activity("Searched for Gemini", 31, product="Search")
        ],
    }
    assert run(memory, zipped(takeout)).reasons[NO_PROMPT] == 1
    reply = "Use citric acid & a_b.\n\n- Boil\n\n```\nif a < b:\n  go\n```"
    found = [(one.role, one.text) for one in stored(memory)]
    assert found == [("user", "Kettle: how?"), ("assistant", reply), ("user", "Thanks")]
    link = {"details": [{"url": "https://gemini.google.com/app/abc123"}]}
    later = [one | link for one in (activity("Prompted More", 40), *log)]
    assert counts(run(memory, later)) == (1, 3, 1)
    assert texts(memory, session_id="gemini-abc123") == ["More"]


@pytest.mark.parametrize(
    "wording",
    [
        "Eingegebener Prompt: {}",
        "送信したメッセージ: {}",
        "{} 항목을 검색함",
        "Demande\xa0: {}",
        "Hai chiesto {}",
        "{}",
    ],
)
def test_geminis_wording_round_a_prompt_is_dropped_in_any_language(memory, wording):
    prompts = ["One: a", "Two b", "Three c", "Four d", "Five e"]
    log = [
        activity(wording.format(one), 30 + n, "<p>Ok</p>", "Gemini-Apps")
        for n, one in enumerate(prompts)
    ]
    run(memory, [activity("Other activity", 50, product="Gemini-Apps"), *reversed(log)])
    assert texts(memory, role="user") == prompts
