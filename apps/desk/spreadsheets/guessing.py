"""Filling a new benchmark's form with the guesses of `paribus init`, and saying where they are unsure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from django.utils import timezone

from apps.desk.drafts.services import benchmark_with_slug
from apps.desk.spreadsheets.columns import heading_of, headings_of
from apps.desk.spreadsheets.wording import describe_gold_readings, reworded
from paribus.benchmark.items_file import ItemsFile
from paribus.errors import Refusal, quoted, quoted_list
from paribus.loading.scaffold import (
    ANSWER_RULES,
    GOLD_RULES,
    ColumnGuess,
    ColumnOverrides,
    Scaffold,
    gold_readings,
    guess_columns,
    looks_like_sql,
    numbering_column,
    scaffold_from_gold,
    slug_from,
)
from paribus.text import is_safe_text


@dataclass
class FormGuess:
    values: dict[str, Any] = field(default_factory=dict)
    """The first values of the form's fields, by name."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Why a field was left empty or needs checking, by the field's name."""


def guess_form(file: ItemsFile, file_name: str) -> FormGuess:
    """Guess as much as the file tells. This refuses nothing, since the maintainer can choose the rest."""
    guess = _guess_names(file_name)
    try:
        if looks_like_sql(file):
            guess.doubts["kind"] = (
                "This looks like a text-to-SQL benchmark. Its queries must run on its databases, "
                "so it needs more than this file. Upload it on the desk as a ZIP, with the databases."
            )
            return guess
        columns = guess_columns(file, ColumnOverrides())
    except Refusal as refusal:
        cause, _ = reworded(refusal.cause)
        guess.doubts["question"] = f"The columns could not be guessed. {cause} Or choose them yourself."
        return guess
    _add_columns(guess, file, columns)
    if columns.gold:
        has_context = bool(columns.context)
        scaffold = scaffold_from_gold(file, None, columns.gold, columns.options, has_context=has_context)
        _add_scoring(guess, scaffold)
        if scaffold.kind == "choice" and columns.options:
            _add_doubts_about_options(guess, file, columns)
    elif columns.options:
        guess.values["kind"] = "choice"
    return guess


def _guess_names(file_name: str) -> FormGuess:
    stem = PurePosixPath(file_name.removesuffix(".gz").removesuffix(".zip")).stem
    slug = slug_from(stem)
    guess = FormGuess({"title": stem, "slug": slug, "label": f"{timezone.now():%Y-%m}"})
    if other := benchmark_with_slug(slug):
        guess.values["slug"] = ""
        guess.doubts["slug"] = (
            f"The benchmark {quoted(other.title)} already has the short name {quoted(other.slug)}. "
            "If this file corrects it, publish a new revision from its desk instead."
        )
    return guess


def _add_columns(guess: FormGuess, file: ItemsFile, columns: ColumnGuess) -> None:
    taken = {columns.question, *columns.context, *columns.options, *columns.gold, *columns.gold_candidates}
    unused = [column for column in file.columns if column not in taken and column not in columns.tags]
    id_column = columns.id or numbering_column(file, unused)
    guess.values |= {
        "id": heading_of(id_column or ""),
        "question": heading_of(columns.question or ""),
        "context": headings_of(columns.context),
        "options": headings_of(columns.options),
        "gold": headings_of(columns.gold),
        "tags": headings_of(tag for tag in columns.tags if tag not in columns.gold),
    }
    if not id_column and headings_of(unused):
        guess.doubts["id"] = "No column looks like an id. If one is, choose it, so that answers can use it."
    if not columns.question:
        guess.doubts["question"] = "No column has a usual heading for a question, so choose it yourself."
    if columns.gold_candidates:
        guess.doubts["gold"] = (
            f"{quoted_list(columns.gold_candidates)} could each hold the right answers. Tick one."
        )
    elif not columns.gold:
        guess.doubts["gold"] = "No column looks like the right answers, so tick it yourself."


def _add_scoring(guess: FormGuess, scaffold: Scaffold) -> None:
    protocol = scaffold.protocol
    guess.values["kind"] = scaffold.kind
    if scaffold.kind == "choice":
        guess.values["gold_form"] = scaffold.columns.get("gold_as", "")
        guess.values["select_all"] = protocol.get("multiple", False)
        shared_options = protocol.get("options")
        if shared_options and all(map(is_safe_text, shared_options)):
            guess.values["shared_options"] = "\n".join(shared_options)
            guess.doubts["shared_options"] = (
                "The file lists no options, so these were taken from gold. If systems answer with letters "
                "or numbers, put them in the order in which systems see them."
            )
    elif scaffold.kind == "text":
        guess.values |= {
            "match": protocol.get("match", "folded"),
            "text_metric": protocol.get("metrics", ["accuracy"])[0],
            "answer_rule": _name_of_rule(protocol.get("extract"), ANSWER_RULES),
            "gold_rule": _name_of_rule(protocol.get("extract_gold"), GOLD_RULES),
        }
    elif scaffold.kind == "judged":
        guess.doubts["kind"] = (
            "The right answers seem too long to match word for word, so a judge is suggested. "
            "No system has a score until its answers have been judged."
        )


def _add_doubts_about_options(guess: FormGuess, file: ItemsFile, columns: ColumnGuess) -> None:
    gold = columns.gold[0]
    readings = gold_readings(file, gold, columns.options)
    if len(readings) > 1:
        guess.doubts["gold_form"] = (
            f"{describe_gold_readings(gold, readings)} The first is likelier, and is chosen."
        )
    elif not readings:
        guess.doubts["gold_form"] = (
            f"Some cells of {quoted(gold)} name none of their item's options. "
            "Go on, and you will be told the first such row."
        )
    if guess.values["select_all"]:
        guess.doubts["select_all"] = (
            "Some gold names several options. Clear this box if any one of them is a right answer."
        )


def _name_of_rule(rule: object, rules: Mapping[str, Any]) -> str:
    return next((name for name, known in rules.items() if known == rule), "")
