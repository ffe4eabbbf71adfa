"""Reading a request's predictions files, scoring their answers, and making a report of each."""

from collections.abc import Mapping, Sequence
from typing import Any

from paribus.benchmark.pairing import changed_positions, unchanged_positions
from paribus.errors import Refusal, counted, quoted_list
from paribus.kinds.registry import repairs_of
from paribus.loading.revision import LoadedRevision
from paribus.metrics.baselines import baseline_scores
from paribus.offline.given_predictions import Predictions, name_of
from paribus.offline.inputs import read_inputs
from paribus.offline.report import Report
from paribus.offline.request import ScoringRequest
from paribus.offline.session import ScoringSession
from paribus.offline.threads import FileScorer, InlineFileScorer
from paribus.predictions.format_hints import cost_warnings, with_repair_gains
from paribus.predictions.log_check import compare_with_log
from paribus.predictions.reading import Reading
from paribus.scoring.judgments import judgment_key
from paribus.scoring.results import Result
from paribus.scoring.runs import each_run


def read_and_score(
    request: ScoringRequest, session: ScoringSession, scorer: FileScorer | InlineFileScorer
) -> list[Report]:
    """Return a report for each file. Every file is read, and may be refused, before any answer is scored."""
    target, executor, _ = session
    items = target.dataset.items
    source, readings = read_inputs(request, target)
    for predictions, reading in zip(request.predictions, readings, strict=True):
        _check_labelled(target, reading.answers, name_of(predictions))
    baselines = baseline_scores(items, target.protocol)
    results_by_file = _score_readings(scorer, target, readings)

    if source:
        seen_positions = unchanged_positions(source.dataset, target.dataset)
    else:
        seen_positions = target.dataset.positions
    names = _display_names(request.predictions)
    return [
        Report(
            name=name,
            label=f"{target.manifest.title} {target.manifest.revision}".strip(),
            dataset=target.dataset,
            protocol=target.protocol,
            pairing_description=reading.description + (f" in {source.manifest.revision}" if source else ""),
            option_form=reading.option_form,
            answers=reading.answers,
            results=results,
            warnings=_warnings(target, source, reading, results) + executor.result_warnings(items, results),
            unchanged_positions=seen_positions,
            baselines=baselines,
        )
        for name, reading, results in zip(names, readings, results_by_file, strict=True)
    ]


def _score_readings(
    scorer: FileScorer | InlineFileScorer, target: LoadedRevision, readings: Sequence[Reading]
) -> list[Mapping[int, Result]]:
    """Score every file's answers, and measure what repairing common formatting mistakes would gain."""

    def score_repaired(answers: Mapping[int, Any]) -> Mapping[int, Result]:
        answered = [item for item in target.dataset.items if item.position in answers]
        [results] = scorer.score([answers], answered)
        return results

    files = [reading.answers for reading in readings]
    return [
        with_repair_gains(repairs_of(target.protocol), answers, results, score_repaired)
        for answers, results in zip(files, scorer.score(files), strict=True)
    ]


def _warnings(
    target: LoadedRevision, source: LoadedRevision | None, reading: Reading, results: Mapping[int, Result]
) -> list[str]:
    """Return the warnings about how a file was read, and about the form of its answers."""
    items = target.dataset.items
    warnings = [warning.for_command_line() for warning in reading.warnings]
    warnings += cost_warnings(repairs_of(target.protocol), results)
    changed = changed_positions(source.dataset, target.dataset) if source else ()
    if difference := compare_with_log(items, reading.own_verdicts, results, target.protocol, changed):
        warnings.append(difference.warning)
    return warnings


def _check_labelled(target: LoadedRevision, answers: Mapping[int, Any], name: str) -> None:
    """Refuse a file with answers that the judge has no label for, if the judge is a table."""
    judge = target.protocol.judge
    if judge is None or "model" in judge:
        return
    from paribus.kinds.judged.scorer import needs_judgment

    # A dict keeps the ids in order and drops repeats.
    unlabelled_ids = {
        item.id: None
        for item in target.dataset.items
        for answer in each_run(answers.get(item.position))
        if needs_judgment(target.protocol, answer)
        and judgment_key(judge, item, answer) not in target.judgments
    }
    if unlabelled_ids:
        raise Refusal(
            f"{name}: the judge's table has no label for the answers to "
            f"{counted(len(unlabelled_ids), 'item')}: {quoted_list(list(unlabelled_ids))}. "
            "An answer with no label is not wrong, so there is no score until the table has them."
        )


def _display_names(given: Sequence[Predictions]) -> list[str]:
    """Return the files' names, or their paths if two share a name."""
    names = [predictions.name for predictions in given]
    paths = [*map(name_of, given)]
    return names if len(set(names)) == len(set(paths)) else paths
