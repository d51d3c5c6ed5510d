"""Tallies and indexes must list just what a look at every record does."""

from itertools import product

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.records import reads
from tests.engine.erasure.test_at_scale import counting_steps

STATUSES = ("active", "all", "revoked", "expired")
FILTERS = [
    {},
    *({"scope": scope} for scope in ("default", "diary", "absent")),
    *({"tag": tag} for tag in ("old", 'né"w', "ol")),
    *({"kind": kind} for kind in ("message", "note", "fact")),
    {"agent_id": "coach"},
    {"workspace": "home"},
    {"agent_id": "coach", "scope": "diary"},
]


def fits(record, status, wanted):
    return (
        status in ("all", record.status)
        and (record.kind != "fact" or "kind" in wanted)
        and all(
            value in record.tags if name == "tag" else getattr(record, name) == value
            for name, value in wanted.items()
        )
    )


@pytest.mark.parametrize("few", [0, 1000])
def test_each_filter_counts_and_lists_what_fits_it(memory, monkeypatch, few):
    monkeypatch.setattr(reads, "_FEW", few)
    places = [{}, {"agent_id": "coach", "scope": "diary"}, {"workspace": "home"}]
    ids = []
    for place, fate in product(places, ("kept", "retagged", "revoked", "expired")):
        said = memory.remember(f"It was {fate}.", tags=["old"], **place).id
        link = {"links": [{"type": "derived_from", "record_id": said}], **place}
        ids += [said, *(memory.remember(fate, kind=k, **link).id for k in ("note", "fact"))]
        if fate == "retagged":
            memory.edit(said, tags=['né"w'])
        elif fate == "revoked":
            memory.revoke(said, reason="Wrong")
        elif fate == "expired":
            memory.edit(said, expires_at="2020-01-01T00:00:00Z")
    memory.forget(memory.remember("Gone.", tags=["old"], agent_id="coach").id)
    records = [memory.get(id) for id in ids]
    assert {record.status for record in records} == set(STATUSES) - {"all"}

    for status, wanted in product(STATUSES, FILTERS):
        expected = {record.id for record in records if fits(record, status, wanted)}
        page = memory.records(status=status, **wanted)
        assert ({one.id for one in page.results}, page.count) == (expected, len(expected)), wanted


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("records", {"agent_id": "coach"}),
        ("records", {"workspace": "home"}),
        ("records", {"q": "tea"}),
        ("facts", {}),
    ],
)
@pytest.mark.parametrize("bound", [False, True])
def test_one_users_list_reads_nothing_of_other_users(memory, verb, options, bound):
    def add(users):
        alike = {"text": "Tea", "agent_id": "coach", "workspace": "home"}
        for kind in ("message", "fact"):
            memory.remember_many({"user_id": user, "kind": kind, **alike} for user in users)

    def steps():
        asker = memory.acting_as(Actor(user_id="ana")) if bound else memory
        with counting_steps(memory) as counted:
            page = getattr(asker, verb)(**({} if bound else {"user_id": "ana"}), **options)
        assert len(page.results) == 1
        return sum(counted)

    add(["ana"])
    alone = steps()
    add([f"user {number}" for number in range(300)])
    assert steps() < alone + 50  # A pass over the others would take 400 more.
