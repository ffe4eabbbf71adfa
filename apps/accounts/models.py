"""The tables of users, API tokens and invitations."""

from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


class User(AbstractUser):
    notices_since = models.DateTimeField(null=True, blank=True, help_text="When they asked for email.")
    suspended_at = models.DateTimeField(null=True, blank=True)
    deleted_at = models.DateTimeField(
        null=True, blank=True, help_text="The row stays, with no personal details, for what refers to it."
    )

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="one_user_for_a_name_in_any_case")]

    @property
    def is_maintainer(self) -> bool:
        """Whether the user maintains the whole site, and so every benchmark."""
        return self.is_superuser

    @cached_property
    def maintained_ids(self) -> set[int]:
        """The ids of the benchmarks that name this user as a maintainer."""
        return set(self.maintained.values_list("id", flat=True))

    @property
    def maintains_any_benchmark(self) -> bool:
        """Whether the user maintains any benchmark, and so can open the maintainers' pages."""
        return self.is_maintainer or bool(self.maintained_ids)


class Token(models.Model):
    """An API token. Only its hash is stored, so the token itself can be shown only once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60, blank=True)
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    """A link that lets one person sign up. Only the hash of its code is stored."""

    sha256 = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()
    used = models.BooleanField(default=False)
