"""One answer a line, perhaps followed by a tab and its database, as Spider's scripts write them."""

import re
from collections.abc import Collection
from itertools import dropwhile

from paribus.layouts.rows import DATABASE, SPACING, VALUE, Rows

_ENDS_IN_A_NAME = re.compile(r"\t[\w.-]+ *$")


def read(text: str, names: Collection[str]) -> Rows:
    lines = re.split(r"\r\n|\r|\n", text.removesuffix("\n").removesuffix("\r"))
    # Comments above the first query are a title. Further down, one may stand for an answer that is lacking.
    lines = list(dropwhile(_is_comment, lines))
    spacing = [not line.strip() or _is_comment(line) for line in lines]
    named = all(blank or _ENDS_IN_A_NAME.search(line) for line, blank in zip(lines, spacing, strict=True))
    rows: Rows = []
    for line, blank in zip(lines, spacing, strict=True):
        answer, _, database = line.rpartition("\t")
        if blank:
            rows.append({SPACING: True})
        elif named and not answer.endswith("-----"):
            rows.append({VALUE: answer, DATABASE: database})
        else:
            rows.append({VALUE: line})
    return rows


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("--", "#"))
