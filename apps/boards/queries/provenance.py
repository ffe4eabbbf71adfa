"""Reads where a score came from: what the submitter declared, and what the evaluation recorded."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import GoldAccess, gold_access
from apps.benchmarks.models import StoredDatabase
from apps.benchmarks.validity import invalidation_subquery
from apps.boards.queries.item_lists.verdicts import result_columns
from apps.submissions.models import Evaluation, HostShare, Submission
from apps.submissions.pending_details import pending_details
from apps.submissions.queries import ITEM_COLUMNS, evaluations_visible_to


@dataclass(frozen=True)
class Provenance:
    """The hosts, databases and slices of one evaluation, as far as a viewer may see them."""

    evaluation: Evaluation
    hosts: list[HostShare]
    databases: list[StoredDatabase]
    slices: list[dict[str, Any]]
    warnings: list[str]
    access: GoldAccess

    @property
    def cached(self) -> int:
        """How many results came from an earlier run of the same query."""
        return int(result_columns(self.evaluation).cached.sum()) if self.access.sees_gold else 0

    @property
    def retried(self) -> int:
        """How many timeouts were retried with no other query running."""
        return int(result_columns(self.evaluation).retried_alone.sum()) if self.access.sees_gold else 0


def provenance_of(viewer: Viewer, evaluation: Evaluation) -> Provenance:
    access = gold_access(viewer, evaluation.revision.benchmark)
    return Provenance(
        evaluation,
        hosts=list(evaluation.hosts.select_related("environment")),
        databases=list(evaluation.revision.databases.all()),
        slices=access.details(evaluation.slices),
        warnings=warnings_of(viewer, evaluation),
        access=access,
    )


def warnings_of(viewer: Viewer, evaluation: Evaluation) -> list[str]:
    """Return the warnings about an evaluation that a viewer may see."""
    access = gold_access(viewer, evaluation.revision.benchmark)
    return access.warnings(evaluation.warnings, evaluation.log_difference)


def evaluations_of(viewer: Viewer, submission: Submission, at: datetime | None = None) -> list[Evaluation]:
    """Return a submission's evaluations on any revision that had been scored by `at`, newest first."""
    scored = (
        evaluations_visible_to(viewer)
        .filter(submission=submission)
        .annotate(invalid=Exists(invalidation_subquery(Evaluation, at)))
    )
    if at:
        scored = scored.filter(scored_at__lte=at)
    return list(scored.select_related("revision", "protocol").defer(*ITEM_COLUMNS).order_by("-id"))


def declared_facts(submission: Submission) -> list[tuple[str, str]]:
    """Return the name and value of all that a submitter declared about how the predictions were made."""
    system = submission.system
    standard_facts = {
        "Revision": submission.sent_for or submission.revision,
        "Track": submission.track,
        "Affiliation": system.affiliation,
        **_details_in_words(system.size_billions, system.open_weights),
    }
    facts = [(name, str(value)) for name, value in standard_facts.items() if value]
    for name, value in submission.conditions.items():
        label = f"{name} (condition)" if name in standard_facts else name
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        facts.append((label, text))
    return facts


def declared_for_publication(submission: Submission) -> list[tuple[str, str]]:
    """Return the details that a private submission will give its system once it is published."""
    details = _details_in_words(**pending_details(submission))
    return [(name, value) for name, value in details.items() if value]


def _details_in_words(
    size_billions: float | None = None, open_weights: bool | None = None
) -> dict[str, str | None]:
    return {
        "Size": f"{size_billions:g} billion parameters" if size_billions else None,
        "Open weights": {True: "yes", False: "no", None: None}[open_weights],
    }
