"""Parsing a table of published scores, such as a paper's results, into one claim for each row."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from apps.submissions.uploads import Upload
from paribus.benchmark.conditions import DATE_AS_PUBLISHED, PUBLISHED_IN
from paribus.errors import Refusal, Remedy, counted, prefix_errors, quoted, quoted_list
from paribus.formats.cells import as_key
from paribus.formats.names import normalize_name
from paribus.formats.tables import read_table
from paribus.formats.tables.rows import VALUE, TableHints

# The headings that can name each column, as `normalize_name` writes them. An earlier one wins over a later
# one.
_HEADINGS_BY_ROLE = {
    "system": ("system", "name", "model", "method", "systemname", "modelname"),
    "metric": ("metric",),
    "date": ("date", "dateaspublished", "published"),
    "revision": ("revision",),
    "track": ("track",),
    "affiliation": ("affiliation", "organisation", "organization", "team"),
    "size": ("size", "parameters", "params"),
    "source": ("source", "sourceurl", "url", "link"),
    "rank": ("rank",),
}
# A score under one of these headings is in no particular metric.
_GENERIC_SCORE_HEADINGS = ("score", "result", "value")
_NO_VALUE = {"-", "–", "—", "n/a", "na", "unk", "unknown", "none"}
_DATE_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%b %d %Y",
    "%B %d %Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%d.%m.%Y",
)
_SCORE = re.compile(r"([-−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)\s*%?")
_SCORE_WITH_MARGIN = re.compile(rf"{_SCORE.pattern}\s*\(?(?:±|\+/?[-−])\s*\d*[.,]?\d+\s*%?\)?\s*%?")
_SIZE = re.compile(r"(\d+(?:[.,]\d+)?)\s*([MBT])", re.IGNORECASE)
_BILLIONS_PER_UNIT = {"M": 0.001, "B": 1, "T": 1000}


@dataclass(frozen=True)
class Claim:
    """A row of the table, as an upload with a claimed score."""

    place: str
    """Where the row is in the file, such as "row 3"."""
    upload: Upload
    affiliation: str


@dataclass
class ClaimsTable:
    column: str
    """The heading of the column that holds the scores."""
    claims: list[Claim] = field(default_factory=list)
    warnings: Counter[str] = field(default_factory=Counter)
    """The text of each warning, with the number of rows that it applies to."""

    @property
    def notes(self) -> list[str]:
        return [f"{counted(count, 'row')}: {warning}" for warning, count in self.warnings.items()]


def read_claims(
    data: bytes,
    column: str | None,
    metric: str | None = None,
    *,
    revision: str | None = None,
    track: str | None = None,
) -> ClaimsTable:
    """Parse a table, taking the scores from `column`, or if that is None, from the only likely column.

    A row that names no metric is in `metric`, or else in the one that the heading of the scores names.
    `revision` and `track` are likewise for the rows that name none.
    """
    known_headings = {heading for headings in _HEADINGS_BY_ROLE.values() for heading in headings}
    known_headings |= {"score", normalize_name(column or "score")}
    file = read_table(data, TableHints(known_headings))
    rows = [row.cells for row in file.filled_rows]
    if not rows:
        raise Refusal("the table has no rows.")
    column_by_role = _find_columns(file.columns)
    other_columns = [heading for heading in file.columns if heading not in column_by_role.values()]
    table = ClaimsTable(column=_score_column(rows, other_columns, column))
    if (
        not metric
        and not column_by_role["metric"]
        and normalize_name(table.column) not in _GENERIC_SCORE_HEADINGS
    ):
        metric = table.column

    for row in file.filled_rows:
        place = row.place
        cells = {role: _cell(row.cells, heading) for role, heading in column_by_role.items()}
        for role, default in (("metric", metric), ("revision", revision), ("track", track)):
            cells[role] = cells[role] or default or ""
        with prefix_errors(f"{place}, {quoted(cells['system'])}"):
            if score_text := _cell(row.cells, table.column):
                upload = _as_upload(cells, _parse_score(score_text, table.warnings), table.warnings)
                table.claims.append(Claim(place=place, upload=upload, affiliation=cells["affiliation"]))
            else:
                table.warnings[f"left out, with no score under {quoted(table.column)}."] += 1

    if not table.claims:
        raise Refusal(f"no row has a score under {quoted(table.column)}.")
    return table


def _find_columns(columns: Sequence[str]) -> dict[str, str | None]:
    """Return the column that has each role, or None. Refuse a table with no column of system names."""
    column_by_role = {role: _first_match(headings, columns) for role, headings in _HEADINGS_BY_ROLE.items()}
    if column_by_role["system"] is None:
        problem = "it has no headings" if VALUE in columns else f"its columns are {quoted_list(columns, 12)}"
        raise Refusal(f"the table needs a column named system, name or model, and {problem}.")
    return column_by_role


def _first_match(folded_headings: Sequence[str], columns: Sequence[str]) -> str | None:
    for heading in folded_headings:
        for column in columns:
            if normalize_name(column) == heading:
                return column
    return None


def _cell(row: Mapping[str, Any], column: str | None) -> str:
    """Return a cell's text. It is empty if the column is absent, or for a placeholder such as "n/a"."""
    if column is None:
        return ""
    text = as_key(row.get(column))
    if text is None or text.casefold() in _NO_VALUE:
        return ""
    return text


def _score_column(rows: list[Mapping[str, Any]], columns: list[str], requested: str | None) -> str:
    """Return the requested column, or else the one named "score", or else the only one with numbers."""
    match = _first_match([normalize_name(requested or "score")], columns)
    if match is not None:
        return match
    numeric = [column for column in columns if column and _has_numbers(rows, column)]
    if requested or not numeric:
        raise Refusal(
            f"there is no column {quoted(requested or 'score')}. "
            f"Those with numbers are {quoted_list(numeric, 12) or 'none'}."
        )
    if len(numeric) > 1:
        raise Refusal(f"{quoted_list(numeric, 12)} could each be the score.", Remedy("column", numeric))
    return numeric[0]


def _has_numbers(rows: list[Mapping[str, Any]], column: str) -> bool:
    return any(_SCORE.match(_cell(row, column)) for row in rows)


def _parse_score(text: str, warnings: Counter[str]) -> float:
    """Return the number in a cell. Of one with a margin, such as "81.6 ± 2.4", that is the first."""
    if match := _SCORE_WITH_MARGIN.fullmatch(text):
        warnings["the number before ± is taken as the score, and the margin after it is left out."] += 1
    else:
        match = _SCORE.fullmatch(text)
    if match is None:
        raise Refusal(f"the score {quoted(text)} is not a number.")
    return float(match[1].replace(",", ".").replace("−", "-"))


def _as_upload(cells: dict[str, str], score: float, warnings: Counter[str]) -> Upload:
    """Build a row's upload from its cells, by role, and add to `warnings` what could not be understood."""
    conditions = {}
    source = cells["source"]
    source_is_url = source.startswith(("http://", "https://"))
    if source and not source_is_url:
        conditions[PUBLISHED_IN] = source
    day = _parse_date(cells["date"], warnings)
    if cells["date"] and day is None:
        conditions[DATE_AS_PUBLISHED] = cells["date"]
    return Upload(
        system=cells["system"],
        revision=cells["revision"] or None,
        track=cells["track"] or None,
        claimed_score=score,
        metric=cells["metric"] or None,
        date=day,
        conditions=conditions,
        source_url=source if source_is_url else None,
        size_billions=_parse_size(cells["size"], warnings),
    )


def _parse_size(text: str, warnings: Counter[str]) -> float | None:
    """Return a size such as "350M" in billions of parameters, or None if it is absent or not understood."""
    if match := _SIZE.fullmatch(text):
        return float(match[1].replace(",", ".")) * _BILLIONS_PER_UNIT[match[2].upper()]
    if text:
        advice = "Write a number followed by M, B or T, such as 7B for 7 billion parameters."
        warnings[f"the size {quoted(text)} was not understood, and is left out. {advice}"] += 1
    return None


def _parse_date(text: str, warnings: Counter[str]) -> date | None:
    """Return the date that the text gives, or None if it is absent, impossible or ambiguous."""
    readings = _possible_dates(text)
    if len(readings) == 1:
        return readings.pop()
    if text:
        problem = "can be read two ways" if readings else "is not a day of the calendar"
        warnings[f"{quoted(text)} {problem}, so the date is unknown."] += 1
    return None


def _possible_dates(text: str) -> set[date]:
    tidied = " ".join(text.replace(",", " ").replace(". ", " ").split()).removesuffix(" 00:00:00")
    readings = set()
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            readings.add(datetime.strptime(f"{tidied} Z", f"{date_format} %z").date())
    return readings
