"""Celery's consumer, made to wait longer after each failure of the broker. Celery's own retries at once."""

import time

from celery.worker.consumer import Consumer

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 15


class PatientConsumer(Consumer):  # type: ignore[misc]
    _pause = 0.0
    _retried_at = 0.0

    def on_connection_error_before_connected(self, exc: Exception) -> None:
        super().on_connection_error_before_connected(exc)
        self._wait()

    def on_connection_error_after_connected(self, exc: Exception) -> None:
        super().on_connection_error_after_connected(exc)
        self._wait()

    def _wait(self) -> None:
        had_recovered = time.monotonic() - self._retried_at > _LONGEST_PAUSE_SECONDS
        self._pause = _FIRST_PAUSE_SECONDS if had_recovered else min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        time.sleep(self._pause)
        self._retried_at = time.monotonic()
