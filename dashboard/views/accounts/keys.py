"""A project's API keys and, for an owner, the organization's."""

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from accounts import keys
from accounts.access import Authority, Caller, Manager, manager_of
from accounts.models import Key, OrganizationKey
from dashboard.figures import Pager
from dashboard.forms.accounts.keys import (
    KeyChangeForm,
    KeyFilter,
    KeyForm,
    OrganizationKeyChangeForm,
    OrganizationKeyForm,
    RotationForm,
)
from dashboard.forms.base import ReasonForm
from dashboard.listing import PAGE_SIZE
from dashboard.pages import FORM, go_to, project_view, show, url_of

IDS = "key_%s"


@project_view("admin")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    if not (asked := KeyFilter(request.GET)).is_valid():
        raise Http404
    ended, cursor = asked.cleaned_data["ended"], asked.cleaned_data["after"]
    found, count, last = keys.page(caller, working=not ended, cursor=cursor, limit=PAGE_SIZE)
    following = str(last) if last else None
    pager = Pager.of(request, size=PAGE_SIZE, shown=len(found), count=count, next_cursor=following)
    shared = keys.listed(manager_of(caller), working=not ended) if caller.is_owner else None
    context = {"keys": found, "pager": pager, "ended": ended, "organization_keys": shared}
    return show(request, caller, "keys/page", **context)


@project_view("admin", FORM)
def create(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = KeyForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            return _reveal(request, caller, *keys.create(caller, **form.given()))
    return show(request, caller, "keys/new", form=form)


@project_view("admin", FORM)
def create_for_organization(request: HttpRequest, caller: Caller) -> HttpResponse:
    manager, form = manager_of(caller), OrganizationKeyForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            return _reveal(request, caller, *keys.create_for_organization(manager, **form.given()))
    return show(request, caller, "keys/new_for_organization", form=form)


@project_view("admin", FORM)
def edit(request: HttpRequest, caller: Caller, key_id: UUID) -> HttpResponse:
    by, key = _find(caller, key_id)
    kind = OrganizationKeyChangeForm if isinstance(by, Manager) else KeyChangeForm
    form = kind(request.POST or None, initial=vars(key), auto_id=IDS)
    if form.is_valid():
        with form.catching():
            keys.update(by, key_id, **form.changes())
            messages.success(request, "Key saved.")
            return go_to(request, url_of(caller.project, "keys"))
    return show(request, caller, "keys/edit", form=form, key=key)


@project_view("admin", FORM)
def rotate(request: HttpRequest, caller: Caller, key_id: UUID) -> HttpResponse:
    by, key = _find(caller, key_id)
    form = RotationForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            overlap = timedelta(hours=form.cleaned_data["hours"])
            return _reveal(request, caller, *keys.rotate(by, key_id, overlap=overlap))
    return show(request, caller, "keys/rotate", form=form, key=key)


@project_view("admin", FORM)
def revoke(request: HttpRequest, caller: Caller, key_id: UUID) -> HttpResponse:
    by, key = _find(caller, key_id)
    form = ReasonForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        keys.revoke(by, key_id, form.cleaned_data["reason"])
        messages.success(request, f"{key.name} is revoked.")
        return go_to(request, url_of(caller.project, "keys"))
    return show(request, caller, "keys/revoke", form=form, key=key)


def _find(caller: Caller, key_id: UUID) -> tuple[Authority, Key]:
    shared = caller.is_owner and keys.listed(manager_of(caller)).filter(id=key_id).exists()
    by = manager_of(caller) if shared else caller
    return by, keys.get(by, key_id)


def _reveal(request: HttpRequest, caller: Caller, key: Key, token: str) -> HttpResponse:
    """The token is in this one reply and nowhere else, so there is no redirect."""
    manages = isinstance(key, OrganizationKey)
    return show(request, caller, "keys/issued", key=key, token=token, manages=manages)


urlpatterns = [
    path("keys/", index, name="keys"),
    path("keys/new/", create, name="new_key"),
    path("keys/organization/new/", create_for_organization, name="new_organization_key"),
    path("keys/<uuid:key_id>/edit/", edit, name="edit_key"),
    path("keys/<uuid:key_id>/rotate/", rotate, name="rotate_key"),
    path("keys/<uuid:key_id>/revoke/", revoke, name="revoke_key"),
]
