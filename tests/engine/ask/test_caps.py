import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from quoth import QuotaExceeded
from quoth.engine.compiler import reservations
from tests.support.providers import completion, error

UNKNOWN = {"answer": None}


def ask(memory):
    try:
        return memory.ask("Where have I moved?", user_id="ana")
    except QuotaExceeded as refusal:
        return refusal


@pytest.mark.parametrize(
    ("definition", "cap"),
    [
        ({}, {"token_cap": 3000}),
        ({"input_price": 1000, "output_price": 1000}, {"spending_cap_usd": 3.0}),
    ],
)
def test_asks_at_once_stay_under_the_cap(asked, provider, definition, cap):
    provider.define(output_tokens=300, **definition)
    asked.configure(**cap)

    def slowly(shown):
        threading.Event().wait(0.05)
        return completion(UNKNOWN, prompt_tokens=500, completion_tokens=250)

    provider.default = slowly
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(ask, [asked] * 8))
    refused = [one for one in outcomes if isinstance(one, QuotaExceeded)]
    assert (len(refused), asked.ledger().total.tokens) == (5, 2250)
    assert all("cap of" in str(one) and one.recall.hits for one in refused)


def test_a_cost_that_only_the_provider_knows_is_learnt_before_calls_overlap(asked, provider):
    provider.define(provider="openrouter")
    asked.configure(spending_cap_usd=1.0)
    provider.default = completion(UNKNOWN, cost=0.4)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(ask, [asked] * 6))
    assert asked.ledger().total.cost_usd == pytest.approx(0.8)


def test_the_last_of_a_cap_shortens_the_reply(asked, provider):
    asked.configure(token_cap=2000)
    provider.default = UNKNOWN
    assert ask(asked).calls == 1
    assert reservations.SHORTEST_REPLY <= provider.bodies[0]["max_tokens"] < 1500


def test_a_failed_call_gives_its_reservation_back(asked, provider):
    asked.configure(token_cap=2000)
    provider.will_answer(error(500), UNKNOWN)
    with pytest.raises(Exception, match="down"):
        ask(asked)
    assert ask(asked).calls == 1
