"""Lining up a predictions file with a revision, in one way for the whole file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paribus.errors import Refusal, counted, quoted, some
from paribus.predictions.records import Record
from paribus.revisions import Revision, pair_items

WAYS = {
    "id": "by question id",
    "position": "by position",
    "subset": "by position among the scored items",
}


@dataclass(frozen=True)
class Alignment:
    answers: Mapping[int, Any]
    """By position in the whole items file, for the scored items that the predictions file names."""
    lined_up: str
    warnings: Sequence[str]


@dataclass(frozen=True)
class _Reading:
    """What a file's keys would mean in one way."""

    way: str
    description: str
    paired: Mapping[int, Sequence[Record]]
    unknown: Sequence[str]


def align(records: Sequence[Record], revision: Revision, way: str | None = None) -> Alignment:
    readings = [each for each in _readings(records, revision) if way in (None, each.way)]
    if not readings:
        reason = (
            "the revision's items have no ids" if way == "id" else "its keys do not count the scored items"
        )
        raise Refusal(f"the file cannot be lined up {WAYS[str(way)]}: {reason}.")
    faults = [_fault(reading, len(records), revision) for reading in readings]
    possible = [reading for reading, fault in zip(readings, faults, strict=True) if not fault]
    if not possible:
        raise Refusal(f"the file does not match this revision. {' '.join(faults)}")
    if any(other.paired != possible[0].paired for other in possible):
        raise Refusal(
            f"the keys can be lined up {' or '.join(each.description for each in possible)}, and these pair "
            f"them differently. Say which with {' or '.join(f'--pair-by {each.way}' for each in possible)} "
            "(pair_by in an upload)."
        )
    return _alignment(possible[0], revision)


def carry_over(answers: Mapping[int, Any], source: Revision, target: Revision) -> dict[int, Any]:
    """Answers that were lined up with `source`, by their positions in `target`."""
    pairs = pair_items(source, target)
    return {position: answers[item.position] for position, item in pairs.items() if item.position in answers}


def _readings(records: Sequence[Record], revision: Revision) -> list[_Reading]:
    readings = []
    if revision.has_ids:
        by_id = defaultdict(list)
        for position, listing in enumerate(revision.listings):
            by_id[str(listing.id)].append(position)
        readings.append(_read("id", WAYS["id"], records, by_id))

    keys = {record.key for record in records}
    orders = {"position": list(range(len(revision.listings)))}
    if len(revision.items) < len(revision.listings):
        orders["subset"] = [item.position for item in revision.items]
    for way, order in orders.items():
        start = int(keys == {str(number + 1) for number in range(len(order))})
        named = {str(number): [position] for number, position in enumerate(order, start)}
        if way == "position" or keys == named.keys():
            readings.append(_read(way, WAYS[way] + (", counted from 1" if start else ""), records, named))
    return readings


def _read(way: str, description: str, records: Sequence[Record], named: Mapping[str, list[int]]) -> _Reading:
    by_key = defaultdict(list)
    for record in records:
        by_key[record.key].append(record)
    paired = {}
    for key, own in by_key.items():
        positions = named.get(key, [])
        for number, position in enumerate(positions):
            # A repeated id answers all its positions, unless the file repeats it as often.
            paired[position] = [own[number]] if len(own) == len(positions) else own
    return _Reading(way, description, paired, [record.key for record in records if record.key not in named])


def _fault(reading: _Reading, count: int, revision: Revision) -> str:
    """Why a way is out, or nothing."""
    start = f"Read {reading.description},"
    if 10 * len(reading.unknown) > count:
        share = f"{len(reading.unknown):,} of its {counted(count, 'key')}"
        return f"{start} no item is named by {share} ({some(reading.unknown, 3)})."
    for position, records in reading.paired.items():
        expected = revision.listings[position].database
        for record in records:
            # Scripts fill the gaps in a file with a blank answer on some default database.
            if record.answer and record.database and record.database.casefold() != str(expected).casefold():
                return (
                    f"{start} the answer under {quoted(record.key)} is for the database "
                    f"{quoted(record.database)}, but that item uses {quoted(expected)}."
                )
    return ""


def _alignment(reading: _Reading, revision: Revision) -> Alignment:
    scored = {
        it.position: reading.paired[it.position] for it in revision.items if it.position in reading.paired
    }
    if not scored:
        raise Refusal(
            f"lined up {reading.description}, the file answers none of the "
            f"{counted(len(revision.items), 'item')} that this revision scores."
        )
    for first, *others in scored.values():
        if any(other.answer != first.answer for other in others):
            raise Refusal(f"the key {quoted(first.key)} is there more than once, with different answers.")

    warnings = []
    if reading.unknown and reading.way == "id":
        warnings.append(f"Ignored {counted(len(reading.unknown), 'unknown id')}: {some(reading.unknown)}.")
    elif reading.unknown:
        warnings.append(
            f"Ignored {counted(len(reading.unknown), 'unknown position')}: {some(reading.unknown)}. "
            f"The items file has {len(revision.listings):,} rows. If the file follows the order of another "
            "revision, its answers may be paired with the wrong questions: name that revision "
            "(--written-for on the command line)."
        )
    if absent := [item.id for item in revision.items if item.position not in scored]:
        warnings.append(
            f"No answer for {len(absent):,} of {counted(len(revision.items), 'item')}: {some(absent)}."
        )
    return Alignment(
        {position: own[0].answer for position, own in scored.items()}, reading.description, warnings
    )
