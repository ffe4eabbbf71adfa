"""The supervisor stops when it is told to, whatever it is doing at that moment."""

import signal
from contextlib import suppress

import pytest

from apps.cli import supervisor


@pytest.fixture
def _own_signal_handlers():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.mark.usefixtures("_own_signal_handlers")
def test_a_signal_whose_exception_is_lost_still_stops_it(monkeypatch):
    for name in ("_collect_files_forever", "_run_periodic_tasks", "restore_garbage_collection"):
        monkeypatch.setattr(supervisor, name, lambda: None)
    monkeypatch.setattr(supervisor, "_call_and_log_errors", lambda step: step is announce and step())
    calls = []

    def announce():
        calls.append("announce")
        assert len(calls) == 1, "The supervisor went on."
        # Python drops an exception in just this way if the signal comes during a finalizer.
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        return False

    supervisor.supervise([], announce)
    assert calls == ["announce"]
