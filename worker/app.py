"""The worker's Celery app, and the one task that a wake-up message runs."""

import logging
import os

from django.db import close_old_connections

from apps.jobs.broker import celery_app
from apps.jobs.chunk_worker import DATABASE_ERRORS, ChunkWorker, worker_name
from apps.jobs.wakeups import WORK_TASK
from paribus.runtime.host import Host
from worker.tasks import TASKS

app = celery_app("worker")
app.conf.worker_consumer = "worker.consumer:PatientConsumer"
host = Host()
chunk_worker = ChunkWorker(TASKS, host, worker_name(os.getpid()))
logger = logging.getLogger(__name__)


@app.task(name=WORK_TASK)  # type: ignore[untyped-decorator]
def work() -> None:
    """Process chunks until none is left. The message names no job, because the database says what is next."""
    close_old_connections()
    try:
        chunk_worker.drain()
    except DATABASE_ERRORS as error:
        logger.warning("The database cannot be reached, so work waits: %s", error)
