"""Tunes Python's garbage collector, so that Paribus's commands and servers start and exit sooner."""

import atexit
import gc

# At Python's own threshold, a third of the time that a large benchmark takes to load goes on collections.
_RUNNING_THRESHOLD = 20_000


def reduce_garbage_collection() -> None:
    """Make garbage collection rare, and skip it at exit.

    Most objects that a start-up or a command creates live until the end, so collecting them is wasted work.
    """
    gc.set_threshold(500_000)
    # The last collection, at exit, ignores frozen objects.
    atexit.register(gc.freeze)


def restore_garbage_collection() -> None:
    """Collect more often again in a long-running process that has started, exempting existing objects."""
    gc.freeze()
    gc.set_threshold(_RUNNING_THRESHOLD)
