"""Sends queued email. The supervisor calls `send_queued_email` every second.

A message is deleted once the mail server has taken it. A process that is killed in between sends it twice.
"""

import logging
import smtplib
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils import timezone

from apps.mail.models import QueuedEmail
from apps.mail.sender import site_sender

# The links that confirm an address or reset a password expire after as long.
GIVE_UP_AFTER = timedelta(days=3)
_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 300
_CLAIMED_FOR = timedelta(minutes=2)
logger = logging.getLogger(__name__)


def send_queued_email() -> None:
    """Send the messages that are due, oldest first, and stop at the first that has to wait."""
    expired = QueuedEmail.objects.filter(created_at__lt=timezone.now() - GIVE_UP_AFTER)
    if expired.exists():
        expired_count, _ = expired.delete()
        logger.warning("Gave up on email that could not be sent for three days: %s messages.", expired_count)
    for email in QueuedEmail.objects.filter(next_attempt_at__lte=timezone.now()).order_by("id")[:100]:
        if _claim(email) and not _deliver(email):
            return


def _claim(email: QueuedEmail) -> bool:
    """Take a message for this host. Of several that try at once, only one's update changes the row."""
    unchanged = QueuedEmail.objects.filter(pk=email.pk, attempts=email.attempts)
    return bool(unchanged.update(attempts=email.attempts + 1, next_attempt_at=timezone.now() + _CLAIMED_FOR))


def _deliver(email: QueuedEmail) -> bool:
    """Send a message and delete it, or put it off and return False."""
    connection = get_connection(settings.EMAIL_DELIVERY_BACKEND)
    message = EmailMessage(email.subject, email.body, site_sender(), email.recipients, connection=connection)
    is_connected = False
    try:
        with connection:
            is_connected = True
            message.send()
    except (OSError, ValueError) as error:
        # Before connecting, even a ValueError is a fault in the settings, such as a non-ASCII password.
        if not (is_connected and _is_hopeless(error)):
            logger.warning("Email waits, because the mail server did not take it: %s", error)
            pause = min(_FIRST_PAUSE_SECONDS * 2**email.attempts, _LONGEST_PAUSE_SECONDS)
            next_attempt_at = timezone.now() + timedelta(seconds=pause)
            QueuedEmail.objects.filter(pk=email.pk).update(next_attempt_at=next_attempt_at)
            return False
        logger.warning("An email is dropped, because its address was refused: %s", error)
    email.delete()
    return True


def _is_hopeless(error: Exception) -> bool:
    """Whether the fault is in the recipient's address. One in the site's settings can still be mended."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        # These are the replies for a mailbox that does not exist, or whose name is not allowed.
        return all(code in (550, 551, 553) for code, _ in error.recipients.values())
    # Django raises a ValueError for an address that it cannot write.
    return not isinstance(error, OSError)
