from django.db import models
from django.db.models import Q

from apps.audit.immutable import Immutable


class StoredFile(Immutable):
    """Its row is written only once the whole file is in storage."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField()
    location = models.CharField(max_length=200)


class Lapse(models.Model):
    """A time for which a revision, a gold run or an evaluation is invalid. Restoring ends it."""

    reason = models.TextField()
    fell_with = models.TextField(blank=True, help_text="What was invalidated, if not this node itself.")
    since = models.DateTimeField()
    until = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["node"], condition=Q(until=None), name="one_open_%(class)s")
        ]

    def __str__(self) -> str:
        return f"Invalidated{self.fell_with and f' with {self.fell_with}'}: {self.reason}"
