"""A scratch server for untrusted SQL, and small benchmarks that run on it."""

from contextlib import closing

import apsw
import psycopg
import pytest
from pymysql.converters import escape_item

import paribus
from tests.support.benchmarks import SHOP, question, write_benchmark, write_json
from tests.support.servers import MySQL, PostgreSQL

on_postgresql = pytest.mark.parametrize("scratch", ["postgresql"], indirect=True)
on_mysql = pytest.mark.parametrize("scratch", ["mariadb", "mysql"], indirect=True)


class Scratch:
    def __init__(self, name):
        self.name, self.engine = name, "postgresql" if name == "postgresql" else "mysql"
        self.server = PostgreSQL() if name == "postgresql" else MySQL(name)
        self.url, self.setting = self.server.url, f"PARIBUS_{self.engine.upper()}_URL"
        self.close = self.server.close

    def ask(self, sql, database=None):
        """As the server's administrator."""
        connection = (
            psycopg.connect(self.url, dbname=database, autocommit=True)
            if self.name == "postgresql"
            else self.server.connect(database)
        )
        with closing(connection), connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else None

    def databases(self):
        listing = "SELECT datname FROM pg_database" if self.name == "postgresql" else "SHOW DATABASES"
        return {name for (name,) in self.ask(listing) if name.startswith("paribus") and "loaded" not in name}

    def running(self):
        """The queries of readers."""
        return self.ask(
            "SELECT query FROM pg_stat_activity WHERE usename ~ '^paribus.' AND state = 'active'"
            if self.name == "postgresql"
            else "SELECT info FROM information_schema.processlist WHERE user LIKE 'paribusr%'"
        )

    def benchmark(self, folder, items, dump=SHOP, protocol=None, **keys):
        protocol = {"engine": self.engine} | (protocol or {})
        manifest = write_benchmark(folder, items, protocol=protocol, **keys)
        (folder / "databases/shop/shop.sqlite").unlink()
        (folder / "databases/shop.sql").write_bytes(dump if isinstance(dump, bytes) else dump.encode())
        return manifest

    def score(self, folder, pairs, dump=SHOP, **protocol):
        """Scores pairs of gold and an answer, one after the other."""
        items = [question(101 + at, gold) for at, (gold, _) in enumerate(pairs)]
        manifest = self.benchmark(folder, items, dump, protocol)
        answers = {str(101 + at): answer for at, (_, answer) in enumerate(pairs)}
        return paribus.score(manifest, write_json(folder / "predictions.json", answers), jobs=1)


def as_mysql_dump(path):
    """A SQLite database's tables, with their rows and a key on each id."""
    lines = []
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as source:
        for (table,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table.startswith("sqlite_"):
                continue
            columns = source.execute("SELECT name, lower(type) FROM pragma_table_info(?)", [table]).fetchall()
            kinds = {"integer": "BIGINT", "real": "DOUBLE", "date": "DATE"}
            parts = [f"`{name}` {kinds.get(kind, 'VARCHAR(256)')}" for name, kind in columns]
            parts += [
                f"KEY (`{name}`)" for name, _ in columns if name.endswith(("id", "id2")) or "link" in name
            ]
            rows = (
                f"({','.join(escape_item(it, 'utf8') for it in row)})"
                for row in source.execute(f'SELECT * FROM "{table}"')
            )
            lines += [
                f"CREATE TABLE `{table}` ({', '.join(parts)});",
                f"INSERT INTO `{table}` VALUES {','.join(rows)};",
            ]
    return "\n".join(lines)
