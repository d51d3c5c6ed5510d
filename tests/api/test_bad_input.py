import pytest

from quoth.types import limits


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("", "records: is required"),
        ("{", "not valid JSON"),
        ("[]", "must be a JSON object"),
        ("null", "must be a JSON object"),
        (b'{"records": [{"text": "caf\xe9"}]}', "not UTF-8"),
        ('{"records": [{"text": "x"}]}'.encode("utf-16"), "not UTF-8"),
        ('{"records": [' + "{}," * 1_000_000 + "{}]}", "at most 1,000,000 JSON values"),
        ("[" * 100_000, "nested too deeply"),
        ('{"wait": ' + "9" * 5000 + "}", "not valid JSON"),
        ('{"records": [{"text": "x", "metadata": {"n": NaN}}]}', "NaN"),
        ('{"records": [{"text": "x", "metadata": {"n": 1e999}}]}', "records[0].metadata"),
        ('{"records": [{"text": "x", "user_id": "a", "user_id": "b"}]}', "user_id: is given twice"),
        ('{"records": [{"text": "a\\ud800"}]}', "surrogate"),
        ('{"records": [{"text": "x", "\\ud800": 1}]}', "not a known field"),
        ('{"records": [{"text": "a\\u0000"}]}', "NUL"),
        ('{"records": [{"text": "x", "occurred_at": "last tuesday"}]}', "ISO 8601"),
        ('{"records": [{"text": "x", "user_id": ""}]}', "user_id: must not be empty"),
        ('{"records": []}', "at least 1"),
        ('{"records": [{"text": "x"}], "self": 1}', "self: is not a known field"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_refused_with_its_cause(api, body, named):
    reply = api.send("POST", "records", body)
    assert reply.status_code == 400
    assert named in reply.json()["error"]["message"]
    assert api.get("status").json()["records"] == 0


@pytest.mark.parametrize(
    ("method", "route", "body", "field"),
    [
        ("GET", "records?userId=ana", None, "userId"),
        ("GET", "records?user_id=ana&user_id=bram", None, "user_id"),
        ("GET", "records?user_id=", None, "user_id"),
        ("GET", "records?limit=201", None, "limit"),
        ("GET", "records?cursor=nonsense", None, "cursor"),
        ("GET", "records", {"user_id": "ana"}, "user_id"),
        ("GET", "status?format=json", None, "format"),
        ("POST", "recall?user_id=ana", {"query": "x"}, "user_id"),
        ("POST", "recall", {"user_id": "ana"}, "query"),
        ("POST", "recall", {"query": "x", "filters": {"kind": {"between": 1}}}, "filters.kind"),
        ("PUT", "sessions/s", {"user_id": "ana"}, "messages"),
        ("PUT", "sessions/s", {"session_id": "t", "messages": [{"text": "x"}]}, "session_id"),
        ("PUT", "sessions/%00", {"messages": [{"text": "x"}]}, "session_id"),
    ],
)
def test_nothing_that_is_sent_is_ignored(api, method, route, body, field):
    reply = api.send(method, route, body)
    assert (reply.status_code, reply.json()["error"]["field"]) == (400, field)


@pytest.mark.parametrize(
    ("method", "route", "status", "hint"),
    [
        ("GET", "records/", 404, "trailing slash"),
        ("POST", "memories", 404, "/api/docs"),
        ("GET", "records/not-an-id", 404, "no record"),
        ("GET", "recall", 405, "not allowed"),
    ],
)
def test_a_wrong_route_gets_the_same_error_shape(api, method, route, status, hint):
    reply = api.send(method, route)
    assert reply.status_code == status
    assert hint in reply.json()["error"]["message"]


def test_what_looks_like_json_within_a_text_is_not_counted_as_values(api, monkeypatch):
    monkeypatch.setattr(limits, "JSON_VALUES", 6)
    assert api.remember('{"a": [1, 2, "b\\"], "c": {}}\\')
    assert api.post("records", records=[{"text": "x"}], wait=False).status_code == 400


def test_too_many_parameters_are_the_callers_fault(api):
    reply = api.get("records", **{f"p{number}": 1 for number in range(1001)})
    assert "too many parameters" in reply.json()["error"]["message"]
    assert api.get("requests").json()["results"][0]["status"] == reply.status_code == 400


def test_the_control_plane_takes_a_time_with_any_offset(api):
    far = "3000-01-02T00:00:00+23:00"
    assert api.post("keys", name="Agent", expires_at=far).status_code == 201
    for route in ("audit/accounts", "requests"):
        assert api.get(route, since=far).json()["results"] == []


def test_json_is_read_even_when_curl_calls_it_a_form(api):
    form = "application/x-www-form-urlencoded"
    assert api.client.post("/api/v1/recall", '{"query": "x"}', form).status_code == 200
