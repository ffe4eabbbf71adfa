"""The metrics of a classifier, as scikit-learn gives them with every option among its labels.

A missing or unreadable answer chooses no class, and so is a miss.
"""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from paribus.benchmark.dataset import Item
from paribus.benchmark.hashing import short_digest
from paribus.errors import Refusal, quoted
from paribus.kinds.choice.gold import accepted_options
from paribus.kinds.choice.scorer import is_select_all
from paribus.metrics.base import SIGNED_PERCENT, Metric, Statistics
from paribus.scoring.results import Result
from paribus.statistics.sparse import SparseVector

NO_CLASS = "(no answer)"


class ClassCounts(NamedTuple):
    """How many items have one class as both answer and gold, as the answer, and as gold."""

    correct: float
    predicted: float
    actual: float

    @property
    def precision(self) -> float:
        return 100 * self.correct / self.predicted if self.correct else 0

    @property
    def recall(self) -> float:
        return 100 * self.correct / self.actual if self.correct else 0

    @property
    def f1(self) -> float:
        return 200 * self.correct / (self.predicted + self.actual) if self.correct else 0


class ClassMetric(Metric):
    """A function of each class's counts, for a benchmark whose items all have the same options."""

    _classes: "_Classes | None" = None

    @abstractmethod
    def from_counts(self, classes: Sequence[ClassCounts], count: float) -> float:
        """Return the metric, given the counts of each class on `count` items."""

    def check_items(self, items: Sequence[Item]) -> None:
        if is_select_all(self.protocol):
            raise Refusal(f"{self.name} needs one class for each item, and multiple is true.")
        first_options = items[0].prompt["options"]
        for item in items:
            if item.prompt["options"] != first_options and set(item.prompt["options"]) != set(first_options):
                raise Refusal(
                    f"{self.name} needs the same options for every item, "
                    f"and those of {quoted(item.id)} differ from those of {quoted(items[0].id)}."
                )
            if len(accepted_options(item.gold)) > 1:
                raise Refusal(f"{self.name} needs one right option, and {quoted(item.id)} has several.")

    def statistics(self, item: Item, result: Result) -> Statistics:
        classes = self._classes_of(item)
        [gold] = accepted_options(item.gold)
        return classes.statistics(gold, classes.chosen_in(result))

    def _classes_of(self, item: Item) -> "_Classes":
        """Return an item's classes. They are kept, since every item of a revision has the same."""
        if self._classes is None or not self._classes.are(item.prompt["options"]):
            self._classes = _Classes(item.prompt["options"])
        return self._classes

    def value(self, totals: Sequence[float], count: float) -> float:
        classes = [ClassCounts(*totals[start : start + 3]) for start in range(0, len(totals), 3)]
        return self.from_counts(classes, count)

    def details(self, items: Sequence[Item], results: Sequence[Result]) -> dict[str, Any]:
        """Return the confusion matrix by gold and answer, without its zeros, and each class's figures."""
        classes = self._classes_of(items[0])
        confusion: dict[str, Counter[str]] = {name: Counter() for name in items[0].prompt["options"]}
        predicted: Counter[str] = Counter()
        for item, result in zip(items, results, strict=True):
            [gold] = accepted_options(item.gold)
            chosen = classes.chosen_in(result) or NO_CLASS
            confusion[gold][chosen] += 1
            predicted[chosen] += 1
        figures = {}
        for name, answers in confusion.items():
            counts = ClassCounts(answers[name], predicted[name], answers.total())
            figures[name] = {
                "n": counts.actual,
                "precision": counts.precision,
                "recall": counts.recall,
                "f1": counts.f1,
            }
        return {"confusion": confusion, "classes": figures}


class MacroF1(ClassMetric):
    heading = "Macro-F1"
    meaning = (
        "The mean of each class's F1, so that a rare class counts as much as a common one. "
        "A class with no item counts as 0."
    )

    def from_counts(self, classes: Sequence[ClassCounts], count: float) -> float:
        return sum(counts.f1 for counts in classes) / len(classes)


class MacroRecall(ClassMetric):
    heading = "Macro recall"
    meaning = (
        "The mean, over the classes, of the share of a class's items that are found. "
        "A class with no item counts as 0."
    )

    def from_counts(self, classes: Sequence[ClassCounts], count: float) -> float:
        return sum(counts.recall for counts in classes) / len(classes)


class MatthewsCorrelation(ClassMetric):
    heading = "MCC"
    meaning = (
        "Matthews correlation between answers and gold, times 100: 100 is perfect, "
        "and 0 no better than chance."
    )
    scale = SIGNED_PERCENT

    def from_counts(self, classes: Sequence[ClassCounts], count: float) -> float:
        # The misses are one more predicted class, which is never gold.
        miss_count = count - sum(counts.predicted for counts in classes)
        covariance = count * sum(counts.correct for counts in classes)
        covariance -= sum(counts.predicted * counts.actual for counts in classes)
        answer_variance = count**2 - miss_count**2 - sum(counts.predicted**2 for counts in classes)
        gold_variance = count**2 - sum(counts.actual**2 for counts in classes)
        if min(answer_variance, gold_variance) < 1e-9:
            return 0
        return 100 * covariance / math.sqrt(answer_variance * gold_variance)


class _Classes:
    """The classes of a benchmark, in the order that their counts have in an item's statistics."""

    def __init__(self, options: Sequence[str]) -> None:
        self._options = options
        self._index_of = {name: index for index, name in enumerate(sorted(set(options)))}
        self._by_digest = {short_digest(name): name for name in options}

    def are(self, options: Sequence[str]) -> bool:
        return options is self._options or set(options) == self._index_of.keys()

    def chosen_in(self, result: Result) -> str | None:
        """Return the class that an answer chose. A result keeps only a digest of it."""
        return self._by_digest.get(result.answer_digest)

    def statistics(self, gold: str, chosen: str | None) -> SparseVector:
        """Return one item's `ClassCounts` for each class in turn."""
        ones = [3 * self._index_of[gold] + 2]
        if chosen is not None:
            ones.append(3 * self._index_of[chosen] + 1)
        if chosen == gold:
            ones.append(3 * self._index_of[gold])
        return SparseVector(3 * len(self._index_of), tuple((index, 1) for index in sorted(ones)))
