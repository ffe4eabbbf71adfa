"""When a row of a table is a claim that the site has had before, and has since corrected or removed."""

from collections.abc import Collection

from apps.desk.models import RemovedClaim
from apps.submissions.corrections import earlier_versions
from apps.submissions.models import Submission
from paribus.benchmark.hashing import digest

# Two claims of one system are the same claim if they agree in these fields. Stored digests depend on them.
_IDENTIFYING_FIELDS = (
    "revision_id",
    "track_id",
    "date",
    "conditions",
    "source_url",
    "claimed_score",
    "claimed_metric",
)


def corrected_from(claim: Submission) -> Submission | None:
    """Return the stored claim that was identical to this one until it was corrected, if there is one."""
    others = Submission.objects.filter(system=claim.system_id, benchmark=claim.benchmark_id)
    for other in others.exclude(pk=claim.pk).order_by("-id"):
        for version in earlier_versions(other):
            if all(getattr(version, name) == getattr(claim, name) for name in _IDENTIFYING_FIELDS):
                return other
    return None


def remember_removed(claim: Submission, system_names: Collection[str]) -> None:
    """Store a digest of each version of a claim that is about to be erased, under each of these names."""
    versions = [claim, *earlier_versions(claim)]
    digests = {_digest_of(version, name) for version in versions for name in system_names}
    RemovedClaim.objects.bulk_create(RemovedClaim(claim=claim, digest=value) for value in sorted(digests))


def removed_as(claim: Submission) -> Submission | None:
    """Return the placeholder of the removed claim that was identical to this one, if there is one."""
    removed = RemovedClaim.objects.filter(digest=_digest_of(claim, claim.system.name)).first()
    return removed.claim if removed else None


def _digest_of(claim: Submission, system_name: str) -> str:
    fields = {name: getattr(claim, name) for name in _IDENTIFYING_FIELDS}
    fields["date"] = claim.date.isoformat() if claim.date else None
    # A score is a float once it has been stored, whatever it was before.
    fields["claimed_score"] = None if claim.claimed_score is None else float(claim.claimed_score)
    return digest("removed claim", [claim.benchmark_id, system_name, fields])
