"""The service that publishes a revision: it stores it, applies its manifest's settings and queues scoring."""

from dataclasses import dataclass
from typing import Literal

from django.db import transaction
from django.urls import reverse
from django.utils.http import urlencode

from apps.accounts.access import Actor
from apps.audit.services import record_action
from apps.benchmarks.gold import store_baselines
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.services import (
    add_revision,
    find_stored_revision,
    lock_benchmark,
    store_files,
    stored_protocol,
)
from apps.benchmarks.validity import only_valid
from apps.desk.dry_run import plan_settings
from apps.desk.settings.changes import is_newest, revision_corrections, settings_from_manifest
from apps.desk.settings.services import change_settings, set_interval, set_tracks
from apps.revalidation.models import Revalidation
from apps.revalidation.starting import start_protocol_move
from apps.submissions.evaluating.queueing import queue_revision
from paribus.benchmark.manifest import Manifest
from paribus.errors import Refusal
from paribus.loading.revision import LoadedRevision


@dataclass(frozen=True)
class PublishedRevision:
    revision: Revision
    evaluations_queued: int
    move: Revalidation | None
    """The revalidation that scores an existing revision under the manifest's protocol, if one was started."""


def publish(
    loaded: LoadedRevision,
    actor: Actor = None,
    protocol: Literal["switch", "beside"] | None = None,
    *,
    previewed: str | None = None,
) -> PublishedRevision:
    """Add a revision, and queue the evaluations that its benchmark lacks.

    A revision that the site has already moves to the manifest's protocol. It moves back to a former protocol
    only if `protocol` is "switch", so that a script which adds the same manifest again undoes nothing.
    With "beside", it is scored under the manifest's protocol too, and does not switch.

    `previewed` is the checksum of the dry run that the user saw. If it is out of date, nothing is published.
    """
    items_file = store_files(loaded)
    manifest = loaded.manifest
    with transaction.atomic():
        existing = find_stored_revision(loaded)
        if previewed is not None:
            _check_dry_run_is_current(loaded, previewed)
        revision = add_revision(loaded, items_file)
        _log_publication(actor, manifest, revision, existing)
        change_settings(actor, revision.benchmark, **settings_from_manifest(manifest, revision))
        benchmark = Benchmark.objects.get(pk=revision.benchmark_id)
        revision.benchmark = benchmark
        if manifest.tracks and is_newest(manifest, revision):
            set_tracks(actor, benchmark, manifest.tracks)
        if manifest.revalidation_minutes and not existing:
            set_interval(actor, benchmark, manifest.revalidation_minutes)
        queued = sum(map(queue_revision, only_valid(benchmark.revisions.all())))
        started_move = _move_to_manifest_protocol(actor, revision, loaded, protocol)
        # The items are in memory here, and a worker would have to load them all.
        store_baselines(revision, loaded.protocol, loaded.dataset.items)
    return PublishedRevision(revision=revision, evaluations_queued=queued, move=started_move)


def _check_dry_run_is_current(loaded: LoadedRevision, previewed: str) -> None:
    # The lock keeps the settings from changing between this check and the end of the transaction.
    if benchmark := Benchmark.objects.filter(slug=loaded.manifest.benchmark).first():
        lock_benchmark(benchmark)
    if plan_settings(loaded.manifest, loaded.dataset, loaded.protocol).checksum != previewed:
        raise Refusal(
            "The benchmark has changed since you opened this page, and so has what publishing would do. "
            "Read the new list of changes below, and publish again if you want them."
        )


def _move_to_manifest_protocol(
    actor: Actor, revision: Revision, loaded: LoadedRevision, mode: Literal["switch", "beside"] | None
) -> Revalidation | None:
    if revision.protocol_id == loaded.protocol.hash:
        return None
    if mode is None and revision.former_protocols.filter(protocol=loaded.protocol.hash).exists():
        return None
    reason = "A manifest gives this protocol."
    return start_protocol_move(
        actor, revision, stored_protocol(loaded.protocol), reason, switch=mode != "beside"
    )


def _log_publication(actor: Actor, manifest: Manifest, revision: Revision, existing: Revision | None) -> None:
    slug = manifest.benchmark
    if existing:
        for change in revision_corrections(manifest, existing):
            record_action(actor, slug, change.action, f"Corrected {revision}. {change.done}")
        return
    link = ""
    if revision.benchmark.revisions.count() > 1:
        link = f"{reverse('diff', args=[slug])}?{urlencode({'b': revision.label})}"
    summary = f"Published the revision {revision}, with the fingerprint {revision.fingerprint[:12]}."
    record_action(actor, slug, "publish", summary, link=link)
