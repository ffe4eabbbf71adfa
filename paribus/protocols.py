from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from paribus.errors import quoted
from paribus.hashing import digest


@dataclass(frozen=True)
class Protocol:
    """All that decides a verdict besides the revision and the answer, with every default written out."""

    scorer: str
    """The kind whose scorer this is."""
    scorer_version: int
    primary_metric: str
    options: Mapping[str, Any]
    limits: Mapping[str, float]
    clock: str | None = None
    engine: str | None = None
    engine_version: str | None = None
    judge: Mapping[str, Any] | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def hash(self) -> str:
        return digest("protocol", self.as_json())

    def changes_from(self, other: "Protocol") -> str:
        """Each setting that differs, with its two values."""
        ours, theirs = self._flat(), other._flat()
        changed = [name for name in theirs | ours if ours.get(name) != theirs.get(name)]
        return "; ".join(
            f"{name} from {theirs.get(name, 'none')} to {ours.get(name, 'none')}" for name in changed
        )

    def _flat(self) -> dict[str, str]:
        parts = self.as_json()
        flat = {**parts.pop("options"), **parts.pop("limits")}
        flat |= {f"judge {name}": value for name, value in (parts.pop("judge") or {}).items()}
        return {
            name: f"{it:g}" if isinstance(it, float) else quoted(it)
            for name, it in (parts | flat).items()
            if it is not None
        }

    @property
    def runtime(self) -> str:
        """What a host must have installed to score under this protocol."""
        return runtime(self.scorer, self.scorer_version, self.engine, self.engine_version)


def runtime(scorer: str, scorer_version: int, engine: str | None, engine_version: str | None) -> str:
    return f"{scorer} scorer {scorer_version}" + (f", {engine} {engine_version}" if engine else "")
