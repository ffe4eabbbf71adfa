"""Scoring files on this machine, with no server: what `paribus score` and `paribus.score` both do."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from paribus.errors import Refusal, counted, naming
from paribus.files import read_bytes
from paribus.kinds import KINDS
from paribus.load.host import Host
from paribus.loading import LoadedRevision, load_revision
from paribus.manifests import Manifest, read_manifest
from paribus.predictions import read_records
from paribus.predictions.alignment import Alignment, align, carry_over
from paribus.predictions.ways import WAYS
from paribus.reports import Report
from paribus.revisions import unchanged_positions
from paribus.scoring import Progress, score_all
from paribus.tables import Table


@dataclass(frozen=True)
class Request:
    benchmark: Path
    predictions: Sequence[Path]
    databases: Path | None = None
    only_databases: Sequence[str] | None = None
    match: str | None = None
    written_for: Path | None = None
    pair_by: str | None = None
    time_limit: float | None = None
    jobs: int | None = None
    cache: bool = True


def score_files(request: Request, progress: Progress = lambda *_: None) -> list[Report]:
    """Every file is read, and may be refused, before any query runs."""
    if request.jobs is not None and request.jobs < 1:
        raise Refusal(f"jobs must be at least 1, not {request.jobs}.")
    target = load_revision(_manifest(request))
    source = (
        load_revision(_written_for(request.written_for, target.manifest)) if request.written_for else None
    )
    alignments = [_line_up(path, target, source, request.pair_by) for path in request.predictions]

    revision, protocol = target.revision, target.protocol
    with closing(Host()) as host:
        since = 0 if request.cache else time.time()
        scorer = KINDS[protocol.scorer].scorer(protocol, target.databases, host, cached_since=since)
        answers = [alignment.answers for alignment in alignments]
        results = score_all(
            scorer, protocol, revision.items, answers, request.jobs or host.slots.count, progress
        )

    label = f"{target.manifest.title} {target.manifest.revision}".strip()
    where = f" in {source.manifest.revision}" if source else ""
    return [
        Report(name, label, revision, protocol, WAYS[alignment.way] + where, own, alignment.warnings)
        for name, alignment, own in zip(_names(request.predictions), alignments, results, strict=True)
    ]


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


def _line_up(path: Path, target: LoadedRevision, source: LoadedRevision | None, way: str | None) -> Alignment:
    with naming(path):
        records = read_records(read_bytes(path))
        alignment = align(records, (source or target).revision, KINDS[target.protocol.scorer], way)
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
