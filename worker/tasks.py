"""What does the work of each kind of job."""

from typing import Any

from apps.benchmarks import gold
from apps.jobs.work import Work
from apps.revalidation import checking, drafting, trials
from apps.submissions import evaluating, scoring

TASKS: dict[str, type[Work[Any]]] = {
    gold.TASK: gold.GoldWork,
    evaluating.TASK: scoring.EvaluationWork,
    drafting.TASK: checking.GoldCheckWork,
    trials.TASK: trials.TrialWork,
}
