"""Django's email backend for the site. It only queues, so a mail server's outage cannot fail a request."""

from collections.abc import Sequence

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from apps.mail.models import QueuedEmail


class QueueBackend(BaseEmailBackend):
    """Keeps each message's recipients, subject and plain text, which is all that the site's email has."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            QueuedEmail.objects.create(
                recipients=list(message.to),
                subject=" ".join(str(message.subject).splitlines()),
                body=str(message.body),
            )
        return len(email_messages)
