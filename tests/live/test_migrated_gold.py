"""The gold that release 0.1.0 stored is kept byte for byte, with one copy of equal rows."""

import sqlite3
import zipfile
from contextlib import closing

from paribus.zstd import zstd
from tests.releases.stored import BACKUPS


def test_every_gold_result_keeps_its_rows(any_site, tmp_path):
    with zipfile.ZipFile(BACKUPS / "0.1.0.zip") as archive:
        old_database = archive.extract("site.sqlite", tmp_path / "old")
    with closing(sqlite3.connect(old_database)) as connection:
        before = dict(connection.execute("SELECT id, data FROM benchmarks_goldresult"))

    any_site.run("restore", BACKUPS / "0.1.0.zip")
    rows = any_site.query(
        "SELECT id, compressed FROM benchmarks_goldresult LEFT JOIN benchmarks_golddata ON sha256 = output_id"
    )
    assert {number: zstd.decompress(data) if data else b"" for number, data in rows} == before
    [(stored_count,)] = any_site.query("SELECT count(*) FROM benchmarks_golddata")
    non_empty = [data for data in before.values() if data]
    assert stored_count == len(set(non_empty)) < len(non_empty)
