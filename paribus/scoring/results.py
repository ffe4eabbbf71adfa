"""What scoring one answer gives: its verdict, its credit, and what it cost to find out."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NotRequired, TypedDict

from msgspec import Struct
from msgspec.structs import asdict

from paribus.benchmark.protocol import Protocol
from paribus.values import NO_ENTRIES


class Verdict(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    MISSING = "missing"
    FORMAT_ERROR = "format_error"
    ERROR = "error"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    GOLD_ERROR = "gold_error"
    SCORED = "scored"

    @property
    def in_words(self) -> str:
        """The verdict as pages name it. The API and stored results keep its value."""
        return _VERDICT_WORDS.get(self, self.value)

    @property
    def failure(self) -> str | None:
        """The class of failure: "process" left no answer to judge, and "semantic" gave a bad answer."""
        if self in (Verdict.CORRECT, Verdict.SCORED, Verdict.GOLD_ERROR):
            return None
        return "semantic" if self in (Verdict.WRONG, Verdict.ERROR) else "process"

    @property
    def loss_cause(self) -> str:
        """The cause under which the points that this verdict loses are counted."""
        if self is Verdict.FORMAT_ERROR:
            return "format"
        if self is Verdict.GOLD_ERROR:
            return "gold"
        return self.failure or "semantic"


# Python 3.11 is slow to look up a member of an enum.
_CORRECT = Verdict.CORRECT
_VERDICT_WORDS = {
    Verdict.MISSING: "no answer",
    Verdict.FORMAT_ERROR: "wrong format",
    Verdict.ERROR: "failed to run",
    Verdict.TIMEOUT: "out of time",
    Verdict.TOO_LARGE: "too large",
    Verdict.GOLD_ERROR: "gold fails",
}

VERDICT_MEANINGS = {
    Verdict.CORRECT: "The answer matches gold.",
    Verdict.WRONG: "The answer does not match gold.",
    Verdict.MISSING: "The file has no answer, or a blank one.",
    Verdict.FORMAT_ERROR: "The answer is not in the form that the benchmark asks for.",
    Verdict.ERROR: "The engine rejected the answer.",
    Verdict.TIMEOUT: "The answer used up its time limit.",
    Verdict.TOO_LARGE: "The answer passed the limit on memory or on the size of a result.",
    Verdict.GOLD_ERROR: "The benchmark's own gold fails, so no answer can be correct.",
    Verdict.SCORED: "The answer counts towards the score, and is neither right nor wrong.",
}


# The flag of a result whose gold or answer reads a clock that could not be frozen.
READS_CLOCK = "(reads the clock)"
# Wall time beyond this multiple of CPU time means that something else was using the core.
_CONTENTION_RATIO = 1.2


class Excerpt(TypedDict):
    """The first few rows of a table, as text."""

    title: str
    count: int
    rows: list[list[str]]
    columns: NotRequired[list[str]]
    """The name of each column. Release 0.1.0 stored none."""


# The title of an answer's excerpt that holds rows of gold. Stored results contain it.
ONLY_IN_GOLD = "Only in gold"


def with_gold_columns(excerpts: Sequence[Excerpt], gold_excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Give the rows of gold among an answer's excerpts the column names that gold's own excerpt has."""
    columns = gold_excerpts[0].get("columns") if gold_excerpts else None
    named: list[Excerpt] = []
    for excerpt in excerpts:
        # Another database of a test suite may give gold other columns.
        if columns and excerpt["title"] == ONLY_IN_GOLD and len(columns) == len(excerpt["rows"][0]):
            named.append({**excerpt, "columns": columns})
        else:
            named.append(excerpt)
    return named


class Cost(Struct, frozen=True, gc=False):
    """What it took to run one answer. For a cached result, what it took when it ran."""

    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    cached: bool = False
    had_company: bool = False
    """Whether other work ran on the host at the same time, and so may have slowed the answer."""
    retried_alone: bool = False

    @classmethod
    def measured(cls, cpu_seconds: float, wall_seconds: float, *, had_company: bool) -> "Cost":
        """Return the cost of work that has just run. `had_company` says whether another slot was held."""
        core_was_shared = wall_seconds > _CONTENTION_RATIO * cpu_seconds
        return cls(cpu_seconds, wall_seconds, had_company=had_company or core_was_shared)


class Result(Struct, frozen=True, gc=False):
    """How one answer did on one item."""

    verdict: Verdict
    score: float = 0.0
    """Its credit, from 0 to 1."""
    detail: str = ""
    measures: Mapping[str, float] = NO_ENTRIES
    """Further numbers that the scorer found, for the metrics that need them."""
    counts: Mapping[str, Sequence[int]] = NO_ENTRIES
    """The statistics of a metric that the scorer works out itself, such as BLEU's n-gram counts."""
    cost: Cost = Cost()
    excerpts: Sequence[Excerpt] = ()
    """How a wrong answer differs from gold."""
    signature: str = ""
    """A digest that is the same for wrong answers that agree with each other."""
    hint: str = ""
    """Why a wrong answer came close."""
    parts: Mapping[str, str] = NO_ENTRIES
    """Each field's verdict, or each aspect's label."""
    flags: Sequence[str] = ()
    """The names of the counters that it adds to, and `READS_CLOCK`."""
    answer_digest: str = ""
    """A digest that is the same for answers that mean the same, right or wrong, where that can be told."""
    repair_gains: Mapping[str, float] = NO_ENTRIES
    """For each wrong form that the answer has, how much of the item it would win without that."""
    runs: Sequence["Result"] = ()
    """The results that it combines, if the item has several runs."""

    def as_json(self) -> dict[str, Any]:
        """Return the form that a site stores, which leaves out whatever is zero or empty."""
        cost = {name: value for name, value in asdict(self.cost).items() if value}
        values = asdict(self) | {"cost": cost, "runs": [run.as_json() for run in self.runs]}
        return {_STORED_KEYS.get(name, name): value for name, value in values.items() if value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Result":
        values = {_FIELD_NAMES.get(key, key): value for key, value in stored.items()}
        values["verdict"] = Verdict(stored["verdict"])
        values["cost"] = Cost(**stored.get("cost", {}))
        values["runs"] = [cls.from_json(run) for run in stored.get("runs", ())]
        return cls(**values)

    @property
    def is_correct(self) -> bool:
        return self.verdict is _CORRECT

    @property
    def is_unconfirmed_timeout(self) -> bool:
        """Whether it timed out beside other work. Load can only slow an answer, so no other verdict moves."""
        return self.verdict is Verdict.TIMEOUT and self.cost.had_company

    def is_near_limit(self, protocol: Protocol) -> bool:
        """Whether it finished, but used over half of the time limit."""
        limit = protocol.limits.get("time_limit")
        if limit is None or self.cost.cpu_seconds <= limit / 2:
            return False
        return self.verdict in (Verdict.CORRECT, Verdict.WRONG, Verdict.SCORED)


# The fields of a result that are stored under another key.
_STORED_KEYS = {"flags": "marks", "answer_digest": "said"}
_FIELD_NAMES = {key: name for name, key in _STORED_KEYS.items()}

NO_ANSWER = Result(Verdict.MISSING, detail="No answer.")


class GoldOutput(Struct, frozen=True):
    """What running an item's gold gave: the data that answers are compared with, or why there is none."""

    data: bytes = b""
    error: str = ""
    cost: Cost = Cost()
    columns: Sequence[str] = ()
    """The names of the data's columns, for gold's excerpt. A gold run stores them only in that."""
