"""The multiple-choice kind of benchmark: its `[protocol]` settings, its parts and its baselines."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from string import ascii_uppercase
from typing import Annotated, Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import after, must_be
from paribus.benchmark.validation import Boolean
from paribus.errors import quoted
from paribus.kinds.base import Baseline, Kind, Repair
from paribus.kinds.choice.gold import accepted_options
from paribus.kinds.choice.item_format import ChoiceItemFormat
from paribus.kinds.choice.reader import ChoiceReader
from paribus.kinds.choice.repairs import REPAIRS
from paribus.kinds.choice.scorer import ChoiceScorer, is_select_all
from paribus.kinds.settings import ProtocolSettings
from paribus.scoring.executor import Executor, InlineExecutor, ScoringContext
from paribus.scoring.results import Result, Verdict
from paribus.values import is_blank, to_text

_CORRECT = Result(Verdict.CORRECT, score=1.0)
_WRONG = Result(Verdict.WRONG)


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
    settings = ChoiceSettings
    item_format = ChoiceItemFormat
    answer_reader = ChoiceReader
    display = "paribus.kinds.choice.display:ChoiceDisplay"

    def executor(self, protocol: Protocol, context: ScoringContext) -> Executor:
        return InlineExecutor(ChoiceScorer(protocol))

    def repairs(self, protocol: Protocol) -> Sequence[Repair]:
        return REPAIRS

    def baselines(self, protocol: Protocol, items: Sequence[Item]) -> Sequence[Baseline]:
        """Return the baseline that always gives the commonest right answer.

        That is an option's text if all items have the same options, and otherwise a letter.
        """
        first_options = items[0].prompt["options"]
        have_same_options = all(item.prompt["options"] == first_options for item in items)
        gold = [*map(_gold_texts if have_same_options else _gold_letters, items)]
        select_all = is_select_all(protocol)
        counts: Counter[Any] = Counter(map(tuple, gold) if select_all else chain.from_iterable(gold))
        if not counts:
            return []
        [(commonest, _)] = counts.most_common(1)
        answer = list(commonest) if select_all else commonest
        name = f"Always {quoted(', '.join(answer) if select_all else answer)}"
        # Only where the options are classes can a metric ask which one was chosen.
        if select_all or all(set(item.prompt["options"]) == set(first_options) for item in items):
            scorer = ChoiceScorer(protocol)
            return [Baseline(name, [scorer.score(item, answer) for item in items])]
        return [Baseline(name, [_CORRECT if answer in letters else _WRONG for letters in gold])]

    def chance(self, protocol: Protocol, item: Item) -> float:
        """Return the chance of guessing right. A select-all guess is any non-empty set of the options."""
        options: list[str] = item.prompt["options"]
        if is_select_all(protocol):
            return float(1 / (2 ** len(set(options)) - 1))
        if isinstance(item.gold, str):
            return options.count(item.gold) / len(options)
        return sum(map(options.count, set(accepted_options(item.gold)))) / len(options)


def _gold_texts(item: Item) -> Sequence[str]:
    return accepted_options(item.gold)


def _gold_letters(item: Item) -> Sequence[str]:
    accepted = accepted_options(item.gold)
    letters = ""
    for index, text in enumerate(item.prompt["options"]):
        if text in accepted:
            letters += ascii_uppercase[index : index + 1]
    return letters
