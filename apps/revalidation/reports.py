"""How far a revalidation has got, and what it changed."""

from dataclasses import dataclass, replace

from django.db.models import Count, F, Q, QuerySet, Sum

from apps.benchmarks.models import GoldRun, Item
from apps.benchmarks.queries import Unknown
from apps.boards import spelling
from apps.boards.diffs import Movement, movements
from apps.boards.facts import scores_of, setting_of
from apps.boards.ranking import rank
from apps.boards.snapshots import Snapshot, protocol_at
from apps.jobs.models import Job
from apps.jobs.places import progress_of
from apps.revalidation.models import Rescoring, Revalidation
from apps.submissions.models import Evaluation


@dataclass(frozen=True)
class Progress:
    total: int
    scored: int
    changed: int
    failed: int
    """Or given up, as on cancelling."""
    items_done: int
    items_total: int
    note: str


@dataclass(frozen=True)
class Score:
    value: float | None
    metric: str

    def __str__(self) -> str:
        return f"{spelling.score(self.value)} {self.metric}"


@dataclass(frozen=True)
class Change:
    rescoring: Rescoring
    verdicts: list[tuple[int, str, str, str]]
    """Each item's position and id, and its verdicts before and after."""
    before: Score | None
    after: Score | None
    cause: str


def find_revalidation(number: int) -> Revalidation:
    """The caller checks that the viewer maintains its benchmark."""
    found = Revalidation.objects.select_related("benchmark").filter(pk=number).first()
    if found is None:
        raise Unknown(f"There is no revalidation {number}.")
    return found


def progress(revalidation: Revalidation) -> Progress:
    scored = Q(after__scored_at__isnull=False)
    counts = revalidation.rescorings.aggregate(
        total=Count("id"),
        scored=Count("id", filter=scored),
        changed=Count("id", filter=Q(changes__0__isnull=False)),
        failed=Count("id", filter=Q(settled=True, changes__isnull=True)),
        items_done=Sum("after__job__done", default=0),
        items_total=Sum("gold_run__revision__n", default=0),
    )
    own = Q(pk__in=revalidation.rescorings.values("after__job")) | Q(
        pk__in=revalidation.gold_runs.values("job")
    )
    waiting = (
        Job.objects.filter(own, state__in=Job.UNFINISHED)
        .order_by(F("after").desc(nulls_last=True), "id")
        .first()
    )
    return Progress(**counts, note=progress_of(waiting).note if waiting else "")


def of_note(revalidation: Revalidation) -> QuerySet[Rescoring]:
    """Those that failed, had no score before, or differ in a verdict or in the score."""
    # Under another protocol another metric may rank, so the shares can differ where nothing else does.
    same = Q(changes=[], before__isnull=False, before__shares=F("after__shares"))
    related = (
        "submission__system__owner",
        "gold_run__revision",
        "before__protocol",
        "after__protocol",
        "after__job",
    )
    own = revalidation.rescorings.filter(settled=True)
    return own.exclude(pk__in=own.filter(same)).select_related(*related)


def described(rescorings: list[Rescoring]) -> list[Change]:
    items = Item.objects.filter(revision__in={each.gold_run.revision_id for each in rescorings})
    names = {(revision, at): name for revision, at, name in items.values_list("revision", "position", "name")}
    return [
        Change(
            each,
            [(at, names[each.gold_run.revision_id, at], old, new) for at, old, new in each.changes or ()],
            _score(each.before),
            _score(each.after),
            ""
            if each.changes is not None
            else each.after.job.cause
            if each.after
            else "It was never queued.",
        )
        for each in rescorings
    ]


def rank_changes(revalidation: Revalidation) -> list[tuple[GoldRun, list[Movement]]]:
    """The public boards as they were when it began, with only its own scores put in."""
    found = []
    for run in GoldRun.objects.filter(pk__in=revalidation.rescorings.values("gold_run")).order_by("id"):
        began = revalidation.created_at
        before = Snapshot(run.revision, protocol_at(run.revision, began), began)
        own = Evaluation.objects.filter(pk__in=revalidation.rescorings.filter(gold_run=run).values("after"))
        whose = dict(own.values_list("id", "submission"))
        scores = {whose[number]: each for number, each in scores_of(own.exclude(scored_at=None)).items()}
        kept = before.protocol == run.protocol
        entries = [
            replace(it, scored=scores.get(it.submission, it.scored if kept else None))
            for it in before.entries
        ]
        setting = setting_of(run.revision, run.protocol, began)
        moves = [
            each
            for track, ranking in before.rankings.items()
            for each in movements(track, ranking, rank(entries, setting, track))
            if each.moved
        ]
        found.append((run, moves))
    return found


def _score(evaluation: Evaluation | None) -> Score | None:
    """On the items whose prompt the system saw, as a board shows it."""
    if evaluation is None or evaluation.scored_at is None:
        return None
    metric = evaluation.protocol.rules.primary_metric
    return Score(evaluation.unchanged["metrics"].get(metric), evaluation.protocol.kind.metrics[metric])
