"""The chart of a suite, which shows where each system's mean comes from."""

from collections.abc import Sequence
from itertools import cycle

from apps.boards import formatting
from apps.boards.charts.base import MAX_SYSTEMS, Chart, Plot, axis, colour, escape_label, labelled_rows
from apps.suites.board import PartBoard, SuiteBoard
from apps.suites.rules import SuiteRow

# A shape goes with each colour, so that colour is never the only difference.
_SYMBOLS = ("circle", "square", "triangle-up", "x", "triangle-down", "cross", "star")
_COLOURS = ("series-1", "series-2", "muted")
_LEGEND_LINE_HEIGHT = 22


def parts_chart(board: SuiteBoard) -> Chart | None:
    """Return each leading system's mean among its scores on the parts. The page's table holds the numbers."""
    rows = board.ranked[:MAX_SYSTEMS]
    if not rows:
        return None
    traces = [_mean_trace(board, rows)]
    styles = zip(board.parts, cycle(_SYMBOLS), cycle(_COLOURS))
    for position, (part, symbol, colour_name) in enumerate(styles):
        marker = {"symbol": symbol, "color": colour(colour_name), "size": 9}
        traces.append(_part_trace(part, [row.parts[position].score for row in rows], marker))

    title = board.metric.heading if board.has_one_metric else "Score"
    if board.metric.lower_is_better:
        title += ", lower is better"
    labels = [
        f"<b>{formatting.score(row.score, board.scale)}</b> {escape_label(row.flagged_name)}" for row in rows
    ]
    layout = labelled_rows(labels, axis(title), legend=True)
    layout["height"] += _LEGEND_LINE_HEIGHT * (len(traces) // 3)
    caption = (
        f"The best systems, at most {MAX_SYSTEMS}. The upright stroke is the mean, with its 95% interval, "
        "and each shape is the score on one benchmark."
    )
    return Chart("Scores by benchmark", caption, {"data": traces, "layout": layout})


def _mean_trace(board: SuiteBoard, rows: Sequence[SuiteRow]) -> Plot:
    scores = [row.score or 0.0 for row in rows]
    intervals = [row.interval or (score, score) for row, score in zip(rows, scores, strict=True)]
    marker = {"symbol": "line-ns", "size": 14, "line": {"color": colour("text"), "width": 3}}
    texts = [f"{board.heading}: {board.scale.format(score)}" for score in scores]
    return _points(board.heading, scores, marker, texts) | {
        "error_x": {
            "array": [max(0, high - score) for score, (_, high) in zip(scores, intervals, strict=True)],
            "arrayminus": [max(0, score - low) for score, (low, _) in zip(scores, intervals, strict=True)],
            "color": colour("text"),
            "thickness": 1,
            "width": 0,
        }
    }


def _part_trace(part: PartBoard, scores: Sequence[float | None], marker: Plot) -> Plot:
    texts = [f"{part.benchmark.title}: {formatting.score(score, part.metric.scale)}" for score in scores]
    return _points(part.benchmark.title, scores, marker, texts)


def _points(name: str, scores: Sequence[float | None], marker: Plot, texts: Sequence[str]) -> Plot:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": escape_label(name, 44),
        "x": scores,
        "y": list(range(len(scores))),
        "marker": marker,
        "hoverinfo": "text",
        "hovertext": [escape_label(text) for text in texts],
    }
