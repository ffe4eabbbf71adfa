import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.boards.queries import board, row_on
from apps.boards.status import Status, status_of
from apps.submissions.models import Evaluation, Submission
from apps.submissions.queries import find_submission
from paribus.kinds import KINDS
from paribus.verdicts import MEANINGS, Verdict

_NEIGHBOURS = 2


def submission(request: HttpRequest, number: int) -> HttpResponse:
    shown = find_submission(request.user, number)
    status = status_of(shown)
    later = [
        (revision, row_on(shown, revision))
        for revision in shown.benchmark.revisions.select_related("protocol")
        if shown.revision and not shown.is_claim and revision.is_after(shown.revision)
    ]
    context = {
        "benchmark": shown.benchmark,
        "submission": shown,
        "status": status,
        "row": status.row,
        "headings": KINDS[shown.benchmark.kind].metrics,
        "conditions": [
            (name, json.dumps(value, ensure_ascii=False)) for name, value in shown.conditions.items()
        ],
        "later": later,
        "waiting": bool(status.progress) or any(row.entry.pending for _, row in later),
        **_place(shown, status),
        **(_figures(status.evaluation) if status.evaluation else {}),
    }
    template = "boards/_submission.html" if "HX-Request" in request.headers else "boards/submission.html"
    return render(request, template, context)


def _place(shown: Submission, status: Status) -> dict[str, Any]:
    if status.progress or not (shown.revision and shown.track):
        return {}
    ranking = board(shown.revision, shown.revision.protocol, shown.track).ranking
    own = ranking.row_of(status.row.entry.system, status.row.entry.owner)
    if own is None or own.entry.submission != shown.pk:
        return {"shown_instead": own}
    index = ranking.ranked.index(own) if own.rank else None
    around = [] if index is None else ranking.ranked[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
    return {"placed": own, "ranked_count": len(ranking.ranked), "neighbours": around}


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    rules = evaluation.protocol.rules
    names = dict(evaluation.revision.items.values_list("position", "name"))
    results = [(names[each.position], each.content()) for each in evaluation.results.order_by("position")]
    return {
        "evaluation": evaluation,
        "verdicts": [
            (verdict, evaluation.verdicts.get(verdict, 0), MEANINGS[verdict]) for verdict in Verdict
        ],
        "items": [(name, result, result.near_limit(rules)) for name, result in results],
        "hosts": evaluation.hosts.select_related("environment"),
        "cached": sum(result.cost.cached for _, result in results),
        "retried": sum(result.cost.retried_alone for _, result in results),
    }
