"""A protocol: all that decides a score besides the items and the answers."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct, field

from paribus.benchmark.hashing import digest
from paribus.errors import quoted


class Software(NamedTuple):
    """A program or library whose version can change a verdict, such as a database engine."""

    name: str
    version: str


class Protocol(Struct, frozen=True, dict=True):
    """A manifest's `[protocol]` table with every default written out. Its hash is stored data."""

    kind: str
    scorer_version: int
    primary_metric: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """A key that 0.1.0 did not have is here only when it is set, so that older protocols keep their hash."""
    limits: Mapping[str, float] = field(default_factory=dict)
    software: Software | None = None
    judge: Mapping[str, Any] | None = None

    def as_json(self) -> dict[str, Any]:
        """Return the form that is hashed and stored. Its keys are those of hash format 1."""
        options = deepcopy(dict(self.options))
        clock = options.pop("clock", None)
        return {
            "scorer": self.kind,
            "scorer_version": self.scorer_version,
            "primary_metric": self.primary_metric,
            "options": options,
            "limits": dict(self.limits),
            "clock": clock,
            "engine": self.software.name if self.software else None,
            "engine_version": self.software.version if self.software else None,
            "judge": deepcopy(self.judge),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Protocol":
        options = dict(stored["options"])
        if stored["clock"]:
            options["clock"] = stored["clock"]
        return cls(
            kind=stored["scorer"],
            scorer_version=stored["scorer_version"],
            primary_metric=stored["primary_metric"],
            options=options,
            limits=stored["limits"],
            software=Software(stored["engine"], stored["engine_version"]) if stored["engine"] else None,
            judge=stored["judge"],
        )

    @cached_property
    def hash(self) -> str:
        return digest("protocol", self.as_json())

    @property
    def runtime(self) -> str:
        """Return the name of the scorer and software that a host needs to score under this protocol."""
        return runtime_name(self.kind, self.scorer_version, self.software)

    def changes_from(self, other: "Protocol") -> str:
        """Describe each setting that differs, with its two values where they are short enough to show."""
        before = other._settings()
        after = self._settings()
        changes = []
        for name in before | after:
            if before.get(name) == after.get(name):
                continue
            old = _setting_as_text(before.get(name))
            new = _setting_as_text(after.get(name))
            changes.append(f"{name} has other text" if old == new else f"{name} from {old} to {new}")
        return "; ".join(changes)

    def _settings(self) -> dict[str, Any]:
        """Return every setting by its name, with no nesting."""
        settings = self.as_json()
        judge = settings.pop("judge") or {}
        settings |= settings.pop("options") | settings.pop("limits")
        return settings | {f"judge {name}": value for name, value in judge.items()}

    @property
    def runs(self) -> int | None:
        """How many answers every entry gives to each item, if the protocol fixes that."""
        return self.options.get("runs")

    @property
    def extract(self) -> list[Any]:
        """The rules that find the answer in a model's output. With none, the output is the answer."""
        return list(self.options.get("extract", ()))

    @property
    def metric_names(self) -> Sequence[str]:
        """The metrics that the protocol names. The first ranks."""
        return list(self.options.get("metrics", [self.primary_metric]))


def runtime_name(kind: str, scorer_version: int, software: Software | None = None) -> str:
    """Name a scorer and its software. A worker claims only the jobs whose runtime it offers."""
    name = f"{kind} scorer {scorer_version}"
    return f"{name}, {software.name} {software.version}" if software else name


def _setting_as_text(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return ", ".join(map(_setting_as_text, value)) or "none"
    if isinstance(value, dict) and value.keys() == {"pattern"}:
        return f"the pattern {quoted(value['pattern'])}"
    return f"{value:.10g}" if isinstance(value, int | float) else quoted(value)
