"""From the outcome of a query to its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from paribus.errors import counted, quoted
from paribus.kinds.base import Scorer
from paribus.protocols import Protocol
from paribus.revisions import Database, Item
from paribus.sql import rows
from paribus.sql.excerpts import differing_rows, excerpt, signature
from paribus.sql.hints import near_miss
from paribus.sql.matching import MATCHES, soft_f1
from paribus.sql.runner import Runner
from paribus.sql.ties import Run, tie_hint, tied_results
from paribus.sql.tokens import is_blank
from paribus.sql.volatility import clock_reads, random_reads
from paribus.verdicts import Excerpt, Finding, Gold, Result, Verdict


class SqlScorer(Scorer):
    def __init__(self, protocol: Protocol, databases: Mapping[str, Database], runner: Runner) -> None:
        self._limits = protocol.limits
        self._match = MATCHES[protocol.options["match"]]
        self._databases = databases
        self._runner = runner

    def gold(self, item: Item) -> Gold:
        database, limit = self._databases[item.prompt["database"]], self._limits["gold_time_limit"]
        outcome, cost = self._runner.run(database, item.gold, limit, alone=False)
        if outcome.status == "timeout" and cost.had_company:
            outcome, cost = self._runner.run(database, item.gold, limit, alone=True)
            if outcome.status == "timeout" and cost.had_company:
                return Gold(error=f"{outcome.detail} Other programs kept the host busy.", cost=cost)
        return (
            Gold(outcome.data, cost=cost) if outcome.status == "ok" else Gold(error=outcome.detail, cost=cost)
        )

    def score_one(self, item: Item, answer: Any, gold: Gold, *, alone: bool, explain: bool) -> Result:
        if gold.error:
            return Result(Verdict.GOLD_ERROR, detail=gold.error)
        if answer is not None and not isinstance(answer, str):
            return Result(Verdict.FORMAT_ERROR, detail=f"An answer must be SQL text, not {quoted(answer)}.")
        if answer is None or is_blank(answer):
            return Result(
                Verdict.MISSING, detail="No answer." if answer is None else "The answer holds no SQL."
            )

        database = self._databases[item.prompt["database"]]
        outcome, cost = self._runner.run(database, answer, self._limits["time_limit"], alone=alone)
        cost = replace(cost, retried_alone=alone)
        if outcome.status != "ok":
            return Result(Verdict(outcome.status), detail=outcome.detail, cost=cost)
        if outcome.data == gold.data:
            return Result(Verdict.CORRECT, 1.0, measures={"soft_f1": 1.0}, cost=cost)
        predicted, expected = rows.decode(outcome.data), rows.decode(gold.data)
        measures = {"soft_f1": soft_f1(predicted, expected)}
        if self._match.equal(predicted, expected):
            return Result(Verdict.CORRECT, 1.0, measures=measures, cost=cost)
        wrong = Result(
            Verdict.WRONG, detail=self._difference(predicted, expected), measures=measures, cost=cost
        )
        if not explain:
            return wrong

        hint = near_miss(predicted, expected) or tie_hint(
            item.gold, predicted, expected, self._rows_on(database)
        )
        return replace(
            wrong, excerpts=differing_rows(predicted, expected), signature=signature(predicted), hint=hint
        )

    def excerpts(self, gold: Gold) -> list[Excerpt]:
        return [] if gold.error else [excerpt("Gold returns", rows.decode(gold.data))]

    def doubts(self, item: Item, gold: Gold) -> list[Finding]:
        found, limit = rows.decode(gold.data), self._limits["time_limit"]
        clock, chance = clock_reads(item.gold), random_reads(item.gold)
        run = self._rows_on(self._databases[item.prompt["database"]])
        seconds = gold.cost.cpu_seconds
        details = {
            "empty": ("It returns only NULL." if found else "It returns no rows.")
            * all(cell is None for row in found for cell in row),
            "tie": "Breaking the tie another way gives other rows."
            * bool(found and not chance and tied_results(item.gold, len(found[0]), run)),
            "clock": clock and f"It uses {', '.join(clock)}.",
            "random": chance and f"It uses {', '.join(chance)}.",
            "slow": f"It takes {seconds:.3g} CPU seconds, and an answer may take {limit:g}."
            * (seconds > limit / 2),
        }
        return [Finding(name, str(detail)) for name, detail in details.items() if detail]

    def _rows_on(self, database: Database) -> Run:
        def run(sql: str) -> set[rows.Row] | None:
            found, _ = self._runner.run(database, sql, self._limits["time_limit"], alone=False)
            return set(rows.decode(found.data)) if found.status == "ok" else None

        return run

    def _difference(self, predicted: Sequence[rows.Row], expected: Sequence[rows.Row]) -> str:
        noun = "distinct row" if self._match.distinct else "row"
        ours, theirs = (
            f"{counted(len(each), noun)} of {counted(len(each[0]), 'column')}" if each else "no rows"
            for each in (predicted, expected)
        )
        return f"Gave {ours}, " + (
            "as gold does, with other values." if ours == theirs else f"and gold {theirs}."
        )
