import atexit
import gc


def collect_seldom() -> None:
    """For our own processes. Most of what they make lives to their end, so looking for garbage is wasted."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
