from django.http import Http404

from apps.benchmarks.models import Benchmark, Revision, Track
from paribus import revisions
from paribus.errors import Refusal, quoted, some


class Unknown(Refusal, Http404):
    """A name that names nothing."""


def find_benchmark(slug: str) -> Benchmark:
    benchmark = Benchmark.objects.filter(slug=slug).first()
    if benchmark is None:
        slugs = list(Benchmark.objects.order_by("slug").values_list("slug", flat=True))
        raise Unknown(f"There is no benchmark {quoted(slug)}. This site has {some(slugs, 10) or 'none'}.")
    return benchmark


def find_revision(benchmark: Benchmark, name: str | None) -> Revision:
    """By label or fingerprint. With no name, the newest."""
    known = list(benchmark.revisions.select_related("protocol").reverse())
    for revision in known:
        if not name or name in (revision.label, revision.fingerprint):
            return revision
    raise Unknown(f"{benchmark.slug} has no revision {quoted(name, 70)}. It has {some(known, 10)}.")


def find_track(benchmark: Benchmark, name: str | None) -> Track:
    """With no name, the first."""
    known = list(benchmark.tracks.all())
    for track in known:
        if not name or name == track.name:
            return track
    raise Unknown(f"{benchmark.slug} has no track {quoted(name)}. It has {some(known, 10)}.")


def content_of(revision: Revision) -> revisions.Revision:
    """As it was read when it was added, whatever today's readers would make of its files."""
    return revisions.Revision(
        items=[item.content() for item in revision.items.all()],
        listings=[revisions.Listing(**row) for row in revision.listings.rows],
        database_hashes={database.name: database.file_id for database in revision.databases.all()},
    )
