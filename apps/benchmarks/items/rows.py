"""Turns stored items into the library's `Item`s. Model instances would take far more time and memory."""

import json
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Cast

from apps.benchmarks.models import StoredItem
from paribus.benchmark.dataset import Item

ROWS_AT_ONCE = 2000
_MAX_SHARED_VALUES = 5000


def read_items(rows: QuerySet[StoredItem], *, with_content: bool = True) -> Iterator[Item]:
    """Yield stored items in order. Equal tags and gold are one shared object, which must not be changed.

    Without content, an item has None for its prompt and gold, and still has their hashes.
    """
    parse_shared = lru_cache(maxsize=_MAX_SHARED_VALUES)(json.loads)
    prompt = unparsed("prompt") if with_content else Value("null")
    gold = unparsed("gold") if with_content else Value("null")
    columns = rows.values_list(
        "name", "position", prompt, gold, "prompt_hash", "gold_hash", unparsed("tags"), "group"
    )
    for name, position, prompt_json, gold_json, prompt_hash, gold_hash, tags_json, group in columns.iterator(
        ROWS_AT_ONCE
    ):
        yield Item(
            id=name,
            position=position,
            prompt=_with_shared_keys(json.loads(prompt_json)),
            gold=parse_shared(gold_json),
            prompt_hash=prompt_hash,
            gold_hash=gold_hash,
            tags=parse_shared(tags_json),
            group=group or None,
        )


def unparsed(field: str) -> Cast:
    """Select a JSON field as its text."""
    return Cast(field, TextField())


def _with_shared_keys(prompt: Any) -> Any:
    if not isinstance(prompt, dict):
        return prompt
    return {sys.intern(key): value for key, value in prompt.items()}
