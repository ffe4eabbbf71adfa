"""A file that answers each item several times: in epochs, or in runs with a column that names them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from paribus.errors import Refusal
from paribus.layouts.rows import RUN, Rows, as_label, folded
from paribus.predictions.alignment import Alignment
from paribus.runs import as_runs

MOST_RUNS = 100
_NAMES = {
    f"{name}{end}" for name in ("run", "epoch", "seed", "repeat", "trial") for end in ("", "id", "number")
}


def run_column(rows: Rows, fields: Collection[str]) -> str | None:
    """One whose values each cover several rows. A seed for each item is no run."""
    for column in rows[0]:
        if column == RUN or (
            folded(column) in _NAMES - {*fields}
            and 1 < len({str(row.get(column)) for row in rows}) <= len(rows) / 2
        ):
            return column
    return None


def split(rows: Rows, column: str) -> dict[str, Rows]:
    runs = defaultdict(list)
    for row in rows:
        runs[as_label(row.get(column)) or ""].append(
            {name: cell for name, cell in row.items() if name != column}
        )
    if len(runs) > MOST_RUNS:
        raise Refusal(f"the file passes the limit of {MOST_RUNS} runs.")
    return dict(sorted(runs.items(), key=lambda run: (len(run[0]), run[0])))


def merged(runs: Sequence[Alignment]) -> Alignment | None:
    """None if no two answer the same item, so that they are parts of one run."""
    positions = sorted({position for each in runs for position in each.answers})
    if len(positions) == sum(len(each.answers) for each in runs):
        return None
    if len({each.way for each in runs}) > 1:
        raise Refusal("the runs in the file line up in different ways. Say which with --pair-by.")
    warnings = [
        warning if all(warning in each.warnings for each in runs) else f"Run {number}: {warning}"
        for number, run in enumerate(runs, start=1)
        for warning in run.warnings
    ]
    return replace(
        runs[0],
        answers={position: as_runs([each.answers.get(position) for each in runs]) for position in positions},
        warnings=list(dict.fromkeys(warnings)),
        uncertain=any(each.uncertain for each in runs),
        runs=len(runs),
    )
