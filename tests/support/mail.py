"""A real SMTP server on loopback."""

import email
import email.policy
import re
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from tests.support.server import eventually, free_port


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


@contextmanager
def mail_server():
    """Its mailbox, whose `environment` makes Quoth send mail there."""
    mailbox, port = Mailbox(), free_port()
    mailbox.environment = {
        "QUOTH_SMTP_HOST": "127.0.0.1",
        "QUOTH_SMTP_PORT": str(port),
        "QUOTH_SMTP_SECURITY": "none",
        "QUOTH_SMTP_FROM": "quoth@example.com",
    }
    smtp = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost", ready_timeout=30)
    smtp.start()
    try:
        yield mailbox
    finally:
        smtp.stop()
