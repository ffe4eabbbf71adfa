"""The SQL engines. A new engine is one module and one line in this table."""

from paribus.sql.engines.base import Engine
from paribus.sql.engines.mysql import MysqlEngine
from paribus.sql.engines.postgresql import PostgresqlEngine
from paribus.sql.engines.sqlite import SqliteEngine

ENGINES: dict[str, type[Engine]] = {
    "sqlite": SqliteEngine,
    "postgresql": PostgresqlEngine,
    "mysql": MysqlEngine,
    "mariadb": MysqlEngine,
}
