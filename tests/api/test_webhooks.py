import json
from datetime import timedelta
from ipaddress import ip_address

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from accounts.models import AuditEntry
from memory.models import Webhook
from memory.services.webhooks import deliveries, destinations
from tests.support.receivers import Receiver


@pytest.fixture
def receiver(settings):
    settings.QUOTH_WEBHOOK_NETWORKS = ["127.0.0.1"]
    with Receiver() as running:
        yield running


@pytest.fixture
def hook(api, receiver):
    reply = api.post("webhooks", url=receiver.url)
    assert reply.status_code == 201, reply.content
    return reply.json() | {"route": f"webhooks/{reply.json()['id']}"}


def send(hook, *, waited=False):
    if waited:
        Webhook.objects.exclude(retry_at=None).update(retry_at=timezone.now())
    while deliveries.take_turn(hook["id"]):
        pass


def test_events_are_signed_in_order_and_carry_only_ids(api, hook, receiver, project):
    record = api.remember("It rained in Porto.", user_id="ana-maria", scope="diary")
    api.post("erasures", user_id="ana-maria", reason="She asked")
    send(hook)
    added, erased = (Verifier(hook["secret"]).verify(*sent) for sent in receiver.requests)
    assert (added["type"], erased["type"]) == ("record.added", "record.erased")
    assert added["data"] == {"project": project.slug, "seq": 1, "count": 1, "record_ids": [record]}
    assert api.get(f"erasures/{erased['data']['erasure_id']}").status_code == 200
    for private in "Porto", "ana-maria", "She asked", "diary":
        assert private not in str(receiver.requests)
    log = api.get(f"{hook['route']}/deliveries").json()["results"]
    assert [(one["message_id"], one["status"]) for one in reversed(log)] == [
        (id, 204) for id in receiver.ids
    ]


def test_it_hears_only_of_its_events_from_when_it_was_added(api, receiver):
    record = api.remember("Before")
    api.patch(f"records/{record}", text="Still before")
    hook = api.post("webhooks", url=receiver.url, events=["record.edited"]).json()
    api.remember("After")
    api.patch(f"records/{record}", text="Edited after")
    send(hook)
    assert [(e["type"], e["data"]["seq"]) for e in receiver.events] == [("record.edited", 4)]


def test_a_failure_backs_off_and_loses_nothing(api, hook, receiver):
    receiver.status = 503
    api.remember("One"), api.remember("Two")
    send(hook), send(hook)
    assert len(receiver.ids) == 1
    send(hook, waited=True)
    state = api.get(hook["route"]).json()
    assert (state["status"], state["failures"], state["secret"]) == ("failing", 2, None)
    assert Webhook.objects.get().retry_at > timezone.now() + timedelta(seconds=20)
    assert api.get("attention").json()["failing_webhooks"] == [state]

    receiver.status = 200
    api.post(f"{hook['route']}/retry")
    send(hook)
    assert [event["data"]["seq"] for event in receiver.events] == [1, 1, 1, 2]
    assert len(set(receiver.ids)) == 2
    assert api.get(hook["route"]).json()["status"] == "active"


@pytest.mark.parametrize(("status", "attempts"), [(500, 13), (410, 1)])
def test_it_pauses_in_the_end_and_resumes_where_it_was(api, hook, receiver, status, attempts):
    receiver.status = status
    api.remember("One")
    for _ in range(20):
        send(hook, waited=True)
    assert len(receiver.ids) == attempts
    assert api.get(hook["route"]).json()["status"] == "paused"
    receiver.status = 204
    api.patch(hook["route"], enabled=True)
    send(hook)
    assert receiver.ids == receiver.ids[:1] * (attempts + 1)


def test_only_a_failing_event_can_be_skipped(api, hook, receiver):
    assert api.post(f"{hook['route']}/retry", skip=True).status_code == 409
    receiver.status = 400
    api.remember("One"), api.remember("Two")
    send(hook)
    api.post(f"{hook['route']}/retry", skip=True)
    send(hook)
    assert [event["data"]["seq"] for event in receiver.events] == [1, 2]


def test_no_redirect_is_followed_and_no_proxy_used(api, hook, receiver, monkeypatch):
    receiver.status = 307
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        sent = api.post(f"{hook['route']}/test").json()
    assert "Redirects are not followed" in sent["error"]
    assert ([event["type"] for event in receiver.events], proxy.requests) == (["webhook.test"], [])


def test_a_name_reaches_the_address_that_was_resolved(api, receiver, monkeypatch):
    monkeypatch.setattr(destinations, "resolve", lambda host: [ip_address("127.0.0.1")])
    hook = api.post("webhooks", url=f"http://hooks.invalid:{receiver.port}/").json()
    assert api.post(f"webhooks/{hook['id']}/test").json()["status"] == 204
    assert receiver.requests[0][1]["Host"] == f"hooks.invalid:{receiver.port}"


def test_a_silent_receiver_is_given_up_on(api, hook, receiver, monkeypatch):
    monkeypatch.setattr(destinations, "TOTAL_SECONDS", 0.1)
    receiver.ready.clear()
    assert api.post(f"{hook['route']}/test").json()["error"] == "It did not answer in time."


def test_tests_that_wait_for_a_reply_cannot_take_every_thread(api, hook, monkeypatch):
    replies = []

    def send_another_meanwhile(*sent):
        if len(replies) < 8:
            replies.append(None)
            replies.append(api.post(f"{hook['route']}/test").status_code)
        return 204

    monkeypatch.setattr(destinations, "post", send_another_meanwhile)
    assert api.post(f"{hook['route']}/test").status_code == 200
    assert replies == [None, None, 503, 200]


def test_both_secrets_work_for_a_day_after_a_rotation(api, hook, receiver):
    new = api.post(f"{hook['route']}/rotate").json()["secret"]
    api.post(f"{hook['route']}/test")
    assert all(Verifier(secret).verify(*receiver.requests[0]) for secret in (hook["secret"], new))
    Webhook.objects.update(rotated_at=timezone.now() - timedelta(hours=25))
    api.post(f"{hook['route']}/test")
    assert Verifier(new).verify(*receiver.requests[1])
    assert " " not in receiver.requests[1][1]["webhook-signature"]


def test_only_the_projects_admins_reach_a_webhook(api, api_with, hook, other_project):
    assert api_with("read", "write", "delete").get("webhooks").status_code == 403
    assert api_with("admin", project=other_project).get(hook["route"]).status_code == 404
    assert api.get("webhooks/nonsense").status_code == 404
    assert api.patch(hook["route"], events=["nope"]).json()["error"]["field"] == "events[0]"
    assert api.delete(hook["route"], reason="Retired").status_code == 200
    assert api.get("webhooks").json() == {"results": []}
    trail = AuditEntry.objects.filter(action__startswith="webhook").values_list("action", "detail")
    assert len(trail) == 2
    assert "/hooks" not in str(trail)


def test_a_delivery_is_opened_and_sent_again(api, hook, receiver):
    api.remember("Hello")
    send(hook)
    api.post(f"webhooks/{hook['id']}/test")
    log = f"webhooks/{hook['id']}/deliveries"
    for made, sent in zip(api.get(log).json()["results"], receiver.requests[::-1], strict=True):
        assert api.get(f"{log}/{made['id']}").json()["body"] == json.loads(sent[0])
        again = api.post(f"{log}/{made['id']}/resend").json()
        assert (again["attempt"], again["status"], again["message_id"]) == (
            2,
            204,
            made["message_id"],
        )
        body, headers = receiver.requests[-1]
        assert body == sent[0]
        assert Verifier(hook["secret"]).verify(body, headers)
    assert [api.get(f"{log}/{id}").status_code for id in ("x", 10**30, 0)] == [404] * 3


def test_sending_the_failing_event_again_lets_the_rest_follow(api, hook, receiver):
    receiver.status = 500
    api.remember("One")
    api.remember("Two")
    send(hook)
    log = f"webhooks/{hook['id']}/deliveries"
    resend = f"{log}/{api.get(log).json()['results'][0]['id']}/resend"
    assert api.post(resend).json()["error"] == "It answered 500."
    assert api.get(f"webhooks/{hook['id']}").json()["status"] == "failing"
    receiver.status = 204
    api.post(resend)
    send(hook)
    first, *_, last = receiver.ids
    assert receiver.ids == [first] * 3 + [last]
    assert first != last
