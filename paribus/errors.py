"""The exceptions and warnings that users see, and helpers for wording their messages.

Every child process imports this module, so it avoids slow imports such as `dataclasses`.
"""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from paribus.text import sanitize

_MAX_CHOICES_SHOWN = 6
_MAX_RETRY_AFTER_SECONDS = 86_400


class Remedy(NamedTuple):
    """An option that the user can set to resolve an ambiguity in a file, with the values to choose from.

    The command line suggests it as a flag, Python as a keyword, and the site as a form or API field.
    """

    option: str
    choices: Sequence[str]
    lead: str = "Say which with"
    """The start of a sentence that ends in the choices."""

    def as_flags(self) -> str:
        """Return a sentence such as "Say which with --pair-by id or --pair-by order"."""
        return self._sentence(f"--{self.option.replace('_', '-')} ", shlex.quote)

    def as_fields(self) -> str:
        """Return a sentence such as "Say which with pair_by=id or pair_by=order"."""
        return self._sentence(f"{self.option}=", shlex.quote)

    def as_keywords(self) -> str:
        """Return a sentence such as 'Say which with pair_by="id" or pair_by="order"'."""
        import json

        return self._sentence(f"{self.option}=", lambda choice: json.dumps(choice, ensure_ascii=False))

    def _sentence(self, prefix: str, quote: Callable[[str], str]) -> str:
        choices = [prefix + quote(sanitize(choice)) for choice in self.choices[:_MAX_CHOICES_SHOWN]]
        return f"{self.lead} {' or '.join(choices)}."


class ReadingWarning(NamedTuple):
    """A warning about how a file was read."""

    text: str
    remedy: Remedy | None = None

    def for_command_line(self) -> str:
        return f"{self.text} {self.remedy.as_flags()}" if self.remedy else self.text

    def for_site(self) -> str:
        return f"{self.text} {self.remedy.as_fields()}" if self.remedy else self.text

    def for_python(self) -> str:
        return f"{self.text} {self.remedy.as_keywords()}" if self.remedy else self.text


class Refusal(Exception):
    """Input that cannot be used. The message names the cause and, where there is one, the fix."""

    def __init__(self, cause: str = "", remedy: Remedy | None = None) -> None:
        super().__init__(cause)
        self.remedy = remedy
        self.field: str | None = None
        """The field that was refused, so that a form can show the message beside it."""
        self.is_for_python = False
        """Whether it goes to the caller of a function, whose options are keywords and not flags."""

    @property
    def cause(self) -> str:
        """Return the message without its remedy."""
        return str(self.args[0])

    def for_site(self) -> str:
        return ReadingWarning(self.cause, self.remedy).for_site()

    def __str__(self) -> str:
        message = ReadingWarning(self.cause, self.remedy)
        return message.for_python() if self.is_for_python else message.for_command_line()


class RevisionMismatch(Refusal):
    """A predictions file whose keys, questions or length are not those of the revision."""


class ScorerFailure(Refusal):
    """A benchmark's scorer or pattern failed, so there is no score. Trying again would not help.

    The first line of the message is safe to show to anyone. The rest may quote gold.
    """

    @property
    def summary(self) -> str:
        return self.cause.partition("\n")[0]

    @property
    def details(self) -> str:
        return self.cause.partition("\n")[2]


class HostFailure(Exception):
    """A failure of the host, such as a killed process or a bad disk. It is retried and is never a verdict."""


class ServiceUnavailable(HostFailure):
    """A service that the work needs is down. The work waits for it, however long that takes."""


class MissingJudgment(ServiceUnavailable, Refusal):
    """A judge's table of labels has none for an answer.

    On a site, the work waits for the label. A command has nothing to wait for, so it reports a refusal.
    """


def capped_retry_after(seconds: float | None) -> float | None:
    """Return the wait that a service asked for, or None if it is not a positive number of seconds.

    It is cut to a day, so that a wrong one cannot hold a job for ever.
    """
    if seconds is not None and seconds > 0:
        return min(seconds, _MAX_RETRY_AFTER_SECONDS)
    return None


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Start every refusal raised inside with the name of the file that caused it."""
    try:
        yield
    except Refusal as refusal:
        refusal.args = (f"{source}: {refusal.cause}",)
        raise


@contextmanager
def in_field(field: str) -> Iterator[None]:
    """Mark every refusal raised inside as the fault of one field."""
    try:
        yield
    except Refusal as refusal:
        refusal.field = refusal.field or field
        raise


def field_refusal(field: str, cause: str) -> Refusal:
    """Return a refusal that a form shows beside one of its fields."""
    refusal = Refusal(cause)
    refusal.field = field
    return refusal


def quoted(text: object, width: int = 60) -> str:
    """Quote a user's text for a message, shortened and with its control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def quoted_list(values: Sequence[object], most: int = 5) -> str:
    """List the first few values for a message, as in "'a', 'b' and 3 more"."""
    listed = ", ".join(quoted(value) for value in values[:most])
    return listed if len(values) <= most else f"{listed} and {len(values) - most} more"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 item" or "1,200 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
