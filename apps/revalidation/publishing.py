from dataclasses import dataclass

from django.db import transaction

from apps.benchmarks.models import Revision
from apps.benchmarks.services import add_revision, store_files
from apps.submissions.evaluating import queue_revision
from paribus.loading import LoadedRevision


@dataclass(frozen=True)
class Published:
    revision: Revision
    evaluations_queued: int


def publish(loaded: LoadedRevision) -> Published:
    """Add a revision, and queue whatever its benchmark lacks of gold runs and evaluations."""
    items_file = store_files(loaded)
    with transaction.atomic():
        revision = add_revision(loaded, items_file)
        queued = sum(queue_revision(each) for each in revision.benchmark.revisions.all())
    return Published(revision, queued)
