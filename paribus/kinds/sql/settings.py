"""The keys under `[protocol]` of a text-to-SQL benchmark."""

from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec.structs import replace

from paribus.benchmark.protocol import Protocol, Software
from paribus.benchmark.toml_tables import invalid_value, limits, must_be
from paribus.benchmark.validation import Boolean, Line, Seconds, UtcTime, one_of
from paribus.errors import Refusal
from paribus.kinds.settings import MemoryLimit, ProtocolSettings, RetryCount
from paribus.kinds.sql import time_zones
from paribus.kinds.sql.comparing.matching import MATCH_RULES
from paribus.kinds.sql.engines import ENGINES, get_engine
from paribus.kinds.sql.engines.base import Engine, EngineIdentity

# With any change that can move a verdict, raise the version of the protocols that it can affect.
# Use a number that neither constant has had, since a worker claims jobs by the number alone.
VERSION = 1
# This is for protocols that split a server's SQL into tokens, to rewrite it as Spider's script does.
SERVER_REWRITING_VERSION = 2

_MAX_SECONDS = 86_400
# The keys that only some engines take.
_ENGINE_KEYS = {"clock", "timing", "locale"}


class SqlSettings(ProtocolSettings, frozen=True, kw_only=True):
    """Validates the keys under `[protocol]`, and turns them into the options and limits of a protocol."""

    engine: Annotated[str, one_of(ENGINES)] = "sqlite"
    match: Annotated[str, one_of(MATCH_RULES)] = "bird"
    keep_distinct: Boolean = False
    time_limit: Seconds = 30
    gold_time_limit: Seconds | None = None
    memory_mb: MemoryLimit = 2048
    result_mb: Annotated[int, limits(ge=1, le=512), must_be("a whole number from 1 to 512")] = 128
    quiet_retries: RetryCount = 10
    clock: UtcTime = datetime(2026, 1, 1, tzinfo=UTC)
    time_zone: Line = time_zones.UTC
    timing: Annotated[str, one_of(["cpu", "wall"])] | None = None
    locale: Line = "C.UTF-8"

    def apply_to(self, protocol: Protocol) -> Protocol:
        engine = get_engine(self.engine)
        identity = engine.identity()
        rewrites_on_server = engine.dialect != "sqlite" and self.match == "spider" and not self.keep_distinct
        return replace(
            protocol,
            scorer_version=SERVER_REWRITING_VERSION if rewrites_on_server else VERSION,
            options=self._match_options() | self._engine_options(engine, identity),
            limits={
                "time_limit": self.time_limit,
                "gold_time_limit": self.gold_time_limit or max(60, 20 * self.time_limit),
                "memory_mb": self.memory_mb,
                "result_mb": self.result_mb,
                "quiet_retries": self.quiet_retries,
            },
            software=Software(identity.name, identity.version),
        )

    @classmethod
    def to_table(cls, protocol: Protocol) -> dict[str, Any]:
        assert protocol.software
        table = {"engine": protocol.software.name, **protocol.options, **protocol.limits}
        # Only the default can be longer than a manifest may ask for, so omitting the key restores it.
        if protocol.limits["gold_time_limit"] > _MAX_SECONDS:
            del table["gold_time_limit"]
        return table

    def _match_options(self) -> dict[str, Any]:
        if "keep_distinct" in MATCH_RULES[self.match].flags:
            return {"match": self.match, "keep_distinct": self.keep_distinct}
        if "keep_distinct" in self.given_keys:
            raise Refusal('[protocol] keep_distinct is only for match = "spider".')
        return {"match": self.match}

    def _engine_options(self, engine: type[Engine], identity: EngineIdentity) -> dict[str, Any]:
        """Return the options that depend on the engine, and refuse a key that this engine does not take."""
        if unsupported_keys := sorted(_ENGINE_KEYS.difference(engine.protocol_keys) & self.given_keys):
            raise Refusal(
                f"[protocol] {unsupported_keys[0]} is not for the engine {self.engine}. Leave it out."
            )
        if self.timing == "cpu" and not identity.reports_cpu:
            raise invalid_value("protocol", "timing", "'wall' on this server", self.timing)
        default_timing = "cpu" if identity.reports_cpu else "wall"
        values = {
            "timing": self.timing or default_timing,
            "locale": self.locale,
            "clock": self.clock.replace(tzinfo=None).isoformat(timespec="seconds") + "Z",
        }
        options = {key: value for key, value in values.items() if key in engine.protocol_keys}
        zone = time_zones.parse_time_zone(self.time_zone)
        # UTC is left out, so that a manifest without the key keeps its hash.
        if zone != time_zones.UTC:
            options["time_zone"] = engine.validate_time_zone(zone)
        return options


def scorer_versions(engine: type[Engine]) -> list[int]:
    """Return the versions of the scorer that this code can run on an engine."""
    return [VERSION] if engine.dialect == "sqlite" else [VERSION, SERVER_REWRITING_VERSION]
