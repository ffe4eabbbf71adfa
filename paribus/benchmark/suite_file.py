"""Reading and checking a suite's file, which pins one revision of each of several benchmarks."""

import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from paribus.benchmark.manifest import Description, RevisionLabel, Slug
from paribus.benchmark.toml_tables import TomlTable, limits, must_be, parse_table
from paribus.benchmark.validation import Day, Line
from paribus.errors import Refusal, prefix_errors
from paribus.files import decode, read_bytes

# A suite's page reads the ranking of every part, and a web process caches 32 rankings.
MAX_PARTS = 30
MAX_WEIGHT = 1_000_000

_Weight = Annotated[
    float, limits(gt=0, le=MAX_WEIGHT), must_be(f"a number above 0 and at most {MAX_WEIGHT:,}")
]
_PartTables = Annotated[
    list[dict[str, Any]], must_be('a list of tables such as { benchmark = "SLUG", revision = "LABEL" }')
]


class PartDefinition(TomlTable, frozen=True, kw_only=True):
    benchmark: Slug
    revision: Line
    """A label or a fingerprint."""
    weight: _Weight = 1


class _SuiteFile(TomlTable, frozen=True, kw_only=True):
    suite: Slug
    title: Line | None = None
    description: Description | None = None
    revision: RevisionLabel
    released: Day
    parts: _PartTables


class SuiteDefinition(NamedTuple):
    """One revision of a suite, as it was written. Only a site can tell whether its parts exist."""

    slug: str
    title: str | None
    description: str | None
    revision: str
    released: date
    parts: list[PartDefinition]


def read_suite(path: Path) -> SuiteDefinition:
    with prefix_errors(path):
        try:
            values = tomllib.loads(decode(read_bytes(path)))
        except tomllib.TOMLDecodeError as error:
            raise Refusal(f"not valid TOML: {error}.") from None
        if "benchmark" in values and "suite" not in values:
            raise Refusal("this is a benchmark's manifest, not a suite. Add it with paribus add-revision.")
        return parse_suite(values)


def parse_suite(values: Mapping[str, Any]) -> SuiteDefinition:
    """Check the keys of a suite's file."""
    parsed = parse_table(_SuiteFile, values)
    if len(parsed.parts) > MAX_PARTS:
        raise Refusal(f"A suite has at most {MAX_PARTS} parts, not {len(parsed.parts):,}.")
    parts: dict[str, PartDefinition] = {}
    for number, table in enumerate(parsed.parts, start=1):
        with prefix_errors(f"part {number}"):
            part = parse_table(PartDefinition, table)
        if part.benchmark in parts:
            raise Refusal(
                f"{part.benchmark} is listed twice. A suite takes one revision of each benchmark. "
                "To make a part count for more, give it a weight."
            )
        parts[part.benchmark] = part
    return SuiteDefinition(
        slug=parsed.suite,
        title=parsed.title,
        description=parsed.description,
        revision=parsed.revision,
        released=parsed.released,
        parts=list(parts.values()),
    )
