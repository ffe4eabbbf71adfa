from collections.abc import Iterable

from pydantic import BaseModel

from paribus.errors import Refusal, some


def refuse_stray(given: Iterable[str], known: type[BaseModel], *also: str) -> None:
    """Ignoring a misspelt name would show another board, or publish what was meant to be private."""
    names = [*also, *known.model_fields]
    if stray := [name for name in given if name not in names]:
        raise Refusal(f"{some(stray)}: not a known field. They are {', '.join(names)}.")
