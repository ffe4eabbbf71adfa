"""The sample logs of lm-evaluation-harness: a line for each document and filter."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from paribus.errors import Refusal
from paribus.files import parse_json_values
from paribus.layouts.rows import CONTEXT, LOGGED, OPTIONS, POSITION, RUN, Rows


def read(text: str, names: Collection[str]) -> Rows | None:
    if '"filtered_resps"' not in text or not text.lstrip().startswith(("{", "[")):
        return None
    lines = [
        each for value in parse_json_values(text) for each in (value if isinstance(value, list) else [value])
    ]
    if not any(isinstance(each, dict) and "filtered_resps" in each for each in lines):
        return None
    rows: dict[tuple[str, int], dict[str, Any]] = {}
    seen: Counter[tuple[str, str | None]] = Counter()
    for number, line in enumerate(lines, start=1):
        if not (isinstance(line, dict) and "doc_id" in line and isinstance(line.get("filtered_resps"), list)):
            raise Refusal(
                f"record {number} of this lm-evaluation-harness log lacks doc_id or filtered_resps."
            )
        position, name = str(line["doc_id"]), line.get("filter") and str(line["filter"])
        seen[position, name] += 1
        # A named filter that comes again is another run. An older log does not say which filter a line is.
        run, name = (seen[position, name], name) if name else (1, f"filter {seen[position, name]}")
        row = rows.setdefault((position, run), _about(line) | {POSITION: position, RUN: run})
        row[LOGGED + name] = _answer(line["filtered_resps"])
    return list(rows.values())


def _about(line: dict[str, Any]) -> dict[str, Any]:
    doc, arguments = line.get("doc"), line.get("arguments")
    requests = (
        list(arguments.values())
        if isinstance(arguments, dict)
        else arguments
        if isinstance(arguments, list)
        else []
    )
    pairs = [
        list(each.values()) if isinstance(each, dict) else each
        for each in requests
        if isinstance(each, list | dict)
    ]
    own = (
        {f"doc.{name}": it for name, it in doc.items() if isinstance(it, str | int)}
        if isinstance(doc, dict)
        else {}
    )
    options = [pair[1] for pair in pairs if len(pair) > 1 and isinstance(pair[1], str)]
    return own | {CONTEXT: "\n".join(_texts([doc, pairs[:1]])), OPTIONS: options}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _answer(responses: list[Any]) -> Any:
    """Generated text, or else a log-probability and a flag for each option."""
    if len(responses) > 1 and all(isinstance(each, list) and len(each) == 2 for each in responses):
        return [each[0] for each in responses]
    while isinstance(responses, list) and len(responses) == 1:
        responses = responses[0]
    return responses
