"""What `paribus score`, `paribus compare` and `paribus.score` all do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, counted, some
from paribus.judging.judgments import judgment_key
from paribus.kinds import KINDS
from paribus.loading import LoadedRevision
from paribus.offline.request import Request, ready_to_score
from paribus.reports import Report
from paribus.revisions import unchanged_positions
from paribus.runs import runs_in
from paribus.scoring import Progress, score_all
from paribus.slips import cost_warnings
from paribus.verdicts import Result


def score_files(request: Request, progress: Progress = lambda *_: None) -> list[Report]:
    with ready_to_score(request) as ((target, source, alignments), scorer, jobs):
        revision, protocol = target.revision, target.protocol
        for path, each in zip(request.predictions, alignments, strict=True):
            _check_judged(target, each.answers, path)
        results = score_all(
            scorer, protocol, revision.items, [each.answers for each in alignments], jobs, progress
        )

        def score_some(answers: Mapping[int, str]) -> Mapping[int, Result]:
            items = [item for item in revision.items if item.position in answers]
            return score_all(scorer, protocol, items, [answers], jobs, progress)[0]

        warnings = [
            [*each.warnings, *cost_warnings(KINDS[protocol.scorer], each.answers, own, score_some)]
            for each, own in zip(alignments, results, strict=True)
        ]
    label = f"{target.manifest.title} {target.manifest.revision}".strip()
    seen = set(unchanged_positions(source.revision, revision)) if source else set(results[0])
    where = f" in {source.manifest.revision}" if source else ""
    return [
        Report(name, label, revision, protocol, each.description + where, own, said, seen)
        for name, each, own, said in zip(
            _names(request.predictions), alignments, results, warnings, strict=True
        )
    ]


def _check_judged(target: LoadedRevision, answers: Mapping[int, Any], path: Path) -> None:
    protocol = target.protocol
    if protocol.judge is None or "model" in protocol.judge:
        return
    ids = {
        item.id: None
        for item in target.revision.items
        for answer in runs_in(answers.get(item.position)) or [answers.get(item.position)]
        if KINDS[protocol.scorer].is_judged(protocol, answer)
        and judgment_key(protocol.judge, item, answer) not in target.judgments
    }
    if ids:
        raise Refusal(
            f"{path}: the judge's table has no label for the answers to {counted(len(ids), 'item')}: "
            f"{some(list(ids))}. "
            "An answer with no label is not wrong, so there is no score until the table has them."
        )


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' names, or their paths where two share a name."""
    names = [path.name for path in paths]
    return names if len(set(names)) == len(set(paths)) else [str(path) for path in paths]
