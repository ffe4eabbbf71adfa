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
    """Add a revision, and queue its gold run and the earlier submissions. Doing it again adds nothing."""
    items_file = store_files(loaded)
    with transaction.atomic():
        revision = add_revision(loaded, items_file)
        return Published(revision, queue_revision(revision))
