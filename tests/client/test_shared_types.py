"""The client and the library give the same results and raise the same errors."""

import dataclasses
import inspect
import pickle
import typing

import pytest
from pydantic import SkipValidation

import quoth
from quoth.agents import context, outbox
from quoth.client import Client, results
from quoth.client.calls import Call
from quoth.client.plans import Plan, verb
from quoth.client.verbs import Verbs
from quoth.types import errors, limits

VERBS = {name: member.plan for name, member in vars(Verbs).items() if isinstance(member, verb)}


def positional(function):
    parameters = inspect.signature(function).parameters.values()
    return [(one.name, one.kind) for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]


def closed_choices(kind):
    if dataclasses.is_dataclass(kind):
        inner = typing.get_type_hints(kind, include_extras=True).values()
    elif typing.get_origin(kind) is typing.Annotated:
        inner = () if SkipValidation in kind.__metadata__ else [kind.__origin__]
    elif typing.get_origin(kind) is typing.Literal:
        return [kind]
    else:
        inner = typing.get_args(kind)
    return [found for one in inner for found in closed_choices(one)]


@pytest.mark.parametrize("name", VERBS)
def test_a_verb_is_the_librarys_and_takes_any_status(name):
    embedded = getattr(quoth.Memory, name)
    (result,) = typing.get_args(typing.get_type_hints(VERBS[name])["return"])
    assert positional(getattr(Client, name)) == positional(embedded)
    assert result is typing.get_type_hints(embedded)["return"] is getattr(results, result.__name__)
    assert closed_choices(result) == []


def test_a_later_servers_fields_and_statuses_are_taken(server, key, user):
    with Client(server.url, key) as client:
        stored = client.remember("Tea.", user_id=user, provenance={"tool": "kettle"})
        reply = client.request("GET", f"records/{stored.id}")
    reply |= {"status": "pinned", "mood": "calm"}
    reply["provenance"]["region"] = "eu"
    record = Plan(Call.get("records"), quoth.Record).read(reply)
    assert (record.status, record.provenance) == ("pinned", quoth.Provenance(tool="kettle"))


def test_the_packages_errors_catch_the_clients(memory):
    with pytest.raises(quoth.NotFound) as raised:
        memory.get("00000000-0000-4000-8000-000000000000")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(copy, quoth.ApiError)
    assert (copy.status, copy.code, str(copy)) == (404, "not_found", raised.value.message)


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (507, "disk_full", quoth.DiskFull),
        (503, "new", quoth.ServerError),
        (409, "new", quoth.Conflict),
        (413, "too_large", quoth.InvalidInput),
        (429, "quota_exceeded", quoth.QuotaExceeded),
    ],
)
def test_a_reply_finds_its_error(status, code, kind):
    assert errors.class_of(status, code) is kind


def test_what_the_hooks_send_is_within_the_engines_limits():
    assert outbox.BATCH_TURNS <= limits.RECORDS_PER_WRITE
    assert context.MOST_CITATIONS <= limits.EXCLUSIONS
    assert 4 * context.LONGEST_PROMPT < limits.TEXT_BYTES
