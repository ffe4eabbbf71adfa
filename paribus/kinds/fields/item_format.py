"""Reads the items of a benchmark whose answers are fields.

Gold is either an object in one column, or a column for each field.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from paribus.benchmark.dataset import Dataset, Item
from paribus.benchmark.items_file import ItemRow, ItemsFile
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.toml_tables import parse_table
from paribus.errors import Refusal, quoted, quoted_list
from paribus.kinds.fields.reader import split_list_cells
from paribus.kinds.fields.rules import FieldFormatError, FieldRule, fields_of
from paribus.kinds.item_format import ItemColumns, ItemFormat, build_dataset
from paribus.values import as_structure, to_text


class FieldsItemFormat(ItemFormat):
    """Reads each item's gold as an object with a value of the right type for every field."""

    def read_items(self, file: ItemsFile, columns_table: Mapping[str, Any]) -> Dataset:
        columns = parse_table(ItemColumns, columns_table, "columns")
        fields = fields_of(self.protocol)
        object_column = self._object_column(file, columns.gold)
        field_columns = {} if object_column else {name: file.require("gold", [name]) for name in fields}

        def gold_of(row: ItemRow) -> dict[str, Any]:
            if object_column:
                values = as_structure(row.values.get(object_column))
                if len(fields) == 1 and not isinstance(values, dict):
                    values = dict.fromkeys(fields, values)
            else:
                values = {name: row.values.get(column) for name, column in field_columns.items()}
            try:
                return _read_gold(split_list_cells(values, fields) if file.is_spreadsheet else values, fields)
            except FieldFormatError as error:
                raise Refusal(f"in the gold in {row.place}, {error}.") from None

        return build_dataset(file, columns, [gold_of(row) for row in file.rows])

    def check_items(self, items: Sequence[Item]) -> None:
        for item in items:
            self.parse_gold(json.dumps(item.gold), item)

    def parse_gold(self, text: str, item: Item) -> Any:
        try:
            return _read_gold(as_structure(text), fields_of(self.protocol))
        except FieldFormatError as error:
            raise Refusal(f"In the gold of item {item.id}, {error}.") from None

    def gold_cells(self, gold: Any, file: ItemsFile, manifest: Manifest) -> dict[str, Any]:
        if object_column := self._object_column(file, manifest.columns.get("gold")):
            return {object_column: gold}
        return {file.require("gold", [name]): value for name, value in gold.items()}

    def _object_column(self, file: ItemsFile, configured_name: str | None) -> str | None:
        """Return the column that holds all of gold, if the file has one."""
        usual_names = [] if "gold" in self.protocol.options["fields"] else ["gold"]
        return file.optional("gold", configured_name, usual_names)


def _read_gold(values: Any, fields: Mapping[str, FieldRule]) -> dict[str, Any]:
    """Return gold with each field converted to its type, or raise `FieldFormatError`.

    If there is only one field, gold may be its bare value.
    """
    if not isinstance(values, dict) and len(fields) == 1:
        values = dict.fromkeys(fields, values)
    if not isinstance(values, dict):
        raise FieldFormatError(f"there must be a JSON object with {quoted_list(list(fields))}")
    gold = {}
    for name, field in fields.items():
        if name not in values:
            raise FieldFormatError(f"{quoted(name)} is absent")
        try:
            gold[name] = field.read(values[name])
        except FieldFormatError as error:
            raise FieldFormatError(f"{quoted(name)} {error}: {quoted(to_text(values[name]))}") from None
    return gold
