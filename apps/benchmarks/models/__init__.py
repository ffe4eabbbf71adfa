from apps.benchmarks.models.base import Immutable, StoredFile
from apps.benchmarks.models.gold import Environment, GoldResult, GoldRun
from apps.benchmarks.models.revisions import (
    Benchmark,
    Database,
    Item,
    Listings,
    Pairing,
    Protocol,
    Revision,
    Track,
)

__all__ = [
    "Benchmark",
    "Database",
    "Environment",
    "GoldResult",
    "GoldRun",
    "Immutable",
    "Item",
    "Listings",
    "Pairing",
    "Protocol",
    "Revision",
    "StoredFile",
    "Track",
]
