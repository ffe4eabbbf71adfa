"""The forms of the Settings pages. They only parse input, and the services check it."""

from typing import Any

from django import forms
from django.http import QueryDict

from apps.benchmarks.models import Benchmark
from apps.benchmarks.services import clean_text
from apps.web.editing import EditingForm
from apps.web.forms import textarea_field
from paribus.benchmark.conditions import DECLARABLE
from paribus.benchmark.front_page import MAX_DESCRIPTION_LENGTH, MAX_TEXT_LENGTH
from paribus.benchmark.manifest import MAX_INTERVAL_MINUTES
from paribus.benchmark.tracks import TrackDefinition
from paribus.errors import quoted

_ANY_YES_NO = [("", "Either"), ("True", "Must be yes"), ("False", "Must be no")]


class BenchmarkSettingsForm(EditingForm):
    """Edits a benchmark's limits, its gold's visibility, its schedule and its list of maintainers."""

    quota = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=1_000_000,
        label="Uploads a day for each account",
        help_text="Leave it empty for no limit.",
    )
    attempts = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=1_000_000,
        label="Attempts for each system",
        help_text="How many files one system may ever have scored on the same questions. "
        "Leave it empty for no limit.",
    )
    hidden = forms.BooleanField(
        required=False,
        label="Gold is hidden",
        help_text="Gold is the right answers. While it is hidden, only maintainers see it, or which items a "
        "system got right. That needs a limit on uploads a day, or gold could be found by trial.",
    )
    reveal = forms.BooleanField(
        required=False,
        label="I mean to show everyone the gold",
        help_text="Tick this too if you clear the box above. It cannot be unseen, in any revision.",
    )
    minutes = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_INTERVAL_MINUTES,
        label="Score everything again every … minutes",
        help_text="This checks that the scores still hold, and an older one is flagged as stale. "
        "A week is 10080. Leave it empty to score again only when you ask.",
    )
    maintainers = forms.CharField(
        required=False,
        help_text="The user names, separated by commas, of those who can use this desk. "
        "The site's own maintainers always can.",
    )
    variant_of = forms.CharField(
        required=False,
        max_length=64,
        label="Another form of the benchmark",
        help_text="If this site has the same questions in another form, such as with no options, give that "
        "benchmark's short name, as in its address. Readers can then see the two side by side.",
    )


class _LinksField(forms.CharField):
    """Several links, each on a line as its label and then its address."""

    def clean(self, value: Any) -> dict[str, str]:
        links: dict[str, str] = {}
        for line in filter(str.strip, super().clean(value).splitlines()):
            *words, url = line.split()
            label = " ".join(words).rstrip(" :=")
            if not label:
                raise forms.ValidationError(
                    f"The line {quoted(line)} needs a label and an address, as in: Paper https://example.org"
                )
            if label in links:
                raise forms.ValidationError(f"Two links have the label {quoted(label)}.")
            links[label] = url
        return links


class _LongTextField(forms.CharField):
    """Text of several lines, whose first line keeps its indentation."""

    def __init__(self, label: str, help_text: str, rows: int) -> None:
        widget = forms.Textarea({"rows": rows, "class": "source"})
        super().__init__(
            label=label,
            help_text=help_text,
            required=False,
            strip=False,
            max_length=MAX_TEXT_LENGTH,
            widget=widget,
        )

    def to_python(self, value: Any) -> str:
        return clean_text(super().to_python(value) or "")


class FrontPageForm(EditingForm):
    """Edits what readers are told about a benchmark. None of it changes a score."""

    title = forms.CharField(max_length=200)
    description = forms.CharField(
        required=False,
        max_length=MAX_DESCRIPTION_LENGTH,
        help_text="One sentence that says what it measures. The board and the home page show it.",
    )
    about = _LongTextField(
        "About",
        "The task, where the data comes from, and any rules of your own, in Markdown. "
        "Pictures, scripts and links to other files are left out.",
        rows=12,
    )
    links = _LinksField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One on each line, as in: Paper https://example.org/paper",
    )
    citation = _LongTextField("Citation", "How to cite the benchmark, such as a BibTeX entry.", rows=6)

    def __init__(self, benchmark: Benchmark, data: QueryDict | None) -> None:
        stored = {name: getattr(benchmark, name) for name in ("title", "description", "about", "citation")}
        stored["links"] = "\n".join(f"{label} {url}" for label, url in benchmark.links.items())
        super().__init__(data, stored)


class TrackForm(EditingForm):
    """Edits one track. Parts of a manifest's rule that it has no field for are kept as they are."""

    name = forms.CharField(max_length=64, help_text="A word or two, such as constrained.")
    description = forms.CharField(
        required=False, max_length=300, help_text="One sentence that says which systems belong in it."
    )

    def __init__(self, track: TrackDefinition, data: QueryDict | None) -> None:
        stored: dict[str, Any] = {"name": track.name, "description": track.description}
        rule_fields: dict[str, forms.Field] = {}
        for name, condition in DECLARABLE.items():
            requirement = track.requires.get(name)
            if condition.type is bool:
                stored[name] = "" if requirement is None else str(requirement)
                rule_fields[name] = forms.ChoiceField(
                    label=condition.label, choices=_ANY_YES_NO, required=False
                )
            elif requirement is None or isinstance(requirement, dict):
                stored[name] = (requirement or {}).get("max")
                rule_fields[name] = forms.FloatField(
                    label=f"{condition.label}, at most", min_value=condition.minimum, required=False
                )
        super().__init__(data, stored)
        self.fields |= rule_fields
        self._track = track

    def rule_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in DECLARABLE if name in self.fields]

    def edited_track(self) -> TrackDefinition:
        """Return the track with the user's edits. The form must be valid."""
        edits = self.cleaned_data
        rule = dict(self._track.requires)
        for name in filter(edits.__contains__, DECLARABLE):
            if DECLARABLE[name].type is bool:
                rule[name] = {"True": True, "False": False}.get(edits[name])
            else:
                rule[name] = _with_maximum(rule.get(name, {}), edits[name])
        return TrackDefinition(
            name=edits.get("name", self._track.name),
            description=edits.get("description", self._track.description),
            requires={name: requirement for name, requirement in rule.items() if requirement is not None},
        )


def _with_maximum(bounds: dict[str, float], maximum: float | None) -> dict[str, float] | None:
    bounds = {key: value for key, value in bounds.items() if key != "max"}
    if maximum is not None:
        bounds["max"] = int(maximum) if maximum.is_integer() else maximum
    return bounds or None


class SiteProfileForm(EditingForm):
    name = forms.CharField(
        max_length=60, help_text="It is at the top of every page, and in the site's email."
    )
    introduction = textarea_field(
        "Introduction", "A sentence or two for the top of the home page, in Markdown.", rows=4
    )
    contact = forms.CharField(
        required=False,
        max_length=300,
        help_text="An email address or a web page. It is linked at the foot of every page.",
    )
