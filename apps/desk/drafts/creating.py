"""Creating a draft revision, from an uploaded archive or from the gold of trials, and queueing its check."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import IO, Any

from django.db import transaction
from msgspec import to_builtins

from apps.accounts.models import User
from apps.benchmarks.folders import revision_files, write_files
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.queries import find_revision
from apps.benchmarks.services import find_stored_revision, stored_protocol
from apps.benchmarks.storage import store_path
from apps.desk.drafts.archives import find_manifest, unpack_archive
from apps.desk.drafts.services import GOLD_CHECK_TASK, benchmark_to_publish_in, check_may_bring_scorer
from apps.desk.drafts.workspace import read_draft_manifest, temporary_folder
from apps.desk.models import Draft, DraftItem, ItemsUpload, Trial
from apps.jobs.models import Job
from apps.jobs.services import enqueue, wake_on_commit
from paribus.benchmark.manifest import Manifest, read_manifest
from paribus.errors import Refusal, field_refusal, quoted, quoted_list
from paribus.kinds.registry import get_kind
from paribus.loading.revision import LoadedRevision, load_revision


def draft_from_archive(user: User, archive: IO[bytes], manifest_path: str | None) -> Draft:
    """Create a draft from a ZIP archive. `manifest_path` chooses among several manifests in it."""
    with temporary_folder() as root:
        unpack_archive(archive, root)
        manifest_path = find_manifest(root, manifest_path)
        check_may_bring_scorer(user, get_kind(read_draft_manifest(root, manifest_path).kind))
        return create_draft(user, root, manifest_path)


def draft_from_trials(
    user: User, revision: Revision, trials: Sequence[Trial], label: str, released: date
) -> Draft:
    """Create a draft that copies a revision, with each trial's gold in place of its item's gold.

    A trial may have been made on another revision, if this one has its item unchanged.
    """
    _check_correction(revision, trials, label, released)
    manifest_path = "revision/benchmark.toml"
    with temporary_folder() as root:
        write_files(revision_files(revision, revision.protocol, "revision"), root)
        manifest = read_manifest(root / manifest_path)
        rows = _corrected_rows(revision, manifest, trials)
        manifest_keys: dict[str, Any] = {
            "revision": label,
            "released": released,
            **settings_to_omit(revision.benchmark),
            "items": "corrected.json",
            "columns": revision.protocol.item_format.corrected_columns(manifest.columns),
        }
        corrected_folder = revision_files(revision, revision.protocol, "revision", **manifest_keys)
        write_files({manifest_path: corrected_folder[manifest_path]}, root)
        write_files({"revision/corrected.json": json.dumps(rows, indent=1)}, root)
        draft = create_draft(user, root, manifest_path)
    draft.defects.set({trial.defect for trial in trials})
    return draft


def _check_correction(revision: Revision, trials: Sequence[Trial], label: str, released: date) -> None:
    if len({trial.item_id for trial in trials}) < len(trials):
        raise field_refusal("others", "Two of the corrections are for one item. Choose one of them.")
    if revision.benchmark.revisions.filter(label=label).exists():
        raise field_refusal("label", f"The label {quoted(label)} is taken.")
    if released < revision.released:
        raise field_refusal(
            "released",
            f"A correction of {revision} cannot be released before it was, on {revision.released}.",
        )


def settings_to_omit(benchmark: Benchmark) -> dict[str, None]:
    """Return the manifest keys that a correction leaves out.

    A setting that the draft named would undo a change that is made on the desk before it is published.
    """
    keys = ["title", "attempts_per_system", "variant_of"]
    # A manifest with hidden gold must name a quota.
    if not benchmark.hidden_gold:
        keys.append("submissions_per_day")
    return dict.fromkeys(keys)


def _corrected_rows(revision: Revision, manifest: Manifest, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Return the rows of the revision's items file, with the trials' gold written into them."""
    item_format = revision.protocol.item_format
    items_file = item_format.open(manifest)
    gold_by_position = dict(revision.items.values_list("position", "gold"))
    for trial in trials:
        gold_by_position[_position_of(trial, revision)] = trial.gold
    gold_cells = {
        position: item_format.gold_cells(gold, items_file, manifest)
        for position, gold in gold_by_position.items()
    }
    return [{**row.values, **gold_cells.get(row.position, {})} for row in items_file.rows]


def _position_of(trial: Trial, revision: Revision) -> int:
    """Return the position in this revision of the trial's item. Refuse an item that has changed."""
    item = trial.item
    if item.revision_id == revision.pk:
        return item.position
    unchanged = revision.items.filter(
        name=item.name, prompt_hash=item.prompt_hash, gold_hash=item.gold_hash
    ).first()
    if unchanged is None:
        raise field_refusal(
            "base",
            f"Item {item.name} has changed in {revision}, or is gone. Try the gold on {revision} first.",
        )
    return int(unchanged.position)


def create_draft(user: User, root: Path, manifest_path: str, *, upload: ItemsUpload | None = None) -> Draft:
    """Load the revision that is laid out in `root`, store it as a draft, and queue the check of its gold."""
    manifest = read_draft_manifest(root, manifest_path)
    benchmark = benchmark_to_publish_in(user, manifest.benchmark)
    loaded, notes = _load_with_site_databases(manifest, benchmark)
    # This refuses a revision that could never be published, such as other content under a used label.
    find_stored_revision(loaded)
    assert manifest.released
    dataset = loaded.dataset
    files = {os.path.relpath(path, root): store_path(path).sha256 for path in loaded.files}
    with transaction.atomic():
        job = enqueue(
            GOLD_CHECK_TASK,
            f"The check of {manifest.benchmark} {manifest.revision}",
            [item.position for item in dataset.items],
            runtime=loaded.protocol.runtime,
            owner_id=user.pk,
            priority=Job.Priority.FRESH,
        )
        draft = Draft.objects.create(
            author=user,
            slug=manifest.benchmark,
            label=manifest.revision,
            released=manifest.released,
            protocol=stored_protocol(loaded.protocol),
            hidden_gold=manifest.hidden_gold,
            manifest=manifest_path,
            files=files,
            databases=dataset.data_file_hashes,
            listings=to_builtins(dataset.listings),
            notes=[*notes, *dataset.warnings],
            upload=upload,
            job=job,
        )
        draft_items = (
            DraftItem(draft=draft, position=item.position, content=to_builtins(item))
            for item in dataset.hashed_items
        )
        DraftItem.objects.bulk_create(draft_items, batch_size=500)
        wake_on_commit()
    return draft


def _load_with_site_databases(
    manifest: Manifest, benchmark: Benchmark | None
) -> tuple[LoadedRevision, list[str]]:
    """Load a revision, with the site's copies of any databases that it lacks. Return a note on those too."""
    try:
        return load_revision(manifest), []
    except Refusal:
        source_labels = _copy_missing_databases(manifest, benchmark)
    loaded = load_revision(manifest)
    used = [name for name in source_labels if name in loaded.data_files]
    if not used:
        return loaded, []
    note = (
        f"The archive does not hold {quoted_list(used, 20)}, so they are taken from {source_labels[used[0]]}."
    )
    return loaded, [note]


def _copy_missing_databases(manifest: Manifest, benchmark: Benchmark | None) -> Mapping[str, str]:
    """Lay out the newest revision's databases that the archive lacks. Map each name to that revision's label.

    Databases are large and seldom change, so an archive need not hold them.
    """
    if benchmark is None or not manifest.databases or manifest.databases.is_file():
        return {}
    newest = find_revision(benchmark, None)
    present = {path.name.partition(".")[0] for path in manifest.databases.rglob("*") if path.is_file()}
    missing = [
        database
        for database in newest.databases.select_related("file")
        if database.name.partition("/")[0] not in present
    ]
    write_files({database.path: database.file for database in missing}, manifest.databases)
    return {database.name: newest.label for database in missing}
