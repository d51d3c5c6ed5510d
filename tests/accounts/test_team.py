import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404

from accounts import access, audit, organizations, projects, team
from tests.support.cast import join


def id_of(user):
    return user.memberships.get().id


def role(user, slug="support"):
    return access.caller_for_member(user, slug).role


def test_the_last_owner_cannot_leave_or_be_removed_or_demoted(manager, owner, admin, trail):
    before = trail()
    for attempt in (
        lambda: team.leave(owner, manager.organization),
        lambda: team.remove(manager, id_of(owner)),
        lambda: team.set_access(manager, id_of(owner), False, {"support": "admin"}),
    ):
        with pytest.raises(ValidationError, match="last owner"):
            attempt()
    assert (role(owner), trail()) == ("owner", before)
    team.set_role(manager, id_of(admin), "owner")
    team.leave(owner, manager.organization)
    assert trail()[-4:] == 2 * ["member.changed"] + 2 * ["member.left"]  # The project's too.
    assert not access.projects_of(owner)


def test_an_admin_manages_roles_up_to_their_own(admin, viewer, owner):
    caller = access.caller_for_member(admin, "support")
    team.set_role(caller, id_of(viewer), "admin")
    assert role(viewer) == "admin"
    with pytest.raises(ValidationError):
        team.set_role(caller, id_of(viewer), "owner")
    with pytest.raises(PermissionDenied):
        team.set_role(caller, id_of(owner), "viewer")
    with pytest.raises(PermissionDenied):
        team.remove(caller, id_of(owner))


def test_an_admin_sees_and_reaches_their_own_project_only(organization, admin, owner, outsider):
    elsewhere = join(projects.create(organization, "Billing"), "editor")
    caller = access.caller_for_member(admin, "support")
    assert [member.user for member in team.members(caller)] == [owner, admin]
    for user in (elsewhere, outsider):
        with pytest.raises(Http404):
            team.set_role(caller, id_of(user), "viewer")


def test_an_editor_manages_nobody(editor, viewer):
    with pytest.raises(PermissionDenied):
        team.set_role(access.caller_for_member(editor, "support"), id_of(viewer), "editor")


def test_access_is_set_for_each_project(manager, organization, editor):
    projects.create(organization, "Billing")
    team.set_access(manager, id_of(editor), False, {"support": "", "billing": "viewer"})
    assert [project.slug for project in access.projects_of(editor)] == ["billing"]
    assert role(editor, "billing") == "viewer"


def test_a_removed_member_is_out_on_their_next_request(manager, editor, visit):
    theirs = visit(editor)
    assert theirs.get("records").status_code == 200
    team.remove(manager, id_of(editor), "Left the company")
    assert theirs.get("records").status_code == 404
    assert "not in a project" in theirs.client.get("/").text


def test_a_change_that_cannot_be_audited_does_not_happen(manager, viewer, monkeypatch):
    monkeypatch.setattr(audit, "log", lambda *args, **detail: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        team.set_role(manager.inside("support"), id_of(viewer), "admin")
    assert role(viewer) == "viewer"


def test_only_an_owner_founds_an_organization(owner, admin):
    assert (
        role(owner, organizations.create(owner, organization="Lab", project="Bot").slug) == "owner"
    )
    with pytest.raises(PermissionDenied):
        organizations.create(admin, organization="Mine", project="Bot")
