from datetime import timedelta

import pytest
from django.utils import timezone


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer qth_nope", "Basic YTpi", "Bearer \xff"])
def test_a_request_without_a_good_key_is_refused(client, project, header):
    reply = client.get("/api/v1/status", headers={"Authorization": header})
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized")
    assert reply["WWW-Authenticate"] == "Bearer"


def test_a_signed_in_browser_is_not_a_key(client, owner):
    client.force_login(owner)
    assert client.get("/api/v1/status").status_code == 401


@pytest.mark.parametrize(("field", "word"), [("revoked_at", "revoked"), ("expires_at", "expired")])
def test_a_key_that_has_ended_stops_at_once(api, field, word):
    assert api.get("status").status_code == 200
    setattr(api.key, field, timezone.now() - timedelta(seconds=1))
    api.key.save()
    assert word in api.get("status").json()["error"]["message"]


def test_a_key_does_only_what_it_is_permitted(api_with):
    reader, writer = api_with("read"), api_with("write")
    record = writer.remember("I keep bees.")
    assert reader.recalled("bees") == ["I keep bees."]
    assert reader.patch(f"records/{record}", text="No.").status_code == 403
    assert "read permission" in writer.post("recall", query="bees").json()["error"]["message"]


class TestAKeyBoundToAUser:
    @pytest.fixture
    def ana(self, api_with):
        return api_with("read", "write", user_id="ana")

    def test_acts_as_that_user(self, api, ana):
        ana.remember("I live in Porto")
        api.remember("I live in Tartu", user_id="bram")
        assert ana.recalled("live") == api.recalled("live", user_id="ana") == ["I live in Porto"]
        assert ana.get("records").json()["count"] == ana.get("status").json()["records"] == 1

    def test_cannot_name_anyone_else(self, ana):
        replies = [
            ana.post("recall", query="x", user_id="bram"),
            ana.post("recall", query="x", all_users=True),
            ana.get("records", user_id="bram"),
            ana.post("records", records=[{"text": "x", "user_id": "bram"}]),
            ana.put("sessions/s", user_id="bram", messages=[{"text": "x"}]),
        ]
        assert [reply.status_code for reply in replies] == [403] * 5

    def test_does_not_find_anothers_record(self, api, ana):
        record = api.remember("I live in Tartu", user_id="bram")
        assert ana.get(f"records/{record}").status_code == 404
        assert ana.patch(f"records/{record}", text="Mine.").status_code == 404

    def test_reads_shared_records_but_does_not_write_them(self, api, ana):
        record = api.remember("Refunds take 14 days.", shared=True)
        assert ana.recalled("refunds") == ["Refunds take 14 days."]
        assert ana.patch(f"records/{record}", text="Never.").status_code == 403
        assert ana.post("records", records=[{"text": "x", "shared": True}]).status_code == 403
