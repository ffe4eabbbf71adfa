"""What the keys of a predictions file could mean."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paribus.errors import Refusal
from paribus.predictions.records import Record
from paribus.revisions import Revision

WAYS = {
    "id": "by question id",
    "position": "by position",
    "position-from-1": "by position, counted from 1",
    "subset": "by position among the scored items",
}


@dataclass(frozen=True)
class Reading:
    """What a file's keys would mean in one way."""

    way: str
    paired: Mapping[int, Sequence[Record]]
    """By position in the whole items file."""
    unknown: Sequence[str]


def likely_ways(records: Sequence[Record], revision: Revision) -> list[str]:
    keys, rows, scored = {record.key for record in records}, len(revision.listings), len(revision.items)
    ways = ["id"] if revision.has_ids else []
    # Only counting from 1 reaches the number of rows, and it has no 0.
    ways.append("position-from-1" if "0" not in keys and str(rows) in keys else "position")
    if scored < rows and keys <= set(map(str, range(scored))) and 10 * len(keys) >= 9 * scored:
        ways.append("subset")
    return ways


def read_as(way: str, records: Sequence[Record], revision: Revision) -> Reading:
    named, by_key = _positions_by_key(way, revision), defaultdict(list)
    for record in records:
        by_key[record.key].append(record)
    paired = {}
    for key, own in by_key.items():
        positions = named.get(key, [])
        for number, position in enumerate(positions):
            # A repeated id answers all its positions, unless the file repeats it as often.
            paired[position] = [own[number]] if len(own) == len(positions) else own
    return Reading(way, paired, [record.key for record in records if record.key not in named])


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
