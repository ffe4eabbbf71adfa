"""The importer for Paribus's own layout: JSON Lines of `{"id": …, "prediction": …}`, with an optional `run`.

In place of a log, a site keeps a file in this layout with a `position` for the id. A line of that file can
also have the model's whole `output`, and the `shown_options` as a pair of their texts and labels.
"""

from typing import Any

from paribus.files import SCALAR_TYPES
from paribus.formats.cells import OptionList, as_key
from paribus.formats.importers.paths import dict_at, list_at
from paribus.formats.records import ImportedFile, Record
from paribus.formats.source import Source

_OPTIONAL_KEYS = {"id": {"run"}, "position": {"run", "output", "shown_options"}}


def read(source: Source) -> ImportedFile | None:
    """Import the file, or return None unless every line has exactly the keys of this layout."""
    key = "position" if "position" in dict_at(source.first_json_record) else "id"
    required_keys = {key, "prediction"}
    allowed_keys = required_keys | _OPTIONAL_KEYS[key]
    key_columns = (key,)
    records = []
    for place, line in source.json_records():
        if not (isinstance(line, dict) and required_keys <= line.keys() <= allowed_keys):
            return None
        if type(line[key]) not in SCALAR_TYPES:
            # These are the whole columns of a table.
            return None
        record = Record(
            place,
            line["prediction"],
            keys=(as_key(line[key]),),
            key_columns=key_columns,
            run=as_key(line.get("run")) or "",
            output=line.get("output"),
            options=_shown_options(line) if "shown_options" in line else None,
        )
        records.append(source.long_texts.keep(record))
    if not records:
        return None
    return ImportedFile("JSON", {"prediction": records}, keys_are_ids=key == "id")


def _shown_options(line: dict[str, Any]) -> OptionList | None:
    texts = [*map(str, list_at(line, "shown_options", 0))]
    labels = [*map(str, list_at(line, "shown_options", 1))]
    return OptionList(texts, labels if len(labels) == len(texts) else ()) if texts else None
