"""`paribus score`: score predictions files on this machine, and print the results as tables or JSON."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from paribus.cli.options import PATH, scoring_options
from paribus.errors import Refusal
from paribus.offline.early_start import early_children

if TYPE_CHECKING:
    from paribus.offline.report import Report
    from paribus.offline.request import ScoringRequest


@click.command("score")
@click.argument("benchmark", type=PATH)
@click.argument("predictions", type=PATH, nargs=-1, required=True)
@scoring_options
@click.option(
    "--against", type=PATH, metavar="BENCHMARK", help="The same items under another judge, to compare with."
)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
@click.option("--details", is_flag=True, help="With --json, add each item's answer, gold and tags.")
def command(as_json: bool, details: bool, against: Path | None, **options: Any) -> None:
    """Score predictions files here, with no server.

    BENCHMARK is a benchmark.toml, or a questions file together with --databases.
    """
    if details and not as_json:
        raise Refusal("--details adds to the output of --json, so give that too.")
    with early_children(options["benchmark"], options["jobs"]):
        # The children start on the other cores while the scoring library is imported.
        from paribus.offline.request import ScoringRequest

        request = ScoringRequest(**options)
        if as_json:
            _score_as_json(request, against, details)
        else:
            _score_as_tables(request, against)


def _score_as_json(request: "ScoringRequest", against: Path | None, details: bool) -> None:
    from paribus.offline.scoring import score_files

    reports = score_files(request)
    extra_fields = {}
    if against:
        other_reports = score_files(replace(request, benchmark=against))
        extra_fields["agreement"] = _agreement_json(reports, other_reports)
    for report in reports:
        sys.stdout.writelines(report.json_pieces(extra_fields, details=details))


def _score_as_tables(request: "ScoringRequest", against: Path | None) -> None:
    # Importing rich takes as long as scoring a small file, and --json does without it.
    from paribus.cli import terminal
    from paribus.offline.scoring import score_files

    with terminal.progress_bar() as progress:
        reports = score_files(request, progress)
        other_reports = score_files(replace(request, benchmark=against), progress) if against else []
    # This comes before any output, because it may refuse the other manifest.
    agreement_json = _agreement_json(reports, other_reports) if other_reports else None
    terminal.print_reports(reports)
    if agreement_json:
        terminal.print_agreement(agreement_json, reports, other_reports)


def _agreement_json(reports: list["Report"], other_reports: list["Report"]) -> dict[str, Any]:
    """Measure how far two protocols agree on the same files' answers."""
    from paribus.metrics.agreement import agreement

    if reports[0].dataset.fingerprint != other_reports[0].dataset.fingerprint:
        raise Refusal("--against must have the same items, and differ only in its protocol.")
    pairs = zip(reports, other_reports, strict=True)
    measured = agreement((report.name, report.results, other.results) for report, other in pairs)
    id_by_position = {item.position: item.id for item in reports[0].dataset.items}
    return {
        "protocol": other_reports[0].protocol.hash,
        "n": measured.n,
        "agreed": measured.agreed,
        "kappa": _round_kappa(measured.kappa),
        "parts": {name: _round_kappa(kappa) for name, kappa in measured.aspects.items()},
        "disputed": [
            {"predictions": dispute.source, "id": id_by_position[dispute.position]}
            for dispute in measured.disputes
        ],
    }


def _round_kappa(kappa: float | None) -> float | None:
    return None if kappa is None else round(kappa, 4)
