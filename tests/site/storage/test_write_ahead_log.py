"""Emptying SQLite's write-ahead log, as an erasure and a full disk both do."""

from contextlib import closing

from django.db.utils import ConnectionHandler

from apps.web import sqlite


def test_the_log_is_emptied_and_the_usual_timeout_comes_back(tmp_path, monkeypatch):
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": tmp_path / "site", "OPTIONS": {"timeout": 60}}
    connection = ConnectionHandler({"default": database})["default"]
    monkeypatch.setattr(sqlite, "connection", connection)
    with closing(connection), connection.cursor() as cursor:
        cursor.execute("PRAGMA journal_mode = WAL")
        cursor.execute("CREATE TABLE notes (text)")
        log = tmp_path / "site-wal"
        assert log.stat().st_size > 0
        sqlite.truncate_write_ahead_log()
        assert log.stat().st_size == 0
        assert cursor.execute("PRAGMA busy_timeout").fetchone() == (60_000,)
