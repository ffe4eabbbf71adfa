from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, count
from string import ascii_uppercase
from typing import Any, ClassVar

from paribus.errors import Refusal, naming
from paribus.items_file import ItemsFile
from paribus.kinds.base import Kind
from paribus.manifests import Manifest
from paribus.plain.items import open_items
from paribus.protocols import Protocol, runtime
from paribus.revisions import Database, Item, Revision
from paribus.tables import Table
from paribus.verdicts import Result, Tallies, Verdict


class PlainKind(Kind):
    name: ClassVar[str]
    version: ClassVar[int]
    """Raise it with any change that can move a verdict."""

    @abstractmethod
    def revision(self, file: ItemsFile, declared: Table, protocol: Protocol) -> Revision: ...

    def weights(self, protocol: Protocol) -> dict[str, float]:
        """Of the parts of an answer, where it has several."""
        return {}

    def credit(self, protocol: Protocol, label: str) -> float:
        """What a part earns with this label."""
        return float(label == Verdict.CORRECT)

    def cause(self, label: str) -> str:
        """What the credit that a part loses with this label is put down to."""
        return Verdict(label).loss

    def read(self, manifest: Manifest, protocol: Protocol) -> tuple[Revision, dict[str, Database]]:
        if manifest.databases or manifest.only_databases is not None:
            raise Refusal(f"{manifest.path}: a benchmark of the kind {self.name} has no databases.")
        with naming(manifest.items):
            return self.revision(open_items(manifest), Table(manifest.columns, "columns"), protocol), {}

    def items_file(self, manifest: Manifest) -> ItemsFile:
        return open_items(manifest)

    def runtimes(self) -> list[str]:
        return [runtime(self.name, self.version, None, None)]

    def prompt_parts(self, prompt: Any) -> dict[str, str]:
        return {
            name.replace("_", " ").capitalize(): value
            if isinstance(value, str)
            else _lettered(value, prompt.get("labels"))
            for name, value in prompt.items()
            if value and (name != "labels" or isinstance(value, str))
        }

    def applies(
        self, metric: str, protocol: Protocol, items: Sequence[Item], results: Sequence[Result]
    ) -> bool:
        if metric == "group_accuracy":
            return any(item.group for item in items)
        return metric == "accuracy" or any(metric in result.measures for result in results)

    def by_group(self, metric: str) -> bool:
        return metric == "group_accuracy"

    def shares(self, metric: str, items: Sequence[Item], results: Sequence[Result]) -> list[float]:
        right = [float(result.verdict is Verdict.CORRECT) for result in results]
        if metric == "group_accuracy":
            failing = {item.unit for item, share in zip(items, right, strict=True) if not share}
            return [float(item.unit not in failing) for item in items]
        if metric == "field_accuracy":
            return [result.score for result in results]
        default = right if metric in ("accuracy", "accuracy_norm") else [0.0] * len(results)
        return [result.measures.get(metric, share) for result, share in zip(results, default, strict=True)]

    def tallies(self, protocol: Protocol, items: Sequence[Item], results: Sequence[Result]) -> Tallies:
        marks, weights = Counter(mark for result in results for mark in result.marks), self.weights(protocol)
        parts: dict[str, Any] = {}
        for name, weight in weights.items():
            labels = Counter(result.parts.get(name, result.verdict.value) for result in results)
            score = (
                100
                * sum(self.credit(protocol, it.parts[name]) for it in results if name in it.parts)
                / len(results)
            )
            parts[name] = {"weight": weight, "score": score, "labels": dict(labels)}
        losses = super().tallies(protocol, items, results).losses
        if protocol.primary_metric == "field_accuracy" and weights:
            lost: dict[str, float] = defaultdict(float)
            for result in results:
                for name, weight in weights.items():
                    label = result.parts.get(name)
                    cause = result.verdict.loss if label is None else self.cause(label)
                    lost[cause] += 100 * weight * (1 if label is None else 1 - self.credit(protocol, label))
            losses = {
                cause: each / len(results) / sum(weights.values()) for cause, each in lost.items() if each
            }
        counters = {name: marks[name] for name in protocol.options.get("counters", ())}
        return Tallies(losses, counters, _groups(items, results), parts)


def _groups(items: Sequence[Item], results: Sequence[Result]) -> dict[str, float]:
    """One answer for all of a group's variants shows that the system missed what sets them apart."""
    groups = defaultdict(list)
    for item, result in zip(items, results, strict=True):
        groups[item.unit].append(result)
    if not any(item.group for item in items):
        return {}
    return {
        "n": len(groups),
        "correct": sum(all(each.verdict is Verdict.CORRECT for each in own) for own in groups.values()),
        "one_answer": sum(
            len(own) > 1 and {each.said for each in own} == {own[0].said or None} for own in groups.values()
        ),
    }


def _lettered(options: Sequence[str], labels: Sequence[str] | None) -> str:
    named = zip(labels or chain(ascii_uppercase, map(str, count(26))), options, strict=False)
    return "".join(f"\n{label}. {text}" for label, text in named)
