"""The rules by which BIRD and Spider compare an answer's rows with gold's, and BIRD's Soft-F1.

A protocol chooses a rule with its `match` key. Cells compare by Python equality, so 1 equals 1.0.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct

from paribus.kinds.sql.comparing import spider
from paribus.kinds.sql.running.rows import Row


class MatchRule(Struct, frozen=True):
    """A benchmark's definition of a correct query result."""

    rows_match: Callable[[Sequence[Row], Sequence[Row], str], bool]
    """Decides whether an answer is correct, given its rows, gold's rows and gold's SQL."""
    ignores_duplicates: bool
    """Whether repeated rows never matter, so that an engine may drop them as they arrive."""
    uses_test_suite: bool = False
    """Whether an answer must match gold on every database in the folder of the item's database."""
    flags: Sequence[str] = ()
    """The boolean keys under `[protocol]` that only this rule takes. Each is false by default."""
    rewrite: Callable[..., str] = lambda sql, dialect="sqlite": sql
    """Returns the SQL to run, given the SQL of gold or an answer, its dialect, and the flags."""


def same_set(predicted: Sequence[Row], gold: Sequence[Row], gold_sql: str) -> bool:
    gold_rows = set(gold)
    # Most wrong answers show it in their first rows, and then need no set of their own.
    return gold_rows.issuperset(predicted[:100]) and set(predicted) == gold_rows


def soft_f1(predicted: Sequence[Row], gold: Sequence[Row]) -> float:
    """Return BIRD's Soft-F1 for one item, as defined in June 2025: distinct rows are paired by position."""
    if not predicted and not gold:
        return 1.0
    predicted_rows = list(dict.fromkeys(predicted))
    gold_rows = list(dict.fromkeys(gold))
    gold_width = len(gold_rows[0]) if gold_rows else 1
    # Counting whole cells keeps the sums exact. An unpaired row counts as many cells as a gold row has.
    true_positives = 0
    false_positives = gold_width * max(0, len(predicted_rows) - len(gold_rows))
    false_negatives = gold_width * max(0, len(gold_rows) - len(predicted_rows))
    for row, gold_row in zip(predicted_rows, gold_rows, strict=False):
        # Nearly all pairs in a large result are of the first two sorts, which need no counting.
        if row == gold_row:
            true_positives += len(row)
        elif set(row).isdisjoint(gold_row):
            false_positives += len(row)
            false_negatives += len(gold_row)
        else:
            matching_cells = sum(map(gold_row.__contains__, row))
            true_positives += matching_cells
            false_positives += len(row) - matching_cells
            false_negatives += len(gold_row) - sum(map(row.__contains__, gold_row))
    if not true_positives:
        return 0.0
    return 2 * true_positives / (2 * true_positives + false_positives + false_negatives)


MATCH_RULES = {
    "bird": MatchRule(rows_match=same_set, ignores_duplicates=True),
    "spider": MatchRule(
        rows_match=spider.same_denotation,
        ignores_duplicates=False,
        uses_test_suite=True,
        flags=["keep_distinct"],
        rewrite=spider.rewrite_query,
    ),
}
