"""Services that change a benchmark's settings and maintainers, and write each change to the audit log."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from apps.accounts.access import Actor
from apps.accounts.services import find_user
from apps.audit.services import record_action
from apps.benchmarks.models import Benchmark
from apps.benchmarks.services import lock_benchmark
from apps.desk.settings.changes import interval_change, setting_changes, track_changes
from paribus.benchmark.front_page import check_links
from paribus.benchmark.tracks import TrackDefinition, parse_tracks
from paribus.errors import field_refusal, in_field, quoted, quoted_list
from paribus.text import is_safe_text, sanitize


@transaction.atomic
def set_interval(actor: Actor, benchmark: Benchmark, minutes: int | None) -> None:
    """Set how often the benchmark's scores are revalidated. None turns scheduled revalidation off."""
    lock_benchmark(benchmark)
    if change := interval_change(benchmark, minutes):
        benchmark.schedules.create(minutes=minutes)
        record_action(actor, benchmark.slug, change.action, change.done)


@transaction.atomic
def change_settings(actor: Actor, benchmark: Benchmark, **settings: Any) -> None:
    """Change the named fields of a benchmark, and no others."""
    benchmark = lock_benchmark(benchmark)
    changes = setting_changes(benchmark, settings)
    for name, value in settings.items():
        setattr(benchmark, name, value)
    if benchmark.hidden_gold and benchmark.submissions_per_day is None:
        raise field_refusal(
            "quota", "Hidden gold needs a daily quota of uploads, or it could be found by trial."
        )
    benchmark.save(update_fields=list(settings))
    for change in changes:
        record_action(actor, benchmark.slug, change.action, change.done)


@transaction.atomic
def set_tracks(actor: Actor, benchmark: Benchmark, tracks: Sequence[TrackDefinition]) -> None:
    """Give the benchmark exactly these tracks, in this order."""
    lock_benchmark(benchmark)
    changes = track_changes(benchmark, tracks)
    if not changes:
        return
    benchmark.tracks.exclude(name__in=[track.name for track in tracks]).delete()
    for position, track in enumerate(tracks):
        benchmark.tracks.update_or_create(name=track.name, defaults=track._asdict() | {"position": position})
    for change in changes:
        record_action(actor, benchmark.slug, change.action, change.done)


def edit_front_page(actor: Actor, benchmark: Benchmark, edits: dict[str, Any]) -> None:
    """Check and store the edited parts of a benchmark's front page."""
    for name in ("title", "description"):
        if not is_safe_text(edits.get(name, "")):
            raise field_refusal(name, f"The {name} has a character that cannot be printed.")
    with in_field("links"):
        check_links(edits.get("links", {}))
    change_settings(actor, benchmark, **edits)


@transaction.atomic
def replace_track(
    actor: Actor, benchmark: Benchmark, name: str | None, track: TrackDefinition | None
) -> None:
    """Put a track in place of the one with this name. No name adds the track, and no track removes it."""
    lock_benchmark(benchmark)
    tracks = [track if stored.name == name else stored.definition for stored in benchmark.tracks.all()]
    if name is None:
        tracks.append(track)
    # The tracks get the same checks as a manifest's, which leaves out what is empty.
    tables = [{key: value for key, value in kept._asdict().items() if value} for kept in tracks if kept]
    set_tracks(actor, benchmark, parse_tracks(tables))


@transaction.atomic
def make_default_track(actor: Actor, benchmark: Benchmark, name: str) -> None:
    """Move a track to the front, so that its board is the one that readers see first."""
    lock_benchmark(benchmark)
    tracks = sorted(benchmark.tracks.all(), key=lambda track: track.name != name)
    set_tracks(actor, benchmark, [track.definition for track in tracks])


def set_variant(actor: Actor, benchmark: Benchmark, slug: str) -> None:
    """Mark the benchmark as a variant of another on this site, or clear that with an empty slug.

    The slug is checked because bundles write it into a manifest.
    """
    other_slugs = list(
        Benchmark.objects.exclude(pk=benchmark.pk).order_by("slug").values_list("slug", flat=True)
    )
    if slug and slug not in other_slugs:
        available = quoted_list(other_slugs, 12) or "no other"
        raise field_refusal(
            "variant_of", f"{quoted(slug)} is not the slug of another benchmark. This site has {available}."
        )
    change_settings(actor, benchmark, variant_of=slug)


@transaction.atomic
def set_maintainer(actor: Actor, benchmark: Benchmark, name: str, *, maintains: bool) -> None:
    """Add the named user to the benchmark's maintainers, or remove them if `maintains` is false."""
    lock_benchmark(benchmark)
    user = find_user(sanitize(name))
    if user is None or (maintains and not user.is_active):
        raise field_refusal("maintainers", f"There is no user {quoted(name)}.")
    if benchmark.maintainers.filter(pk=user.pk).exists() == maintains:
        return
    if maintains:
        benchmark.maintainers.add(user)
        summary = f"Added the maintainer {user}."
    else:
        benchmark.maintainers.remove(user)
        summary = f"Removed the maintainer {user}."
    record_action(actor, benchmark.slug, "maintainers", summary)
