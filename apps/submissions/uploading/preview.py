"""The upload form's preview: how a file would be read, and the controls for reading it in another way.

A preview stores nothing. `templates/submissions/_preview.html` draws it.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.queries import find_revision
from apps.submissions.uploading.rate_limit import count_against_rate_limit
from apps.submissions.uploading.reading import OtherRevision, ParsedFile, parse_file, refuse_other_revision
from apps.submissions.uploads import UploadedFile
from paribus.errors import Refusal, Remedy
from paribus.formats.option_forms import OPTION_FORMS
from paribus.predictions.alignment_modes import ALIGNMENT_MODES
from paribus.predictions.reading import ReadingOptions

# The label of the control for each reading option.
_CONTROL_LABELS = {
    "pair_by": "Line up the file",
    "answer_column": "The answers are in",
    "option_form": "The answers are",
}
# The label of each value, for the options whose values are the same for every file.
_VALUE_LABELS: dict[str, Mapping[str, str]] = {"pair_by": ALIGNMENT_MODES, "option_form": OPTION_FORMS}


class ChoiceControl(NamedTuple):
    """A drop-down list that sets one reading option."""

    name: str
    label: str
    chosen: str
    choices: list[tuple[str, str]]
    """Each value, with its label."""


@dataclass(frozen=True)
class ReadingChoices:
    """How the user has chosen to have one file read."""

    pair_by: str | None = None
    answer_column: str | None = None
    option_form: str | None = None
    revision_confirmed: bool = False

    @property
    def reading_options(self) -> ReadingOptions:
        return ReadingOptions(
            pair_by=self.pair_by, answer_column=self.answer_column, option_form=self.option_form
        )


@dataclass(frozen=True)
class Preview:
    """What the form shows about a chosen file: how it was read, or why it was refused."""

    file_key: str
    """Identifies the file and the revision that the choices are for. The form posts it as `choices_for`."""
    choices: ReadingChoices
    parsed: ParsedFile | None = None
    refusal: Refusal | None = None
    candidate_columns: Sequence[str] = ()
    """The columns that could hold the answers, if the user has chosen one of them."""

    @property
    def controls(self) -> list[ChoiceControl]:
        """A control for each option that the user has set, or that would settle a refusal or a warning."""
        controls = []
        for name, label in _CONTROL_LABELS.items():
            chosen = getattr(self.choices, name) or ""
            value_labels = _VALUE_LABELS.get(name, {})
            choices = [(value, value_labels.get(value, value)) for value in self._values_for(name, chosen)]
            if choices:
                controls.append(ChoiceControl(name=name, label=label, chosen=chosen, choices=choices))
        return controls

    @property
    def suggests_revision(self) -> bool:
        """Whether the file fits another revision than the chosen one."""
        return any(remedy.option == "revision" for remedy in self._remedies())

    @property
    def offers_confirmation(self) -> bool:
        """Whether to show the checkbox that confirms the chosen revision."""
        if isinstance(self.refusal, OtherRevision):
            return True
        if not self.choices.revision_confirmed:
            return False
        # A ticked checkbox stays for as long as the file may need it.
        return self.parsed is None or self.parsed.reading.may_be_shifted or self.parsed.reading.reworded

    @property
    def option_form_label(self) -> str:
        """How the file's answers name an option, in words. It is empty if the items have no options."""
        return OPTION_FORMS.get(self.parsed.reading.option_form, "") if self.parsed else ""

    def _values_for(self, option: str, chosen: str) -> list[str]:
        values = _suggested_values(option, self._remedies())
        if not chosen:
            return values
        # A choice silences the refusal or warning that listed the alternatives, but they must stay on offer.
        if not values:
            values = list(self.candidate_columns if option == "answer_column" else _VALUE_LABELS[option])
        if chosen not in values:
            values.append(chosen)
        return values

    def _remedies(self) -> list[Remedy]:
        remedies = [warning.remedy for warning in self.parsed.warnings] if self.parsed else []
        if self.refusal:
            remedies.append(self.refusal.remedy)
        return [remedy for remedy in remedies if remedy]


def posted_choices(posted: Mapping[str, Any], file: UploadedFile | None) -> ReadingChoices:
    """Return the reading choices that were posted, unless they were made for another file or revision."""
    if file is None or posted.get("choices_for", "") not in ("", _file_key(posted, file)):
        return ReadingChoices()
    options = {name: posted.get(name) or None for name in _CONTROL_LABELS}
    return ReadingChoices(**options, revision_confirmed=bool(posted.get("revision_confirmed")))


def preview_file(user: User, benchmark: Benchmark, posted: Mapping[str, Any], file: UploadedFile) -> Preview:
    """Read a file as an upload of the posted form would, and return the outcome."""
    choices = posted_choices(posted, file)
    preview = Preview(_file_key(posted, file), choices)
    try:
        count_against_rate_limit(user)
        revision = find_revision(benchmark, posted.get("revision"))
        if choices.answer_column:
            preview = replace(preview, candidate_columns=_candidate_columns(file, revision, choices))
        parsed = parse_file(
            file, revision, choices.reading_options, revision_confirmed=choices.revision_confirmed
        )
        refuse_other_revision(parsed)
    except Refusal as refusal:
        return replace(preview, refusal=refusal)
    return replace(preview, parsed=parsed)


def preview_after_refusal(
    user: User, benchmark: Benchmark, posted: Mapping[str, Any], file: UploadedFile, refusal: Refusal | None
) -> Preview:
    """Return the preview for a form that is shown again, which keeps the choices and their alternatives.

    `refusal` is None if the form itself was invalid.
    """
    choices = posted_choices(posted, file)
    columns: list[str] = []
    if choices.answer_column:
        with suppress(Refusal):
            count_against_rate_limit(user)
            columns = _candidate_columns(file, find_revision(benchmark, posted.get("revision")), choices)
    return Preview(_file_key(posted, file), choices, refusal=refusal, candidate_columns=columns)


def _file_key(posted: Mapping[str, Any], file: UploadedFile) -> str:
    return f"{file.sha256} {posted.get('revision', '')}"


def _candidate_columns(file: UploadedFile, revision: Revision, choices: ReadingChoices) -> list[str]:
    """Return the columns that the file offers when it is read with no column chosen."""
    options = replace(choices, answer_column=None).reading_options
    try:
        parsed = parse_file(file, revision, options, revision_confirmed=True)
    except Refusal as refusal:
        return _suggested_values("answer_column", [refusal.remedy])
    return _suggested_values("answer_column", [warning.remedy for warning in parsed.warnings])


def _suggested_values(option: str, remedies: Iterable[Remedy | None]) -> list[str]:
    """Return the values that the last of the remedies for this option suggests."""
    suggestions = {remedy.option: remedy.choices for remedy in remedies if remedy}
    return list(suggestions.get(option, ()))
