"""Validates a judged benchmark's `[protocol.judge]` table, and its limit on the length of an answer."""

import json
from typing import Annotated, Any

from msgspec import field
from msgspec.structs import replace

from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import TomlTable, invalid_value, limits, must_be
from paribus.benchmark.validation import Boolean, Line, Names, Prose, check_names
from paribus.errors import Refusal
from paribus.kinds.settings import ProtocolSettings
from paribus.values import normalize_newlines

_TABLE_NAME = "protocol.judge"
# An aspect is a column in a table of judgments, beside these.
_RESERVED_COLUMNS = {"id", "question", "gold", "answer", "reasoning"}
_MODEL_KEYS = {"prompt", "parameters", "structured"}


class JudgeSettings(TomlTable, frozen=True, kw_only=True):
    """The keys of `[protocol.judge]`. The judge is a model if `model` is set, and otherwise a table."""

    name: Line
    labels: dict[str, Annotated[float, limits(ge=0, le=1), must_be("a number from 0 to 1")]] = {}
    aspects: Names = []
    model: Line | None = None
    prompt: Prose | None = None
    parameters: dict[str, Any] = field(default_factory=lambda: {"temperature": 0})
    structured: Boolean = True
    judgments: Line | None = None
    """The path of a table of labels. A table only ever grows, so it is not part of the protocol."""

    def definition(self) -> dict[str, Any]:
        """Check the settings, and return the judge as a protocol stores it."""
        self._check_labels()
        aspects = self.aspects or ["label"]
        if _RESERVED_COLUMNS & set(aspects) or len(set(aspects)) < len(aspects):
            expected = f"different names, other than {', '.join(sorted(_RESERVED_COLUMNS))}"
            raise invalid_value(_TABLE_NAME, "aspects", expected, aspects)
        judge = {"name": self.name, "labels": self.labels, "aspects": aspects}
        if self.model is None:
            if stray_keys := sorted(_MODEL_KEYS & self.given_keys):
                raise Refusal(f"[{_TABLE_NAME}] {stray_keys[0]} is for a judge that names its model.")
            return judge
        if self.prompt is None:
            raise Refusal(f"[{_TABLE_NAME}] prompt is missing.")
        return judge | {
            "model": self.model,
            "prompt": normalize_newlines(self.prompt),
            "parameters": self._parameters_as_json(),
            "structured": self.structured,
        }

    def _check_labels(self) -> None:
        check_names(_TABLE_NAME, "labels", self.labels)
        distinct = {label.casefold() for label in self.labels}
        if len(distinct) < max(2, len(self.labels)) or 1 not in self.labels.values():
            expected = "two or more labels with their credit, one of them 1, as in { yes = 1, no = 0 }"
            raise invalid_value(_TABLE_NAME, "labels", expected, self.labels)

    def _parameters_as_json(self) -> Any:
        """Return the parameters as the JSON that is hashed and sent, with any date as text."""
        try:
            return json.loads(json.dumps(self.parameters, default=str, allow_nan=False))
        except ValueError:
            expected = "a table without nan or inf, which JSON cannot hold"
            raise invalid_value(_TABLE_NAME, "parameters", expected, self.parameters) from None


class JudgedSettings(ProtocolSettings, frozen=True, kw_only=True):
    """The whole `[protocol]` table of a judged benchmark."""

    judge: JudgeSettings
    longest_answer: Annotated[int, limits(ge=1), must_be("a whole number of at least 1")] = 20_000

    def apply_to(self, protocol: Protocol) -> Protocol:
        return replace(
            protocol, limits={"longest_answer": self.longest_answer}, judge=self.judge.definition()
        )

    @classmethod
    def to_table(cls, protocol: Protocol) -> dict[str, Any]:
        return {**protocol.limits, "judge": dict(protocol.judge or {})}
