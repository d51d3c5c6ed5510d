"""An organization key's routes. In place of a project's slug, `-` is the organization itself."""

from typing import Any, cast
from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import invitations, keys, mail, organizations, projects, team
from accounts.access import Authority, Manager
from memory.services.projects import deletion
from quoth.types.selections import Explained

from ..authentication import HasOrganizationKey
from ..routes.keys import (
    IssuedKey,
    KeyChange,
    KeyDetails,
    KeyPage,
    KeyQuery,
    KeyRotation,
    KeyView,
    NewKey,
)
from ..schema import describe
from . import types

WHOLE = "-"  # No slug is this.


class ManagerView(KeyView):
    permission_classes = (HasOrganizationKey,)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.manager.key:
            keys.mark_organization_key_used(self.manager.key)

    @property
    def manager(self) -> Manager:
        return cast(Manager, self.request.auth)

    @property
    def by(self) -> Authority:
        slug = self.kwargs["slug"]
        return self.manager if slug == WHOLE else self.manager.inside(slug)


class Projects(ManagerView):
    @describe("List projects", reply=types.ProjectList)
    def get(self, request: Request) -> Response:
        found = self.manager.organization.projects.all()
        return Response(types.ProjectList([types.ProjectDetails.of(each) for each in found]))

    @describe(
        "Create a project", body=types.NewProject, reply=types.ProjectDetails, statuses=(201,)
    )
    def post(self, request: Request) -> Response:
        given = dict(types.NewProject.parse(self.body))
        project = projects.create(self.manager.organization, **given, by=self.manager.name)
        return Response(types.ProjectDetails.of(project), 201)


class TheOrganization(ManagerView):
    @describe("Get the organization", reply=types.OrganizationDetails)
    def get(self, request: Request) -> Response:
        organization = self.manager.organization
        return Response(types.OrganizationDetails(organization.id, organization.name))

    @describe(
        "Rename the organization", body=types.OrganizationChange, reply=types.OrganizationDetails
    )
    def patch(self, request: Request) -> Response:
        renamed = organizations.rename(self.manager, types.OrganizationChange.parse(self.body).name)
        return Response(types.OrganizationDetails(renamed.id, renamed.name))


class OneProject(ManagerView):
    @describe("Get a project", reply=types.ProjectDetails)
    def get(self, request: Request, slug: str) -> Response:
        return Response(types.ProjectDetails.of(self.manager.inside(slug).project))

    @describe("Change a project", body=types.ProjectChange, reply=types.ProjectDetails)
    def patch(self, request: Request, slug: str) -> Response:
        caller, changes = self.manager.inside(slug), types.ProjectChange.parse(self.body)
        return Response(types.ProjectDetails.of(projects.update(caller, **dict(changes))))

    @describe("Delete a project", body=types.ProjectDeletion, reply=types.DeletedProject)
    def delete(self, request: Request, slug: str) -> Response:
        """With all of its memory, keys and roles. It cannot be undone."""
        caller, given = self.manager.inside(slug), types.ProjectDeletion.parse(self.body)
        held = deletion.contents(caller)
        if not given.dry_run:
            deletion.delete(caller, given.reason)
        return Response(types.DeletedProject(not given.dry_run, held.records, held.keys))


class Members(ManagerView):
    @describe("List members", reply=types.MemberList)
    def get(self, request: Request, slug: str) -> Response:
        """Those who can open the project or, under `-`, everyone in the organization."""
        return Response(types.MemberList(list(map(types.MemberDetails.of, team.members(self.by)))))


class OneMember(ManagerView):
    @describe("Set a member's role", body=types.RoleChange, reply=types.MemberDetails)
    def put(self, request: Request, slug: str, member_id: int) -> Response:
        member = team.set_role(self.by, member_id, types.RoleChange.parse(self.body).role)
        return Response(types.MemberDetails.of(member))

    @describe("Remove a member", body=Explained, reply=types.RemovedMember)
    def delete(self, request: Request, slug: str, member_id: int) -> Response:
        """From the project or, under `-`, from the organization."""
        member = team.remove(self.by, member_id, Explained.parse(self.body).reason or "")
        return Response(types.RemovedMember(member.id, member.user.email))


class Invitations(ManagerView):
    @describe("List invitations", reply=types.InvitationList)
    def get(self, request: Request, slug: str) -> Response:
        found = invitations.listed(self.by)
        return Response(types.InvitationList(list(map(types.InvitationDetails.of, found))))

    @describe(
        "Invite someone", body=types.NewInvitation, reply=types.InvitationDetails, statuses=(201,)
    )
    def post(self, request: Request, slug: str) -> Response:
        """Inviting an address again replaces its link."""
        by, given = self.by, types.NewInvitation.parse(self.body)
        made = invitations.invite(by, **dict(given), origin=mail.origin(request))
        details = types.InvitationDetails.of(made.invitation, made.link, made.mail_failed)
        return Response(details, 201, headers={"Cache-Control": "no-store"})


class OneInvitation(ManagerView):
    @describe("Withdraw an invitation", reply=types.InvitationDetails)
    def delete(self, request: Request, slug: str, invitation_id: UUID) -> Response:
        return Response(types.InvitationDetails.of(invitations.withdraw(self.by, invitation_id)))


class Keys(ManagerView):
    @describe("List a project's keys", query=KeyQuery, reply=KeyPage)
    def get(self, request: Request, slug: str) -> Response:
        """Under `-`, the organization's own."""
        return self.list_keys()

    @describe("Create a project's key", body=NewKey, reply=IssuedKey, statuses=(201,))
    def post(self, request: Request, slug: str) -> Response:
        """Under `-`, an organization key, which takes only `name` and `expires_at`."""
        return self.create_key()


class OneKey(ManagerView):
    @describe("Get a project's key", reply=KeyDetails)
    def get(self, request: Request, slug: str, key_id: UUID) -> Response:
        return Response(KeyDetails.of(keys.get(self.by, key_id)))

    @describe("Change a project's key", body=KeyChange, reply=KeyDetails)
    def patch(self, request: Request, slug: str, key_id: UUID) -> Response:
        return self.change_key(key_id)

    @describe("Revoke a project's key", body=Explained, reply=KeyDetails)
    def delete(self, request: Request, slug: str, key_id: UUID) -> Response:
        return self.revoke_key(key_id)


class Rotate(ManagerView):
    @describe("Rotate a project's key", body=KeyRotation, reply=IssuedKey, statuses=(201,))
    def post(self, request: Request, slug: str, key_id: UUID) -> Response:
        return self.rotate_key(key_id)


urlpatterns = [
    path("projects", Projects.as_view()),
    path(f"projects/{WHOLE}", TheOrganization.as_view()),
    path("projects/<slug:slug>", OneProject.as_view()),
    path("projects/<slug:slug>/members", Members.as_view()),
    path("projects/<slug:slug>/members/<int:member_id>", OneMember.as_view()),
    path("projects/<slug:slug>/invitations", Invitations.as_view()),
    path("projects/<slug:slug>/invitations/<uuid:invitation_id>", OneInvitation.as_view()),
    path("projects/<slug:slug>/keys", Keys.as_view()),
    path("projects/<slug:slug>/keys/<uuid:key_id>", OneKey.as_view()),
    path("projects/<slug:slug>/keys/<uuid:key_id>/rotate", Rotate.as_view()),
]
