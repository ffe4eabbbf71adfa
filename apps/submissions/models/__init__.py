"""The database models of systems, submissions and evaluations."""

from apps.submissions.models.blocks import AnswerBlock, ResultBlock
from apps.submissions.models.evaluations import Evaluation, EvaluationInvalidation, HostShare
from apps.submissions.models.submissions import (
    Correction,
    Event,
    Exclusion,
    JudgeAffiliation,
    PendingDetails,
    Submission,
    System,
)

__all__ = [
    "AnswerBlock",
    "Correction",
    "Evaluation",
    "EvaluationInvalidation",
    "Event",
    "Exclusion",
    "HostShare",
    "JudgeAffiliation",
    "PendingDetails",
    "ResultBlock",
    "Submission",
    "System",
]
