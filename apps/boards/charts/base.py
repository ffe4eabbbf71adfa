"""The `Chart` class, and the pieces of plotly figures that several charts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from paribus.metrics.base import PERCENT, MeanMetric, Metric

MAX_SYSTEMS = 15
MAX_SLICES = 24
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal", "itemclick": False}
Plot = dict[str, Any]


@dataclass(frozen=True)
class TableLine:
    """A row of the table that accompanies a chart."""

    label: str
    cells: Sequence[object]
    link: str = ""


@dataclass(frozen=True)
class Chart:
    """A figure with its caption and its table, as `boards/_chart.html` shows it."""

    name: str
    caption: str
    figure: Plot
    headings: Sequence[str] = ()
    lines: Sequence[TableLine] = ()
    """The rows of the table. There are none if the page already has a table of the numbers."""
    wide: bool = False
    """Whether it scrolls sideways on a narrow screen."""


def colour(name: str) -> dict[str, str]:
    """Refer to a colour of the stylesheet, which the browser fills in for the light or the dark theme."""
    return {"token": name}


def escape_label(label: str, max_length: int = 200) -> str:
    """Shorten a label and escape it, because plotly interprets some HTML tags and entities."""
    if len(label) > max_length:
        label = label[: max_length - 1] + "…"
    return escape(label, quote=False)


def axis(title: str, **overrides: Any) -> Plot:
    return {
        "title": {"text": escape_label(title)},
        "gridcolor": colour("line"),
        "zeroline": False,
        "automargin": True,
    } | overrides


def score_title(metric: Metric) -> str:
    """Return the title of an axis for a metric's values."""
    title = metric.heading
    if metric.scale == PERCENT and isinstance(metric, MeanMetric):
        title += " (%)"
    return f"{title}, lower is better" if metric.lower_is_better else title


def score_axis(metric: Metric, *, headroom: float = 0) -> Plot:
    """Return an axis for a metric's values, which starts at zero."""
    title = score_title(metric)
    if metric.scale == PERCENT:
        return axis(title, range=[0, 100 + headroom])
    return axis(title, rangemode="tozero", zeroline=True, zerolinecolor=colour("edge"))


def labelled_rows(labels: Sequence[str], x_axis: Plot, *, legend: bool = False, **overrides: Any) -> Plot:
    """Return a layout for horizontal bars at y = 0, 1, ... Labels go above them, where a phone has room."""
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    return {
        "height": 44 * len(labels) + (130 if legend else 70),
        "margin": {"l": 8, "r": 16, "t": 4, "b": 56},
        "showlegend": legend,
        "legend": LEGEND,
        "xaxis": x_axis,
        "yaxis": {"range": [len(labels) - 0.6, -0.75], "visible": False},
        "annotations": [above | {"y": index - 0.16, "text": label} for index, label in enumerate(labels)],
    } | overrides


def bars(values: Sequence[float | None], **overrides: Any) -> Plot:
    """Return a trace with one horizontal bar for each value."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(values))),
        "width": 0.3,
    } | overrides


def fill(name: str, pattern: str = "") -> Plot:
    """Return a bar's marker. A pattern goes with the colour, so that colour is never the only difference."""
    hatching = {
        "shape": pattern,
        "fgcolor": colour(name),
        "bgcolor": colour("page"),
        "size": 6,
        "solidity": 0.4,
    }
    return {"color": colour(name), "pattern": hatching, "line": {"color": colour(name), "width": 1}}
