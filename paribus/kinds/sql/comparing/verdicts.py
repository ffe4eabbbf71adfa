"""Compares the rows that an answer returned with gold's, and builds the `Result` that holds the verdict."""

import threading
from collections.abc import Collection, Sequence
from hashlib import sha256

from msgspec.structs import replace

from paribus.errors import counted
from paribus.kinds.sql.comparing.excerpts import differing_rows, signature
from paribus.kinds.sql.comparing.hints import near_miss_hint
from paribus.kinds.sql.comparing.matching import MatchRule, soft_f1
from paribus.kinds.sql.comparing.ties import RunQuery, tie_hint
from paribus.kinds.sql.running import rows
from paribus.kinds.sql.running.queries import QueryOutcome
from paribus.kinds.sql.running.rows import Row
from paribus.scoring.results import Result, Verdict


class RowComparer:
    """Compares results, which arrive as encoded rows, by one match rule."""

    def __init__(self, match_rule: MatchRule, dialect: str) -> None:
        self._match_rule = match_rule
        self._dialect = dialect
        # Different queries often return the same rows, so each comparison is kept.
        self._result_cache: dict[tuple[str, bytes, bytes], Result] = {}
        # Decoded rows take several times the memory of encoded ones, and only one thread can run Python at
        # a time, so comparing several pairs at once would only cost memory.
        self._lock = threading.Lock()

    def compare(self, predicted: bytes, gold: bytes, gold_sql: str) -> Result:
        """Return the verdict and the Soft-F1 of an answer's encoded rows against gold's."""
        key = (gold_sql, sha256(predicted).digest(), sha256(gold).digest())
        with self._lock:
            if key not in self._result_cache:
                result = self._compare_rows(rows.decode(predicted), rows.decode(gold), gold_sql)
                self._result_cache[key] = result
        return self._result_cache[key]

    def explain(self, outcome: QueryOutcome, gold: bytes, gold_sql: str, run_query: RunQuery) -> Result:
        """Compare two results, and if they differ, add excerpts of the difference and a hint.

        `run_query` runs variants of gold, to look for a tie under its LIMIT.
        """
        predicted_rows = rows.decode(outcome.data)
        gold_rows = rows.decode(gold)
        result = self._compare_rows(predicted_rows, gold_rows, gold_sql)
        if result.is_correct:
            return result
        hint = near_miss_hint(predicted_rows, gold_rows)
        return replace(
            result,
            excerpts=differing_rows(predicted_rows, gold_rows, outcome.columns),
            signature=signature(predicted_rows),
            hint=hint or tie_hint(gold_sql, self._dialect, predicted_rows, gold_rows, run_query),
        )

    def _compare_rows(self, predicted: Sequence[Row], gold: Sequence[Row], gold_sql: str) -> Result:
        compared: list[Collection[Row]] = [predicted, gold]
        if self._match_rule.ignores_duplicates:
            # A dict keeps each row's hash, which both comparisons would otherwise work out.
            compared = [dict.fromkeys(predicted), dict.fromkeys(gold)]
        predicted_rows, gold_rows = compared
        measures = {"soft_f1": soft_f1(predicted_rows, gold_rows)}
        if self._match_rule.rows_match(predicted_rows, gold_rows, gold_sql):
            return Result(Verdict.CORRECT, 1.0, measures=measures)
        predicted_shape = self._describe_shape(predicted)
        gold_shape = self._describe_shape(gold)
        if predicted_shape == gold_shape:
            detail = f"Gave {predicted_shape}, as gold does, with other values."
        else:
            detail = f"Gave {predicted_shape}, and gold {gold_shape}."
        return Result(Verdict.WRONG, detail=detail, measures=measures)

    def _describe_shape(self, result_rows: Sequence[Row]) -> str:
        if not result_rows:
            return "no rows"
        noun = "distinct row" if self._match_rule.ignores_duplicates else "row"
        return f"{counted(len(result_rows), noun)} of {counted(len(result_rows[0]), 'column')}"
