"""Changes to how someone signs in: their audit trail, and the operator's way to recover one."""

from collections.abc import Callable
from functools import partial
from typing import Any

from allauth.account import signals as account_signals
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa import signals as mfa_signals
from allauth.mfa.models import Authenticator
from allauth.socialaccount import signals as provider_signals
from django.db import transaction
from django.db.models.signals import post_save
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from . import audit
from .models import Organization, User

_ACTIONS = {
    account_signals.password_changed: "password.changed",
    account_signals.password_set: "password.changed",
    account_signals.password_reset: "password.reset",
    mfa_signals.authenticator_removed: "authenticator.removed",
    provider_signals.social_account_added: "provider.linked",
    provider_signals.social_account_removed: "provider.unlinked",
}
# Not sign-in or asking for a reset: strangers can post those, and must not hold the write lock.
_CHANGING = tuple(
    f"/accounts/{path}/"
    for path in (
        "password/change",
        "password/set",
        "password/reset/key",
        "2fa/totp",
        "2fa/recovery-codes",
        "3rdparty",
    )
)

Handler = Callable[[HttpRequest], HttpResponse]


@transaction.atomic
def recover(email: str, *, remove_second_factor: bool = False) -> str:
    """The path of a one-time link that sets a new password."""
    user = User.objects.filter(email=email.strip().lower()).first()
    if user is None:
        raise Http404(f"There is no account for {email}. `quoth user list` names them.")
    if remove_second_factor:
        Authenticator.objects.filter(user=user).delete()
    _log("operator", "account.recovered", user, second_factor_removed=remove_second_factor)
    parts = [user_pk_to_url_str(user), default_token_generator.make_token(user)]
    return reverse("account_reset_password_from_key", args=parts)


def with_second_factor() -> set[int]:
    """The ids of the users who have an authenticator app."""
    apps = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    return set(apps.values_list("user_id", flat=True))


def listen() -> None:
    for signal, action in _ACTIONS.items():
        signal.connect(partial(_heard, action), weak=False, dispatch_uid=action)
    # allauth announces a new authenticator only after the commit, which is too late.
    post_save.connect(_saved, Authenticator)


def atomic_changes(get_response: Handler) -> Handler:
    """Middleware, so that a change made by allauth and its audit entry commit together."""

    def handle(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or not request.path_info.startswith(_CHANGING):
            return get_response(request)
        with transaction.atomic():
            response = get_response(request)
            if response.status_code >= 500:
                transaction.set_rollback(True)
        return response

    return handle


def _heard(action: str, **event: Any) -> None:
    user = event.get("user") or (event.get("sociallogin") or event["socialaccount"]).user
    detail = {"type": str(event["authenticator"].type)} if "authenticator" in event else {}
    _log(user.email, action, user, **detail)


def _saved(instance: Authenticator, created: bool, **event: Any) -> None:
    if created:
        _heard("authenticator.added", user=instance.user, authenticator=instance)


def _log(actor: str, action: str, user: User, **detail: Any) -> None:
    """Once for each of their organizations, whose owners each read only their own trail."""
    organizations: list[Organization | None] = [*Organization.objects.filter(members__user=user)]
    for organization in organizations or [None]:
        audit.log(actor, action, organization, member=user.email, **detail)
