"""What the keys of a predictions file could mean."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paribus.errors import Refusal, counted, quoted
from paribus.layouts.rows import KEY, POSITION
from paribus.predictions.records import Record
from paribus.revisions import Revision

WAYS = {
    "id": "by question id",
    "position": "by position",
    "position-from-1": "by position, counted from 1",
    "subset": "by position among the scored items",
    "order": "by the order of the file",
    "question": "by question text",
}
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Reading:
    """What a file's keys would mean in one way."""

    way: str
    paired: Mapping[int, Sequence[tuple[str, Record]]]
    """Each key and its record, by position in the whole items file."""
    unknown: Sequence[str]
    count: int


def readings(records: Sequence[Record], revision: Revision, way: str | None) -> Iterator[list[Reading]]:
    """Groups of rival readings, from the surest thing that the records carry to the least sure."""
    filled = [record for record in records if not record.spacing]
    columns = list(filled[0].keys)
    questions = [(it.question or it.context or it.keys.get(KEY) or "", it) for it in filled]
    has_questions = any(" " in question for question, _ in questions) or any(it.question for it in filled)
    if way not in ("order", "question"):
        for column in columns:
            keyed = [(record.keys[column] or "", record) for record in filled]
            ways = [way] if way else _likely_ways({key for key, _ in keyed}, revision)
            if column == POSITION:
                ways = [way or "position"] if way != "id" else []
            elif filled[0].context and not way:
                # A log's ids that are no item's are most often its own count of the samples.
                ways = [*dict.fromkeys([*ways, "position-from-1"])]
            yield [_read(each, keyed, _positions_by_key(each, revision)) for each in ways]
    if way == "order" or (not columns and way in (None, "position", "subset")):
        if in_order := _in_order(records, revision):
            yield [in_order]
        elif way or not has_questions:
            raise Refusal(_wrong_length(len(filled), revision))
    if has_questions and way in (None, "question"):
        named = defaultdict(list)
        for position, listing in enumerate(revision.listings):
            named[plain(listing.question), listing.database].append(position)
            named[plain(listing.question), None].append(position)
        yield [_read("question", questions, named)]


def describe(way: str, answer_column: str) -> str:
    return WAYS[way] + (f", with the answers in {quoted(answer_column)}" if answer_column else "")


def plain(question: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", question).translate(_STRAIGHT_QUOTES).casefold().split())


def _likely_ways(keys: set[str], revision: Revision) -> list[str]:
    rows, scored = len(revision.listings), len(revision.items)
    ways = ["id"] if revision.has_ids else []
    # Only counting from 1 reaches the number of rows, and it has no 0.
    ways.append("position-from-1" if "0" not in keys and str(rows) in keys else "position")
    if scored < rows and keys <= set(map(str, range(scored))) and 10 * len(keys) >= 9 * scored:
        ways.append("subset")
    return ways


def _read(way: str, keyed: Sequence[tuple[str, Record]], named: Mapping[Any, list[int]]) -> Reading:
    by_key = defaultdict(list)
    for key, record in keyed:
        by_key[(plain(key), record.database) if way == "question" else key].append((key, record))
    paired = {}
    for name, own in by_key.items():
        positions = named.get(name, [])
        for number, position in enumerate(positions):
            # A repeated id answers all its positions, unless the file repeats it as often.
            paired[position] = [own[number]] if len(own) == len(positions) else own
    unknown = [key for name, own in by_key.items() if name not in named for key, _ in own]
    return Reading(way, paired, unknown, len(keyed))


def _in_order(records: Sequence[Record], revision: Revision) -> Reading | None:
    """Blank lines are spacing if the rest fit, and else blank answers, but for any past the end."""
    filled = [record for record in records if not record.spacing]
    for order in (range(len(revision.listings)), [item.position for item in revision.items]):
        fits = len(records) >= len(order) and all(record.spacing for record in records[len(order) :])
        if len(filled) == len(order) or fits:
            own = filled if len(filled) == len(order) else records
            paired = {at: [(f"row {row + 1}", own[row])] for row, at in enumerate(order)}
            return Reading("order", paired, [], len(order))
    return None


def _wrong_length(count: int, revision: Revision) -> str:
    rows, scored = len(revision.listings), len(revision.items)
    subset = f", of which {scored:,} are scored" if scored < rows else ""
    return (
        f"the file is a bare list of {counted(count, 'answer')}, but this revision has "
        f"{counted(rows, 'item')}{subset}. Without ids, nothing says which is which."
    )


def _positions_by_key(way: str, revision: Revision) -> dict[str, list[int]]:
    if way == "subset":
        return {str(number): [item.position] for number, item in enumerate(revision.items)}
    if way != "id":
        return {str(at + (way == "position-from-1")): [at] for at in range(len(revision.listings))}
    if not revision.has_ids:
        raise Refusal("the file cannot be lined up by question id, since this revision's items have none.")
    by_id = defaultdict(list)
    for position, listing in enumerate(revision.listings):
        by_id[str(listing.id)].append(position)
    return by_id
