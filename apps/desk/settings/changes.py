"""Working out which of a benchmark's settings would change, and describing each change in a sentence.

The dry run and the audit log use the same sentences.
"""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.queries import revalidation_interval
from apps.benchmarks.services import front_page_of
from apps.desk.settings.track_checks import check_entries_fit
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.tracks import MAX_TRACKS, TrackDefinition, describe_rule
from paribus.errors import counted, quoted, quoted_list


class SettingChange(NamedTuple):
    """A change of one setting, with its name and both values as text for the reader."""

    action: str
    """The kind of entry that the audit log records it under."""
    setting: str
    before: str
    after: str

    @property
    def planned(self) -> str:
        return f"{self.setting} would change from {self.before} to {self.after}."

    @property
    def done(self) -> str:
        return f"{self.setting} changed from {self.before} to {self.after}."


# For each field of a benchmark or a revision: its action in the log, and its name in a sentence.
_SETTINGS = {
    "title": ("title", "The title"),
    "description": ("front page", "The description"),
    "about": ("front page", "The text of the About page"),
    "citation": ("front page", "The citation"),
    "links": ("front page", "The list of links"),
    "submissions_per_day": ("quota", "The daily quota"),
    "attempts_per_system": ("attempts", "The number of attempts for each system"),
    "hidden_gold": ("gold", "Gold"),
    "variant_of": ("variant", "The benchmark that this is a variant of"),
    "released": ("publish", "The revision's release date"),
    "licence": ("publish", "The revision's licence"),
}
_SHARED_CHARACTERS_QUOTED = 25


def setting_changes(stored: Benchmark | Revision, settings: Mapping[str, Any]) -> list[SettingChange]:
    """Return a change for each of these settings whose value is not the stored one."""
    changes = []
    for name, value in settings.items():
        stored_value = getattr(stored, name)
        if value != stored_value:
            action, setting = _SETTINGS[name]
            changes.append(SettingChange(action, setting, *_both_in_words(stored_value, value)))
    return changes


def interval_minutes(benchmark: Benchmark) -> int | None:
    """Return the benchmark's revalidation interval in minutes, or None if it has no schedule."""
    interval = revalidation_interval(benchmark.pk)
    return int(interval.total_seconds() / 60) if interval else None


def interval_change(benchmark: Benchmark, minutes: int | None) -> SettingChange | None:
    stored = interval_minutes(benchmark)
    if stored == minutes:
        return None
    return SettingChange(
        action="interval",
        setting="The revalidation interval",
        before=_interval_in_words(stored),
        after=_interval_in_words(minutes),
    )


def settings_from_manifest(manifest: Manifest, existing: Revision | None) -> dict[str, Any]:
    """Return the benchmark settings that a manifest names. Only the newest revision's manifest sets any.

    `existing` is the manifest's revision, if the site has it.
    """
    if not is_newest(manifest, existing):
        return {}
    settings = {
        "title": None if manifest.title == manifest.benchmark else manifest.title,
        "submissions_per_day": manifest.submissions_per_day,
        "attempts_per_system": manifest.attempts_per_system,
        "variant_of": manifest.variant_of,
    }
    return {name: value for name, value in settings.items() if value is not None} | front_page_of(manifest)


def is_newest(manifest: Manifest, existing: Revision | None) -> bool:
    """Return whether a manifest's revision is, or would be, the newest of its benchmark."""
    assert manifest.released
    revisions = Revision.objects.filter(benchmark__slug=manifest.benchmark)
    later = revisions.filter(released__gt=manifest.released)
    if existing:
        added_later_on_same_day = revisions.filter(released=manifest.released, pk__gt=existing.pk)
        later = later.exclude(pk=existing.pk) | added_later_on_same_day
    return not later.exists()


def revision_corrections(manifest: Manifest, existing: Revision) -> list[SettingChange]:
    """Return the changes to a published revision's release date and licence that its manifest makes."""
    return setting_changes(
        existing, {"released": manifest.released, "licence": manifest.licence or existing.licence}
    )


def planned_changes(manifest: Manifest) -> list[SettingChange]:
    """Return every setting that publishing a manifest would change on the site."""
    benchmark = Benchmark.objects.filter(slug=manifest.benchmark).first()
    if benchmark is None:
        return []
    existing = benchmark.revisions.filter(label=manifest.revision).first()
    changes = setting_changes(benchmark, settings_from_manifest(manifest, existing))
    if manifest.tracks and is_newest(manifest, existing):
        changes += track_changes(benchmark, manifest.tracks)
    if existing:
        changes += revision_corrections(manifest, existing)
    elif manifest.revalidation_minutes:
        change = interval_change(benchmark, manifest.revalidation_minutes)
        if change:
            changes.append(change)
    return changes


def track_changes(benchmark: Benchmark, tracks: Sequence[TrackDefinition]) -> list[SettingChange]:
    """Return the changes that giving a benchmark these tracks would make, or refuse ones that cannot be."""
    check_entries_fit(benchmark, tracks)
    stored = {track.name: track.definition for track in benchmark.tracks.all()}
    names = [track.name for track in tracks]
    changes = []
    if names != list(stored):
        before = quoted_list(list(stored), MAX_TRACKS)
        changes.append(SettingChange("tracks", "The list of tracks", before, quoted_list(names, MAX_TRACKS)))
    for track in tracks:
        former = stored.get(track.name, TrackDefinition(track.name, "", {}))
        if track.description != former.description:
            setting = f"The description of the track {quoted(track.name)}"
            changes.append(
                SettingChange("tracks", setting, *_both_in_words(former.description, track.description))
            )
        if track.requires != former.requires:
            rules = (describe_rule(rule) for rule in (former.requires, track.requires))
            before, after = (quoted(rule, 1000) if rule else "none" for rule in rules)
            changes.append(
                SettingChange("tracks", f"The rule of the track {quoted(track.name)}", before, after)
            )
    return changes


def _both_in_words(before: object, after: object) -> tuple[str, str]:
    """Describe two values of a setting. Of long texts, quote the part in which they start to differ."""
    if isinstance(before, dict) and isinstance(after, dict):
        before, after = ("; ".join(map(": ".join, links.items())) for links in (before, after))
    if isinstance(before, str) and isinstance(after, str):
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))
        start = len(list(shared)) - _SHARED_CHARACTERS_QUOTED
        if start > 0:
            before, after = (f"…{text[start:]}" for text in (before, after))
    return _in_words(before), _in_words(after)


def _interval_in_words(minutes: int | None) -> str:
    return counted(minutes, "minute") if minutes else "none"


def _in_words(value: object) -> str:
    """Describe a setting's value. The only boolean is `hidden_gold`, and only a limit can be None."""
    if isinstance(value, bool):
        return "hidden" if value else "public"
    if value is None:
        return "unlimited"
    if isinstance(value, str):
        return quoted(" ".join(value.split())) if value else "none"
    return str(value)
