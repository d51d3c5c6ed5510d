"""Django's SMTP backend, for which a request gives up its turn."""

from collections.abc import Sequence

from django.core.mail import EmailMessage
from django.core.mail.backends import smtp

from quoth.engine import waits


class EmailBackend(smtp.EmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        with waits.aside(holding=True):  # It may be in a transaction.
            return super().send_messages(email_messages)
