"""The baseline of a multiple-choice benchmark that always gives the commonest right answer."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from string import ascii_uppercase

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import quoted
from paribus.kinds.base import Baseline
from paribus.kinds.choice.gold import accepted_options
from paribus.kinds.choice.options import Options
from paribus.kinds.choice.scorer import ChoiceScorer, is_select_all
from paribus.scoring.results import Result, Verdict

_CORRECT = Result(Verdict.CORRECT, score=1.0)
_WRONG = Result(Verdict.WRONG)


def commonest_answer_baselines(protocol: Protocol, items: Sequence[Item]) -> list[Baseline]:
    """Return the baseline, if there is one.

    Its answer is an option's text if all items have the same options in one order, and otherwise a letter.
    """
    first_options = items[0].prompt["options"]
    is_by_text = all(item.prompt["options"] == first_options for item in items)
    gold = [accepted_options(item.gold) if is_by_text else _gold_letters(item) for item in items]
    select_all = is_select_all(protocol)
    answer = _commonest(gold, select_all=select_all)
    if answer is None:
        return []
    name = f"Always {quoted(', '.join(answer))}"

    # Only where the options are classes can a metric ask for more than the verdict.
    are_classes = is_by_text or all(set(item.prompt["options"]) == set(first_options) for item in items)
    if not (are_classes or select_all):
        return [Baseline(name, [_CORRECT if answer[0] in letters else _WRONG for letters in gold])]
    scorer = ChoiceScorer(protocol)
    results = []
    for item in items:
        texts = (
            answer if is_by_text else [Options(item.prompt["options"]).by_letter(letter) for letter in answer]
        )
        results.append(scorer.score(item, texts if select_all else texts[0]))
    return [Baseline(name, results)]


def _commonest(gold: Sequence[Sequence[str]], *, select_all: bool) -> list[str] | None:
    """Return the commonest whole selection, or else a list of the one commonest option."""
    if select_all:
        [(selection, _)] = Counter(map(tuple, gold)).most_common(1)
        return list(selection)
    return [option for option, _ in Counter(chain.from_iterable(gold)).most_common(1)] or None


def _gold_letters(item: Item) -> str:
    """Return the letter of each accepted option. Options after the twenty-sixth have none."""
    accepted = accepted_options(item.gold)
    letters = ""
    for index, text in enumerate(item.prompt["options"]):
        if text in accepted:
            letters += ascii_uppercase[index : index + 1]
    return letters
