"""Pairs the records of a predictions file with a revision's items: by id, by position or by question.

`alignment_modes.py` proposes the possible pairings. This module rejects those that the file contradicts, as
when a record's question is not its item's, and picks one for the whole file or refuses the file.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from paribus.benchmark.dataset import Dataset
from paribus.benchmark.pairing import pair_items
from paribus.errors import ReadingWarning, Refusal, Remedy, RevisionMismatch, counted, quoted, quoted_list
from paribus.formats.records import Record
from paribus.predictions.alignment_modes import ALIGNMENT_MODES, Alignment, candidate_alignments
from paribus.predictions.item_index import ItemIndex

_MISMATCH_MESSAGE = "the file does not match this revision."
_MAX_UNKNOWN_SHARE = 0.1
_MAX_FAULTS_SHOWN = 3
_QUESTION_WIDTH = 120


class _Rejection(NamedTuple):
    """An alignment that the file contradicts, with a sentence that says how."""

    alignment: Alignment
    fault: str


class Aligner:
    """Chooses how the records of one file are paired with the items of one revision.

    With `holds_questions`, every record must contain its item's question. With `keys_are_ids`, the file's
    layout says that its keys are ids, so ids win where positions would fit too.
    """

    def __init__(
        self, index: ItemIndex, *, holds_questions: bool = False, keys_are_ids: bool = False
    ) -> None:
        self._holds_questions = holds_questions
        self._keys_are_ids = keys_are_ids
        self._index = index
        self._dataset = index.dataset

    def align(
        self, records: Sequence[Record], requested: str | None
    ) -> tuple[Alignment, list[ReadingWarning]]:
        """Return the one alignment that fits the records, and any warnings about it.

        `requested` is the mode that the user chose, if any. The file is refused if no mode fits, or if two
        fit that pair it differently.
        """
        if requested is not None and requested not in ALIGNMENT_MODES:
            raise Refusal(f"pair_by must be one of {', '.join(ALIGNMENT_MODES)}, not {quoted(requested)}.")
        (first, *others), warnings = self._best_alignments(records, requested)
        differing_modes = [other.mode for other in others if other.by_position != first.by_position]
        if not differing_modes:
            return first, warnings
        modes = [first.mode, *differing_modes]
        if self._keys_are_ids and first.mode == "id" and not first.unknown_keys:
            return first, _row_number_warnings(records, modes)
        descriptions = " or ".join(ALIGNMENT_MODES[mode] for mode in modes)
        raise Refusal(
            f"the keys can be lined up {descriptions}, and these pair them differently.",
            Remedy("pair_by", modes),
        )

    def _best_alignments(
        self, records: Sequence[Record], requested: str | None
    ) -> tuple[list[Alignment], list[ReadingWarning]]:
        """Return the alignments that fit the most reliable key column, and any warnings about that choice.

        A column that fits by id beats one that fits by position, whichever of them is tried first.
        """
        rejections: list[_Rejection] = []
        best: list[Alignment] = []
        warnings = []
        for candidates in candidate_alignments(records, self._index, requested):
            fitting = self._drop_contradicted(candidates, rejections, is_requested=bool(requested))
            fits_by_id = any(alignment.mode == "id" for alignment in fitting)
            if fitting and (fits_by_id or not best):
                best = fitting
                if not requested:
                    warnings = self._fallback_warnings(best[0], candidates, rejections)
            if fits_by_id or (best and not self._dataset.has_ids):
                break
        if not best:
            raise self._mismatch_refusal(rejections, requested)
        return best, warnings

    def _drop_contradicted(
        self, candidates: Sequence[Alignment], rejections: list[_Rejection], *, is_requested: bool
    ) -> list[Alignment]:
        """Return the candidates that nothing in the file contradicts, and add the others to `rejections`."""
        fitting = []
        for alignment in candidates:
            fault = self._find_fault(alignment, is_requested=is_requested)
            # Dropping the records whose questions were reworded would lose answers that their keys place.
            if not fault and alignment.mode == "question" and alignment.unknown_keys:
                keyed_modes = [mode for mode in self._modes_to_suggest(rejections) if mode != "question"]
                fault = _unknown_keys_fault(alignment) if keyed_modes else ""
            if fault:
                rejections.append(_Rejection(alignment, fault))
            else:
                fitting.append(alignment)
        # Ids with gaps also fit as positions, except that the last few are then out of range.
        if any(alignment.mode == "id" and not alignment.unknown_keys for alignment in fitting):
            return [alignment for alignment in fitting if not alignment.unknown_keys]
        return fitting

    def _find_fault(self, alignment: Alignment, *, is_requested: bool) -> str:
        """Return a sentence that says how the file contradicts an alignment, or "" if it does not."""
        if len(alignment.unknown_keys) > _MAX_UNKNOWN_SHARE * alignment.record_count:
            # A file may answer a larger set. That is accepted by question, or by id on request.
            if is_requested:
                answers_any = not set(alignment.positions).isdisjoint(self._dataset.positions)
                is_superset = answers_any and not alignment.is_positional
            else:
                is_superset = alignment.mode == "question" and alignment.answers_all(self._dataset)
            if not is_superset:
                return _unknown_keys_fault(alignment)
        for position, record in zip(alignment.positions, alignment.records, strict=True):
            can_conflict = record.database or record.question or record.texts
            if can_conflict and (
                conflict := self._find_conflict(record, position, alignment.mode, is_requested)
            ):
                return f"Read {ALIGNMENT_MODES[alignment.mode]}, {record.place} {conflict}."
        return ""

    def _find_conflict(self, record: Record, position: int, mode: str, is_requested: bool) -> str:
        """Return what a record says that is not true of the item at a position, or "" if they agree.

        The text continues a sentence that starts with the record's place in the file.
        """
        listing = self._dataset.listings[position]
        # Scripts fill the gaps in a file with a blank answer on some default database.
        names_database = record.answer and record.database and listing.database
        if names_database and str(record.database).casefold() != str(listing.database).casefold():
            item_database = quoted(listing.database)
            return f"is for the database {quoted(record.database)}, but that item uses {item_database}"
        if mode == "question" or not (record.question or record.texts):
            return ""
        holds_question = self._index.holds_question(record, position)
        if not (holds_question or is_requested):
            question = quoted(listing.question, _QUESTION_WIDTH)
            if record.question:
                record_question = quoted(self._index.long_texts.restore(record.question), _QUESTION_WIDTH)
                return f"is an answer to {record_question}, but that item asks {question}"
            if self._holds_questions:
                return f"does not hold that item's question, {question}"
        if not holds_question or self._index.is_question_shared(position):
            asked_positions = self._index.positions_asked_by(record)
            if asked_positions and position not in asked_positions:
                other = self._dataset.listings[asked_positions[0]]
                return f"is about another item, which asks {quoted(other.question, _QUESTION_WIDTH)}"
        return ""

    def _modes_to_suggest(self, rejections: Sequence[_Rejection]) -> list[str]:
        """Return the rejected modes that would be accepted on request, and would answer most of the items."""
        modes = [
            alignment.mode
            for alignment, _ in rejections
            if not self._find_fault(alignment, is_requested=True)
            and (not alignment.unknown_keys or 2 * len(alignment.by_position) >= len(self._dataset.items))
        ]
        return list(dict.fromkeys(modes))

    def _mismatch_refusal(self, rejections: Sequence[_Rejection], requested: str | None) -> Refusal:
        """Build the refusal of a file that no mode fits. It suggests a `pair_by` mode if one would work."""
        if not rejections:
            return Refusal(f"the file has nothing by which to line it up {ALIGNMENT_MODES[str(requested)]}.")
        # The mode that places the most records is the one that the file was meant for.
        nearest = sorted(rejections, key=lambda rejection: len(rejection.alignment.unknown_keys))
        modes = [] if requested else self._modes_to_suggest(nearest)
        if not modes:
            faults = list(dict.fromkeys(rejection.fault for rejection in nearest))[:_MAX_FAULTS_SHOWN]
            return RevisionMismatch(
                " ".join([_MISMATCH_MESSAGE, *faults, _describe_expected_keys(self._dataset)])
            )
        alignment, fault = next(rejection for rejection in nearest if rejection.alignment.mode == modes[0])
        if fault == _unknown_keys_fault(alignment):
            lead = "If it answers a larger set of items, score those that are here with"
        else:
            lead = "If the questions were only reworded, score it all the same with"
        return RevisionMismatch(f"{_MISMATCH_MESSAGE} {fault}", Remedy("pair_by", modes[:1], lead))

    def _fallback_warnings(
        self, alignment: Alignment, candidates: Sequence[Alignment], rejections: Sequence[_Rejection]
    ) -> list[ReadingWarning]:
        """Warn that row numbers were used because the file's ids did not fit, unless questions confirm them.

        `candidates` are the alignments of the key column from which `alignment` was chosen.
        """
        if not alignment.is_positional or alignment.is_verified or not rejections:
            return []
        earlier_column_failed = all(rejections[0].alignment is not candidate for candidate in candidates)
        if earlier_column_failed or self._keys_are_ids:
            return [
                ReadingWarning(
                    f"The file's ids do not fit, so its row numbers were used. {rejections[0].fault}"
                )
            ]
        return []


def carry_over(answers: Mapping[int, Any], source: Dataset, target: Dataset) -> dict[int, Any]:
    """Move answers from their items' positions in `source` to the same items' positions in `target`."""
    pairs = pair_items(source, target)
    return {position: answers[item.position] for position, item in pairs.items() if item.position in answers}


def _unknown_keys_fault(alignment: Alignment) -> str:
    noun = "question" if alignment.mode == "question" else "key"
    share = f"{len(alignment.unknown_keys):,} of its {counted(alignment.record_count, noun)}"
    return (
        f"Read {ALIGNMENT_MODES[alignment.mode]}, "
        f"no item is named by {share} ({quoted_list(alignment.unknown_keys, 3)})."
    )


def _describe_expected_keys(dataset: Dataset) -> str:
    if dataset.has_ids:
        return f"Its items have ids such as {quoted_list([item.id for item in dataset.items[:3]])}."
    last = len(dataset.listings) - 1
    return f"Its manifest names no column of ids, so its items go by their positions, from 0 to {last:,}."


def _row_number_warnings(records: Sequence[Record], modes: Sequence[str]) -> list[ReadingWarning]:
    """Warn if the file's ids count up from 0 or 1, since they may be row numbers and not the items' ids."""
    keys = list(dict.fromkeys(record.keys[0] for record in records))
    if not any(keys == [str(number) for number in range(first, first + len(keys))] for first in (0, 1)):
        return []
    text = (
        "The file's ids count up as row numbers do. They were read as ids, "
        "and as positions they would pair differently."
    )
    return [ReadingWarning(text, Remedy("pair_by", modes, "Settle it with"))]
