import time

import httpx
import pytest

from quoth import client as api
from tests.client.proxy import DROP, refusal


def test_a_lost_reply_does_not_write_twice(proxy, proxied, user):
    proxy.script = [DROP]
    stored = proxied.remember("yes", user_id=user)
    lost, replayed = proxy.replies
    assert (lost.status_code, lost.json()) == (replayed.status_code, replayed.json())
    assert [record.id for record in proxied.records(user_id=user).results] == [stored.id]
    assert proxied.remember("yes", user_id=user).id != stored.id  # People do say it twice.


def test_a_lost_reply_fails_no_edit_or_erasure(proxy, proxied, user):
    stored = proxied.remember("a", user_id=user)
    proxy.script = [DROP, None] * 3
    assert proxied.edit(stored.id, text="b", version=1).version == 2
    assert proxied.revoke_many(user_id=user, reason="Hide").changed == 1
    assert proxied.forget(stored.id).erased == 1
    assert not proxy.script


def test_a_write_that_gave_up_can_be_finished_later(proxy, proxied, user):
    proxy.script = [DROP] * 4
    with pytest.raises(api.Unreachable, match=proxy.url) as raised:
        proxied.remember("yes", user_id=user)
    proxied.remember("yes", user_id=user, idempotency_key=raised.value.idempotency_key)
    assert (len(proxy.requests), proxied.records(user_id=user).count) == (5, 1)


def test_passing_refusals_are_waited_out(proxy, proxied):
    proxy.script = [
        refusal(429, "rate_limited", **{"Retry-After": "1"}),
        refusal(503, "busy", **{"Retry-After": "0"}),
        httpx.Response(502, text="Bad gateway"),
    ]
    began = time.monotonic()
    proxied.status()
    assert time.monotonic() - began >= 1
    assert len(proxy.requests) == 4


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (refusal(429, "quota_exceeded", **{"Retry-After": "86400"}), api.QuotaExceeded),
        (refusal(429, "rate_limited", **{"Retry-After": "600"}), api.RateLimited),
        (refusal(503, "storage"), api.ServerError),
        (refusal(500, "internal"), api.ServerError),
    ],
)
def test_lasting_refusals_are_raised_at_once(proxy, proxied, reply, error):
    proxy.script = [reply]
    with pytest.raises(error):
        proxied.status()
    assert len(proxy.requests) == 1
