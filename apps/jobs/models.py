"""The queue's tables: jobs, their chunks, owners' turns and allowances, and the workers."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q


class Job(models.Model):
    """One piece of queued work, such as a gold run or an evaluation. Its chunks hold what is left to do.

    `task` names the `Work` class that runs it. If `after` is set, it starts only when that job is done.
    """

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled", "Cancelled by its owner"
        STOPPED = "stopped", "Stopped by a maintainer"

    class Priority(models.IntegerChoices):
        """A new upload is FRESH, and goes before BULK work such as rescoring."""

        FRESH = 0
        BULK = 1

    UNFINISHED = (State.QUEUED, State.RUNNING)
    ABANDONED = (State.FAILED, State.CANCELLED, State.STOPPED)

    task = models.CharField(max_length=40)
    title = models.TextField()
    runtime = models.CharField(max_length=200, help_text="Only a worker that has it may claim the job.")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    priority = models.SmallIntegerField(choices=Priority)
    after = models.ForeignKey("self", models.PROTECT, null=True, related_name="dependents")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    cause = models.TextField(blank=True, help_text="Why it failed, or why its last attempt did.")
    cause_details = models.TextField(blank=True, help_text="A scorer's own error, which may quote gold.")
    awaits_labels = models.BooleanField(
        default=False, help_text="Its last attempt found an answer that a judge's table has no label for."
    )
    not_before = models.DateTimeField(null=True, help_text="A service asked not to be called before this.")
    uses_allowance = models.BooleanField(
        default=False, help_text="It counts against its owner's allowance of CPU time, and waits past it."
    )
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    ignore_cache_before = models.DateTimeField(
        db_column="afresh_since", null=True, help_text="Results cached before this are not used."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    @property
    def unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def full_cause(self) -> str:
        """The cause with its details, for someone who may see gold."""
        return f"{self.cause} {self.cause_details}".strip()


class Chunk(models.Model):
    """Some items of a job, which a worker claims together.

    A chunk is deleted in the transaction that saves its results. It may be a quiet retry:
    an answer that timed out is run again while nothing else runs on the host.
    """

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks")
    positions = models.JSONField()
    # This is text because PostgreSQL's JSON type reorders keys, and refuses NUL and NaN.
    checkpoints = models.TextField(blank=True, default="", help_text="The finished steps of paused items.")
    is_quiet_retry = models.BooleanField(
        db_column="alone", default=False, help_text="Its timeouts are run again, with all slots held."
    )
    lease = models.UUIDField(null=True, unique=True)
    # This is by the database's clock, since the clocks of worker hosts may differ.
    lease_until = models.DateTimeField(null=True, db_index=True)
    worker = models.CharField(max_length=300, blank=True)
    failed_attempts = models.PositiveSmallIntegerField(
        db_column="setbacks", default=0, help_text="Failed attempts since it last advanced."
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(lease=None, lease_until=None) | Q(lease__isnull=False, lease_until__isnull=False),
                name="a_lease_has_an_end",
            )
        ]

    @property
    def span(self) -> tuple[int, int]:
        """The first and last position. A chunk's items are adjacent, and a range query is the cheapest."""
        return min(self.positions), max(self.positions)

    def saved_steps(self) -> dict[int, Any]:
        """Return the finished steps of each item that was paused, by position."""
        return dict(json.loads(self.checkpoints or "[]"))

    @staticmethod
    def encode_steps(steps: Mapping[int, Any], positions: Sequence[int]) -> str:
        """Return the value of `checkpoints` for a chunk with these positions."""
        pairs = [(position, steps[position]) for position in positions if position in steps]
        return json.dumps(pairs) if pairs else ""


class Turn(models.Model):
    """An owner's place in the queue. Among owners with work waiting, the earliest `due` goes next."""

    owner = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True)
    due = models.DateTimeField(null=True)


class CpuAllowance(models.Model):
    """An account's daily allowance of CPU time, and what its uploads have used of it."""

    owner = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    minutes = models.PositiveIntegerField(null=True, help_text="Without this, it has the site's allowance.")
    used_seconds = models.FloatField(default=0)
    resets_at = models.DateTimeField(
        null=True, help_text="The end of the UTC day that `used_seconds` is for."
    )


class SiteCpuAllowance(models.Model):
    """The daily allowance that a maintainer has set for the whole site. There is at most one row."""

    minutes = models.PositiveIntegerField()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_site_cpu_allowance")]


class Worker(models.Model):
    """The status of a worker process, as of its last heartbeat."""

    name = models.CharField(max_length=300, primary_key=True)
    host = models.CharField(max_length=255)
    runtimes = models.JSONField()
    lock_folder = models.TextField()
    slots = models.PositiveSmallIntegerField(help_text="It has a thread for each.")
    slots_in_use = models.PositiveSmallIntegerField()
    load = models.FloatField()
    last_problem = models.TextField(
        db_column="trouble", blank=True, help_text="Why it last had to put a job back."
    )
    seen_at = models.DateTimeField()
