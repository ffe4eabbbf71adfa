"""Reading a Parquet file as a table.

A few hundred bytes of Parquet can unpack to gigabytes, so a child process with a memory limit converts it to
JSON Lines.
"""

import io
import json
import math
import resource
import struct
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal
from typing import Any

from paribus.errors import Refusal
from paribus.files import MAX_BYTES, MAX_ROWS, USUAL_LIMIT
from paribus.formats.source import Source
from paribus.formats.tables import json_values
from paribus.formats.tables.rows import DataTable, TableRow

_CHILD_SCRIPT = "from paribus.formats.tables.parquet import write_json_lines; write_json_lines()"
_CHILD_MEMORY_BYTES = 2**30
_CHILD_CPU_SECONDS = 60
_BATCH_ROWS = 64
_EXIT_CODE_DAMAGED = 3


def read(source: Source) -> DataTable:
    lines = source.parsed_by(_convert_in_child).numbered_json_values()
    return DataTable(
        "Parquet", [TableRow(json_values.cells_of(value), f"row {number}") for number, value in lines]
    )


def _convert_in_child(source: Source) -> Source:
    child = subprocess.run(
        [sys.executable, "-P", "-c", _CHILD_SCRIPT], input=source.read_all(), capture_output=True, check=False
    )
    if child.returncode == _EXIT_CODE_DAMAGED:
        raise Refusal("the Parquet file is damaged, or was cut short.")
    if child.returncode:
        raise Refusal(
            f"the Parquet file cannot be unpacked in {_CHILD_MEMORY_BYTES // 2**20:,} MB of memory."
        )
    if not child.stdout:
        raise Refusal("the Parquet file has no rows.")
    USUAL_LIMIT.check(len(child.stdout), " when it is unpacked")
    return Source(child.stdout)


def write_json_lines() -> None:
    """Convert Parquet on standard input to JSON Lines on standard output, and stop once a limit is passed.

    This is the entry point of the child process.
    """
    from arro3.io import read_parquet

    # macOS rejects a limit on memory.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CPU, (_CHILD_CPU_SECONDS, _CHILD_CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (_CHILD_MEMORY_BYTES, _CHILD_MEMORY_BYTES))
    rows_written = 0
    bytes_written = 0
    try:
        for batch in read_parquet(io.BytesIO(sys.stdin.buffer.read()), batch_size=_BATCH_ROWS):
            columns = [_values_of(batch.column(index)) for index in range(batch.num_columns)]
            for cells in zip(*columns, strict=True):
                row = dict(zip(batch.column_names, cells, strict=True))
                line = json.dumps(row, ensure_ascii=False, default=_as_json_value).encode() + b"\n"
                sys.stdout.buffer.write(line[: MAX_BYTES + 1])
                rows_written += 1
                bytes_written += len(line)
                if rows_written > MAX_ROWS or bytes_written > MAX_BYTES:
                    return
    except MemoryError:
        raise
    # arro3 reports some damage as a Rust panic, which is not a subclass of Exception.
    except BaseException:
        sys.exit(_EXIT_CODE_DAMAGED)


def _values_of(column: Any) -> list[Any]:
    from arro3.core import DataType

    values: list[Any] = column.to_pylist()
    return [*map(_shortest_float32, values)] if DataType.is_float32(column.type) else values


def _shortest_float32(value: float | None) -> float | None:
    """Return the shortest decimal that gives the same 32-bit float: 0.1, and not 0.10000000149011612."""
    if value is None or not math.isfinite(value):
        return None
    for digits in range(6, 9):
        shortened = float(f"{value:.{digits}g}")
        if struct.pack("f", shortened) == struct.pack("f", value):
            return shortened
    return value


def _as_json_value(value: Any) -> Any:
    """Convert a value of a type that JSON lacks to text. Bytes that are not text become None."""
    if isinstance(value, bytes):
        # Data sets keep images in such columns.
        with suppress(UnicodeDecodeError):
            return value.decode()
        return None
    return f"{value:f}" if isinstance(value, Decimal) else str(value)
