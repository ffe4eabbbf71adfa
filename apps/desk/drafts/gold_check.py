"""The background job that checks a draft's gold for errors and other warnings before it is published."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import convert

from apps.benchmarks.execution import scoring_context
from apps.benchmarks.models import StoredFile
from apps.desk.models import Draft
from apps.jobs.models import Chunk
from apps.jobs.work import Work
from paribus.benchmark.dataset import Item
from paribus.benchmark.gold_checks import GoldWarning
from paribus.kinds.registry import executor_of
from paribus.runtime.host import Host


class GoldCheckWork(Work[list[GoldWarning]]):
    """Checks the gold of one chunk of a draft's items, and stores the warnings on those items."""

    def __init__(self, chunk: Chunk, host: Host) -> None:
        self._draft = Draft.objects.select_related("protocol").defer("listings").get(job=chunk.job)
        stored = StoredFile.objects.in_bulk(self._draft.databases.values())
        data_files = {name: stored[sha256] for name, sha256 in self._draft.databases.items()}
        self._executor = executor_of(self._draft.protocol.rules, scoring_context(data_files, host, chunk.job))
        rows = self._draft.items.filter(position__in=chunk.positions).values_list("position", "content")
        self._items = {position: convert(content, Item) for position, content in rows}

    def do_batch(self, positions: Sequence[int]) -> Iterator[list[GoldWarning]]:
        return (self._executor.check_gold(self._items[position]) for position in positions)

    def save(self, results: Mapping[int, list[GoldWarning]]) -> None:
        for position, warnings in results.items():
            if warnings:
                self._draft.items.filter(position=position).update(findings=warnings)
