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
from paribus.reports import Report
from paribus.revisions import unchanged_positions
from paribus.scoring import Progress, score_all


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
    target = load_revision(_manifest(request.benchmark, request))
    source = (
        load_revision(_manifest(request.written_for, request, target.manifest))
        if request.written_for
        else None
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
    return [
        Report(name, label, revision, protocol, alignment.lined_up, own, alignment.warnings)
        for name, alignment, own in zip(_names(request.predictions), alignments, results, strict=True)
    ]


def _manifest(path: Path, request: Request, like: Manifest | None = None) -> Manifest:
    """A manifest or a bare questions file, with the request's options laid over it."""
    if path.is_dir() and (path / "benchmark.toml").is_file():
        path /= "benchmark.toml"
    if path.suffix.lower() == ".toml":
        manifest = read_manifest(path)
    elif like:
        manifest = replace(like, path=path, items=path, revision=path.name)
    elif request.databases:
        manifest = Manifest(path, benchmark=path.stem, title=path.name, kind="sql", revision="", items=path)
    else:
        problem = "is not a manifest (.toml)" if path.exists() else "does not exist"
        raise Refusal(f"{path} {problem}. Give a benchmark.toml, or a questions file with --databases DIR.")
    options = {"match": request.match, "time_limit": request.time_limit}
    return replace(
        manifest,
        databases=request.databases or manifest.databases,
        only_databases=manifest.only_databases
        if request.only_databases is None
        else (*request.only_databases,),
        protocol={**manifest.protocol, **{key: value for key, value in options.items() if value is not None}},
    )


def _line_up(path: Path, target: LoadedRevision, source: LoadedRevision | None, way: str | None) -> Alignment:
    with naming(path):
        alignment = align(read_records(read_bytes(path)), (source or target).revision, way)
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
    return Alignment(answers, f"{alignment.lined_up} in {label}", warnings)


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' names, or their paths where two share a name."""
    names = [path.name for path in paths]
    return names if len(set(names)) == len(set(paths)) else [str(path) for path in paths]
