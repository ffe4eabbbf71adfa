"""Services that exclude a submission or a whole system from the ranking, and that lift an exclusion.

What is excluded stays listed on the boards, with the maintainer's reason and no rank.
"""

from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from apps.accounts.access import Actor
from apps.audit.services import record_action, required_reason
from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.models import Benchmark
from apps.benchmarks.services import lock_benchmark
from apps.submissions.actions import publish, withdraw
from apps.submissions.conditions import check_competing_keep_rules
from apps.submissions.fields import describe_submission
from apps.submissions.models import Exclusion, Submission, System
from apps.submissions.queries import submissions_visible_to
from apps.submissions.systems import placeholder_owner
from apps.submissions.uploads import clean_line
from apps.web.errors import NotFound
from paribus.errors import field_refusal, in_field, quoted

_MAX_SUBMISSIONS_IN_MESSAGE = 5


class ExclusionPreview(NamedTuple):
    """What an exclusion would cover, for the maintainer to confirm."""

    summary: str
    submissions: list[tuple[str, str]]
    """The link to each submission that would be excluded, and its description."""


def preview_exclusion(
    benchmark: Benchmark, number: int | None, name: str, *, whole_system: bool
) -> ExclusionPreview:
    """Describe the exclusion of submission `number`, or if that is None, of the unscored system `name`."""
    if number is None:
        name = _check_name_is_free(benchmark, name)
        return ExclusionPreview(f"This lists {quoted(name, 120)} as excluded, with no score.", [])
    chosen = _public_submission(benchmark, number)
    affected = benchmark.submissions.select_related("system__owner", "revision", "track").defer("digests")
    if whole_system:
        affected = affected.filter(system=chosen.system)
        summary = f"This excludes all that {chosen.system} has sent or will send. So far that is:"
    else:
        affected = affected.filter(pk=number)
        summary = "This excludes one submission, and none of its system's later uploads:"
    links = [
        (submission.get_absolute_url(), describe_submission(submission))
        for submission in affected.order_by("id")
    ]
    return ExclusionPreview(summary, links)


@transaction.atomic
def exclude(actor: Actor, benchmark: Benchmark, number: int, reason: str, *, whole_system: bool) -> Exclusion:
    """Exclude a submission, or with `whole_system`, all its system's past and future submissions."""
    reason = required_reason(reason)
    benchmark = lock_benchmark(benchmark)
    return _exclude(actor, _public_submission(benchmark, number), reason, whole_system=whole_system)


@transaction.atomic
def exclude_unscored_system(actor: Actor, benchmark: Benchmark, name: str, reason: str) -> Exclusion:
    """List a system that could not be run as excluded, by giving it a submission with no score."""
    reason = required_reason(reason)
    benchmark = lock_benchmark(benchmark)
    owner = placeholder_owner()
    name = _check_name_is_free(benchmark, name)
    system, _ = System.objects.get_or_create(owner=owner, name=name)
    placeholder, _ = benchmark.submissions.get_or_create(
        system=system, file=None, claimed_score=None, uploaded_by=owner
    )
    exclusion = _exclude(actor, placeholder, reason, whole_system=True)
    publish(placeholder, owner)
    return exclusion


@transaction.atomic
def lift_exclusion(actor: Actor, benchmark: Benchmark, number: int, reason: str) -> Exclusion:
    """End an exclusion. A system that was listed only to be excluded leaves the boards."""
    reason = required_reason(reason)
    benchmark = lock_benchmark(benchmark)
    exclusion = benchmark.exclusions.filter(pk=number, until=None).first()
    if exclusion is None:
        raise NotFound(f"{benchmark.slug} has no exclusion {number} in force.")
    if exclusion.submission_id is None:
        placeholders = benchmark.submissions.filter(system=exclusion.system, file=None, claimed_score=None)
        for placeholder in placeholders:
            withdraw(placeholder, placeholder_owner())
    exclusion.until = timezone.now()
    exclusion.save(update_fields=["until"])
    check_competing_keep_rules(benchmark.submissions.filter(system=exclusion.system))
    record_action(actor, benchmark.slug, "lift", f"Lifted the exclusion of {exclusion}.", reason=reason)
    return exclusion


def _public_submission(benchmark: Benchmark, number: int) -> Submission:
    submission = submissions_visible_to(ANONYMOUS).filter(benchmark=benchmark, pk=number).first()
    if submission is None:
        raise NotFound(f"{benchmark.slug} has no public submission {number}.")
    return submission


def _check_name_is_free(benchmark: Benchmark, name: str) -> str:
    """Return the tidied system name. Refuse one that a public submission or claim has already."""
    with in_field("name"):
        name = clean_line(name, "The system's name", 120)
    listed = (
        submissions_visible_to(ANONYMOUS)
        .filter(benchmark=benchmark, system__name__iexact=name)
        .exclude(file=None, claimed_score=None)
    )
    if namesakes := list(listed.order_by("-id")):
        descriptions = "; ".join(map(describe_submission, namesakes[:_MAX_SUBMISSIONS_IN_MESSAGE]))
        raise field_refusal(
            "name",
            f"That name is listed already: {descriptions}. "
            "Exclude what you mean as a submission, or use another name.",
        )
    return name


def _exclude(actor: Actor, submission: Submission, reason: str, *, whole_system: bool) -> Exclusion:
    """Store an exclusion. If one is in force with another reason, it ends as the new one begins."""
    benchmark = submission.benchmark
    target = {"system": submission.system, "submission": None if whole_system else submission}
    earlier = benchmark.exclusions.filter(until=None, **target)
    if identical := earlier.filter(reason=reason).first():
        return identical
    exclusion = benchmark.exclusions.create(reason=reason, **target)
    earlier.exclude(pk=exclusion.pk).update(until=exclusion.since)
    record_action(
        actor,
        benchmark.slug,
        "exclude",
        f"Excluded {exclusion}.",
        reason=reason,
        link=submission.get_absolute_url(),
    )
    return exclusion
