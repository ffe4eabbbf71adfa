"""Checks that a change to a benchmark's tracks leaves every entry in a track whose rule it keeps."""

from collections.abc import Sequence

from django.db.models import QuerySet

from apps.benchmarks.models import Benchmark, Track
from apps.submissions.conditions import competing, declarations
from apps.submissions.models import Submission
from paribus.benchmark.tracks import TrackDefinition, TrackRule, broken_condition, describe_rule
from paribus.errors import Refusal, counted, quoted, quoted_list


def check_entries_fit(benchmark: Benchmark, tracks: Sequence[TrackDefinition]) -> None:
    """Refuse tracks that leave out one with entries, or that have a new rule which a listed entry breaks."""
    rules = {track.name: track.requires for track in tracks}
    for track in benchmark.tracks.all():
        submissions = benchmark.submissions.filter(track=track)
        if track.name not in rules and (count := submissions.count()):
            raise Refusal(
                f"The track {quoted(track.name)} has {counted(count, 'submission')}, so it cannot be removed "
                "or renamed. Private and withdrawn ones count, since their pages and past boards name it."
            )
        if track.name in rules and rules[track.name] != track.requires:
            _check_new_rule(track, rules[track.name], submissions)


def _check_new_rule(track: Track, rule: TrackRule, submissions: QuerySet[Submission]) -> None:
    breaking = [
        f"{submission.system}, submission {submission.pk}"
        for submission in competing(submissions).select_related("system__owner").order_by("id")
        if broken_condition(rule, declarations(submission.conditions, submission.system, {}))
    ]
    if breaking:
        raise Refusal(
            f"The track {quoted(track.name)} cannot have the rule {quoted(describe_rule(rule), 300)}, "
            f"which these entries break: {quoted_list(breaking, 10)}. Exclude them first."
        )
