"""The forms for changing a protocol, adding a judge, and giving or correcting a judge's labels."""

import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tomli_w
from django import forms
from django.http import QueryDict

from apps.benchmarks.models import StoredProtocol
from apps.desk.answer_rules import ANSWER_RULE_LABEL, WHOLE_OUTPUT, answer_rule_choices, answer_rules
from apps.desk.forms import REASON_HELP, ReasonForm
from apps.desk.judges.services import judge_of
from apps.submissions.evaluating.judged_answers import JudgedAnswer
from apps.web.editing import EditingForm
from apps.web.forms import show_refusal, textarea_field
from paribus.benchmark.protocol import Protocol
from paribus.errors import Refusal, quoted
from paribus.loading.protocol import protocol_table

_NO_ANSWER_RULE = "whole"


def _label_field(judge: Mapping[str, Any], heading: str, *, skippable: bool) -> forms.ChoiceField:
    choices = [(label, label) for label in judge["labels"]]
    if skippable:
        choices.insert(0, ("", "Skip"))
    return forms.ChoiceField(label=heading, choices=choices, required=not skippable)


class ProtocolForm(EditingForm, ReasonForm):
    """Edits a revision's protocol as TOML, with or without its [protocol] heading.

    For a kind that has ready-made values of `extract`, a list offers those too.
    """

    settings = textarea_field(
        "Scoring rules",
        'One setting on a line, as under [protocol] in a benchmark.toml, such as metrics = ["accuracy"]. '
        "A setting that is left out takes its default. The setting extract says where the answer is in an "
        """output, as in extract = [{ pattern = 'Final: (.+)' }, "whole"].""",
        rows=12,
    )
    beside = forms.BooleanField(
        required=False,
        label="Do not switch",
        help_text="Use these rules only as a second opinion, and show how far the two agree.",
    )

    def __init__(self, current: Protocol, data: QueryDict | None) -> None:
        self._stored_settings = protocol_table(current)
        self._answer_rules = answer_rules(current.kind)
        super().__init__(data, {"settings": tomli_w.dumps(self._stored_settings)})
        if self._answer_rules:
            choices = {"": "As the scoring rules below say", _NO_ANSWER_RULE: WHOLE_OUTPUT}
            self.fields["answer_rule"] = forms.ChoiceField(
                label=ANSWER_RULE_LABEL,
                choices=list((choices | answer_rule_choices(current.kind)).items()),
                required=False,
                help_text="For systems that reason before they answer. "
                "A choice here takes the place of the setting extract below.",
            )
        self.order_fields(["answer_rule", "settings", "beside"])

    def chosen_settings(self) -> dict[str, Any]:
        """Return the [protocol] table that the box and the list give together."""
        # The cleaned data has the box only if it was edited.
        settings = dict(self.cleaned_data.get("settings", self._stored_settings))
        rule_name = self.cleaned_data.get("answer_rule")
        if rule_name == _NO_ANSWER_RULE:
            settings.pop("extract", None)
        elif rule_name:
            settings["extract"] = self._answer_rules[rule_name]
        return settings

    def clean_settings(self) -> Any:
        try:
            document = tomllib.loads(self.cleaned_data["settings"])
        except tomllib.TOMLDecodeError as error:
            raise forms.ValidationError(f"That is not valid TOML: {error}.") from None
        settings = document["protocol"] if list(document) == ["protocol"] else document
        if not isinstance(settings, dict):
            raise forms.ValidationError("protocol must be a table, which starts with the line [protocol].")
        return settings


class NewJudgeForm(ReasonForm):
    """Defines another judge for a revision. It starts with the current judge's labels and aspects."""

    name = forms.CharField(max_length=100, help_text="Boards show it.")
    labels = textarea_field(
        "Labels", "One to a line, with its credit from 0 to 1, as in yes = 1.", rows=3, required=True
    )
    aspects = textarea_field("Aspects", "One to a line. An answer gets a label for each.", rows=2)
    model = forms.CharField(
        required=False,
        help_text="The model that the workers' endpoint is to ask. Leave it empty to give the labels "
        "yourself, on the next page.",
    )
    prompt = textarea_field("Prompt", "The model's instructions.")
    switch = forms.BooleanField(
        required=False,
        label="Rank the boards by this judge",
        help_text="They switch once everything is scored. Otherwise it is a second opinion.",
    )
    field_order = ["name", "labels", "aspects", "model", "prompt", "switch"]

    def __init__(self, current: StoredProtocol, data: QueryDict | None) -> None:
        judge = judge_of(current)
        initial = {
            "labels": "\n".join(f"{label} = {credit:g}" for label, credit in judge["labels"].items()),
            "aspects": "\n".join(judge["aspects"]),
        }
        super().__init__(data, initial=initial)

    def clean_labels(self) -> dict[str, float]:
        labels: dict[str, float] = {}
        for line in _lines(self.cleaned_data["labels"]):
            label, _, credit = (part.strip() for part in line.rpartition("="))
            problem = f"{quoted(line)} is not one new label with its credit, such as yes = 1."
            if not label or label in labels or line.count("=") > 1:
                raise forms.ValidationError(problem)
            try:
                labels[label] = float(credit)
            except ValueError:
                raise forms.ValidationError(problem) from None
        return labels

    def clean(self) -> None:
        if self.cleaned_data.get("model") and not self.cleaned_data.get("prompt"):
            self.add_error("prompt", "A model needs a prompt.")
        elif self.cleaned_data.get("prompt") and not self.cleaned_data.get("model"):
            self.add_error("model", "Name the model that gets the prompt, or clear the prompt.")

    def judge(self) -> dict[str, Any]:
        """Return the [protocol.judge] table that was filled in."""
        table = {name: self.cleaned_data[name] for name in ("name", "labels", "model", "prompt")}
        table["aspects"] = _lines(self.cleaned_data["aspects"])
        return {name: value for name, value in table.items() if value}

    def add_refusal(self, refusal: Refusal) -> None:
        """Show a refusal beside its own field, or beside the field for the manifest key that it quotes."""
        if refusal.field in self.fields:
            show_refusal(self, refusal)
        else:
            self.add_error(_field_quoted_in(refusal), refusal.cause.removeprefix("[protocol.judge] "))


def _field_quoted_in(refusal: Refusal) -> str:
    """Return the key of [protocol.judge] that a refusal starts with, or "name" if it starts with no other."""
    for key in ("labels", "aspects", "model", "prompt"):
        if refusal.cause.startswith((f"[protocol.judge] {key} ", f"[protocol.judge.{key}]")):
            return key
    return "name"


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class JudgmentsForm(forms.Form):
    """Uploads a table of labels, to be previewed."""

    table = forms.FileField(help_text="CSV or .xlsx. Keep the column row_key, which names each answer.")


class StoreTableForm(forms.Form):
    """Confirms a table that has been previewed."""

    preview = forms.CharField(widget=forms.HiddenInput)
    correct = forms.BooleanField(
        required=False,
        label="Also correct the stored labels that differ",
        help_text="Submissions with those answers are scored again. Their old scores stay on dated boards.",
    )
    reason = textarea_field("Reason for the corrections", REASON_HELP, rows=2)

    def clean(self) -> None:
        if self.cleaned_data.get("correct") and not self.cleaned_data.get("reason"):
            self.add_error("reason", "A correction needs a reason.")
        elif self.cleaned_data.get("reason") and not self.cleaned_data.get("correct"):
            self.add_error("correct", "Tick this to make the corrections, or clear their reason.")


class LabelCorrectionForm(ReasonForm):
    """Corrects one answer's labels. Each aspect has a field, and a hidden one with the label shown."""

    def __init__(self, protocol: StoredProtocol, current: Mapping[str, str], data: QueryDict | None) -> None:
        super().__init__(data)
        judge = judge_of(protocol)
        self._aspects = judge["aspects"]
        for aspect in self._aspects:
            for side in ("before", "after"):
                self.fields[f"{side}:{aspect}"] = _label_field(judge, f"The right {aspect}", skippable=False)
                self.initial[f"{side}:{aspect}"] = current[aspect]
            self.fields[f"before:{aspect}"].widget = forms.HiddenInput()
        self.order_fields([f"after:{aspect}" for aspect in self._aspects])

    def labels(self, side: str) -> dict[str, str]:
        """Return by aspect the labels that were shown (side "before") or chosen (side "after")."""
        return {aspect: self.cleaned_data[f"{side}:{aspect}"] for aspect in self._aspects}


class AnswerFields(NamedTuple):
    """An answer as the labelling form shows it, with a field for each aspect."""

    answer: JudgedAnswer
    fields: list[forms.BoundField]


class AnswerLabelsForm(forms.Form):
    """Takes labels for several answers, any of which may be skipped."""

    def __init__(
        self, protocol: StoredProtocol, answers: Mapping[str, JudgedAnswer], data: QueryDict | None, name: str
    ) -> None:
        super().__init__(data, auto_id=f"{name}-%s")
        self._answers = answers
        judge = judge_of(protocol)
        self._aspects = judge["aspects"]
        for key in answers:
            for aspect in self._aspects:
                self.fields[f"{key}:{aspect}"] = _label_field(judge, f"Your {aspect}", skippable=True)

    def clean(self) -> None:
        for key in self._answers:
            names = [f"{key}:{aspect}" for aspect in self._aspects]
            skipped = [name for name in names if self.cleaned_data.get(name) == ""]
            if len(skipped) < len(names):
                for name in skipped:
                    self.add_error(name, "Label every aspect of this answer, or skip them all.")

    def labels(self) -> dict[str, dict[str, str]]:
        """Return the labels of the answers that were not skipped, by key and then by aspect."""
        chosen = {
            key: {aspect: self.cleaned_data[f"{key}:{aspect}"] for aspect in self._aspects}
            for key in self._answers
        }
        return {key: labels for key, labels in chosen.items() if all(labels.values())}

    def add_answer_error(self, key: str, message: str) -> None:
        self.add_error(f"{key}:{self._aspects[0]}", message)

    def sections(self) -> list[AnswerFields]:
        return [
            AnswerFields(
                answer=answer,
                fields=[self[f"{key}:{aspect}"] for aspect in self._aspects],
            )
            for key, answer in self._answers.items()
        ]


class FamilyForm(forms.Form):
    """Declares whether a system is of the same model family as the judge, which may favour it."""

    related = forms.ChoiceField(label="Is of the judge's family", choices=[("yes", "Yes"), ("no", "No")])

    def __init__(self, systems: Sequence[tuple[int, str]], data: QueryDict | None) -> None:
        super().__init__(data)
        # The list offers one submission for each system, and any other of its submissions names it too.
        self.fields["submission"] = forms.IntegerField(
            label="System",
            min_value=1,
            max_value=2**62,
            widget=forms.Select(choices=[("", "Choose one"), *systems]),
        )
        self.order_fields(["submission"])
