import pytest

from tests.support.chats import ANSWER, ANTHROPIC, ASKED, CHAT_COMPLETIONS, FOUND, RESPONSES

from .histories import run, stored


@pytest.mark.parametrize("chat", [CHAT_COMPLETIONS, RESPONSES, ANTHROPIC])
def test_a_list_is_read_as_a_session_sync_reads_it(memory, chat):
    for _ in range(2):
        run(memory, {"messages": chat})

    said = [(turn.role, turn.text) for turn in stored(memory) if turn.role != "system"]
    assert said == [("user", ASKED), ("tool", FOUND), ("assistant", ANSWER)]
