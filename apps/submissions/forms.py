from typing import Any

from django import forms

from apps.benchmarks.models import Benchmark
from apps.submissions.uploads import File, Upload, parse_conditions
from paribus.kinds import KINDS
from paribus.predictions.ways import WAYS


class UploadForm(forms.Form):
    """Only parses. `submit` makes the checks, so that the form and the API refuse alike."""

    system = forms.CharField(
        max_length=120,
        help_text="The name to show. A new upload under the same name replaces its row on the board.",
        widget=forms.TextInput({"list": "systems", "autocomplete": "off"}),
    )
    file = forms.FileField(
        label="Predictions file",
        required=False,
        allow_empty_file=True,
        help_text="Leave it out to make a claim: a self-reported score, which is shown and never ranked.",
    )
    revision = forms.ChoiceField(
        required=False,
        help_text="The one whose questions the system answered. Later revisions are scored too.",
    )
    track = forms.ChoiceField(required=False)
    claimed_score = forms.FloatField(required=False, help_text="A percentage, such as 59.29.")
    metric = forms.ChoiceField(required=False, label="Metric of the claimed score")
    date = forms.DateField(
        required=False, help_text="When the predictions were made.", widget=forms.DateInput({"type": "date"})
    )
    source_url = forms.CharField(
        required=False,
        label="Source link",
        help_text="A paper, a repository or a post.",
        widget=forms.URLInput,
    )
    conditions = forms.CharField(
        required=False,
        help_text='A JSON object, such as {"model_calls": 1, "tuned_on_benchmark": false}.',
        widget=forms.Textarea({"rows": 2}),
    )
    size_billions = forms.FloatField(required=False, label="Size", help_text="In billions of parameters.")
    open_weights = forms.NullBooleanField(required=False)
    pair_by = forms.ChoiceField(
        required=False,
        label="Line up the file",
        choices=[("", "in the only way that fits"), *WAYS.items()],
        help_text="Needed only when a file is refused as ambiguous.",
    )
    private = forms.BooleanField(
        required=False,
        label="Private",
        help_text="Only you and the maintainers see it, and it takes no rank.",
    )

    def __init__(self, benchmark: Benchmark, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        unknown = ("", "Not known (claims only)")
        revisions = benchmark.revisions.reverse()
        choices = {
            "revision": [
                *((each.label, f"{each.label} (released {each.released})") for each in revisions),
                unknown,
            ],
            "track": [*((each.name, each.name) for each in benchmark.tracks.all()), unknown],
            "metric": list(KINDS[benchmark.kind].metrics.items()),
        }
        for name, own in choices.items():
            self.fields[name].choices = own  # type: ignore[attr-defined]
        self.fields["track"].help_text = " ".join(
            f"{it.name}: {it.description}" for it in benchmark.tracks.all()
        )

    def upload(self) -> Upload:
        values = {name: None if value == "" else value for name, value in self.cleaned_data.items()}
        file = values["file"]
        values["file"] = None if file is None else File(file.name, file.read())
        values["conditions"] = parse_conditions(values["conditions"])
        return Upload(**values)  # type: ignore[arg-type]
