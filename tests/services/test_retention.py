from datetime import timedelta

from django.utils import timezone

from memory.services import retention, settings


def test_the_server_applies_the_rules_when_it_said_that_it_would(operator, monkeypatch):
    settings.change(operator, {"retention": [{"erase_after_days": 30}]})
    chore, moment = retention.Hourly(), timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: moment)
    chore()
    first = retention.status(operator)
    moment = first.next_run_at - timedelta(seconds=1)
    chore()
    assert retention.status(operator) == first
    moment = first.next_run_at
    chore()
    assert retention.status(operator).last_run.at > first.last_run.at
