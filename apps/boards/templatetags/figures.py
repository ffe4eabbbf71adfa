"""The template filters and tags that format scores and build the links of board pages."""

import json
from collections.abc import Mapping
from typing import Any

from django import template
from django.template.defaulttags import querystring

from apps.benchmarks import access
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.models import Track
from apps.boards import formatting, links
from apps.boards.charts.score_bars import BarAxis
from apps.boards.declared_amounts import DeclaredAmount
from apps.boards.queries.selection import FEW_ITEMS, Slice
from apps.boards.queries.shown_score import ShownScore
from apps.boards.rules.entries import BoardContext
from apps.boards.rules.ranking import Row
from apps.submissions.models import Evaluation
from apps.web.markdown import render_markdown
from paribus.benchmark.conditions import condition_label
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.tracks import expected_conditions
from paribus.errors import counted
from paribus.metrics.base import as_given
from paribus.metrics.comparison import p_value_text
from paribus.metrics.registry import named_metrics
from paribus.metrics.summary import Summary, runs_sentence
from paribus.scoring.extraction import Extractor
from paribus.statistics.intervals import Interval
from paribus.text import sanitize_lines

_MAX_TEXT_LENGTH = 20_000
_LOSS_WORDS = {
    "semantic": ("wrong answers", "The answer is not right, or fails when it is run."),
    "format": ("wrong format", "The answer is not in the form that was asked for."),
    "process": ("no answer", "The answer is missing, or ran out of time or memory."),
    "gold": ("faulty gold", "The benchmark's own answer fails, so none can be right."),
}

register = template.Library()
register.filter("metrics", named_metrics)
for function in (
    formatting.score,
    formatting.signed,
    formatting.interval,
    formatting.out_of,
    formatting.ordinal,
    as_given,
    counted,
    condition_label,
    p_value_text,
):
    register.filter(function.__name__, function)
register.filter("markdown", render_markdown)
register.filter("source_code", sanitize_lines)
register.filter("maintains", access.maintains)
register.filter("sees_gold", lambda viewer, benchmark: gold_access(viewer, benchmark).sees_gold)
register.filter("row_url", links.row_url)
register.filter("instant", formatting.format_instant)


@register.simple_tag(takes_context=True)
def link_to(context: template.Context, row: Row) -> str:
    """Return the URL of the page behind a row's score, at the time that the current page shows."""
    snapshot = context.get("snapshot")
    return links.row_url(row, snapshot.at if snapshot else None)


@register.simple_tag(takes_context=True)
def tab_query(context: template.RequestContext) -> str:
    """Return the query string that carries the reader's view of a board to another tab."""
    return links.query_for_tab(context.request.GET, context.get("snapshot_query"))


@register.simple_tag(takes_context=True)
def revision_query(context: template.RequestContext, label: str, *, now: bool = False) -> str:
    """Return the query string that shows this page on another revision."""
    return links.query_for_revision(context.request.GET, context["benchmark"], label, now=now)


@register.simple_tag(takes_context=True)
def page_query(context: template.RequestContext, number: int, parameter: str = "") -> str:
    """Return the query string that turns one list to another page, and keeps the rest of the view."""
    return querystring(context, None, **{parameter or "page": number})


@register.filter
def lookup(mapping: Mapping[str, Any] | None, key: str) -> Any:
    """Look up a key that is held in a variable, which a template's dot cannot do."""
    return mapping.get(key) if mapping else None


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return a mapping's items. `mapping.items` in a template would find a user's key named "items" first."""
    return list(mapping.items())


@register.inclusion_tag("boards/_score_bar.html")
def score_bar(
    axis: BarAxis, score: float | None, interval: Interval | None, *, claimed: bool = False
) -> dict[str, Any]:
    """Draw a score as a bar, with a line for its interval. A claim's bar is hatched."""
    return {
        "score_bar": axis.bar(score, interval or None) if isinstance(score, int | float) else None,
        "claimed": claimed,
    }


@register.filter
def amount_of(row: Row, amount: DeclaredAmount) -> str:
    return amount.text_of(row)


@register.filter
def undeclared_in(row: Row, track: Track) -> list[str]:
    """Return the labels of the conditions that a track's rule is about, and that a row does not declare."""
    return [
        condition_label(name)
        for name in expected_conditions(track.requires)
        if name not in row.entry.declared
    ]


@register.filter
def yes_or_no(declared: str) -> str:
    """Return a declared value for a reader, with plain words in place of JSON's true and false."""
    return {"true": "yes", "false": "no"}.get(declared, declared)


@register.filter
def on_slice(row: Row, item_slice: Slice) -> Summary | None:
    return item_slice.summary_of(row)


@register.filter
def is_few(count: int) -> bool:
    """Return whether a slice of this many items is too small to rank by, though not empty."""
    return 0 < count < FEW_ITEMS


@register.filter
def as_text(value: object) -> str:
    """Return an answer, a prompt or gold as printable text. It may be any JSON value, with any character."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > _MAX_TEXT_LENGTH:
        return sanitize_lines(text[:_MAX_TEXT_LENGTH]) + " …"
    return sanitize_lines(text)


@register.filter
def before_answer(text: str) -> str:
    """Return the part of an output before its answer as `as_text` does, with any line break at its end."""
    return as_text(text) + ("\n" if text.endswith("\n") else "")


@register.filter
def extraction(protocol: Protocol, key: str) -> str:
    """Return words that complete "It is read from" for the key `extract` or `extract_gold`, if it is set."""
    extractor = Extractor.of(protocol, key)
    return extractor.describe() if extractor else ""


@register.filter
def plain_options(protocol: Protocol) -> list[tuple[str, Any]]:
    """Return the options of a protocol that are set, apart from those that a page shows in their own way."""
    shown_elsewhere = ("extract", "extract_gold", "scorer", "define")
    return [
        (name, value) for name, value in protocol.options.items() if value and name not in shown_elsewhere
    ]


@register.filter
def kappa(value: float | None) -> str:
    """Format Cohen's kappa to four decimals."""
    return "n/a" if value is None else f"{value:.4f}".replace("-", "−")


@register.filter
def loss_label(cause: str) -> str:
    """Name one cause of lost points for a reader."""
    return _LOSS_WORDS[cause][0]


@register.filter
def loss_meaning(cause: str) -> str:
    """Explain one cause of lost points to a reader."""
    return _LOSS_WORDS[cause][1]


@register.filter
def headline(evaluation: Evaluation) -> str:
    """Return the score that a board shows for an evaluation, with the heading of its metric."""
    return str(ShownScore.of(evaluation))


@register.filter
def runs_note(row: Row, board_context: BoardContext) -> str:
    return runs_sentence(row.summary, board_context.ranking_metric) if row.summary else ""
