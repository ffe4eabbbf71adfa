"""Looks up a kind of benchmark by name, and the parts of the kind that a protocol uses.

A kind is imported only when it is used, which keeps a command's start-up short.
"""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from paribus.benchmark.dataset import Dataset
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.validation import either, invalid_value
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.base import Kind, Repair
from paribus.kinds.item_format import ItemFormat
from paribus.scoring.executor import Executor, ScoringContext

if TYPE_CHECKING:
    from paribus.kinds.display import Display

KINDS = {
    "sql": "paribus.kinds.sql.kind:SqlKind",
    "fields": "paribus.kinds.fields.kind:FieldsKind",
    "choice": "paribus.kinds.choice.kind:ChoiceKind",
    "judged": "paribus.kinds.judged.kind:JudgedKind",
    "text": "paribus.kinds.text.kind:TextKind",
    "custom": "paribus.kinds.custom.kind:CustomKind",
}


def get_kind(name: str) -> Kind:
    """Import and return the kind with this name. An unknown name is refused."""
    if name not in KINDS:
        raise invalid_value("", "kind", either(KINDS), name)
    kind: Kind = resolve_name(KINDS[name])()
    return kind


def item_format_of(protocol: Protocol) -> ItemFormat:
    return get_kind(protocol.kind).item_format(protocol)


def display_of(protocol: Protocol) -> "Display":
    display: Display = resolve_name(get_kind(protocol.kind).display)(protocol)
    return display


def answer_reader_of(dataset: Dataset, protocol: Protocol) -> AnswerReader:
    return get_kind(protocol.kind).answer_reader(dataset, protocol)


def repairs_of(protocol: Protocol) -> Sequence[Repair]:
    return get_kind(protocol.kind).repairs(protocol)


def executor_of(protocol: Protocol, context: ScoringContext) -> Executor:
    return get_kind(protocol.kind).executor(protocol, context)


def offered_runtimes() -> list[str]:
    """Return the runtimes that this host can run, in the form of `Protocol.runtime`."""
    return [runtime for name in KINDS for runtime in get_kind(name).offered_runtimes()]


def check_environment() -> None:
    """Refuse a bad value in any kind's environment variables."""
    for name in KINDS:
        get_kind(name).check_environment()
