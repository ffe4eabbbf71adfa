"""Splits the records of a predictions file into runs, each of which answers an item at most once.

A file has several runs if it has epochs, a column that names the run, or logs of the same items joined end to
end.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Dataset
from paribus.benchmark.protocol import Protocol
from paribus.errors import ReadingWarning, Refusal, counted, quoted, quoted_list
from paribus.files import check_limit
from paribus.formats.records import Record
from paribus.kinds.settings import MAX_RUNS
from paribus.predictions.alignment_modes import ALIGNMENT_MODES, Alignment
from paribus.values import as_structure, is_blank

# The record that answers each position.
Run = dict[int, Record]


def with_run_numbers(records: Sequence[Record], run_count: int) -> Sequence[Record]:
    """Number the runs of a file that names none, but has each id exactly as often as there must be runs."""
    keys = [(*record.keys, record.question) for record in records]
    if any(record.run or record.part for record in records) or {*Counter(keys).values()} != {run_count}:
        return records
    seen: Counter[object] = Counter()
    numbered = []
    for key, record in zip(keys, records, strict=True):
        seen[key] += 1
        numbered.append(replace(record, run=str(seen[key])) if any(key) else record)
    return numbered


def split_into_runs(alignment: Alignment, dataset: Dataset, *, is_log: bool) -> list[Run]:
    """Group the scored items' records into runs. Refuse a run that gives an item two different answers."""
    # The records by the name of their run, and then by which of the joined logs they are from.
    parts: dict[str, dict[int, Run]] = defaultdict(lambda: defaultdict(dict))
    for position, record in _scored_records(alignment, dataset):
        earlier = parts[record.run][record.part].setdefault(position, record)
        # A data set may repeat a question that the benchmark has only once.
        if earlier.answer != record.answer and not (is_log and alignment.mode == "question"):
            item = dataset.items[dataset.positions.index(position)]
            places = " and ".join(dict.fromkeys([earlier.place, record.place]))
            raise Refusal(
                f"the item {quoted(item.id)} is there more than once, {ALIGNMENT_MODES[alignment.mode]}, "
                "with different answers: "
                f"see {places}. A file holds one system, and repeated runs need a column named run."
            )
    if not parts:
        raise Refusal(
            f"lined up {ALIGNMENT_MODES[alignment.mode]}, the file answers none of the "
            f"{counted(len(dataset.items), 'item')} that this revision scores."
        )
    names = sorted(parts, key=lambda name: (len(name), name))
    runs = [run for name in names for run in _join_parts(parts[name])]
    if len(runs) == 1:
        return runs
    # If no two runs answer the same item, they are only pieces of one run.
    merged = {position: record for run in runs for position, record in run.items()}
    if len(merged) == sum(map(len, runs)):
        return [merged]
    check_limit(len(runs), MAX_RUNS, "runs")
    return runs


def _scored_records(alignment: Alignment, dataset: Dataset) -> Iterable[tuple[int, Record]]:
    """Return the records of the scored items, each with its item's position, in the order of the items."""
    in_file_order = zip(alignment.positions, alignment.records, strict=True)
    if alignment.positions == dataset.positions:
        return in_file_order
    scored = set(dataset.positions)
    return sorted((pair for pair in in_file_order if pair[0] in scored), key=itemgetter(0))


def check_run_count(runs: Sequence[Run], protocol: Protocol) -> None:
    """Refuse a file without exactly the protocol's number of `runs`, as its score is not comparable."""
    required = protocol.runs
    if required in (None, len(runs)):
        return
    # A slip in one row makes a run of its own, which the names show.
    names = list(dict.fromkeys(record.run for run in runs for record in run.values()))
    named = f" ({quoted_list(names, 10)})" if len(names) > 1 else ""
    raise Refusal(
        f"the file has {counted(len(runs), 'run')}{named}, and this benchmark takes exactly {required}. "
        "Give each item a list of its answers, or a row for each with the run's number in a column named run."
    )


def repeat_warnings(alignment: Alignment, runs: Sequence[Run], dataset: Dataset) -> list[ReadingWarning]:
    """Warn of the answers that were dropped because a log repeats a question with a different answer."""
    if len(alignment.records) == sum(map(len, runs)):
        return []
    ids = []
    for item in dataset.items:
        records = alignment.by_position.get(item.position, ())
        if len(records) < 2:
            continue
        kept = [run[item.position].answer for run in runs if item.position in run]
        if len(records) > len(kept) and any(record.answer not in kept for record in records):
            ids.append(item.id)
    if not ids:
        return []
    items = counted(len(ids), "item")
    return [
        ReadingWarning(
            f"The log has different answers to {items}, and the first was taken: {quoted_list(ids)}."
        )
    ]


def absence_warnings(runs: Iterable[Run], dataset: Dataset) -> list[ReadingWarning]:
    """Warn of the items that have no answer: once if all runs lack the same ones, and else for each run."""
    total = counted(len(dataset.items), "item")
    texts = []
    for run in runs:
        is_whole = len(run) == len(dataset.items)
        absent = [] if is_whole else [item.id for item in dataset.items if item.position not in run]
        texts.append(f"No answer for {len(absent):,} of {total}: {quoted_list(absent)}." if absent else "")
    if len(set(texts)) == 1:
        return [ReadingWarning(texts[0])] if texts[0] else []
    return [ReadingWarning(f"Run {number}: {text}") for number, text in enumerate(texts, start=1) if text]


def _join_parts(parts: dict[int, Run]) -> list[Run]:
    """Merge joined logs into runs. Different subjects make one run, and a repeated log starts another."""
    runs: list[Run] = []
    for _, part in sorted(parts.items()):
        extended_run = next((run for run in runs if _is_continuation(run, part)), None)
        if extended_run is None:
            check_limit(len(runs) + 1, MAX_RUNS, "runs")
            runs.append(part)
        else:
            for position, record in part.items():
                extended_run.setdefault(position, record)
    return runs


def _is_continuation(run: Run, part: Run) -> bool:
    """Return whether a log belongs to a run.

    It does if they share few items, or if they cover different items and agree on all that they share.
    """
    shared = run.keys() & part.keys()
    if 2 * len(shared) <= min(len(run), len(part)):
        return True
    return run.keys() != part.keys() and all(
        run[position].answer == part[position].answer for position in shared
    )


def split_lists(run: Run, run_count: int, *, by_output: bool) -> list[Run]:
    """Split a file that lists each item's answers into runs. A file with no list stays one run.

    With `by_output`, the list is that of a harness's whole outputs, which its filter may have cut to one.
    """
    lists = {position: _listed_runs(record, run_count, by_output) for position, record in run.items()}
    if not any(isinstance(answers, list) for answers in lists.values()):
        return [run]
    runs: list[Run] = [{} for _ in range(run_count)]
    for position, record in run.items():
        answers = lists[position]
        if is_blank(answers):
            continue
        answers = answers if isinstance(answers, list) else [answers]
        if len(answers) != run_count:
            raise Refusal(
                f"{record.place} lists {counted(len(answers), 'run')}, and this benchmark takes exactly "
                f"{run_count}. Give null for a run that has no answer."
            )
        for split_run, answer in zip(runs, answers, strict=True):
            # A row's one verdict cannot be given to any of its runs.
            verdicts = record.own_verdicts if run_count == 1 else {}
            split_run[position] = replace(record, answer=answer, output=None, own_verdicts=verdicts)
    return runs


def _listed_runs(record: Record, run_count: int, by_output: bool) -> Any:
    """Return a record's answer, which is parsed if it is a spreadsheet's way of writing a list of runs."""
    answer = record.output if by_output and record.output is not None else record.answer
    parsed = as_structure(answer)
    return parsed if run_count > 1 and isinstance(parsed, list) and len(parsed) == run_count else answer
