"""The team, keys, projects and organizations, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable, is_signed_in
from tests.support.cast import PASSWORD


def take_secret(tab, id):
    secret = tab.page.locator(f"#{id}").inner_text()
    tab.page.keyboard.press("Escape")
    expect(tab.page.locator(f"#{id}")).to_have_count(0)
    return secret


def roles_of(tab, email):
    sql = """SELECT p.slug, g.role FROM accounts_member m
        JOIN accounts_user u ON u.id = m.user_id JOIN accounts_grant g ON g.member_id = m.id
        JOIN accounts_project p ON p.id = g.project_id WHERE u.email = ?"""
    return lambda: dict(tab.rows(sql, email))


def invite(tab, email, role):
    tab.open("team/")
    tab.click("Invite")
    tab.fill("Email", email)
    tab.page.get_by_role("radio", name=role).check()
    sql = "SELECT role FROM accounts_invitation WHERE email = ?"
    with tab.stores(lambda: tab.rows(sql, email), [(role.lower(),)]):
        tab.press("Invite")
    return take_secret(tab, "invitation")


def join(guest, link, email, role):
    guest.page.goto(link)
    guest.fill("Password", PASSWORD)
    with guest.stores(roles_of(guest, email), {guest.slug: role}):
        guest.press("Create account and join")


@pytest.mark.submits("invite", "renew_invitation", "withdraw_invitation")
def test_an_invitation_is_renewed_and_withdrawn(tab):
    def works(link):
        return lambda: tab.page.request.get(link).ok

    first = invite(tab, "late@example.com", "Viewer")
    expect(tab.page.get_by_role("region", name="Invitations")).to_contain_text("late@example.com")
    assert_usable(tab.page)
    with tab.stores(works(first), False):
        tab.choose("late@", "Get a new link")
        second = take_secret(tab, "invitation")
    tab.open("team/")
    with tab.stores(works(second), False):
        tab.choose("late@", "Withdraw")


@pytest.mark.submits("join", "change_member", "remove_member")
def test_a_dialog_left_open_does_not_give_access_back(tab):
    email = "guest@example.com"
    roles = roles_of(tab, email)
    with tab.other() as guest:
        join(guest, invite(tab, email, "Editor"), email, "editor")
    tab.open("team/")
    tab.choose(email, "Change access")
    support = tab.page.get_by_label("Support, production")
    support.select_option("viewer")

    with tab.other() as colleague:
        colleague.page.context.add_cookies(tab.site.cookies)
        colleague.open("team/")
        colleague.choose(email, "Change access")
        colleague.page.get_by_label(f"{tab.name}, production").select_option("")
        with colleague.stores(roles, {}):
            colleague.press("Save")
    with tab.stores(roles, {"support": "viewer"}):
        tab.press("Save")

    tab.choose(email, "Remove")
    tab.fill("Reason", "Visit over")
    with tab.stores(roles, {}):
        tab.press("Remove member")


@pytest.mark.submits("change_member: Change role", "leave_organization", "account_logout from home")
def test_an_admin_changes_a_role_and_leaves(tab):
    email, other = "lead@example.com", "junior@example.com"
    with tab.other() as junior:
        join(junior, invite(tab, other, "Viewer"), other, "viewer")
    with tab.other() as lead:
        join(lead, invite(tab, email, "Admin"), email, "admin")
        lead.open("team/")
        lead.choose(other, "Change role")
        lead.page.get_by_role("radio", name="Editor").check()
        with lead.stores(roles_of(tab, other), {tab.slug: "editor"}):
            lead.press("Change role")

        lead.open("/account/")
        expect(lead.page.get_by_role("navigation", name="Main")).not_to_contain_text("Organization")
        assert_usable(lead.page)
        lead.click("Leave")
        with lead.stores(roles_of(tab, email), {}):
            lead.press("Leave organization")
        lead.click("Your account")  # With no project left, there is no shell to put it in.
        expect(lead.page.get_by_role("link", name="Change password")).to_be_visible()
        lead.open("/")
        with lead.stores(is_signed_in(lead), False):
            lead.press("Sign out")


@pytest.mark.submits("account_logout from join", "join: Accept invitation")
def test_an_invitation_is_accepted_by_someone_who_has_an_account(tab):
    email, stranger = "known@example.com", "stranger@example.com"
    with tab.other() as known:
        join(known, invite(tab, email, "Viewer"), email, "viewer")
        tab.open("team/")
        tab.choose(email, "Remove")
        tab.fill("Reason", "A break")
        tab.press("Remove member")
        known.page.goto(invite(tab, email, "Editor"))
        with known.stores(roles_of(tab, email), {tab.slug: "editor"}):
            known.press("Accept invitation")

        known.page.goto(invite(tab, stranger, "Viewer"))
        with known.stores(is_signed_in(known), False):
            known.press("Sign out and continue")
        expect(known.page.get_by_role("button", name="Create account and join")).to_be_visible()


@pytest.mark.submits("new_organization from new_organization", "new_project from new_project")
def test_the_dialogs_that_create_also_work_as_pages(tab):
    sql = "SELECT slug FROM accounts_project WHERE slug LIKE 'paged%' ORDER BY slug"
    tab.open("/organizations/new/")
    tab.fill("Name", "Paged")
    tab.fill("First project", "Paged one")
    with tab.stores(lambda: tab.rows(sql), [("paged-one",)]):
        tab.press("Create organization")
    tab.open(tab.site.new_project)
    tab.fill("Name", "Paged two")
    with tab.stores(lambda: tab.rows(sql), [("paged-one",), ("paged-two",)]):
        tab.press("Create project")


@pytest.mark.submits("new_key", "edit_key", "rotate_key", "revoke_key")
def test_a_key_is_limited_edited_rotated_and_revoked(tab):
    def stored(*fields):
        keys = tab.get("keys")["results"]
        return [tuple(key[name] for name in fields) for key in keys if key["name"] != "Tests"]

    tab.open("keys/")
    tab.click("Create key")
    tab.fill("Name", "Agent")
    tab.page.get_by_label("Expires").select_option("date")
    tab.fill("Last day", "2099-03-04")
    tab.page.get_by_text("Limit to a user").click()
    tab.fill("Only this user", "  ")
    tab.fill("Only these scopes", " , ")
    tab.press("Create key")
    expect(tab.page.get_by_text("This names nothing.")).to_have_count(2)
    assert_usable(tab.page)
    tab.fill("Only this user", " ana ")
    tab.fill("Only these scopes", "billing")
    limits = [("ana", ["billing"], "2099-03-04T23:59:59Z")]
    with tab.stores(lambda: stored("user_id", "scopes", "expires_at"), limits):
        tab.press("Create key")
    for limit in "Only ana", "Only billing", "4 Mar 2099":
        expect(tab.page.get_by_role("dialog")).to_contain_text(limit)
    old = take_secret(tab, "token")

    tab.open("keys/")
    tab.choose(old[:12], "Edit")
    tab.fill("Name", "Phone")
    tab.api.patch(f"keys/{stored('id')[0][0]}", json={"requests_per_minute": 60})
    with tab.stores(lambda: stored("name", "requests_per_minute"), [("Phone", 60)]):
        tab.press("Save")

    tab.choose(old[:12], "Rotate")
    with tab.stores(lambda: stored("status"), [("active",), ("rotated",)]):
        tab.press("Rotate key")
    tab.open("keys/")
    tab.choose(old[:12], "Revoke")
    tab.fill("Reason", "Replaced")
    with tab.site.client(old) as api, tab.stores(lambda: api.get("status").status_code, 401):
        tab.press("Revoke key")


@pytest.mark.submits("settings", "delete_project")
def test_a_dialog_left_open_does_not_delete_the_project_that_took_its_address(tab, console_errors):
    def environments():
        return tab.rows("SELECT environment FROM accounts_project WHERE slug = ?", tab.slug)

    def ask_to_delete():
        tab.open("settings/")
        tab.click("Delete project")
        tab.fill(f"Type “{tab.name}” to confirm", tab.name)
        tab.fill("Reason", "Finished")

    tab.open("settings/")
    tab.fill("Environment", "staging")
    tab.api.patch("settings", json={"timezone": "Asia/Tokyo"}).raise_for_status()
    with tab.stores(environments, [("staging",)]):
        tab.press("Save")
    assert tab.get("settings")["timezone"] == "Asia/Tokyo"

    ask_to_delete()
    tab.site.submit(f"/p/{tab.slug}/settings/delete/", name=tab.name, reason="By a colleague")
    tab.site.submit(tab.site.new_project, name=tab.name, environment="new")
    assert tab.press("Delete project").status == 404
    expect(tab.page.get_by_text("That is no longer here.")).to_be_visible()
    assert environments() == [("new",)]

    ask_to_delete()
    with tab.stores(environments, []):
        tab.press("Delete project")
    console_errors.clear()


@pytest.mark.submits(
    "new_organization",
    "rename_organization",
    "new_project",
    "new_organization_key",
    "delete_organization",
)
def test_an_organization_from_first_to_last(tab):
    def projects():
        sql = """SELECT o.name, slug FROM accounts_organization o
            JOIN accounts_project ON organization_id = o.id WHERE slug LIKE 'twin%' ORDER BY slug"""
        return tab.rows(sql)

    tab.open()
    tab.page.locator(".switcher").click()
    tab.click("New organization")
    tab.fill("Name", "Trial")
    tab.fill("First project", "Twin")
    with tab.stores(projects, [("Trial", "twin")]):
        tab.press("Create organization")

    tab.click("Projects")
    tab.click("Rename organization")
    tab.fill("Organization name", "Pilot")
    with tab.stores(projects, [("Pilot", "twin")]):
        tab.press("Rename")
    tab.click("New project")
    tab.fill("Name", "Twin")
    with tab.stores(projects, [("Pilot", "twin"), ("Pilot", "twin-2")]):
        tab.press("Create project")
    expect(tab.page.locator(".switcher")).to_contain_text("twin-2")

    tab.click("API keys")
    tab.click("Create organization key")
    tab.fill("Name", "Terraform")
    sql = "SELECT name FROM accounts_organizationkey"
    with tab.stores(lambda: tab.rows(sql), [("Terraform",)]):
        tab.press("Create key")

    tab.open("/p/twin/organization/")
    assert_usable(tab.page)
    tab.click("Delete organization")
    expect(tab.page.get_by_text("This deletes 2 projects.")).to_be_visible()
    tab.fill("Type “Pilot” to confirm", "Acme")
    tab.fill("Reason", "The trial is over")
    tab.press("Delete organization")
    expect(tab.page.get_by_text("That is not its name")).to_be_visible()
    tab.fill("Type “Pilot” to confirm", "Pilot")
    with tab.stores(lambda: (projects(), tab.rows(sql)), ([], [])):
        tab.press("Delete organization")
