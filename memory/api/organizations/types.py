"""What the routes under /api/v1/projects take and give."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from accounts.models import Invitation, Member, Project
from quoth.types.common.validation import DryRun, Flag, Input, Name, Reason


class NewProject(Input):
    name: Name
    environment: Name = "production"
    """A label, such as staging."""


class ProjectChange(Input):
    name: Name | None = None
    environment: Name | None = None


class ProjectDeletion(Input):
    reason: Reason
    dry_run: DryRun = False
    """Only count what would go."""


class OrganizationChange(Input):
    name: Name


class RoleChange(Input):
    role: Literal["viewer", "editor", "admin", "owner", "member"]
    """In a project, one of the first three. Under `-`, owner or member."""


class NewInvitation(Input):
    email: Name
    role: Literal["viewer", "editor", "admin", "owner"]
    """In a project, one of the first three. Under `-`, owner."""
    send_email: Flag = True
    """False returns the link even where Quoth could email it."""


@dataclass(frozen=True, slots=True)
class OrganizationDetails:
    id: UUID
    name: str


@dataclass(frozen=True, slots=True)
class ProjectDetails:
    slug: str
    name: str
    environment: str
    created_at: datetime

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(project.slug, project.name, project.environment, project.created_at)


@dataclass(frozen=True, slots=True)
class ProjectList:
    results: list[ProjectDetails]


@dataclass(frozen=True, slots=True)
class DeletedProject:
    deleted: bool
    records: int | None
    """Null if the project's file could not be read."""
    keys: int


@dataclass(frozen=True, slots=True)
class MemberDetails:
    id: int
    email: str
    is_owner: bool
    roles: dict[str, str]
    """By project slug. An owner holds every project, and has none."""

    @classmethod
    def of(cls, member: Member) -> Self:
        roles = {grant.project.slug: grant.role for grant in member.grants.all()}
        return cls(member.id, member.user.email, member.is_owner, roles)


@dataclass(frozen=True, slots=True)
class MemberList:
    results: list[MemberDetails]


@dataclass(frozen=True, slots=True)
class RemovedMember:
    id: int
    email: str


@dataclass(frozen=True, slots=True)
class InvitationDetails:
    id: UUID
    email: str
    role: str
    project: str | None
    emailed: bool
    invited_by: str
    expires_at: datetime
    link: str | None = None
    """Only when it is made, and only if it was not emailed."""
    mail_failed: bool = False

    @classmethod
    def of(cls, it: Invitation, link: str | None = None, mail_failed: bool = False) -> Self:
        slug = it.project.slug if it.project else None
        about = (it.id, it.email, it.role, slug, it.emailed, it.invited_by, it.expires_at)
        return cls(*about, link, mail_failed)


@dataclass(frozen=True, slots=True)
class InvitationList:
    results: list[InvitationDetails]
