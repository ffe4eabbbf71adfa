"""The entry point of the text-to-SQL kind, which joins its settings, readers and executor together."""

from collections.abc import Mapping, Sequence
from typing import Any

from paribus.benchmark.protocol import Protocol, Software, runtime_name
from paribus.kinds.base import Kind, Repair
from paribus.kinds.sql.engines import ENGINES, all_engines, get_engine
from paribus.kinds.sql.executor import SqlExecutor
from paribus.kinds.sql.item_format import SqlItemFormat
from paribus.kinds.sql.reading.reader import SqlReader
from paribus.kinds.sql.reading.repairs import REPAIRS
from paribus.kinds.sql.settings import SqlSettings, scorer_versions
from paribus.runtime.host import Host
from paribus.scoring.executor import Executor, ScoringContext


class SqlKind(Kind):
    name = "sql"
    runs_gold = True
    settings = SqlSettings
    item_format = SqlItemFormat
    answer_reader = SqlReader
    display = "paribus.kinds.sql.display:SqlDisplay"

    def suggests_copying(self, output: Any) -> bool:
        return True

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        return SqlExecutor(protocol, context)

    def offered_runtimes(self) -> list[str]:
        runtimes = []
        for engine in all_engines():
            if identity := engine.offered_identity():
                software = Software(identity.name, identity.version)
                runtimes += [
                    runtime_name(self.name, version, software) for version in scorer_versions(engine)
                ]
        return runtimes

    def check_environment(self) -> None:
        for engine in all_engines():
            engine.check_environment()

    def warm_up(self, protocol_table: Mapping[str, Any], host: Host, jobs: int) -> None:
        name = str(protocol_table.get("engine", "sqlite"))
        if name in ENGINES:
            host.shared(get_engine(name)).warm_up(jobs)

    def repairs(self, protocol: Protocol) -> Sequence[Repair]:
        return REPAIRS
