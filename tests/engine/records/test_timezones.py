"""Dates follow a turn's offset, else its user's zone, else the project's."""

from datetime import UTC, datetime, timedelta

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.text.periods import write_day
from quoth.types.errors import Forbidden, InvalidInput
from tests.engine.erasure.test_erasure import on_disk
from tests.engine.sources.test_sources import sync

# They are 26 hours apart, so at any time they disagree on the day, and one disagrees with UTC.
AHEAD, BEHIND = "Pacific/Kiritimati", "Etc/GMT+12"
OFFSETS = {AHEAD: timedelta(hours=14), BEHIND: timedelta(hours=-12)}


def day_of(memory, stored, zone):
    return (memory.get(stored.id).occurred_at.astimezone(UTC) + OFFSETS[zone]).date()


@pytest.mark.parametrize(("project", "own"), [(AHEAD, BEHIND), (BEHIND, AHEAD)])
def test_an_undated_turn_follows_its_user_or_else_the_project(memory, project, own):
    memory.configure(timezone=project)
    memory.configure_user(user_id="ana", timezone=own)
    for user, zone in ("ana", own), ("bo", project):
        turn = {"text": "My interview is tomorrow."}
        (stored,) = memory.sync_session("s", [turn], user_id=user).records
        today = day_of(memory, stored, zone)
        context = memory.recall("interview", user_id=user).context
        assert f"{write_day(today)} | session s]" in context
        assert f"[note: tomorrow = {write_day(today + timedelta(1))}]" in context


def test_a_turns_own_offset_comes_first(memory):
    memory.configure_user(user_id="ana", timezone="America/Los_Angeles")
    memory.remember(
        "My interview is tomorrow.", user_id="ana", occurred_at="2026-06-11T11:00+09:00"
    )
    assert "tomorrow = 12 June 2026" in memory.recall("interview", user_id="ana").context


def test_facts_and_files_are_dated_in_the_zone_too(memory):
    memory.configure_user(user_id="ana", timezone=AHEAD)
    memory.remember("I'm vegetarian.", user_id="ana")
    sync(memory, {"lunch.md": "Lunch is soup."}, user_id="ana")
    (fact,) = memory.facts(user_id="ana").results
    (section,) = memory.records(kind="document").results
    assert fact.occurred_at.utcoffset() == section.occurred_at.utcoffset() == OFFSETS[AHEAD]


@pytest.mark.parametrize("zone", OFFSETS)
def test_yesterday_in_a_query_is_the_users_yesterday(memory, zone):
    memory.configure_user(user_id="ana", timezone=zone)
    today = (datetime.now(UTC) + OFFSETS[zone]).date()
    for ago, dish in enumerate(["rice", "soup", "stew"]):
        memory.remember(f"I cooked {dish}.", user_id="ana", occurred_at=today - timedelta(ago))
    assert memory.recall("What did I cook yesterday?", user_id="ana").hits[0].text.endswith("soup.")


def test_a_change_names_only_what_it_alters_and_null_goes_back_to_the_project(memory):
    memory.configure(timezone="Europe/Lisbon")
    memory.configure_user(user_id="ana", timezone="Asia/Tokyo")
    assert memory.configure_user(user_id="ana").effective_timezone == "Asia/Tokyo"
    cleared = memory.configure_user(user_id="ana", timezone=None)
    assert (cleared.timezone, cleared.effective_timezone) == (None, "Europe/Lisbon")


@pytest.mark.parametrize("name", ["Mars/Olympus", "../etc/passwd", "Europe", "+02:00", "", 2])
def test_what_is_no_zone_is_refused(memory, name):
    for change in (memory.configure, memory.configure_user):
        with pytest.raises(InvalidInput) as refused:
            change(timezone=name)
        assert refused.value.field == "timezone"


def test_a_limited_actor_changes_nothing_beyond_its_limits(memory):
    ana = memory.acting_as(Actor(user_id="ana"))
    assert ana.configure_user(timezone="Asia/Tokyo").user_id == "ana"
    for actor in (ana, memory.acting_as(Actor(scopes={"default"}))):
        with pytest.raises(Forbidden):
            actor.configure_user(user_id="bo", timezone="Asia/Tokyo")
    assert memory.user_settings(user_id="bo").timezone is None


def test_erasing_a_user_takes_their_zone(memory, path):
    memory.configure_user(user_id="ana", timezone=AHEAD)
    memory.erase(user_id="ana", reason="She asked")
    assert memory.user_settings(user_id="ana").timezone is None
    assert not on_disk(path, AHEAD)
