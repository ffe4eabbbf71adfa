"""The tables of email that waits to be sent, and of sign-ups that have to confirm an address."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class QueuedEmail(models.Model):
    """A message that has not been sent. It may hold a reset link, so no page or backup includes it."""

    recipients = models.JSONField()
    subject = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    next_attempt_at = models.DateTimeField(default=timezone.now, db_index=True)


class RequiredConfirmation(models.Model):
    """Marks a user who signed up while the site sent email, and so confirms an address before uploading."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
