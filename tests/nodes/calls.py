"""What the tests of nodes and replicas ask of a server."""

import json

from tests.support.server import eventually


def post(server, key, route, **body):
    with server.client(key) as api:
        return api.post(route, json=body)


def get(server, key, route):
    with server.client(key) as api:
        return api.get(route)


def remember(server, key, *texts, user_id="ana"):
    records = [{"text": text, "user_id": user_id} for text in texts]
    return [
        one["id"]
        for one in post(server, key, "records", records=records)
        .raise_for_status()
        .json()["records"]
    ]


def texts(server, key):
    """Of all the project's messages, once it answers."""
    eventually(lambda: get(server, key, "status").is_success)
    found, cursor = set(), ""
    while cursor is not None:
        route = f"records?limit=200&kind=message{cursor and f'&cursor={cursor}'}"
        page = get(server, key, route).raise_for_status().json()
        found |= {record["text"] for record in page["results"]}
        cursor = page["next"]
    return found


def erase(server, key, **what):
    return post(server, key, "erasures", reason="Asked", **what).raise_for_status().json()


def is_complete(server, key, receipt):
    return get(server, key, f"erasures/{receipt['id']}").json().get("status") == "complete"


def problems(server, key):
    return [problem["cause"] for problem in get(server, key, "status").json()["problems"]]


def findings(server):
    checks = json.loads(server.run("doctor", "--json").stdout)["checks"]
    return {check["check"]: check for check in checks if not check["project"]}
