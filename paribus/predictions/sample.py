"""A sample predictions file, which shows a submitter the ids and the form of an answer. It uses no gold."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Dataset
from paribus.benchmark.protocol import Protocol
from paribus.kinds.registry import answer_reader_of
from paribus.scoring.extraction import Extractor, output_text
from paribus.scoring.pattern_examples import texts_matching

_WORKING = "The working comes first.\n"
_OUTPUT_FORMS = {
    "boxed": _WORKING + "So the answer is \\boxed{%s}.",
    "code": _WORKING + "```\n%s\n```",
    "whole": "%s",
}


def sample_lines(dataset: Dataset, protocol: Protocol) -> Iterator[str]:
    """Yield a line of JSON for each run of each item. Every line has the same made-up answer."""
    prediction = _sample_prediction(dataset, protocol)
    ids_are_distinct = len({item.id for item in dataset.items}) == len(dataset.items)
    runs: list[dict[str, int]] = [{}]
    if protocol.runs and protocol.runs > 1:
        runs = [{"run": number} for number in range(1, protocol.runs + 1)]
    for item in dataset.items:
        key = {"id": item.id} if ids_are_distinct else {"position": item.position}
        for run in runs:
            yield json.dumps(key | run | {"prediction": prediction}, ensure_ascii=False) + "\n"


def _sample_prediction(dataset: Dataset, protocol: Protocol) -> Any:
    first_item = replace(dataset, items=dataset.items[:1])
    answer = answer_reader_of(first_item.without_gold(), protocol).example()
    extractor = Extractor.of(protocol)
    if extractor is None:
        return answer
    for rule in extractor.rules:
        if isinstance(rule, str):
            outputs = [_OUTPUT_FORMS[rule] % output_text(answer)]
        else:
            outputs = [_WORKING + text for text in texts_matching(rule["pattern"], output_text(answer))]
            outputs += [output.removeprefix(_WORKING) for output in outputs]
        for output in outputs:
            if extractor.find(output):
                return output
    return f"The model's whole output. Its answer is read from {extractor.describe()}."
