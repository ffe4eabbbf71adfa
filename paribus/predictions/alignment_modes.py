"""The modes in which a predictions file can be paired with items, and the pairing that each mode gives.

A key such as "7" may be an id, a position from 0 or a position from 1. This module builds a candidate
alignment for each meaning, and `alignment.py` chooses among them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from paribus.benchmark.dataset import Dataset
from paribus.errors import Refusal, RevisionMismatch, counted, quoted
from paribus.formats.records import POSITION, Record
from paribus.formats.tables.rows import KEY
from paribus.predictions.item_index import ItemIndex

_QUOTED_CHARACTERS = 200
_MAX_DIGITS = 20

# Each mode's name, as `pair_by` takes it, and its description in messages.
ALIGNMENT_MODES = {
    "id": "by question id",
    "position": "by position",
    "position-from-1": "by position, counted from 1",
    "subset": "by position among the scored items",
    "order": "by the order of the file",
    "question": "by question text",
}


class Alignment(Struct, frozen=True, dict=True):
    """The records that would answer each item in one mode."""

    mode: str
    positions: Sequence[int]
    """For each of `records`, the position of its item in the whole items file."""
    records: Sequence[Record]
    """The records that match an item. One that matches several is here once for each."""
    unknown_keys: Sequence[str]
    """The keys of the records that match no item."""
    record_count: int

    @cached_property
    def by_position(self) -> Mapping[int, Sequence[Record]]:
        """The records of each item that has any."""
        by_position = defaultdict(list)
        for position, record in zip(self.positions, self.records, strict=True):
            by_position[position].append(record)
        return dict(by_position)

    def answers_all(self, dataset: Dataset) -> bool:
        """Return whether every scored item has a record."""
        return self.positions == dataset.positions or set(self.positions).issuperset(dataset.positions)

    @property
    def is_positional(self) -> bool:
        return self.mode not in ("id", "question")

    @property
    def is_verified(self) -> bool:
        """Whether the records have questions, so that a wrong pairing would have been noticed."""
        return all(records[0].question or records[0].texts for records in self.by_position.values())


# The position of the item that a key matches, a list of them if it matches several, or None.
_Match = int | list[int] | None


def describe_reading(mode: str, answer_column: str) -> str:
    """Say how a file was read, as in "by question id, with the answers in 'pred'"."""
    return ALIGNMENT_MODES[mode] + (f", with the answers in {quoted(answer_column)}" if answer_column else "")


def candidate_alignments(
    records: Sequence[Record], index: ItemIndex, requested: str | None
) -> Iterator[list[Alignment]]:
    """Yield the possible alignments in groups, from the most reliable key to the least.

    Each key column gives one group. The order of the file comes next, and the text of the questions last.
    """
    filled = [record for record in records if not record.is_blank_line]
    key_columns = filled[0].key_columns
    if requested not in ("order", "question"):
        for column in key_columns:
            keys = [record.key_in(column) for record in filled]
            modes = _modes_to_try(column, keys, index.dataset, requested, has_prompts=bool(filled[0].texts))
            yield [_align_by_key(mode, keys, filled, index) for mode in modes]
    has_questions = any(record.question or record.texts or " " in record.key_in(KEY) for record in filled)
    if requested == "order" or (not key_columns and requested in (None, "position", "subset")):
        if in_order := _align_by_order(records, index.dataset):
            yield [in_order]
        elif requested or not has_questions:
            raise RevisionMismatch(_wrong_length_message(filled, index.dataset))
    if has_questions and requested in (None, "question"):
        questions = [index.long_texts.restore(_question_of(record))[:_QUOTED_CHARACTERS] for record in filled]
        matches = [_as_match(index.positions_asked_by(record)) for record in filled]
        yield [_assign_to_items("question", questions, matches, filled)]


def _as_match(positions: list[int]) -> _Match:
    return positions[0] if len(positions) == 1 else positions or None


def _modes_to_try(
    column: str, keys: Sequence[str], dataset: Dataset, requested: str | None, *, has_prompts: bool
) -> list[str]:
    """Return the modes in which a column of keys could be meant.

    More are tried if the records have prompts, since the questions in those will expose a wrong mode.
    """
    if column == POSITION:
        return [] if requested == "id" else [requested or "position"]
    if requested:
        return [requested]
    modes = ["id"] if dataset.has_ids else []
    # Only counting from 1 reaches the number of rows, and it has no 0.
    counts_from_1 = "0" not in keys and str(len(dataset.listings)) in keys
    modes.append("position-from-1" if counts_from_1 else "position")
    scored_count = len(dataset.items)
    scores_a_subset = scored_count < len(dataset.listings)
    if scores_a_subset and _are_most_numbers_below(set(keys), scored_count):
        modes.append("subset")
    if has_prompts and not counts_from_1:
        modes.append("position-from-1")
    return modes


def _are_most_numbers_below(keys: set[str], count: int) -> bool:
    return len(keys) >= 0.9 * count and keys <= set(map(str, range(count)))


def _align_by_key(mode: str, keys: Sequence[str], records: Sequence[Record], index: ItemIndex) -> Alignment:
    dataset = index.dataset
    positions_by_key: Mapping[str, _Match]
    if mode == "id":
        if not dataset.has_ids:
            raise Refusal(
                "the file cannot be lined up by question id, since this revision's items have none."
            )
        positions_by_key = index.by_id
    elif mode == "subset":
        positions_by_key = {str(number): position for number, position in enumerate(dataset.positions)}
    else:
        first = 1 if mode == "position-from-1" else 0
        numbers = range(first, first + len(dataset.listings))
        positions_by_key = {
            key: number - first
            for key in keys
            if key.isdecimal() and len(key) < _MAX_DIGITS
            if (number := int(key)) in numbers and str(number) == key
        }
    return _assign_to_items(mode, keys, list(map(positions_by_key.get, keys)), records)


def _assign_to_items(
    mode: str, keys: Sequence[str], matches: Sequence[_Match], records: Sequence[Record]
) -> Alignment:
    """Build an alignment, given each record's key and what that matches.

    A key may match several items. If the file repeats it as often, its records are dealt out to those items
    in order. Otherwise each of the items gets all of them.
    """
    positions = []
    assigned = []
    groups = defaultdict(list)
    unknown_keys = []
    for key, match, record in zip(keys, matches, records, strict=True):
        if match is None:
            unknown_keys.append(key)
        elif isinstance(match, int):
            positions.append(match)
            assigned.append(record)
        else:
            groups[record.run, tuple(match)].append(record)
    for (_, shared_positions), group in groups.items():
        divides_evenly = len(group) % len(shared_positions) == 0
        for offset, position in enumerate(shared_positions):
            dealt = group[offset :: len(shared_positions)] if divides_evenly else group
            positions += [position] * len(dealt)
            assigned += dealt
    return Alignment(mode, positions, assigned, unknown_keys, len(records))


def _question_of(record: Record) -> str:
    return record.question or next(iter(record.texts), None) or record.key_in(KEY)


def _align_by_order(records: Sequence[Record], dataset: Dataset) -> Alignment | None:
    """Pair each run's records with all the rows, or else the scored items. Return None if neither fits."""
    by_run = defaultdict(list)
    for record in records:
        by_run[record.run].append(record)
    if len(by_run) > 1:
        # Blank lines belong to no run.
        by_run.pop("", None)
    for positions in (list(range(len(dataset.listings))), dataset.positions):
        runs = [_cut_to_length(run, len(positions)) for run in by_run.values()]
        if all(runs):
            in_order = [record for run in runs for record in run]
            return Alignment("order", positions * len(runs), in_order, [], len(positions))
    return None


def _cut_to_length(records: Sequence[Record], length: int) -> Sequence[Record]:
    """Return exactly `length` records, or none if dropping headings and blank lines cannot give that many.

    Blank lines are spacing if the other records are enough, and otherwise they are blank answers.
    """
    filled = [record for record in records if not record.is_blank_line]
    excess = len(filled) - length
    if excess >= 0 and all(record.may_be_heading for record in filled[:excess]):
        return filled[excess:]
    if len(records) >= length and all(record.is_blank_line for record in records[length:]):
        return records[:length]
    return []


def _wrong_length_message(records: Sequence[Record], dataset: Dataset) -> str:
    row_count = len(dataset.listings)
    scored_count = len(dataset.items)
    run_count = len({record.run for record in records})
    in_runs = f" in {run_count} runs" if run_count > 1 else ""
    subset = f", of which {scored_count:,} are scored" if scored_count < row_count else ""
    return (
        f"the file is a bare list of {counted(len(records), 'answer')}{in_runs}, but this revision has "
        f"{counted(row_count, 'item')}{subset}. Without ids, nothing says which is which."
    )
