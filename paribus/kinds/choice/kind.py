"""The multiple-choice kind of benchmark: its `[protocol]` settings, its parts and its baselines."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import after, must_be
from paribus.benchmark.validation import Boolean
from paribus.kinds.base import Baseline, Kind, Repair
from paribus.kinds.choice.baselines import commonest_answer_baselines
from paribus.kinds.choice.gold import accepted_options
from paribus.kinds.choice.item_format import ChoiceItemFormat
from paribus.kinds.choice.reader import ChoiceReader
from paribus.kinds.choice.repairs import REPAIRS
from paribus.kinds.choice.scorer import ChoiceScorer, is_select_all
from paribus.kinds.settings import ProtocolSettings
from paribus.scoring.executor import Executor, InlineExecutor, ScoringContext
from paribus.values import is_blank, to_text


def _check_options(options: list[Any]) -> list[Any]:
    are_valid = all(isinstance(option, str | int) and not is_blank(option) for option in options)
    if len(options) < 2 or not are_valid:
        raise ValueError
    return options


class ChoiceSettings(ProtocolSettings, frozen=True, kw_only=True):
    """The `[protocol]` table of a multiple-choice benchmark.

    `options` lists the options if every item has the same ones, and `multiple` makes the questions
    select-all.
    """

    options: Annotated[list[Any], after(_check_options), must_be("a list of two or more options")] = []
    multiple: Boolean = False

    def apply_to(self, protocol: Protocol) -> Protocol:
        options: dict[str, Any] = {"options": [to_text(option) for option in self.options]}
        if self.multiple:
            options["multiple"] = True
        return replace(protocol, options=options)

    @classmethod
    def to_table(cls, protocol: Protocol) -> dict[str, Any]:
        return {key: value for key, value in protocol.options.items() if value}


class ChoiceKind(Kind):
    name = "choice"
    uses_build_dataset = True
    settings = ChoiceSettings
    item_format = ChoiceItemFormat
    answer_reader = ChoiceReader
    display = "paribus.kinds.choice.display:ChoiceDisplay"

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        return InlineExecutor(ChoiceScorer(protocol))

    def repairs(self, protocol: Protocol) -> Sequence[Repair]:
        return REPAIRS

    def baselines(self, protocol: Protocol, items: Sequence[Item]) -> Sequence[Baseline]:
        return commonest_answer_baselines(protocol, items)

    def chance(self, protocol: Protocol, item: Item) -> float:
        """Return the chance of guessing right. A select-all guess is any non-empty set of the options."""
        options: list[str] = item.prompt["options"]
        if is_select_all(protocol):
            return float(1 / (2 ** len(set(options)) - 1))
        if isinstance(item.gold, str):
            return options.count(item.gold) / len(options)
        return sum(map(options.count, set(accepted_options(item.gold)))) / len(options)
