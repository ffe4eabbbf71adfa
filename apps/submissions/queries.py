"""Read-only queries about submissions: who may see them, and which evaluation counts."""

from datetime import datetime

from django.contrib.auth.models import AnonymousUser
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts.access import Viewer
from apps.benchmarks.gold_access import benchmarks_hidden_from
from apps.benchmarks.models import Pairing, Revision, StoredProtocol
from apps.benchmarks.validity import only_valid
from apps.jobs.models import Job
from apps.submissions.models import Evaluation, Event, Submission
from apps.submissions.systems import systems_of
from apps.web.errors import NotFound

# The fields of an evaluation that grow with its items. Only boards read them.
ITEM_COLUMNS = ("statistics", "outcomes")

# Matches an evaluation on a revision whose prompts differ from those that the predictions were made for.
# The score of such an evaluation is on the unchanged items.
HAS_CHANGED_PROMPTS = Q(
    Exists(
        Pairing.objects.filter(
            source=OuterRef("submission__revision"), target=OuterRef("revision"), changed_prompts__gt=0
        )
    )
)


class Removed(NotFound):
    """What was asked for belongs to a submission that has been removed. The HTTP status is 410."""

    def __init__(self, submission: Submission) -> None:
        super().__init__(
            f"Submission {submission.pk} was removed on {submission.removed_at:%Y-%m-%d}: "
            f"{submission.removal_reason}"
        )
        self.submission = submission


def submissions_visible_to(
    viewer: Viewer, at: datetime | None = None, *, include_removed: bool = False
) -> QuerySet[Submission]:
    """Return the submissions that a viewer may read.

    They are those that have been published (by the time `at`, if it is given), those of the viewer's own
    systems, and all those of the benchmarks that the viewer maintains.
    """
    publications = Event.objects.filter(submission=OuterRef("pk"), action=Event.Action.PUBLISH)
    if at:
        publications = publications.filter(at__lte=at)
    published = Q(Exists(publications))
    submissions = Submission.with_removed.all() if include_removed else Submission.objects.all()
    if isinstance(viewer, AnonymousUser):
        return submissions.filter(published)
    if viewer.is_maintainer:
        return submissions
    own = Q(system__in=systems_of(viewer, include_removed=include_removed))
    return submissions.filter(published | own | Q(benchmark__in=viewer.maintained_ids))


def find_submission(viewer: Viewer, number: int, *, include_removed: bool = False) -> Submission:
    """Return a submission that the viewer may read. A private one is refused just as an absent one is."""
    related = ("benchmark", "system__owner", "revision__protocol", "track", "file")
    visible = submissions_visible_to(viewer, include_removed=True)
    submission = visible.select_related(*related).filter(pk=number).first()
    if submission is None:
        raise NotFound(f"There is no submission {number}, or it is private.")
    if submission.removed_at and not include_removed:
        raise Removed(submission)
    return submission


def replacement_of(viewer: Viewer, claim: Submission) -> Submission | None:
    """Return the newest file that was attached to a claim and that the viewer may read.

    A file that was withdrawn, or that will have no score, no longer takes the claim's place.
    """
    if not claim.is_claim:
        return None
    live_evaluations = Evaluation.objects.filter(submission=OuterRef("pk")).exclude(
        job__state__in=Job.ABANDONED
    )
    for attached in (
        submissions_visible_to(viewer).filter(Exists(live_evaluations), replaces=claim).order_by("-id")
    ):
        last_event = attached.events.last()
        if last_event is None or last_event.action != Event.Action.WITHDRAW:
            return attached
    return None


def evaluations_visible_to(viewer: Viewer) -> QuerySet[Evaluation]:
    """Return the scored evaluations that a viewer may read."""
    scored = Evaluation.objects.filter(submission__in=submissions_visible_to(viewer), scored_at__isnull=False)
    return scored.exclude(HAS_CHANGED_PROMPTS & Q(revision__benchmark__in=benchmarks_hidden_from(viewer)))


def find_evaluation(viewer: Viewer, number: int) -> Evaluation:
    """Return a scored evaluation that the viewer may read, or raise `NotFound`."""
    scored = evaluations_visible_to(viewer).defer(*ITEM_COLUMNS)
    evaluation = scored.select_related("submission", "revision", "protocol").filter(pk=number).first()
    if evaluation is None:
        removed = submissions_visible_to(viewer, include_removed=True).exclude(removed_at=None)
        if submission := removed.filter(evaluations=number).first():
            raise Removed(submission)
        raise NotFound(f"There is no evaluation {number}, or it is private or not yet scored.")
    return evaluation


def scored_evaluations(
    revision: Revision, protocol: str, at: datetime | None = None, *, include_removed: bool = False
) -> QuerySet[Evaluation]:
    """Return the evaluations under a protocol that are scored and valid, now or at a past time.

    Those of removed submissions have only their figures, which past boards need.
    """
    scored = revision.evaluations.filter(protocol=protocol, scored_at__isnull=False)
    if not include_removed:
        scored = scored.filter(submission__removed_at=None)
    return only_valid(scored.filter(scored_at__lte=at) if at else scored, at)


def shown_evaluations(
    revision: Revision,
    protocol: str | None = None,
    at: datetime | None = None,
    *,
    include_removed: bool = False,
) -> QuerySet[Evaluation]:
    """Return each submission's newest valid evaluation, which is the one that a board shows.

    By default, that is now, and under the revision's current protocol.
    """
    scored = scored_evaluations(
        revision, protocol or revision.protocol_id, at, include_removed=include_removed
    )
    return scored.filter(~Exists(scored.filter(submission=OuterRef("submission"), pk__gt=OuterRef("pk"))))


def positions_unchanged_since(made_for: int | None, revision: Revision) -> set[int] | None:
    """Return the positions in `revision` whose prompt is the same in the revision with the id `made_for`.

    Return None if the two are one revision, on which a system saw every prompt.
    """
    pairing = Pairing.objects.filter(source=made_for, target=revision).only("unchanged").first()
    return None if pairing is None else set(pairing.unchanged)


def with_required_runs(submissions: QuerySet[Submission], protocol: StoredProtocol) -> QuerySet[Submission]:
    """Leave out the submissions that lack the number of runs which a protocol requires, if any."""
    required = protocol.rules.runs
    return submissions if required is None else submissions.filter(runs=required)
