"""Members and invitations: the project's for an admin, and the organization's for an owner."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from accounts import credentials, invitations, keys, mail, team
from accounts.access import Authority, Caller, Manager, manager_of
from accounts.models import Role
from dashboard.forms.accounts.team import AccessForm, InvitationForm, RoleForm
from dashboard.forms.base import ReasonForm
from dashboard.pages import ACTION, FORM, go_to, project_view, show, signed_in, url_of

IDS = "team_%s"


@project_view("admin")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    by = _reach(caller)
    context = {"members": team.members(by), "invitations": invitations.listed(by)}
    return show(request, caller, "team/page", **context, guarded=credentials.with_second_factor())


@project_view("admin", FORM)
def invite(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = InvitationForm(request.POST or None, by_owner=caller.is_owner, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            by = manager_of(caller) if form.cleaned_data["role"] == Role.OWNER else caller
            offer = invitations.invite(by, **form.cleaned_data, origin=mail.origin(request))
            return show(request, caller, "team/invited", offer=offer)
    return show(request, caller, "team/invite", form=form)


@project_view("admin", ACTION)
def renew(request: HttpRequest, caller: Caller, invitation_id: UUID) -> HttpResponse:
    """Only a hash of a link is kept, so sending it again means making a new one."""
    by = _reach(caller)
    old = invitations.get(by, invitation_id)
    if isinstance(by, Manager) and old.project:
        by = by.inside(old.project.slug)
    same = {"email": old.email, "role": old.role, "origin": mail.origin(request)}
    try:
        offer = invitations.invite(by, **same, send_email="send_email" in request.POST)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return go_to(request, url_of(caller.project, "team"))
    return show(request, caller, "team/invited", offer=offer)


@project_view("admin", ACTION)
def withdraw(request: HttpRequest, caller: Caller, invitation_id: UUID) -> HttpResponse:
    invitation = invitations.withdraw(_reach(caller), invitation_id)
    return _done(request, caller, f"The link for {invitation.email} no longer works.")


@project_view("admin", FORM)
def change(request: HttpRequest, caller: Caller, member_id: int) -> HttpResponse:
    if caller.is_owner:
        return _change_access(request, caller, member_id)
    member = team.get(caller, member_id)
    held = {"role": team.role_in(caller.project, member)}
    form = RoleForm(request.POST or None, initial=held, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            if changes := form.changes():
                team.set_role(caller, member_id, changes["role"])
            return _done(request, caller, "Role changed." if changes else "Nothing was changed.")
    return show(request, caller, "team/role", form=form, member=member)


@project_view("admin", FORM)
def remove(request: HttpRequest, caller: Caller, member_id: int) -> HttpResponse:
    by = _reach(caller)
    member, form = team.get(by, member_id), ReasonForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            team.remove(by, member_id, form.cleaned_data["reason"])
            return _done(request, caller, f"{member.user.email} has been removed.")
    count = team.projects_held(member).count() if caller.is_owner else 1
    made = keys.made_by(by, member.user.email)
    return show(request, caller, "team/remove", form=form, member=member, count=count, made=made)


def _change_access(request: HttpRequest, caller: Caller, member_id: int) -> HttpResponse:
    manager = manager_of(caller)
    member = team.get(manager, member_id)
    form = AccessForm(request.POST or None, member, manager.organization.projects.all())
    if form.is_valid():
        with form.catching():
            team.set_access(manager, member_id, form.changes().get("owner"), form.roles())
            return _done(
                request, caller, "Access changed." if form.changes() else "Nothing was changed."
            )
    return show(request, caller, "team/access", form=form, member=member)


def _reach(caller: Caller) -> Authority:
    return manager_of(caller) if caller.is_owner else caller


def _done(request: HttpRequest, caller: Caller, message: str) -> HttpResponse:
    """Someone who has just given up their own role can no longer open this page."""
    messages.success(request, message)
    member = signed_in(request).memberships.filter(organization=caller.organization).first()
    stays = member and team.role_in(caller.project, member) in (Role.ADMIN, Role.OWNER)
    return go_to(request, url_of(caller.project, "team") if stays else reverse("dashboard:home"))


urlpatterns = [
    path("team/", index, name="team"),
    path("team/invite/", invite, name="invite"),
    path("team/invitations/<uuid:invitation_id>/renew/", renew, name="renew_invitation"),
    path("team/invitations/<uuid:invitation_id>/withdraw/", withdraw, name="withdraw_invitation"),
    path("team/<int:member_id>/", change, name="change_member"),
    path("team/<int:member_id>/remove/", remove, name="remove_member"),
]
