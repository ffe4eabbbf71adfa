"""Where a score came from."""

import json
from dataclasses import dataclass

from apps.benchmarks.models import Database
from apps.submissions.models import Evaluation, HostShare, Submission
from paribus.verdicts import Result


@dataclass(frozen=True)
class ItemVerdict:
    id: str
    position: int
    result: Result
    near_limit: bool


@dataclass(frozen=True)
class Provenance:
    evaluation: Evaluation
    hosts: list[HostShare]
    databases: list[Database]
    items: list[ItemVerdict]

    @property
    def cached(self) -> int:
        return sum(item.result.cost.cached for item in self.items)

    @property
    def retried(self) -> int:
        return sum(item.result.cost.retried_alone for item in self.items)


def provenance_of(evaluation: Evaluation) -> Provenance:
    rules, names = evaluation.protocol.rules, dict(evaluation.revision.items.values_list("position", "name"))
    results = {each.position: each.content() for each in evaluation.results.order_by("position")}
    return Provenance(
        evaluation,
        hosts=list(evaluation.hosts.select_related("environment")),
        databases=list(evaluation.revision.databases.all()),
        items=[
            ItemVerdict(names[at], at, result, result.near_limit(rules)) for at, result in results.items()
        ],
    )


def evaluations_of(submission: Submission) -> list[Evaluation]:
    """Those that have been scored, on any revision, newest first."""
    scored = submission.evaluations.filter(scored_at__isnull=False)
    return list(scored.select_related("revision", "protocol").order_by("-id"))


def declared(submission: Submission) -> list[tuple[str, str]]:
    """All that a submitter says of how the predictions were made."""
    system = submission.system
    facts = {"Revision": submission.revision, "Track": submission.track}
    facts_of_system = {
        "Affiliation": system.affiliation,
        "Size": system.size_billions and f"{system.size_billions:g} billion parameters",
        "Open weights": {True: "yes", False: "no", None: None}[system.open_weights],
    }
    said = [(name, str(value)) for name, value in (*facts.items(), *facts_of_system.items()) if value]
    taken = {*facts, *facts_of_system}
    return said + [
        (f"{name} (condition)" if name in taken else name, json.dumps(value, ensure_ascii=False))
        for name, value in submission.conditions.items()
    ]
