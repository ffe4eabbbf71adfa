"""The tables of benchmarks, and of their tracks, protocols, revisions and items."""

from functools import cached_property

from django.db import models
from django.db.models import Q

from apps.accounts.models import User
from apps.audit.immutable import Immutable
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models.base import Invalidation, StoredFile, one_in_force
from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.tracks import TrackDefinition, describe_rule
from paribus.kinds.base import Kind
from paribus.kinds.item_format import ItemFormat
from paribus.kinds.registry import get_kind, item_format_of


class Benchmark(models.Model):
    """A benchmark and its settings. Its items belong to its revisions."""

    slug = models.CharField(max_length=64, unique=True)
    title = models.TextField()
    description = models.TextField(blank=True, help_text="One sentence.")
    about = models.TextField(blank=True, help_text="Markdown.")
    citation = models.TextField(blank=True)
    links = ExactJSONField(default=dict, help_text="Each address, by its label.")
    kind = models.CharField(max_length=20)
    submissions_per_day = models.PositiveIntegerField(null=True)
    attempts_per_system = models.PositiveIntegerField(null=True)
    hidden_gold = models.BooleanField(default=False)
    variant_of = models.CharField(
        max_length=64, blank=True, help_text="The slug of a benchmark that is another form of the same test."
    )
    maintainers = models.ManyToManyField(User, related_name="maintained")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(hidden_gold=False) | Q(submissions_per_day__isnull=False),
                name="hidden_gold_has_a_quota",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def variants(self) -> models.QuerySet["Benchmark"]:
        """Return the other benchmarks that are forms of the same test."""
        family = {self.slug, self.variant_of} - {""}
        return Benchmark.objects.filter(Q(slug__in=family) | Q(variant_of__in=family)).exclude(pk=self.pk)


class Schedule(Immutable):
    """A benchmark's revalidation interval from some time on, so that a past board keeps its flags."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="schedules")
    minutes = models.PositiveIntegerField(null=True)
    since = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Track(models.Model):
    """A class of systems that are ranked together, such as those that make one model call."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="tracks")
    name = models.CharField(max_length=64)
    description = models.TextField()
    requires = ExactJSONField(default=dict, help_text="Its rule. See `paribus.benchmark.tracks`.")
    position = models.PositiveSmallIntegerField(default=0, help_text="The first track is the default one.")

    class Meta:
        ordering = ["position", "id"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_track_for_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def definition(self) -> TrackDefinition:
        return TrackDefinition(self.name, self.description, self.requires)

    @property
    def rule_in_words(self) -> str:
        return describe_rule(self.requires)


class StoredProtocol(Immutable):
    """A protocol, keyed by its hash: the scorer, limits and metrics that decide a score."""

    hash = models.CharField(max_length=64, primary_key=True)
    definition = ExactJSONField()

    class Meta:
        db_table = "benchmarks_protocol"

    def __str__(self) -> str:
        return str(self.rules.judge["name"]) if self.rules.judge else self.hash[:12]

    @cached_property
    def rules(self) -> Protocol:
        """The scoring library's `Protocol`, parsed from the stored definition."""
        return Protocol.from_json(self.definition)

    @property
    def kind(self) -> Kind:
        return get_kind(self.rules.kind)

    @property
    def item_format(self) -> ItemFormat:
        return item_format_of(self.rules)


class Revision(models.Model):
    """One version of a benchmark's items. They never change, but its protocol, date and licence may."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="revisions")
    label = models.CharField(max_length=60)
    released = models.DateField()
    licence = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64)
    n = models.PositiveIntegerField()
    has_ids = models.BooleanField()
    items_file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    items_file_name = models.TextField()
    reading = ExactJSONField(help_text="The manifest's keys that say how to read the items file.")
    gold_form = models.CharField(
        max_length=20, blank=True, help_text="How the items file names an option, where that is known."
    )
    slices = ExactJSONField(help_text="Each tag and value, with its number of items.")
    protocol = models.ForeignKey(
        StoredProtocol, models.PROTECT, related_name="+", help_text="The current one."
    )
    next_protocol = models.ForeignKey(
        StoredProtocol, models.PROTECT, null=True, related_name="+", help_text="The one that it is moving to."
    )
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["released", "id"]
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "label"], name="one_revision_for_a_label"),
            models.UniqueConstraint(fields=["benchmark", "fingerprint"], name="one_label_for_a_revision"),
        ]

    def __str__(self) -> str:
        return self.label

    def is_after(self, other: "Revision") -> bool:
        return (self.released, self.pk) > (other.released, other.pk)

    def and_later(self) -> models.QuerySet["Revision"]:
        """Return this revision and the later ones. A submission made for it is scored on all of them."""
        later = Q(released__gt=self.released) | Q(released=self.released, pk__gte=self.pk)
        return Revision.objects.filter(later, benchmark=self.benchmark_id)

    def and_earlier(self) -> models.QuerySet["Revision"]:
        """Return this revision and the earlier ones of its benchmark."""
        earlier = Q(released__lt=self.released) | Q(released=self.released, pk__lte=self.pk)
        return Revision.objects.filter(earlier, benchmark=self.benchmark_id)

    @property
    def protocols(self) -> list[StoredProtocol]:
        """The protocols that an upload is scored under: the current one, and any that will replace it."""
        if self.next_protocol:
            return [self.protocol, self.next_protocol]
        return [self.protocol]


class RevisionInvalidation(Invalidation):
    node = models.ForeignKey(Revision, models.PROTECT, related_name="invalidations")

    class Meta:
        db_table = "benchmarks_revisionlapse"
        constraints = [one_in_force("one_open_revisionlapse")]


class FormerProtocol(Immutable):
    """A protocol that a revision had until some time, which is kept so that past boards can be drawn."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="former_protocols")
    protocol = models.ForeignKey(StoredProtocol, models.PROTECT, related_name="+")
    until = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Listings(Immutable):
    """Every row of a revision's items file, scored or not. Only aligning an upload needs them."""

    revision = models.OneToOneField(Revision, models.PROTECT, primary_key=True, related_name="listings")
    rows = ExactJSONField()


class StoredDatabase(Immutable):
    """A database that a revision's SQL items are run against."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="databases")
    name = models.TextField()
    path = models.TextField(help_text="Where it lay in the manifest's folder of databases.")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        db_table = "benchmarks_database"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["revision", "name"], name="one_database_for_a_name")]


class StoredItem(Immutable):
    """One question of a revision, with its prompt and its gold."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    name = models.TextField(help_text="The item's id.")
    prompt = ExactJSONField()
    gold = ExactJSONField()
    prompt_hash = models.CharField(max_length=64)
    gold_hash = models.CharField(max_length=64)
    tags = ExactJSONField()
    group = models.TextField(blank=True)

    class Meta:
        db_table = "benchmarks_item"
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["revision", "position"], name="one_item_at_a_position")
        ]

    def content(self) -> Item:
        """Return this row as the scoring library's `Item`."""
        return Item(
            id=self.name,
            position=self.position,
            prompt=self.prompt,
            gold=self.gold,
            given_prompt_hash=self.prompt_hash,
            given_gold_hash=self.gold_hash,
            tags=self.tags,
            group=self.group or None,
        )


class Pairing(Immutable):
    """How answers made for the revision `source` carry over to `target`, as found from items' hashes."""

    source = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    target = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    positions = ExactJSONField(help_text="Pairs of a position in the target and its position in the source.")
    unchanged = ExactJSONField(
        help_text="The positions in the target whose prompt is the same in the source."
    )
    changed_prompts = models.PositiveIntegerField()
    changed_gold = models.PositiveIntegerField(help_text="Items in which only gold differs.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "target"], name="one_pairing")]
