"""Lays out a classifier's stored confusion matrix for its evaluation's page."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

# With more classes than this, a matrix cannot be read, and the commonest confusions are listed instead.
_MAX_CLASSES = 25
_MAX_CONFUSIONS = 20
_SHADES = 4


class ConfusionCell(NamedTuple):
    gold: str
    answer: str
    items: float
    shade: int
    """From 0 to `_SHADES`, by its share of the items that have its gold."""


@dataclass(frozen=True)
class Confusion:
    answers: list[str]
    """The headings of the columns: each class, and then any answer that is no class."""
    rows: list[tuple[str, list[ConfusionCell]]]
    """A row for each class of gold. There are none if there are too many classes."""
    commonest: list[ConfusionCell]
    """The largest cells off the diagonal."""


def confusion_of(counts: Mapping[str, Mapping[str, float]]) -> Confusion:
    """`counts` gives the number of items by gold and then by answer, without its zeros."""
    answers = list(dict.fromkeys([*counts, *(answer for row in counts.values() for answer in row)]))
    mistakes = [
        _cell(counts, gold, answer) for gold, row in counts.items() for answer in row if answer != gold
    ]
    rows = []
    if len(counts) <= _MAX_CLASSES:
        rows = [(gold, [_cell(counts, gold, answer) for answer in answers]) for gold in counts]
    commonest = sorted(mistakes, key=lambda cell: -cell.items)[:_MAX_CONFUSIONS]
    return Confusion(answers, rows, commonest)


def _cell(counts: Mapping[str, Mapping[str, float]], gold: str, answer: str) -> ConfusionCell:
    items = counts[gold].get(answer, 0)
    shade = math.ceil(_SHADES * items / sum(counts[gold].values())) if items else 0
    return ConfusionCell(gold, answer, items, min(shade, _SHADES))
