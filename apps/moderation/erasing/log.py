"""Erasing text from the audit log. Each entry keeps its time, its actor and its kind of action.

An entry is found by its link, or by the sentence that its service writes. A loose search for a name would
let a user rewrite unrelated entries by choosing that name.
"""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Replace
from django.urls import reverse

from apps.accounts.models import User
from apps.audit.models import AuditEntry
from apps.moderation.erasing.append_only import ERASED, overwrite
from apps.submissions.models import Submission, System

SITE_LOG = ""
"""The log of actions on accounts, in the place of a benchmark's slug. Only the site's maintainers read it."""

_ABOUT_SUBMISSION = {
    "cancel": "Chose to cancel the claim in {}.",
    "correct": "Corrected {}.",
    "exclude": "Excluded {}.",
    "family": "Declared whether the system of {} is of a judge's family.",
    "invalidate": "Invalidated an evaluation of {}.",
    "lift": "Lifted the exclusion of {}.",
    "publish": "Chose to publish the claim in {}.",
    "restore": "Restored an evaluation of {}.",
    "stop": "Cancelled the scoring of {}.",
    "withdraw": "Chose to withdraw the claim in {}.",
}


def pages_of(submission: Submission) -> list[str]:
    """Return the paths of a submission's page and of its evaluations' pages."""
    evaluation_ids = submission.evaluations.values_list("id", flat=True)
    return [submission.get_absolute_url(), *(reverse("evaluation", args=[pk]) for pk in evaluation_ids)]


def erase_submission_entries(submission: Submission) -> None:
    """Leave only a submission's number in the entries about it."""
    number = submission.pk
    log = AuditEntry.objects.filter(benchmark=submission.benchmark.slug)
    linked = Q(link__in=pages_of(submission))
    lifted = Q(action="lift", summary__startswith=f"Lifted the exclusion of submission {number} of ")
    entries = log.filter(linked | lifted)
    subject = f"submission {number} (since removed)"
    for action in set(entries.values_list("action", flat=True)):
        summary = _ABOUT_SUBMISSION.get(action, "Acted on {}.").format(subject)
        overwrite(entries.filter(action=action), summary=summary, reason="")

    of_it = rf"^(Began to revalidate|Cancelled the revalidation of) submission {number}[ .]"
    overwrite(log.filter(summary__regex=of_it), reason="")
    revalidations = submission.benchmark.revalidations.filter(key__regex=rf"^submission \w+ {number}$")
    revalidations.update(reason=ERASED)


def erase_system_corrections(system: System, names: Collection[str], before: datetime | None = None) -> None:
    """Erase the details from the entries that correct a system which has had these names."""
    entries = AuditEntry.objects.filter(action="correct", link="")
    if before:
        entries = entries.filter(at__lt=before)
    for name in names:
        about_it = entries.filter(summary__startswith=f"Corrected the system {name} ({system.owner}): ")
        overwrite(about_it, summary=f"Corrected system {system.pk}. The details have been erased.")


def erase_lifted_exclusions(system: System, names: Collection[str]) -> None:
    summaries = [f"Lifted the exclusion of {name} ({system.owner})." for name in names]
    entries = AuditEntry.objects.filter(action="lift", summary__in=summaries)
    overwrite(entries, summary=f"Lifted the exclusion of system {system.pk} (since removed).", reason="")


def erase_user_name(user: User, system_names: Collection[str], new_name: str) -> None:
    """Put another name in the place of a user's, and erase what was logged about their account."""
    log = AuditEntry.objects.all()
    for name in system_names:
        replace_in_summaries(log, f"{name} ({user})", f"{name} ({new_name})")
    replace_in_summaries(log.filter(action="maintainers"), f"maintainer {user}.", f"maintainer {new_name}.")
    about_account = log.filter(benchmark=SITE_LOG, summary__endswith=f" of {user}.")
    overwrite(about_account, reason="")
    replace_in_summaries(about_account, f" of {user}.", f" of {new_name}.")
    overwrite(log.filter(actor=user, action="discard"), summary="Discarded a draft.")


def replace_in_summaries(entries: QuerySet[AuditEntry], old: str, new: str) -> None:
    replaced = Replace("summary", Value(old), Value(new), output_field=TextField())
    overwrite(entries.filter(summary__contains=old), summary=replaced)
