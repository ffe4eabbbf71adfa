"""The limits that keep one account from filling the site's disk: its storage, and the length of an answer."""

from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Length
from django.template.defaultfilters import filesizeformat

from apps.accounts.models import User
from apps.jobs.models import Job
from apps.submissions.models import AnswerBlock, Evaluation, ResultBlock, Submission
from apps.submissions.systems import PLACEHOLDER_OWNER_NAME
from paribus.benchmark.dataset import Dataset
from paribus.errors import Refusal, quoted
from paribus.predictions.outputs import outputs_of
from paribus.predictions.reading import Reading
from paribus.runtime.environment import positive_int_setting
from paribus.scoring.runs import each_run
from paribus.values import to_text

# About what the rows of a submission take besides its file, its answers and its results.
SUBMISSION_BYTES = 10_000


def allowance_of(user: User) -> int | None:
    """Return how many bytes a user's uploads may take, or None if they have no limit."""
    if user.is_maintainer or user.username == PLACEHOLDER_OWNER_NAME:
        return None
    return positive_int_setting("PARIBUS_STORAGE_MB", 5000) * 2**20


def storage_used(user: User) -> int:
    """Return the bytes that a user's uploads take. Results that a maintainer asked for are not counted."""
    submissions = Submission.objects.filter(uploaded_by=user)
    first_scorings = Evaluation.objects.filter(submission__in=submissions, job__priority=Job.Priority.FRESH)
    totals = submissions.aggregate(count=Count("id"), files=Sum("file__size", default=0))
    return int(
        totals["count"] * SUBMISSION_BYTES
        + totals["files"]
        + _total_length(submissions, "digests")
        + _total_length(AnswerBlock.objects.filter(submission__in=submissions), "data")
        + _total_length(ResultBlock.objects.filter(evaluation__in=first_scorings), "data")
        + _total_length(first_scorings, "statistics", "outcomes", "slices")
    )


def _total_length(rows: QuerySet[Any], *columns: str) -> int:
    return sum(rows.aggregate(**{f"{name}_size": Sum(Length(name), default=0) for name in columns}).values())


def check_allowance(user: User, size: int) -> None:
    """Refuse an upload of `size` bytes if it would take its sender past their allowance."""
    allowance = allowance_of(user)
    if allowance is None:
        return
    used = storage_used(user)
    if used + size > allowance:
        raise Refusal(
            f"This upload needs {filesizeformat(size)}, and your uploads already take {filesizeformat(used)} "
            f"of the {filesizeformat(allowance)} that an account may store. Compress the file, or ask the "
            "site's maintainers to remove uploads that you no longer need, or to raise the allowance."
        )


def check_answer_lengths(reading: Reading, dataset: Dataset) -> None:
    """Refuse a file in which any one output is longer than the site's limit."""
    limit = positive_int_setting("PARIBUS_ANSWER_CHARACTERS", 1_000_000)
    for item in dataset.items:
        answer = reading.answers.get(item.position)
        stored_output = reading.outputs.get(item.position)
        for output in each_run(outputs_of(answer, stored_output)):
            if (length := len(output if isinstance(output, str) else to_text(output))) > limit:
                raise Refusal(
                    f"the answer to item {quoted(item.id)} has {length:,} characters, and this site takes up "
                    f"to {limit:,}. If the model repeated itself without end, cut that answer short."
                )
