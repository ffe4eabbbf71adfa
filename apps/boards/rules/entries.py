"""The inputs of the ranking rules: the facts about each submission, and the board that they are seen on."""

import datetime
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from paribus.metrics.base import MeanMetric, Metric, Scale
from paribus.metrics.item_statistics import ItemStatistics
from paribus.metrics.summary import Summary


@dataclass(frozen=True)
class EntryScore:
    """The stored figures of one evaluation. On a board, it is the submission's newest valid one."""

    evaluation: int
    summary: Summary
    unchanged: Summary
    """The summary of only those items whose prompt is the one that the system saw."""
    absent: int = 0
    """How many items the predictions file leaves out."""
    unconfirmed_timeouts: int = 0
    log_difference: str = ""
    """How the verdicts in the uploaded log differ from ours, if they do."""
    verdicts: Mapping[str, int] = field(default_factory=dict)
    stored_slices: str = "[]"
    statistics: ItemStatistics = field(default_factory=lambda: ItemStatistics.of([]))
    """Each item's statistics for the ranking metric, in the revision's order."""
    resampled: bytes = b""
    """The ranking metric on each resample, if it needs a bootstrap."""
    outcomes: bytes = b""
    """Each item's outcome, packed by `apps.submissions.evaluating.outcomes`."""
    breakdown: Mapping[str, Any] = field(default_factory=dict)
    scored_at: datetime.datetime | None = None
    invalid: str = ""
    """Why the evaluation is invalid. Only one that is asked for by its id can be."""

    @cached_property
    def slices(self) -> dict[tuple[str, str], Summary]:
        """The summary of each slice, by its tag and value.

        They are parsed only when asked for, because they are most of an evaluation and few rows show them.
        """
        records = json.loads(self.stored_slices)
        return {(record["tag"], record["value"]): Summary(**record["summary"]) for record in records}


@dataclass(frozen=True)
class Entry:
    """The facts about one submission, as seen from one revision and protocol at one time."""

    submission: int
    system: str
    owner: str
    uploaded_at: datetime.datetime
    made_for: str | None
    """The label of the declared revision."""
    track: str | None
    date: datetime.date | None = None
    size_billions: float | None = None
    open_weights: bool | None = None
    tuned: bool | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    declared: frozenset[str] = frozenset()
    """The names of the conditions and of the system's details that have been declared."""
    system_id: int | None = None
    is_claim: bool = False
    claimed_score: float | None = None
    claimed_metric: str = ""
    runs: int = 1
    """How many answers its file gives to each item."""
    uncertain_order: bool = False
    sent_for: str | None = None
    """The revision that was declared, if the file does not fit that and does fit others."""
    fitting_revisions: Sequence[str] = ()
    corrects: int | None = None
    """The id of an earlier submission that sent the same answers for the wrong revision."""
    matches_gold: bool = False
    affiliated_judge: str = ""
    """The judge's name, if a maintainer has declared the system to be of its family."""
    duplicate_of: int | None = None
    """An earlier public submission of another owner, with nearly the same answers."""
    changed_prompts: int = 0
    """How many of the viewed revision's prompts differ in the declared one, or are absent from it."""
    scored: EntryScore | None = None
    pending: bool = False
    """Whether it waits for its first score. An entry that has a score is `rescoring` instead."""
    awaits_labels: bool = False
    """Whether it is pending, and cannot be scored until a maintainer adds to the judge's table."""
    rescoring: bool = False
    invalidation: str = ""
    """Why its newest evaluation is invalid, if it is."""
    abandoned_as: str = ""
    """How its scoring last ended without a score, if it has: "failed", "cancelled" or "stopped"."""
    published_at: datetime.datetime | None = None
    """When it was last published. None while it is private."""
    withdrawn: bool = False
    exclusion: str | None = None
    """The reason that a maintainer gave for excluding it, if one did."""
    removed: bool = False
    """Whether it has been removed, at any time. It is then only a placeholder, which keeps its place."""

    @property
    def name(self) -> str:
        return f"{self.system} ({self.owner})"

    @property
    def is_attempt(self) -> bool:
        """Whether this counts as one of its system's attempts.

        An upload that waits for its owner to choose a revision does not, and nor does one that only corrects
        an earlier upload's revision.
        """
        return len(self.fitting_revisions) < 2 and self.corrects is None

    @property
    def day(self) -> datetime.date | None:
        """The date to sort and filter by: the declared date, or else the day of the upload.

        A claim with no declared date has none, because it may be years older than its entry on this site.
        """
        if self.date or self.is_claim:
            return self.date
        return self.uploaded_at.date()

    @property
    def published(self) -> bool:
        return self.published_at is not None


@dataclass(frozen=True)
class BoardContext:
    """The revision and protocol that entries are seen from."""

    revision: str
    n: int
    primary_metric: str
    metrics: Mapping[str, Metric] = field(compare=False)
    """The metrics that the protocol computes, by name."""
    required_runs: int | None = None
    extracts_answers: bool = False
    gives_verdicts: bool = True
    """Whether the protocol makes every answer right or wrong."""
    releases: Mapping[str, datetime.date] = field(default_factory=dict)
    """The release date of each of the benchmark's revisions, by label, oldest first."""
    interval: datetime.timedelta | None = None
    """The revalidation interval. A score that is older than this is stale."""
    now: datetime.datetime | None = None
    """The time at which the age of a score is measured."""

    @property
    def released(self) -> datetime.date:
        return self.releases[self.revision]

    @property
    def primary_heading(self) -> str:
        return self.ranking_metric.heading

    @property
    def ranking_metric(self) -> Metric:
        return self.metrics[self.primary_metric]

    @property
    def ranks_by_mean(self) -> bool:
        """Whether the ranking metric is a mean over items. Any other metric is tested by a bootstrap."""
        return isinstance(self.ranking_metric, MeanMetric)

    @property
    def better_word(self) -> str:
        """The word for a better score in the ranking metric."""
        return "lower" if self.ranking_metric.lower_is_better else "higher"

    @cached_property
    def headings(self) -> dict[str, str]:
        return {name: metric.heading for name, metric in self.metrics.items()}

    def sort_key(self, score: float | None, metric: str) -> float:
        """Return a key that sorts the best score first. A claim may be in a metric that is not known here."""
        if score is None:
            return math.inf
        return self.metrics[metric].sort_key(score) if metric in self.metrics else -score

    def newest_on(self, day: datetime.date) -> str | None:
        """Return the label of the revision that was the newest on a day, if any had been released."""
        labels = [label for label, released in self.releases.items() if released <= day]
        return labels[-1] if labels else None

    def heading(self, metric: str) -> str:
        return self.headings.get(metric, metric)

    def scale(self, metric: str) -> Scale:
        """Return a metric's scale. A claim in one that is not known here takes that of the ranking metric."""
        return self.metrics.get(metric, self.ranking_metric).scale

    def lacks_required_runs(self, entry: Entry) -> bool:
        """Return whether an upload has another number of runs than the protocol requires."""
        return not entry.is_claim and self.required_runs not in (None, entry.runs)
