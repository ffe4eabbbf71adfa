"""Shows SQL highlighted, with the parts that differ from gold marked."""

from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.kinds.blocks import Block, Note, Passage, TextSpan, passage, shortened
from paribus.kinds.display import Display
from paribus.kinds.sql.engines import engine_of
from paribus.kinds.sql.highlighting import MAX_LENGTH, highlight
from paribus.scoring.results import VERDICT_MEANINGS, Result, Verdict

_MAX_OMISSIONS_QUOTED = 3


class SqlDisplay(Display):
    gold_meaning = "the benchmark's own query. An answer is correct if it returns the same rows"
    legend = (
        "Marked SQL differs from gold's, apart from spacing and the case of keywords and names. "
        "Only the rows that a query returns decide its verdict, so a correct one may differ too."
    )
    verdict_meanings = VERDICT_MEANINGS | {
        Verdict.CORRECT: "The query returns the same rows as gold.",
        Verdict.WRONG: "The query runs, and returns other rows than gold.",
        Verdict.ERROR: "The database rejected the query.",
    }

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self._dialect = engine_of(protocol).dialect

    def value(self, value: Any) -> list[Block]:
        return self._query(value, None)

    def gold_beside(self, item: Item, other_gold: Any) -> list[Block]:
        return self._query(item.gold, other_gold, quotes_omissions=False)

    def answer(self, item: Item, answer: Any, result: Result) -> list[Block]:
        return self._query(answer, item.gold)

    def _query(self, sql: Any, other_sql: Any, *, quotes_omissions: bool = True) -> list[Block]:
        if not isinstance(sql, str):
            return super().value(sql)
        if len(sql) > MAX_LENGTH:
            unmarked = Passage([TextSpan(passage(sql).text)], is_code=True)
            return [unmarked, Note("It is too long to highlight or to compare.")]
        is_compared = isinstance(other_sql, str)
        highlighted = highlight(sql.strip(), self._dialect, other_sql if is_compared else None)
        blocks: list[Block] = [Passage(highlighted.spans, is_code=True)]
        if is_compared and not highlighted.was_compared:
            blocks.append(Note("Nothing is marked, because comparing the two queries would take too long."))
        if quotes_omissions and highlighted.omissions:
            quotes = [f"“{shortened(text, 80)}”" for text in highlighted.omissions[:_MAX_OMISSIONS_QUOTED]]
            if len(highlighted.omissions) > _MAX_OMISSIONS_QUOTED:
                quotes.append(f"and {len(highlighted.omissions) - _MAX_OMISSIONS_QUOTED:,} more")
            blocks.append(Note(", ".join(quotes), lead="Left out at ‸:"))
        return blocks
