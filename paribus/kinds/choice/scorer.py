"""Scores a stored multiple-choice answer against its item's gold.

`reader.py` has already resolved whatever depends on the rest of the predictions file.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.hashing import short_digest
from paribus.benchmark.protocol import Protocol
from paribus.errors import counted, quoted, quoted_list
from paribus.kinds.choice.gold import accepted_options, trap_option
from paribus.kinds.choice.likelihoods import likeliest, read_likelihoods
from paribus.kinds.choice.options import Options
from paribus.scoring.results import NO_ANSWER, Result, Verdict
from paribus.scoring.scorer import Scorer
from paribus.values import NO_ENTRIES, as_structure, is_blank, to_text

# The reader stores an answer that names no option, or too many, in an object under one of these keys.
# Stored answers contain them, so they must not change.
UNREADABLE = "(names no option)"
SEVERAL = "(names several options)"


def is_select_all(protocol: Protocol) -> bool:
    """Return whether an answer must name all the right options, and not just one of them."""
    return bool(protocol.options.get("multiple"))


class ChoiceScorer(Scorer):
    """Scores an answer that names one option or several, or gives each option a log-probability."""

    def __init__(self, protocol: Protocol) -> None:
        self._normalises_by_length = protocol.primary_metric == "accuracy_norm"
        self._select_all = is_select_all(protocol)
        # A repeat among options that all items share is reported once, as the items are read.
        self._shares_options = bool(protocol.options["options"])

    def gold_warnings(self, item: Item) -> list[GoldWarning]:
        options = item.prompt["options"]
        if len(options) == 1:
            return [GoldWarning("one_option", f"Its only option is {quoted(options[0])}.")]
        if self._shares_options:
            return []
        repeated = [text for text, count in Counter(options).items() if count > 1]
        return (
            [GoldWarning("options", f"{quoted_list(repeated)} is there more than once.")] if repeated else []
        )

    def score(self, item: Item, answer: Any) -> Result:
        if is_blank(answer):
            return NO_ANSWER
        if isinstance(answer, dict):
            if UNREADABLE in answer:
                written = quoted(to_text(answer[UNREADABLE]))
                return _format_error(f"As the file was read, {written} names no option.")
            if SEVERAL in answer and not self._select_all:
                return _format_error("The answer names several options, and only one may be chosen.")
            answer = answer.get(SEVERAL, answer)
        options = Options.of(item)
        if self._select_all:
            return _score_selection(item, answer, options)
        if chosen := options.find(answer):
            return _result_for(item, [chosen], chosen in accepted_options(item.gold))
        if isinstance(structure := as_structure(answer), list | dict):
            return self._score_likelihoods(item, structure, options)
        return _no_option_error(answer)

    def _score_likelihoods(self, item: Item, answer: Any, options: Options) -> Result:
        """Score the likeliest option, both with and without normalising by length.

        The ranking metric decides which of the two gives the verdict.
        """
        likelihoods = read_likelihoods(answer, options)
        if likelihoods is None:
            option_count = counted(len(options.texts), "option")
            return _format_error(f"Log-probabilities must be one number for each of the {option_count}.")
        plain = likeliest(likelihoods, by_length=False)
        normalised = likeliest(likelihoods, by_length=True)
        accepted = accepted_options(item.gold)
        measures = {"accuracy": float(plain in accepted), "accuracy_norm": float(normalised in accepted)}
        chosen = normalised if self._normalises_by_length else plain
        if chosen is None:
            return Result(
                Verdict.WRONG,
                score=0,
                detail="The likeliest continuation is none of the options.",
                measures=measures,
            )
        return _result_for(item, [chosen], chosen in accepted, measures)


def _score_selection(item: Item, answer: Any, options: Options) -> Result:
    """Score a select-all answer, which is correct only if it names every option of gold and no other."""
    chosen = set()
    for member in answer if isinstance(answer, list) else [answer]:
        option = options.find(member)
        if option is None:
            return _no_option_error(member)
        chosen.add(option)
    return _result_for(item, sorted(chosen), chosen == set(accepted_options(item.gold)))


def choice_digest(chosen: Sequence[str]) -> str:
    """Return the `answer_digest` of choosing these options, which are in sorted order."""
    return short_digest(chosen[0] if len(chosen) == 1 else chosen)


def _result_for(
    item: Item, chosen: Sequence[str], is_correct: bool, measures: Mapping[str, float] = NO_ENTRIES
) -> Result:
    """Build the result of choosing these options. A wrong result says what was chosen, and notes the trap."""
    digest = choice_digest(chosen)
    if is_correct:
        return Result(Verdict.CORRECT, score=1.0, measures=measures, answer_digest=digest)
    detail = "Chose " + (", ".join([quoted(option, 120) for option in chosen]) or "nothing")
    if trap_option(item.gold) in chosen:
        detail += ", the trap" if len(chosen) == 1 else ", which includes the trap"
        measures = {**measures, "trap_rate": 1.0}
    return Result(
        Verdict.WRONG, score=0, detail=f"{detail}.", measures=measures, signature=digest, answer_digest=digest
    )


def _no_option_error(answer: Any) -> Result:
    return _format_error(f"{quoted(to_text(answer))} is no option's text, letter or index.")


def _format_error(detail: str) -> Result:
    return Result(Verdict.FORMAT_ERROR, detail=detail)
