"""The template tags that show prompts, gold, answers and verdicts, as each kind's `Display` describes them.

They show the gold that they are given, so where gold may be hidden, pass an item that has been through
`GoldAccess.item`.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from msgspec.structs import replace

from apps.benchmarks.models import StoredItem, StoredProtocol
from apps.boards.compare.options import compare_options, option_rows
from apps.boards.compare.protocols import DisputedAnswer, ProtocolComparison
from apps.boards.compare.revisions import ChangedItem
from apps.boards.compare.submissions import ComparedItem
from apps.boards.queries.items import proposed_correction
from apps.defects.models import Defect
from apps.submissions.answer_blocks import blocks_of_runs, is_plain_text, run_blocks
from apps.submissions.answers import ShownAnswer
from paribus.benchmark.dataset import Item
from paribus.benchmark.protocol import Protocol
from paribus.kinds.blocks import Block, Passage, TextSpan, one_line, parsed_if_structure, value_block
from paribus.kinds.display import Display
from paribus.kinds.registry import display_of
from paribus.scoring.results import VERDICT_MEANINGS, Result, Verdict
from paribus.text import sanitize_lines

AnyItem = Item | StoredItem
AnyProtocol = Protocol | StoredProtocol
TagContext = dict[str, Any]

register = template.Library()


# Items.


@register.inclusion_tag("items/_item.html")
def show_item(item: AnyItem, protocol: AnyProtocol) -> TagContext:
    """Show an item's prompt and, unless it has been removed, its gold."""
    return {"item": _content(item), "protocol": protocol}


@register.inclusion_tag("items/_prompt.html")
def show_prompt(item: AnyItem, protocol: AnyProtocol) -> TagContext:
    """Show an item's prompt. If it has gold, the page must show that too, as it may hold the options."""
    content = _content(item)
    return {"parts": list(display(protocol).prompt(content, beside_gold=content.gold is not None).items())}


@register.inclusion_tag("items/_blocks.html")
def show_gold(item: AnyItem, protocol: AnyProtocol) -> TagContext:
    content = _content(item)
    return {"parts": [] if content.gold is None else display(protocol).gold(content)}


@register.simple_tag
def gold_and_proposal(item: AnyItem, protocol: AnyProtocol, proposal: Any) -> dict[str, list[Block]]:
    """Return the blocks of an item's gold and of gold that is proposed for it, each as beside the other."""
    content = _content(item)
    kind_display = display(protocol)
    return {
        "current": kind_display.gold_beside(content, proposal),
        "proposed": kind_display.gold_beside(replace(content, gold=proposal), content.gold),
    }


@register.inclusion_tag("items/_proposed_gold.html")
def show_proposed_gold(defect: Defect, items: Sequence[tuple[str, Sequence[int]]]) -> TagContext:
    """Show the gold that a defect's report proposes. `items` pairs its item names with their positions."""
    protocol = defect.revision.protocol
    positions = [position for _, item_positions in items for position in item_positions]
    if correction := proposed_correction(defect, positions):
        return {"item": correction.item, "gold": correction.gold, "protocol": protocol}
    return {"parts": display(protocol).value(defect.proposed_gold)}


@register.simple_tag
def changed_gold(changed: ChangedItem) -> list[tuple[str, list[Block]]]:
    """Return a changed item's gold as headings and blocks, or nothing if a diff of words shows it well."""
    if not changed.with_gold:
        return []
    kind_display = display(changed.item_format.protocol)
    before = changed.before
    after = changed.after
    if before and after and before.gold_hash != after.gold_hash:
        sides = [
            ("Gold before", kind_display.gold_beside(before, after.gold)),
            ("Gold after", kind_display.gold_beside(after, before.gold)),
        ]
    else:
        sides = [("Gold", kind_display.gold(changed.item))]
    return [] if all(is_plain_text(blocks) for _, blocks in sides) else sides


# Answers.


@register.inclusion_tag("items/_answer.html")
def show_answer(item: AnyItem, protocol: AnyProtocol, answer: ShownAnswer, result: Result) -> TagContext:
    """Show a system's answer in each of its runs, with what scoring found."""
    runs = blocks_of_runs(display(protocol), _content(item), answer, result)
    return {
        "runs": runs,
        "protocol": protocol,
        "correct_count": sum(run.result.is_correct for run in runs),
        "scored_count": sum(run.result.verdict is Verdict.SCORED for run in runs),
    }


@register.inclusion_tag("items/_compared_answers.html")
def show_compared_answers(compared: ComparedItem, protocol: AnyProtocol, names: Sequence[str]) -> TagContext:
    """Show an item's gold and two systems' answers. Options are listed once, with who chose each."""
    kind_display = display(protocol)
    item = compared.item
    sides = []
    runs_by_system = []
    for name, (answer, result) in zip(names, compared.answers, strict=True):
        runs = blocks_of_runs(kind_display, item, answer, result)
        runs_by_system.append((name, runs))
        rows = option_rows(runs[0]) if len(runs) == 1 else []
        sides.append(
            {
                "name": name,
                "answer": answer,
                "result": result,
                "marked_run": runs[0] if any(row.is_chosen for row in rows) else None,
                "has_numbers": any(row.probability or row.number for row in rows),
            }
        )
    gold = [] if item.gold is None else kind_display.gold(item)
    options = compare_options(gold, runs_by_system)
    return {"item": item, "protocol": protocol, "sides": sides, "compared": options}


@register.inclusion_tag("items/_dispute.html")
def show_dispute(disputed: DisputedAnswer, compared: ProtocolComparison) -> TagContext:
    """Show an answer that two protocols score differently. It is drawn twice only if it looks different."""
    readings = disputed.readings
    runs = (readings[0], readings[-1]) if readings else (None, None)
    results = (disputed.dispute.first, disputed.dispute.second)
    protocols = [side.protocol for side in compared.sides]
    first, second = (
        run_blocks(display(protocol), disputed.item, run, result)
        for protocol, run, result in zip(protocols, runs, results, strict=True)
    )
    return {
        "item": disputed.item,
        "protocol": protocols[0],
        "shared": first if (first.run, first.answer) == (second.run, second.answer) else None,
        "sides": list(zip(compared.names, protocols, (first, second), strict=True)),
    }


@register.inclusion_tag("items/_blocks.html")
def show_value(value: Any, protocol: AnyProtocol) -> TagContext:
    """Show an answer that has no result yet."""
    return {"parts": display(protocol).value(value)}


@register.inclusion_tag("items/_blocks.html")
def show_labels(labels: dict[str, str], protocol: AnyProtocol, reason: str = "") -> TagContext:
    """Show the labels that a judge or a maintainer gave an answer."""
    return {"parts": display(protocol).findings(Result(Verdict.SCORED, parts=labels, detail=reason))}


# Verdicts.


@register.simple_tag
def verdict_tag(verdict: str, protocol: AnyProtocol | None = None) -> SafeString:
    """Return a verdict as a tag in ordinary words, with its meaning as the tooltip."""
    meaning = verdict_meaning(verdict, protocol)
    return format_html('<span class="tag {}" title="{}">{}</span>', verdict, meaning, verdict_words(verdict))


@register.filter
def verdict_words(verdict: str) -> str:
    return Verdict(verdict).in_words


@register.filter
def verdict_meaning(verdict: str, protocol: AnyProtocol | None = None) -> str:
    meanings = display(protocol).verdict_meanings if protocol else VERDICT_MEANINGS
    return meanings[Verdict(verdict)]


@register.inclusion_tag("items/_verdict_key.html")
def verdict_key(protocol: StoredProtocol) -> TagContext:
    """Show a folded list of the verdicts' meanings, for readers who have no pointer to hover with."""
    gives_verdicts = protocol.kind.gives_verdicts(protocol.rules)
    unused = [Verdict.SCORED] if gives_verdicts else [Verdict.CORRECT, Verdict.WRONG]
    return {"verdicts": [verdict for verdict in Verdict if verdict not in unused], "protocol": protocol}


# Text.


@register.filter
def display(protocol: AnyProtocol) -> Display:
    return display_of(protocol.rules if isinstance(protocol, StoredProtocol) else protocol)


@register.filter
def gist(value: Any) -> str:
    """Return a question or an answer as one line of printable text, even if it is a list or an object."""
    return printable(one_line(value_block(parsed_if_structure(value))))


@register.filter
def printable(text: str) -> str:
    """Replace the characters that are unsafe to show, and keep every line break, even a last one."""
    return sanitize_lines(f"{text}.")[:-1]


@register.filter
def passage_html(passage: Passage) -> SafeString:
    """Return a passage's spans as HTML. A template's loop would be slow over thousands of them."""
    pieces = []
    for is_marked, spans in groupby(passage.spans, key=lambda span: span.is_marked):
        html = "".join(map(_span_html, spans))
        pieces.append(f"<mark>{html}</mark>" if is_marked else html)
    return mark_safe("".join(pieces))


def _span_html(span: TextSpan) -> str:
    text = escape(printable(span.text))
    return f'<span class="code-{escape(span.style)}">{text}</span>' if span.style else text


def _content(item: AnyItem) -> Item:
    return item.content() if isinstance(item, StoredItem) else item
