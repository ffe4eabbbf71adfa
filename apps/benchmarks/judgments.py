"""A benchmark's stored judgments."""

from collections.abc import Mapping
from itertools import islice

from apps.benchmarks.models import Benchmark, StoredJudgment
from paribus.errors import Refusal, counted
from paribus.judging.judgments import Judgment


class SiteJudgments:
    def __init__(self, benchmark: int) -> None:
        self._benchmark = benchmark

    def get(self, key: str) -> Judgment | None:
        found = StoredJudgment.objects.filter(benchmark=self._benchmark, key=key).first()
        return found.content() if found else None

    def put(self, key: str, judgment: Judgment) -> Judgment:
        """At once, and outside the job's lease: a call that was paid for is not made again."""
        fields = vars(judgment) | {"from_table": False}
        return StoredJudgment.objects.get_or_create(benchmark_id=self._benchmark, key=key, defaults=fields)[
            0
        ].content()


def stored_among(benchmark: Benchmark, keys: Mapping[str, object]) -> dict[str, Judgment]:
    rest = iter(keys)
    found: dict[str, Judgment] = {}
    while batch := list(islice(rest, 500)):
        found |= {each.key: each.content() for each in benchmark.judgments.filter(key__in=batch)}
    return found


def new_among(benchmark: Benchmark, table: Mapping[str, Judgment]) -> dict[str, Judgment]:
    """Refuses a table that contradicts what is stored, since scores rest on that."""
    stored = stored_among(benchmark, table)
    if count := sum(each.labels != table[key].labels for key, each in stored.items()):
        raise Refusal(
            f"the table changes {counted(count, 'stored judgment')}, and a judgment is never changed. "
            "Give the judge another name, which makes a new protocol."
        )
    return {key: each for key, each in table.items() if key not in stored}


def add_table(benchmark: Benchmark, table: Mapping[str, Judgment]) -> int:
    """Returns how many are new. The benchmark must be locked."""
    rows = [
        StoredJudgment(benchmark=benchmark, key=key, from_table=True, **vars(it))
        for key, it in new_among(benchmark, table).items()
    ]
    StoredJudgment.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)
    return len(rows)
