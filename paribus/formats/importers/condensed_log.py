"""Writes and imports a condensed log: the records that were read from a harness's log, and nothing else.

`paribus submit` sends one in place of the log, whose transcripts and settings a site has no use for.
It is JSON Lines. The first line describes the log, and each other line is a record.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from msgspec.structs import asdict
from pydantic import BaseModel, Field, FiniteFloat, ValidationError, model_validator

from paribus.errors import ReadingWarning, Refusal
from paribus.formats.cells import OptionList
from paribus.formats.importers.paths import dict_at
from paribus.formats.long_texts import LongTexts
from paribus.formats.records import Continuation, ImportedFile, Record
from paribus.formats.source import Source
from paribus.text import sanitize

_VERSION_KEY = "paribus_condensed_log"
# The whole file is paired with the items once for each key.
_MAX_KEYS = 50
_EMPTY_RECORD = Record(place="")
_ShortText = Annotated[str, Field(max_length=1000)]


class _Header(BaseModel, defer_build=True):
    paribus_condensed_log: Literal[1]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    layout: _ShortText
    default_column: str
    columns_are_fallbacks: bool
    holds_questions: bool
    keys_are_ids: bool
    warnings: Annotated[list[_ShortText], Field(max_length=10)]


class _Line(BaseModel, defer_build=True, extra="forbid"):
    """A `Record`, in the column that it belongs to. Its `prompt` is true if that is the last of `texts`."""

    column: str
    place: _ShortText
    answer: Any = None
    keys: Annotated[list[str | None], Field(max_length=_MAX_KEYS)] = []
    key_columns: list[str] = []
    run: str = ""
    part: int = 0
    texts: list[str] = []
    own_verdicts: dict[Literal["correct", "accuracy_norm"], bool] = {}
    output: Any = None
    options: OptionList | None = None
    prompt: str | Literal[True] = ""
    chosen: list[int] | None = None
    continuations: list[tuple[str, FiniteFloat | None, Annotated[int, Field(ge=0, lt=2**32)]]] = []

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        texts, labels = self.options or ((), ())
        if len(self.keys) != len(self.key_columns) or (labels and len(labels) != len(texts)):
            raise ValueError
        if self.chosen and (self.prompt or not set(self.chosen) <= set(range(len(texts)))):
            raise ValueError
        if self.prompt is True and not self.texts:
            raise ValueError
        return self

    def as_record(self) -> Record:
        fields = {name: getattr(self, name) for name in self.model_fields_set - {"column"}}
        fields["place"] = sanitize(self.place)
        if self.prompt is True:
            fields["prompt"] = self.texts[-1]
        if self.continuations:
            fields["continuations"] = [Continuation(*continuation) for continuation in self.continuations]
        return Record(**fields)


def write(log: ImportedFile, long_texts: LongTexts, sha256: str) -> Iterator[bytes]:
    """Yield the lines of a log's condensed form. `sha256` is the hash of the log's own file."""
    header = {
        _VERSION_KEY: 1,
        "sha256": sha256,
        "layout": log.layout,
        "default_column": log.default_column,
        "columns_are_fallbacks": log.columns_are_fallbacks,
        "holds_questions": log.holds_questions,
        "keys_are_ids": log.keys_are_ids,
        "warnings": [warning.text for warning in log.warnings],
    }
    yield _as_line(header)
    for column, records in log.records_by_column.items():
        for record in records:
            line = {"column": column} | {
                name: value
                for name, value in asdict(record).items()
                if name == "place" or not _is_default(name, value)
            }
            if record.prompt and record.texts and record.prompt == record.texts[-1]:
                line["prompt"] = True
            yield _as_line(long_texts.restore(line))


def read(source: Source) -> ImportedFile | None:
    """Import a condensed log, or return None for a file in another layout."""
    if _VERSION_KEY not in dict_at(source.first_json_record):
        return None
    lines = source.json_records()
    place, first_line = next(lines)
    by_column: dict[str, list[Record]] = defaultdict(list)
    try:
        header = _Header.model_validate(first_line)
        for place, value in lines:  # noqa: B007
            line = _Line.model_validate(value)
            by_column[line.column].append(source.long_texts.keep(line.as_record()))
    except ValidationError:
        raise Refusal(
            f"{place} of this condensed log cannot be read. It may come from a later version of Paribus "
            "than this one. Upload the log itself."
        ) from None
    if not by_column:
        raise Refusal("this condensed log holds no answers.")
    return ImportedFile(
        sanitize(header.layout),
        dict(by_column),
        default_column=header.default_column,
        columns_are_fallbacks=header.columns_are_fallbacks,
        is_log=True,
        log_sha256=header.sha256,
        holds_questions=header.holds_questions,
        keys_are_ids=header.keys_are_ids,
        warnings=[ReadingWarning(f"Before it was sent: {sanitize(text)}") for text in header.warnings],
    )


def _is_default(name: str, value: Any) -> bool:
    return value is None if getattr(_EMPTY_RECORD, name) is None else not value


def _as_line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
