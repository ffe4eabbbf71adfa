"""Storing a maintainer's labels: previewing a table, adding what is new, and correcting mistakes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from apps.accounts.access import Actor
from apps.audit.services import Visibility, record_action, required_reason
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.judgments import add_correction, add_judgments, stored_judgments
from apps.benchmarks.models import Benchmark, Revision, StoredProtocol
from apps.benchmarks.services import lock_benchmark
from apps.desk.judges.services import answers_for, judge_of
from apps.jobs.services import wake_on_commit
from apps.revalidation.label_rescoring import rescore_corrected
from apps.submissions.uploads import UploadedFile
from paribus.errors import Refusal, counted, prefix_errors, quoted
from paribus.kinds.judged.table import JudgmentRow, UnmatchedRow, match_table
from paribus.scoring.judgments import Judgment

_MAX_LOGGED_CORRECTIONS = 20


@dataclass(frozen=True)
class LabelChange:
    """A correction of the labels of one answer."""

    key: str
    """The key of the stored judgment."""
    item_id: str
    before: Mapping[str, str]
    """The labels that the maintainer saw, by aspect."""
    after: Mapping[str, str]

    @property
    def change(self) -> str:
        """The correction in words, such as "label from no to yes"."""
        aspects = [aspect for aspect in self.after if self.after[aspect] != self.before[aspect]]
        return ", ".join(f"{aspect} from {self.before[aspect]} to {self.after[aspect]}" for aspect in aspects)


@dataclass(frozen=True)
class TablePreview:
    """What storing a table of labels would do."""

    new: dict[str, Judgment]
    already_stored: int
    differing: list[tuple[JudgmentRow, LabelChange]]
    """The rows whose labels are not the stored ones."""
    unmatched: list[UnmatchedRow]
    unused: list[JudgmentRow]
    """New rows for answers that no submission has given. They are stored, for later uploads."""
    unlabelled: int
    """How many rows have no label."""
    still_waiting: int
    """How many answers would have no label afterwards."""
    unlabelled_places: Sequence[str] = ()
    """Where in the file each row with no label is, such as "row 6"."""

    @property
    def corrections(self) -> list[LabelChange]:
        return [correction for _, correction in self.differing]


def preview_table(revision: Revision, protocol: StoredProtocol, file: UploadedFile) -> TablePreview:
    """Say what storing a table would do, and store nothing."""
    answers = answers_for(revision, protocol)
    submitted = [(answer.item, answer.answer) for answer in answers.values()]
    with prefix_errors(file.plain_name):
        table = match_table(file.data, judge_of(protocol), dataset_of(revision).items, submitted)
    stored = stored_judgments(revision.benchmark, table.judgments)
    new = {key: judgment for key, judgment in table.judgments.items() if key not in stored}
    differing = [
        (row, LabelChange(key, row.id, stored[key].labels, table.judgments[key].labels))
        for key, row in table.rows.items()
        if key in stored and stored[key].labels != table.judgments[key].labels
    ]
    return TablePreview(
        new=new,
        already_stored=len(stored) - len(differing),
        differing=differing,
        unmatched=table.unmatched,
        unused=[table.rows[key] for key in new if key not in answers],
        unlabelled=len(table.unlabelled_places),
        still_waiting=sum(answer.judgment is None and key not in new for key, answer in answers.items()),
        unlabelled_places=table.unlabelled_places,
    )


@transaction.atomic
def store_labels(
    actor: Actor,
    revision: Revision,
    protocol: StoredProtocol,
    new: Mapping[str, Judgment],
    corrections: Sequence[LabelChange] = (),
    reason: str = "",
) -> str:
    """Store all of these labels or none, and return a summary. Only corrections need a reason."""
    benchmark = lock_benchmark(revision.benchmark)
    stored = stored_judgments(benchmark, new)
    if count := sum(judgment.labels != new[key].labels for key, judgment in stored.items()):
        raise Refusal(
            f"Other labels have been stored for {counted(count, 'answer')} in the meantime, "
            "so nothing was saved. Send the table again to see which."
        )
    added = add_judgments(benchmark, new)
    if added:
        summary = f"Added judgments of {quoted(judge_of(protocol)['name'])} on {revision}."
        record_action(actor, benchmark.slug, "judgments", summary)
    wake_on_commit()
    outcome = f"Added {counted(added, 'judgment')}."
    if corrections:
        outcome += f" {correct_labels(actor, benchmark, protocol, corrections, reason)}"
    return outcome


@transaction.atomic
def correct_labels(
    actor: Actor,
    benchmark: Benchmark,
    protocol: StoredProtocol,
    corrections: Sequence[LabelChange],
    reason: str,
) -> str:
    """Store corrections, rescore the submissions that used those labels, and return a summary.

    Earlier evaluations stay as they are.
    """
    reason = required_reason(reason)
    benchmark = lock_benchmark(benchmark)
    keys = {correction.key for correction in corrections}
    stored = stored_judgments(benchmark, keys)
    for correction in corrections:
        _check_correction(correction, stored[correction.key])
        judgment = Judgment(correction.after, f"Corrected by a maintainer: {reason}")
        last_correction = add_correction(benchmark, correction.key, judgment)
    changes = [f"item {correction.item_id}, {correction.change}" for correction in corrections]
    if len(changes) > _MAX_LOGGED_CORRECTIONS:
        changes[_MAX_LOGGED_CORRECTIONS:] = [f"and {len(changes) - _MAX_LOGGED_CORRECTIONS:,} more"]
    corrected = f"Corrected {counted(len(corrections), 'judgment')} of {quoted(judge_of(protocol)['name'])}"
    # A label gives away a verdict, which hidden gold keeps from the public.
    summary = f"{corrected}: {'; '.join(changes)}."
    record_action(actor, benchmark.slug, "correction", summary, reason=reason, visibility=Visibility.GOLD)
    rescored = rescore_corrected(actor, benchmark, protocol, keys, f"correction {last_correction.pk}", reason)
    return f"{corrected}. {counted(len(rescored), 'submission')} will be scored again."


def _check_correction(correction: LabelChange, stored: Judgment) -> None:
    """Refuse a correction that changes nothing, or whose label has changed since the maintainer saw it."""
    if stored.labels != correction.before:
        raise Refusal(
            f"The answer to item {correction.item_id} has been corrected in the meantime, to "
            f"{', '.join(stored.labels.values())}, so nothing was saved."
        )
    if correction.after == correction.before:
        raise Refusal("That is the label that it has now. Choose another.")
