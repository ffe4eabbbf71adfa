"""The content of one revision: its items, and the data files that they use."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from paribus.benchmark.hashing import canonical_json, digest, digest_of_json
from paribus.runtime.file_hashes import hash_and_signature

_ITEMS_HASHED_AT_ONCE = 1000


class Item(Struct, frozen=True, gc=False):
    """A question with its gold, and the hashes by which it is compared across revisions."""

    id: str
    position: int
    """Its place in the whole items file, counted from 0."""
    prompt: Any
    gold: Any
    tags: Mapping[str, str]
    group: str | None = None
    given_prompt_hash: str | None = field(default=None, name="prompt_hash")
    """The hash that a site has stored, or that a kind works out in its own way."""
    given_gold_hash: str | None = field(default=None, name="gold_hash")

    @property
    def prompt_hash(self) -> str:
        """The hash of the prompt. Unless it was given, it is worked out each time, which saves memory."""
        return digest("prompt", self.prompt) if self.given_prompt_hash is None else self.given_prompt_hash

    @property
    def gold_hash(self) -> str:
        return digest("gold", self.gold) if self.given_gold_hash is None else self.given_gold_hash

    @property
    def unit(self) -> str | int:
        """Return what statistics treat as independent: the item's group, or else its own position."""
        return self.group or self.position

    def without_gold(self) -> "Item":
        return replace(self, gold=None, given_gold_hash="")


class Listing(Struct, frozen=True, gc=False):
    """The parts of a row in the items file that predictions are aligned by. The row need not be scored."""

    id: str | None
    question: str
    database: str | None = None


class DataFile(Struct, frozen=True):
    """A file on this host that scoring reads, such as a database."""

    sha256: str
    path: Path
    signature: str
    """Its `file_signature` from before it was hashed. A result counts only while the file still has it."""

    @classmethod
    def read(cls, path: Path) -> "DataFile":
        sha256, signature = hash_and_signature(path)
        return cls(sha256, path.absolute(), signature)


class Dataset(Struct, frozen=True, dict=True):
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
        tags_json = cache(lambda pairs: canonical_json(dict(pairs)))
        for start in range(0, len(self.items), _ITEMS_HASHED_AT_ONCE):
            items = [
                f'{{"gold":"{item.gold_hash}",'
                f'"group":{"null" if item.group is None else canonical_json(item.group)},'
                f'"id":{canonical_json(item.id)},'
                f'"prompt":"{item.prompt_hash}",'
                f'"tags":{tags_json(tuple(item.tags.items()))}}}'
                for item in self.items[start : start + _ITEMS_HASHED_AT_ONCE]
            ]
            yield ("," if start else "") + ",".join(items)
        yield "]}"

    @cached_property
    def positions(self) -> list[int]:
        """The position of each item, in order."""
        return [item.position for item in self.items]

    @cached_property
    def hashed_items(self) -> Sequence[Item]:
        """The items with their hashes worked out once, for a caller that reads those often."""
        if self.items[0].given_prompt_hash is not None:
            return self.items
        return [
            replace(item, given_prompt_hash=item.prompt_hash, given_gold_hash=item.gold_hash)
            for item in self.items
        ]

    @property
    def has_ids(self) -> bool:
        return self.listings[0].id is not None

    @property
    def has_gold(self) -> bool:
        return self.items[0].gold is not None

    def without_gold(self) -> "Dataset":
        return replace(self, items=[item.without_gold() for item in self.items])
