import threading

import pytest

from memory.services import facts, records, settings
from memory.services.projects.files import memory_for
from tests.dashboard.visiting import error_beside, text_of
from tests.support.providers import KEY, NAME, echo, error, provider  # noqa: F401

ON = {"mode": "intelligence", "compiler": NAME, "capture": "sessions"}
OFF = ON | {"mode": "private"}


@pytest.fixture
def me(visit, admin, provider):  # noqa: F811
    provider.default = echo
    visitor = visit(admin)
    visitor.provider = provider
    return visitor


@pytest.fixture
def compiled(me, remember, operator):
    """One fact, made in Intelligence mode."""
    me.post("settings_mode", **ON)
    remember("I keep bees.")
    with memory_for(operator, "admin") as memory:
        memory.compile()


def test_a_server_with_no_compiler_says_who_defines_them(visit, admin):
    assert "QUOTH_COMPILERS" in text_of(visit(admin).get("settings_mode"))


def test_bad_input_is_shown_beside_its_field_and_saves_nothing(me, operator):
    assert "needs a compiler" in error_beside(
        me.post("settings_mode", **ON | {"compiler": ""}), "compiler"
    )
    for cap in ("-1", "nan", "lots"):
        reply = me.post("automation_budgets", spending_cap_usd=cap, tuning_limit=1000)
        assert error_beside(reply, "spending_cap_usd")
    assert settings.get(operator).mode == "private"


def test_a_connection_is_tested_before_it_is_saved(me):
    assert "Connected." in text_of(me.post("try_compiler", compiler=NAME))
    me.provider.will_answer(error(401))
    failed = me.post("try_compiler", compiler=NAME).text
    assert ("refused the key" in failed, KEY in failed) == (True, False)
    assert "Choose a compiler" in text_of(me.post("try_compiler", compiler=""))
    assert me.provider.url not in me.get("settings_mode").text


def test_earlier_records_wait_for_a_backfill(me, remember):
    remember("I keep bees.")
    me.post("settings_mode", **ON)
    assert "1 record not compiled" in text_of(me.get("automation"))
    me.post("backfill", confirm="1")
    words = text_of(me.get("automation"))
    assert ("Queued" in words and "1 record queued" in words, "not compiled" in words) == (
        True,
        False,
    )


@pytest.mark.parametrize(("choice", "left"), [("keep", 1), ("purge", 0)])
def test_leaving_asks_first_and_spares_raw_records(me, compiled, operator, choice, left):
    assert "Compilers have made 1 fact" in text_of(me.post("settings_mode", **OFF))
    assert settings.get(operator).mode == "intelligence"
    me.post("settings_mode", **OFF, derived=choice)
    assert settings.get(operator).mode == "private"
    assert len(facts.search(operator, {}).results) == left
    me.post("purge_compiled", reason="Tidy")
    assert (facts.search(operator, {}).results, records.search(operator, {}).count) == ([], 1)


def test_an_unknown_cost_is_not_shown_as_zero_and_a_cap_says_when_it_holds(me, compiled):
    for page in ("automation", "usage"):
        words = text_of(me.get(page))
        assert ("unknown" in words, "$0" in words) == (True, False)
    me.post("automation_budgets", spending_cap_usd=5, tuning_limit=1000)
    assert "misses calls of unknown cost" in text_of(me.get("automation"))
    me.post("automation_budgets", token_cap=100, tuning_limit=1000)
    assert "cap of 100 tokens has been reached" in text_of(me.get("automation"))


def test_a_compiler_that_never_answers_degrades_health_until_it_does(
    me, remember, operator, api_with
):
    def compile_now():
        with memory_for(operator, "admin") as memory:
            memory.compile()
        return api.get("status").json()["health"]

    api, answers = api_with("read"), threading.Event()
    me.provider.define(timeout=0.05)
    me.provider.will_answer(lambda shown: answers.wait() and echo(shown))
    me.post("settings_mode", **ON)
    remember("I keep bees.")
    assert compile_now() == "degraded"
    assert "No answer came in 0.05 seconds." in text_of(me.get("attention"))
    answers.set()
    me.provider.define(timeout=60)
    assert compile_now() == "ok"
