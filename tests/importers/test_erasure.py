import pytest

from quoth.engine.db.access import Actor
from tests.importers.test_jobs import run


@pytest.mark.parametrize(("holder", "status"), [("bo", "ready"), ("ana", "failed")])
def test_a_bound_key_ends_only_an_import_that_holds_its_users_session(memory, holder, status):
    content = f"user_id,session,text\n{holder},s1,Hello\n"
    read, unread = run(memory, content, start=False), memory.begin_import([content.encode()])
    ana = memory.acting_as(Actor(user_id="ana"))
    ana.forget(ana.remember("Hello", session_id="s1").id)
    assert [memory.get_import(one.id).status for one in (read, unread)] == [status, "reading"]
