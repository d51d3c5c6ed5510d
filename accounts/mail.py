"""Email is optional, and may fail. Nothing depends on a message getting through."""

import logging

from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest

logger = logging.getLogger("quoth")


def is_set_up() -> bool:
    return bool(settings.EMAIL_HOST)


def send(to: str, subject: str, body: str) -> bool:
    """Whether the mail server took it. Never call this in a transaction: it can be slow."""
    if not is_set_up():
        return False
    try:
        return bool(send_mail(" ".join(subject.split()), body, None, [to]))
    except (OSError, ValueError) as error:  # SMTP's own errors are OSErrors.
        logger.error("Mail could not be sent through %s: %r", settings.EMAIL_HOST, error)
        return False


def origin(request: HttpRequest) -> str:
    """Where links and snippets lead. The public address wins over the request's host."""
    return str(settings.QUOTH_PUBLIC_URL) or request.build_absolute_uri("/").rstrip("/")


def context(request: HttpRequest) -> dict[str, bool]:
    return {"can_mail": is_set_up()}
