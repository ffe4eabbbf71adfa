"""Warnings about how a predictions file was paired with the items.

These cover pairings that were accepted and may still be wrong: shifted positions, ignored records and
reworded questions.
"""

from collections.abc import Sequence

from paribus.benchmark.dataset import Dataset
from paribus.errors import ReadingWarning, Remedy, counted, quoted, quoted_list
from paribus.formats.records import Record
from paribus.predictions.alignment_modes import Alignment
from paribus.predictions.item_index import ItemIndex

_SHIFT_RISK = "its answers may be paired with the wrong questions."


def shift_warning(alignment: Alignment, dataset: Dataset, *, is_requested: bool) -> ReadingWarning | None:
    """Warn if a file that is paired by position does not start or end as the items do.

    One skipped row would shift every later answer, and without questions nothing would show that.
    """
    if alignment.mode == "id" and not is_requested:
        return _shift_warning_by_id(alignment, dataset)
    if not alignment.is_positional or alignment.is_verified:
        return None
    if alignment.mode == "order":
        return _shift_warning_by_order(alignment)
    return _shift_warning_by_position(alignment, dataset)


def _shift_warning_by_id(alignment: Alignment, dataset: Dataset) -> ReadingWarning | None:
    """Warn if the ids count up from 1 where the items' count from 0, since they may be row numbers."""
    if dataset.listings[0].id != "0" or 0 in alignment.positions or alignment.is_verified:
        return None
    ids = {dataset.listings[position].id for position in alignment.positions}
    if len(ids) < 2 or ids != {str(number) for number in range(1, len(ids) + 1)}:
        return None
    remedy = Remedy("pair_by", ["id", "position-from-1"], "Settle it with")
    return ReadingWarning(
        f"The file's ids count up from 1, and the items' from 0. If they are row numbers, {_SHIFT_RISK}",
        remedy,
    )


def _shift_warning_by_order(alignment: Alignment) -> ReadingWarning | None:
    first = alignment.by_position[min(alignment.by_position)][0]
    last = alignment.by_position[max(alignment.by_position)][0]
    if first.is_blank_line or last.is_blank_line:
        fact = "The file has the right length only with its blank first or last line."
        return ReadingWarning(f"{fact} If an answer was skipped, {_SHIFT_RISK}")
    if first.may_be_heading:
        fact = f"The file has the right length only with {first.place}, {quoted(first.answer)}."
        return ReadingWarning(f"{fact} If that is a heading, {_SHIFT_RISK}")
    return None


def _shift_warning_by_position(alignment: Alignment, dataset: Dataset) -> ReadingWarning | None:
    answered = alignment.by_position.keys()
    scored = dataset.positions
    rows = scored if alignment.mode == "subset" else range(len(dataset.listings))
    if any(key.isdecimal() for key in alignment.unknown_keys):
        fact = f"The file has positions beyond the {counted(len(rows), 'row')} of this revision."
        return ReadingWarning(f"{fact} If it follows the order of another revision, {_SHIFT_RISK}")

    reaches_the_end = rows[-1] in answered or answered == set(scored)
    lacks_position_0 = alignment.mode == "position" and 0 not in answered
    if lacks_position_0 and (not reaches_the_end or len(answered) == len(rows) - 1):
        remedy = Remedy("pair_by", ["position-from-1"], "Say so with")
        return ReadingWarning(f"The file has no position 0. If it counts from 1, {_SHIFT_RISK}", remedy)
    if reaches_the_end:
        return None
    fact = f"The file answers {len(answered):,} of {counted(len(rows), 'row')}, and not the last."
    return ReadingWarning(f"{fact} If rows were skipped and the rest renumbered, {_SHIFT_RISK}")


def omission_warnings(
    alignment: Alignment, records: Sequence[Record], index: ItemIndex
) -> list[ReadingWarning]:
    """Warn of records that were ignored, and of items that only the file's order could tell apart."""
    warnings = []
    if alignment.unknown_keys:
        noun = "unknown " + ("position" if alignment.is_positional else alignment.mode)
        warnings.append(
            f"Ignored {counted(len(alignment.unknown_keys), noun)}: {quoted_list(alignment.unknown_keys)}."
        )
    if alignment.mode == "order":
        first = alignment.by_position[min(alignment.by_position)][0]
        skipped_lines = [
            record.answer for record in records[: records.index(first)] if not record.is_blank_line
        ]
        if skipped_lines and first.run == records[0].run:
            warnings.append(f"Took {quoted_list(skipped_lines)} for a heading, and not for an answer.")
    if alignment.mode == "question" and (ambiguous_ids := _ambiguous_item_ids(alignment, index)):
        warnings.append(
            f"Nothing in the file tells apart {counted(len(ambiguous_ids), 'item')} that share a question, "
            f"so their answers were taken in order: {quoted_list(ambiguous_ids)}."
        )
    return [*map(ReadingWarning, warnings)]


def rewording_warning(alignment: Alignment, index: ItemIndex) -> ReadingWarning | None:
    """Warn of records whose question is not their item's. Only a requested mode accepts such records."""
    ids = [
        item.id
        for item in index.dataset.items
        for record in alignment.by_position.get(item.position, ())[:1]
        if record.question and not index.holds_question(record, item.position)
    ]
    if not ids:
        return None
    return ReadingWarning(
        f"On {counted(len(ids), 'item')}, the file's question is not this revision's: {quoted_list(ids)}."
    )


def _ambiguous_item_ids(alignment: Alignment, index: ItemIndex) -> list[str]:
    """Return the ids of the items whose record could equally belong to an item with another prompt."""
    items = {item.position: item for item in index.dataset.items}
    ids = []
    for position, item in items.items():
        if position in alignment.by_position and index.is_question_shared(position):
            candidates = index.positions_asked_by(alignment.by_position[position][0])
            if any(other in items and items[other].prompt_hash != item.prompt_hash for other in candidates):
                ids.append(item.id)
    return ids
