import pytest
from django.http import Http404

from accounts import access, projects


@pytest.mark.parametrize(
    ("role", "permissions"),
    [
        ("viewer", "read"),
        ("editor", "read write"),
        ("admin", "read write delete admin"),
        ("owner", "read write delete admin"),
    ],
)
def test_each_role_holds_its_permissions(request, project, role, permissions):
    caller = access.caller_for_member(request.getfixturevalue(role), project.slug)
    assert (caller.role, caller.permissions) == (role, set(permissions.split()))


def test_a_role_holds_in_its_own_project_only(organization, owner, admin, outsider):
    second = projects.create(organization, "Billing")
    assert access.caller_for_member(owner, second.slug).role == "owner"
    for user in (admin, outsider):
        with pytest.raises(Http404):
            access.caller_for_member(user, second.slug)


def test_projects_with_one_name_get_their_own_slugs(organization):
    names = ["Support", "support", "客服", "支持"]
    slugs = [projects.create(organization, name).slug for name in names]
    assert slugs == ["support", "support-2", "project", "project-2"]
