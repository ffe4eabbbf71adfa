"""Rebuild the two example databases: python make_databases.py

The rows are seeded, but a file's bytes also depend on the SQLite version that wrote it. A revision's
fingerprint covers those bytes, so a site that already holds the examples may refuse rebuilt ones.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from random import Random

import ferries
import seed_library

DATABASES = Path(__file__).parent / "databases"
SEED = 2026


def write(name: str, schema: str, tables: Mapping[str, Sequence[tuple[object, ...]]]) -> None:
    path = DATABASES / name / f"{name}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA foreign_keys = ON")
        database.executescript(schema)
        for table, rows in tables.items():
            placeholders = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)
        database.commit()
        database.execute("VACUUM")


if __name__ == "__main__":
    write("ferries", ferries.SCHEMA, ferries.tables(Random(SEED)))
    write("seed_library", seed_library.SCHEMA, seed_library.tables(Random(SEED)))
