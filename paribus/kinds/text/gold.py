"""Reading a text benchmark's gold, which is one accepted answer or a list of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.items_file import ItemsFile
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.toml_tables import parse_table
from paribus.benchmark.validation import NameOrNames
from paribus.errors import Refusal, quoted
from paribus.kinds.item_format import ItemColumns, ItemFormat, build_dataset
from paribus.kinds.text.languages import tokenizer_for
from paribus.scoring.extraction import NOT_FOUND, Extractor, output_text
from paribus.values import as_structure, is_blank


class TextColumns(ItemColumns, frozen=True, kw_only=True):
    """The keys of `[columns]`. Gold may be in several columns, as with two reference translations."""

    gold: NameOrNames | None = None  # type: ignore[assignment]

    def gold_columns(self, file: ItemsFile) -> list[str]:
        return [file.require("gold", [name]) for name in self.gold or ["gold"]]


class TextItemFormat(ItemFormat):
    columns_type = TextColumns
    usual_columns = (*ItemFormat.usual_columns, "answers", "source", "target", "reference", "references")

    def read_items(self, file: ItemsFile, columns_table: Mapping[str, Any]) -> Dataset:
        columns = parse_table(TextColumns, columns_table, "columns")
        gold_columns = columns.gold_columns(file)
        gold_values = []
        for row in file.rows:
            texts = []
            for column in gold_columns:
                cell = row.values.get(column)
                gold = read_gold(parse_gold_cell(cell) if file.is_spreadsheet else cell)
                texts += [gold] if isinstance(gold, str) else gold or []
            if not texts:
                raise row.refusal(gold_columns[0], "is empty, or is neither text nor a list of texts")
            gold_values.append(read_gold(texts))
        dataset = build_dataset(file, columns, gold_values)
        return replace(dataset, warnings=self._tokenizer_warnings(dataset.items))

    def _tokenizer_warnings(self, items: Sequence[Item]) -> list[str]:
        if self.protocol.options.get("tokenize") not in ("13a", "intl"):
            return []
        needed = tokenizer_for([accepted_answers(item, None)[0] for item in items])
        if needed is None:
            return []
        return [
            "The references have no spaces between words, so this BLEU is not the one that others report. "
            f'Set tokenize = "{needed}" under [protocol].'
        ]

    def gold_text(self, item: Item) -> str:
        rule = Extractor.of(self.protocol, "extract_gold")
        text = "\n".join(accepted_answers(item, None))
        if rule is None:
            return text
        return f"{text}\n\nThe answer in it: {' or '.join(accepted_answers(item, rule)) or 'none is found'}"

    def gold_cells(self, gold: Any, file: ItemsFile, manifest: Manifest) -> dict[str, Any]:
        first, *others = parse_table(TextColumns, manifest.columns).gold_columns(file)
        return {first: gold} | dict.fromkeys(others)

    def check_items(self, items: Sequence[Item]) -> None:
        rule = Extractor.of(self.protocol, "extract_gold")
        if rule and not any(accepted_answers(item, rule) for item in items):
            raise Refusal(
                "[protocol] extract_gold finds nothing in any item's gold. "
                f"The first is {quoted(items[0].gold, 200)}."
            )

    def parse_gold(self, text: str, item: Item) -> Any:
        gold = read_gold(parse_gold_cell(text.strip()))
        if not gold:
            raise Refusal('Give the answer as text, or several as a list such as ["Paris", "Paris, France"].')
        return gold


def accepted_answers(item: Item, rule: Extractor | None) -> list[str]:
    """Return an item's accepted answers or references, after `extract_gold` if the protocol has it."""
    texts = item.gold if isinstance(item.gold, list) else [item.gold]
    if rule is None:
        return texts
    return [answer for answer in map(rule.answer_in, texts) if answer != NOT_FOUND]


def parse_gold_cell(cell: Any) -> Any:
    """Parse a cell that lists texts. An interval such as "[1, 2]" is one answer, and stays text."""
    value = as_structure(cell)
    if isinstance(value, list) and value and all(isinstance(member, str | dict) for member in value):
        return value
    return value if isinstance(value, dict) and "text" in value else cell


def read_gold(value: Any) -> str | list[str] | None:
    """Return gold as text, or as a list if it has several. SQuAD's objects keep theirs under "text"."""
    if isinstance(value, dict):
        value = value.get("text")
    members = value if isinstance(value, list) else [value]
    members = [member.get("text", member) if isinstance(member, dict) else member for member in members]
    if any(isinstance(member, list | dict) for member in members):
        return None
    texts = [output_text(member).strip() for member in members if not is_blank(member)]
    return texts[0] if len(texts) == 1 else texts
