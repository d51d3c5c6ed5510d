import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from accounts import access, projects, setup

OWNER = {"email": "Olga@Example.com", "password": "a long phrase", "organization": "Acme"}

pytestmark = pytest.mark.django_db


def test_the_link_makes_an_owner_and_works_once():
    token = setup.issue_token()
    user, project = setup.complete(token, project="Support", **OWNER)
    assert (user.email, access.caller_for_member(user, project.slug).role) == (
        "olga@example.com",
        "owner",
    )
    with pytest.raises(PermissionDenied):
        setup.complete(token, project="Again", **OWNER)
    assert setup.issue_token() is None


def test_a_new_link_replaces_the_last():
    first, second = setup.issue_token(), setup.issue_token()
    assert (setup.is_valid(first), setup.is_valid(second)) == (False, True)


@pytest.mark.parametrize(
    ("field", "value"), [("password", "123"), ("email", "x"), ("project", " ")]
)
def test_a_mistake_does_not_use_the_link_up(field, value):
    token = setup.issue_token()
    with pytest.raises(ValidationError) as refusal:
        setup.complete(token, **OWNER | {"project": "Support", field: value})
    assert field in refusal.value.message_dict
    assert setup.is_valid(token)


def test_projects_from_the_command_line_wait_for_the_owner():
    projects.create(None, "Early")
    user, _ = setup.complete(setup.issue_token(), project="Support", **OWNER)
    assert [project.name for project in access.projects_of(user)] == ["Early", "Support"]
