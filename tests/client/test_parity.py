"""The client cannot import the engine, so these hold its copy of the names to the original."""

import dataclasses
import inspect
import typing

import pytest
from pydantic import BaseModel

from quoth.agents import outbox, recalling
from quoth.client import AsyncClient, Client
from quoth.client.plans import paged, verb
from quoth.client.verbs import FULL_PAGES, Verbs
from quoth.engine.memory import Memory
from quoth.types import facts, limits, records, runs, selections, settings
from quoth.types.erasure import Forgetting
from quoth.types.recall import BriefQuery, Question
from quoth.types.records import HistoryQuery

VERBS = [name for name, member in vars(Verbs).items() if isinstance(member, verb)]
ITERATORS = [name for name, member in vars(Verbs).items() if isinstance(member, paged)]
INPUTS = {
    "remember": records.NewRecord,
    "remember_many": records.Write,
    "sync_session": records.SessionWindow,
    "recall": Question,
    "rate_run": runs.Feedback,
    "records": records.Listing,
    "entities": records.EntityQuery,
    "facts": facts.FactQuery,
    "resume": BriefQuery,
    "profile": facts.ProfileQuery,
    "history": HistoryQuery,
    "edit": records.Edit,
    "roll_back": selections.Rollback,
    "revoke": selections.Justified,
    "restore": selections.Justified,
    "abandon": selections.Rehearsable,
    "revoke_many": selections.Selector,
    "restore_many": selections.Selector,
    "move": selections.Move,
    "forget": Forgetting,
    "erase": selections.Selector,
    "user_settings": settings.OneUser,
    "configure_user": settings.UserChange,
}


def positional(function):
    parameters = inspect.signature(function).parameters.values()
    return [(one.name, one.kind) for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]


def shape(kind):
    """A type's field names, and theirs in turn. A choice of strings is a string."""
    if dataclasses.is_dataclass(kind):
        return {name: shape(inner) for name, inner in typing.get_type_hints(kind).items()}
    if inspect.isclass(kind) and issubclass(kind, BaseModel):
        return {name: shape(field.annotation) for name, field in kind.model_fields.items()}
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Annotated:
        return shape(inner[0])
    return str if origin is typing.Literal else [shape(one) for one in inner] or kind


def choices(kind):
    """The strings that a type allows, if it names them."""
    inner = typing.get_args(kind)
    if typing.get_origin(kind) is typing.Literal:
        return set(inner)
    return set().union(*map(choices, inner))


@pytest.mark.parametrize("name", VERBS)
def test_a_verb_is_called_alike_and_returns_the_same_fields(name):
    ours, embedded = vars(Verbs)[name].plan, getattr(Memory, name)
    assert positional(getattr(Client, name)) == positional(embedded)
    (result,) = typing.get_args(typing.get_type_hints(ours)["return"])
    assert shape(result) == shape(typing.get_type_hints(embedded)["return"])
    assert inspect.iscoroutinefunction(getattr(AsyncClient, name))


@pytest.mark.parametrize("name", VERBS)
def test_a_verb_has_the_same_options(name):
    plan = vars(Verbs)[name].plan
    *_, last = inspect.signature(plan).parameters.values()
    if last.kind != last.VAR_KEYWORD:
        assert name not in INPUTS
        return
    (typed,) = typing.get_args(last.annotation)
    fields = INPUTS[name].model_fields
    named = set(fields) - {one for one, _ in positional(plan)}
    only_over_http = {"idempotency_key"} | ({"wait"} if name == "remember" else set())
    assert set(typed.__annotations__) - only_over_http == named
    assert typed.__required_keys__ == {one for one in named if fields[one].is_required()}
    for one in named:
        assert choices(typed.__annotations__[one]) == choices(fields[one].annotation), one


@pytest.mark.parametrize("name", ITERATORS)
def test_an_iterator_takes_the_options_and_yields_the_items_of_its_page(name):
    each, page = (
        typing.get_type_hints(vars(Verbs)[one].plan) for one in (name, name.removeprefix("iter_"))
    )
    (item,), (listing,) = (typing.get_args(hints.pop("return")) for hints in (each, page))
    assert each == page
    assert typing.get_type_hints(listing)["results"] == list[item]


def test_what_the_client_and_the_hooks_send_is_within_the_engines_limits():
    assert FULL_PAGES["limit"] <= limits.RESULTS
    assert outbox.BATCH_TURNS <= limits.RECORDS_PER_WRITE
    assert recalling.MOST_CITATIONS <= limits.EXCLUSIONS
    assert recalling.LONGEST_QUERY < limits.QUERY_LENGTH
