"""The forms of the desk, which is the set of pages on which maintainers run their benchmark.

A form checks only that it has been filled in. The service that its view calls checks the rest.
"""

import json
from typing import Any

from django import forms
from django.http import QueryDict

from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.models import Benchmark
from apps.defects.models import Defect
from apps.revalidation.starting import hosts_of
from apps.submissions.fields import SubmissionField
from apps.submissions.queries import submissions_visible_to
from apps.web.forms import textarea_field

REASON_HELP = "Readers see it, in the audit log and beside what it affects."


def _choice_field(
    label: str, values: list[str], *, blank: str | None = None, help_text: str = ""
) -> forms.ChoiceField:
    """Return a drop-down list of values. If `blank` is given, it is the text of an empty choice."""
    choices = [(value, value) for value in values]
    if blank:
        choices.insert(0, ("", blank))
    return forms.ChoiceField(label=label, choices=choices, required=not blank, help_text=help_text)


def _revision_labels(benchmark: Benchmark) -> list[str]:
    return list(benchmark.revisions.reverse().values_list("label", flat=True))


class ReasonForm(forms.Form):
    """Asks for the reason that the audit log records with an action."""

    reason = textarea_field("Reason", REASON_HELP, rows=2, required=True)


class RestoreForm(ReasonForm):
    with_dependents = forms.BooleanField(
        required=False, label="Also restore all that was invalidated with it"
    )
    field_order = ["with_dependents"]


class RevalidationForm(ReasonForm):
    """Chooses which submissions to score again."""

    def __init__(self, benchmark: Benchmark, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["revision"] = _choice_field(
            "Revision", _revision_labels(benchmark), blank="Every one (for a submission or a machine)"
        )
        self.fields["track"] = _choice_field(
            "Only the board of this track",
            [track.name for track in benchmark.tracks.all()],
            blank="Every track",
        )
        self.fields["submission"] = SubmissionField(
            benchmark.submissions.exclude(file=None), label="Or only this submission", blank="Every one"
        )
        self.fields["host"] = _choice_field(
            "Or only what this machine scored",
            hosts_of(benchmark),
            blank="Any machine",
            help_text="If one was faulty, repair or stop it first, or it may get the work again.",
        )
        self.order_fields(["revision", "track", "submission", "host", "reason"])


class ExclusionForm(ReasonForm):
    """Chooses a submission to exclude from the ranking, or names a system that could not be run."""

    whole_system = forms.BooleanField(
        required=False,
        label="With all that its system has sent, or will send",
        help_text="Only excluding the whole system covers later uploads. Otherwise the same file, "
        "sent again for another revision, is ranked with no flag.",
    )
    name = forms.CharField(
        required=False,
        label="Or a system that could not be run",
        help_text="Its name. It is listed with no score.",
    )

    def __init__(self, benchmark: Benchmark, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        public = submissions_visible_to(ANONYMOUS).filter(benchmark=benchmark)
        self.fields["submission"] = SubmissionField(public, label="Submission", blank="None")
        self.order_fields(["submission", "whole_system", "name"])

    def clean(self) -> None:
        if "submission" in self.errors or "name" in self.errors:
            return
        if bool(self.cleaned_data["submission"]) == bool(self.cleaned_data["name"]):
            self.add_error(
                "submission", "Choose a submission or name a system that could not be run, not both."
            )

    def serialised_choice(self) -> str:
        """Return what is to be excluded as JSON, which the preview page carries in a hidden input."""
        return json.dumps([self.cleaned_data[name] for name in ("submission", "whole_system", "name")])

    def was_previewed(self) -> bool:
        """Return whether the user has seen a preview of this exact choice.

        A script posts no `previewed` field, and needs no preview.
        """
        return self.data.get("previewed") in (None, self.serialised_choice())


class ArchiveForm(forms.Form):
    """Uploads a new revision as a ZIP archive."""

    archive = forms.FileField(
        help_text="A ZIP of up to 100 MB, with a benchmark.toml and its files. "
        "Databases that have not changed can be left out."
    )
    manifest = forms.CharField(required=False, help_text="Its path in the archive, if there are several.")


class ClaimsForm(forms.Form):
    """Uploads a table of published scores.

    The server keeps the file, and the hidden field `kept` names that copy, so that it is sent only once.
    """

    table = forms.FileField(
        required=False,
        help_text="CSV, with a column of system names. Metric, date, revision, track, size, "
        "affiliation and source are read too.",
    )
    kept = forms.CharField(required=False, widget=forms.HiddenInput)
    column = forms.CharField(
        required=False, label="Column of the score", help_text="If several hold numbers."
    )
    metric = forms.CharField(
        required=False, help_text="If no column names it. By default, the heading of the score."
    )
    dry_run = forms.BooleanField(required=False, initial=True, label="Only show what would be imported")

    def __init__(self, benchmark: Benchmark, data: QueryDict | None) -> None:
        super().__init__(data)
        self.fields["revision"] = _choice_field(
            "Revision, for rows that name none",
            _revision_labels(benchmark),
            blank="Unknown",
            help_text="The version of the items that the scores were made on.",
        )
        self.fields["track"] = _choice_field(
            "Track, for rows that name none",
            [track.name for track in benchmark.tracks.all()],
            blank="Unknown",
        )
        self.order_fields(["table", "column", "metric", "revision", "track"])

    def clean(self) -> None:
        if not self.cleaned_data.get("kept"):
            self.add_error("table", "Choose a file.")

    def previewed_fields(self) -> list[forms.BoundField]:
        """Return the fields that, sent again, import what a preview shows."""
        return [self[name] for name in ("kept", "column", "metric", "revision", "track")]


class _MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class _MultipleFileField(forms.FileField):
    widget = _MultipleFileInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        # With no file, cleaning None raises the usual "required" error.
        files = data or [None]
        return [forms.FileField.clean(self, file) for file in files]


class DefectRecordsForm(forms.Form):
    """Uploads defect records for the ledger."""

    records = _MultipleFileField(
        help_text="JSON files in open-defect's format, each with one record or a list of them."
    )
    named = forms.CharField(
        required=False,
        label="This benchmark's name in the records",
        help_text="Such as bird-bench. Other records are skipped.",
    )


class TrialForm(forms.Form):
    """Starts a trial, which scores one of a defect's items against a proposed reference answer (gold)."""

    gold = textarea_field("Proposed gold", rows=6, required=True)

    def __init__(self, defect: Defect, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"] = _choice_field("Item", defect.names)
        self.fields["revision"] = _choice_field("Revision", _revision_labels(defect.benchmark))
        self.order_fields(["name", "revision"])


class CorrectedRevisionForm(forms.Form):
    """Drafts a new revision with the gold that a trial proposed, and optionally that of other trials."""

    base = forms.ChoiceField(
        required=False,
        label="Start from",
        help_text="A draft that starts from an older revision leaves out what has changed since.",
    )
    label = forms.CharField(max_length=60, label="Label of the new revision")
    released = forms.DateField(widget=forms.DateInput({"type": "date"}))
    others = forms.MultipleChoiceField(
        required=False, label="Other corrections to include", widget=forms.CheckboxSelectMultiple
    )

    def __init__(
        self, base_labels: list[str], other_trials: list[tuple[str, str]], *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.fields["others"].choices = other_trials  # type: ignore[attr-defined]
        if len(base_labels) > 1:
            self.fields["base"].choices = [(label, label) for label in base_labels]  # type: ignore[attr-defined]
        else:
            del self.fields["base"]
