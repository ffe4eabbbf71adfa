"""The tables for imports of published scores: what each did, its file, and the claims since removed."""

from django.db import models

from apps.accounts.models import User
from apps.benchmarks.fields import ExactJSONField
from apps.benchmarks.models import Benchmark, StoredFile
from apps.submissions.models import Submission, System


class ClaimsImport(models.Model):
    """One import of a table of published scores, which is recorded so that it can be undone ("taken back").

    `column` is the heading of the table's column that held the scores. It is stored as JSON, since a heading
    may hold any character. While the import is in force, `claims` are the scores that it keeps on the boards.
    After it is taken back, they are the scores that taking it back withdrew.
    """

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="claims_imports")
    file_name = models.CharField(max_length=255)
    column = ExactJSONField()
    claims = models.ManyToManyField(
        Submission,
        related_name="claims_imports",
        help_text="Those that it keeps on the boards. Once it is taken back, those that this withdrew.",
    )
    imported_at = models.DateTimeField(auto_now_add=True)
    taken_back_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "revalidation_claimsimport"


class ImportedDetail(models.Model):
    """One field of a system that an import set, with its earlier value, so that an undo can restore that.

    `name` is the field's name: "size_billions" or "affiliation".
    """

    claims_import = models.ForeignKey(ClaimsImport, models.PROTECT, related_name="details")
    system = models.ForeignKey(System, models.PROTECT, related_name="+")
    name = models.CharField(max_length=40, help_text="Of the system's field.")
    value = ExactJSONField()
    former = ExactJSONField(help_text="The value that the system had before.")

    class Meta:
        db_table = "revalidation_importeddetail"


class KeptTable(models.Model):
    """An uploaded table of scores, kept between its preview and its import."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    file_name = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)


class RemovedClaim(models.Model):
    """Recognises an imported claim that was removed, so that importing its table again leaves it out."""

    claim = models.ForeignKey(Submission, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, db_index=True, help_text="Of its system's name and its fields.")
