"""The content of one revision: its items, and the data files that they use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from paribus.benchmark.hashing import canonical_json, digest_of_json
from paribus.runtime.file_hashes import hash_and_signature

_ITEMS_HASHED_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Item:
    """A question with its gold, and the hashes by which it is compared across revisions."""

    id: str
    position: int
    """Its place in the whole items file, counted from 0."""
    prompt: Any
    gold: Any
    prompt_hash: str
    gold_hash: str
    tags: Mapping[str, str]
    group: str | None = None

    @property
    def unit(self) -> str | int:
        """Return what statistics treat as independent: the item's group, or else its own position."""
        return self.group or self.position


@dataclass(frozen=True, slots=True)
class Listing:
    """The parts of a row in the items file that predictions are aligned by. The row need not be scored."""

    id: str | None
    question: str
    database: str | None = None


@dataclass(frozen=True)
class DataFile:
    """A file on this host that scoring reads, such as a database."""

    sha256: str
    path: Path
    signature: str
    """Its `file_signature` from before it was hashed. A result counts only while the file still has it."""

    @classmethod
    def read(cls, path: Path) -> "DataFile":
        sha256, signature = hash_and_signature(path)
        return cls(sha256, path.absolute(), signature)


@dataclass(frozen=True)
class Dataset:
    """The items of one revision, and the hashes of the data files that they use."""

    items: Sequence[Item]
    listings: Sequence[Listing]
    """Every row of the items file, of which `items` may be a subset."""
    data_file_hashes: Mapping[str, str]
    gold_form: str | None = None
    """How the items file names an option, where that is known. It is in no hash."""
    warnings: Sequence[str] = ()
    """Warnings about how the items file was read."""

    @cached_property
    def fingerprint(self) -> str:
        """Return the hash of the revision's content: its items in order, all ids, and its data files."""
        return digest_of_json("revision", self._canonical_pieces())

    def _canonical_pieces(self) -> Iterator[str]:
        """Yield the canonical JSON of {"databases": ..., "ids": ..., "items": ...}, a few items at a time."""
        ids = [listing.id for listing in self.listings]
        yield f'{{"databases":{canonical_json(self.data_file_hashes)},"ids":{canonical_json(ids)},"items":['
        for start in range(0, len(self.items), _ITEMS_HASHED_AT_ONCE):
            items = [
                {
                    "id": item.id,
                    "prompt": item.prompt_hash,
                    "gold": item.gold_hash,
                    "tags": item.tags,
                    "group": item.group,
                }
                for item in self.items[start : start + _ITEMS_HASHED_AT_ONCE]
            ]
            yield ("," if start else "") + canonical_json(items)[1:-1]
        yield "]}"

    @property
    def has_ids(self) -> bool:
        return self.listings[0].id is not None

    @property
    def has_gold(self) -> bool:
        return self.items[0].gold is not None

    def without_gold(self) -> "Dataset":
        return replace(self, items=[replace(item, gold=None, gold_hash="") for item in self.items])
