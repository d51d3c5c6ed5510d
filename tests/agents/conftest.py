import json
from uuid import uuid4

import pytest

from tests.support import forking

from .machine import Machine, held_port


@pytest.fixture(scope="session")
def agents_project(server):
    """Its slug and key."""
    return json.loads(forking.quoth(server.data, "project", "create", "Agents", "--json").stdout)


@pytest.fixture
def rest(server, agents_project):
    with server.client(agents_project["key"]) as client:
        yield client


@pytest.fixture
def machine(tmp_path, server, agents_project):
    """Logged in, as an end user of its own."""
    made = Machine(tmp_path, server.url, QUOTH_USER_ID=str(uuid4()))
    saved = {"url": server.url, "key": agents_project["key"]}
    made.write(made.credentials, json.dumps(saved)).chmod(0o600)
    return made


@pytest.fixture
def down():
    with held_port() as url:
        yield url


@pytest.fixture
def stored(machine, rest):
    def records(**more):
        wanted = {"user_id": machine.environment["QUOTH_USER_ID"], "order": "oldest", "limit": 200}
        return rest.get("/records", params=wanted | more).json()["results"]

    return records


@pytest.fixture
def messages(stored):
    """The texts of those in one state."""
    return lambda status="active": [one["text"] for one in stored(kind="message", status=status)]


@pytest.fixture
def texts(stored):
    return lambda: [record["text"] for record in stored()]
