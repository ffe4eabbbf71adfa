"""Erasing what lies outside the tables: stored files, a host's copies and cache, and SQLite's spare pages."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import apsw
from django.conf import settings
from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.storage import delete_if_unused
from apps.benchmarks.unused_files import delete_local_copies
from apps.submissions.models import Submission
from apps.web.sqlite import (
    BRIEF_WAIT_MILLISECONDS,
    is_sqlite_outside_transaction,
    pragma,
    truncate_write_ahead_log,
)
from paribus.errors import ServiceUnavailable
from paribus.runtime.environment import home_folder

logger = logging.getLogger(__name__)
# A query that was running at a removal may still add its result to the cache. It has ended by then.
_SECOND_CLEANING_AFTER = timedelta(minutes=10)


@contextmanager
def erasure() -> Iterator[set[str]]:
    """Open a transaction that erases. Add to the yielded set the hash of each file that it lets go of."""
    hashes: set[str] = set()
    with _overwriting_deleted_pages():
        with transaction.atomic():
            yield hashes
        # Files go only after the commit, since a rollback could not bring them back.
        for sha256 in sorted(hashes):
            try:
                delete_if_unused(sha256)
            except ServiceUnavailable as error:
                logger.warning("A removed file is left for the collection of unused files: %s", error)
    clean_this_host()


def clean_this_host() -> None:
    """Empty this host's result cache if answers were erased, and drop its copies of deleted files."""
    removals = Submission.with_removed.aggregate(
        of_answers=Max("removed_at", filter=Q(had_file=True)), of_anything=Max("removed_at")
    )
    # Anyone can delete an account, so that alone must not cost every host its cache.
    _clean_after(removals["of_answers"], "cleaned", _empty_result_cache)
    times = (removals["of_anything"], User.objects.aggregate(last=Max("deleted_at"))["last"])
    _clean_after(max(filter(None, times), default=None), "cleaned-copies", delete_local_copies)


def _clean_after(last_erasure: datetime | None, record_name: str, clean: Callable[[], None]) -> None:
    """Clean once after an erasure, and once more a little later. A file records how far this host is."""
    if last_erasure is None:
        return
    is_second_cleaning = timezone.now() > last_erasure + _SECOND_CLEANING_AFTER
    state = f"{last_erasure.isoformat()} {'twice' if is_second_cleaning else 'once'}"
    record = Path(settings.HOME) / record_name
    try:
        if record.exists() and record.read_text() == state:
            return
        clean()
        record.write_text(state)
    except (OSError, apsw.Error) as error:
        logger.warning("This host's cache could not be cleaned after a removal: %s", error)


def _empty_result_cache() -> None:
    """Empty the whole cache, which does not know whose query a result is of. That loses only time."""
    path = home_folder() / "cache.sqlite"
    if not path.exists():
        return
    with closing(apsw.Connection(str(path))) as cache:
        cache.set_busy_timeout(BRIEF_WAIT_MILLISECONDS)
        cache.execute("DELETE FROM results; VACUUM")
        cache.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)


@contextmanager
def _overwriting_deleted_pages() -> Iterator[None]:
    """Have SQLite overwrite what is deleted in the block, and then empty its write-ahead log."""
    if not is_sqlite_outside_transaction():
        yield
        return
    with pragma("secure_delete", 1):
        yield
    truncate_write_ahead_log()
