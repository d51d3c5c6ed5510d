"""The Team, API keys and project pages, through the test client."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import access, invitations, keys, projects, team
from accounts.models import ApiKey, AuditEntry, Project
from memory.services import records
from memory.services.projects import attention
from tests.dashboard.visiting import error_beside, snippet, text_of
from tests.support.cast import Api, join

MARKUP = "<i>x</i>"


def test_a_key_gets_the_limits_that_were_typed(visit, admin):
    form = {"name": "Agent", "user_id": "ana", "scopes": "a, b", "requests_per_minute": 60}
    refused = visit(admin).post("new_key", **form, permissions="admin")
    assert "cannot be admin" in error_beside(refused, "permissions")
    reply = visit(admin).post("new_key", **form, permissions="read", expires_at=7)
    caller = access.caller_for_key(snippet(reply, "token"))
    assert (caller.permissions, caller.user_id, caller.scopes) == ({"read"}, "ana", {"a", "b"})
    assert (caller.expires_at - caller.key.created_at).total_seconds() == pytest.approx(
        7 * 86400, abs=60
    )
    assert "60 a minute" in visit(admin).get("keys").text
    visit(admin).post("edit_key", caller.key.id, name="Phone", requests_per_minute="")
    assert list(ApiKey.objects.values_list("name", "requests_per_minute")) == [("Phone", None)]


def test_organization_keys_are_for_owners_alone(visit, owner, admin):
    token = snippet(visit(owner).post("new_organization_key", name="Terraform"), "token")
    key = access.manager_for_key(token).key
    assert "Terraform" not in visit(admin).get("keys").text
    assert visit(admin).post("new_organization_key", name="Mine").status_code == 403
    assert visit(admin).post("revoke_key", key.id, reason="Because").status_code == 404
    visit(owner).post("revoke_key", key.id, reason="Leaked")
    assert Api(token).get("projects").status_code == 401


def test_an_admin_changes_roles_and_cannot_invite_an_owner(visit, admin, viewer):
    me, member = visit(admin), viewer.memberships.get().id
    assert error_beside(me.post("invite", email="a@example.com", role="owner"), "role")
    me.post("change_member", member, role="editor")
    assert access.caller_for_member(viewer, "support").role == "editor"
    assert "ends their access to 1 project" in text_of(me.get("remove_member", member))
    me.post("remove_member", member, reason="Moved on")
    assert not access.projects_of(viewer)
    assert me.post("change_member", admin.memberships.get().id, role="viewer").url == "/"


def test_an_owner_gives_access_by_project_and_cannot_be_the_last_to_go(
    visit, owner, viewer, organization, project
):
    roles = {f"in_{projects.create(organization, 'Billing').id}": "admin", f"in_{project.id}": ""}
    me = visit(owner)
    me.post("change_member", viewer.memberships.get().id, **roles)
    assert [project.slug for project in access.projects_of(viewer)] == ["billing"]
    assert "last owner" in me.post("remove_member", owner.memberships.get().id, reason="Bye").text
    assert "last owner" in me.client.post(f"/organizations/{organization.id}/leave/").text
    visit(viewer).client.post(f"/organizations/{organization.id}/leave/")
    assert not viewer.memberships.exists()


def test_a_new_link_replaces_the_old(visit, owner, operator, client):
    first = invitations.invite(operator, email="a@example.com", role="viewer", origin="")
    second = snippet(visit(owner).post("renew_invitation", first.invitation.id), "invitation")
    assert (client.get(first.link).status_code, client.get(second).status_code) == (404, 200)


def test_a_project_is_renamed_deleted_and_replaced(visit, owner, operator, organization, remember):
    remember("One.")
    records.revoke(operator, remember("Two."), {"reason": "Wrong"})
    me = visit(owner)
    assert "30 characters" in error_beside(
        me.post("settings", name="Help", environment="x" * 31), "environment"
    )
    me.post("settings", name="Help", environment="staging")
    asked = text_of(me.post("delete_project", reason=""))
    assert "Delete Help (staging)?" in asked
    assert "deletes 2 records." in asked
    assert "not its name" in me.post("delete_project", name="Support", reason="Finished").text
    me.post("delete_project", name="Help", reason="Finished")
    assert (route := f"/organizations/{organization.id}/projects/new/") in me.client.get("/").text
    assert me.client.post(route, {"name": "Next", "environment": "test"}).url == "/p/next/"
    assert Project.objects.get().organization == organization


def test_only_owners_create_projects_and_organizations(visit, admin, outsider, organization):
    route = f"/organizations/{organization.id}/projects/new/"
    assert [visit(user).client.get(route).status_code for user in (admin, outsider)] == [403, 404]
    assert visit(admin).client.get("/organizations/new/").status_code == 403


def test_names_stay_text(visit, owner, operator, organization):
    key, _ = keys.create(operator, name=MARKUP, user_id=MARKUP, scopes=[MARKUP])
    link = invitations.invite(operator, email="a@example.com", role="viewer", origin="").link
    me = visit(owner)
    me.post("settings", name=MARKUP, environment=MARKUP)
    me.post("rename_organization", name=MARKUP)
    pages = [me.get(name) for name in ("keys", "team", "invite", "settings", "delete_project")]
    pages += [me.get(f"{verb}_key", key.id) for verb in ("edit", "rotate", "revoke")]
    pages += [me.get("change_member", owner.memberships.get().id)]
    pages += [me.client.get(url) for url in (link, "/account/")]
    for page in pages:
        assert MARKUP not in page.text
        assert "&lt;i&gt;x" in page.text
        assert "&amp;lt;" not in page.text


@pytest.mark.parametrize("name", ["keys", "team"])
def test_queries_do_not_grow_with_the_list(visit, owner, operator, project, name):
    me, counts = visit(owner), []
    for number in range(3):
        join(project, "editor", f"editor{number}")
        keys.create(operator, name="Agent")
        invitations.invite(operator, email=f"{number}@example.com", role="viewer", origin="")
        with CaptureQueriesContext(connection) as queries:
            me.get(name)
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_removing_a_member_names_their_keys_everywhere_and_shows_in_each_trail(
    visit, owner, admin, organization, project
):
    billing, _ = (projects.create(organization, name) for name in ("Billing", "Elsewhere"))
    member = admin.memberships.get()
    team.assign(billing, member, "admin")
    key, _ = keys.create(access.caller_for_member(admin, "billing"), name="Invoices")

    asked = text_of(visit(owner).get("remove_member", member.id))
    assert "They created 1 key" in asked
    assert f"Invoices{key.prefix}…Billing" in asked
    visit(owner).post("remove_member", member.id, reason="Left")
    places = AuditEntry.objects.filter(action="member.removed").values_list("project_id", flat=True)
    assert set(places) == {project.id, billing.id, None}


def test_a_key_warns_of_its_end_only_in_the_second_half_of_its_life(operator):
    key, _ = keys.create(operator, name="Trial", expires_at=timezone.now() + timedelta(days=3))
    assert attention.needed(operator).expiring_keys == []
    ApiKey.objects.update(created_at=timezone.now() - timedelta(days=4))
    assert [notice.prefix for notice in attention.needed(operator).expiring_keys] == [key.prefix]


@pytest.mark.parametrize("day", ["", "2001-01-01", "soon"])
def test_a_key_that_should_end_on_a_date_is_not_made_without_one(visit, admin, day):
    form = {"name": "Agent", "permissions": "read", "expires_at": "date", "last_day": day}
    assert error_beside(visit(admin).post("new_key", **form), "last_day")
    assert not ApiKey.objects.exists()


def test_the_only_organization_is_not_deleted(visit, owner, organization):
    form = {"name": organization.name, "reason": "Tidy"}
    reply = visit(owner).client.post(f"/organizations/{organization.id}/delete/", form)
    assert "only organization" in text_of(reply)
    assert Project.objects.exists()


@pytest.mark.parametrize("stamp", ["{", "[1]", '{"name": {"a": []}, "requests_per_minute": "x"}'])
def test_a_garbled_stamp_changes_nothing(visit, admin, operator, stamp):
    key, _ = keys.create(operator, name="Agent")
    form = {"name": "Phone", "requests_per_minute": 5, "opened_with": stamp}
    assert visit(admin).post("edit_key", key.id, **form).status_code == 400
    assert ApiKey.objects.get().name == "Agent"
