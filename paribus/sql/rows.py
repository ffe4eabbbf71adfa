"""Result rows as bytes, for the pipe, the cache and gold runs. Gold runs are stored data.

JSON keeps 1 apart from 1.0 and "1", and every float exact. What it lacks is a one-key object.
"""

import json
from collections.abc import Iterable
from typing import Any

Row = tuple[Any, ...]


def encode(rows: Iterable[Row]) -> bytes:
    return json.dumps(list(rows), separators=(",", ":"), default=lambda blob: {"blob": blob.hex()}).encode()


def decode(data: bytes) -> list[Row]:
    return list(map(tuple, json.loads(data, object_hook=lambda tagged: bytes.fromhex(tagged["blob"]))))
