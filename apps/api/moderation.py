"""The API's route for removing a submission."""

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from apps.api.auth import Bearer, caller
from apps.api.desk import ReasonFields
from apps.benchmarks.access import require_maintainer
from apps.moderation.services import remove_submission
from apps.submissions.queries import find_submission

router = Router(tags=["desk"], auth=Bearer())


class RemovalReply(Schema):
    id: int
    removed: bool
    changed: bool = Field(description="It is false if the submission had been removed already.")


@router.post("/submissions/{int:id}/remove", response=RemovalReply)
def remove(request: HttpRequest, id: int, fields: ReasonFields) -> RemovalReply:
    """Erase a submission's file, answers, links and conditions for good. Only its maintainers may."""
    submission = find_submission(caller(request), id, include_removed=True)
    maintainer = require_maintainer(caller(request), submission.benchmark)
    return RemovalReply(id=id, removed=True, changed=remove_submission(maintainer, id, fields.reason))
