"""Looks up a kind of benchmark by name, and the parts of the kind that a protocol uses.

A kind is imported only when it is used, which keeps a command's start-up short. Importing this module
is quick too, so that `start_early` can be called before the rest of the library is imported.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paribus.benchmark.dataset import Dataset
    from paribus.benchmark.protocol import Protocol
    from paribus.kinds.answer_reader import AnswerReader
    from paribus.kinds.base import Kind, Repair
    from paribus.kinds.display import Display
    from paribus.kinds.item_format import ItemFormat
    from paribus.scoring.executor import Executor, ScoringContext

KINDS = {
    "sql": "paribus.kinds.sql.kind:SqlKind",
    "fields": "paribus.kinds.fields.kind:FieldsKind",
    "choice": "paribus.kinds.choice.kind:ChoiceKind",
    "judged": "paribus.kinds.judged.kind:JudgedKind",
    "text": "paribus.kinds.text.kind:TextKind",
    "custom": "paribus.kinds.custom.kind:CustomKind",
}
# For a kind that can, the function that starts its child processes without importing the rest of the kind.
_EARLY_STARTS = {"sql": "paribus.kinds.sql.sandbox.pool:start_early"}


def get_kind(name: str) -> Kind:
    """Import and return the kind with this name. An unknown name is refused."""
    if name not in KINDS:
        from paribus.benchmark.toml_tables import invalid_value
        from paribus.benchmark.validation import either

        raise invalid_value("", "kind", either(KINDS), name)
    kind: Kind = resolve_name(KINDS[name])()
    return kind


def start_early(name: str, protocol_table: Mapping[str, Any], count: int) -> AbstractContextManager[None]:
    """Return a block during which a kind has up to `count` child processes ready. Nothing is validated."""
    if name not in _EARLY_STARTS:
        return nullcontext()
    block: AbstractContextManager[None] = resolve_name(_EARLY_STARTS[name])(protocol_table, count)
    return block


def item_format_of(protocol: Protocol) -> ItemFormat:
    return get_kind(protocol.kind).item_format(protocol)


def display_of(protocol: Protocol) -> Display:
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
