"""Stores defect reports and maintainers' reviews of them, and validates a defect before it is saved."""

import uuid
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.utils import timezone

from apps.accounts.access import Actor
from apps.audit.services import Visibility, record_action
from apps.benchmarks.access import maintains
from apps.benchmarks.models import Revision
from apps.benchmarks.services import lock_benchmark
from apps.defects.models import Defect
from apps.defects.queries import Ledger
from apps.defects.rules import is_thread_url, split_names
from paribus.errors import Refusal, field_refusal, in_field, quoted, quoted_list
from paribus.text import is_safe_text, sanitize_lines

MAX_UNREVIEWED = 50
_MAX_LENGTHS = {
    "title": 300,
    "type": 200,
    "reporter": 200,
    "seed": 300,
    "summary": 10_000,
    "note": 10_000,
    "run_record": 20_000,
}
_DECISION_FIELDS = ("confirmation", "resolution", "level")


@transaction.atomic
def report(actor: Actor, revision: Revision, **fields: Any) -> Defect:
    """Store and return a defect with these fields. With no `names`, it is about the whole benchmark."""
    benchmark = lock_benchmark(revision.benchmark)
    unreviewed = benchmark.defects.filter(reported_by=actor, reviewed_at=None)
    if actor and not maintains(actor, benchmark) and unreviewed.count() >= MAX_UNREVIEWED:
        raise Refusal(f"{MAX_UNREVIEWED} of your reports are waiting for a maintainer, which is the limit.")
    fields.setdefault("scope", Defect.Scope.ITEMS if fields.get("names") else Defect.Scope.BENCHMARK)
    defect = Defect(
        benchmark=benchmark, revision=revision, reported_by=actor, reported_at=timezone.now(), **fields
    )
    defect.names = _split_item_names(defect, defect.names)
    defect.reporter = defect.reporter or str(actor or "")
    defect.key = f"{benchmark.slug}__{uuid.uuid4().hex[:12]}"
    clean_defect(defect)
    # A form that is sent twice makes one report.
    cleaned_fields = {name: getattr(defect, name) for name in fields}
    if identical_report := unreviewed.filter(revision=revision, **cleaned_fields).first():
        return identical_report
    defect.save()
    return defect


@transaction.atomic
def review(actor: Actor, defect: Defect, **fields: Any) -> Defect:
    """Apply a maintainer's edits to a defect, and write what changed to the audit log."""
    lock_benchmark(defect.benchmark)
    if not Defect.objects.filter(pk=defect.pk).exists():
        raise Refusal(f"Defect report {defect.pk} has been removed.")
    defect.refresh_from_db()
    if "names" in fields:
        fields["names"] = _split_item_names(defect, fields["names"])
    changed = [name for name, value in fields.items() if getattr(defect, name) != value]
    if "level" in changed:
        defect.level_inferred = False
    if "resolution" in changed and fields["resolution"] != Defect.Resolution.FIXED:
        defect.fixed_in = None
        defect.fix_url = ""
    for name in changed:
        setattr(defect, name, fields[name])
    if not changed:
        return defect
    clean_defect(defect)
    defect.reviewed_at = timezone.now()
    defect.save()
    summary = _review_summary(defect, changed)
    record_action(
        actor,
        defect.benchmark.slug,
        "review",
        summary,
        link=defect.get_absolute_url(),
        visibility=Visibility.GOLD,
    )
    return defect


def _review_summary(defect: Defect, changed: list[str]) -> str:
    """Return the audit log's sentence for a review that changed these fields."""
    new_values = [getattr(defect, name) for name in _DECISION_FIELDS if name in changed]
    decisions = [str(value) for value in new_values if value]
    if "fixed_in" in changed and defect.fixed_in:
        decisions.append(f"corrected in {defect.fixed_in}")
    if "duplicate_of" in changed and defect.duplicate_of:
        decisions.append(f"a duplicate of {defect.duplicate_of_id}")
    return f"Reviewed defect {defect.pk}: {', '.join(decisions) or 'changed its details'}."


def _split_item_names(defect: Defect, lines: list[str]) -> list[str]:
    return split_names(lines, partial(Ledger(defect.revision).positions, defect))


def clean_defect(defect: Defect) -> None:
    """Normalize a defect's text and lists in place, and raise `Refusal` if it breaks a rule of the ledger."""
    _clean_text_fields(defect)
    defect.names = list(dict.fromkeys(defect.names))
    defect.sources = list(dict.fromkeys(defect.sources))
    _check_item_names(defect)
    for url in defect.sources:
        _check_link(url, "sources")
    if defect.fix_url:
        _check_link(defect.fix_url, "fix_url")
    if defect.level == Defect.Level.L3 and not (defect.run_record or defect.level_inferred):
        raise field_refusal("run_record", "L3 means that it was reproduced, so it needs a record of the run.")
    with in_field("duplicate_of"):
        _check_duplicate(defect)
    with in_field("resolution"):
        _check_fix(defect)


def _clean_text_fields(defect: Defect) -> None:
    for field, max_length in _MAX_LENGTHS.items():
        text = sanitize_lines(getattr(defect, field)).strip()
        setattr(defect, field, text)
        if len(text) > max_length:
            label = field.replace("_", " ")
            raise field_refusal(field, f"A defect's {label} may have up to {max_length:,} characters.")
    if not defect.title:
        raise field_refusal("title", "A defect needs a title.")


def _check_item_names(defect: Defect) -> None:
    if invalid_names := [name for name in defect.names if not (0 < len(name) <= 300 and is_safe_text(name))]:
        raise field_refusal("names", f"{quoted_list(invalid_names)} cannot be the name of an item.")
    if defect.names and defect.scope != Defect.Scope.ITEMS:
        raise field_refusal("names", "A defect of the whole benchmark names no items.")
    if not defect.names and defect.scope == Defect.Scope.ITEMS:
        raise field_refusal("names", "Name the items that have the defect.")


def _check_link(url: str, field: str) -> None:
    try:
        URLValidator(["http", "https"])(url if is_safe_text(url) else "")
    except ValidationError:
        raise field_refusal(field, f"{quoted(url)} is not an http or https address.") from None


def _check_duplicate(defect: Defect) -> None:
    original = defect.duplicate_of
    if original is None:
        return
    if original == defect or original.benchmark_id != defect.benchmark_id:
        raise Refusal("A defect can only be a duplicate of another one of its benchmark.")
    if original.duplicate_of_id:
        raise Refusal(f"Defect {original.pk} is itself a duplicate. Name defect {original.duplicate_of_id}.")
    if defect.duplicates.exists():
        raise Refusal("Other defects are duplicates of this one. Point them to the original first.")


def _check_fix(defect: Defect) -> None:
    """Refuse a fixed defect that has no evidence of its fix, and evidence on one that is not fixed."""
    if defect.resolution != Defect.Resolution.FIXED:
        if defect.fixed_in or defect.fix_url:
            raise Refusal("Evidence of a fix goes with the resolution fixed.")
    elif defect.fix_url and is_thread_url(defect.fix_url):
        raise field_refusal(
            "fix_url",
            "A closed thread is not evidence of a fix. Link to the change, or name the correcting revision.",
        )
    elif defect.fixed_in:
        with in_field("fixed_in"):
            _check_corrects(defect.fixed_in, defect)
    elif not defect.fix_url:
        raise Refusal("Fixed needs evidence: the correcting revision, or a link to the change.")


def _check_corrects(revision: Revision, defect: Defect) -> None:
    """Refuse a revision as the defect's fix, unless it removes or changes each of the defect's items."""
    faulty_revisions = defect.faulty_revisions(revision)
    if not faulty_revisions:
        raise Refusal(f"{revision} is not later than {defect.revision}, on which this was reported.")
    fixed_ledger = Ledger(revision)
    faulty_ledgers = [Ledger(faulty_revision) for faulty_revision in faulty_revisions]
    if defect.names and not any(ledger.all_positions([defect]) for ledger in faulty_ledgers):
        raise Refusal(
            f"No earlier revision has {quoted_list(defect.names)}, so {revision} is no evidence. "
            "Link to the change."
        )
    unchanged = []
    for name in defect.names:
        new_hashes = _item_hashes(fixed_ledger, defect, name)
        old_hashes = [_item_hashes(ledger, defect, name) for ledger in faulty_ledgers]
        if new_hashes and all(hashes == new_hashes for hashes in old_hashes if hashes):
            unchanged.append(name)
    if unchanged:
        raise Refusal(
            f"{revision} changes neither the prompt nor the gold of {quoted_list(unchanged)}, "
            "so it is no evidence."
        )


def _item_hashes(ledger: Ledger, defect: Defect, name: str) -> set[tuple[str, str]]:
    """Return the prompt hash and gold hash of each item with this name in the ledger's revision."""
    items = ledger.revision.items.filter(position__in=ledger.positions(defect, name))
    return set(items.values_list("prompt_hash", "gold_hash"))
