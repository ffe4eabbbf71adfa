import logging
from functools import cache
from typing import Any

from apps.jobs import broker
from apps.jobs.models import Chunk
from apps.jobs.queries import live_slots, live_workers, ready_chunks

WORK_TASK = "paribus.work"
logger = logging.getLogger(__name__)


@cache
def producer() -> Any:
    return broker.celery_app("producer")


def broker_answers() -> bool:
    try:
        with producer().connection_for_write() as connection:
            connection.default_channel.queue_declare(broker.QUEUE)
    except Exception:
        return False
    return True


def wake_workers() -> None:
    """Wake as many idle worker threads as there is work for. If this fails, the sweeper does it later."""
    try:
        idle = live_slots() - Chunk.objects.filter(lease__isnull=False, worker__in=live_workers()).count()
        if idle > 0 and (count := ready_chunks()[:idle].count()):
            with producer().connection_for_write() as connection:
                for _ in range(count):
                    producer().send_task(WORK_TASK, connection=connection, retry=False, ignore_result=True)
    except Exception as error:
        logger.warning("Could not wake a worker, so work waits for the broker: %s", error)
