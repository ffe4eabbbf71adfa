"""Scoring the files of a request, as `paribus score`, `paribus compare` and `paribus.score` all do."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from paribus.kinds.registry import get_kind
from paribus.offline.request import ScoringRequest
from paribus.offline.session import ScoringSession, scoring_session
from paribus.offline.threads import FileScorer, InlineFileScorer, ProgressCallback, no_progress, start_scoring

if TYPE_CHECKING:
    from paribus.offline.report import Report


def score_files(request: ScoringRequest, progress: ProgressCallback = no_progress) -> list["Report"]:
    """Score each predictions file of a request, and return a report for each."""
    with scoring_session(request) as session, _file_scorer(session, progress) as scorer:
        # Gold is running by now, so the time that this import takes is not lost.
        from paribus.offline.reporting import read_and_score

        return read_and_score(request, session, scorer)


def _file_scorer(
    session: ScoringSession, progress: ProgressCallback
) -> AbstractContextManager[FileScorer | InlineFileScorer]:
    revision = session.revision
    if get_kind(revision.protocol.kind).only_compares(revision.protocol):
        return nullcontext(InlineFileScorer(session.executor, revision.dataset.items, progress))
    return start_scoring(session.executor, revision.dataset.items, session.jobs, progress)
