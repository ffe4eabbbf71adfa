import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from paribus.text import made_plain


class Refusal(Exception):
    """Input that cannot be used. The message names the cause and, where there is one, the fix."""


class Ambiguous(Refusal):
    """A file that can be read in several ways, and the option that settles it."""

    def __init__(self, doubt: str, option: str, choices: Sequence[str]) -> None:
        flag = f"--{option.replace('_', '-')}"
        ways = " or ".join(f"{flag} {shlex.quote(made_plain(each))}" for each in choices[:4])
        upload = f" ({option} in an upload)" * (option in ("pair_by", "answer_column"))
        super().__init__(f"{doubt} Say which with {ways}{upload}.")
        self.doubt, self.option, self.choices = doubt, option, choices


class HostFailure(Exception):
    """Our own failure, such as a killed child or a bad disk. It is retried and is never a verdict."""


class Unavailable(HostFailure):
    """A service that the work needs is down. The work waits for it, however long that takes."""


class Unjudged(Unavailable, Refusal):
    """A table lacks a judgment. On a site the work waits for it, and a command has nothing to wait for."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start every refusal raised inside with the name of the file that caused it."""
    try:
        yield
    except Refusal as refusal:
        refusal.args = (f"{source}: {refusal}",)
        raise


def quoted(text: object, width: int = 60) -> str:
    """Users' text for a message: short, and with control characters spelt out."""
    text = str(text)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def some(values: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
