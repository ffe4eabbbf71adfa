"""Tracks, which divide a benchmark's systems into classes that are ranked apart, and their rules.

A rule maps a condition's name to the value that it must have, or to a table with `min`, `max` or both.
It applies to what a submitter declares. A condition that is left out breaks no rule, but the upload form asks
for it, and a board says that it is missing.
"""

import difflib
import json
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from paribus.benchmark.conditions import DECLARABLE, condition_label
from paribus.benchmark.toml_tables import TomlTable, invalid_value, must_be, parse_table
from paribus.benchmark.validation import Line, check_names, max_length
from paribus.errors import Refusal, quoted

MAX_TRACKS = 20
TrackRule = Mapping[str, Any]


class TrackDefinition(NamedTuple):
    name: str
    description: str
    requires: TrackRule


DEFAULT_TRACKS = (
    TrackDefinition(
        "single-call",
        "A fixed prompt and one model call for each item.",
        requires={"model_calls": {"max": 1}, "execution_feedback": False, "candidates_per_item": {"max": 1}},
    ),
    TrackDefinition(
        "system", "Anything more: several calls, tools, execution feedback or voting.", requires={}
    ),
)


class _TrackTable(TomlTable, frozen=True, kw_only=True):
    name: Annotated[Line, max_length(64), must_be("one line of up to 64 characters")]
    description: Line = ""
    requires: dict[str, Any] = {}


def parse_tracks(tables: Sequence[Mapping[str, Any]]) -> list[TrackDefinition]:
    """Check the `[[tracks]]` of a manifest, and return them in order."""
    if not 1 <= len(tables) <= MAX_TRACKS:
        raise Refusal(f"A benchmark has from 1 to {MAX_TRACKS} tracks, not {len(tables)}.")
    tracks: dict[str, TrackDefinition] = {}
    for table in tables:
        track = parse_table(_TrackTable, table, "tracks")
        if track.name.casefold() in tracks:
            raise Refusal(f"Two tracks are named {quoted(track.name)}.")
        check_names("tracks", "requires", track.requires)
        for name, requirement in track.requires.items():
            _check_requirement(name, requirement)
        tracks[track.name.casefold()] = TrackDefinition(track.name, track.description, track.requires)
    return list(tracks.values())


def _check_requirement(name: str, requirement: Any) -> None:
    is_yes_or_no = isinstance(requirement, bool)
    is_numeric = _is_number(requirement) or _is_range(requirement)
    numeric_form = "a number, or a range such as { max = 1 } or { min = 2, max = 8 }"
    if name in DECLARABLE:
        if DECLARABLE[name].type is bool and not is_yes_or_no:
            raise invalid_value("tracks.requires", name, "true or false", requirement)
        if DECLARABLE[name].type is not bool and not is_numeric:
            raise invalid_value("tracks.requires", name, numeric_form, requirement)
    elif close := difflib.get_close_matches(name, DECLARABLE, n=1, cutoff=0.8):
        # A benchmark may have conditions of its own, but a misspelt one would never be enforced.
        raise Refusal(f"[tracks.requires] {quoted(name)} is not a known condition. Did you mean {close[0]}?")
    elif not (is_yes_or_no or is_numeric or isinstance(requirement, str)):
        raise invalid_value("tracks.requires", name, f"true, false, text, {numeric_form}", requirement)


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_range(value: Any) -> bool:
    if not (isinstance(value, dict) and value and value.keys() <= {"min", "max"}):
        return False
    return all(map(_is_number, value.values())) and value.get("min", -math.inf) <= value.get("max", math.inf)


def broken_condition(rule: TrackRule, declared: Mapping[str, Any]) -> str | None:
    """Return the name of the first declared condition that breaks a rule, or None if the rule is kept."""
    for name, requirement in rule.items():
        if declared.get(name) is not None and not _meets(declared[name], requirement):
            return name
    return None


def expected_conditions(rule: TrackRule) -> list[str]:
    """Return the conditions that an entry should declare under a rule.

    The single-call track's name says all that its rule does, so it expects none.
    """
    return [] if rule == DEFAULT_TRACKS[0].requires else list(rule)


def _meets(value: Any, requirement: Any) -> bool:
    if isinstance(requirement, dict):
        return _is_number(value) and requirement.get("min", value) <= value <= requirement.get("max", value)
    # In Python, true equals 1.
    return bool(value == requirement) and isinstance(value, bool) == isinstance(requirement, bool)


def describe_value(value: Any) -> str:
    """Write a condition's value for a reader."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe_requirement(requirement: Any) -> str:
    """Say which values a rule allows for one condition, such as "at most 1" or "no"."""
    if not isinstance(requirement, dict):
        return describe_value(requirement)
    if "min" not in requirement:
        return f"at most {requirement['max']}"
    if "max" not in requirement:
        return f"at least {requirement['min']}"
    return f"from {requirement['min']} to {requirement['max']}"


def describe_rule(rule: TrackRule) -> str:
    """Write a rule in sentences, such as "Tuned on this benchmark: no.". An empty rule has none."""
    return " ".join(f"{condition_label(name)}: {describe_requirement(rule[name])}." for name in rule)
