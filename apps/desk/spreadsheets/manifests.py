"""Turning the choices on a new benchmark's form into the manifest that a maintainer could have written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from django.utils import timezone

from apps.desk.spreadsheets.columns import columns_by_heading, heading_of
from apps.desk.spreadsheets.wording import GOLD_FORMS, describe_gold_readings
from paribus.benchmark.items_file import ItemsFile
from paribus.errors import field_refusal, quoted
from paribus.formats.labels import labelled_columns
from paribus.loading.scaffold import (
    ANSWER_RULES,
    CHOICE_ANSWER_RULES,
    GOLD_RULES,
    JUDGE_LABELS,
    Scaffold,
    bleu_protocol,
    gold_readings,
    nearest_gold_form,
    scaffold_from_gold,
)
from paribus.text import is_safe_text

_MAINTAINERS_AS_JUDGE = "maintainers"
_MAX_OPTIONS_FROM_GOLD = 200
_FIELD_MATCHES = {
    "exact": "exact text",
    "folded": "text, ignoring case and spacing",
    "set": "a list in any order",
    "bool": "true or false",
    "number": "a number",
}


@dataclass(frozen=True)
class BenchmarkChoices:
    """The fields of `NewBenchmarkForm`. Those for a kind other than `kind` are ignored."""

    title: str
    slug: str
    description: str
    label: str
    licence: str
    kind: str
    id: str
    question: str
    context: Sequence[str]
    gold: Sequence[str]
    tags: Sequence[str]
    options: Sequence[str]
    shared_options: Sequence[str]
    gold_form: str
    select_all: bool
    choice_answer_rule: str
    choice_metric: str
    match: str
    text_metric: str
    answer_rule: str
    gold_rule: str
    field_match: str
    fields_metric: str
    judge_model: str
    judge_prompt: str
    hidden_gold: bool
    quota: int | None


def build_manifest(
    choices: BenchmarkChoices, file: ItemsFile, items_name: str
) -> tuple[dict[str, Any], list[str]]:
    """Return the manifest for these choices, and notes on whatever was worked out from the file."""
    if choices.kind != "choice":
        choices = replace(choices, options=[])
    _check_choices(choices)
    scoring = _SCORING_BY_KIND[choices.kind](choices, file)
    columns = {
        **({"id": choices.id} if choices.id else {}),
        "prompt": [choices.question, *choices.context],
        **scoring.columns,
        # An empty list is written too, since by default a column named difficulty is a tag.
        "tags": list(choices.tags),
    }
    manifest = {
        "benchmark": choices.slug,
        "title": choices.title,
        "description": choices.description,
        "kind": choices.kind,
        "revision": choices.label,
        "released": timezone.now().date(),
        "licence": choices.licence,
        "gold": "hidden" if choices.hidden_gold else None,
        "submissions_per_day": choices.quota,
        "items": items_name,
        "columns": columns,
        "protocol": scoring.protocol,
    }
    return {key: value for key, value in manifest.items() if value}, scoring.notes


def _check_choices(choices: BenchmarkChoices) -> None:
    if choices.hidden_gold and not choices.quota:
        raise field_refusal(
            "quota", "Hidden gold needs a limit, or someone could find it by uploading again and again."
        )
    if len(choices.gold) > 1 and choices.kind in ("choice", "judged"):
        raise field_refusal("gold", "This kind of benchmark has its right answers in one column. Tick one.")
    roles = [
        ("id", "the id", [choices.id]),
        ("question", "the question", [choices.question]),
        ("gold", "gold", choices.gold),
        ("context", "further context", choices.context),
        ("options", "an option", choices.options),
        ("tags", "a tag", choices.tags),
    ]
    for (field, role, columns), (other_field, other_role, other_columns) in combinations(roles, 2):
        # An id or a tag may repeat what systems see, but nothing may repeat gold.
        fields = {field, other_field}
        may_share = "gold" not in fields and not fields.isdisjoint({"id", "tags"})
        shared = [column for column in columns if column in other_columns]
        if shared and not may_share:
            raise field_refusal(other_field, f"{quoted(shared[0])} cannot be both {role} and {other_role}.")


def _columns_of(file: ItemsFile, headings: Sequence[str]) -> list[str]:
    columns = columns_by_heading(file)
    return [columns[heading] for heading in headings]


def _choice_scoring(choices: BenchmarkChoices, file: ItemsFile) -> Scaffold:
    scoring = Scaffold("choice", {"gold": choices.gold[0]})
    gold_form = choices.gold_form
    if choices.options and choices.shared_options:
        raise field_refusal(
            "shared_options", "The options are both in columns and listed here. Keep one of the two."
        )
    if choices.options:
        headings = _in_order_of_labels(choices.options)
        scoring.columns["options"] = headings
        [gold] = _columns_of(file, choices.gold)
        gold_form, scoring.notes = _gold_form_and_notes(gold_form, file, gold, _columns_of(file, headings))
    elif choices.shared_options:
        scoring.protocol["options"] = list(choices.shared_options)
    else:
        scoring.protocol["options"] = _options_from_gold(choices, file)
        scoring.notes.append("No options were given, so every item has the different values of gold.")
        gold_form = "text"
    if gold_form:
        scoring.columns["gold_as"] = gold_form
    if choices.select_all:
        scoring.protocol["multiple"] = True
    if choices.choice_answer_rule:
        scoring.protocol["extract"] = CHOICE_ANSWER_RULES[choices.choice_answer_rule]
    if choices.choice_metric != "accuracy":
        scoring.protocol["metrics"] = [choices.choice_metric, "accuracy"]
    elif not (choices.options or choices.select_all):
        guessed = scaffold_from_gold(file, "choice", _columns_of(file, choices.gold), [], has_context=False)
        if "metrics" in guessed.protocol:
            scoring.protocol["metrics"] = guessed.protocol["metrics"]
    return scoring


def _in_order_of_labels(headings: Sequence[str]) -> list[str]:
    """Put the options' columns in the order that their headings give, or else leave them in the file's.

    Gold's B means the column B, wherever that stands in the sheet.
    """
    series = (list(labelled) for labelled in labelled_columns(headings) if len(labelled) == len(headings))
    return next(series, list(headings))


def _gold_form_and_notes(
    chosen: str, file: ItemsFile, gold: str, options: Sequence[str]
) -> tuple[str, list[str]]:
    """Return the form in which to read gold, with a note if another would fit too."""
    readings = gold_readings(file, gold, options)
    if not readings:
        # Loading then names the first row that does not fit.
        return chosen or nearest_gold_form(file, gold, options), []
    if len(readings) == 1:
        return chosen or readings[0].form, []
    ambiguity = describe_gold_readings(gold, readings)
    if not chosen:
        raise field_refusal("gold_form", f"{ambiguity} Choose which.")
    return chosen, [f"{ambiguity} Here it names an option {GOLD_FORMS[chosen]}."]


def _options_from_gold(choices: BenchmarkChoices, file: ItemsFile) -> list[str]:
    guessed = scaffold_from_gold(file, "choice", _columns_of(file, choices.gold), [], has_context=False)
    options: list[str] = guessed.protocol["options"]
    if not 2 <= len(options) <= _MAX_OPTIONS_FROM_GOLD:
        raise field_refusal("options", "Tick the columns that hold the options, or list the options below.")
    if unsafe := [option for option in options if not is_safe_text(option)]:
        raise field_refusal("gold", f"{quoted(unsafe[0])} is not one line of text, so it cannot be a class.")
    return options


def _text_scoring(choices: BenchmarkChoices, file: ItemsFile) -> Scaffold:
    protocol: dict[str, Any]
    if choices.text_metric == "bleu":
        first_gold = _columns_of(file, choices.gold)[0]
        protocol = bleu_protocol(file.cells(first_gold))
    elif choices.text_metric == "chrf":
        protocol = {"metrics": ["chrf"]}
    elif choices.text_metric == "f1":
        protocol = {"match": choices.match, "metrics": ["f1", "accuracy"]}
    else:
        protocol = {"match": choices.match}
    if choices.answer_rule:
        protocol["extract"] = ANSWER_RULES[choices.answer_rule]
    if choices.gold_rule:
        protocol["extract_gold"] = GOLD_RULES[choices.gold_rule]
    return Scaffold("text", {"gold": list(choices.gold)}, protocol)


def _fields_scoring(choices: BenchmarkChoices, file: ItemsFile) -> Scaffold:
    guessed = scaffold_from_gold(file, "fields", _columns_of(file, choices.gold), [], has_context=False)
    fields = {
        heading_of(name): choices.field_match if match == "folded" else match
        for name, match in guessed.protocol["fields"].items()
    }
    if not fields:
        raise field_refusal("gold", f"{quoted(choices.gold[0])} has no fields in the first row.")
    matches = "; ".join(f"{quoted(name)} as {_FIELD_MATCHES[match]}" for name, match in fields.items())
    return Scaffold(
        "fields",
        columns={"gold": choices.gold[0]} if len(choices.gold) == 1 else {},
        protocol={"fields": fields, "primary_metric": choices.fields_metric},
        notes=[f"The fields are compared in these ways: {matches}."],
    )


def _judged_scoring(choices: BenchmarkChoices, file: ItemsFile) -> Scaffold:
    judge: dict[str, Any] = {"name": choices.judge_model or _MAINTAINERS_AS_JUDGE, "labels": JUDGE_LABELS}
    note = (
        "You are the judge. After each upload, the benchmark's desk asks you to mark its new answers "
        "yes or no, and the upload has a score once you have."
    )
    if choices.judge_model:
        if not choices.judge_prompt:
            raise field_refusal("judge_prompt", "A model needs instructions.")
        judge |= {"model": choices.judge_model, "prompt": choices.judge_prompt}
        note = (
            f"The model {quoted(choices.judge_model)} is the judge. Whoever runs this site must connect it "
            "to that model. Until then uploads wait, unless you mark their answers on the desk."
        )
    return Scaffold("judged", {"gold": choices.gold[0]}, {"judge": judge}, [note])


_SCORING_BY_KIND: dict[str, Callable[[BenchmarkChoices, ItemsFile], Scaffold]] = {
    "choice": _choice_scoring,
    "text": _text_scoring,
    "fields": _fields_scoring,
    "judged": _judged_scoring,
}
