"""Shows an item's options with gold, a system's choice, and the probabilities that its file gave."""

import math
from collections.abc import Sequence
from itertools import chain, count
from string import ascii_uppercase
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.errors import counted
from paribus.kinds.blocks import Block, Note, OptionRow, OptionRows
from paribus.kinds.choice.gold import accepted_options, trap_option
from paribus.kinds.choice.likelihoods import Likelihood, likeliest, read_likelihoods
from paribus.kinds.choice.options import Options
from paribus.kinds.choice.scorer import SEVERAL, UNREADABLE, choice_digest, is_select_all
from paribus.kinds.display import Display
from paribus.scoring.results import Result, Verdict
from paribus.values import as_structure

# Of a longer list, such as a classifier's classes, only the options that matter are shown at first.
_MAX_OPTIONS = 10
_LIKELIEST_SHOWN = 5


class ChoiceDisplay(Display):
    gold_meaning = "the option, or the options, that the benchmark counts as right"
    wrong_answers_often_agree = True

    def prompt(self, item: Item, *, beside_gold: bool) -> dict[str, Block]:
        parts = super().prompt(item, beside_gold=beside_gold)
        del parts["Options"]
        if not beside_gold:
            rows = _plain_rows(item)
            parts["Options"] = OptionRows(rows[:_MAX_OPTIONS], folded=rows[_MAX_OPTIONS:])
        return parts

    def gold(self, item: Item) -> list[Block]:
        # The item may be of an earlier revision, whose kind was another.
        if "options" not in item.prompt:
            return super().gold(item)
        rows = _rows_with_gold(item)
        shown = _rows_that_matter(rows)
        blocks: list[Block] = [OptionRows(shown, folded=[row for row in rows if row not in shown])]
        if is_select_all(self.protocol):
            blocks.append(Note("An answer must choose every gold option, and no other."))
        elif len(accepted_options(item.gold)) > 1:
            blocks.append(Note("Any one of the gold options is accepted."))
        if trap_option(item.gold) is not None:
            blocks.append(Note("The trap is a wrong option that is meant to tempt."))
        return blocks

    def answer(self, item: Item, answer: Any, result: Result) -> list[Block]:
        if isinstance(answer, dict) and UNREADABLE in answer:
            return self.value(answer[UNREADABLE])
        options = Options.of(item)
        likelihoods = None
        if not (is_select_all(self.protocol) or options.find(answer)):
            likelihoods = read_likelihoods(as_structure(answer), options)
        chosen = self._chosen_options(options, answer, likelihoods, result)
        if chosen is None:
            return self.value(answer)

        rows = [row._replace(is_chosen=row.text in chosen) for row in _rows_with_gold(item)]
        if likelihoods:
            return self._with_likelihoods(rows, likelihoods)
        shown = _rows_that_matter(rows)
        notes = [] if chosen else [Note("It chose no option.")]
        return [OptionRows(shown), *notes, *_note_on_omitted(len(rows) - len(shown))]

    def findings(self, result: Result) -> list[Block]:
        # The table already shows the choice of an answer that could be read.
        return [] if result.answer_digest else super().findings(result)

    @property
    def _by_length(self) -> bool:
        return self.protocol.primary_metric == "accuracy_norm"

    def _chosen_options(
        self, options: Options, answer: Any, likelihoods: Sequence[Likelihood] | None, result: Result
    ) -> list[str] | None:
        """Return the options that the answer was scored as choosing, or None if they cannot be told.

        The result has the last word: under another `extract` rule, an answer is its output's own text,
        in which a number or a letter need not mean what it does in a stored answer.
        """
        if isinstance(answer, dict) and SEVERAL in answer:
            members = answer[SEVERAL]
        elif result.verdict is Verdict.FORMAT_ERROR:
            return None
        elif likelihoods:
            option = likeliest(likelihoods, by_length=self._by_length)
            members = [] if option is None else [option]
        else:
            members = answer
        found = {options.find(member) for member in (members if isinstance(members, list) else [members])}
        chosen = sorted(option for option in found if option is not None)
        if not result.answer_digest:
            return None if None in found else chosen
        candidates = chain([chosen], ([text] for text in options.texts))
        return next((texts for texts in candidates if choice_digest(texts) == result.answer_digest), None)

    def _with_likelihoods(self, rows: list[OptionRow], likelihoods: Sequence[Likelihood]) -> list[Block]:
        """Add the file's numbers to the options. Only log-probabilities are turned into percentages."""
        numbers = [entry.log_probability for entry in likelihoods]
        highest = max(numbers)
        weights = [math.exp(number - highest) for number in numbers]
        total = math.fsum(weights)
        if highest > 0:
            heading = "in the file"
            probabilities = [""] * len(numbers)
            sentences = ["These numbers are not probabilities or their logarithms."]
        elif math.isclose(total * math.exp(highest), 1, abs_tol=0.02):
            heading = ""
            probabilities = [_percentage(math.exp(number)) for number in numbers]
            sentences = []
        else:
            heading = "log-probability"
            probabilities = [_percentage(weight / total) for weight in weights]
            sentences = ["The probabilities are scaled to add up to 100% over these options."]
        if self._by_length:
            sentences.append("The choice goes by log-probability for each character of an option.")

        likeliest_indexes = []
        row_indexes = _row_of_each(likelihoods, rows)
        for index, number, probability in zip(row_indexes, numbers, probabilities, strict=True):
            text = f"{number:.2f}".replace("-", "−").replace("inf", "∞") if heading else ""
            rows[index] = rows[index]._replace(probability=probability, number=text)
            likeliest_indexes.append((-number, index))
        likeliest_rows = [rows[index] for _, index in sorted(likeliest_indexes)[:_LIKELIEST_SHOWN]]
        shown = _rows_that_matter(rows, likeliest_rows)
        notes = [Note(" ".join(sentences))] if sentences else []
        return [OptionRows(shown, number_name=heading), *notes, *_note_on_omitted(len(rows) - len(shown))]


def _plain_rows(item: Item) -> list[OptionRow]:
    options = Options.of(item)
    labels = options.labels or chain(ascii_uppercase, map(str, count(26)))
    return [OptionRow(label, text) for label, text in zip(labels, options.texts, strict=False)]


def _rows_with_gold(item: Item) -> list[OptionRow]:
    accepted = accepted_options(item.gold)
    trap = trap_option(item.gold)
    return [row._replace(is_gold=row.text in accepted, is_trap=row.text == trap) for row in _plain_rows(item)]


def _rows_that_matter(rows: list[OptionRow], also: Sequence[OptionRow] = ()) -> list[OptionRow]:
    if len(rows) <= _MAX_OPTIONS:
        return rows
    return [row for row in rows if row.is_gold or row.is_trap or row.is_chosen or row in also]


def _row_of_each(likelihoods: Sequence[Likelihood], rows: list[OptionRow]) -> list[int]:
    """Return the index of each likelihood's row. A row is added for one that names no option of its own."""
    free_indexes: dict[str | None, list[int]] = {}
    for index, row in enumerate(rows):
        free_indexes.setdefault(row.text, []).append(index)
    indexes = []
    for entry in likelihoods:
        if free_indexes.get(entry.option):
            indexes.append(free_indexes[entry.option].pop(0))
        else:
            indexes.append(len(rows))
            rows.append(OptionRow("", entry.option or "(none of the options)"))
    return indexes


def _note_on_omitted(omitted_count: int) -> list[Block]:
    return [Note(f"This leaves out {counted(omitted_count, 'other option')}.")] if omitted_count else []


def _percentage(probability: float) -> str:
    """Format a probability so that rounding never makes it look impossible or certain."""
    if 0 < probability < 0.0005:
        return "<0.1%"
    if 0.9995 <= probability < 1:
        return ">99.9%"
    return f"{probability:.1%}"
