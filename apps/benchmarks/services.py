"""Stores a revision that was loaded from a manifest, and creates its benchmark if that is new."""

from pathlib import Path
from typing import Any

from django.db import transaction
from msgspec import to_builtins

from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.judgments import add_judgments, unstored_judgments
from apps.benchmarks.models import (
    Benchmark,
    Listings,
    Pairing,
    Revision,
    StoredDatabase,
    StoredFile,
    StoredItem,
    StoredProtocol,
    Track,
)
from apps.benchmarks.storage import store_path
from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.pairing import pair_items, unchanged_positions
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.slices import slice_items
from paribus.benchmark.tracks import DEFAULT_TRACKS
from paribus.errors import Refusal, prefix_errors, quoted
from paribus.loading.revision import LoadedRevision
from paribus.text import sanitize_lines


def find_stored_revision(loaded: LoadedRevision) -> Revision | None:
    """Return the stored revision that equals a loaded one, or None. Refuse one that cannot be added."""
    manifest = loaded.manifest
    fingerprint = loaded.dataset.fingerprint
    with prefix_errors(manifest.path):
        if manifest.released is None:
            raise Refusal("released is missing. A site orders its revisions by their release dates.")
        if benchmark := Benchmark.objects.filter(slug=manifest.benchmark).first():
            # This is called for its refusal of judgments that contradict the stored ones.
            unstored_judgments(benchmark, loaded.judgments)
        for stored in Revision.objects.filter(benchmark__slug=manifest.benchmark):
            _check_matches_benchmark(manifest, stored.benchmark)
            same_label = stored.label == manifest.revision
            same_content = stored.fingerprint == fingerprint
            if same_label and same_content:
                return stored
            if same_label:
                raise Refusal(
                    f"the revision {quoted(stored.label)} is on the site with other content (fingerprint "
                    f"{stored.fingerprint[:12]}, not {fingerprint[:12]}). Give this a new label."
                )
            if same_content:
                raise Refusal(f"the same content is on the site already, as {quoted(stored.label)}.")
    return None


def _check_matches_benchmark(manifest: Manifest, benchmark: Benchmark) -> None:
    """Refuse a manifest that would change a benchmark's kind, or whether its gold is hidden."""
    if benchmark.kind != manifest.kind:
        raise Refusal(f"{manifest.benchmark} is of the kind {benchmark.kind}, not {manifest.kind}.")
    if benchmark.hidden_gold != manifest.hidden_gold:
        visibility = "hidden" if benchmark.hidden_gold else "public"
        raise Refusal(
            f'the gold of {manifest.benchmark} is {visibility}, so this needs gold = "{visibility}". '
            "Only the desk changes that, and for all of a benchmark's revisions."
        )


def store_files(loaded: LoadedRevision) -> StoredFile:
    """Copy a revision's files to storage, and return its items file. It is slow, so use no transaction."""
    for database in set(loaded.data_files.values()):
        if store_path(database.path).sha256 != database.sha256:
            raise Refusal(f"{database.path} changed while it was being added.")
    return store_path(loaded.manifest.items)


@transaction.atomic
def add_revision(loaded: LoadedRevision, items_file: StoredFile) -> Revision:
    """Store a revision unless the site has it already, and return it.

    The benchmark stays locked until the caller's transaction ends. If the benchmark exists already,
    its settings are left for the caller to update.
    """
    manifest = loaded.manifest
    benchmark, created = Benchmark.objects.get_or_create(
        slug=manifest.benchmark,
        defaults={
            "title": manifest.title,
            "kind": manifest.kind,
            "hidden_gold": manifest.hidden_gold,
            "submissions_per_day": manifest.submissions_per_day,
            "attempts_per_system": manifest.attempts_per_system,
            "variant_of": manifest.variant_of or "",
            **front_page_of(manifest),
        },
    )
    lock_benchmark(benchmark)
    if created:
        for position, track in enumerate(manifest.tracks or DEFAULT_TRACKS):
            Track.objects.create(benchmark=benchmark, position=position, **track._asdict())
    revision = find_stored_revision(loaded)
    if revision is None:
        revision = _create_revision(benchmark, loaded, items_file)
    add_judgments(benchmark, loaded.judgments)
    # These fields are not in the fingerprint, so adding a revision again may correct them.
    # A mistyped date would otherwise leave the revisions in the wrong order forever.
    Revision.objects.filter(pk=revision.pk).update(
        released=manifest.released,
        licence=manifest.licence or revision.licence,
        gold_form=revision.gold_form or loaded.dataset.gold_form or "",
    )
    revision.refresh_from_db()
    return revision


def front_page_of(manifest: Manifest) -> dict[str, Any]:
    """Return the fields of a benchmark's front page that a manifest sets."""
    texts = {"description": manifest.description, "about": manifest.about_text, "citation": manifest.citation}
    fields: dict[str, Any] = {name: clean_text(text) for name, text in texts.items() if text is not None}
    if manifest.links is not None:
        fields["links"] = manifest.links
    return fields


def clean_text(text: str) -> str:
    """Return a maintainer's text as it is stored, which is the same from a file as from a form."""
    return sanitize_lines(text).strip("\n").rstrip()


def lock_benchmark(benchmark: Benchmark) -> Benchmark:
    """Lock a benchmark's row until the transaction ends, and return the benchmark as it is now.

    Uploads and new revisions both take this lock, so that neither can miss the other.
    """
    return Benchmark.objects.select_for_update(no_key=True).get(pk=benchmark.pk)


def stored_protocol(rules: Protocol) -> StoredProtocol:
    """Return the row of a protocol, creating it on first use."""
    protocol, _ = StoredProtocol.objects.get_or_create(
        hash=rules.hash, defaults={"definition": rules.as_json()}
    )
    return protocol


def _create_revision(benchmark: Benchmark, loaded: LoadedRevision, items_file: StoredFile) -> Revision:
    """Store a new revision with its items and databases, and pair it with each existing revision."""
    manifest = loaded.manifest
    dataset = loaded.dataset
    assert manifest.released
    other_revisions = list(benchmark.revisions.all())
    reading = {"only_databases": manifest.only_databases, "columns": manifest.columns}
    revision = Revision.objects.create(
        benchmark=benchmark,
        label=manifest.revision,
        released=manifest.released,
        licence=manifest.licence,
        fingerprint=dataset.fingerprint,
        n=len(dataset.items),
        items_file=items_file,
        items_file_name=manifest.items.name,
        reading={key: value for key, value in reading.items() if value},
        slices=[(tag, value, len(indexes)) for tag, value, indexes in slice_items(dataset.items)],
        protocol=stored_protocol(loaded.protocol),
        has_ids=dataset.has_ids,
    )
    Listings.objects.create(revision=revision, rows=to_builtins(dataset.listings))
    _create_databases(revision, loaded)
    StoredItem.objects.bulk_create((_item_row(revision, item) for item in dataset.items), batch_size=500)
    for other in other_revisions:
        other_dataset = dataset_of(other)
        _create_pairing(other, other_dataset, revision, dataset)
        _create_pairing(revision, dataset, other, other_dataset)
    return revision


def _create_databases(revision: Revision, loaded: LoadedRevision) -> None:
    # The manifest names either a folder of databases or one SQL script for all of them.
    source = Path(loaded.manifest.databases or "").absolute()
    for name, database in loaded.data_files.items():
        path = "all.sql" if source.is_file() else database.path.relative_to(source).as_posix()
        StoredDatabase.objects.create(revision=revision, name=name, path=path, file_id=database.sha256)


def _item_row(revision: Revision, item: Item) -> StoredItem:
    return StoredItem(
        revision=revision,
        position=item.position,
        name=item.id,
        prompt=item.prompt,
        gold=item.gold,
        prompt_hash=item.prompt_hash,
        gold_hash=item.gold_hash,
        tags=item.tags,
        group=item.group or "",
    )


def _create_pairing(
    source: Revision, source_dataset: Dataset, target: Revision, target_dataset: Dataset
) -> None:
    """Store which of the source's items corresponds to each of the target's, and how many have changed."""
    source_items = pair_items(source_dataset, target_dataset)  # Keyed by position in the target.
    unchanged = unchanged_positions(source_dataset, target_dataset)
    target_gold = {item.position: item.gold_hash for item in target_dataset.items}
    Pairing.objects.create(
        source=source,
        target=target,
        positions=[[position, item.position] for position, item in source_items.items()],
        unchanged=unchanged,
        changed_prompts=target.n - len(unchanged),
        changed_gold=sum(source_items[position].gold_hash != target_gold[position] for position in unchanged),
    )
