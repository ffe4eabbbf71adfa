"""Erasing a system's name and details, with their former values, once no submission needs them."""

from collections.abc import Collection

from django.db.models import Min, QuerySet
from django.utils import timezone

from apps.desk.models import ImportedDetail
from apps.moderation.erasing import log
from apps.moderation.erasing.append_only import ERASED, delete_rows, overwrite
from apps.submissions.models import Correction, Exclusion, Submission, System
from apps.submissions.removed_names import name_digest, placeholder_name

_PERSONAL_DETAILS = ("affiliation", "homepage", "code_url")


def names_of(system: System) -> set[str]:
    """Return a system's name and all its former ones."""
    former_values = _corrections_of(system).values_list("former", flat=True)
    return {system.name, *(former["name"] for former in former_values if "name" in former)}


def erase_what_is_unused(system_id: int) -> None:
    """Erase a system whose submissions are all removed, or else what it was called before those that stay."""
    system = System.objects.select_for_update(no_key=True).get(pk=system_id)
    names = names_of(system)
    first_use = Submission.objects.filter(system=system).aggregate(first=Min("uploaded_at"))["first"]
    log.erase_system_corrections(system, names, before=first_use)
    if first_use:
        delete_rows(_corrections_of(system).filter(at__lt=first_use))
        return
    log.erase_lifted_exclusions(system, names)
    delete_rows(_corrections_of(system))
    Exclusion.objects.filter(system=system).update(reason=ERASED)
    ImportedDetail.objects.filter(system=system).delete()
    system.co_owners.clear()
    System.objects.filter(pk=system.pk, removed_at=None).update(
        name=_free_placeholder_name(system),
        size_billions=None,
        open_weights=None,
        removed_at=timezone.now(),
        removed_name_digest=name_digest(system.owner_id, system.name),
        **dict.fromkeys(_PERSONAL_DETAILS, ""),
    )


def erase_personal_details(system: System) -> None:
    """Erase what says who is behind a system that stays on the boards."""
    log.erase_system_corrections(system, names_of(system))
    corrections = _corrections_of(system)
    for correction in corrections:
        keep_only(correction, correction.former.keys() - set(_PERSONAL_DETAILS))
    System.objects.filter(pk=system.pk).update(removed_name_digest="", **dict.fromkeys(_PERSONAL_DETAILS, ""))


def keep_only(correction: Correction, field_names: Collection[str]) -> None:
    """Erase a correction's other former values, or the whole correction if it has none of these."""
    row = Correction.objects.filter(pk=correction.pk)
    if kept := {name: value for name, value in correction.former.items() if name in field_names}:
        overwrite(row, former=kept)
    else:
        delete_rows(row)


def _corrections_of(system: System) -> QuerySet[Correction]:
    return Correction.objects.filter(system=system, submission=None)


def _free_placeholder_name(system: System) -> str:
    name = placeholder_name(system.pk)
    # Such names were not always reserved, so the owner may have another system with this one.
    while system.owner.systems.exclude(pk=system.pk).filter(name=name).exists():
        name += "*"
    return name
