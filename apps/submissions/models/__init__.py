from apps.submissions.models.evaluations import Evaluation, HostShare, ItemResult
from apps.submissions.models.submissions import Answer, Event, Submission, System

__all__ = ["Answer", "Evaluation", "Event", "HostShare", "ItemResult", "Submission", "System"]
