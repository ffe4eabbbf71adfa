"""The database engines that can run SQL answers. To add one, write its module and list it in `ENGINES`."""

from functools import cache
from pkgutil import resolve_name

from paribus.benchmark.protocol import Protocol
from paribus.kinds.sql.engines.base import Engine

# Each value names a class in this package, which is imported when it is used.
ENGINES = {
    "sqlite": "sqlite:SqliteEngine",
    "postgresql": "postgresql:PostgresqlEngine",
    "mysql": "mysql:MysqlEngine",
    "mariadb": "mysql:MysqlEngine",
}


@cache
def get_engine(name: str) -> type[Engine]:
    engine: type[Engine] = resolve_name(f"{__name__}.{ENGINES[name]}")
    return engine


def all_engines() -> list[type[Engine]]:
    return list(dict.fromkeys(map(get_engine, ENGINES)))


def engine_of(protocol: Protocol) -> type[Engine]:
    assert protocol.software
    return get_engine(protocol.software.name)
