"""The SQL engines. A new engine is one module and one line in this table."""

from paribus.sql.engines.base import Engine
from paribus.sql.engines.sqlite import SqliteEngine

ENGINES: dict[str, type[Engine]] = {
    "sqlite": SqliteEngine,
}
