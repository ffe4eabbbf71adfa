from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Record:
    """One answer in a predictions file, with all that the file says of which item it is for."""

    key: str
    answer: Any
    database: str | None = None
