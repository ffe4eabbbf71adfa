"""Draws a submission's SVG badge, which names the revision and says how far the score can be trusted."""

import unicodedata

from django.template.loader import render_to_string

from apps.boards.queries.snapshots import Snapshot
from apps.boards.rules.ranking import Row
from apps.boards.rules.standing import Standing

_PADDING = 6


def badge(row: Row, snapshot: Snapshot) -> str:
    """Return the SVG of a badge, with the system and its board on the left and the score on the right."""
    label = _label(row, snapshot)
    value = _value(row, snapshot)
    label_width = _text_width(label)
    value_width = _text_width(value)
    context = {
        "label": label,
        "value": value,
        "trusted": row.standing.ranked and not row.entry.withdrawn,
        "label_width": label_width,
        "value_width": value_width,
        "padding": _PADDING,
        "split": label_width + 2 * _PADDING,
        "value_start": label_width + 3 * _PADDING,
        "width": label_width + value_width + 4 * _PADDING,
    }
    return render_to_string("boards/badge.svg", context)


def _label(row: Row, snapshot: Snapshot) -> str:
    revision = "revision unknown" if row.entry.made_for is None else snapshot.revision.label
    parts = [row.entry.name, f"{snapshot.revision.benchmark.title} {revision}"]
    if row.entry.track:
        parts.append(row.entry.track)
    return " · ".join(parts)


def _value(row: Row, snapshot: Snapshot) -> str:
    if row.entry.withdrawn:
        return "withdrawn"
    score = f"{snapshot.board_context.heading(row.metric)} {row.score_text}"
    if row.standing.ranked:
        standing = "regraded" if row.standing is Standing.REGRADED else "scored"
        return ", ".join([score, standing, *(flag.name for flag in row.flags)])
    if row.standing in (Standing.SELF_REPORTED, Standing.UNKNOWN_REVISION):
        return f"{score}, self-reported"
    return row.standing_label.lower()


def _text_width(text: str) -> int:
    """Estimate a text's width in pixels. The SVG then stretches the text to fit the estimate."""
    return sum(11 if unicodedata.east_asian_width(character) in "WF" else 6 for character in text)
