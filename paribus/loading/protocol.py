"""Converting between a manifest's `[protocol]` table and a `Protocol`, and checking one against items."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import invalid_value, parse_table
from paribus.benchmark.validation import either
from paribus.errors import Refusal, quoted, quoted_list
from paribus.kinds.base import Kind
from paribus.kinds.registry import get_kind, item_format_of
from paribus.kinds.settings import ProtocolSettings
from paribus.metrics.registry import get_metric, metric_names, named_metrics

# The keys that every kind has, and that a protocol's options hold when they are set.
_SHARED_OPTIONS = ("metrics", "runs", "extract")


def read_protocol(
    kind_name: str, table: Mapping[str, Any], read_file: Callable[[str], str] | None = None
) -> Protocol:
    """Return the protocol that a `[protocol]` table describes on this host.

    `read_file` gives the text of a file that the table names, such as a scorer.
    """
    kind = get_kind(kind_name)
    settings = parse_table(kind.settings, table, "protocol")
    protocol = settings.apply_to(Protocol(kind.name, kind.version, _ranking_metric_name(kind, settings)))
    shared = {key: value for key in _SHARED_OPTIONS if (value := getattr(settings, key)) is not None}
    for key in settings.files:
        assert read_file, "This kind's protocol names a file."
        shared[key] = read_file(getattr(settings, key))
    protocol = replace(protocol, options={**protocol.options, **shared})
    ranking, *_ = named_metrics(protocol)
    if not ranking.can_rank:
        rankable = [name for name in metric_names(kind.name) if get_metric(name, protocol).can_rank]
        key = "the first of metrics" if settings.metrics else "primary_metric"
        raise invalid_value("protocol", key, either(rankable), ranking.name)
    return protocol


def protocol_table(protocol: Protocol) -> dict[str, Any]:
    """Return the `[protocol]` table from which `read_protocol` gives this protocol again."""
    table = {} if "metrics" in protocol.options else {"primary_metric": protocol.primary_metric}
    shared = {key: protocol.options[key] for key in _SHARED_OPTIONS if key in protocol.options}
    settings = get_kind(protocol.kind).settings
    return table | shared | settings.to_table(protocol) | dict(settings.files)


def protocol_files(protocol: Protocol) -> dict[str, str]:
    """Return the text of each file that `protocol_table` names, by the file's name."""
    return {name: protocol.options[key] for key, name in get_kind(protocol.kind).settings.files.items()}


def changed_protocol(protocol: Protocol, table: Mapping[str, Any]) -> Protocol:
    """Return the protocol that another table gives, with the files that `protocol` has."""
    files = protocol_files(protocol)

    def read_file(name: str) -> str:
        if name not in files:
            raise Refusal(
                f"{quoted(name)} is a file, which only a manifest can bring. Keep {quoted_list(list(files))}."
            )
        return files[name]

    return read_protocol(protocol.kind, table, read_file)


def check_can_score(protocol: Protocol, items: Sequence[Item]) -> None:
    """Refuse a protocol that cannot score some items, or that names a metric with no meaning on them."""
    item_format_of(protocol).check_items(items)
    for metric in named_metrics(protocol):
        metric.check_items(items)


def _ranking_metric_name(kind: Kind, settings: ProtocolSettings) -> str:
    """Return the metric that ranks: the first of `metrics`, or `primary_metric`, or the kind's default."""
    listed = settings.metrics
    if listed is None:
        return settings.primary_metric or metric_names(kind.name)[0]
    if not listed or len(set(listed)) < len(listed):
        raise invalid_value("protocol", "metrics", "a list of one or more different metrics", listed)
    if settings.primary_metric not in (None, listed[0]):
        raise Refusal(
            "[protocol] The first of metrics ranks, and primary_metric names another. Leave that out."
        )
    return listed[0]
