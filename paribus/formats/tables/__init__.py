"""Reading a CSV, Excel, Parquet or JSON file as rows with named columns."""

from typing import IO

from paribus.errors import Refusal
from paribus.files import MAX_COLUMNS, MAX_ROWS, check_limit
from paribus.formats.source import Source
from paribus.formats.tables import delimited, json_values
from paribus.formats.tables.rows import DataTable, TableHints


def read_table(data: bytes | IO[bytes], hints: TableHints) -> DataTable:
    """Read a file that can only be a table, such as an items file."""
    source = Source(data)
    table = read_structured(source, hints) or delimited.read(source.text, hints, must_be_table=True)
    assert table
    return within_limits(table)


def read_structured(source: Source, hints: TableHints) -> DataTable | None:
    """Read a workbook, Parquet or JSON as a table. Return None for any other text, such as CSV."""
    if source.is_inspect_archive:
        raise Refusal("the file is an inspect_ai log, and this needs a table.")
    if source.is_workbook:
        from paribus.formats.tables import excel

        return excel.read(source, hints)
    if source.is_parquet:
        from paribus.formats.tables import parquet

        return parquet.read(source)
    return json_values.read(source, hints)


def within_limits(table: DataTable) -> DataTable:
    """Return the table, or refuse it if it has too many rows or columns."""
    check_limit(len(table.filled_rows), MAX_ROWS, "rows")
    check_limit(len(table.columns), MAX_COLUMNS, "columns")
    return table
