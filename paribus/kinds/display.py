"""The base class through which a kind says how its prompts, gold and answers are shown."""

from collections.abc import Mapping
from typing import Any, ClassVar

from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.kinds.blocks import Block, Note, parsed_if_structure, value_block
from paribus.kinds.registry import item_format_of
from paribus.scoring.results import VERDICT_MEANINGS, Result, Verdict


class Display:
    """Describes items and answers as blocks. It runs in the web process, so it never scores or runs one.

    This base class shows text as text, a list as a list, and an object as named values.
    """

    wrong_answers_often_agree = False
    """Whether there are so few possible answers that systems give the same wrong one by chance."""
    gold_meaning: ClassVar[str] = "the benchmark's own answer, which systems' answers are checked against"
    """Words that complete "Gold is"."""
    legend: ClassVar[str] = ""
    """How to read the answers. A page says it once, above them."""
    verdict_meanings: ClassVar[Mapping[Verdict, str]] = VERDICT_MEANINGS

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    def prompt(self, item: Item, *, beside_gold: bool) -> dict[str, Block]:
        """Return a prompt's parts by heading, with the question first. This must not read the item's gold.

        With `beside_gold`, a part that `gold` shows too may be left out.
        """
        parts = item_format_of(self.protocol).prompt_parts(item.prompt)
        return {heading: value_block(parsed_if_structure(text)) for heading, text in parts.items()}

    def value(self, value: Any) -> list[Block]:
        """Show gold or an answer by itself, with no item to compare it with."""
        return [value_block(parsed_if_structure(value))]

    def gold(self, item: Item) -> list[Block]:
        return self.value(item.gold)

    def gold_beside(self, item: Item, other_gold: Any) -> list[Block]:
        """Show gold next to another version of it, such as a proposed correction."""
        return self.gold(item)

    def answer(self, item: Item, answer: Any, result: Result) -> list[Block]:
        """Show the answer of one run, which is not blank. The first block is the answer itself."""
        return self.value(answer)

    def findings(self, result: Result) -> list[Block]:
        """Show what scoring found out about one run, apart from what `answer` shows."""
        parts = [value_block(dict(result.parts))] if result.parts else []
        return [*parts, Note(result.detail)] if result.detail else parts
