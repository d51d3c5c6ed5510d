import email
import email.policy
import re
import runpy
import socket

import pytest
from aiosmtpd.controller import Controller

import quoth.settings
from accounts import access
from accounts.models import AuditEntry
from tests.dashboard.conftest import visit  # noqa: F401
from tests.support.server import eventually


class Mailbox:
    """What a real SMTP server has been handed."""

    def __init__(self):
        self.letters, self.refusing = [], False

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.refusing:
            return "554 Not today"
        self.letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def link(self):
        return re.search(r"http\S+", eventually(lambda: self.letters, 10)[-1].get_content())[0]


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
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    smtp = Controller(
        Mailbox(), hostname="127.0.0.1", port=port, server_hostname="localhost", ready_timeout=30
    )
    smtp.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    configure(
        QUOTH_SMTP_HOST="127.0.0.1",
        QUOTH_SMTP_PORT=port,
        QUOTH_SMTP_SECURITY="none",
        QUOTH_SMTP_FROM="quoth@example.com",
    )
    yield smtp.handler
    smtp.stop()


@pytest.fixture
def manager(owner, organization):
    return access.manager_for_member(owner, organization.id)


@pytest.fixture
def trail(db):
    """The actions in the audit trail so far."""
    return lambda: list(AuditEntry.objects.order_by("seq").values_list("action", flat=True))
