"""The charts of score against declared cost, time or size, with their frontiers marked."""

import math
from collections.abc import Sequence

from apps.boards.charts.base import LEGEND, Chart, Plot, TableLine, axis, colour, escape_label, score_title
from apps.boards.declared_amounts import DeclaredAmount
from apps.boards.links import row_url
from apps.boards.queries.board import Board
from apps.boards.rules.frontier import frontier
from apps.boards.rules.ranking import Row

# Amounts that differ by more than this factor are drawn on a logarithmic axis.
_MAX_LINEAR_RATIO = 30
_MAX_NAMED_POINTS = 6


def spending_chart(board: Board, amount: DeclaredAmount) -> Chart | None:
    """Plot the page's ranked rows and the whole board's frontier, or return None with under two points."""
    best = frontier(board.full_ranking.ranked, amount.of)
    best_ids = {row.entry.submission for row in best}
    others = [
        row for row in board.ranked if amount.of(row) is not None and row.entry.submission not in best_ids
    ]
    rows = [*best, *others]
    if len(rows) < 2:
        return None
    amounts = [amount.of(row) or 0 for row in rows]
    is_logarithmic = min(amounts) > 0 and max(amounts) > _MAX_LINEAR_RATIO * min(amounts)
    title = f"Declared {amount.description}"
    x_axis = _logarithmic_axis(title, amounts) if is_logarithmic else axis(title, rangemode="tozero")
    layout = {
        "height": 340,
        "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
        "legend": LEGEND,
        "showlegend": True,
        "xaxis": x_axis,
        # Points, unlike bars, need no axis from zero.
        "yaxis": axis(score_title(board.snapshot.board_context.ranking_metric)),
    }
    other_points = _points(others, amount, "Others", {"color": colour("edge"), "symbol": "circle-open"})
    traces = [_frontier_trace(best, amount), *([other_points] if others else [])]
    lines = [
        TableLine(
            row.flagged_name,
            [amount.text_of(row), row.score_text, "yes" if row.entry.submission in best_ids else "no"],
            row_url(row, board.snapshot.at),
        )
        for row in sorted(rows, key=lambda row: amount.of(row) or 0)
    ]
    return Chart(
        name=f"Score against {amount.heading.lower()}",
        caption=_caption(board, amount, is_logarithmic=is_logarithmic),
        figure={"data": traces, "layout": layout},
        headings=["System", f"Declared {amount.heading.lower()}", "Score", "On the frontier"],
        lines=lines,
    )


def _logarithmic_axis(title: str, amounts: Sequence[float]) -> Plot:
    """Return an axis whose ticks are written out, since plotly labels both 0.2 and 20 as "2"."""
    exponents = range(math.floor(math.log10(min(amounts))), math.floor(math.log10(max(amounts))) + 1)
    steps = (1, 3) if len(exponents) <= 4 else (1,)
    ticks = [step * 10.0**exponent for exponent in exponents[:: 1 + len(exponents) // 8] for step in steps]
    ticks = [tick for tick in ticks if 0 < tick < math.inf]
    return axis(title, type="log", tickvals=ticks, ticktext=[f"{tick:,.10g}" for tick in ticks])


def _caption(board: Board, amount: DeclaredAmount, *, is_logarithmic: bool) -> str:
    noun = amount.heading.lower()
    caption = (
        f"A system is on the frontier if no other scores as well with a lower {noun}, "
        "or better with the same. "
        f"{amount.heading} is as its submitter declared it, and is not checked."
    )
    if undeclared := sum(amount.of(row) is None for row in board.full_ranking.ranked):
        caption += f" Ranked systems that declare none, and are left out: {undeclared:,}."
    return f"{caption} The axis is logarithmic." if is_logarithmic else caption


def _frontier_trace(rows: Sequence[Row], amount: DeclaredAmount) -> Plot:
    trace = _points(rows, amount, "Frontier", {"color": colour("accent"), "symbol": "diamond"})
    trace |= {"mode": "lines+markers", "line": {"shape": "hv", "width": 1.5, "color": colour("accent")}}
    if len(rows) > _MAX_NAMED_POINTS:
        return trace
    # Names go on the side of the line where no point can lie. The first has no room on its left.
    side, other_side = (
        ("bottom", "top") if rows[0].board_context.ranking_metric.lower_is_better else ("top", "bottom")
    )
    return trace | {
        "mode": "lines+markers+text",
        "text": [escape_label(row.entry.system, 24) for row in rows],
        "textposition": [f"{other_side} right", *[f"{side} left"] * (len(rows) - 1)],
        "textfont": {"size": 11},
        "cliponaxis": False,
    }


def _points(rows: Sequence[Row], amount: DeclaredAmount, name: str, marker: Plot) -> Plot:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": [amount.of(row) for row in rows],
        "y": [row.score for row in rows],
        "marker": marker | {"size": 10},
        "hoverinfo": "text",
        "hovertext": [
            f"{escape_label(row.flagged_name)}<br>{row.score_text}, {amount.text_of(row)}" for row in rows
        ],
    }
