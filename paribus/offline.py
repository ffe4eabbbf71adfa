"""Scoring files on this machine, with no server: what `paribus score` and `paribus.score` both do."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, counted, naming, quoted, some
from paribus.files import read_bytes
from paribus.kinds import KINDS
from paribus.kinds.base import Scorer
from paribus.load.host import Host
from paribus.loading import LoadedRevision, load_revision
from paribus.manifests import Manifest, read_manifest
from paribus.predictions import line_up
from paribus.predictions.alignment import Alignment, carry_over
from paribus.reports import Report
from paribus.revisions import Item, unchanged_positions
from paribus.scoring import Progress, score_all
from paribus.slips import cost_warnings, slips
from paribus.tables import Table
from paribus.verdicts import Result


@dataclass(frozen=True)
class Request:
    benchmark: Path
    predictions: Sequence[Path]
    databases: Path | None = None
    only_databases: Sequence[str] | None = None
    match: str | None = None
    written_for: Path | None = None
    pair_by: str | None = None
    answer_column: str | None = None
    time_limit: float | None = None
    jobs: int | None = None
    cache: bool = True


@dataclass(frozen=True)
class Explanation:
    item: Item
    prompt: Mapping[str, str]
    answer: Any
    result: Result
    warnings: Sequence[str]


def score_files(request: Request, progress: Progress = lambda *_: None) -> list[Report]:
    """Every file is read, and may be refused, before any query runs."""
    target, source, alignments = _read(request)
    revision, protocol = target.revision, target.protocol
    with _scorer(target, request) as (scorer, jobs):
        results = score_all(
            scorer, protocol, revision.items, [each.answers for each in alignments], jobs, progress
        )

        def score_some(answers: Mapping[int, str]) -> Mapping[int, Result]:
            items = [item for item in revision.items if item.position in answers]
            return score_all(scorer, protocol, items, [answers], jobs, progress)[0]

        warnings = [
            [*each.warnings, *cost_warnings(KINDS[protocol.scorer], each.answers, own, score_some)]
            for each, own in zip(alignments, results, strict=True)
        ]
    label = f"{target.manifest.title} {target.manifest.revision}".strip()
    seen = set(unchanged_positions(source.revision, revision)) if source else set(results[0])
    where = f" in {source.manifest.revision}" if source else ""
    return [
        Report(name, label, revision, protocol, each.description + where, own, said, seen)
        for name, each, own, said in zip(
            _names(request.predictions), alignments, results, warnings, strict=True
        )
    ]


def explain_item(request: Request, name: str) -> list[Explanation]:
    """One for each item with that id, since an id may repeat."""
    target, _, (alignment,) = _read(request)
    items, kind = [item for item in target.revision.items if item.id == name], KINDS[target.protocol.scorer]
    if not items:
        listed = any(listing.id == name for listing in target.revision.listings)
        known = f"The scored ids include {some([item.id for item in target.revision.items])}."
        raise Refusal(
            f"{'This revision does not score the' if listed else 'There is no'} item {quoted(name)}. {known}"
        )
    found = []
    with _scorer(target, request) as (scorer, _):
        for item in items:
            answer, gold = alignment.answers.get(item.position), scorer.gold(item)
            result = scorer.score(item, answer, gold, explain=True)
            if result.unconfirmed:
                result = scorer.score(item, answer, gold, alone=True, explain=True)
            for repair, repaired in slips(kind, {0: answer} if result.verdict.failure else {}):
                verdict = scorer.score(item, repaired[0], gold).verdict
                result = replace(
                    result, hint=f"It is {repair.fault}; {repair.remedy}, it would be `{verdict}`."
                )
            found.append(
                Explanation(item, kind.prompt_parts(item.prompt), answer, result, alignment.warnings)
            )
    return found


def _read(request: Request) -> tuple[LoadedRevision, LoadedRevision | None, list[Alignment]]:
    if request.jobs is not None and request.jobs < 1:
        raise Refusal(f"jobs must be at least 1, not {request.jobs}.")
    target = load_revision(_manifest(request))
    source = (
        load_revision(_written_for(request.written_for, target.manifest)) if request.written_for else None
    )
    return target, source, [_line_up(path, target, source, request) for path in request.predictions]


@contextmanager
def _scorer(target: LoadedRevision, request: Request) -> Iterator[tuple[Scorer, int]]:
    kind, since = KINDS[target.protocol.scorer], 0 if request.cache else time.time()
    with closing(Host()) as host:
        yield (
            kind.scorer(target.protocol, target.databases, host, cached_since=since),
            request.jobs or host.slots.count,
        )


def _manifest(request: Request) -> Manifest:
    """A manifest or a bare questions file, with the request's options laid over it."""
    path = request.benchmark
    manifest = _read_if_manifest(path)
    if manifest is None and request.databases is None:
        problem = "is not a manifest (.toml)" if path.exists() else "does not exist"
        raise Refusal(f"{path} {problem}. Give a benchmark.toml, or a questions file with --databases DIR.")
    manifest = manifest or Manifest(path, path.stem, title=path.name, kind="sql", revision="", items=path)
    given = {"match": request.match, "time_limit": request.time_limit}
    options = {key: value for key, value in given.items() if value is not None}
    # Checked apart, so that the manifest is not blamed for them.
    KINDS["sql"].protocol(Table(options))
    return replace(
        manifest,
        databases=request.databases or manifest.databases,
        only_databases=manifest.only_databases
        if request.only_databases is None
        else (*request.only_databases,),
        protocol={**manifest.protocol, **options},
    )


def _written_for(path: Path, target: Manifest) -> Manifest:
    """A bare questions file borrows the target's databases. A manifest keeps its own, which may differ."""
    return _read_if_manifest(path) or replace(target, path=path, items=path, revision=path.name)


def _read_if_manifest(path: Path) -> Manifest | None:
    if path.is_dir():
        path /= "benchmark.toml"
    return read_manifest(path) if path.suffix.lower() == ".toml" else None


def _line_up(
    path: Path, target: LoadedRevision, source: LoadedRevision | None, request: Request
) -> Alignment:
    with naming(path):
        alignment = line_up(
            read_bytes(path),
            (source or target).revision,
            KINDS[target.protocol.scorer],
            pair_by=request.pair_by,
            answer_column=request.answer_column,
        )
        if source is None:
            return alignment
        label, n = source.manifest.revision, len(target.revision.items)
        answers = carry_over(alignment.answers, source.revision, target.revision)
        if not answers:
            raise Refusal(f"none of the items that it answers in {label} is in the revision to be scored.")
    warnings = list(alignment.warnings)
    if changed := n - len(unchanged_positions(source.revision, target.revision)):
        warnings.append(
            f"{changed:,} of {counted(n, 'prompt')} differ in {label} or are absent from it, so this score "
            "cannot be ranked beside scores made for this revision."
        )
    return replace(alignment, answers=answers, warnings=warnings)


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' names, or their paths where two share a name."""
    names = [path.name for path in paths]
    return names if len(set(names)) == len(set(paths)) else [str(path) for path in paths]
