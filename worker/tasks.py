"""Maps each job's task name to the `Work` class that processes its chunks."""

from typing import Any

from apps.benchmarks.gold import GOLD_RUN_TASK, GoldWork
from apps.desk.drafts.gold_check import GoldCheckWork
from apps.desk.drafts.services import GOLD_CHECK_TASK
from apps.desk.judges.testing import JUDGE_TEST_TASK, JudgeTestWork
from apps.desk.trials import TRIAL_TASK, TrialWork
from apps.jobs.work import Work
from apps.submissions.evaluating.queueing import EVALUATION_TASK
from apps.submissions.evaluating.work import EvaluationWork

TASKS: dict[str, type[Work[Any]]] = {
    GOLD_RUN_TASK: GoldWork,
    EVALUATION_TASK: EvaluationWork,
    GOLD_CHECK_TASK: GoldCheckWork,
    TRIAL_TASK: TrialWork,
    JUDGE_TEST_TASK: JudgeTestWork,
}
