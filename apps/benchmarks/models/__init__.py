"""The tables of benchmarks, their revisions, gold runs and judgments. Import the models from here."""

from apps.benchmarks.models.base import Invalidation, StoredFile, one_in_force
from apps.benchmarks.models.gold import Environment, GoldData, GoldResult, GoldRun, GoldRunInvalidation
from apps.benchmarks.models.judgments import JudgmentAudit, JudgmentCorrection, StoredJudgment
from apps.benchmarks.models.revisions import (
    Benchmark,
    FormerProtocol,
    Listings,
    Pairing,
    Revision,
    RevisionInvalidation,
    Schedule,
    StoredDatabase,
    StoredItem,
    StoredProtocol,
    Track,
)

__all__ = [
    "Benchmark",
    "Environment",
    "FormerProtocol",
    "GoldData",
    "GoldResult",
    "GoldRun",
    "GoldRunInvalidation",
    "Invalidation",
    "JudgmentAudit",
    "JudgmentCorrection",
    "Listings",
    "Pairing",
    "Revision",
    "RevisionInvalidation",
    "Schedule",
    "StoredDatabase",
    "StoredFile",
    "StoredItem",
    "StoredJudgment",
    "StoredProtocol",
    "Track",
    "one_in_force",
]
