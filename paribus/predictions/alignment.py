"""Lining up a predictions file with a revision, in one way for the whole file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paribus.errors import Ambiguous, Refusal, counted, quoted, some
from paribus.kinds.base import Kind
from paribus.predictions.records import Record
from paribus.predictions.ways import WAYS, Reading, describe, plain, readings
from paribus.revisions import Revision, pair_items


@dataclass(frozen=True)
class Alignment:
    answers: Mapping[int, Any]
    """By position in the whole items file, for the scored items that the predictions file names."""
    way: str
    warnings: Sequence[str]
    uncertain: bool
    """The file goes by position, and does not have the shape of the items file."""
    layout: str = ""
    answer_column: str = ""
    runs: int = 1
    from_log: bool = False
    """A log can hold keys, so only its answers may be kept."""

    @property
    def description(self) -> str:
        return describe(self.way, self.answer_column) + f", as {self.runs} runs" * (self.runs > 1)


def align(records: Sequence[Record], revision: Revision, kind: Kind, way: str | None = None) -> Alignment:
    if way is not None and way not in WAYS:
        raise Refusal(f"pair_by must be one of {', '.join(WAYS)}, not {quoted(way)}.")
    reading, warnings = _only_reading(records, revision, way)
    answers = _answers(reading, revision, kind)
    if not way and (misfit := kind.misfit(revision.items, answers)):
        raise Refusal(
            f"the file does not match this revision. Read {WAYS[reading.way]}, {misfit}. "
            f"To score it all the same, say --pair-by {reading.way} (pair_by in an upload)."
        )

    if reading.unknown:
        noun = f"unknown {reading.way if reading.way in ('id', 'question') else 'position'}"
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


def _only_reading(
    records: Sequence[Record], revision: Revision, way: str | None
) -> tuple[Reading, list[str]]:
    """Also returns warnings. Ids beat row numbers, in whichever column they are."""
    faults: list[str] = []
    chosen: list[Reading] = []
    passed_over = False
    for rivals in readings(records, revision, way):
        own = [_fault(reading, revision, told=bool(way)) for reading in rivals]
        faults += own
        possible = [reading for reading, fault in zip(rivals, own, strict=True) if not fault]
        by_id = any(reading.way == "id" for reading in possible)
        # Ids with gaps can pass for positions, but for the last few, which then name nothing.
        if any(reading.way == "id" and not reading.unknown for reading in possible):
            possible = [reading for reading in possible if not reading.unknown]
        passed_over |= not (chosen or possible)
        chosen = possible if by_id else chosen or possible
        if by_id:
            break
    if not faults:
        raise Refusal(f"the file has nothing by which to line it up {WAYS[str(way)]}.")
    if not chosen:
        raise Refusal(f"the file does not match this revision. {' '.join(list(dict.fromkeys(faults))[:4])}")
    if any(other.paired != chosen[0].paired for other in chosen):
        ways = " or ".join(WAYS[each.way] for each in chosen)
        doubt = f"the keys can be lined up {ways}, and these pair them differently."
        raise Ambiguous(doubt, "pair_by", [each.way for each in chosen])
    unsure = passed_over and chosen[0].way not in ("id", "question") and not way and not records[0].context
    return chosen[0], [f"The file's ids do not fit, so its row numbers were used. {faults[0]}"] * unsure


def _fault(reading: Reading, revision: Revision, *, told: bool) -> str:
    """Why a way is out, or nothing."""
    start = f"Read {WAYS[reading.way]},"
    if 10 * len(reading.unknown) > reading.count:
        share = f"{len(reading.unknown):,} of its {counted(reading.count, 'key')}"
        return f"{start} no item is named by {share} ({some(reading.unknown, 3)})."
    for position, records in reading.paired.items():
        item = revision.listings[position]
        for key, record in records:
            # Scripts fill the gaps in a file with a blank answer on some default database.
            if (
                record.answer
                and record.database
                and record.database.casefold() != str(item.database).casefold()
            ):
                return (
                    f"{start} the answer under {quoted(key)} is for the database "
                    f"{quoted(record.database)}, but that item uses {quoted(item.database)}."
                )
            if record.context and not (told or plain(item.question) in plain(record.context)):
                return (
                    f"{start} the log's record {quoted(key)} does not hold that item's question, "
                    f"{quoted(item.question, 120)}. "
                    f"If it was only reworded, say --pair-by {reading.way}."
                )
            # Some add the evidence to the question.
            if record.question and plain(item.question) not in plain(record.question):
                return (
                    f"{start} the answer under {quoted(key)} is to {quoted(record.question, 120)}, "
                    f"but that item asks {quoted(item.question, 120)}."
                )
    return ""


def _answers(reading: Reading, revision: Revision, kind: Kind) -> dict[int, Any]:
    scored = {
        it.position: reading.paired[it.position] for it in revision.items if it.position in reading.paired
    }
    if not scored:
        raise Refusal(
            f"lined up {WAYS[reading.way]}, the file answers none of the "
            f"{counted(len(revision.items), 'item')} that this revision scores."
        )
    for (key, first), *others in scored.values():
        if any(other.answer != first.answer for _, other in others):
            raise Refusal(
                f"the key {quoted(key)} is there more than once, with different answers. "
                "A file holds one system, and repeated runs need a column named run."
            )
    records = {
        item.position: (item, scored[item.position][0][1])
        for item in revision.items
        if item.position in scored
    }
    return {
        at: kind.as_asked(it.answer, it.options, item) if it.options else it.answer
        for at, (item, it) in records.items()
    }


def _doubt(reading: Reading, revision: Revision) -> str:
    """Nothing in a position shows a shift, so a file that could hide one says so."""
    if reading.way in ("id", "question") or next(iter(reading.paired.values()))[0][1].context:
        return ""
    if reading.way == "order":
        ends = (reading.paired[at][0][1] for at in (min(reading.paired), max(reading.paired)))
        shifted = (
            "The file has the right length only with its blank first or last line. If a query was skipped, "
        )
        return f"{shifted}its answers may be paired with the wrong questions." * any(
            each.spacing for each in ends
        )
    order = (
        [it.position for it in revision.items] if reading.way == "subset" else range(len(revision.listings))
    )
    whole = order[-1] in reading.paired or reading.paired.keys() == {it.position for it in revision.items}
    if any(key.isdecimal() for key in reading.unknown):
        fact = f"The file has positions beyond the {counted(len(order), 'row')} of this revision."
        cause = "it follows the order of another revision"
        fix = " Upload it for that one, or score it with --written-for."
    elif (
        reading.way == "position"
        and 0 not in reading.paired
        and (not whole or len(reading.paired) == len(order) - 1)
    ):
        fact = "The file has no position 0."
        cause, fix = "it counts from 1", " Say so with --pair-by position-from-1."
    elif whole:
        return ""
    else:
        fact = f"The file answers {len(reading.paired):,} of {counted(len(order), 'row')}, and not the last."
        cause, fix = "rows were skipped and the rest renumbered", ""
    return f"{fact} If {cause}, its answers may be paired with the wrong questions.{fix}"
