"""`ScoringRequest`, which holds the arguments of a scoring command, and the manifest that they describe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from paribus.benchmark.manifest import Manifest, read_manifest
from paribus.benchmark.toml_tables import parse_table
from paribus.errors import Refusal
from paribus.files import read_bytes
from paribus.kinds.registry import get_kind
from paribus.offline.given_predictions import Predictions


class ScoringRequest(Struct, frozen=True):
    """The files to score and the options of `paribus score`, which docs/scoring.md describes."""

    benchmark: Path
    """A manifest, its folder, or a bare file of SQL questions."""
    predictions: Sequence[Predictions]
    databases: Path | None = None
    only_databases: Sequence[str] | None = None
    match: str | None = None
    written_for: Path | None = None
    pair_by: str | None = None
    answer_column: str | None = None
    option_form: str | None = None
    time_limit: float | None = None
    jobs: int | None = None
    cache: bool = True
    trust_scorer: bool = False
    from_python: bool = False
    """Whether refusals should name keywords, and not flags."""


def requested_manifest(request: ScoringRequest) -> Manifest:
    """Return the benchmark's manifest, with the request's options laid over it."""
    manifest = _read_if_manifest(request.benchmark) or _manifest_of_questions(request)
    changes: dict[str, Any] = {"protocol": _protocol_table(manifest, request)}
    if request.databases:
        changes["databases"] = request.databases
    if request.only_databases is not None:
        changes["only_databases"] = list(request.only_databases)
    return manifest.updated(**changes)


def written_for_manifest(path: Path, target: Manifest) -> Manifest:
    """Return the manifest of the revision that --written-for names.

    A bare questions file uses the target's databases. A manifest keeps its own, which may differ.
    """
    return _read_if_manifest(path) or target.updated(path=path, items=path, revision=path.name)


def manifest_warnings(manifest: Manifest) -> list[str]:
    """Warn if Spider's questions are about to be scored by the default rule, which is BIRD's."""
    has_default_match = manifest.kind == "sql" and "match" not in manifest.protocol
    if has_default_match and b"query_toks" in read_bytes(manifest.items):
        return ["These look like Spider's questions, and are scored by BIRD's rule. Give --match spider."]
    return []


def _read_if_manifest(path: Path) -> Manifest | None:
    if path.is_dir():
        path /= "benchmark.toml"
    return read_manifest(path) if path.suffix.lower() == ".toml" else None


def _manifest_of_questions(request: ScoringRequest) -> Manifest:
    """Make a manifest for a bare file of SQL questions."""
    path = request.benchmark
    if request.databases is None:
        problem = "is not a manifest (.toml)" if path.exists() else "does not exist"
        option = 'databases="DIR"' if request.from_python else "--databases DIR"
        raise Refusal(
            f"{path} {problem}. Give a benchmark.toml, or a questions file with {option}. "
            "`paribus init` writes a manifest."
        )
    return Manifest(path=path, benchmark=path.stem, title=path.name, kind="sql", revision="", items=path)


def _protocol_table(manifest: Manifest, request: ScoringRequest) -> dict[str, Any]:
    """Return the manifest's `[protocol]` table, with --match and --time-limit applied to it."""
    overrides = {"match": request.match, "time_limit": request.time_limit}
    options = {key: value for key, value in overrides.items() if value is not None}
    if not options:
        return manifest.protocol
    if manifest.kind != "sql":
        name = next(iter(options))
        option = name if request.from_python else "--" + name.replace("_", "-")
        raise Refusal(f"{option} is for SQL, and {request.benchmark} is of the kind {manifest.kind}.")
    # The options are checked by themselves, so that the manifest is not blamed for them.
    parse_table(get_kind("sql").settings, options)
    table = manifest.protocol | options
    if request.match == "bird":
        table.pop("keep_distinct", None)
    return table
