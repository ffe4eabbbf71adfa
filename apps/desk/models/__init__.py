"""The desk's tables: drafts of revisions, trials of gold, and imports of published scores."""

from apps.desk.models.drafts import Draft, DraftItem, ItemsUpload, Trial, TrialResult
from apps.desk.models.imports import ClaimsImport, ImportedDetail

__all__ = ["ClaimsImport", "Draft", "DraftItem", "ImportedDetail", "ItemsUpload", "Trial", "TrialResult"]
