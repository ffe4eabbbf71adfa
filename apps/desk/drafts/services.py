"""Finding, reading, publishing and discarding drafts.

A draft is a revision that was uploaded in the browser, and is checked before it is published.
"""

import os

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from msgspec import convert

from apps.accounts.access import Forbidden
from apps.accounts.models import User
from apps.audit.services import Visibility, record_action
from apps.benchmarks.access import require_maintainer
from apps.benchmarks.folders import write_files
from apps.benchmarks.models import Benchmark, StoredFile
from apps.desk.drafts.workspace import read_draft_manifest, temporary_folder
from apps.desk.models import Draft
from apps.desk.publishing import PublishedRevision, publish
from apps.jobs.models import Job
from apps.jobs.services import cancel, lock_job
from apps.web.errors import NotFound
from paribus.benchmark.dataset import Dataset, Item, Listing
from paribus.benchmark.manifest import Manifest, read_manifest
from paribus.errors import Refusal, field_refusal, quoted
from paribus.kinds.base import Kind
from paribus.loading.revision import LoadedRevision, load_revision, with_about_text

GOLD_CHECK_TASK = "gold_check"


def publish_draft(user: User, draft: Draft, previewed: str | None) -> PublishedRevision:
    """Publish a checked draft. `previewed` is the checksum of the dry run that the user saw, if any."""
    if draft.discarded_at:
        remedy = "Go back to its choices" if draft.upload else "Upload it again"
        raise Refusal(f"This draft was discarded. {remedy} to publish it.")
    if draft.job.unfinished:
        raise Refusal("The check of its gold has not ended.")
    if draft.job.state != Job.State.DONE:
        raise Refusal("The check of its gold failed, so it cannot be published.")
    # A draft that corrects gold, or comes from an items file alone, has no scorer from outside the site.
    if not (draft.upload or draft.defects.exists()):
        check_may_bring_scorer(user, draft.protocol.kind)
    with temporary_folder() as root:
        stored = StoredFile.objects.in_bulk(draft.files.values())
        write_files({path: stored[sha256] for path, sha256 in draft.files.items()}, root)
        loaded = load_revision(read_draft_manifest(root, draft.manifest))
        if draft.starts_benchmark:
            published = _publish_new_benchmark(user, loaded)
        else:
            published = publish(loaded, user, "switch", previewed=previewed)
    Draft.objects.filter(pk=draft.pk).update(published_as=published.revision)
    return published


@transaction.atomic
def _publish_new_benchmark(user: User, loaded: LoadedRevision) -> PublishedRevision:
    slug = loaded.manifest.benchmark
    check_slug_is_free(slug)
    published = publish(loaded, user)
    # Someone else may have taken the slug at the same moment. Their revision shows now that it is locked.
    if published.revision.benchmark.revisions.count() > 1:
        check_slug_is_free(slug)
    return published


def benchmark_with_slug(slug: str) -> Benchmark | None:
    """Return the benchmark that has this slug, or one that differs from it only in case."""
    return Benchmark.objects.filter(slug__iexact=slug).first()


def check_slug_is_free(slug: str) -> None:
    if benchmark := benchmark_with_slug(slug):
        raise field_refusal(
            "slug",
            f"The short name {quoted(benchmark.slug)} belongs to the benchmark {quoted(benchmark.title)}. "
            "Choose another. To correct that benchmark's items, publish a new revision from its desk.",
        )


@transaction.atomic
def discard_draft(user: User, draft: Draft) -> None:
    """Mark a draft as discarded, and cancel the check of its gold if that is still running."""
    if draft.published_as:
        raise Refusal("This draft has been published, so it cannot be discarded. Invalidate its revision.")
    # A benchmark that was never started has no log, and its slug may come to name another.
    if mark_discarded(draft) and not draft.starts_benchmark:
        record_action(
            user, draft.slug, "discard", f"Discarded a draft of {draft.label}.", visibility=Visibility.PRIVATE
        )


@transaction.atomic
def mark_discarded(draft: Draft) -> bool:
    """Discard a draft without a record in the audit log. Return False if it was discarded already."""
    if not Draft.objects.filter(pk=draft.pk, discarded_at=None).update(discarded_at=timezone.now()):
        return False
    job = lock_job(draft.job_id)
    if job.unfinished:
        cancel(job)
    return True


def open_drafts(benchmark: Benchmark) -> QuerySet[Draft]:
    """Return the drafts that are neither published nor discarded, newest first.

    A draft is left out once a revision with its label has been published after it.
    """
    published_since = benchmark.revisions.filter(
        label=OuterRef("label"), added_at__gte=OuterRef("created_at")
    )
    drafts = Draft.objects.filter(slug=benchmark.slug, published_as=None, discarded_at=None)
    drafts = drafts.filter(Q(upload=None) | Q(upload__benchmark=benchmark))
    return drafts.exclude(Exists(published_since)).defer("listings").order_by("-id")


def manifest_of_draft(draft: Draft) -> Manifest:
    """Return the draft's manifest. Only its settings can be used, as its items and databases are absent."""
    with temporary_folder() as root:
        write_files({draft.manifest: StoredFile.objects.get(pk=draft.files[draft.manifest])}, root)
        manifest = read_manifest(root / draft.manifest)
        if manifest.about:
            path = os.path.relpath(manifest.path.parent / manifest.about, root)
            if path != draft.manifest:
                write_files({path: StoredFile.objects.get(pk=draft.files[path])}, root)
        return with_about_text(manifest)


def find_draft(user: User, number: int) -> Draft:
    """Return the draft with this number, if the user may publish it."""
    draft = Draft.objects.select_related("job", "protocol", "upload").filter(pk=number).first()
    if draft is None:
        raise NotFound(f"There is no draft {number}.")
    if draft.starts_benchmark and not draft.published_as_id:
        check_may_add_benchmark(user)
    else:
        benchmark_to_publish_in(user, draft.slug)
    return draft


def content_of_draft(draft: Draft) -> Dataset:
    items = [convert(fields, Item) for fields in draft.items.values_list("content", flat=True)]
    listings = [Listing(**fields) for fields in draft.listings]
    return Dataset(items, listings, draft.databases)


def benchmark_to_publish_in(user: User, slug: str) -> Benchmark | None:
    """Return the benchmark, or None if it would be new. Refuse a user who may not publish in it."""
    benchmark = Benchmark.objects.filter(slug=slug).first()
    if benchmark:
        require_maintainer(user, benchmark)
    else:
        check_may_add_benchmark(user)
    return benchmark


def check_may_add_benchmark(user: User) -> None:
    if not user.is_maintainer:
        raise Forbidden("Only a maintainer of the whole site can add a new benchmark.")


def check_may_bring_scorer(user: User, kind: Kind) -> None:
    """Refuse a benchmark's own scorer, which workers would run, from all but the site's maintainers."""
    if kind.runs_own_code and not user.is_maintainer:
        raise Forbidden(
            "This revision has a scorer of its own, which would run on the site's workers. "
            "Only a maintainer of the whole site can publish one."
        )
