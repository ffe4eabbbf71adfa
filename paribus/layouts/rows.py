"""What every layout is read into: rows with named columns."""

import re
import unicodedata
from typing import Any

Rows = list[dict[str, Any]]

# The columns of layouts that name none.
KEY, VALUE, DATABASE = "(key)", "(value)", "(database)"
# Those of logs: the place in the data set, the run, all that the item's text is in, and its options as shown.
POSITION, RUN, CONTEXT, OPTIONS = "(position)", "(run)", "(context)", "(options)"
# What the name of a log's column of answers starts with.
LOGGED = "(logged) "
# Marks a blank line, which may be a blank answer or only spacing.
SPACING = "(spacing)"

_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")


def folded(name: str) -> str:
    """One spelling for `question_id`, `Question ID` and `questionId`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name))).casefold()


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def as_label(value: object) -> str | None:
    """An id or a tag as text. 7, 7.0 and " 7" are one label: re-saving a file moves between them."""
    text = "" if value is None else str(value).strip()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text or None
