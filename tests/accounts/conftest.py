import runpy

import pytest

import quoth.settings
from accounts import access
from accounts.models import AuditEntry
from tests.dashboard.conftest import visit  # noqa: F401
from tests.support.mail import mail_server


@pytest.fixture
def configure(settings, monkeypatch):
    """Take on the mail and provider settings that a server would read from these variables."""

    def read(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, str(value))
        for name, value in runpy.run_path(quoth.settings.__file__, run_name="quoth.read").items():
            if name.startswith(("EMAIL_", "DEFAULT_FROM_", "SOCIALACCOUNT_")):
                setattr(settings, name, value)

    return read


@pytest.fixture
def mailbox(settings, configure):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    with mail_server() as letters:
        configure(**letters.environment)
        yield letters


@pytest.fixture
def manager(owner, organization):
    return access.manager_for_member(owner, organization.id)


@pytest.fixture
def trail(db):
    """The actions in the audit trail so far."""
    return lambda: list(AuditEntry.objects.order_by("seq").values_list("action", flat=True))
