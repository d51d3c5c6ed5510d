"""One cast for every test of the service: an owner, admin, editor, viewer and outsider."""

import json

import pytest
from django.core.cache import cache
from django.test import Client

from accounts import access, keys, projects, setup
from accounts.models import Grant, Member, Organization
from memory.services.projects import files
from memory.services.usage import buffers

PASSWORD = "correct horse battery"


@pytest.fixture
def data_folder(db, settings, tmp_path, monkeypatch):
    """No worker runs here, so recall is by keywords."""
    monkeypatch.setenv("QUOTH_EMBEDDING_MODEL", "none")
    settings.QUOTH_DATA_DIR = tmp_path
    cache.clear()
    yield tmp_path
    buffers.clear_all()
    files.OPEN.close_idle()


@pytest.fixture
def organization(data_folder):
    return Organization.objects.create(name="Acme")


@pytest.fixture
def project(organization):
    return projects.create(organization, "Support")


@pytest.fixture
def other_project(data_folder):
    """In another organization."""
    return projects.create(Organization.objects.create(name="Rival"), "Sales")


def join(project, role, name=None):
    user = setup.create_user(f"{name or role}@example.com", PASSWORD)
    member = Member.objects.create(
        organization=project.organization, user=user, is_owner=role == "owner"
    )
    if role != "owner":
        Grant.objects.create(member=member, project=project, role=role)
    return user


@pytest.fixture
def owner(project):
    return join(project, "owner")


@pytest.fixture
def admin(project):
    return join(project, "admin")


@pytest.fixture
def editor(project):
    return join(project, "editor")


@pytest.fixture
def viewer(project):
    return join(project, "viewer")


@pytest.fixture
def outsider(other_project):
    return join(other_project, "owner", name="outsider")


@pytest.fixture
def operator(project):
    """A caller with every permission, for setting a scene through the services."""
    return access.caller_for_operator(project.slug)


class Api:
    """The REST API as one key sees it. Keyword arguments are the query of a GET, else the body."""

    def __init__(self, token, key=None):
        self.token, self.key = token, key
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    def send(self, method, route, body=None):
        data = body if isinstance(body, str | bytes) else json.dumps(body) if body else ""
        return self.client.generic(method, f"/api/v1/{route}", data, "application/json")

    def get(self, route, /, **query):
        return self.client.get(f"/api/v1/{route}", query)

    def post(self, route, /, **body):
        return self.send("POST", route, body)

    def put(self, route, /, **body):
        return self.send("PUT", route, body)

    def patch(self, route, /, **body):
        return self.send("PATCH", route, body)

    def delete(self, route, /, **body):
        return self.send("DELETE", route, body)

    def remember(self, text, **fields):
        reply = self.post("records", records=[{"text": text, **fields}])
        assert reply.status_code == 201, reply.content
        return reply.json()["records"][0]["id"]

    def recalled(self, query, **options):
        reply = self.post("recall", query=query, **options)
        assert reply.status_code == 200, reply.content
        return [hit["text"] for hit in reply.json()["hits"]]


@pytest.fixture
def api_with(project):
    """`api_with("read", user_id="ana")` is the API as a new key with those limits sees it."""

    def make(*permissions, project=project, **limits):
        caller = access.caller_for_operator(project.slug)
        key, token = keys.create(caller, name="Test", permissions=permissions, **limits)
        return Api(token, key)

    return make


@pytest.fixture
def api(api_with):
    return api_with("admin")


@pytest.fixture
def organization_api(operator):
    """The API as a key of the project's organization sees it."""
    key, token = keys.create_for_organization(access.manager_of(operator), name="Test")
    return Api(token, key)
