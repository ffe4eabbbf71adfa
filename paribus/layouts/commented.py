"""SQL of any length, each query under a comment that names its item, such as `-- [0] db_id=shop`."""

import re
from collections.abc import Collection
from itertools import pairwise

from paribus.layouts.rows import DATABASE, KEY, VALUE, Rows

_HEADER = re.compile(
    r"""^--+[ \t]*(?:
        (?P<bracket>\[)(?P<bracketed>[\w.-]+)\]
        | (?P<name>(?:question[ _]?)?id|qid)[ \t]*[:=][ \t]*(?P<named>[\w.-]+)
        | (?P<word>question|query|item|index|id|q|\#|)[ \t\#:]{0,3}(?P<number>\d+)(?![\w-])(?P<mark>[.:)]?)
    )(?P<rest>.*)$""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_DATABASE = re.compile(r"\b(?:db_id|db|database)[ \t]*[:=][ \t]*([\w.-]+)", re.IGNORECASE)
_SQL_LINE = re.compile(r"^[ \t]*(?!--)\S", re.MULTILINE)


def read(text: str, names: Collection[str]) -> Rows | None:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    first_sql = _SQL_LINE.search(text)
    found = list(_HEADER.finditer(text))
    above = [each for each in found if first_sql and each.start() < first_sql.start()]
    if not above:
        return None
    # Comments inside a query, such as "-- 1. join", do not have the shape of the file's headers.
    shape = min((_shape(each) for each in above), key=lambda it: not (it[0] or it[-1]))
    headers = [each for each in found if _shape(each) == shape]
    ends = [*(following.start() for _, following in pairwise(headers)), len(text)]
    return [
        {
            KEY: header["bracketed"] or header["named"] or header["number"],
            DATABASE: database[1] if (database := _DATABASE.search(header["rest"])) else None,
            VALUE: text[header.end() : end],
        }
        for header, end in zip(headers, ends, strict=True)
    ]


def _shape(header: re.Match[str]) -> tuple[str, str, bool, bool]:
    opening = (header["bracket"] or header["name"] or header["word"]).casefold()
    wordy = not opening and bool(header["rest"].strip())
    return opening, header["mark"] or "", wordy, not opening and bool(_DATABASE.search(header["rest"]))
