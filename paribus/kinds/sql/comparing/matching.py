"""The rules by which BIRD and Spider compare an answer's rows with gold's, and BIRD's Soft-F1.

A protocol chooses a rule with its `match` key. Cells compare by Python equality, so 1 equals 1.0.
"""

from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from paribus.kinds.sql.comparing import spider
from paribus.kinds.sql.running.rows import Row


class MatchRule(Struct, frozen=True):
    """A benchmark's definition of a correct query result."""

    rows_match: Callable[[Collection[Row], Collection[Row], str], bool]
    """Decides whether an answer is correct, given its rows, gold's rows and gold's SQL."""
    ignores_duplicates: bool
    """Whether repeated rows never matter, so that an engine may drop them as they arrive."""
    uses_test_suite: bool = False
    """Whether an answer must match gold on every database in the folder of the item's database."""
    flags: Sequence[str] = ()
    """The boolean keys under `[protocol]` that only this rule takes. Each is false by default."""
    rewrite: Callable[..., str] = lambda sql, dialect="sqlite": sql
    """Returns the SQL to run, given the SQL of gold or an answer, its dialect, and the flags."""


def same_set(predicted: Collection[Row], gold: Collection[Row], gold_sql: str) -> bool:
    return set(predicted) == set(gold)


def soft_f1(predicted: Collection[Row], gold: Collection[Row]) -> float:
    """Return BIRD's Soft-F1 for one item, as defined in June 2025: distinct rows are paired by position."""
    if not predicted and not gold:
        return 1.0
    predicted_rows = list(dict.fromkeys(predicted))
    gold_rows = list(dict.fromkeys(gold))
    # Counting whole cells keeps the sums exact.
    true_positives = 0
    found_in_gold = 0
    for row, gold_row in zip(predicted_rows, gold_rows, strict=False):
        if row == gold_row:
            true_positives += len(row)
            found_in_gold += len(row)
        elif not set(row).isdisjoint(gold_row):
            true_positives += sum(map(gold_row.__contains__, row))
            found_in_gold += sum(map(row.__contains__, gold_row))
    if not true_positives:
        return 0.0
    paired_count = min(len(predicted_rows), len(gold_rows))
    predicted_width = len(predicted_rows[0])
    gold_width = len(gold_rows[0])
    # A row that has no partner counts as many cells as a gold row has.
    predicted_cells = predicted_width * paired_count + gold_width * (len(predicted_rows) - paired_count)
    false_positives = predicted_cells - true_positives
    false_negatives = gold_width * len(gold_rows) - found_in_gold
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
