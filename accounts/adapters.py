"""Where Quoth differs from allauth's defaults."""

import logging
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from requests import RequestException

from . import invitations, mail
from .models import User

logger = logging.getLogger("quoth")

_RESET_LETTER = """Someone asked to reset the password of your Quoth account. Choose a new one here:

{link}

The link works once, for two hours. If it was not you, ignore this message.
"""


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def should_send_confirmation_mail(self, *args: Any, **kwargs: Any) -> bool:
        return False

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Someone who has only ever come through a provider has nothing to be asked for."""
        can_answer = bool(self.get_reauthentication_methods(self.request.user))
        return can_answer and super().is_reauthentication_required(app=app, **kwargs)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("dashboard:account")

    def get_client_ip(self, request: HttpRequest) -> str:
        try:
            return str(super().get_client_ip(request))
        except ImproperlyConfigured:
            logger.warning("A request came through fewer proxies than QUOTH_TRUSTED_PROXIES.")
            return str(request.META["REMOTE_ADDR"])

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        """On a thread, so that neither the wait nor a failure tells who has an account."""
        path = reverse("account_reset_password_from_key", args=[context["uid"], context["key"]])
        letter = _RESET_LETTER.format(link=mail.origin(context["request"]) + path)
        threading.Thread(target=mail.send, args=(email, "Reset your password", letter)).start()


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """OpenID Connect. allauth's own sign-up stays closed, so every new identity is judged here."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing:
            return
        linking = sociallogin.state.get("process") == "connect" and request.user.is_authenticated
        with transaction.atomic():
            user = request.user if linking else _account_for(request, sociallogin)
            sociallogin.connect(request, user)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, exception: Exception | None = None, **_: Any
    ) -> None:
        if exception:
            logger.error("Sign-in through %s failed: %r", provider.name, exception)


class ProviderOutage(MiddlewareMixin):
    """allauth handles a provider that fails on the way back, but not on the way there."""

    def process_exception(self, request: HttpRequest, fault: Exception) -> HttpResponse | None:
        if not (isinstance(fault, RequestException) and request.path.startswith("/accounts/")):
            return None
        logger.error("QUOTH_OIDC_ISSUER cannot be reached: %r", fault)
        return render(request, "socialaccount/authentication_error.html", status=502)


def _account_for(request: HttpRequest, sociallogin: SocialLogin) -> User:
    """An address counts only if the provider has verified it, and so has Quoth for an account."""
    email = next((a.email.lower() for a in sociallogin.email_addresses if a.verified), None)
    if email is None:
        why = "unverified"
    elif user := User.objects.filter(email=email).first():
        if EmailAddress.objects.filter(user=user, email=email, verified=True).exists():
            return user
        why = "unlinked"
    elif user := invitations.sign_up_verified(email):
        return user
    else:
        why = "uninvited"
    context = {"why": why, "email": email, "provider": sociallogin.provider.name}
    raise ImmediateHttpResponse(render(request, "socialaccount/refused.html", context, status=403))


class SignInRequired(LoginRequiredMiddleware):
    """A form cannot be sent again by a redirect, so sign-in leads back to the page that had it."""

    def handle_no_permission(
        self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]
    ) -> HttpResponseRedirect:
        if request.method in ("GET", "HEAD"):
            return super().handle_no_permission(request, view_func)
        messages.warning(request, "Your session had ended, so nothing was changed.")
        page = request.headers.get("Referer", "")
        if not url_has_allowed_host_and_scheme(page, {request.get_host()}):
            page = "/"
        return redirect_to_login(urlsplit(page)._replace(scheme="", netloc="").geturl())
