"""Arranges a multiple-choice item for a comparison: its options once, each with the systems that chose it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.submissions.answer_blocks import RunBlocks
from paribus.kinds.blocks import Block, OptionRow, OptionRows


class ComparedOption(NamedTuple):
    row: OptionRow
    choosers: Sequence[str]
    """The names of the systems that chose it. For a system with several runs, this says in how many."""


@dataclass(frozen=True)
class ComparedOptions:
    options: Sequence[ComparedOption]
    folded: Sequence[OptionRow]
    """The options of a long list that are neither gold nor chosen."""
    notes: Sequence[Block]


def compare_options(
    gold: Sequence[Block], runs_by_system: Sequence[tuple[str, Sequence[RunBlocks]]]
) -> ComparedOptions | None:
    """Mark the systems' choices on gold's options. Return None if gold is not shown as options."""
    if not (gold and isinstance(gold[0], OptionRows)):
        return None
    shown = [ComparedOption(row, _choosers(row, runs_by_system)) for row in gold[0].rows]
    folded = []
    for row in gold[0].folded:
        if choosers := _choosers(row, runs_by_system):
            shown.append(ComparedOption(row, choosers))
        else:
            folded.append(row)
    return ComparedOptions(shown, folded, notes=gold[1:])


def option_rows(run: RunBlocks) -> list[OptionRow]:
    """Return the options that a run's answer is shown as. An answer that could not be read has none."""
    return [row for block in run.answer if isinstance(block, OptionRows) for row in block.rows]


def _choosers(option: OptionRow, runs_by_system: Sequence[tuple[str, Sequence[RunBlocks]]]) -> list[str]:
    choosers = []
    for name, runs in runs_by_system:
        count = sum(_chooses(run, option) for run in runs)
        if count:
            choosers.append(name if len(runs) == 1 else f"{name}, in {count} of {len(runs)} runs")
    return choosers


def _chooses(run: RunBlocks, option: OptionRow) -> bool:
    return any(row.is_chosen and row.text == option.text for row in option_rows(run))
