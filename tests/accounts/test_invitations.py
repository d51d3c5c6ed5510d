from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.test import Client
from django.utils import timezone

from accounts import access, invitations, keys, team
from accounts.models import Invitation, User
from tests.dashboard.visiting import error_beside, snippet
from tests.support.cast import PASSWORD

NEW = "new@example.com"


def invite(by, email=NEW, role="editor"):
    return invitations.invite(by, email=email, role=role, origin="http://testserver")


def role(email):
    return access.caller_for_member(User.objects.get(email=email), "support").role


def test_a_link_makes_one_account(operator, client, trail):
    link = invite(operator, " New@Example.com ").link
    assert link.rpartition("/")[2] not in str(Invitation.objects.values().get())
    assert "too common" in error_beside(client.post(link, {"password": "password"}), "password")
    assert client.post(link, {"password": PASSWORD}).url == "/p/support/"
    assert (role(NEW), trail()[-1]) == ("editor", "invitation.accepted")
    assert Client().post(link, {"password": PASSWORD}).status_code == 404


def test_an_existing_account_must_sign_in_to_accept(operator, outsider, viewer, client, visit):
    link = invite(operator, outsider.email).link
    assert "Sign in to accept" in client.post(link, {"password": "a new one of mine"}).text
    assert "you are signed in as" in visit(viewer).client.post(link).text
    with pytest.raises(PermissionDenied):
        invitations.accept(link.rpartition("/")[2], viewer)
    assert visit(outsider).client.post(link).url == "/p/support/"
    assert (role(outsider.email), role(viewer.email)) == ("editor", "viewer")


def test_a_link_ends_when_replaced_withdrawn_or_old(operator, client, monkeypatch):
    replaced, withdrawn, old = invite(operator), invite(operator), invite(operator, "b@example.com")
    invitations.withdraw(operator, withdrawn.invitation.id)
    assert [client.get(o.link).status_code for o in (replaced, withdrawn, old)] == [404, 404, 200]
    later = timezone.now() + timedelta(days=7)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert client.post(old.link, {"password": PASSWORD}).status_code == 404


def test_an_invitation_ends_with_its_makers_right_to_give_it(manager, admin, client):
    link = invite(access.caller_for_member(admin, "support"), role="admin").link
    team.set_role(manager.inside("support"), admin.memberships.get().id, "editor")
    assert client.get(link).status_code == 404


def test_revoking_a_key_ends_its_invitations_and_no_others(operator, client):
    key, token = keys.create(operator, name="Leaked", permissions=["admin"])
    theirs, other = invite(access.caller_for_key(token)), invite(operator, "other@example.com")
    keys.revoke(operator, key.id)
    assert [client.get(offer.link).status_code for offer in (theirs, other)] == [404, 200]


def test_a_removed_member_cannot_return_by_an_earlier_link(manager, viewer, visit):
    link = invite(manager, viewer.email, "owner").link
    team.remove(manager, viewer.memberships.get().id)
    assert visit(viewer).client.post(link).status_code == 404


def test_accepting_never_lowers_a_role(manager, operator, outsider, visit):
    links = [invite(manager, outsider.email, "owner").link, invite(operator, outsider.email).link]
    for link in links:
        assert visit(outsider).client.post(link).status_code == 302
    assert role(outsider.email) == "owner"


@pytest.mark.parametrize(
    ("email", "offered", "field"),
    [
        (NEW, "owner", "role"),
        ("admin@example.com", "viewer", "email"),
        ("a@b.c\nBcc: x", "viewer", "email"),
    ],
)
def test_a_bad_invitation_is_refused(admin, email, offered, field):
    with pytest.raises(ValidationError) as refusal:
        invite(access.caller_for_member(admin, "support"), email, offered)
    assert list(refusal.value.message_dict) == [field]


def test_with_smtp_only_the_mailbox_gets_the_link(mailbox, admin, visit, client, settings):
    settings.QUOTH_PUBLIC_URL = "https://quoth.example.com"
    reply = visit(admin).post("invite", email=NEW, role="viewer", send_email="on")
    assert "Invitation sent" in reply.text
    assert "/join/" not in reply.text
    assert (mailbox.letters[0]["To"], mailbox.letters[0]["Subject"]) == (
        NEW,
        "Join Support on Quoth",
    )
    client.post(mailbox.link().removeprefix("https://quoth.example.com"), {"password": PASSWORD})
    assert User.objects.get(email=NEW).emailaddress_set.get().verified


def test_when_mail_fails_the_link_is_shown_and_works(mailbox, admin, visit, client):
    mailbox.refusing = True
    reply = visit(admin).post("invite", email=NEW, role="viewer", send_email="on")
    assert "could not be sent" in reply.text
    client.post(snippet(reply, "invitation"), {"password": PASSWORD})
    assert role(NEW) == "viewer"


def test_there_is_no_other_way_to_sign_up(client, owner):
    reply = client.post("/accounts/signup/", {"email": NEW, "password1": PASSWORD})
    assert "by invitation" in reply.text
    assert User.objects.count() == 1
