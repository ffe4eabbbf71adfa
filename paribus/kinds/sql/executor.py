"""The executor for text-to-SQL, which runs gold and answers on their databases and compares the rows.

It runs quick queries in batches, and retries a timeout alone if load on the host may have caused it.
An item's *suite* is its database and, under Spider's rule, the other databases in the same folder.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import DataFile, Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.benchmark.protocol import Protocol
from paribus.errors import quoted
from paribus.kinds.sql.comparing.excerpts import excerpt
from paribus.kinds.sql.comparing.matching import MATCH_RULES
from paribus.kinds.sql.comparing.ties import RunQuery
from paribus.kinds.sql.comparing.verdicts import RowComparer
from paribus.kinds.sql.engines import engine_of
from paribus.kinds.sql.running import rows
from paribus.kinds.sql.running.runner import QueryRunner
from paribus.kinds.sql.tokens import holds_no_sql
from paribus.kinds.sql.volatility import clock_reads
from paribus.kinds.sql.warnings import gold_query_warnings, repeatability_warnings
from paribus.scoring.checkpoints import ResultSteps
from paribus.scoring.executor import Executor, ScoringContext, ScoringTask, timeouts_to_retry
from paribus.scoring.results import NO_ANSWER, READS_CLOCK, Cost, Excerpt, GoldOutput, Result, Verdict
from paribus.scoring.runs import retry_timed_out_runs, score_each_run
from paribus.text import sanitize

# The databases and queries that one item needs.
_ItemQueries = Sequence[tuple[DataFile, str]]


class SqlExecutor(Executor):
    """Runs gold and answers under one protocol, and gives each answer its verdict."""

    def __init__(self, protocol: Protocol, context: ScoringContext) -> None:
        match_rule = MATCH_RULES[protocol.options["match"]]
        self._protocol = protocol
        self._time_limit = protocol.limits["time_limit"]
        self._gold_time_limit = protocol.limits["gold_time_limit"]
        self._dialect = engine_of(protocol).dialect
        self._databases = context.data_files
        self._runner = QueryRunner(protocol, context.host, context.cached_since)
        self._comparer = RowComparer(match_rule, self._dialect)
        self._extra_databases: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self._databases):
            if match_rule.uses_test_suite and "/" in name:
                self._extra_databases[name.partition("/")[0]].append(name)

    # Gold.

    def run_gold(self, item: Item) -> GoldOutput:
        """Run gold on each database of the item's suite. The output has a line of encoded rows for each."""
        outcomes = []
        costs = []
        for name in self._suite(item):
            database = self._databases[name]
            outcome, cost = self._runner.run(database, item.gold, self._gold_time_limit, alone=False)
            if outcome.status == "timeout" and cost.had_company:
                outcome, cost = self._runner.run(database, item.gold, self._gold_time_limit, alone=True)
            if outcome.status != "ok":
                error = _database_prefix(name) + outcome.detail
                if outcome.status == "timeout" and cost.had_company:
                    error += " Other programs kept the host busy."
                return GoldOutput(error=error, cost=cost)
            outcomes.append(outcome)
            costs.append(cost)
        data = b"\n".join(outcome.data for outcome in outcomes)
        return GoldOutput(data, cost=_highest_cost(costs), columns=outcomes[0].columns)

    def run_gold_batch(self, items: Sequence[Item], *, single_batch: bool = False) -> Iterator[GoldOutput]:
        queries = [[(self._databases[name], item.gold) for name in self._suite(item)] for item in items]
        count = self._prefetch(queries, self._gold_time_limit, single_batch=single_batch)
        return map(self.run_gold, items[:count])

    def check_gold(self, item: Item) -> list[GoldWarning]:
        gold = self.run_gold(item)
        if gold.error:
            return [GoldWarning("error", gold.error)]
        run_query = self._make_run_query(self._databases[item.prompt["database"]])
        return list(
            gold_query_warnings(item.gold, _main_database_rows(gold), gold.cost, self._protocol, run_query)
        )

    def gold_excerpts(self, gold: GoldOutput) -> list[Excerpt]:
        return [] if gold.error else [excerpt("Gold returns", _main_database_rows(gold), gold.columns)]

    # Answers.

    def score(self, task: ScoringTask, *, explain: bool = False) -> Result:
        score_run = partial(self._score_run, task, ResultSteps(task.checkpoint), alone=False, explain=explain)
        return score_each_run(task.answer, score_run)

    def score_batch(
        self, tasks: Sequence[ScoringTask], *, explain: bool = False, single_batch: bool = False
    ) -> Iterator[Result]:
        queries = [self._query_to_prefetch(task) for task in tasks]
        count = self._prefetch(queries, self._time_limit, single_batch=single_batch)
        return (self.score(task, explain=explain) for task in tasks[:count])

    def positions_to_retry(self, results: Mapping[int, Result]) -> list[int]:
        return timeouts_to_retry(results, int(self._protocol.limits["quiet_retries"]))

    def retry(self, task: ScoringTask, earlier: Result | None = None, *, explain: bool = False) -> Result:
        score_run = partial(self._score_run, task, ResultSteps(task.checkpoint), alone=True, explain=explain)
        return retry_timed_out_runs(task.answer, earlier, score_run)

    def result_warnings(self, items: Sequence[Item], results: Mapping[int, Result]) -> list[str]:
        return list(repeatability_warnings(items, results, self._protocol))

    def _score_run(
        self, task: ScoringTask, steps: ResultSteps, answer: Any, *, alone: bool, explain: bool
    ) -> Result:
        """Score the answer of one run. With `alone`, no other query runs on the host meanwhile."""
        if task.gold.error:
            return Result(Verdict.GOLD_ERROR, detail=task.gold.error)
        if answer is None:
            return NO_ANSWER
        if not isinstance(answer, str):
            return Result(Verdict.FORMAT_ERROR, detail=f"An answer must be SQL text, not {quoted(answer)}.")
        if holds_no_sql(answer, self._dialect):
            return Result(Verdict.MISSING, detail="The answer holds no SQL.")
        result = self._score_on_suite(task, steps, answer, alone=alone, explain=explain)
        is_frozen = "clock" in self._protocol.options
        if any(clock_reads(sql, self._dialect, frozen=is_frozen) for sql in (task.item.gold, answer)):
            return replace(result, flags=[READS_CLOCK])
        return result

    def _score_on_suite(
        self, task: ScoringTask, steps: ResultSteps, sql: str, *, alone: bool, explain: bool
    ) -> Result:
        """Return the first result that is not correct, or else a correct one with the highest cost."""
        results = []
        for name, gold_rows in zip(self._suite(task.item), task.gold.data.split(b"\n"), strict=True):
            score = partial(self._score_on, name, task.item, gold_rows, sql, alone=alone, explain=explain)
            result = steps.take([name, sql, alone], score)
            if not result.is_correct:
                prefix = _database_prefix(name)
                return replace(result, detail=prefix + result.detail) if prefix else result
            results.append(result)
        if len(results) == 1:
            return results[0]
        cost = _highest_cost([result.cost for result in results])
        return Result(Verdict.CORRECT, 1.0, measures=results[0].measures, cost=cost)

    def _score_on(
        self, name: str, item: Item, gold_rows: bytes, sql: str, *, alone: bool, explain: bool
    ) -> Result:
        """Run an answer on the database with this name, and compare its rows with gold's."""
        database = self._databases[name]
        outcome, cost = self._runner.run(database, sql, self._time_limit, alone=alone)
        if alone:
            cost = replace(cost, retried_alone=True)
        if outcome.status != "ok":
            return Result(Verdict(outcome.status), detail=outcome.detail, cost=cost)
        if outcome.data == gold_rows:
            # Most correct answers give the same rows in the same order, which need not be decoded.
            return Result(Verdict.CORRECT, 1.0, measures={"soft_f1": 1.0}, cost=cost)
        if explain:
            result = self._comparer.explain(outcome, gold_rows, item.gold, self._make_run_query(database))
        else:
            result = self._comparer.compare(outcome.data, gold_rows, item.gold)
        return replace(result, cost=cost)

    # Queries.

    def _suite(self, item: Item) -> list[str]:
        """Return the names of the databases on which an item is scored, with its main one first."""
        name = item.prompt["database"]
        return [name, *self._extra_databases.get(name, ())]

    def _query_to_prefetch(self, task: ScoringTask) -> _ItemQueries:
        """Return the answer with its main database, or nothing if it is not a single query to run."""
        if task.gold.error or not isinstance(task.answer, str) or holds_no_sql(task.answer, self._dialect):
            return []
        if task.checkpoint and task.checkpoint.steps:
            # The item was paused, so this query, which is its first step, has been run.
            return []
        return [(self._databases[task.item.prompt["database"]], task.answer)]

    def _prefetch(self, queries: Sequence[_ItemQueries], time_limit: float, *, single_batch: bool) -> int:
        """Run the queries of several items together, and return how many of the items the batch covers."""
        if len(queries) == 1:
            return 1
        self._runner.prefetch(chain.from_iterable(queries), time_limit, single_batch=single_batch)
        if not single_batch:
            return len(queries)
        ready_count = 0
        for item_queries in queries:
            if not all(self._runner.is_prefetched(*query, time_limit) for query in item_queries):
                break
            ready_count += 1
        return max(1, ready_count)

    def _make_run_query(self, database: DataFile) -> RunQuery:
        """Return a function that runs any SQL on one database, for the search for ties."""

        def run_query(sql: str) -> set[rows.Row] | None:
            outcome, _ = self._runner.run(database, sql, self._time_limit, alone=False)
            return set(rows.decode(outcome.data)) if outcome.status == "ok" else None

        return run_query


def _main_database_rows(gold: GoldOutput) -> list[rows.Row]:
    """Return gold's rows on the first database of its suite."""
    return rows.decode(gold.data.partition(b"\n")[0])


def _highest_cost(costs: Sequence[Cost]) -> Cost:
    return max(costs, key=lambda cost: cost.cpu_seconds)


def _database_prefix(name: str) -> str:
    """Return the start of a message, which names the database only if it is an extra one of a suite."""
    return f"On {sanitize(name)}: " if "/" in name else ""
