"""Storing and reading the result of each item of an evaluation. Nothing else knows how they are stored."""

import json
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

from msgspec.structs import replace

from apps.benchmarks.models import GoldResult
from apps.submissions.blocks import lines_in, pack, read_lines
from apps.submissions.models import Evaluation, ResultBlock
from paribus.scoring.results import Result, with_gold_columns

# Keys of a stored result.
_EXPLANATION_KEYS = ("detail", "hint", "excerpts", "signature")
_DIGEST_KEY = "said"


def save_results(evaluation: Evaluation, results: Mapping[int, Result]) -> None:
    """Store results, given by position. Each takes the place of any earlier result for its item."""
    named = _name_columns_of_gold(evaluation, results)
    blocks = pack((position, named[position].as_json()) for position in sorted(named))
    ResultBlock.objects.bulk_create(ResultBlock(evaluation=evaluation, **fields) for fields in blocks)


def erase_results(evaluation: Evaluation) -> None:
    evaluation.result_blocks.all().delete()


def results_of(evaluation_id: int, positions: Collection[int] | None = None) -> dict[int, Result]:
    """Return an evaluation's results by position, in order: all of them, or those at some positions."""
    return _read(evaluation_id, positions, _parse)


def brief_results_of(evaluation_id: int, *, with_digests: bool = False) -> dict[int, Result]:
    """Return all of an evaluation's results, without what explains an answer or tells it from others.

    What is left is the same for most items, and is kept only once. A result that has several runs is
    whole, since a vote needs their digests.
    """
    left_out = _EXPLANATION_KEYS if with_digests else (*_EXPLANATION_KEYS, _DIGEST_KEY)
    results_by_text: dict[str, Result] = {}

    def parse(line: str) -> Result:
        stored = json.loads(line)
        if "runs" not in stored:
            for key in left_out:
                stored.pop(key, None)
        text = repr(stored)
        if text not in results_by_text:
            results_by_text[text] = Result.from_json(stored)
        return results_by_text[text]

    return _read(evaluation_id, None, parse)


def results_on_item(evaluation_ids: Collection[int], position: int) -> dict[int, Result]:
    """Return the result of one item in each of some evaluations, by the evaluation's id."""
    blocks = ResultBlock.objects.filter(
        evaluation__in=evaluation_ids, first__lte=position, last__gte=position
    )
    return {
        evaluation: _parse(line)
        for evaluation, data in blocks.order_by("id").values_list("evaluation", "data")
        if (line := lines_in(data).get(position))
    }


def verdicts_of(evaluation_id: int) -> dict[int, str]:
    """Return an evaluation's verdicts by position."""
    return {position: result.verdict.value for position, result in brief_results_of(evaluation_id).items()}


def _read(
    evaluation_id: int, positions: Collection[int] | None, parse: Callable[[str], Result]
) -> dict[int, Result]:
    # Many items have the very same result, which is then parsed and kept only once.
    parse_once = lru_cache(maxsize=1000)(parse)
    lines = read_lines(ResultBlock.objects.filter(evaluation=evaluation_id), positions)
    results = {position: parse_once(line) for position, line in lines}
    return {position: results[position] for position in sorted(results)}


def _parse(line: str) -> Result:
    return Result.from_json(json.loads(line))


def _name_columns_of_gold(evaluation: Evaluation, results: Mapping[int, Result]) -> dict[int, Result]:
    """Add gold's column names to the results that quote its rows. Scoring is given only the rows."""
    named = dict(results)
    positions = [position for position, result in results.items() if result.excerpts]
    if not positions:
        return named
    gold_results = GoldResult.objects.filter(run=evaluation.gold_run_id, position__in=positions)
    for position, gold_excerpts in gold_results.values_list("position", "excerpts"):
        result = results[position]
        named[position] = replace(result, excerpts=with_gold_columns(result.excerpts, gold_excerpts))
    return named
