"""The forms for uploading predictions, editing a system, and correcting what a submission declares."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import claimable_metrics
from apps.submissions.models import Submission, System
from apps.submissions.uploading.preview import posted_choices
from apps.submissions.uploads import Upload, UploadedFile
from apps.web.editing import EditingForm
from apps.web.forms import textarea_field
from paribus.benchmark.conditions import CONDITIONS, Condition

_SYSTEM_DETAILS = ["affiliation", "homepage", "code_url", "size_billions", "open_weights"]
_VISIBILITY_CHOICES = [
    ("false", "Public: anyone can see it and download its file, for good"),
    ("true", "Private: you and the maintainers see its score, and you can publish it later"),
]
_YES_NO_CHOICES = [("unknown", "Not declared"), ("true", "Yes"), ("false", "No")]
_SCORE_HELP = "As the board shows scores. A percentage is written as 59.29."
_NOT_KNOWN_CHOICE = ("", "Not known (claims only)")


class _NumberField(forms.FloatField):
    """A number field that gives an int for a whole number, as the API's JSON does."""

    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        if number is not None and number.is_integer():
            return int(number)
        return number


def _yes_no_field(label: str) -> forms.Field:
    widget = forms.NullBooleanSelect()
    widget.choices = _YES_NO_CHOICES
    return forms.NullBooleanField(label=label, required=False, widget=widget)


def _date_field() -> forms.Field:
    return forms.DateField(
        required=False, help_text="When the predictions were made.", widget=forms.DateInput({"type": "date"})
    )


def _condition_field(condition: Condition) -> forms.Field:
    if condition.type is bool:
        return _yes_no_field(condition.label)
    if condition.type is int:
        return forms.IntegerField(label=condition.label, required=False)
    return _NumberField(label=condition.label, required=False)


def _condition_fields() -> dict[str, forms.Field]:
    return {name: _condition_field(condition) for name, condition in CONDITIONS.items()}


class UploadForm(forms.Form):
    """The form for a predictions file or a claim.

    It only parses. The `submit` service makes the checks, so that the form and the API refuse alike.
    """

    system = forms.CharField(
        max_length=120,
        help_text="The name of your model or method. "
        "A new upload under the same name replaces its row on the board.",
        widget=forms.TextInput({"list": "systems", "autocomplete": "off"}),
    )
    owner = forms.CharField(
        required=False, help_text="Whose system it is. The upload counts against their quota."
    )
    file = forms.FileField(label="Predictions file", required=False, allow_empty_file=True)
    is_claim = forms.BooleanField(
        required=False,
        label="I have no file: make a claim",
        help_text="A claim is a self-reported score, which is shown and never ranked. Give the score below.",
    )
    revision = forms.ChoiceField(
        required=False,
        help_text="The version of the benchmark whose questions the system answered.",
    )
    track = forms.ChoiceField(required=False, help_text="A system is ranked beside the others in its track.")
    private = forms.BooleanField(
        required=False, label="Who can see it", widget=forms.RadioSelect(choices=_VISIBILITY_CHOICES)
    )
    # The template draws this as a checkbox, and only once `submit` has asked for the confirmation.
    publish_confirmed_for = forms.IntegerField(required=False)
    claimed_score = forms.FloatField(required=False, help_text=_SCORE_HELP)
    metric = forms.ChoiceField(required=False, label="Metric of the claimed score")
    date = _date_field()
    source_url = forms.CharField(
        required=False,
        label="Source link",
        help_text="A paper, a repository or a post.",
        widget=forms.URLInput,
    )
    size_billions = forms.FloatField(required=False, label="Size, in billions of parameters")
    open_weights = _yes_no_field("Open weights")
    replaces = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(
        self, user: User, benchmark: Benchmark, claim: Submission | None, *args: Any, **kwargs: Any
    ) -> None:
        """`claim` is the claim that the file is to replace, if there is one."""
        super().__init__(*args, **kwargs)
        owners = sorted({user.username, *user.co_owned.values_list("owner__username", flat=True)})
        self.fields["owner"].widget = forms.Select(
            choices=[("", "Go by the system's name"), *((name, name) for name in owners)]
        )

        revision_choices = [
            (revision.label, f"{revision.label} (released {revision.released})")
            for revision in benchmark.revisions.reverse()
        ]
        self._set_choices("revision", [*revision_choices, _NOT_KNOWN_CHOICE])

        tracks = list(benchmark.tracks.all())
        self._set_choices("track", [*((track.name, track.name) for track in tracks), _NOT_KNOWN_CHOICE])

        metrics = {name: metric.heading for name, metric in claimable_metrics(benchmark).items()}
        if claim:
            metrics.setdefault(claim.claimed_metric, claim.claimed_metric)
            del self.fields["is_claim"]
        self._set_choices("metric", metrics.items())

        self.fields |= _condition_fields()

    def clean(self) -> None:
        """Require either a file or the "make a claim" checkbox.

        A browser drops the file of a refused form, so a missing file alone never means a claim.
        """
        has_file = bool(self.cleaned_data.get("file"))
        is_claim = self.cleaned_data.get("is_claim")
        # A score that could not be parsed is not in `cleaned_data`, and has its own error already.
        score_is_blank = "claimed_score" in self.cleaned_data and self.cleaned_data["claimed_score"] is None
        if not is_claim and not has_file:
            self.add_error("file", "Choose a predictions file.")
        elif is_claim and has_file:
            self.add_error("is_claim", "A claim has no file. Clear this to have the file scored.")
        elif is_claim and score_is_blank:
            self.add_error("claimed_score", "A claim needs its score.")

    def condition_fields(self) -> Iterator[forms.BoundField]:
        return (self[name] for name in CONDITIONS)

    def to_upload(self) -> Upload:
        """Return the `Upload` that this form describes. The form must be valid."""
        values: dict[str, Any] = {
            name: None if value == "" else value for name, value in self.cleaned_data.items()
        }
        values.pop("is_claim", None)
        if "private" not in self.data:
            values["private"] = None
        posted_file = values.pop("file")
        file = None if posted_file is None else UploadedFile(posted_file.name, posted_file.file)
        condition_values = {name: values.pop(name) for name in CONDITIONS}
        conditions = {name: value for name, value in condition_values.items() if value is not None}
        reading_choices = asdict(posted_choices(self.data, file))
        return Upload(file=file, conditions=conditions, from_form=True, **values, **reading_choices)

    def _set_choices(self, name: str, choices: Iterable[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(choices)


class SystemForm(EditingForm):
    """The form for a system's details. Only the owner gets the fields for its name and its co-owners."""

    def __init__(self, user: User, system: System, data: QueryDict | None) -> None:
        super().__init__(data, {name: getattr(system, name) for name in _SYSTEM_DETAILS})
        self.fields |= forms.fields_for_model(
            System,
            _SYSTEM_DETAILS,
            labels={"code_url": "Code or weights", "size_billions": "Size in billions"},
        )
        for name in _SYSTEM_DETAILS:
            self.fields[name].validators += System._meta.get_field(name).validators  # type: ignore[union-attr]
        if user == system.owner:
            self._add_owner_fields(system)

    def _add_owner_fields(self, system: System) -> None:
        self.fields["name"] = forms.CharField(
            required=False, max_length=120, help_text="Past boards keep the name that it had then."
        )
        self.initial["name"] = system.name
        self.order_fields(["name"])

        self.fields["co_owner_names"] = forms.CharField(
            required=False,
            label="Co-owners",
            help_text="User names, separated by commas. They see its private work, and can act for it.",
        )
        usernames = system.co_owners.order_by("username").values_list("username", flat=True)
        self.initial["co_owner_names"] = ", ".join(usernames)


class DeclarationsForm(EditingForm):
    """The form for correcting a submission's claimed score, date, source and conditions."""

    claimed_score = forms.FloatField(required=False, help_text=_SCORE_HELP)
    date = _date_field()
    source_url = forms.CharField(required=False, label="Source link", widget=forms.URLInput)

    def __init__(self, submission: Submission, data: QueryDict | None) -> None:
        stored = {name: submission.conditions.get(name) for name in CONDITIONS}
        stored["claimed_score"] = submission.claimed_score
        # The page carries the stored values as JSON, which has no dates.
        stored["date"] = submission.date.isoformat() if submission.date else None
        stored["source_url"] = submission.source_url
        super().__init__(data, stored)
        self.fields |= _condition_fields()
        self.fields["reason"] = textarea_field(
            "Reason", "It goes into the benchmark's log.", rows=2, required=True
        )
