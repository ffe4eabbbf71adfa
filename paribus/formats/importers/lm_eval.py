"""The importer for lm-evaluation-harness's sample logs, which have a line for each document and filter.

A document is an item. A filter is a way of extracting the answer from a response, and each becomes a column.
"""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from paribus.errors import Refusal
from paribus.formats.cells import as_key
from paribus.formats.importers.paths import dict_at, list_at, text_at, value_at
from paribus.formats.labels import parse_label
from paribus.formats.names import KEY_NAMES, normalize_name
from paribus.formats.records import CORRECT, POSITION, Continuation, ImportedFile, Record
from paribus.formats.source import Source
from paribus.values import as_structure

_VERDICT_METRICS = {"acc": CORRECT, "exact_match": CORRECT, "em": CORRECT, "acc_norm": "accuracy_norm"}
_MAX_DELIMITER_LENGTH = 8
_LINES_TO_RECOGNISE = 100


class _Document(Struct):
    """The document that one log has under a `doc_id`, and the filters that have been seen for it so far."""

    digest: bytes
    filters: list[str]


def read(source: Source) -> ImportedFile | None:
    """Import one or more logs that are joined end to end, or return None for a file in another layout."""
    first_lines = islice(source.json_records(), _LINES_TO_RECOGNISE)
    if not any("filtered_resps" in dict_at(line) for _, line in first_lines):
        return None
    by_filter: dict[str, list[Record]] = defaultdict(list)
    documents: dict[str, _Document] = {}
    part = 0
    targets_are_letters = True
    for place, line in source.json_records():
        if value_at(line, "doc_id") is None or not isinstance(line.get("filtered_resps"), list):
            raise Refusal(f"{place} of this lm-evaluation-harness log lacks doc_id or filtered_resps.")
        position = str(line["doc_id"])
        filter_name = text_at(line, "filter")
        # doc_id starts again in each log, whether that is of another subject or of another run.
        earlier = documents.get(position)
        digest = hashlib.sha256(json.dumps(line.get("doc"), sort_keys=True).encode()).digest()
        if earlier and (earlier.digest != digest or filter_name in earlier.filters):
            documents = {}
            part += 1
        document = documents.setdefault(position, _Document(digest, []))
        # An older log does not say which filter a line is from.
        filter_name = filter_name or f"filter {len(document.filters) + 1}"
        document.filters.append(filter_name)
        by_filter[filter_name].append(source.long_texts.keep(_read_line(place, line, part)))
        targets_are_letters = targets_are_letters and _is_letter(line.get("target"))
    if targets_are_letters:
        by_filter = {name: _with_strict_labels(records) for name, records in by_filter.items()}
    return ImportedFile(
        "an lm-evaluation-harness log",
        by_filter,
        default_column="none",
        is_log=True,
        holds_questions=True,
    )


def _with_strict_labels(records: list[Record]) -> list[Record]:
    """Mark each answer that is not a letter as choosing no option, if most answers are letters.

    Where a task's targets are letters and its filter extracts them, the harness accepts no other form.
    """
    label_count = sum(_is_letter(record.answer) for record in records)
    if 2 * label_count > len(records):
        return [record if _is_letter(record.answer) else replace(record, chosen=[]) for record in records]
    return records


def _is_letter(value: Any) -> bool:
    label = parse_label(value) if isinstance(value, str) else None
    return label is not None and label.index is not None


def _read_line(place: str, line: dict[str, Any], part: int) -> Record:
    """Make the record for one line, whose answer is generated text or a log-probability for each option."""
    requests = _requests(line.get("arguments"))
    responses = line["filtered_resps"]
    document_texts = list(_texts_in(line.get("doc")))
    prompt = "\n".join(_prompt_texts(value_at(requests, 0, 0)))
    continuations: list[Continuation] = []
    output = None
    if responses and all(_is_likelihood(response) for response in responses):
        # For mutual information, each continuation is scored a second time with no context.
        half = len(requests) // 2
        if half and text_at(requests, 0, 0) and not any(text_at(request, 0) for request in requests[half:]):
            requests = requests[:half]
            responses = responses[:half]
        answer: Any = [response[0] for response in responses]
        continuations = _continuations(requests, answer, document_texts)
    else:
        answer = _unnested(responses)
        output = _unnested(line.get("resps"))
    keys = _keys(line)
    return Record(
        place,
        answer,
        keys=tuple(keys.values()),
        key_columns=tuple(keys),
        part=part,
        texts=[*document_texts, prompt],
        own_verdicts=_verdicts(line),
        output=output,
        prompt=prompt,
        continuations=continuations,
    )


def _unnested(responses: Any) -> Any:
    """Return a single response without the lists around it. A task that repeats its requests has several."""
    while isinstance(responses, list) and len(responses) == 1:
        responses = responses[0]
    return responses


def _requests(arguments: Any) -> list[list[Any]]:
    """Return each request as a list: its context, then its continuation or its generation settings.

    Newer logs keep the requests in objects, and older logs in lists.
    """
    requests = list(arguments.values()) if isinstance(arguments, dict) else list_at(arguments)
    return [list(request.values()) if isinstance(request, dict) else list_at(request) for request in requests]


def _prompt_texts(context: Any) -> Iterator[str]:
    """Yield the texts of a request's context. For a chat API, the context is its messages as JSON text."""
    for text in _texts_in(context):
        messages = as_structure(text) if text.startswith('[{"role"') else None
        if isinstance(messages, list):
            yield from _texts_in([value_at(message, "content") for message in messages])
        else:
            yield text


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(member)


def _is_likelihood(response: Any) -> bool:
    """Return whether a response is a log-probability, paired with whether greedy decoding gives the text."""
    return isinstance(response, list) and len(response) == 2 and str(response[1]).lower() in ("true", "false")


def _continuations(
    requests: Sequence[list[Any]], log_probabilities: Sequence[Any], document_texts: Sequence[str]
) -> list[Continuation]:
    """Pair each option's text with its log-probability, or return an empty list if that cannot be done."""
    texts = [text_at(request, 1) for request in requests]
    try:
        numbers = [-math.inf if value is None else float(value) for value in log_probabilities]
    except (ValueError, TypeError, OverflowError):
        return []
    # Where the options are in the contexts, as in WinoGrande, every continuation is the same.
    options_are_contexts = len(texts) > 1 and len(set(texts)) == 1
    if len(texts) != len(numbers) or options_are_contexts or any(map(math.isnan, numbers)):
        return []
    delimiter_length = _delimiter_length(texts, set(document_texts))
    return [
        Continuation(
            text=text[delimiter_length:],
            log_probability=number if math.isfinite(number) else None,
            length=len(text) - delimiter_length,
        )
        for text, number in zip(texts, numbers, strict=True)
    ]


def _delimiter_length(texts: Sequence[str], document_texts: set[str]) -> int:
    """Return the length of the delimiter, usually a space, that the task puts before each continuation.

    `acc_norm` divides by an option's length without that delimiter.
    """
    characters_by_offset = zip(*(text[:_MAX_DELIMITER_LENGTH] for text in texts), strict=False)
    matching = takewhile(lambda characters: len(set(characters)) == 1, characters_by_offset)
    common_prefix = "".join(characters[0] for characters in matching)
    for length in range(len(common_prefix) + 1):
        if all(text[length:] in document_texts for text in texts):
            return length
    return len(common_prefix) - len(common_prefix.lstrip())


def _keys(line: dict[str, Any]) -> dict[str, str | None]:
    """Return the keys that could identify a line's item.

    The data set's own id is inside the document. `doc_id` is only a position.
    """
    document = dict_at(line, "doc")
    ids = {
        f"doc.{name}": as_key(value)
        for name, value in document.items()
        if isinstance(value, str | int)
        and (normalize_name(name) in (*KEY_NAMES, "ind") or name.lower().endswith("id"))
    }
    return ids | {POSITION: as_key(line["doc_id"])}


def _verdicts(line: dict[str, Any]) -> dict[str, bool]:
    verdicts: dict[str, bool] = {}
    for metric, verdict_name in _VERDICT_METRICS.items():
        if line.get(metric) in (0, 1):
            verdicts.setdefault(verdict_name, bool(line[metric]))
    return verdicts
