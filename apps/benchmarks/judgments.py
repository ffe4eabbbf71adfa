"""Reads and stores a benchmark's judgments, which are a judge's labels for free-text answers.

A judgment is never changed. If it has been corrected, its newest correction counts.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice

from msgspec.structs import asdict

from apps.benchmarks.models import Benchmark, StoredJudgment
from apps.benchmarks.models.judgments import JudgmentCorrection, StoredJudgeFailure
from paribus.errors import Refusal, counted
from paribus.scoring.judgments import JudgeFailure, Judgment


class SiteJudgments:
    """The scoring library's `JudgmentStore`, kept in the site's database for one benchmark."""

    has_queue = True

    def __init__(self, benchmark_id: int) -> None:
        self._benchmark_id = benchmark_id

    def get(self, key: str) -> Judgment | None:
        stored = StoredJudgment.objects.filter(benchmark=self._benchmark_id, key=key).first()
        return _latest_version(stored) if stored else None

    def put(self, key: str, judgment: Judgment) -> Judgment:
        """Store a judgment unless its key has one, and return the one that counts.

        It is written at once, whatever becomes of the job's lease, so that a paid call is never repeated.
        """
        fields = asdict(judgment) | {"from_table": False}
        stored, _ = StoredJudgment.objects.get_or_create(
            benchmark_id=self._benchmark_id, key=key, defaults=fields
        )
        StoredJudgeFailure.objects.filter(benchmark=self._benchmark_id, key=key).delete()
        return _latest_version(stored)

    def get_failure(self, key: str) -> JudgeFailure | None:
        stored = StoredJudgeFailure.objects.filter(benchmark=self._benchmark_id, key=key).first()
        return stored.content() if stored else None

    def put_failure(self, key: str, failure: JudgeFailure) -> None:
        StoredJudgeFailure.objects.update_or_create(
            benchmark_id=self._benchmark_id, key=key, defaults=asdict(failure)
        )


def _latest_version(stored: StoredJudgment) -> Judgment:
    correction = stored.corrections.last()
    return correction.content() if correction else stored.content()


def stored_judgments(
    benchmark: Benchmark, keys: Iterable[str], at: datetime | None = None
) -> dict[str, Judgment]:
    """Return the judgments that have these keys, with the corrections made by `at`, or else by now."""
    return {key: versions[-1] for key, versions in _version_histories(benchmark, keys, at).items()}


def _version_histories(
    benchmark: Benchmark, keys: Iterable[str], at: datetime | None = None
) -> dict[str, list[Judgment]]:
    """Return each judgment as it was first stored, followed by its corrections."""
    remaining_keys = iter(keys)
    versions: dict[str, list[Judgment]] = {}
    while batch := list(islice(remaining_keys, 500)):
        versions |= {stored.key: [stored.content()] for stored in benchmark.judgments.filter(key__in=batch)}
    corrections = JudgmentCorrection.objects.filter(judgment__benchmark=benchmark).select_related("judgment")
    if at:
        corrections = corrections.filter(at__lte=at)
    for correction in corrections:
        if correction.judgment.key in versions:
            versions[correction.judgment.key].append(correction.content())
    return versions


def unstored_judgments(benchmark: Benchmark, table: Mapping[str, Judgment]) -> dict[str, Judgment]:
    """Return a table's judgments that are not stored yet. Refuse a table that contradicts a stored one.

    A label that has since been corrected is no contradiction, so an old manifest can be added again.
    Adding it does not undo the correction.
    """
    histories = _version_histories(benchmark, table)
    conflict_count = 0
    for key, versions in histories.items():
        if all(version.labels != table[key].labels for version in versions):
            conflict_count += 1
    if conflict_count:
        raise Refusal(
            f"the table changes {counted(conflict_count, 'stored judgment')}, on which scores rest. "
            "Correct a mistake on the judge's page of the desk, or with paribus desk judgments --correct. "
            "For a second opinion, give the judge another name."
        )
    return {key: judgment for key, judgment in table.items() if key not in histories}


def add_judgments(benchmark: Benchmark, table: Mapping[str, Judgment]) -> int:
    """Store a table of judgments, and return how many of them are new. Lock the benchmark first."""
    rows = [
        StoredJudgment(benchmark=benchmark, key=key, from_table=True, **asdict(judgment))
        for key, judgment in unstored_judgments(benchmark, table).items()
    ]
    StoredJudgment.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)
    return len(rows)


def add_correction(benchmark: Benchmark, key: str, judgment: Judgment) -> JudgmentCorrection:
    """Record labels that replace those of a stored judgment from now on. Lock the benchmark first."""
    return benchmark.judgments.get(key=key).corrections.create(**asdict(judgment))
