"""The forms that take an items file, and that ask how it is to be read."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import QueryDict

from apps.benchmarks.models import Revision
from apps.desk.answer_rules import ANSWER_RULE_LABEL, WHOLE_OUTPUT, answer_rule_choices
from apps.desk.spreadsheets.columns import heading_of, headings_of
from apps.desk.spreadsheets.wording import GOLD_FORMS
from apps.web.forms import textarea_field
from paribus.benchmark.front_page import MAX_DESCRIPTION_LENGTH
from paribus.benchmark.items_file import ItemsFile
from paribus.benchmark.manifest import SLUG_PATTERN
from paribus.formats.names import normalize_name
from paribus.formats.tables.rows import KEY
from paribus.loading.scaffold import JUDGE_PROMPT
from paribus.text import is_safe_text

_KINDS = {
    "choice": "Multiple choice or classification: a system picks from options",
    "text": "Short answers, maths or translation: a system's text is compared with gold",
    "fields": "Several fields: a system fills in a value for each column of gold",
    "judged": "Open answers: you or a model judge each one",
}
_CHOICE_METRICS = {
    "accuracy": "Accuracy: the share of items answered correctly",
    "macro_f1": "Macro-F1: every class counts equally",
    "macro_recall": "Macro recall: the mean accuracy of the classes",
    "mcc": "Matthews correlation: guessing scores 0",
}
_TEXT_METRICS = {
    "accuracy": "Accuracy: the share of answers that match gold",
    "f1": "Word F1: partial credit for words shared with gold",
    "bleu": "BLEU: overlap of words, for translation",
    "chrf": "chrF: overlap of characters, for translation",
}
_FIELDS_METRICS = {
    "accuracy": "Accuracy: the share of items with every field right",
    "field_accuracy": "Field accuracy: the share of fields that are right",
}
_PLAIN_MATCHES = {"folded": "Ignoring case and spacing", "exact": "Exactly"}
_MATCHES = _PLAIN_MATCHES | {
    "squad": "Ignoring case, punctuation, and a, an and the",
    "number": "As numbers: $1,000 equals 1000",
    "math": "As mathematics: 1/2 equals 0.5",
}
_GOLD_RULES = {"": "The whole cell is the answer", "boxed": "In the last \\boxed{}", "hashes": "After ####"}
_UNKNOWN_COLUMN = {"invalid_choice": "The file has no column %(value)s. Choose another."}


def _check_one_line(text: str) -> None:
    if not is_safe_text(text):
        raise forms.ValidationError("This must be one line, with no tabs or other control characters.")


def _line_field(label: str, help_text: str, max_length: int, *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=label,
        help_text=help_text,
        max_length=max_length,
        required=required,
        validators=[_check_one_line],
    )


def _select_field(label: str, choices: Mapping[str, str], help_text: str = "") -> forms.ChoiceField:
    """Return a drop-down list whose first choice is the default."""
    return forms.ChoiceField(
        label=label,
        choices=list(choices.items()),
        initial=next(iter(choices)),
        required="" not in choices,
        help_text=help_text,
    )


def _columns_field(label: str, help_text: str, *, required: bool = False) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label,
        help_text=help_text,
        required=required,
        widget=forms.CheckboxSelectMultiple,
        error_messages=_UNKNOWN_COLUMN | {"required": "Tick a column."},
    )


def _gold_form_field(*, may_be_worked_out: bool) -> forms.ChoiceField:
    choices = {form: words[0].upper() + words[1:] for form, words in GOLD_FORMS.items()}
    if may_be_worked_out:
        choices = {"": "Work it out from the file"} | choices
    return _select_field("How gold names an option", choices)


def _answer_rule_field(kind: str) -> forms.ChoiceField:
    choices = {"": WHOLE_OUTPUT} | answer_rule_choices(kind)
    return _select_field(ANSWER_RULE_LABEL, choices, "For systems that reason before they answer.")


class ItemsFileForm(forms.Form):
    """Uploads a spreadsheet or another file of items."""

    file = forms.FileField(
        label="Spreadsheet or items file",
        help_text="Excel (.xlsx), CSV, JSON, JSON Lines or Parquet, up to 100 MB.",
    )


class NewBenchmarkForm(forms.Form):
    """Asks for a new benchmark's names, its kind, the role of each column, and how it is scored."""

    title = _line_field("Title", "The heading of its board.", 200)
    slug = forms.CharField(
        label="Short name",
        help_text="It is part of the board's address, such as bird-quiz, and cannot be changed later.",
        max_length=64,
        validators=[
            RegexValidator(
                SLUG_PATTERN,
                "Use only the letters a to z, digits, dashes, dots and underscores, "
                "and start with a letter or a digit.",
            )
        ],
    )
    description = _line_field(
        "Description",
        "One sentence that tells a stranger what it tests. Optional.",
        MAX_DESCRIPTION_LENGTH,
        required=False,
    )
    kind = forms.ChoiceField(
        label="Kind of benchmark",
        choices=list(_KINDS.items()),
        widget=forms.RadioSelect,
        error_messages={"required": "Choose one."},
    )

    id = forms.ChoiceField(
        label="Id",
        required=False,
        help_text="A name or number for each item, by which a file of answers refers to it.",
        error_messages=_UNKNOWN_COLUMN,
    )
    question = forms.ChoiceField(
        label="Question",
        help_text="What a system is asked, or the text that it must classify or translate.",
        error_messages=_UNKNOWN_COLUMN | {"required": "Choose a column."},
    )
    gold = _columns_field(
        "Gold, the right answer",
        "Usually one column. Tick several if each is a field, or another accepted answer.",
        required=True,
    )
    context = _columns_field("Further context", "Whatever else a system sees, such as a passage. Optional.")
    tags = _columns_field("Tags", "Scores are broken down by these, such as by topic. Optional.")

    options = _columns_field("Options", "A column for each option, or one column that lists them all.")
    shared_options = textarea_field(
        "Options that every item has",
        "If no column holds the options, list them here, one to a line, such as positive and negative.",
    )
    gold_form = _gold_form_field(may_be_worked_out=True)
    select_all = forms.BooleanField(
        label="Select all that apply", required=False, help_text="An answer must name every right option."
    )
    choice_answer_rule = _answer_rule_field("choice")
    choice_metric = _select_field(
        "Rank systems by", _CHOICE_METRICS, "All but accuracy need the same options for every item."
    )

    text_metric = _select_field("Rank systems by", _TEXT_METRICS)
    match = _select_field("How an answer is matched with gold", _MATCHES, "BLEU and chrF do not use this.")
    answer_rule = _answer_rule_field("text")
    gold_rule = _select_field(
        "Where the answer is in gold", _GOLD_RULES, "For gold that is a whole worked solution."
    )

    fields_metric = _select_field("Rank systems by", _FIELDS_METRICS)
    field_match = _select_field(
        "How a field of text is matched",
        _PLAIN_MATCHES,
        "A field whose gold is all numbers, lists, or true and false is compared as such.",
    )

    judge_model = _line_field(
        "Model that judges",
        "Leave it empty to mark each new answer yourself, on the desk. "
        "A model works only once whoever runs this site has connected one.",
        100,
        required=False,
    )
    judge_prompt = textarea_field(
        "The model's instructions", "It is shown the question, gold and the answer, and says yes or no."
    )

    hidden_gold = forms.BooleanField(
        label="Hide gold",
        required=False,
        help_text="Only maintainers see the right answers. Submitters see only their totals.",
    )
    quota = forms.IntegerField(
        label="Uploads a day for each person",
        required=False,
        min_value=1,
        max_value=1_000_000,
        help_text="Hidden gold needs a limit, such as 5. Otherwise you can leave it empty.",
    )
    label = _line_field(
        "Name of this revision", "A revision is one version of the items. Corrections become later ones.", 60
    )
    licence = _line_field("Licence of the items", "Such as CC BY 4.0. Optional.", 200, required=False)

    def __init__(self, file: ItemsFile, data: QueryDict | None, initial: Mapping[str, Any]) -> None:
        super().__init__(data, initial={"judge_prompt": JUDGE_PROMPT, **initial})
        columns = [(heading, heading) for heading in headings_of(file.columns)]
        for name in ("gold", "context", "tags", "options"):
            self._set_choices(name, columns)
        self._set_choices("question", [("", "Choose a column"), *columns])
        self._set_choices("id", [("", _no_id_label(file)), *columns])

    def _set_choices(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    def clean_shared_options(self) -> list[str]:
        options = [line.strip() for line in self.cleaned_data["shared_options"].splitlines() if line.strip()]
        if len(options) == 1 and self.data.get("kind") == "choice":
            raise forms.ValidationError("Give two or more options, each on a line of its own.")
        return options


def _no_id_label(file: ItemsFile) -> str:
    """Say what happens if no id is chosen, since a column with the usual name is then used all the same."""
    for column in file.columns:
        if column == KEY or normalize_name(column) == "id":
            return f"The usual one: {heading_of(column)}"
    return "None: number the items from 0"


class NextRevisionForm(forms.Form):
    """Names the revision that a corrected file becomes."""

    label = _line_field("Name of the new revision", "Readers choose among a board's revisions by name.", 60)
    gold_form = _gold_form_field(may_be_worked_out=False)

    def __init__(self, base: Revision, data: QueryDict | None, initial: Mapping[str, Any]) -> None:
        gold_form = base.reading.get("columns", {}).get("gold_as") or base.gold_form
        super().__init__(data, initial={"gold_form": gold_form, **initial})
        if not gold_form:
            del self.fields["gold_form"]
