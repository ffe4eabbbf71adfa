"""The tables of a submission's answers and of an evaluation's results. See `apps.submissions.blocks`."""

from django.db import models

from apps.submissions.blocks import ItemBlock
from apps.submissions.models.evaluations import Evaluation
from apps.submissions.models.submissions import Submission


class AnswerBlock(ItemBlock):
    """Some of a submission's answers. Only `apps.submissions.answers` reads and writes these rows.

    They are stored as they were read when the file was accepted, so a later change to a reader cannot alter
    them. Their positions are those of the revision that the submission was made for.
    """

    submission = models.ForeignKey(Submission, models.PROTECT, related_name="answer_blocks", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["submission", "last", "first"], name="answer_blocks_by_position")]


class ResultBlock(ItemBlock):
    """Some of an evaluation's results. Only `evaluating.results` reads and writes these rows.

    A retry adds a block, and of two results for one item, the later one counts.
    """

    evaluation = models.ForeignKey(Evaluation, models.PROTECT, related_name="result_blocks", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["evaluation", "last", "first"], name="result_blocks_by_position")]
