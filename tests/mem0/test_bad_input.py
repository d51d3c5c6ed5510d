"""Bad input is refused in Mem0's error shape, and is never a 500."""

ANA = {"user_id": "ana"}
ODD = [None, "", "\x00", "\ud800", "²" * 9, "../x", "0001-01-01", "9999-12-31T23:59:59", True]
ODD += [-1, 10**30, 1e308, [], [[]], [None], {}, {"\ud800": {"": []}}]


def assert_refused(reply, status, *words):
    assert reply.status_code == status, reply.content
    assert reply.json()["detail"] == reply.json()["error"]
    assert all(word in reply.json()["detail"] for word in words), reply.json()


def test_no_value_of_any_field_is_a_server_error(mem0):
    memory_id = mem0.remember("Bees", **ANA)
    reading = "filters categories metadata fields show_expired latest_only scopes"
    changing = "metadata categories timestamp expiration_date"
    adding = "messages user_id run_id filters infer observation_datetime observation_date timezone"
    for method, route, good, fields in (
        (
            "POST",
            "v3/memories/add/",
            {"messages": "Hi", "timezone": "Asia/Tokyo", **ANA},
            f"{adding} {changing} scope \ud800",
        ),
        (
            "POST",
            "v3/memories/search/",
            {"query": "bees last week", "filters": ANA},
            f"{reading} query top_k threshold reference_date",
        ),
        ("POST", "v3/memories/", {"filters": ANA}, "page page_size start_date end_date keywords"),
        ("PUT", f"v1/memories/{memory_id}/", {}, f"text {changing}"),
        ("PUT", "v1/batch/", {}, "memories"),
        ("POST", "v1/feedback/", {"memory_id": memory_id}, "memory_id feedback feedback_reason"),
    ):
        for field in fields.split():
            for value in ODD:
                reply = mem0.send(method, route, good | {field: value})
                assert reply.status_code in (200, 400), (route, field, value)
    assert mem0.listed(ANA, show_expired=True)


def test_an_add_names_its_fault_and_stores_nothing(mem0):
    for body, word in (
        ({"messages": "Hi"}, "At least one of"),
        ({"messages": "Hi", "agent_id": "bot", "userId": "ana"}, "userId"),
        ({"messages": "Hi", "filters": {"user_id": "bram"}, **ANA}, "differs"),
        ({"messages": "Hi", "user_id": "*"}, "every id"),
        ({"messages": "Hi", "run_id": "mem0:mine"}, "run_id"),
        ({"messages": "Hi", "timestamp": 1767225600000, **ANA}, "milliseconds"),
        ({"messages": [{"content": "Hi"}, {"content": 7}], **ANA}, "messages[1].content"),
        ({"messages": [{"content": "Hi", "user_id": "bram"}], **ANA}, "user_id"),
        ("[", "JSON"),
    ):
        assert_refused(mem0.send("POST", "v3/memories/add/", body), 400, word)
    assert mem0.ok("GET", "v1/entities/")["count"] == 0


def test_a_stray_id_is_pointed_to_filters_only_where_there_are_any(mem0):
    memory = f"v1/memories/{mem0.remember('Bees', **ANA)}/"
    for method, route, body, ending in (
        ("POST", "v3/memories/add/", {"messages": "Hi", "userId": "ana"}, "send user_id"),
        ("POST", "v3/memories/", {"filters": ANA, **ANA}, "send user_id inside filters"),
        ("PUT", memory, {"text": "Wasps", **ANA}, "cannot have user_id here"),
        ("GET", "v1/entities/?user_id=ana", None, "cannot have user_id here"),
    ):
        assert_refused(reply := mem0.send(method, route, body), 400)
        assert reply.json()["detail"].removesuffix(".").endswith(ending)


def test_a_delete_that_is_not_fully_understood_deletes_nothing(mem0):
    memory_id = mem0.remember("Bees", **ANA)
    unread = ["", "{}", "None", "[object Object]", "{1: 2}", "{(): 1}", "{[]: 1}", "(" * 5000]
    unread += ["{'user_id': None}", "{'user_id': b'ana'}", "{'user_id': {1j}}", "-" * 9000 + "1"]
    queries = [{"filters": text} for text in unread]
    queries += [{"agent_id": ""}, {"agentId": "bot"}, {"metadata": "{}"}, {"run_id": ["a", "b"]}]
    for query in queries:
        assert_refused(mem0.send("DELETE", "v1/memories/", **ANA, **query), 400)
    assert_refused(mem0.send("DELETE", "v1/memories/", source="CLI"), 400, "Name what")
    assert_refused(mem0.send("DELETE", "v1/memories/", {"agent_id": "bot"}, **ANA), 400)
    assert_refused(mem0.send("DELETE", "v2/entities/user/ana/", agent_id="bot"), 400)
    assert_refused(mem0.send("DELETE", "v2/entities/person/ana/"), 400, "type")
    assert_refused(mem0.send("DELETE", "v2/entities/user/%00/"), 400)
    assert_refused(mem0.send("DELETE", "v1/memories/7/"), 400, "UUID")
    too_many = {"memories": [{"memory_id": memory_id}] * 1001}
    assert_refused(mem0.send("DELETE", "v1/batch/", too_many), 400, "1,000")
    assert mem0.listed(ANA) == ["Bees"]


def test_what_is_not_supported_says_so_and_never_redirects(mem0):
    assert_refused(mem0.send("POST", "v1/exports/", {}), 404, "not supported")
    assert_refused(mem0.send("POST", "v1/memories/", {}), 405, "not supported")
    assert_refused(mem0.send("GET", "v2/entities/user/ana/profile/"), 405, "not supported")
    assert_refused(mem0.send("GET", "v1/ping"), 404, "slash")
    expired = {"query": "bees", "filters": ANA, "show_expired": True}
    assert_refused(mem0.send("POST", "v3/memories/search/", expired), 400, "not supported")
