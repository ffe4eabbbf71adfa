"""Lining up a predictions file with a revision, in one way for the whole file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paribus.errors import Refusal, counted, quoted, some
from paribus.kinds.base import Kind
from paribus.predictions.records import Record
from paribus.predictions.ways import WAYS, Reading, likely_ways, read_as
from paribus.revisions import Revision, pair_items


@dataclass(frozen=True)
class Alignment:
    answers: Mapping[int, Any]
    """By position in the whole items file, for the scored items that the predictions file names."""
    way: str
    warnings: Sequence[str]
    uncertain: bool
    """The file goes by position, and does not have the shape of the items file."""


def align(records: Sequence[Record], revision: Revision, kind: Kind, way: str | None = None) -> Alignment:
    if way is not None and way not in WAYS:
        raise Refusal(f"pair_by must be one of {', '.join(WAYS)}, not {quoted(way)}.")
    reading = _only_reading(records, revision, [way] if way else likely_ways(records, revision))
    answers = _answers(reading, revision)
    if not way and (misfit := kind.misfit(revision.items, answers)):
        raise Refusal(
            f"the file does not match this revision. Read {WAYS[reading.way]}, {misfit}. "
            f"To score it all the same, say {_options([reading])}."
        )

    warnings = []
    if reading.unknown:
        noun = "unknown id" if reading.way == "id" else "unknown position"
        warnings.append(f"Ignored {counted(len(reading.unknown), noun)}: {some(reading.unknown)}.")
    if absent := [item.id for item in revision.items if item.position not in answers]:
        warnings.append(
            f"No answer for {len(absent):,} of {counted(len(revision.items), 'item')}: {some(absent)}."
        )
    doubt = _doubt(reading, revision)
    return Alignment(answers, reading.way, [*warnings, doubt] if doubt else warnings, bool(doubt))


def carry_over(answers: Mapping[int, Any], source: Revision, target: Revision) -> dict[int, Any]:
    """Answers that were lined up with `source`, by their positions in `target`."""
    pairs = pair_items(source, target)
    return {position: answers[item.position] for position, item in pairs.items() if item.position in answers}


def _only_reading(records: Sequence[Record], revision: Revision, ways: Sequence[str]) -> Reading:
    readings = [read_as(way, records, revision) for way in ways]
    faults = [_fault(reading, len(records), revision) for reading in readings]
    possible = [reading for reading, fault in zip(readings, faults, strict=True) if not fault]
    if not possible:
        raise Refusal(f"the file does not match this revision. {' '.join(faults)}")
    if any(other.paired != possible[0].paired for other in possible):
        raise Refusal(
            f"the keys can be lined up {' or '.join(WAYS[each.way] for each in possible)}, and these pair "
            f"them differently. Say which with {_options(possible)}."
        )
    return possible[0]


def _options(readings: Sequence[Reading]) -> str:
    return " or ".join(f"--pair-by {each.way}" for each in readings) + " (pair_by in an upload)"


def _fault(reading: Reading, count: int, revision: Revision) -> str:
    """Why a way is out, or nothing."""
    start = f"Read {WAYS[reading.way]},"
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


def _answers(reading: Reading, revision: Revision) -> dict[int, Any]:
    scored = {
        it.position: reading.paired[it.position] for it in revision.items if it.position in reading.paired
    }
    if not scored:
        raise Refusal(
            f"lined up {WAYS[reading.way]}, the file answers none of the "
            f"{counted(len(revision.items), 'item')} that this revision scores."
        )
    for first, *others in scored.values():
        if any(other.answer != first.answer for other in others):
            raise Refusal(f"the key {quoted(first.key)} is there more than once, with different answers.")
    return {position: own[0].answer for position, own in scored.items()}


def _doubt(reading: Reading, revision: Revision) -> str:
    """Nothing in a position shows a shift, so a file that could hide one says so."""
    if reading.way == "id":
        return ""
    order = (
        [it.position for it in revision.items] if reading.way == "subset" else range(len(revision.listings))
    )
    whole = order[-1] in reading.paired or reading.paired.keys() == {it.position for it in revision.items}
    if any(key.isdecimal() for key in reading.unknown):
        fact = f"The file has positions beyond the {counted(len(order), 'row')} of this revision."
        cause = "it follows the order of another revision"
        fix = " Upload it for that one, or score it with --written-for."
    elif whole:
        return ""
    elif reading.way == "position" and 0 not in reading.paired:
        fact = "The file has neither the first position nor the last."
        cause, fix = "it counts from 1", " Say so with --pair-by position-from-1."
    else:
        fact = f"The file answers {len(reading.paired):,} of {counted(len(order), 'row')}, and not the last."
        cause, fix = "rows were skipped and the rest renumbered", ""
    return f"{fact} If {cause}, its answers may be paired with the wrong questions.{fix}"
