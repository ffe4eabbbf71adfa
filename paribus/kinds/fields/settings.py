"""Validates `[protocol.fields]` and `[protocol.counters]`, and converts them to and from a protocol."""

import json
import re
from collections.abc import Mapping
from datetime import date, time
from typing import Annotated, Any

from msgspec.structs import replace

from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import TomlTable, before, invalid_value, limits, must_be
from paribus.benchmark.validation import Line, Prose, check_names, either, one_of
from paribus.errors import Refusal, quoted, quoted_list
from paribus.kinds.fields.rules import MATCHES, FieldFormatError, FieldRule
from paribus.kinds.settings import ProtocolSettings
from paribus.text import is_safe_text
from paribus.values import whole_floats_to_ints


class FieldSettings(TomlTable, frozen=True, kw_only=True):
    """The settings of one field under `[protocol.fields]`."""

    match: Annotated[str, one_of(MATCHES)]
    weight: Annotated[float, limits(ge=0, le=1_000_000), must_be("a number from 0 to 1,000,000")] = 1
    tolerance: Annotated[float, limits(ge=0, le=10**15), must_be(f"a number from 0 to {10**15:,}")] = 0
    pattern: Prose = ""


class CounterSettings(TomlTable, frozen=True, kw_only=True):
    """A counter of the items whose field is wrong with a given gold value, predicted value, or both."""

    field: Line
    gold: Any = None
    predicted: Any = None


def _as_table(field: Any) -> Any:
    """Expand the short form `city = "folded"` to `city = { match = "folded" }`."""
    return field if isinstance(field, dict) else {"match": field}


class FieldsSettings(ProtocolSettings, frozen=True, kw_only=True):
    """The whole `[protocol]` table of a benchmark whose answers are fields."""

    fields: dict[str, Annotated[FieldSettings, before(_as_table)]] = {}
    counters: dict[str, CounterSettings] = {}

    def apply_to(self, protocol: Protocol) -> Protocol:
        check_names("protocol", "fields", self.fields)
        check_names("protocol", "counters", self.counters)
        fields = {name: _field_rule(name, field) for name, field in self.fields.items()}
        if not any(field.weight for field in self.fields.values()):
            raise Refusal('[protocol.fields] needs a field with a weight above 0, such as city = "folded".')
        counters = {name: _counter_rule(name, counter, fields) for name, counter in self.counters.items()}
        return replace(protocol, options={"fields": fields, "counters": counters})

    @classmethod
    def to_table(cls, protocol: Protocol) -> dict[str, Any]:
        fields = {
            name: {key: value for key, value in rule.items() if value != ""}
            for name, rule in protocol.options["fields"].items()
        }
        counters = {
            name: {key: _to_toml_value(value) for key, value in rule.items()}
            for name, rule in protocol.options["counters"].items()
        }
        return {"fields": fields, "counters": counters}


def _field_rule(name: str, field: FieldSettings) -> dict[str, Any]:
    """Check a field's settings, and return them as the protocol stores them."""
    table_name = f"protocol.fields.{name}"
    if field.tolerance and field.match != "number":
        raise invalid_value(table_name, "match", "'number' where there is a tolerance", field.match)
    try:
        re.compile(field.pattern)
    except (re.error, OverflowError) as error:
        raise invalid_value(table_name, "pattern", f"a regular expression ({error})", field.pattern) from None
    return field.as_dict()


def _counter_rule(name: str, counter: CounterSettings, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Check a counter's settings, and return them with their values converted to the field's type."""
    table_name = f"protocol.counters.{name}"
    if counter.field not in fields:
        raise invalid_value(table_name, "field", either(fields), counter.field)
    if counter.gold is None and counter.predicted is None:
        raise Refusal(f"[{table_name}] needs {quoted_list(['gold', 'predicted'])} or both.")
    rule = {"field": counter.field}
    for side, value in (("gold", counter.gold), ("predicted", counter.predicted)):
        if value is None:
            continue
        try:
            _refuse_dates(value)
            rule[side] = FieldRule(fields[counter.field]).read(value)
        except FieldFormatError as error:
            raise Refusal(f"[{table_name}] {side} {error}: {quoted(value)}.") from None
    return rule


def _to_toml_value(value: Any) -> Any:
    """Return a counter's stored value in a form that TOML can hold, and that is read back unchanged."""
    if value is None:
        # TOML has no null, and blank text is read as no value.
        return ""
    if isinstance(value, list) and not all(map(is_safe_text, value)):
        # TOML cannot hold a lone surrogate, but a list that is written as JSON text can.
        return json.dumps(value)
    # A large float would be read back by its shortest digits, which are another whole number.
    return whole_floats_to_ints(value)


def _refuse_dates(value: Any) -> None:
    cells = value if isinstance(value, list) else [value]
    if any(isinstance(cell, date | time) for cell in cells):
        raise FieldFormatError("is a date or a time, which needs quotes")
