"""Working out why one item got its verdict, for `paribus explain`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Dataset, Item
from paribus.errors import Refusal, quoted, quoted_list
from paribus.kinds.base import Repair
from paribus.kinds.registry import item_format_of, repairs_of
from paribus.offline.inputs import read_inputs
from paribus.offline.request import ScoringRequest
from paribus.offline.session import scoring_session
from paribus.predictions.format_hints import find_wrong_forms
from paribus.predictions.outputs import outputs_of
from paribus.scoring.executor import Executor, ScoringTask
from paribus.scoring.extraction import Extractor
from paribus.scoring.results import Result


@dataclass(frozen=True)
class Explanation:
    item: Item
    prompt: Mapping[str, str]
    answer: Any
    output: Any
    """The model's whole output, or that of each run."""
    extractor: Extractor | None
    result: Result
    warnings: Sequence[str]


def explain_item(request: ScoringRequest, item_id: str) -> list[Explanation]:
    """Explain the verdict of each item with this id. There may be several, since an id can repeat."""
    with scoring_session(request) as (target, executor, _):
        [reading] = read_inputs(request, target, with_outputs=True).readings
        warnings = [warning.for_command_line() for warning in reading.warnings]
        explanations = []
        for item in _items_with_id(target.dataset, item_id):
            task = ScoringTask(item, reading.answers.get(item.position), executor.run_gold(item))
            prompt = item_format_of(target.protocol).prompt_parts(item.prompt)
            result = _explained_result(executor, task, repairs_of(target.protocol))
            explanations.append(
                Explanation(
                    item=item,
                    prompt=prompt,
                    answer=task.answer,
                    output=outputs_of(task.answer, reading.outputs.get(item.position)),
                    extractor=Extractor.of(target.protocol),
                    result=result,
                    warnings=warnings,
                )
            )
    return explanations


def _explained_result(executor: Executor, task: ScoringTask, repairs: Sequence[Repair]) -> Result:
    """Score an answer in detail.

    If it fails and has a common formatting mistake, the result's hint gives the verdict without that mistake.
    """
    result = executor.explain(task)
    if not result.verdict.failure:
        return result
    position = task.item.position
    for repair, repaired in find_wrong_forms(repairs, {position: task.answer}):
        verdict = executor.score(replace(task, answer=repaired[position])).verdict
        result = replace(result, hint=f"It is {repair.fault}; {repair.remedy}, it would be `{verdict}`.")
    return result


def _items_with_id(dataset: Dataset, item_id: str) -> list[Item]:
    if items := [item for item in dataset.items if item.id == item_id]:
        return items
    is_listed = any(listing.id == item_id for listing in dataset.listings)
    problem = "This revision does not score the item" if is_listed else "There is no item"
    scored_ids = [item.id for item in dataset.items]
    raise Refusal(f"{problem} {quoted(item_id)}. The scored ids include {quoted_list(scored_ids)}.")
