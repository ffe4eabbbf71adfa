"""The models for systems and their submissions, and for the records that past boards are drawn from."""

from typing import Any, ClassVar

from django.core.validators import MinValueValidator, URLValidator
from django.db import models, transaction
from django.db.models import Q
from django.urls import reverse

from apps.accounts.access import Forbidden
from apps.accounts.models import User
from apps.audit.immutable import Immutable
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models import Benchmark, Revision, StoredFile, Track
from paribus.errors import Refusal
from paribus.predictions.alignment_modes import describe_reading


class System(models.Model):
    """The model or pipeline that submissions belong to. One system can be on several benchmarks."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="systems")
    name = models.CharField(max_length=120)
    co_owners = models.ManyToManyField(User, related_name="co_owned")
    affiliation = models.CharField(max_length=120, blank=True)
    homepage = models.CharField(max_length=500, blank=True, validators=[URLValidator(["http", "https"])])
    code_url = models.CharField(max_length=500, blank=True, validators=[URLValidator(["http", "https"])])
    size_billions = models.FloatField(null=True, blank=True, validators=[MinValueValidator(1e-6)])
    open_weights = models.BooleanField(null=True, blank=True)
    removed_at = models.DateTimeField(null=True, blank=True, help_text="When its name was erased.")
    removed_name_digest = models.CharField(
        max_length=64, blank=True, help_text="Recognises that name, if its owner uses it again."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "name"], name="one_system_for_an_owner_and_name")
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.owner})"


class _NotRemoved(models.Manager["Submission"]):
    def get_queryset(self) -> models.QuerySet["Submission"]:
        return super().get_queryset().filter(removed_at=None)


class Submission(models.Model):
    """One upload of a system's predictions to a benchmark, or one claim, which is a score with no file.

    A submission with neither a file nor a claimed score is only a placeholder row for an excluded system.

    A removed submission keeps its row, for past boards and for limits. `objects` leaves it out.
    `with_removed` does not, and nor do relations such as `benchmark.submissions`.
    """

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="submissions")
    system = models.ForeignKey(System, models.PROTECT, related_name="submissions")
    uploaded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(auto_now_add=True)

    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="submissions")
    track = models.ForeignKey(Track, models.PROTECT, null=True, related_name="+")
    date = models.DateField(null=True)
    conditions = ExactJSONField(default=dict)
    source_url = models.TextField(blank=True)
    claimed_score = models.FloatField(null=True)
    claimed_metric = models.CharField(max_length=40, blank=True)

    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    file_name = models.CharField(max_length=255, blank=True)
    log_sha256 = models.CharField(
        max_length=64, blank=True, help_text="Of a log, whose answers alone are in `file`."
    )
    alignment_mode = models.CharField(
        db_column="way", max_length=20, blank=True, help_text="How the file was lined up."
    )
    runs = models.PositiveSmallIntegerField(default=1, help_text="How many answers it gives to each item.")
    answer_column = ExactJSONField(default="")
    option_form = models.CharField(max_length=20, blank=True, help_text="How its answers name an option.")
    option_form_declared = models.BooleanField(default=False, help_text="Its sender named that form.")
    extract = ExactJSONField(default=list, help_text="The rules by which its stored answers were extracted.")
    sent_for = models.ForeignKey(
        Revision,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="The declared revision, if the file fits only others. It then takes no rank.",
    )
    fitting_revisions = ExactJSONField(
        default=list, help_text="Their labels. If there is just one, the file was read for it."
    )
    corrects = models.OneToOneField(
        "self",
        models.PROTECT,
        null=True,
        related_name="correction",
        help_text="The same answers, sent for the wrong revision. The two count as one upload.",
    )
    digests = models.BinaryField(help_text="Eight bytes of a hash for each distinct answer.")
    matches_gold = models.BooleanField(default=False)
    duplicate_of = models.ForeignKey(
        "self",
        models.PROTECT,
        db_column="twin_id",
        null=True,
        related_name="+",
        help_text="An earlier upload with nearly these answers.",
    )
    replaces = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", help_text="A claim.")
    uncertain_order = models.BooleanField(default=False)
    warnings = ExactJSONField(default=list)

    removed_at = models.DateTimeField(null=True)
    removal_reason = models.TextField(blank=True)
    had_file = models.BooleanField(default=False, help_text="It had a file until it was removed.")

    # The first manager is the one that relations use.
    with_removed: ClassVar[models.Manager["Submission"]] = models.Manager()
    objects: ClassVar[models.Manager["Submission"]] = _NotRemoved()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(file=None) | Q(revision__isnull=False, track__isnull=False),
                name="a_claim_or_a_file_for_a_board",
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic(savepoint=False):
            refusal = self._late_refusal() if self._state.adding else None
            if refusal is None:
                super().save(*args, **kwargs)
        if refusal:
            raise refusal

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    def _late_refusal(self) -> Refusal | None:
        """Return a refusal if its sender's account was closed, or its system erased, while it was read."""
        if not User.objects.filter(pk=self.uploaded_by_id, suspended_at=None, deleted_at=None).exists():
            return Forbidden("This account has been suspended or deleted.")
        if System.objects.select_for_update(no_key=True).get(pk=self.system_id).removed_at:
            return Refusal("This system was removed while the upload was read. Send it again.")
        return None

    @property
    def is_claim(self) -> bool:
        return self.file_id is None and not self.had_file

    @property
    def is_private(self) -> bool:
        """Whether it has never been published. A withdrawn submission can still be read by anyone."""
        return not self.events.filter(action=Event.Action.PUBLISH).exists()

    @property
    def awaits_revision(self) -> bool:
        """Whether its file fits several revisions but not the declared one, so that it cannot be scored."""
        return self.sent_for_id is not None and self.sent_for_id == self.revision_id

    @property
    def lined_up(self) -> str:
        """How its file's records were paired with the items, in words. It is empty for a claim."""
        return describe_reading(self.alignment_mode, self.answer_column) if self.alignment_mode else ""


class Correction(Immutable):
    """The values that a system or a submission had until they were corrected. Past boards show these."""

    system = models.ForeignKey(System, models.PROTECT, related_name="+")
    submission = models.ForeignKey(
        Submission, models.PROTECT, null=True, related_name="+", help_text="None if it is of the system."
    )
    former = ExactJSONField(help_text="By the name of the field.")
    at = models.DateTimeField(auto_now_add=True, db_index=True)


class PendingDetails(models.Model):
    """The size and weights that came with a private upload, which its system takes on publication."""

    submission = models.OneToOneField(Submission, models.PROTECT, related_name="+")
    details = ExactJSONField()


class Event(Immutable):
    """The publication or the withdrawal of a submission.

    Events are only ever appended, so a board can be shown as it stood at any time.
    """

    class Action(models.TextChoices):
        PUBLISH = "publish"
        WITHDRAW = "withdraw"

    submission = models.ForeignKey(Submission, models.PROTECT, related_name="events")
    action = models.CharField(max_length=10, choices=Action)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Exclusion(models.Model):
    """A maintainer's decision not to rank one submission, or any that a system sends to a benchmark.

    With no `submission`, it covers the whole system. Lifting it sets `until`.
    """

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="exclusions")
    system = models.ForeignKey(System, models.PROTECT, related_name="+")
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")
    reason = models.TextField()
    since = models.DateTimeField(auto_now_add=True)
    until = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"submission {self.submission_id} of {self.system}" if self.submission_id else str(self.system)


class JudgeAffiliation(models.Model):
    """A maintainer's declaration that a system is of the same model family as a judge."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="judge_affiliations")
    system = models.ForeignKey(System, models.PROTECT, related_name="+")
    judge = models.TextField(help_text="Its name.")
    since = models.DateTimeField(auto_now_add=True)
    until = models.DateTimeField(null=True)

    class Meta:
        db_table = "submissions_kinship"
