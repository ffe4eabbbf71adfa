"""Compares Paribus's verdicts with those that a predictions file records for itself, as a harness's log does.

The file's verdicts never count towards a score, but a difference may show that the file was misread.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.errors import counted, quoted_list
from paribus.formats.records import CORRECT
from paribus.predictions.runs import Run
from paribus.scoring.results import Result, Verdict

_MAX_DIFFERING_SHARE = 0.02

# For one item: the file's verdict in each run, under `CORRECT` or a metric's name.
OwnVerdicts = Mapping[str, Sequence[bool | None]]


class LogDifference(Struct, frozen=True):
    """The number correct by the file's verdicts and by ours, and the items on which they differ."""

    file_total: float
    our_total: float
    differing_ids: Sequence[str]

    @property
    def totals(self) -> str:
        """A warning that gives only the totals, which is all that may be shown where gold is hidden."""
        return (
            f"By the file's own verdicts {self.file_total:,g} correct, and by ours {self.our_total:,g}. "
            "The file may have been misread, or scored by another rule."
        )

    @property
    def warning(self) -> str:
        """The full warning, which also names some of the items."""
        differing = counted(len(self.differing_ids), "item")
        return (
            f"The result differs from its log on {differing}: {quoted_list(self.differing_ids)}. "
            f"{self.totals}"
        )


def collect_verdicts(runs: Sequence[Run]) -> dict[int, OwnVerdicts]:
    """Return the file's own verdicts by position, for the items that have any."""
    by_position: dict[int, dict[str, list[bool | None]]] = {}
    for run_index, run in enumerate(runs):
        for position, record in run.items():
            for name, verdict in record.own_verdicts.items():
                by_name = by_position.setdefault(position, {})
                by_run = by_name.setdefault(name, [None] * len(runs))
                by_run[run_index] = verdict
    return dict(by_position)


def compare_with_log(
    items: Sequence[Item],
    own_verdicts: Mapping[int, OwnVerdicts],
    results: Mapping[int, Result],
    protocol: Protocol,
    changed: Collection[int] = (),
    *,
    by_totals: bool = False,
) -> LogDifference | None:
    """Return how the file's verdicts differ from ours, or None if they agree closely enough.

    `changed` has the positions of the items that are different in the revision that the file was made for.
    Those are not compared.

    Set `by_totals` where gold is hidden. Otherwise a file with a single verdict could be used to learn
    whether one answer is right.
    """
    if not own_verdicts:
        return None
    file_total = 0.0
    our_total = 0.0
    compared_count = 0
    differing_count = 0
    differing_ids = []
    for item in items:
        result = results[item.position]
        our_verdicts = [run.verdict is Verdict.CORRECT for run in result.runs or [result]]
        our_total += sum(our_verdicts) / len(our_verdicts)
        by_name = own_verdicts.get(item.position, {})
        file_verdicts = by_name.get(protocol.primary_metric) or by_name.get(CORRECT) or ()
        file_total += sum(filter(None, file_verdicts)) / max(1, len(file_verdicts))
        if item.position in changed:
            continue
        agreements = [
            our_verdict == file_verdict
            for our_verdict, file_verdict in zip(our_verdicts, file_verdicts, strict=False)
            if file_verdict is not None
        ]
        compared_count += len(agreements)
        differing_count += agreements.count(False)
        if not all(agreements):
            differing_ids.append(item.id)
    if by_totals:
        differs = not changed and abs(our_total - file_total) > _MAX_DIFFERING_SHARE * len(items)
    else:
        differs = differing_count > _MAX_DIFFERING_SHARE * compared_count
    if not (compared_count and differs):
        return None
    return LogDifference(round(file_total, 2), round(our_total, 2), differing_ids)
