"""The importer for the results of OpenAI's and Anthropic's batch APIs, where `custom_id` is the item id."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from paribus.errors import ReadingWarning, Refusal, counted, quoted_list
from paribus.formats.cells import as_key
from paribus.formats.importers.paths import dict_at, list_at, text_at, value_at
from paribus.formats.records import ImportedFile, Record
from paribus.formats.source import Source

_TEXT_BLOCKS = ("text", "output_text")


def read(source: Source) -> ImportedFile | None:
    """Import the results of a batch, or return None for a file in another layout."""
    if source.first_json_record is None or not _all_lines(
        source, lambda line: value_at(line, "custom_id") is not None
    ):
        return None
    if _all_lines(source, lambda line: dict_at(line, "body") or dict_at(line, "params")):
        raise Refusal("the file holds the requests of a batch. Give the file of its results.")
    if _all_lines(source, lambda line: text_at(line, "result", "type")):
        return _import_lines("Anthropic batch output", source, _anthropic_replies)
    if any("body" in dict_at(line, "response") for _, line in source.json_records()):
        return _import_lines("OpenAI batch output", source, _openai_replies)
    return None


def _all_lines(source: Source, test: Callable[[Any], object]) -> bool:
    return all(test(line) for _, line in source.json_records())


def _import_lines(layout: str, source: Source, read_replies: Callable[[Any], list[str]]) -> ImportedFile:
    """Make a record for each reply, and a record with no answer for each request that failed."""
    records = []
    failed = {}
    for place, line in source.json_records():
        blank = Record(place, keys=(as_key(line["custom_id"]),), key_columns=("custom_id",), run="1")
        replies = read_replies(line)
        if not replies:
            failed[blank.keys[0]] = blank
        for run, reply in enumerate(replies, start=1):
            records.append(source.long_texts.keep(replace(blank, answer=reply, run=str(run))))
    # People append the results of a second batch, which retried the failed requests.
    for record in records:
        failed.pop(record.keys[0], None)
    warnings = []
    if failed:
        warnings.append(
            ReadingWarning(
                f"{counted(len(failed), 'request')} in the batch failed: {quoted_list(list(failed))}."
            )
        )
    return ImportedFile(
        layout, {"": [*records, *failed.values()]}, is_log=True, keys_are_ids=True, warnings=warnings
    )


def _openai_replies(line: Any) -> list[str]:
    """Return the text of each of a request's `n` choices, from the chat, completions or responses API."""
    body = dict_at(line, "response", "body")
    if isinstance(body.get("output"), list) and not body.get("error"):
        messages = [output for output in body["output"] if value_at(output, "type") == "message"]
        return ["".join(_text_of(message.get("content")) for message in messages)]
    return [
        _text_of(value_at(choice, "message", "content")) or text_at(choice, "text")
        for choice in list_at(body, "choices")
    ]


def _anthropic_replies(line: Any) -> list[str]:
    if line["result"]["type"] != "succeeded":
        return []
    return [_text_of(value_at(line, "result", "message", "content"))]


def _text_of(content: Any) -> str:
    """Return the text of a message's content. Thinking blocks are left out, since they are not the answer."""
    if isinstance(content, str):
        return content
    return "".join(
        text_at(block, "text") for block in list_at(content) if value_at(block, "type") in _TEXT_BLOCKS
    )
