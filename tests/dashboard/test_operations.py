from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import keys
from accounts.models import ApiKey, AuditEntry
from memory.models import Webhook
from memory.services import recall, records
from memory.services.usage import buffers, quotas, request_log
from memory.services.webhooks import deliveries
from tests.dashboard.visiting import error_beside, link, snippet, text_of
from tests.support.receivers import Receiver

MARKUP = "<img src=x>"


@pytest.fixture
def receiver(settings):
    settings.QUOTH_WEBHOOK_NETWORKS = ["127.0.0.1"]
    with Receiver() as running:
        yield running


def log(caller, count, status=200):
    for _ in range(count):
        with request_log.metered(caller, "GET", "/api/v1/status") as entry:
            entry.status = status
    buffers.flush_all()


def test_requests_are_filtered_paged_and_downloaded(visit, admin, operator):
    me = visit(admin)
    assert "No requests yet" in me.get("activity").text
    log(operator, 60), log(operator, 1, status=500)
    second = me.client.get(link(me.get("activity"), "next"))
    assert "51–61" in text_of(second)
    assert len(me.get("activity", status="5xx").context["rows"]) == 1
    assert me.get("activity_csv", status="5xx").getvalue().count(b"\n") == 2
    assert "ISO 8601" in error_beside(me.get("activity", since="soon"), "since")
    assert me.get("activity_csv", since="soon").status_code == 302


def test_queries_do_not_grow_with_traffic(visit, admin, api_with, remember):
    me, pages = visit(admin), [("overview", {}), ("activity", {}), ("usage", {"by": "key"})]
    counts = []
    for number in 1, 6:
        for user in range(number):
            api_with("write").remember("Hello", user_id=str(user))
        me.get("overview")
        with CaptureQueriesContext(connection) as asked:
            assert {me.get(name, **query).status_code for name, query in pages} == {200}
        counts.append(len(asked))
    assert counts[0] == counts[1]


def test_markup_stays_text(visit, admin, operator, api, remember, receiver):
    keys.update(operator, api.key.id, name=MARKUP)
    records.revoke(operator, api.remember("Hello", user_id=MARKUP), {"reason": MARKUP})
    hook = api.post("webhooks", url=receiver.url, description=MARKUP).json()["id"]
    me = visit(admin)
    replies = [me.get(name) for name in ("activity", "activity_memory", "settings_webhooks")]
    replies += [me.get("usage", by="key"), me.get("usage", by="user"), me.get("webhook", hook)]
    for reply in replies:
        assert MARKUP not in reply.text
        assert MARKUP in text_of(reply)


def test_verifying_finds_an_altered_entry(visit, admin, remember):
    remember("Hello")
    assert "broken" not in text_of(visit(admin).get("verify_audit"))
    AuditEntry.objects.update(actor="someone else")
    assert "account trail is broken" in text_of(visit(admin).get("verify_audit"))


def test_usage_shows_a_month_and_a_day(visit, viewer, operator, remember):
    me = visit(viewer)
    assert "Nothing was used in this period" in me.get("usage").text
    remember("I moved to Porto.", user_id="ana")
    tokens = recall.recall(operator, {"query": "Porto", "user_id": "ana"}).token_count
    today = f"{timezone.now():%Y-%m-%d}"
    assert f"ana 0 1 0 1 {tokens}" in text_of(me.get("usage", period=today, by="user"))
    assert me.get("usage").status_code == 200  # By day, which has no pages.
    assert today.encode() in me.get("usage_csv", by="key").getvalue()
    assert me.get("usage", period="2999-01").status_code == 200
    assert me.get("usage", period="never").status_code == 404


def test_only_an_owner_changes_quotas(visit, owner, admin, operator):
    assert "Only an owner" in visit(admin).get("settings_quotas").text
    assert visit(admin).post("settings_quotas", recalls_per_month=5).status_code == 403
    me = visit(owner)
    assert "0" in error_beside(
        me.post("settings_quotas", recalls_per_month=-1), "recalls_per_month"
    )
    me.post("settings_quotas", recalls_per_month=5)
    assert quotas.get(operator).recalls_per_month == 5
    me.post("settings_quotas", recalls_per_month="")
    assert quotas.get(operator).recalls_per_month is None


def test_the_overview_warns_before_things_end(visit, admin, viewer, operator, api_with, remember):
    quotas.change(operator, {"records_per_month": 5})
    api_with("read", expires_at=timezone.now() + timedelta(days=2))
    ApiKey.objects.update(created_at=timezone.now() - timedelta(days=28))
    for _ in range(4):
        remember("Hello")
    notices = text_of(visit(admin).get("attention"))
    assert "Record quota nearly used. 4 of 5." in notices
    assert "1 key about to expire" in notices
    assert "expire" not in text_of(visit(viewer).get("attention"))
    remember("Hello")
    assert text_of(visit(viewer).get("health")) == "Record quota used up"


def test_a_webhook_from_adding_to_deleting(visit, admin, receiver, remember):
    me = visit(admin)
    assert "must be an address" in error_beside(me.post("new_webhook", url="ftp://x"), "url")
    secret = snippet(me.post("new_webhook", url=receiver.url, events=["record.added"]), "secret")
    hook = Webhook.objects.get(secret=secret).id
    me.post("test_webhook", hook)
    page = me.get("webhook", hook).text
    assert "Test delivered" in page
    assert secret not in page

    receiver.status = 500
    remember("Hello")
    deliveries.take_turn(hook)
    assert "1 webhook failing" in me.get("overview").text
    assert "It answered 500" in me.get("webhook", hook).text
    me.post("retry_webhook", hook, skip="")
    assert "failing" not in me.get("overview").text

    me.post("edit_webhook", hook, url=receiver.url, description="CRM")
    me.post("pause_webhook", hook)
    assert Webhook.objects.values_list("description", "events", "enabled").get() == (
        "CRM",
        [],
        False,
    )
    assert snippet(me.post("rotate_webhook", hook), "secret") != secret
    me.post("delete_webhook", hook, reason="Retired")
    assert me.get("webhook", hook).status_code == 404
