"""Writes a reply that may list every item of a benchmark, without holding an object for each of them."""

import io
from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from ninja.responses import NinjaJSONEncoder
from pydantic import BaseModel

_encode = NinjaJSONEncoder().encode


def long_reply(reply: BaseModel, path: str, rows: Iterator[BaseModel]) -> HttpResponse:
    """Return a reply as JSON, with `rows` in place of the list at a dotted path such as "result.items"."""
    fields = reply.model_dump()
    *parents, name = path.split(".")
    parent = fields
    for parent_name in parents:
        parent = parent[parent_name]
    parent[name] = rows
    body = io.BytesIO()
    for piece in _pieces_of(fields):
        body.write(piece.encode())
    return HttpResponse(body.getvalue(), content_type="application/json; charset=utf-8")


def _pieces_of(value: Any) -> Iterator[str]:
    if isinstance(value, Iterator):
        yield "["
        for number, row in enumerate(value):
            yield f"{', ' if number else ''}{_encode(row.model_dump())}"
        yield "]"
    elif isinstance(value, dict) and all(isinstance(name, str) for name in value):
        yield "{"
        for number, (name, field) in enumerate(value.items()):
            yield f"{', ' if number else ''}{_encode(name)}: "
            yield from _pieces_of(field)
        yield "}"
    else:
        yield _encode(value)
