"""Checks the conditions that a submitter declares: their values, and that they keep the track's rule."""

import json
from collections.abc import Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from apps.benchmarks.models import Track
from apps.submissions.models import Event, Exclusion, Submission, System
from apps.submissions.pending_details import pending_details
from paribus.benchmark.conditions import CONDITIONS, DECLARABLE, SYSTEM_DETAILS, Condition
from paribus.benchmark.tracks import broken_condition, describe_requirement, expected_conditions
from paribus.errors import Refusal, field_refusal, prefix_errors, quoted
from paribus.files import parse_json_values
from paribus.text import is_safe_text

_MAX_CHARACTERS = 8000
_MAX_VALUE = 1e15


def parse_conditions(text: str | None) -> Mapping[str, Any]:
    """Parse the JSON object that the API takes as `conditions`. Blank text declares none."""
    if not (text and text.strip()):
        return {}
    with prefix_errors("conditions"):
        conditions, *extra_values = parse_json_values(text)
        if extra_values or not isinstance(conditions, dict):
            raise Refusal('must be a JSON object, such as {"temperature": 0}.')
    return conditions


def check_conditions(conditions: Mapping[str, Any]) -> None:
    """Refuse conditions that are too long or unprintable, or have a bad value."""
    as_json = json.dumps(conditions, ensure_ascii=False)
    if len(as_json) > _MAX_CHARACTERS:
        raise Refusal(f"The conditions are longer than {_MAX_CHARACTERS:,} characters.")
    if not is_safe_text(as_json):
        raise Refusal("The conditions hold a character that cannot be printed.")
    for name, condition in CONDITIONS.items():
        value = conditions.get(name)
        if value is not None:
            _check_value(name, condition, value)


def _check_value(name: str, condition: Condition, value: Any) -> None:
    # Types are compared exactly, because `isinstance` would take true and false for numbers.
    allowed_types = (float, int) if condition.type is float else (condition.type,)
    if type(value) in allowed_types and condition.minimum <= value < _MAX_VALUE:
        return
    if condition.type is bool:
        expected = "true or false"
    elif condition.type is int:
        expected = f"a whole number of at least {condition.minimum}"
    else:
        expected = f"a number of at least {condition.minimum}"
    raise field_refusal(name, f"The condition {name} must be {expected}, not {quoted(value)}.")


def declarations(
    conditions: Mapping[str, Any], system: System | None, new_details: Mapping[str, Any]
) -> dict[str, Any]:
    """Return all that a track's rule can ask about: the conditions, and the system's latest details."""
    stored = {name: getattr(system, name, None) for name in SYSTEM_DETAILS}
    details = {name: value for name, value in {**stored, **new_details}.items() if value is not None}
    return {**conditions, **details}


def declared_by(submission: Submission) -> dict[str, Any]:
    return declarations(submission.conditions, submission.system, pending_details(submission))


def competing(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Return those that are public, and neither withdrawn nor excluded. They must keep their tracks' rules.

    A private or withdrawn one is checked when it is published.
    """
    last_action = Event.objects.filter(submission=OuterRef("pk")).order_by("-id").values("action")[:1]
    exclusions = Exclusion.objects.filter(
        Q(submission=OuterRef("pk")) | Q(submission=None),
        benchmark=OuterRef("benchmark"),
        system=OuterRef("system"),
        until=None,
    )
    with_last_action = submissions.alias(last_action=Subquery(last_action))
    return with_last_action.filter(~Exists(exclusions), last_action=Event.Action.PUBLISH)


def check_new_details(system: System, details: Mapping[str, Any]) -> None:
    """Refuse a size or weights for a system that would break the rule of a track in which it competes."""
    declared = {name: details[name] for name in SYSTEM_DETAILS if name in details}
    if not declared:
        return
    for submission in competing(system.submissions.all()).select_related("track", "benchmark"):
        with prefix_errors(f"First withdraw submission {submission.pk}, on {submission.benchmark.slug}"):
            check_track_rule(submission.track, declared)


def check_competing_keep_rules(submissions: QuerySet[Submission]) -> None:
    """Refuse a change that has returned a submission to a track whose rule it breaks."""
    for submission in competing(submissions).select_related("track", "system"):
        with prefix_errors(f"Submission {submission.pk} cannot be ranked again"):
            check_track_rule(submission.track, declared_by(submission))


def check_rule_is_declared(track: Track, declared: Mapping[str, Any]) -> None:
    """Refuse an upload form in which a field that the track's rule is about was left empty."""
    for name in expected_conditions(track.requires):
        if name in DECLARABLE and declared.get(name) is None:
            allowed = describe_requirement(track.requires[name])
            raise field_refusal(
                name, f"The {track.name} track has a rule on this ({allowed}), so fill it in."
            )


def check_track_rule(track: Track | None, declared: Mapping[str, Any]) -> None:
    """Refuse declarations that break a track's rule, and name the tracks whose rules they keep."""
    name = broken_condition(track.requires, declared) if track else None
    if track is None or name is None:
        return
    requirement = track.requires[name]
    allowed = describe_requirement(requirement) if isinstance(requirement, dict) else json.dumps(requirement)
    cause = (
        f"{name} is {json.dumps(declared[name], ensure_ascii=False)}, "
        f"but the {track.name} track requires it to be {allowed}. {track.description}"
    ).rstrip()
    tracks = track.benchmark.tracks.all()
    if fitting := [other.name for other in tracks if not broken_condition(other.requires, declared)]:
        cause += f" Use the {' or '.join(fitting)} track."
    raise field_refusal(name, cause)
