"""Predictions files. A new layout is one module and one line in this table."""

from collections.abc import Callable

from paribus.errors import Refusal, quoted
from paribus.files import decode
from paribus.predictions import keyed
from paribus.predictions.records import Record

MOST_BYTES = 100 * 2**20

# A reader returns None for text that is not in its layout.
LAYOUTS: dict[str, Callable[[str], list[Record] | None]] = {
    'one JSON object of answers, such as {"0": "SELECT 1"}, keyed by position or by question id': keyed.read,
}


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Refusal(f"the file is larger than the limit of {MOST_BYTES // 2**20} MB.")


def read_records(data: bytes) -> list[Record]:
    check_size(len(data))
    text = decode(data)
    for read in LAYOUTS.values():
        records = read(text)
        if records == []:
            raise Refusal("the file holds no predictions.")
        if records:
            return records
    raise Refusal(f"the file starts with {quoted(text.lstrip(), 30)}. It must be {', or '.join(LAYOUTS)}.")
