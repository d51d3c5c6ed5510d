"""What usage by key and by end user costs in the control plane, and how long it is kept."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from memory.models import Portion
from memory.services import records
from memory.services.usage import buffers, events, log_retention, rollups
from tests.api.usage.test_usage import table


def count(caller, users, at):
    for user in users:
        counts = {"recalls": 1, "context_tokens": 900}
        events.EVENTS.add(events.UsageEvent(caller, counts, user, 3.0, at=at))
    buffers.flush_all()


def known_users(caller, number):
    users = [f"user-{n}" for n in range(number)]
    for at in range(0, number, 1000):
        said = [{"text": "Hello", "user_id": user} for user in users[at : at + 1000]]
        records.add(caller, {"records": said})
    return users


def shares(api, by, period):
    found = api.get(f"usage/{by}", period=period, limit=200).json()["results"]
    return [(share["name"], share["combined"], share["counts"]["recalls"]) for share in found]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It asks SQLite for its size.")
def test_a_user_costs_few_bytes_a_day(operator):
    def used():
        with connection.cursor() as cursor:
            sql = """SELECT (page_count - freelist_count) * page_size
                FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
            return cursor.execute(sql).fetchone()[0]

    before = used()
    count(operator, known_users(operator, 2000), timezone.now())
    assert (used() - before) / 2000 < 160  # For both the day and the month.


def test_old_periods_keep_their_totals_in_one_row(api, operator, monkeypatch):
    monkeypatch.setattr(rollups, "ROWS_PER_QUERY", 3)
    users = known_users(operator, 7)
    recent, older, oldest = (timezone.now() - timedelta(days=days) for days in (60, 130, 440))
    for at in recent, older, oldest:
        count(operator, users, at)
    for _ in range(2):
        log_retention.prune_logs()
        apart, together = [(user, False, 1) for user in users], [(None, True, 7)]
        assert sorted(shares(api, "users", f"{recent:%Y-%m-%d}")) == apart
        assert sorted(shares(api, "users", f"{older:%Y-%m}")) == apart
        lines = table(api.get("usage.csv", by="user", period=f"{older:%Y-%m}"))
        assert sorted(line["user_id"] for line in lines) == users
        for period in f"{older:%Y-%m-%d}", f"{oldest:%Y-%m-%d}", f"{oldest:%Y-%m}":
            assert shares(api, "users", period) == shares(api, "keys", period) == together
            total = api.get("usage", period=period).json()["total"]
            assert (total["recalls"], total["context_tokens"]) == (7, 6300)


@pytest.mark.django_db(transaction=True)
def test_the_rows_of_0_1_0_are_carried_over(api, project, operator):
    known_users(operator, 1)
    buffers.flush_all()
    pseudonym = api.get("usage/users").json()["results"][0]["id"]
    buffers.flush_all()
    executor = MigrationExecutor(connection)
    released, latest = ("memory", "0001_initial"), executor.loader.graph.leaf_nodes("memory")
    then = executor.loader.project_state(released).apps.get_model("memory", "Rollup")
    with connection.schema_editor() as editor:
        editor.delete_model(Portion)
        editor.delete_model(rollups.Rollup)
        editor.create_model(then)
    executor.recorder.record_unapplied("memory", "0002_portions")
    parts = [("user", pseudonym, 3), ("user", "", 2), ("key", str(api.key.id), 5)]
    for span in "day", "month":
        for by, subject, recalls in [*parts, ("project", "", 5)]:
            then.objects.create(
                **{"project_id": project.id, "by": by, "span": span, "subject": subject},
                **{"recalls": recalls, "operations": recalls},
                start=datetime(2026, 3, 1, tzinfo=UTC),
            )
    MigrationExecutor(connection).migrate(latest)
    for period in "2026-03", "2026-03-01":
        assert shares(api, "users", period) == [("user-0", False, 3), (None, False, 2)]
        assert shares(api, "keys", period) == [(api.key.name, False, 5)]
        assert api.get("usage", period=period).json()["total"]["recalls"] == 5
