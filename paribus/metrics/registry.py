"""The lists of metrics and reducers, and which of them a protocol uses. Each is imported when it is used."""

import re
from functools import cache
from pkgutil import resolve_name

from paribus.benchmark.protocol import Protocol
from paribus.errors import Refusal, quoted
from paribus.metrics.base import Metric
from paribus.metrics.definitions.accuracy import ReducedAccuracy

# For each kind, its metrics by the names that manifests use. The first ranks unless the protocol names
# another. Each value names a class under `paribus.metrics.definitions`.
METRICS = {
    "sql": {
        "ex": "accuracy:ExecutionAccuracy",
        "soft_f1": "soft_f1:SoftF1",
    },
    "fields": {
        "accuracy": "accuracy:Accuracy",
        "field_accuracy": "partial_credit:FieldAccuracy",
        "group_accuracy": "group_accuracy:GroupAccuracy",
    },
    "choice": {
        "accuracy": "accuracy:ChoiceAccuracy",
        "accuracy_norm": "accuracy:NormalisedAccuracy",
        "group_accuracy": "group_accuracy:GroupAccuracy",
        "macro_f1": "classification:MacroF1",
        "macro_recall": "classification:MacroRecall",
        "mcc": "classification:MatthewsCorrelation",
        "trap_rate": "trap_rate:TrapRate",
    },
    "text": {
        "accuracy": "accuracy:Accuracy",
        "f1": "word_f1:WordF1",
        "bleu": "translation:Bleu",
        "chrf": "translation:Chrf",
        "group_accuracy": "group_accuracy:GroupAccuracy",
    },
    "judged": {
        "accuracy": "accuracy:Accuracy",
        "field_accuracy": "partial_credit:MeanCredit",
        "group_accuracy": "group_accuracy:GroupAccuracy",
    },
}
# A kind that is not listed above has these metrics.
_FALLBACK_METRICS = {"accuracy": "accuracy:Accuracy", "group_accuracy": "group_accuracy:GroupAccuracy"}

# Each gives every kind a metric, named with a number of runs as in `pass@4`. Each value names a class under
# `paribus.metrics.reducers`.
REDUCERS = {
    "pass": "pass_at_k:PassAtK",
    "maj": "majority:Majority",
}

_REDUCED_NAME = re.compile(r"(?P<reducer>\w+)@(?P<k>[1-9][0-9]{0,3})")
# Every slice of every score asks for its metrics, and finding a class by name is slow.
_find_definition = cache(resolve_name)


def metric_names(kind: str) -> list[str]:
    """Return the names of a kind's metrics, apart from those that reducers give."""
    return list(METRICS.get(kind, _FALLBACK_METRICS))


def get_metric(name: str, protocol: Protocol) -> Metric:
    """Return one metric of a protocol's kind, or refuse a name that the protocol cannot use."""
    if path := METRICS.get(protocol.kind, _FALLBACK_METRICS).get(name):
        return _make_metric(path, name, protocol)
    if name in _defined_names(protocol):
        return _make_metric("defined:defined_metric", name, protocol)
    parts = _REDUCED_NAME.fullmatch(name)
    if parts is None or parts["reducer"] not in REDUCERS:
        known = [
            *metric_names(protocol.kind),
            *_defined_names(protocol),
            *(f"{reducer}@k" for reducer in REDUCERS),
        ]
        raise Refusal(
            f"[protocol] {quoted(name)} is not a metric of the kind {protocol.kind}. "
            f"Its metrics are {', '.join(known)}, where k is a number, as in pass@4."
        )
    reducer = resolve_name(f"paribus.metrics.reducers.{REDUCERS[parts['reducer']]}")(int(parts["k"]))
    if protocol.runs is None:
        raise Refusal(f"[protocol] {name} needs runs, the number of answers that a file gives to each item.")
    if fault := reducer.incompatibility(protocol):
        raise Refusal(f"[protocol] {name} {fault}.")
    return ReducedAccuracy(name, protocol, reducer)


def ranking_metric(protocol: Protocol) -> Metric:
    return get_metric(protocol.primary_metric, protocol)


def named_metrics(protocol: Protocol) -> list[Metric]:
    """Return the metrics that a protocol names, which are computed whatever the results. The first ranks."""
    return [get_metric(name, protocol) for name in protocol.metric_names]


def metrics_of(protocol: Protocol) -> list[Metric]:
    """Return every metric that a score may have: those that the protocol lists, or else the defaults."""
    if "metrics" in protocol.options:
        return named_metrics(protocol)
    names = dict.fromkeys([*metric_names(protocol.kind), *_defined_names(protocol), protocol.primary_metric])
    metrics = [get_metric(name, protocol) for name in names]
    return [metric for metric in metrics if metric.is_default or metric.name == protocol.primary_metric]


def _defined_names(protocol: Protocol) -> list[str]:
    """Return the names of the metrics that the protocol itself defines."""
    return list(protocol.options.get("define", ()))


def _make_metric(path: str, name: str, protocol: Protocol) -> Metric:
    metric: Metric = _find_definition(f"paribus.metrics.definitions.{path}")(name, protocol)
    return metric
