import pytest

from accounts import access
from accounts.models import AuditEntry, OrganizationKey
from memory.services.projects import files
from tests.support.cast import PASSWORD, Api


@pytest.fixture
def org(organization_api):
    return organization_api


def test_a_script_makes_a_project_uses_it_and_deletes_it(org):
    assert org.post("projects", name="Bot", environment="staging").json()["slug"] == "bot"
    Api(token := org.post("projects/bot/keys", name="Agent").json()["key"]).remember("Hello.")
    stored = files.path_of(access.caller_for_key(token).project.id)
    assert org.patch("projects/bot", name="Robot").json()["slug"] == "bot"
    assert [each["name"] for each in org.get("projects").json()["results"]] == ["Robot", "Support"]
    assert org.delete("projects/bot").json()["error"]["field"] == "reason"
    counted = org.delete("projects/bot", reason="Done", dry_run=True).json()
    assert (counted, stored.exists()) == ({"deleted": False, "records": 1, "keys": 1}, True)
    assert org.delete("projects/bot", reason="Done").json()["deleted"]
    assert (Api(token).get("status").status_code, stored.exists()) == (401, False)
    last = AuditEntry.objects.latest("seq")
    assert (last.action, last.actor, last.reason) == (
        "project.deleted",
        f"key {org.key.prefix}",
        "Done",
    )
    assert OrganizationKey.objects.get().last_used_at


def test_a_damaged_project_can_be_deleted(org, project):
    files.folder().mkdir(exist_ok=True)
    files.path_of(project.id).write_text("not a database" * 100)
    assert org.delete("projects/support", reason="Damaged").json()["records"] is None
    assert not files.path_of(project.id).exists()


def test_a_script_manages_members(org, owner, client):
    invited = org.post(
        "projects/support/invitations", email="new@example.com", role="viewer"
    ).json()
    assert org.get("projects/-/invitations").json()["results"] == [invited | {"link": None}]
    client.post(invited["link"], {"password": PASSWORD})
    boss, new = (member["id"] for member in org.get("projects/support/members").json()["results"])
    assert org.put(f"projects/support/members/{new}", role="admin").json()["roles"] == {
        "support": "admin"
    }
    assert "last owner" in org.delete(f"projects/-/members/{boss}").json()["error"]["message"]
    assert org.put(f"projects/-/members/{new}", role="owner").json()["is_owner"]
    assert org.delete(f"projects/-/members/{boss}", reason="Left").json()["email"] == owner.email
    assert not access.projects_of(owner)
    second = org.post("projects/-/invitations", email=owner.email, role="owner").json()
    org.delete(f"projects/-/invitations/{second['id']}")
    assert client.get(second["link"]).status_code == 404


def test_an_organization_key_renames_and_rotates_itself(org):
    assert org.patch("projects/-", name="Acme Ltd").json() == org.get("projects/-").json()
    assert org.post("projects/-/keys", name="CI", user_id="ana").status_code == 400
    new = Api(org.post(f"projects/-/keys/{org.key.id}/rotate", overlap_seconds=0).json()["key"])
    assert (org.get("projects").status_code, new.get("projects/-").json()["name"]) == (
        401,
        "Acme Ltd",
    )


def test_each_kind_of_key_keeps_to_its_own_routes(org, api):
    for reply in (
        org.get("records"),
        org.post("recall", query="x"),
        org.get("keys"),
        api.get("projects"),
    ):
        assert reply.status_code == 403
    with pytest.raises(access.KeyRefused, match="reads no memory"):
        access.caller_for_key(org.token, "mcp")


def test_another_organization_does_not_exist(org, outsider, api_with, other_project):
    member, key = outsider.memberships.get().id, api_with("read", project=other_project).key.id
    routes = [
        "sales/members/1",
        f"-/members/{member}",
        f"support/members/{member}",
        f"support/keys/{key}",
        f"-/members/{10**30}",
    ]
    assert {org.delete(f"projects/{route}").status_code for route in routes} == {404}
    assert org.get("projects/sales").status_code == 404
