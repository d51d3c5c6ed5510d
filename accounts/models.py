from typing import ClassVar, Literal
from urllib.parse import urlsplit
from uuid import uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone
from django.utils.text import slugify


class Permission(models.TextChoices):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    ADMIN = "admin"


class Role(models.TextChoices):
    """From least to most. Owner is held in an organization, and the others in a project."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"
    OWNER = "owner"


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None) -> "User":
        user = self.model(email=email.strip().lower())
        user.set_password(password)
        user.full_clean()
        user.save()
        return user


class User(AbstractBaseUser):
    """Someone who signs in to the dashboard. End users, whose memory is kept, are not these."""

    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"


class Organization(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    """A person's place in an organization."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    is_owner = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("organization", "user", name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.organization}"


class Installation(models.Model):
    """Its one row tells this control plane from any other that is given the same replica."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)

    def __str__(self) -> str:
        return str(self.id)


class Node(models.Model):
    """One of several servers. Its id is kept in its data folder, so a new folder is a new node."""

    id = models.CharField(primary_key=True, max_length=64, editable=False)
    name = models.SlugField(db_index=False)
    url = models.CharField(max_length=2000)
    version = models.CharField(max_length=50)
    fingerprint = models.CharField(max_length=64)  # Of the settings that all nodes must share.
    seen_at = models.DateTimeField(null=True, blank=True)  # By the database's clock.
    retired_at = models.DateTimeField(null=True, blank=True)  # It can never write again.
    report = models.JSONField(default=dict, blank=True)  # Its disk and replica, when last seen.

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(retired_at=None), name="one_node_of_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Project(models.Model):
    """One memory file, which is named after its id."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    # Null for a project that the command line made before there was an owner.
    organization = models.ForeignKey(
        Organization, models.PROTECT, null=True, blank=True, related_name="projects"
    )
    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True)
    environment = models.CharField(max_length=30, default="production")
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    # Null on a server that stands alone.
    node = models.ForeignKey(Node, models.PROTECT, null=True, blank=True, related_name="projects")

    class Meta:
        ordering = ["is_sample", "name", "environment"]

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        """For a list, where two may have one name. No two have the same label."""
        return self.name if slugify(self.name) == self.slug else f"{self.name} ({self.slug})"


class Move(models.Model):
    """A project on its way to another node. The row goes once nothing is left at its origin."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    origin = models.ForeignKey(Node, models.CASCADE, related_name="+")
    to = models.ForeignKey(Node, models.CASCADE, related_name="+")
    error = models.TextField(blank=True)  # Why it was given up.

    def __str__(self) -> str:
        return f"{self.project} to {self.to}"


class Grant(models.Model):
    """A member's role in one project. It ends with their membership."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="grants")
    project = models.ForeignKey(Project, models.CASCADE, related_name="grants")
    role = models.CharField(max_length=10, choices=Role.choices[:-1])

    class Meta:
        constraints = [models.UniqueConstraint("member", "project", name="one_role")]

    def __str__(self) -> str:
        return f"{self.member.user} as {self.role} of {self.project}"


class Invitation(models.Model):
    """An offer of a role. Accepting or withdrawing it deletes the row, so a link works once."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    # Null for an owner, whose role is in no one project.
    project = models.ForeignKey(
        Project, models.CASCADE, null=True, blank=True, related_name="invitations"
    )
    email = models.EmailField(db_index=True)
    role = models.CharField(max_length=10, choices=Role.choices)
    digest = models.CharField(max_length=64, unique=True)
    # Only the mailbox has seen an emailed link, so using it proves the address.
    emailed = models.BooleanField(default=False)
    invited_by = models.CharField(max_length=254)  # The name in the audit trail.
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"{self.email} as {self.role}"

    @property
    def domain(self) -> Project | Organization:
        return self.project or self.organization

    @property
    def inviter(self) -> str:
        """As the invited person is told it. A key's name would mean nothing to them."""
        return self.invited_by if "@" in self.invited_by else self.organization.name

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Key(models.Model):
    """What a project's keys and an organization's have in common."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=16)  # Enough of the token to tell keys apart.
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.CharField(max_length=254, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    rotated_at = models.DateTimeField(null=True, blank=True)  # Its expiry is then the overlap.
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def actor(self) -> str:
        """What the audit trail calls it."""
        return f"key {self.prefix}"

    @property
    def status(self) -> Literal["active", "rotated", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= timezone.now():
            return "expired"
        return "rotated" if self.rotated_at else "active"

    @property
    def works(self) -> bool:
        return self.status in ("active", "rotated")


class ApiKey(Key):
    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    permissions = models.JSONField()
    user_id = models.CharField(max_length=256, blank=True)  # The end user that it is bound to.
    scopes = models.JSONField(null=True, blank=True)  # Null for every scope.
    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)  # Null: the server's.


class OrganizationKey(Key):
    """Manages projects, members and keys as an owner does, and opens no memory."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="keys")


class Connection(models.Model):
    """An app that a member has let in through OAuth.

    Its key holds its limits, its usage and its end. Nobody was ever shown that key's own token.
    """

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True, related_name="connection")
    user = models.ForeignKey(User, models.CASCADE, related_name="connections")
    client_id = models.TextField()
    redirect_uri = models.TextField()
    code_challenge = models.CharField(max_length=43)

    def __str__(self) -> str:
        return f"{self.key} of {self.user}"

    @property
    def host(self) -> str:
        """Where the member was sent back to. Unlike the app's name, it cannot be made up."""
        return urlsplit(self.redirect_uri).hostname or ""


class ConnectionToken(models.Model):
    class Kind(models.TextChoices):
        CODE = "code"
        ACCESS = "access"
        REFRESH = "refresh"

    digest = models.CharField(max_length=64, primary_key=True)
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tokens")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    permissions = models.JSONField()  # An app may ask for fewer than its key has.
    expires_at = models.DateTimeField()
    spent_at = models.DateTimeField(null=True, blank=True)  # Codes and refresh tokens work once.

    def __str__(self) -> str:
        return f"{self.kind} token of {self.connection}"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class AuditEntry(models.Model):
    """A change to accounts or keys. It outlives what it is about, so it has no foreign keys."""

    seq = models.PositiveBigIntegerField(primary_key=True)
    at = models.DateTimeField()
    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=50)
    organization_id = models.UUIDField(null=True, db_index=True)
    project_id = models.UUIDField(null=True, db_index=True)
    detail = models.JSONField()
    reason = models.TextField(blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.seq}: {self.action}"


class AuditHead(models.Model):
    """One row, which writers lock in turn. It also shows if the trail's end has been cut off."""

    seq = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.hash


class SetupLink(models.Model):
    """The one-time link that creates the first owner."""

    digest = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "Setup link"
