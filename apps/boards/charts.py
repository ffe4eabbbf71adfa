"""plotly figures, as plain data. A colour is the name of a stylesheet token, which the browser fills in."""

from html import escape
from typing import Any

from apps.boards.queries import Board
from apps.boards.ranking import Row

MOST_BARS = 15
Figure = dict[str, Any]


def score_chart(board: Board) -> Figure | None:
    """Ranked scores with their intervals, and among them the claims that have a place."""
    claims = [row for row in board.ranking.unranked if row.would_place]
    rows = sorted([*board.ranking.ranked, *claims], key=lambda row: -(row.score or 0))[:MOST_BARS]
    if not rows:
        return None
    heading = board.setting.heading(board.setting.primary_metric)
    return {
        "data": [_bar(place, row) for place, row in enumerate(rows)],
        "layout": {
            "height": 46 * len(rows) + 60,
            "margin": {"l": 8, "r": 16, "t": 4, "b": 48},
            "showlegend": False,
            "barmode": "overlay",
            "xaxis": {
                "range": [0, 100],
                "title": {"text": f"{heading} (%)"},
                "gridcolor": "--line",
                "zeroline": False,
            },
            "yaxis": {"range": [len(rows) - 0.6, -0.75], "visible": False},
            # Names sit above their bars, where a narrow screen has room for them.
            "annotations": [
                {
                    "x": 0,
                    "y": place - 0.16,
                    "text": _label(row),
                    "showarrow": False,
                    "xanchor": "left",
                    "yanchor": "bottom",
                }
                for place, row in enumerate(rows)
            ],
        },
    }


def _bar(place: int, row: Row) -> dict[str, Any]:
    bar: dict[str, Any] = {"type": "bar", "orientation": "h", "x": [row.score], "y": [place], "width": 0.3}
    bar |= {"hoverinfo": "text", "hovertext": _label(row), "marker": {"color": "--series-1"}}
    if row.rank is None:
        hatching = {"shape": "/", "fgcolor": "--series-2", "size": 6}
        bar["marker"] = {"color": "--page", "pattern": hatching, "line": {"color": "--series-2", "width": 1}}
    if row.interval and row.score is not None:
        low, high = row.interval
        bar["error_x"] = {
            "array": [high - row.score],
            "arrayminus": [row.score - low],
            "color": "--text",
            "thickness": 1,
        }
    return bar


def _label(row: Row) -> str:
    # plotly reads some tags and entities in a label.
    name = escape(f"{row.entry.system} ({row.entry.owner})", quote=False)
    return f"<b>{row.score:.2f}</b> {'' if row.rank else 'claimed: '}{name}"
