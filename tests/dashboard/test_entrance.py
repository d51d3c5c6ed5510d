import pytest
from django.template.loader import render_to_string
from django.test import Client

from accounts import projects, setup
from accounts.models import User
from tests.dashboard.visiting import error_beside, text_of
from tests.support.cast import PASSWORD

FORM = {"email": "ana@example.com", "password": PASSWORD, "organization": "Acme", "project": "Bot"}


@pytest.fixture
def link(data_folder):
    return f"/setup/{setup.issue_token()}"


def test_setup_signs_the_owner_in_and_works_once(client, link):
    assert "Give your agent a memory" in client.post(link, FORM, follow=True).text
    again = Client().post(link, FORM | {"email": "bo@example.com"})
    assert again.status_code == 404
    assert "no longer works" in again.text
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    ("field", "typed", "error"),
    [
        ("password", "password", "too common"),
        ("email", "ana", "valid"),
        ("project", "x" * 101, "100"),
    ],
)
def test_a_setup_error_is_beside_its_field_and_spares_the_link(field, typed, error, client, link):
    reply = client.post(link, FORM | {field: typed})
    assert error in error_beside(reply, field)
    assert 'value="Acme"' in reply.text
    assert client.post(link, FORM).status_code == 302


def test_home_is_the_last_project_visited(visit, owner, organization):
    me = visit(owner)
    projects.create(organization, "Billing")
    assert me.client.get("/").url == "/p/billing/"
    me.get("records")
    assert me.client.get("/").url == "/p/support/"


def test_home_says_so_when_there_is_no_project(visit, viewer, project):
    me = visit(viewer)
    me.get("records")
    project.delete()
    assert "not in a project" in me.client.get("/").text


def test_a_wrong_password_is_explained(client, owner):
    reply = client.post("/accounts/login/", {"login": owner.email, "password": "wrong"})
    assert "not correct" in text_of(reply)


@pytest.mark.parametrize("path", ["password/change", "password/reset", "email", "logout"])
def test_account_pages_have_the_dashboards_look(path, visit, owner):
    assert "button primary" in visit(owner).client.get(f"/accounts/{path}/").text


def test_error_pages_say_what_happened(visit, viewer):
    assert "viewer role does not have the write" in visit(viewer).get("add_record").text
    assert "There is nothing here" in visit(viewer).client.get("/nowhere").text
    assert "has expired" in Client(enforce_csrf_checks=True).post("/accounts/login/").text
    assert "Something went wrong" in render_to_string("500.html")
