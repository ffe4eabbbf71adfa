"""Writes and imports a condensed log: the records that were read from a harness's log, and nothing else.

`paribus submit` sends one in place of the log, whose transcripts and settings a site has no use for.
It is JSON Lines. The first line describes the log, and each other line is a record.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert
from msgspec.structs import asdict

from paribus.errors import ReadingWarning, Refusal
from paribus.formats.cells import OptionList
from paribus.formats.importers.paths import dict_at
from paribus.formats.long_texts import LongTexts
from paribus.formats.records import Continuation, ImportedFile, Record
from paribus.formats.source import Source
from paribus.text import sanitize
from paribus.values import NO_ENTRIES

_VERSION_KEY = "paribus_condensed_log"
# The whole file is paired with the items once for each key.
_MAX_KEYS = 50
_EMPTY_RECORD = Record(place="")
_FiniteFloat = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_ShortText = Annotated[str, Meta(max_length=1000)]


class _Header(Struct):
    paribus_condensed_log: Literal[1]
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    layout: _ShortText
    default_column: str
    columns_are_fallbacks: bool
    holds_questions: bool
    keys_are_ids: bool
    warnings: Annotated[list[_ShortText], Meta(max_length=10)]


class _Line(Struct, forbid_unknown_fields=True):
    """A `Record`, in the column that it belongs to. Its `prompt` is true if that is the last of `texts`."""

    column: str
    place: _ShortText
    answer: Any = None
    keys: Annotated[dict[str, str | None], Meta(max_length=_MAX_KEYS)] = {}
    run: str = ""
    part: int = 0
    texts: tuple[str, ...] = ()
    own_verdicts: dict[Literal["correct", "accuracy_norm"], bool] = {}
    output: Any = None
    options: OptionList | None = None
    prompt: str | bool = ""
    chosen: list[int] | None = None
    continuations: tuple[tuple[str, _FiniteFloat | None, Annotated[int, Meta(ge=0, lt=2**32)]], ...] = ()

    def __post_init__(self) -> None:
        texts, labels = self.options or ((), ())
        if labels and len(labels) != len(texts):
            raise ValueError
        if self.chosen and (self.prompt or not set(self.chosen) <= set(range(len(texts)))):
            raise ValueError
        if self.prompt is False or (self.prompt is True and not self.texts):
            raise ValueError

    def as_record(self) -> Record:
        fields = asdict(self)
        del fields["column"]
        fields["place"] = sanitize(self.place)
        fields["keys"] = tuple(self.keys.values())
        fields["key_columns"] = tuple(self.keys)
        fields["own_verdicts"] = self.own_verdicts or NO_ENTRIES
        fields["continuations"] = tuple(Continuation(*continuation) for continuation in self.continuations)
        if self.prompt is True:
            fields["prompt"] = self.texts[-1]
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
            if line.pop("key_columns", None):
                line["keys"] = dict(zip(record.key_columns, record.keys, strict=True))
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
        header = convert(first_line, _Header)
        for place, value in lines:  # noqa: B007
            line = convert(value, _Line)
            by_column[line.column].append(source.long_texts.keep(line.as_record()))
    except (ValidationError, UnicodeError):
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
