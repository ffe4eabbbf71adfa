"""Validates the keys that every kind has in a manifest's `[protocol]` table."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import TomlTable, after, limits, must_be, value_fault
from paribus.benchmark.validation import Line, Names, Seconds, either
from paribus.scoring.extraction import NAMED_RULES, ExtractionRule

MAX_RUNS = 100
_RunCount = Annotated[int, limits(ge=1, le=MAX_RUNS), must_be(f"a whole number from 1 to {MAX_RUNS}")]


def _read_extraction_rules(value: Any) -> list[ExtractionRule]:
    """Return one rule or several as a list, so that "boxed" and ["boxed"] give the same hash."""
    rules = value if isinstance(value, list) else [value]
    expected = f"{either(NAMED_RULES)}, a table {{ pattern = '…' }}, or a list of these"
    if not rules:
        raise value_fault(expected)
    for rule in rules:
        if isinstance(rule, dict) and rule.keys() == {"pattern"} and isinstance(rule["pattern"], str):
            _check_pattern(rule["pattern"])
        elif not (isinstance(rule, str) and rule in NAMED_RULES):
            raise value_fault(expected)
    return rules


def _check_pattern(pattern: str) -> None:
    import regex

    if "\b" in pattern or "\f" in pattern:
        raise value_fault("a pattern in single quotes, since in double quotes TOML takes \\b for a backspace")
    try:
        group_count = regex.compile(pattern).groups
    except (regex.error, OverflowError, RecursionError) as error:
        raise value_fault(f"a valid pattern ({error})") from None
    if not group_count:
        raise value_fault("a pattern with a group in parentheses around the answer")


ExtractionRules = Annotated[Any, after(_read_extraction_rules)]
MemoryLimit = Annotated[int, limits(ge=32, le=2**20), must_be("a whole number from 32 to 1,048,576")]
RetryCount = Annotated[int, limits(ge=0, le=100_000), must_be("a whole number from 0 to 100,000")]


class ProtocolSettings(TomlTable, frozen=True, kw_only=True):
    """The keys of `[protocol]`. A kind with keys of its own subclasses this."""

    primary_metric: Line | None = None
    metrics: Names | None = None
    runs: _RunCount | None = None
    extract: ExtractionRules = None

    files: ClassVar[Mapping[str, str]] = {}
    """The keys that name a file whose text goes into the protocol, each with a name to write it under."""

    def apply_to(self, protocol: Protocol) -> Protocol:
        """Return a copy of a protocol with this kind's settings added.

        The protocol that is passed in has only its kind and its metric so far.
        """
        return protocol

    @classmethod
    def to_table(cls, protocol: Protocol) -> dict[str, Any]:
        """Return the `[protocol]` keys from which `apply_to` gives this protocol's options and limits."""
        return {**protocol.options, **protocol.limits}


class ChildLimitSettings(ProtocolSettings, frozen=True, kw_only=True):
    """The keys of a kind whose scorer runs in a child process."""

    time_limit: Seconds = 10
    memory_mb: MemoryLimit = 2048
    quiet_retries: RetryCount = 10

    @property
    def limits(self) -> dict[str, float]:
        return {
            "time_limit": self.time_limit,
            "memory_mb": self.memory_mb,
            "quiet_retries": self.quiet_retries,
        }
