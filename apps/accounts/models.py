from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


class User(AbstractUser):
    notices_since = models.DateTimeField(null=True, blank=True, help_text="When they asked for email.")

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="one_user_for_a_name_in_any_case")]

    @property
    def is_maintainer(self) -> bool:
        """Of the whole site, and so of every benchmark."""
        return self.is_superuser

    @cached_property
    def maintained_ids(self) -> set[int]:
        return set(self.maintained.values_list("id", flat=True))

    @property
    def has_a_desk(self) -> bool:
        return self.is_maintainer or bool(self.maintained_ids)


class Token(models.Model):
    """Only its hash is kept, so a token is shown once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60, blank=True)
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    """A link that lets one person sign up."""

    sha256 = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()
    used = models.BooleanField(default=False)
