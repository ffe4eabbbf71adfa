"""Reading the items of a multiple-choice benchmark, with their options, gold and traps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat
from string import ascii_uppercase
from typing import Annotated, Any, NamedTuple

from msgspec.structs import replace

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.items_file import ItemRow, ItemsFile
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import parse_table
from paribus.benchmark.validation import Line, NameOrNames, one_of
from paribus.errors import Refusal, quoted, quoted_list
from paribus.formats.cells import parse_options
from paribus.formats.labels import parse_label
from paribus.formats.option_forms import INDEX, OPTION_FORMS
from paribus.kinds.choice.gold import NamedOptions, accepted_options, gold_value, read_column, trap_option
from paribus.kinds.choice.options import Options
from paribus.kinds.choice.scorer import is_select_all
from paribus.kinds.item_format import ItemColumns, ItemFormat, build_dataset
from paribus.values import as_structure, is_blank


class ChoiceColumns(ItemColumns, frozen=True, kw_only=True):
    """The keys of a multiple-choice manifest's `[columns]` table."""

    options: NameOrNames | None = None
    trap: Line | None = None
    gold_as: Annotated[str, one_of(OPTION_FORMS)] | None = None


class ChoiceItemFormat(ItemFormat):
    """Reads items that have options, and stores their gold as the text of the accepted options."""

    columns_type = ChoiceColumns

    def read_items(self, file: ItemsFile, columns_table: Mapping[str, Any]) -> Dataset:
        columns = parse_table(ChoiceColumns, columns_table, "columns")
        options = _read_options(file, columns, self.protocol)
        gold = _read_gold(file, columns, options, select_all=is_select_all(self.protocol))
        dataset = build_dataset(
            file, columns, gold.values, (row_options.prompt_part for row_options in options)
        )
        return replace(
            dataset, gold_form=gold.form, warnings=[*gold.warnings, *_repeat_warnings(self.protocol)]
        )

    def check_items(self, items: Sequence[Item]) -> None:
        shared_options = self.protocol.options["options"]
        if shared_options and any(item.prompt["options"] != shared_options for item in items):
            raise Refusal("The options are part of every prompt, so other options need a new revision.")

    def gold_text(self, item: Item) -> str:
        """Return each accepted option, after the label that it has in the prompt."""
        options = Options.of(item)
        labels = dict(zip(options.texts, options.labels or ascii_uppercase, strict=False))
        accepted = [text for text in dict.fromkeys(options.texts) if text in accepted_options(item.gold)]
        return "\n".join(f"{labels[text]}. {text}" if text in labels else text for text in accepted)

    def parse_gold(self, text: str, item: Item) -> Any:
        """Parse an option, or a JSON list of them. The item keeps its trap, unless that is now accepted."""
        options = Options.of(item)
        parsed = as_structure(text)
        members = parsed if isinstance(parsed, list) else [text]
        accepted = [options.find(member) for member in members]
        if not accepted or None in accepted:
            raise Refusal(f"Gold must be one of {quoted_list(options.texts, 10)}, or a JSON list of them.")
        trap = trap_option(item.gold)
        return gold_value(list(dict.fromkeys(map(str, accepted))), None if trap in accepted else trap)

    def gold_cells(self, gold: Any, file: ItemsFile, manifest: Manifest) -> dict[str, Any]:
        columns = parse_table(ChoiceColumns, manifest.columns)
        cells: dict[str, Any] = {columns.gold_column(file): accepted_options(gold)}
        if trap_column := file.optional("trap", columns.trap):
            cells[trap_column] = trap_option(gold)
        return cells

    def corrected_columns(self, columns_table: Mapping[str, Any]) -> dict[str, Any]:
        return {**columns_table, "gold_as": "text"}


class _Gold(NamedTuple):
    values: list[Any]
    """Each row's gold, as it is stored."""
    form: str
    warnings: list[str]


def _read_gold(
    file: ItemsFile, columns: ChoiceColumns, options: Sequence[Options], *, select_all: bool
) -> _Gold:
    gold_column = columns.gold_column(file)
    trap_column = file.optional("trap", columns.trap)
    gold = read_column(file.rows, gold_column, options, columns.gold_as, select_all=select_all)
    traps: list[tuple[str, ...]] = [()] * len(file.rows)
    if trap_column:
        traps = read_column(file.rows, trap_column, options, columns.gold_as, select_all=False).by_row

    values = []
    for row, accepted, trap in zip(file.rows, gold.by_row, traps, strict=True):
        if not accepted:
            raise row.refusal(gold_column, "is empty")
        if trap and (len(trap) > 1 or trap[0] in accepted):
            raise row.refusal(trap_column, "must be one option, and not an accepted one")
        values.append(gold_value(accepted, trap[0] if trap else None))
    warnings = [] if columns.gold_as else _numbering_warnings(gold_column, gold, options)
    return _Gold(values, gold.form, warnings)


def _read_options(file: ItemsFile, columns: ChoiceColumns, protocol: Protocol) -> list[Options]:
    """Return each row's options, from the protocol if all items share them, and otherwise from the file."""
    if protocol.options["options"]:
        if columns.options:
            raise Refusal("options is under both [columns] and [protocol]. Keep one.")
        return [Options(protocol.options["options"])] * len(file.rows)
    if columns.options:
        option_columns = [file.require("options", [name]) for name in columns.options]
    else:
        advice = (
            "If every item has the same ones, as a classifier's do, list them as options under [protocol]."
        )
        option_columns = [file.require("options", ["options", "choices"], advice)]
    cells_by_row = zip(*map(file.cells, option_columns), strict=True)
    options = list(map(_read_row_options, file.rows, cells_by_row, repeat(option_columns)))
    if all(len(row_options.texts) == 1 for row_options in options):
        fault = "must give two or more options, and no item has more than one"
        raise file.rows[0].refusal(option_columns[0], fault)
    gold_column = columns.gold_column(file)
    return labelled_by_headings(options, option_columns, file.cells(gold_column))


def _read_row_options(row: ItemRow, cells: Sequence[Any], columns: Sequence[str]) -> Options:
    parsed = parse_options(cells)
    if parsed is None:
        faulty_column = next(
            (column for column, cell in zip(columns, cells, strict=True) if is_blank(cell)), columns[0]
        )
        raise row.refusal(faulty_column, "must list the item's options, each as text that is not empty")
    return Options(*parsed)


def labelled_by_headings(
    options: list[Options], columns: Sequence[str], gold: Sequence[Any]
) -> list[Options]:
    """Use the option columns' headings as the options' labels, if gold names options by them, as in `opa`."""
    if len(columns) == 1 or any(map(parse_label, columns)) or not all(cell in columns for cell in gold):
        return options
    if all(row_options.by_text(cell) for row_options, cell in zip(options, gold, strict=True)):
        return options
    return [Options(row_options.texts, columns[: len(row_options.texts)]) for row_options in options]


def _repeat_warnings(protocol: Protocol) -> list[str]:
    repeated = [text for text, count in Counter(protocol.options["options"]).items() if count > 1]
    if not repeated:
        return []
    return [
        f"The benchmark lists {quoted_list(repeated)} more than once under [protocol] options. "
        "Options with the same text count as one."
    ]


def _numbering_warnings(column: str, gold: NamedOptions, options: Sequence[Options]) -> list[str]:
    """Warn if gold was read as indexes from 0 but has no 0.

    Gold that counts from 1, and never reaches the last option, also fits counting from 0.
    """
    names_a_first_option = any(
        row_options.texts[0] in named for row_options, named in zip(options, gold.by_row, strict=True)
    )
    if gold.form != INDEX or names_a_first_option:
        return []
    return [
        f"The benchmark's {quoted(column)} was read as indexes from 0, but it has no 0, "
        "and may count from 1. "
        'Set gold_as = "index" or gold_as = "index-from-1" under [columns] in its manifest.'
    ]
