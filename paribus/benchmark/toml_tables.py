"""Checking a table of a manifest with pydantic's validator, and wording a fault for the person who wrote it.

A table is a `TomlTable` whose annotations say what each key must be. They are given straight to
pydantic-core, since importing pydantic's own models would add a seventh to the time of a small run.
"""

import difflib
from collections.abc import Callable, Mapping
from datetime import date, datetime
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from msgspec import Struct
from msgspec.structs import FieldInfo, fields
from pydantic_core import ErrorDetails, PydanticCustomError, SchemaValidator, ValidationError, core_schema

from paribus.errors import Refusal, quoted
from paribus.text import sanitize
from paribus.values import as_number

Check = Callable[[Any], Any]
"""What `Annotated` adds to a key's type. It takes the schema so far, and returns one that checks more."""

_PLAIN_TYPES = {Any: "any", bool: "bool", float: "float", int: "int", str: "str"}


class TomlTable(Struct, frozen=True, kw_only=True):
    """The base of a manifest's tables. Each field of a subclass is a key, and any other key is refused."""

    given_keys: frozenset[str] = frozenset()
    """The keys that were written, and not left to their defaults."""

    @classmethod
    def key_fields(cls) -> dict[str, FieldInfo]:
        return {field.name: field for field in fields(cls) if field.name != "given_keys"}

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.key_fields()}


TableT = TypeVar("TableT", bound=TomlTable)


def parse_table(table: type[TableT], values: Mapping[str, Any], table_name: str = "") -> TableT:
    """Check a table's values, or refuse them with the first fault."""
    try:
        parsed: TableT = _validator(table).validate_python(dict(values), strict=True)
    except ValidationError as error:
        raise _as_refusal(error.errors()[0], table_name) from None
    return parsed


def invalid_value(table_name: str, key: str, wanted: str, value: object) -> Refusal:
    """Return the refusal "[table] key must be <wanted>, not <value>"."""
    return Refusal(f"{_table_prefix(table_name)}{key} must be {wanted}, not {_as_written(value)}.")


# Checks.


def limits(**constraints: object) -> Check:
    """Limit a number by `ge`, `gt` or `le`, or text by a `pattern`. This must be a type's first check."""
    return lambda schema: schema | constraints


def before(convert: Callable[[Any], Any]) -> Check:
    """Convert a value before the earlier checks see it."""
    return partial(core_schema.no_info_before_validator_function, convert)


def after(convert: Callable[[Any], Any]) -> Check:
    """Convert a value that has passed the earlier checks, or raise `ValueError` or a `value_fault`."""
    return partial(core_schema.no_info_after_validator_function, convert)


def parsed_by(convert: Callable[[Any], Any]) -> Check:
    """Check and convert a value by a function alone."""
    return lambda _schema: core_schema.no_info_plain_validator_function(convert)


def must_be(wanted: str) -> Check:
    """Give the words that complete "… must be" when a value fails the earlier checks."""

    def validate(value: Any, handler: core_schema.ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise value_fault(wanted) from None

    return partial(core_schema.no_info_wrap_validator_function, validate)


def value_fault(wanted: str) -> PydanticCustomError:
    """Return the error that a check raises, given the words that complete "… must be"."""
    return PydanticCustomError("must_be", "{wanted}", {"wanted": wanted})


# From annotations to a schema.


@cache
def _validator(table: type[TomlTable]) -> SchemaValidator:
    return SchemaValidator(_table_schema(table))


def _table_schema(table: type[TomlTable]) -> Any:
    keys = {
        key: core_schema.typed_dict_field(_schema(field.type), required=field.required)
        for key, field in table.key_fields().items()
    }
    checked = before(partial(_refuse_unknown_keys, list(keys)))(core_schema.typed_dict_schema(keys))
    return after(lambda values: table(**values, given_keys=frozenset(values)))(checked)


def _schema(annotation: Any) -> Any:
    """Return the schema of a key's type."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        base, *checks = arguments
        # A date has no schema here, and is `parsed_by` a function.
        schema = None if base in (date, datetime) else _schema(base)
        for check in checks:
            schema = check(schema)
        return schema
    if origin in (Union, UnionType):
        [member] = (argument for argument in arguments if argument is not NoneType)
        return core_schema.nullable_schema(_schema(member))
    if origin is list:
        return core_schema.list_schema(*map(_schema, arguments))
    if origin is dict:
        return core_schema.dict_schema(*map(_schema, arguments))
    if annotation in _PLAIN_TYPES:
        return {"type": _PLAIN_TYPES[annotation]}
    if isinstance(annotation, type) and issubclass(annotation, TomlTable):
        return _table_schema(annotation)
    raise TypeError(f"A manifest's key cannot have the type {annotation}.")


def _refuse_unknown_keys(known: list[str], values: Any) -> Any:
    """Refuse an unknown key, since a misspelt one would silently leave its default in force."""
    for key in values if isinstance(values, dict) else ():
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
            message = f"{quoted(key)} is not a known key. {hint}"
            raise PydanticCustomError("unknown_key", "{message}", {"message": message})
    return values


def _as_refusal(error: ErrorDetails, table_name: str) -> Refusal:
    path = [name for name in (table_name, *map(str, error["loc"])) if name]
    if error["type"] == "unknown_key":
        return Refusal(_table_prefix(".".join(path)) + error["msg"])
    *tables, key = path
    if error["type"] == "missing":
        return Refusal(f"{_table_prefix('.'.join(tables))}{key} is missing.")
    wanted = error["msg"] if error["type"] == "must_be" else "a table"
    return invalid_value(".".join(tables), key, wanted, error["input"])


def _as_written(value: object) -> str:
    """Show a value so that the number 3 can be told from the text "3"."""
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, str) and (as_number(value) is not None or value in ("true", "false")):
        return f"the text {quoted(value)}"
    return quoted(value)


def _table_prefix(table_name: str) -> str:
    return f"[{sanitize(table_name)}] " if table_name else ""
