"""`paribus.score` and `paribus.compare`, through which other Python programs score predictions.

Their imports are late, because each child process that runs queries imports this package and needs none.
"""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paribus.offline.report import Report

_PATH_OPTIONS = ("databases", "written_for")


def score(
    benchmark: str | PathLike[str],
    predictions: Any,
    *,
    databases: str | PathLike[str] | None = None,
    only_databases: Sequence[str] | None = None,
    match: str | None = None,
    written_for: str | PathLike[str] | None = None,
    pair_by: str | None = None,
    answer_column: str | None = None,
    option_form: str | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
    cache: bool = True,
    trust_scorer: bool = False,
    details: bool = False,
) -> dict[str, Any]:
    """Score one system's predictions, and return what `paribus score --json` prints for them.

    `predictions` is a file's path, a mapping from ids to answers, a list of records, or a DataFrame.
    The keyword arguments are that command's options. Raises `Refusal` for input that cannot be used.
    """
    [report] = _score_all(
        benchmark,
        {"predictions": predictions},
        databases=databases,
        only_databases=only_databases,
        match=match,
        written_for=written_for,
        pair_by=pair_by,
        answer_column=answer_column,
        option_form=option_form,
        time_limit=time_limit,
        jobs=jobs,
        cache=cache,
        trust_scorer=trust_scorer,
    )
    return report.as_json(details=details)


def compare(benchmark: str | PathLike[str], a: Any, b: Any, **options: Any) -> dict[str, Any]:
    """Compare predictions B with predictions A, and return what `paribus compare --json` prints.

    It takes predictions and options as `score` does, apart from `details`. Warnings about how the
    predictions were read go to the logger named paribus, and so by default to standard error.
    """
    import logging

    from paribus.offline.comparing import compare_reports, comparison_json, comparison_warnings

    report_a, report_b = _score_all(benchmark, {"a": a, "b": b}, **options)
    for warning in comparison_warnings(report_a, report_b):
        logging.getLogger("paribus").warning("%s", warning)
    return comparison_json(compare_reports(report_a, report_b))


def _score_all(benchmark: str | PathLike[str], by_argument: dict[str, Any], **options: Any) -> list["Report"]:
    from pathlib import Path

    from paribus.errors import Refusal
    from paribus.offline.given_predictions import as_predictions
    from paribus.offline.request import ScoringRequest
    from paribus.offline.scoring import score_files

    for name in _PATH_OPTIONS:
        if options.get(name) is not None:
            options[name] = Path(options[name])
    predictions = [as_predictions(given, name) for name, given in by_argument.items()]
    try:
        return score_files(ScoringRequest(Path(benchmark), predictions, from_python=True, **options))
    except Refusal as refusal:
        refusal.is_for_python = True
        raise
