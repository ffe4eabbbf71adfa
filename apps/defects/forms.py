"""The forms for reporting and reviewing a defect. They only parse; `services` makes the checks."""

import re
from typing import Any

from django import forms

from apps.defects.models import Defect
from apps.web.editing import EditingForm
from apps.web.forms import textarea_field


class LinesField(forms.CharField):
    """A text area whose value is the list of its non-blank lines."""

    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, help_text=help_text, required=False, widget=forms.Textarea({"rows": 2}))

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in re.split(r"[\r\n]+", super().clean(value)) if line.strip()]


class DetailsForm(forms.Form):
    """The fields that describe a defect, which the report form and the review form share."""

    title = forms.CharField(max_length=300, help_text="The fault, in one line.")
    summary = textarea_field("What is wrong", "And how someone else can see it.", rows=4)
    type = forms.CharField(
        max_length=200,
        required=False,
        help_text="In your own words, such as wrong gold or ambiguous question.",
    )
    scope = forms.ChoiceField(choices=Defect.Scope.choices)
    names = LinesField(
        "Items", "Their ids, each on a line or separated by commas. Leave it empty for the whole benchmark."
    )
    sources = LinesField("Reports elsewhere", "One link a line.")
    reporter = forms.CharField(max_length=200, required=False, label="Credit", help_text="Who found it.")


class ReportForm(DetailsForm):
    proposed_gold = textarea_field(
        "Proposed gold", "Optional. A maintainer can try it against every stored prediction."
    )


class ReviewForm(EditingForm, DetailsForm):
    """A maintainer's decision on a defect. `details` lists the fields that the page folds away."""

    confirmation = forms.ChoiceField(choices=Defect.Confirmation.choices)
    level = forms.ChoiceField(
        choices=[("", "Not audited"), *Defect.Level.choices], required=False, label="Audit level"
    )
    resolution = forms.ChoiceField(choices=Defect.Resolution.choices)
    fix_url = forms.CharField(
        required=False, label="Or a link to the change", help_text="A closed thread is not enough."
    )
    run_record = textarea_field(
        "Record of the run", "What was run, and what it gave. The audit level L3 needs it."
    )
    note = textarea_field("Note on the decision")
    level_inferred = forms.BooleanField(required=False, label="The audit level was only inferred")
    seed = forms.CharField(
        max_length=300,
        required=False,
        label="Seed of the audit sample",
        help_text="By default, the defect's id.",
    )

    def __init__(self, defect: Defect, data: Any) -> None:
        super().__init__(data, stored={})
        possible_originals = defect.benchmark.defects.filter(duplicate_of=None).exclude(pk=defect.pk)
        self.fields["fixed_in"] = forms.ModelChoiceField(
            defect.benchmark.revisions.reverse(),
            required=False,
            label="Correcting revision",
            empty_label="None",
        )
        self.fields["duplicate_of"] = forms.ModelChoiceField(
            possible_originals, required=False, empty_label="None"
        )
        self.details = [self[name] for name in (*DetailsForm.base_fields, "seed", "level_inferred")]
        self.initial = {name: getattr(defect, name) for name in self.fields}
