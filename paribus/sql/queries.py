"""What is asked of an engine, and what it replies. The query child imports this, so it stays light."""

from typing import Literal, NamedTuple

# How long after its limit a query is killed, if it has not stopped by itself.
GRACE_SECONDS = 0.1


class Query(NamedTuple):
    database: str
    """The path of a local copy."""
    stamp: str
    """Another one means another file at that path."""
    sql: str
    clock: str
    distinct: bool
    time_limit: float
    memory_mb: int
    result_mb: int


Status = Literal["ok", "error", "timeout", "too_large"]


class Outcome(NamedTuple):
    status: Status
    detail: str = ""
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    deterministic: bool = True
    data: bytes = b""
    """The rows, encoded."""


def timed_out(query: Query, cpu_seconds: float, wall_seconds: float) -> Outcome:
    return Outcome(
        "timeout", f"Passed the limit of {query.time_limit:g} CPU seconds.", cpu_seconds, wall_seconds
    )
