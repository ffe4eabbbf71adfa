"""The one table that moderation needs of its own."""

from django.db import models

from apps.benchmarks.models import Benchmark


class UnjudgedRemovedAnswer(models.Model):
    """An answer that a judge may have been reading when its submission was removed."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="+", db_index=False)
    key = models.CharField(max_length=64, help_text="The key that its judgment would have.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "key"], name="one_unjudged_removed_answer")
        ]
