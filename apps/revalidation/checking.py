"""A worker's part in a draft: the check of its gold."""

from collections.abc import Mapping

from apps.benchmarks.models import StoredFile
from apps.benchmarks.running import scorer_with
from apps.jobs.models import Chunk
from apps.jobs.work import Work
from apps.revalidation.models import Draft
from paribus.gold_checks import check_gold
from paribus.load.host import Host
from paribus.revisions import Item
from paribus.verdicts import Finding


class GoldCheckWork(Work[list[Finding]]):
    def __init__(self, chunk: Chunk, host: Host) -> None:
        self._draft = draft = Draft.objects.select_related("protocol").defer("listings").get(job=chunk.job)
        stored = StoredFile.objects.in_bulk(draft.databases.values())
        databases = {name: stored[sha256] for name, sha256 in draft.databases.items()}
        # Checking gold asks for no judgment, so it needs no benchmark.
        self._scorer = scorer_with(databases, 0, draft.protocol, host, chunk.job)
        self._items = dict(
            draft.items.filter(position__in=chunk.positions).values_list("position", "content")
        )

    def do(self, position: int) -> list[Finding]:
        return check_gold(self._scorer, Item(**self._items[position]))

    def save(self, results: Mapping[int, list[Finding]]) -> None:
        for position, findings in results.items():
            if findings:
                self._draft.items.filter(position=position).update(findings=findings)
