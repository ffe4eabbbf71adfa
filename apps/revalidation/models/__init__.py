from apps.revalidation.models.drafts import Draft, DraftItem, Trial, TrialResult
from apps.revalidation.models.revalidations import Rescoring, Revalidation

__all__ = ["Draft", "DraftItem", "Rescoring", "Revalidation", "Trial", "TrialResult"]
