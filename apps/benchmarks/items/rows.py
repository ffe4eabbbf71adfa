"""Turns stored items into the library's `Item`s. Model instances would take far more time and memory."""

import json
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Cast

from apps.benchmarks.models import StoredItem
from paribus.benchmark.dataset import Item

CONTENT = ("prompt", "gold")
HASHES = ("prompt_hash", "gold_hash")
ROWS_AT_ONCE = 2000
_MAX_SHARED_VALUES = 5000


def read_items(rows: QuerySet[StoredItem], without: Collection[str] = ()) -> Iterator[Item]:
    """Yield stored items in order. Equal tags and gold are one shared object, which must not be changed.

    The fields named in `without` are not read. A prompt or gold is then None. A hash is worked out when
    it is asked for, or is empty if its prompt or gold was not read either.
    """
    parse_shared = lru_cache(maxsize=_MAX_SHARED_VALUES)(json.loads)
    values = [Value("null") if field in without else unparsed(field) for field in CONTENT]
    hashes = [
        Value("" if content in without else None, TextField()) if field in without else F(field)
        for content, field in zip(CONTENT, HASHES, strict=True)
    ]
    columns = rows.values_list("name", "position", "group", unparsed("tags"), *values, *hashes).iterator(
        ROWS_AT_ONCE
    )
    prompt = None
    for name, position, group, tags_json, prompt_json, gold_json, prompt_hash, gold_hash in columns:
        prompt = _sharing_with(prompt, json.loads(prompt_json))
        yield Item(
            id=name,
            position=position,
            prompt=prompt,
            gold=parse_shared(gold_json),
            given_prompt_hash=prompt_hash,
            given_gold_hash=gold_hash,
            tags=parse_shared(tags_json),
            group=group or None,
        )


def unparsed(field: str) -> Cast:
    """Select a JSON field as its text."""
    return Cast(field, TextField())


def _sharing_with(previous: Any, prompt: Any) -> Any:
    """Return a prompt that shares its keys, and any equal part such as its classes, with the one before."""
    if not (isinstance(prompt, dict) and isinstance(previous, dict) and list(prompt) == list(previous)):
        return prompt
    return {key: part if part == prompt[key] else prompt[key] for key, part in previous.items()}
