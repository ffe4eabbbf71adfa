"""The facts about a submission, as seen from one revision and protocol at one time."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

from paribus.summaries import Summary


@dataclass(frozen=True)
class Scored:
    """The newest valid evaluation."""

    evaluation: int
    summary: Summary
    unchanged: Summary
    absent: int = 0
    unconfirmed_timeouts: int = 0


@dataclass(frozen=True)
class Entry:
    submission: int
    system: str
    owner: str
    uploaded_at: datetime.datetime
    made_for: str | None
    """The label of the declared revision."""
    track: str | None
    date: datetime.date | None = None
    is_claim: bool = False
    claimed_score: float | None = None
    claimed_metric: str = ""
    uncertain_order: bool = False
    changed_prompts: int = 0
    """How many of the viewed revision's prompts differ in the declared one, or are absent from it."""
    scored: Scored | None = None
    pending: bool = False
    failed: bool = False
    published_at: datetime.datetime | None = None
    """When it was last published. None while it is private."""
    withdrawn: bool = False
    exclusion: str | None = None

    @property
    def published(self) -> bool:
        return self.published_at is not None


@dataclass(frozen=True)
class Setting:
    """The revision and protocol that entries are seen from."""

    revision: str
    released: datetime.date
    n: int
    primary_metric: str
    accuracy_metric: str
    headings: Mapping[str, str] = field(default_factory=dict)

    def heading(self, metric: str) -> str:
        return self.headings.get(metric, metric)
