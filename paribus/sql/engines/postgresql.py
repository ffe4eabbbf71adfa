from typing import Any

from paribus.sql.engines.base import Identity
from paribus.sql.queries import Query
from paribus.sql.servers.engine import ServerEngine
from paribus.sql.servers.watching import Session
from paribus.tables import Table


class PostgresqlEngine(ServerEngine):
    """Its driver takes long to import, so that waits until it is needed."""

    setting, schemes = "PARIBUS_POSTGRESQL_URL", ("postgresql", "postgres")
    dialect, freezes_clock = "postgresql", False

    @classmethod
    def options(cls, settings: Table) -> dict[str, Any]:
        return super().options(settings) | {"locale": settings.text("locale") or "C.UTF-8"}

    @classmethod
    def ask_identity(cls) -> Identity:
        from paribus.sql.servers.postgresql import identity

        return identity(cls.url().geturl())

    def load(self, query: Query) -> None:
        from paribus.sql.servers.postgresql_loading import load

        load(self.url().geturl(), self.name_of(query), query)

    def session(self, query: Query) -> Session:
        from paribus.sql.servers.postgresql import PostgresqlSession

        return PostgresqlSession(self.url().geturl(), self.name_of(query), query)
