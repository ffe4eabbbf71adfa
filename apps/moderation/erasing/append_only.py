"""The only way to change a row of an append-only table. It allows no more than an erasure needs."""

from typing import Any

from django.db.models import Model, QuerySet

from apps.audit.models import AuditEntry
from apps.benchmarks.models import StoredJudgment
from apps.benchmarks.models.judgments import JudgmentCorrection
from apps.desk.models import TrialResult
from apps.submissions.models import Correction

ERASED = "Erased."
"""What stands in place of a text that must not be empty."""

_ERASABLE_FIELDS: dict[type[Model], set[str]] = {
    AuditEntry: {"summary", "reason", "link"},
    Correction: {"former"},
    JudgmentCorrection: {"reasoning"},
    StoredJudgment: {"reasoning"},
}
_ERASABLE_ROWS = (Correction, TrialResult)


def overwrite(rows: QuerySet[Any], **values: Any) -> None:
    """Replace fields that can hold a user's text."""
    if not values.keys() <= _ERASABLE_FIELDS.get(rows.model, set()):
        raise TypeError(f"The {' and '.join(values)} of a {rows.model._meta.verbose_name} is never erased.")
    _unguarded(rows).update(**values)


def delete_rows(rows: QuerySet[Any]) -> None:
    if rows.model not in _ERASABLE_ROWS:
        raise TypeError(f"A {rows.model._meta.verbose_name} is never deleted.")
    _unguarded(rows).delete()


def _unguarded(rows: QuerySet[Any]) -> QuerySet[Any]:
    return QuerySet(rows.model).filter(pk__in=rows.values("pk"))
