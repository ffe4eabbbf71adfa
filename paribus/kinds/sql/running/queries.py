"""The request that is sent to a database engine, its reply, and the limits that every engine shares.

The sandbox's child process imports this module, so it must stay quick to import.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

# How long after its limit a query is killed, if it has not stopped by itself.
GRACE_SECONDS = 0.1
# An excerpt of a result shows this many columns, and this much of each name and value.
SHOWN_COLUMNS = 12
SHOWN_CHARACTERS = 80


class Query(NamedTuple):
    """A query to run, with its database and limits. The order of the fields is part of cache keys."""

    database: str
    """The path of a local copy of the database file or dump."""
    signature: str
    """A value that changes when the file at that path does."""
    sql: str
    clock: str
    """The instant at which the engine's clock is frozen, in ISO format."""
    distinct: bool
    """Whether to drop repeated rows from the result."""
    time_limit: float
    memory_mb: int
    result_mb: int
    sha256: str = ""
    """The hash of the database file."""
    engine: str = ""
    """The name and version of the engine that the protocol requires."""
    timing: str = "cpu"
    """What the time limit counts: "cpu" or "wall"."""
    locale: str = ""
    time_zone: str = "UTC"
    """A name that the server knows, or an offset written as +HH:MM."""


Status = Literal["ok", "error", "timeout", "too_large"]


class QueryOutcome(NamedTuple):
    """What happened when a query ran: its rows, or why it has none, and the time that it took."""

    status: Status
    detail: str = ""
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    deterministic: bool = True
    """Whether another run would give the same rows, so that they can be cached."""
    columns: Sequence[str] = ()
    """The names of the first columns. They are only shown, and play no part in a verdict."""
    data: bytes = b""
    """The rows, as `rows.encode` writes them."""


def names_to_keep(column_names: Sequence[str]) -> list[str]:
    """Cut a result's column names down to what an excerpt needs, since a name may be a whole expression."""
    # The extra character lets an excerpt tell that a name was cut.
    return [name[: SHOWN_CHARACTERS + 1] for name in column_names[:SHOWN_COLUMNS]]


def timeout_outcome(query: Query, cpu_seconds: float, wall_seconds: float) -> QueryOutcome:
    unit = "seconds of wall time" if query.timing == "wall" else "CPU seconds"
    detail = f"Passed the limit of {query.time_limit:g} {unit}."
    return QueryOutcome("timeout", detail, cpu_seconds=cpu_seconds, wall_seconds=wall_seconds)


def memory_limit_message(query: Query) -> str:
    return f"The query needs more than {query.memory_mb} MB of memory, or a value over 1 GB."


def result_limit_message(query: Query) -> str:
    return f"The result passed the limit of {query.result_mb} MB."
