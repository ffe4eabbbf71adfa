"""The page of a submission and the page of one of its evaluations, which share a template."""

import json
from itertools import islice
from typing import Any

from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import urlencode

from apps.accounts.models import User
from apps.benchmarks.folders import size_of
from apps.benchmarks.models import Revision, Track
from apps.boards.charts.confusion import confusion_of
from apps.boards.exports import bundles
from apps.boards.links import query_for_snapshot
from apps.boards.params import SnapshotParams, VerdictsParams, parse_params
from apps.boards.queries.item_lists.verdicts import item_verdicts
from apps.boards.queries.provenance import (
    declared_facts,
    declared_for_publication,
    evaluations_of,
    provenance_of,
)
from apps.boards.queries.snapshots import Snapshot, current_snapshot, find_snapshot, snapshot_for_submission
from apps.boards.queries.status import status_of
from apps.boards.rules.ranking import Row
from apps.boards.views.board_table import bar_axis
from apps.boards.views.query_forms import shows_refusals
from apps.boards.views.revision_context import snapshot_context
from apps.submissions.corrections import as_declared_at
from apps.submissions.models import Evaluation, Submission
from apps.submissions.pending_details import pending_details
from apps.submissions.queries import Removed, find_evaluation, find_submission, replacement_of
from apps.submissions.systems import may_manage
from apps.web.errors import NotFound
from apps.web.htmx import is_htmx
from paribus.metrics.registry import metrics_of
from paribus.scoring.results import Verdict

# How many rows of the board are shown above the submission's, and how many below.
_NEIGHBOURS = 2
_MAX_RIVALS = 50


@shows_refusals
def submission_page(request: HttpRequest, number: int) -> TemplateResponse:
    """Show a submission on the revision that it was made for, unless the query string selects a snapshot."""
    try:
        submission = find_submission(request.user, number)
    except Removed as removed:
        return _placeholder_page(request, removed.submission)
    params = parse_params(SnapshotParams, request.GET)
    if not (params.revision or params.protocol or params.at):
        status = status_of(request.user, submission)
        context = _context(
            request, submission, snapshot_for_submission(submission), status.row, status.evaluation
        )
        return _render(request, context | {"status": status})

    if submission.revision and not params.revision:
        params = params.model_copy(update={"revision": submission.revision.label})
    snapshot = find_snapshot(request.user, submission.benchmark, params)
    row = snapshot.row_of(submission)
    evaluation = find_evaluation(request.user, row.entry.scored.evaluation) if row.entry.scored else None
    return _render(request, _context(request, submission, snapshot, row, evaluation))


@shows_refusals
def evaluation_page(request: HttpRequest, number: int) -> TemplateResponse:
    """Show one evaluation, whose figures never change, even if the board now shows another."""
    try:
        evaluation = find_evaluation(request.user, number)
    except Removed as removed:
        return _placeholder_page(request, removed.submission)
    submission = evaluation.submission
    time = parse_params(SnapshotParams, request.GET).at
    if time and evaluation.scored_at and time < evaluation.scored_at:
        raise NotFound(f"Evaluation {number} had not been scored at that time.")
    snapshot = Snapshot(evaluation.revision, evaluation.protocol, time, request.user)
    score_on_board = snapshot.row_of(submission).entry.scored
    is_superseded = score_on_board is None or score_on_board.evaluation != number
    row = snapshot.row_of(submission, evaluation)
    context = _context(request, submission, snapshot, row, evaluation, is_superseded=is_superseded)
    if is_superseded:
        context["superseded_by"] = score_on_board
    return _render(request, context)


def _placeholder_page(request: HttpRequest, submission: Submission) -> TemplateResponse:
    return TemplateResponse(request, "boards/removed.html", {"submission": submission}, status=410)


def _render(request: HttpRequest, context: dict[str, Any]) -> TemplateResponse:
    template = "boards/_submission.html" if is_htmx(request) else "boards/submission.html"
    return TemplateResponse(request, template, context)


def _context(
    request: HttpRequest,
    submission: Submission,
    snapshot: Snapshot,
    row: Row,
    evaluation: Evaluation | None,
    *,
    is_superseded: bool = False,
) -> dict[str, Any]:
    other_revisions = _rows_on_other_revisions(request, submission, snapshot)
    is_pending = row.entry.pending or any(other.entry.pending for _, other in other_revisions)
    as_declared = as_declared_at(submission, snapshot.at)
    context = {
        **snapshot_context(submission.benchmark, snapshot),
        **_links(request, submission, snapshot, row),
        "submission": as_declared,
        "row": row,
        "replacement": replacement_of(request.user, submission),
        "declared": declared_facts(as_declared),
        "pending_details": [] if snapshot.at else declared_for_publication(submission),
        "other_revisions": other_revisions,
        "evaluations": evaluations_of(request.user, submission, snapshot.at),
        "refreshes": is_pending and not snapshot.at,
        "is_owner": isinstance(request.user, User) and may_manage(request.user, submission),
    }
    if submission.track and snapshot.has_boards and not row.entry.pending and not is_superseded:
        context |= _place_on_board(row, snapshot, submission.track)
    if evaluation:
        context |= _evaluation_details(request, evaluation)
    return context


def _rows_on_other_revisions(
    request: HttpRequest, submission: Submission, snapshot: Snapshot
) -> list[tuple[Revision, Row]]:
    """Return an upload's row on each other revision that it is scored on. A dated page shows none."""
    if snapshot.at or submission.is_claim or submission.revision is None:
        return []
    return [
        (revision, current_snapshot(revision, request.user).row_of(submission))
        for revision in submission.revision.and_later().select_related("protocol")
        if revision != snapshot.revision
    ]


def _links(request: HttpRequest, submission: Submission, snapshot: Snapshot, row: Row) -> dict[str, Any]:
    """Return the links to the submission's board and badge, and the queries that prefill the upload form."""
    entry = row.entry
    board_query = query_for_snapshot(snapshot if snapshot.has_boards else current_snapshot(snapshot.revision))
    track_query = urlencode({"track": str(submission.track or "")})
    badge_query = {"revision": snapshot.revision.label} if entry.made_for else {}
    badge_url = reverse("api:badge", args=[submission.pk], query=badge_query)
    badge_image = f"![Paribus]({request.build_absolute_uri(badge_url)})"
    upload_fields = {
        "system": submission.system.name,
        "owner": entry.owner,
        "track": entry.track or "",
        "private": json.dumps(submission.is_private),
        **{name: json.dumps(value) for name, value in pending_details(submission).items()},
    }
    attach_fields = upload_fields | {"replaces": str(submission.pk), "revision": entry.made_for or ""}
    return {
        "board_url": f"{reverse('board', args=[submission.benchmark.slug])}?{board_query}&{track_query}",
        "attach_query": urlencode(attach_fields),
        "send_again": [
            (label, urlencode(upload_fields | {"revision": label})) for label in entry.fitting_revisions
        ],
        "badge_url": badge_url,
        "badge_markdown": f"[{badge_image}]({request.build_absolute_uri(request.path)})",
    }


def _evaluation_details(request: HttpRequest, evaluation: Evaluation) -> dict[str, Any]:
    provenance = provenance_of(request.user, evaluation)
    rules = evaluation.protocol.rules
    breakdown = provenance.access.breakdown(evaluation.breakdown)
    params = parse_params(VerdictsParams, request.GET)
    return {
        "evaluation": evaluation,
        "params": params,
        "page": item_verdicts(provenance.access, evaluation, params, params.page or 1),
        "provenance": provenance,
        "timed": "time_limit" in rules.limits,
        "has_verdicts": evaluation.summary["correct"] is not None,
        "verdicts": [(verdict, count) for verdict in Verdict if (count := evaluation.verdicts.get(verdict))],
        "breakdown": breakdown,
        "confusion": confusion_of(breakdown["confusion"]) if "confusion" in breakdown else None,
        "shown_metrics": [
            metric for metric in metrics_of(rules) if metric.name in evaluation.summary["metrics"]
        ],
        "slices": [
            ("All", evaluation.summary),
            *((f"{record['tag']}: {record['value']}", record["summary"]) for record in provenance.slices),
        ],
        "command": bundles.command_for(evaluation),
        "bundle_size": size_of(bundles.contents_of(evaluation)),
    }


def _place_on_board(row: Row, snapshot: Snapshot, track: Track) -> dict[str, Any]:
    """Return where a submission is on its board, or would be, and the rows to offer for a comparison."""
    ranking = snapshot.tested_ranking(track)
    scored_rows = snapshot.ranked_entries.scored_rows
    rivals = (other for other in scored_rows if other.entry.submission != row.entry.submission)
    context: dict[str, Any] = {"rivals": list(islice(rivals, _MAX_RIVALS)), "lead": snapshot.lead(track)}

    board_row = snapshot.row_on_board(row)
    if board_row is None:
        context["shown_instead"] = ranking.row_of(row.entry.system, row.entry.owner)
        context["row_if_published"] = None if row.entry.published else snapshot.row_if_published(row)
        return context

    context["board_row"] = board_row
    context["ranked_count"] = len(ranking.ranked)
    if board_row.rank:
        index = next(
            index
            for index, other in enumerate(ranking.ranked)
            if other.entry.submission == row.entry.submission
        )
        neighbours = ranking.ranked[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        # Unlike the other, this row has its test against the leader.
        context["board_row"] = ranking.ranked[index]
        context["neighbours"] = neighbours
        context["shares_rank"] = sum(other.rank == board_row.rank for other in neighbours) > 1
        context["axis"] = bar_axis(neighbours, snapshot.board_context.ranking_metric)
    if board_row.rank or board_row.would_place:
        context["higher_elsewhere"] = snapshot.higher_elsewhere(board_row)
    return context
