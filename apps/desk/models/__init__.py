"""The desk's tables: drafts of revisions, trials of gold, tests of judges, and imports of scores."""

from apps.desk.models.drafts import Draft, DraftItem, ItemsUpload, Trial, TrialResult
from apps.desk.models.imports import ClaimsImport, ImportedDetail, KeptTable, RemovedClaim
from apps.desk.models.judge_tests import JudgeTest

__all__ = [
    "ClaimsImport",
    "Draft",
    "DraftItem",
    "ImportedDetail",
    "ItemsUpload",
    "JudgeTest",
    "KeptTable",
    "RemovedClaim",
    "Trial",
    "TrialResult",
]
