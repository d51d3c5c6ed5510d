"""The stress scenarios' checks can fail."""

import httpx
import pytest

from benchmarks.stress import load, overload, oversize
from benchmarks.stress.ledger import Account
from benchmarks.stress.probes import Limit
from benchmarks.stress.promises import Promise


@pytest.fixture
def ana():
    account = Account(project=1, user=2)
    account.held["id"] = account.mark("A kayak.")
    return account


def stored(account, **changes):
    record = {"text": account.held["id"], "user_id": account.user_id}
    return {"id": record | changes}


def test_a_dropped_altered_or_misfiled_write_is_a_loss(ana):
    assert not list(ana.losses(stored(ana)))
    for records in {}, stored(ana, text="A canoe."), stored(ana, user_id="user-3"):
        assert len(list(ana.losses(records))) == 1


def test_an_unanswered_write_may_be_there_or_not_but_not_in_part(ana):
    ana.unanswered.append(["One", "Two"])
    one, two = ({text: {"text": text}} for text in ana.unanswered[0])
    found = [len(list(ana.losses(stored(ana) | more))) for more in ({}, one, one | two)]
    assert found == [0, 1, 0]


def test_text_of_another_user_or_project_or_erased_text_is_a_stray(ana):
    assert not ana.strays(ana.held["id"])
    for other in Account(1, 22), Account(11, 2):
        assert ana.strays(other.mark("A kayak."))
    ana.note_erased(ana.held.values())
    assert ana.strays(ana.held["id"])


def test_steady_growth_is_not_level():
    assert load.level("Memory", [100, 200, 300, 305, 300], "MB").kept
    assert not load.level("Memory", [200, 225, 250, 275, 300], "MB").kept


def test_a_bare_refusal_a_long_wait_and_a_stray_write_each_break_a_promise():
    def kept(refusal, records=overload.RECORDS):
        replies = [overload.Reply(201, "", 1), overload.Reply(*refusal)]
        return [promise.kept for promise in overload.verdicts(replies, records)]

    assert kept((503, "1", 1)) == [True, True, True]
    assert kept((503, "", 1)) == kept((500, "1", 1)) == [False, True, True]
    assert kept((503, "1", 60)) == [True, False, True]
    assert kept((503, "1", 1), 2 * overload.RECORDS) == [True, True, False]


def test_a_refusal_must_name_its_limit():
    limit = Limit("tags", 100, 1000, send=None)
    replies = [(400, "at most 100 items"), (400, "is required"), (500, "100")]
    found = [oversize.is_refusal(limit, httpx.Response(code, text=text)) for code, text in replies]
    assert found == [True, False, False]


def test_checking_nothing_keeps_no_promise():
    assert not Promise.none("No loss", [], 0, "records").kept
