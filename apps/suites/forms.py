"""The forms that add a suite, with the same keys as a suite's file, and that edit its words."""

from typing import Any

from django import forms
from django.forms import BoundField
from django.http import QueryDict
from django.utils import timezone

from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.validity import only_valid
from apps.suites.models import Suite
from apps.web.editing import EditingForm
from paribus.benchmark.front_page import MAX_DESCRIPTION_LENGTH
from paribus.benchmark.manifest import SLUG_PATTERN
from paribus.benchmark.suite_file import MAX_WEIGHT, SuiteDefinition, parse_suite
from paribus.metrics.registry import ranking_metric
from paribus.text import is_safe_text

_SLUG_RULE = "Use letters, digits, dots, dashes and underscores, and start with a letter or a digit."


def _check_one_line(text: str) -> None:
    if not is_safe_text(text):
        raise forms.ValidationError("This must be one line, with no tabs or other control characters.")


class SuiteWordsForm(EditingForm):
    """Edits a suite's title and description."""

    title = forms.CharField(label="Title", max_length=200, validators=[_check_one_line])
    description = forms.CharField(
        label="Description",
        help_text="One sentence. Optional.",
        required=False,
        max_length=MAX_DESCRIPTION_LENGTH,
        validators=[_check_one_line],
    )

    def __init__(self, suite: Suite, data: QueryDict | None) -> None:
        super().__init__(data, {"title": suite.title, "description": suite.description})


class NewSuiteForm(forms.Form):
    """The suite's own fields, and a revision and a weight for each of the site's benchmarks."""

    title = forms.CharField(label="Title", max_length=200)
    suite = forms.RegexField(
        SLUG_PATTERN,
        strip=True,
        label="Short name",
        help_text="It goes into the suite's address. Give that of an existing suite to add a revision to it.",
        error_messages={"invalid": _SLUG_RULE},
        max_length=64,
    )
    description = forms.CharField(
        label="Description",
        help_text="One sentence. Optional.",
        required=False,
        max_length=MAX_DESCRIPTION_LENGTH,
    )
    revision = forms.CharField(
        label="Revision", help_text="A label for this choice of benchmarks and weights.", max_length=60
    )
    released = forms.DateField(label="Release date", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

    def __init__(self, data: QueryDict | None) -> None:
        today = timezone.localdate()
        super().__init__(data, initial={"revision": f"{today:%Y-%m}", "released": today})
        revisions = only_valid(Revision.objects.select_related("benchmark", "protocol"))
        self._revisions: dict[Benchmark, list[Revision]] = {}
        for revision in revisions.order_by("benchmark__title", "-released", "-id"):
            self._revisions.setdefault(revision.benchmark, []).append(revision)
        for benchmark in self._revisions:
            self._add_part_fields(benchmark)

    def _add_part_fields(self, benchmark: Benchmark) -> None:
        choices = [("", "Leave out")]
        for revision in self._revisions[benchmark]:
            heading = ranking_metric(revision.protocol.rules).heading
            choices.append((revision.label, f"Revision {revision}, by {heading}"))
        self.fields[f"part-{benchmark.pk}"] = forms.ChoiceField(
            label=benchmark.title, choices=choices, required=False
        )
        self.fields[f"weight-{benchmark.pk}"] = forms.FloatField(
            label="Weight",
            initial=1,
            required=False,
            widget=forms.NumberInput({"aria-label": f"Weight of {benchmark.title}"}),
        )

    def suite_fields(self) -> list[BoundField]:
        return [self[name] for name in self.base_fields]

    def part_fields(self) -> list[tuple[BoundField, BoundField]]:
        return [
            (self[f"part-{benchmark.pk}"], self[f"weight-{benchmark.pk}"]) for benchmark in self._revisions
        ]

    def clean(self) -> dict[str, Any]:
        for part, weight in self.part_fields():
            if not self.cleaned_data.get(part.name) or weight.name in self.errors:
                continue
            if not 0 < (self.cleaned_data[weight.name] or 0) <= MAX_WEIGHT:
                self.add_error(weight.name, f"Give a number above 0 and at most {MAX_WEIGHT:,}.")
        return self.cleaned_data

    def definition(self) -> SuiteDefinition:
        values = {name: self.cleaned_data[name] for name in self.base_fields if self.cleaned_data[name]}
        values["parts"] = [
            {
                "benchmark": benchmark.slug,
                "revision": label,
                "weight": self.cleaned_data[f"weight-{benchmark.pk}"],
            }
            for benchmark in self._revisions
            if (label := self.cleaned_data[f"part-{benchmark.pk}"])
        ]
        return parse_suite(values)
