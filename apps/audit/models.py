from typing import Any, NoReturn

from django.conf import settings
from django.db import models

from apps.audit.immutable import Immutable


class AppendOnly(models.QuerySet["AuditEntry"]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise TypeError("The audit log is never changed.")

    def delete(self) -> NoReturn:
        raise TypeError("The audit log is never deleted.")


class AuditEntry(Immutable):
    class Matter(models.TextChoices):
        PUBLIC = "public"
        GOLD = "gold", "For those who may see gold"
        PRIVATE = "private", "For maintainers"

    benchmark = models.CharField(max_length=64, db_index=True, help_text="Its slug.")
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="None for the site's own host.",
    )
    action = models.CharField(max_length=20)
    summary = models.TextField()
    reason = models.TextField(blank=True)
    link = models.TextField(blank=True)
    matter = models.CharField(max_length=10, choices=Matter)
    at = models.DateTimeField(auto_now_add=True)

    objects = AppendOnly.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit entries"

    @property
    def who(self) -> str:
        return str(self.actor or "the site's host")
