"""The keys under `[protocol]` of a benchmark with its own scorer."""

import re
from collections.abc import Mapping
from typing import Annotated, ClassVar

from msgspec.structs import replace

from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import TomlTable, after, value_fault
from paribus.benchmark.validation import Boolean, Line
from paribus.errors import Refusal, quoted
from paribus.kinds.custom.formula import Formula
from paribus.kinds.settings import ChildLimitSettings

_METRIC_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
# These are a kind's own metrics, or columns of a board and its exports.
_RESERVED_NAMES = {"accuracy", "group_accuracy", "rank", "system", "date", "attempts", "slice"}


def _check_formula(text: str) -> str:
    try:
        Formula(text)
    except ValueError as error:
        raise value_fault(f"arithmetic over the scorer's numbers ({error})") from None
    return text


class MetricDefinition(TomlTable, frozen=True, kw_only=True):
    formula: Annotated[Line, after(_check_formula)]
    lower_is_better: Boolean = False
    percent: Boolean = False


class CustomSettings(ChildLimitSettings, frozen=True, kw_only=True):
    scorer: Line
    define: dict[str, MetricDefinition] = {}

    files: ClassVar[Mapping[str, str]] = {"scorer": "scorer.py"}

    def apply_to(self, protocol: Protocol) -> Protocol:
        for name in self.define:
            if name in _RESERVED_NAMES or not _METRIC_NAME.fullmatch(name):
                raise Refusal(
                    f"[protocol.define] {quoted(name)} cannot name a metric. Use up to 40 letters, "
                    f"digits and underscores, but none of {', '.join(sorted(_RESERVED_NAMES))}."
                )
        definitions = {name: definition.as_dict() for name, definition in self.define.items()}
        return replace(protocol, options={"define": definitions}, limits=self.limits)
