"""The outcome of scoring one file, and the JSON that `paribus score --json` prints for it."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import quoted_list
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.registry import answer_reader_of
from paribus.metrics.baselines import BaselineScore
from paribus.metrics.breakdown import breakdown_of
from paribus.metrics.scored_items import ScoredItems
from paribus.metrics.summary import Summary, rounded
from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.results import READS_CLOCK, Result, Verdict
from paribus.scoring.runs import each_run
from paribus.values import is_blank

_ITEMS_WRITTEN_AT_ONCE = 1000


class Report(Struct, frozen=True, dict=True):
    name: str
    """The name of the predictions file."""
    label: str
    """The benchmark's title and the revision's label, for display."""
    dataset: Dataset
    protocol: Protocol
    pairing_description: str
    """How the file's answers were paired with the items, such as "by question id"."""
    option_form: str
    """How multiple-choice answers name an option, such as "letter". It is empty for other kinds."""
    answers: Mapping[int, Any]
    results: Mapping[int, Result]
    warnings: Sequence[str]
    unchanged_positions: Collection[int]
    """The items whose prompt has not changed since the file was made. Without --written-for, that is all."""
    baselines: Sequence[BaselineScore]

    @cached_property
    def scored(self) -> ScoredItems:
        return ScoredItems(self.dataset.items, self.results, self.protocol)

    @cached_property
    def summary(self) -> Summary:
        return self.scored.summary()

    @property
    def all_warnings(self) -> list[str]:
        """The warnings, and one that names any metric which has no value although every answer was read."""
        names = [metric.name for metric in self.scored.metrics if metric.name not in self.summary.metrics]
        if not names or any(result.verdict.failure == "process" for result in self.results.values()):
            return list(self.warnings)
        note = f"There is no value for {quoted_list(names)} on these answers, as after a division by zero."
        return [*self.warnings, note]

    @cached_property
    def unchanged_items(self) -> ScoredItems:
        """Return the scored items whose prompt has not changed since the file was made."""
        return self.scored.rankable_subset(self.unchanged_positions)

    @property
    def unchanged_summary(self) -> Summary | None:
        """Return the score on the unchanged items, or None if that is all of them."""
        return (
            None
            if len(self.unchanged_positions) == len(self.dataset.items)
            else self.unchanged_items.summary()
        )

    def as_json(self, *, details: bool = False) -> dict[str, Any]:
        """Return the output of `paribus score --json`, which docs/python.md describes."""
        return self._totals_json() | {
            "items": [self._item_json(item, details) for item in self.dataset.items]
        }

    def json_pieces(self, extra_fields: Mapping[str, Any], *, details: bool) -> Iterator[str]:
        """Yield a line with the JSON of `as_json` and further fields, without holding all of its items."""
        yield json.dumps(self._totals_json() | dict(extra_fields)).removesuffix("}") + ', "items": ['
        items = self.dataset.items
        for start in range(0, len(items), _ITEMS_WRITTEN_AT_ONCE):
            batch = [self._item_json(item, details) for item in items[start : start + _ITEMS_WRITTEN_AT_ONCE]]
            yield (", " if start else "") + json.dumps(batch)[1:-1]
        yield "]}\n"

    def _totals_json(self) -> dict[str, Any]:
        report = {
            "predictions": self.name,
            "revision": self.dataset.fingerprint,
            "protocol": self.protocol.hash,
            **self._summary_json(self.summary),
            "intervals": self._intervals_json(),
            **breakdown_of(self.scored),
            "runs": self.summary.runs,
            "spread": rounded(self.summary.spread, self.scored.metrics),
            "baselines": [{**baseline, "score": round(baseline["score"], 2)} for baseline in self.baselines],
            "lined_up": self.pairing_description,
            "option_form": self.option_form or None,
            "verdicts": self.scored.verdict_counts(),
            "slices": [
                {
                    "tag": scored_slice.tag,
                    "value": scored_slice.value,
                    **self._summary_json(scored_slice.summary),
                }
                for scored_slice in self.scored.slices()
            ],
            "warnings": self.all_warnings,
        }
        if unchanged := self.unchanged_summary:
            report["unchanged"] = self._summary_json(unchanged)
        return report

    def _intervals_json(self) -> dict[str, list[float]]:
        intervals = self.scored.summary(with_intervals=True).intervals
        return {
            metric.name: [metric.scale.round(end) for end in intervals[metric.name]]
            for metric in self.scored.metrics
            if metric.name in intervals
        }

    def _item_json(self, item: Item, details: bool) -> dict[str, Any]:
        result = self.results[item.position]
        fields: dict[str, Any] = {
            "id": item.id,
            "verdict": str(result.verdict),
            "score": None if result.verdict is Verdict.SCORED else result.score,
            "detail": result.detail,
        }
        # A benchmark's own scorer may give its numbers any names.
        for name, value in result.measures.items():
            if fields.get(name) is None:
                fields[name] = value
        if result.parts:
            fields["parts"] = result.parts
        if result.runs:
            fields["runs"] = [run.verdict.value for run in result.runs]
        if details:
            fields |= {"answer": self._answer_json(item), "gold": item.gold, "tags": dict(item.tags)}
        return fields | {
            "cpu_seconds": round(result.cost.cpu_seconds, 4),
            "wall_seconds": round(result.cost.wall_seconds, 4),
            "cached": result.cost.cached,
            "retried_alone": result.cost.retried_alone,
            "reads_clock": READS_CLOCK in result.flags,
            "near_limit": result.is_near_limit(self.protocol),
        }

    def _answer_json(self, item: Item) -> Any:
        """Return the answer that was scored, in the form of gold, or a list with that of each run."""
        answers = [
            None if is_blank(answer) or answer == NOT_FOUND else self._reader.describe(item, answer)
            for answer in each_run(self.answers.get(item.position))
        ]
        if self.summary.runs == 1:
            return answers[0]
        # An item that no run answers has no answer for each.
        return answers + [None] * (self.summary.runs - len(answers))

    @cached_property
    def _reader(self) -> AnswerReader:
        return answer_reader_of(self.dataset, self.protocol)

    def _summary_json(self, summary: Summary) -> dict[str, Any]:
        return {
            "n": summary.n,
            "correct": summary.correct,
            "metrics": rounded(summary.metrics, self.scored.metrics),
        }
