"""The two charts that break a board's scores down: by slice, and by verdict."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from apps.boards import formatting
from apps.boards.charts.base import (
    MAX_SLICES,
    MAX_SYSTEMS,
    Chart,
    Plot,
    TableLine,
    axis,
    bars,
    colour,
    escape_label,
    fill,
    labelled_rows,
)
from apps.boards.links import row_url
from apps.boards.queries.selection import FEW_ITEMS, Slice
from apps.boards.rules.ranking import Row
from paribus.metrics.base import Metric
from paribus.scoring.results import Verdict

# The stylesheet's colour and the hatching of each verdict. Bad answers share one colour, and items that left
# no answer to judge share another. Failing gold, which is no system's fault, has a third.
_FILLS = {
    Verdict.CORRECT: ("series-1", ""),
    Verdict.SCORED: ("series-1", "+"),
    Verdict.WRONG: ("series-2", "/"),
    Verdict.ERROR: ("series-2", ""),
    Verdict.MISSING: ("edge", "."),
    Verdict.FORMAT_ERROR: ("edge", "x"),
    Verdict.TIMEOUT: ("edge", "|"),
    Verdict.TOO_LARGE: ("edge", "-"),
    Verdict.GOLD_ERROR: ("text", ""),
}


def slice_chart(
    ranked: Sequence[Row], slices: Sequence[Slice], metric: Metric, as_of: datetime | None
) -> Chart | None:
    """Return a heatmap of the first ranked rows' scores on each slice, or None if there is none to show."""
    rows = ranked[:MAX_SYSTEMS]
    if not (rows and slices):
        return None
    scores = [[item_slice.score_of(row) for item_slice in slices] for row in rows]
    slice_labels = _slice_labels(slices)
    name_counts = Counter(row.entry.system for row in rows)
    row_labels = [_axis_label(row, has_namesake=name_counts[row.entry.system] > 1) for row in rows]
    layout = {
        "height": 34 * len(rows) + 110,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": _category_axis(slice_labels[:MAX_SLICES]) | {"side": "top"},
        "yaxis": _category_axis(row_labels) | {"autorange": "reversed"},
    }
    caption = (
        "A slice is the items that share a tag, and their number is in brackets. "
        f"These are the scores, in {metric.heading}, of the first {len(rows)} ranked rows. "
        f"Under {FEW_ITEMS} items, a slice is too small to rank by."
    )
    if len(slices) > MAX_SLICES:
        caption += f" The chart has the first {MAX_SLICES} slices, and the table all."
    lines = [
        TableLine(
            row.flagged_name,
            [formatting.score(score, metric.scale) for score in row_scores],
            row_url(row, as_of),
        )
        for row, row_scores in zip(rows, scores, strict=True)
    ]
    heatmap = _heatmap([row_scores[:MAX_SLICES] for row_scores in scores], metric)
    return Chart(
        name="System by slice",
        caption=caption,
        figure={"data": [heatmap], "layout": layout},
        headings=["System", *slice_labels],
        lines=lines,
        wide=True,
    )


def _slice_labels(slices: Sequence[Slice]) -> list[str]:
    """Label each slice with its size, as in "hard (40)", or "level:hard (40)" if two tags have "hard"."""
    value_counts = Counter(item_slice.value for item_slice in slices)
    labels = []
    for item_slice in slices:
        name = item_slice.name if value_counts[item_slice.value] > 1 else item_slice.value
        warning = ", few" if item_slice.few and item_slice.n > 0 else ""
        labels.append(f"{name} ({item_slice.n}{warning})")
    return labels


def _heatmap(scores: Sequence[Sequence[float | None]], metric: Metric) -> Plot:
    """Return a heatmap in which a better score is darker."""
    as_text = "{:.0f}".format if metric.scale.is_bounded else metric.scale.format
    bounds = {"zmin": metric.scale.minimum, "zmax": metric.scale.maximum} if metric.scale.is_bounded else {}
    return {
        "type": "heatmap",
        "z": scores,
        "text": [["n/a" if score is None else as_text(score) for score in line] for line in scores],
        "texttemplate": "%{text}",
        "textfont": {"color": colour("text")},
        "colorscale": [[0, colour("surface")], [1, colour("heat")]],
        "reversescale": metric.lower_is_better,
        **bounds,
        "showscale": False,
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }


def verdict_chart(ranked: Sequence[Row], n: int, as_of: datetime | None) -> Chart | None:
    """Return stacked bars of the first rows' verdicts on the `n` items, or None if all are `scored`."""
    rows = ranked[:MAX_SYSTEMS]
    # Every ranked row has a score. The condition is for the type checker.
    counts = [Counter(row.entry.scored.verdicts) for row in rows if row.entry.scored]
    present = [verdict for verdict in _FILLS if any(row_counts[verdict] for row_counts in counts)]
    if not rows or present == [Verdict.SCORED]:
        return None
    traces = [
        bars(
            [row_counts[verdict] for row_counts in counts],
            name=verdict.in_words,
            marker=fill(*_FILLS[verdict]),
            hoverinfo="x+name",
        )
        for verdict in present
    ]
    labels = [escape_label(row.flagged_name) for row in rows]
    layout = labelled_rows(labels, axis("Items", range=[0, n]), legend=True, barmode="stack")
    caption = (
        "What became of each system's answers. Orange is a bad answer, and grey means that there was no "
        "answer to judge."
    )
    lines = [
        TableLine(row.flagged_name, [row_counts[verdict] for verdict in present], row_url(row, as_of))
        for row, row_counts in zip(rows, counts, strict=True)
    ]
    return Chart(
        name="Verdict mix",
        caption=caption,
        figure={"data": traces, "layout": layout},
        headings=["System", *(verdict.in_words.capitalize() for verdict in present)],
        lines=lines,
    )


def _axis_label(row: Row, *, has_namesake: bool) -> str:
    """Return a row's label for an axis, which cuts long labels short, so the warning comes first."""
    name = row.entry.name if has_namesake else row.entry.system
    return f"[flagged] {name}" if row.flags else name


def _category_axis(names: Sequence[str]) -> dict[str, object]:
    """Return an axis with numbered ticks, since plotly would merge equal names and read some as dates."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [escape_label(name, 40) for name in names]}
    return ticks | {"automargin": True, "showgrid": False, "zeroline": False}
