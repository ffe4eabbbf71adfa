"""Making a draft from an uploaded items file: of a new benchmark, or of a benchmark's next revision."""

from collections.abc import Sequence
from itertools import chain, count

import tomli_w
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.folders import FolderContents, revision_files, safe_file_name, write_files
from apps.benchmarks.models import Benchmark, Revision
from apps.desk.drafts.creating import create_draft, settings_to_omit
from apps.desk.drafts.services import check_slug_is_free, mark_discarded
from apps.desk.drafts.workspace import temporary_folder
from apps.desk.models import Draft, ItemsUpload
from apps.desk.spreadsheets.columns import headings_of
from apps.desk.spreadsheets.manifests import BenchmarkChoices, build_manifest
from apps.desk.spreadsheets.uploads import read_items_file_of
from apps.desk.spreadsheets.wording import plain_refusals, reworded
from paribus.benchmark.items_file import ItemsFile
from paribus.errors import field_refusal, quoted, quoted_list

_FOLDER = "revision"
_MANIFEST_PATH = f"{_FOLDER}/benchmark.toml"


def draft_new_benchmark(user: User, upload: ItemsUpload, file: ItemsFile, choices: BenchmarkChoices) -> Draft:
    """Create the draft of a new benchmark. `file` is the upload's file, as the form showed it."""
    check_slug_is_free(choices.slug)
    items_name = safe_file_name("items", upload.file_name)
    manifest, notes = build_manifest(choices, file, items_name)
    contents: FolderContents = {
        _MANIFEST_PATH: tomli_w.dumps(manifest),
        f"{_FOLDER}/{items_name}": upload.file,
    }
    return _draft_from(user, upload, contents, notes)


def draft_next_revision(
    user: User, upload: ItemsUpload, file: ItemsFile, base: Revision, label: str, gold_form: str
) -> Draft:
    """Create a draft that has the upload's items, and the columns, protocol and databases of `base`."""
    if base.benchmark.revisions.filter(label=label).exists():
        raise field_refusal(
            "label", f"There is a revision named {quoted(label)} already. Choose another name."
        )
    items_name = safe_file_name("items", upload.file_name)
    columns = dict(base.reading.get("columns", {}))
    if gold_form:
        columns["gold_as"] = gold_form
    contents = revision_files(
        base,
        base.protocol,
        _FOLDER,
        **settings_to_omit(base.benchmark),
        revision=label,
        released=max(timezone.now().date(), base.released),
        items=items_name,
        columns=columns,
    )
    del contents[f"{_FOLDER}/{safe_file_name('items', base.items_file_name)}"]
    contents[f"{_FOLDER}/{items_name}"] = upload.file
    return _draft_from(user, upload, contents, notes_on_columns(file, base))


def notes_on_columns(file: ItemsFile, base: Revision) -> list[str]:
    """Say which columns a corrected file has gained or lost. A fifth option would otherwise go unnoticed."""
    former = headings_of(read_items_file_of(base).columns)
    present = headings_of(file.columns)
    notes = []
    if lost := [heading for heading in former if heading not in present]:
        notes.append(f"The file of {base} had columns that this one lacks: {quoted_list(lost, 12)}.")
    if gained := [heading for heading in present if heading not in former]:
        notes.append(
            f"This file has columns that the file of {base} did not: {quoted_list(gained, 12)}. "
            "A revision keeps the benchmark's columns, so do not count on these being read."
        )
    return notes


def unused_label(benchmark: Benchmark) -> str:
    """Return a name for the benchmark's next revision: today's date, with a number if that is taken."""
    taken = set(benchmark.revisions.values_list("label", flat=True))
    today = timezone.now().date().isoformat()
    labels = chain([today], (f"{today}.{number}" for number in count(2)))
    return next(label for label in labels if label not in taken)


def _draft_from(user: User, upload: ItemsUpload, contents: FolderContents, notes: Sequence[str]) -> Draft:
    """Create a draft from these files. It replaces the upload's earlier drafts, which had other choices."""
    with plain_refusals(), temporary_folder() as root:
        write_files(contents, root)
        draft = create_draft(user, root, _MANIFEST_PATH, upload=upload)
    with transaction.atomic():
        draft.notes = [*notes, *(reworded(note)[0] for note in draft.notes)]
        draft.save(update_fields=["notes"])
        for earlier in upload.drafts.filter(pk__lt=draft.pk, published_as=None).only("job"):
            mark_discarded(earlier)
    return draft
