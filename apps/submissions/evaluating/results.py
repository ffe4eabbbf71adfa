"""Storing and reading the result of each item of an evaluation. Nothing else knows how they are stored."""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

from apps.benchmarks.models import GoldResult
from apps.submissions.models import Evaluation, ItemResult
from paribus.scoring.results import Cost, Result, with_gold_columns

_COST_COLUMNS = [field.name for field in fields(Cost)]
# Metrics need only these. The other columns explain a result, and take far longer to read.
_METRIC_COLUMNS = ["verdict", "score", "measures"]
# The fields of a `Result` that have a column each. The rest go into the JSON column `more`.
_RESULT_COLUMNS = [*_METRIC_COLUMNS, "detail", "excerpts", "signature", "hint"]


def save_results(evaluation: Evaluation, results: Mapping[int, Result], *, replacing: bool) -> None:
    """Store results, given by position. A retry passes `replacing`, to delete the earlier results first."""
    if replacing:
        evaluation.results.filter(position__in=results).delete()
    results = _name_columns_of_gold(evaluation, results)
    ItemResult.objects.bulk_create(
        _to_row(evaluation, position, result) for position, result in results.items()
    )


def results_of(evaluation_id: int, positions: Collection[int] | None = None) -> dict[int, Result]:
    """Return an evaluation's results by position, in order: all of them, or those at some positions."""
    rows = ItemResult.objects.filter(evaluation=evaluation_id).order_by("position")
    if positions is not None:
        rows = rows.filter(position__in=positions)
    return {
        row["position"]: _from_row(row)
        for row in rows.values("position", "more", *_RESULT_COLUMNS, *_COST_COLUMNS)
    }


def results_for_metrics(evaluation_id: int) -> dict[int, Result]:
    """Return an evaluation's results by position, with only the fields that metrics need."""
    rows = ItemResult.objects.filter(evaluation=evaluation_id).values("position", "more", *_METRIC_COLUMNS)
    return {row["position"]: _from_row(row) for row in rows}


def results_on_item(evaluation_ids: Collection[int], position: int) -> dict[int, Result]:
    """Return the result of one item in each of some evaluations, by the evaluation's id."""
    rows = ItemResult.objects.filter(evaluation__in=evaluation_ids, position=position)
    return {
        row["evaluation"]: _from_row(row)
        for row in rows.values("evaluation", "more", *_RESULT_COLUMNS, *_COST_COLUMNS)
    }


def verdicts_of(evaluation_id: int) -> dict[int, str]:
    """Return an evaluation's verdicts by position."""
    return dict(ItemResult.objects.filter(evaluation=evaluation_id).values_list("position", "verdict"))


def _name_columns_of_gold(evaluation: Evaluation, results: Mapping[int, Result]) -> dict[int, Result]:
    """Add gold's column names to the results that quote its rows. Scoring is given only the rows."""
    named = dict(results)
    positions = [position for position, result in results.items() if result.excerpts]
    gold_results = GoldResult.objects.filter(run=evaluation.gold_run_id, position__in=positions)
    for position, gold_excerpts in gold_results.values_list("position", "excerpts"):
        result = results[position]
        named[position] = replace(result, excerpts=with_gold_columns(result.excerpts, gold_excerpts))
    return named


def _to_row(evaluation: Evaluation, position: int, result: Result) -> ItemResult:
    values = result.as_json()
    columns = {name: values.pop(name) for name in _RESULT_COLUMNS} | values.pop("cost")
    other_fields = {name: value for name, value in values.items() if value}
    return ItemResult(evaluation=evaluation, position=position, more=other_fields, **columns)


def _from_row(row: Mapping[str, Any]) -> Result:
    values = {name: row[name] for name in _RESULT_COLUMNS if name in row}
    cost = {name: row[name] for name in _COST_COLUMNS if name in row}
    return Result.from_json({**values, **row["more"], "cost": cost})
