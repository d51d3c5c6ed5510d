"""Routes by which a project's admin key manages its keys, and the shapes of all key routes."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import UUID

from django.urls import path
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import keys
from accounts.access import Authority, Manager, domain_of
from accounts.models import Key
from quoth.types.common.validation import Input, Name, Narrowing, Scopes, Time, Whole
from quoth.types.selections import Explained

from ..base import ApiView
from ..schema import describe

Permission = Literal["read", "write", "delete", "admin"]
_LONGEST_OVERLAP = int(keys.LONGEST_OVERLAP.total_seconds())


class NewOrganizationKey(Input):
    name: Name
    expires_at: Time | None = None


class NewKey(NewOrganizationKey):
    permissions: Annotated[list[Permission], Field(max_length=4)] = ["read", "write"]
    user_id: Narrowing[Name] = None
    """Act as this end user alone."""
    scopes: Narrowing[Scopes] = None
    requests_per_minute: Whole | None = None
    """Without one, the server's limit holds."""


class KeyChange(Input):
    cleared_by_null: ClassVar = frozenset({"requests_per_minute"})

    name: Name | None = None
    requests_per_minute: Whole | None = None
    """Null goes back to the server's limit."""


class KeyRotation(Input):
    overlap_seconds: Annotated[Whole, Field(ge=0, le=_LONGEST_OVERLAP)] = int(
        keys.DEFAULT_OVERLAP.total_seconds()
    )
    """How long the old key keeps working."""


class KeyQuery(Input):
    working: bool | None = None
    """True for keys that work, and false for those that are revoked or past their end."""
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    cursor: UUID | None = None


@dataclass(frozen=True, slots=True)
class KeyDetails:
    """An organization key has null for the four limits."""

    id: UUID
    name: str
    prefix: str
    status: Literal["active", "rotated", "expired", "revoked"]
    permissions: list[Permission] | None
    user_id: str | None
    scopes: list[str] | None
    requests_per_minute: int | None
    created_by: str
    created_at: datetime
    last_used_at: datetime | None
    expires_at: datetime | None
    revoked_at: datetime | None
    connected_app: bool
    """It stands for an app that `created_by` connected through OAuth, and cannot be rotated."""

    @classmethod
    def of(cls, stored: Key, /, **more: str) -> Self:
        values: dict[str, Any] = {f.name: getattr(stored, f.name, None) for f in fields(cls)}
        values.update(more, user_id=values["user_id"] or None)
        values["connected_app"] = keys.is_connected(stored)
        return cls(**values)


@dataclass(frozen=True, slots=True)
class IssuedKey(KeyDetails):
    key: str
    """The token. It is in this reply and nowhere else."""


@dataclass(frozen=True, slots=True)
class KeyPage:
    count: int
    next: UUID | None
    results: list[KeyDetails]


class KeyView(ApiView):
    # Each operation on keys, for whichever kind of key is asking.
    # A docstring here would be shown as the description of every route that has none.

    @property
    def by(self) -> Authority:
        domain_of(self.caller)  # Refuse before reading the body.
        return self.caller

    def list_keys(self) -> Response:
        found, count, cursor = keys.page(self.by, **dict(KeyQuery.parse(self.params)))
        return Response(KeyPage(count, cursor, [KeyDetails.of(key) for key in found]))

    def create_key(self) -> Response:
        if isinstance(by := self.by, Manager):
            given = NewOrganizationKey.parse(self.body)
            return _issued(*keys.create_for_organization(by, **dict(given)))
        return _issued(*keys.create(by, **dict(NewKey.parse(self.body))))

    def change_key(self, key_id: UUID) -> Response:
        by, changes = self.by, KeyChange.parse(self.body).model_dump(exclude_unset=True)
        return Response(KeyDetails.of(keys.update(by, key_id, **changes)))

    def rotate_key(self, key_id: UUID) -> Response:
        by, seconds = self.by, KeyRotation.parse(self.body).overlap_seconds
        return _issued(*keys.rotate(by, key_id, overlap=timedelta(seconds=seconds)))

    def revoke_key(self, key_id: UUID) -> Response:
        revoked = keys.revoke(self.by, key_id, Explained.parse(self.body).reason or "")
        return Response(KeyDetails.of(revoked))


def _issued(key: Key, token: str) -> Response:
    return Response(IssuedKey.of(key, key=token), 201, headers={"Cache-Control": "no-store"})


class Keys(KeyView):
    @describe("List keys", query=KeyQuery, reply=KeyPage)
    def get(self, request: Request) -> Response:
        return self.list_keys()

    @describe(
        "Create a key", body=NewKey, reply=IssuedKey, statuses=(201,), example={"name": "Agent"}
    )
    def post(self, request: Request) -> Response:
        """It cannot outlive the key that makes it, or have a higher rate limit."""
        return self.create_key()


class OneKey(KeyView):
    @describe("Get a key", reply=KeyDetails)
    def get(self, request: Request, key_id: UUID) -> Response:
        return Response(KeyDetails.of(keys.get(self.by, key_id)))

    @describe("Change a key", body=KeyChange, reply=KeyDetails)
    def patch(self, request: Request, key_id: UUID) -> Response:
        return self.change_key(key_id)

    @describe("Revoke a key", body=Explained, reply=KeyDetails)
    def delete(self, request: Request, key_id: UUID) -> Response:
        """It stops at once, and stays in the list."""
        return self.revoke_key(key_id)


class Rotate(KeyView):
    @describe("Rotate a key", body=KeyRotation, reply=IssuedKey, statuses=(201,))
    def post(self, request: Request, key_id: UUID) -> Response:
        """Makes a key with the same limits and length of life."""
        return self.rotate_key(key_id)


urlpatterns = [
    path("keys", Keys.as_view()),
    path("keys/<uuid:key_id>", OneKey.as_view()),
    path("keys/<uuid:key_id>/rotate", Rotate.as_view()),
]
