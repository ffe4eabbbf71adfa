"""Loads `examples/` for `paribus demo`, through the same services as any other revision and upload."""

import tomllib
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.accounts.models import User
from apps.accounts.services import add_user, find_user, random_password
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_revision
from apps.defects.services import report, review
from apps.desk.publishing import publish
from apps.jobs.models import Job
from apps.submissions.uploading.services import submit
from apps.submissions.uploads import Upload, UploadedFile
from apps.suites.services import add_suite
from paribus.benchmark.manifest import read_manifest
from paribus.benchmark.suite_file import read_suite
from paribus.loading.revision import load_revision

FOLDER = settings.ROOT / "examples"
DEMO_MAINTAINER = "example-maintainer"


def load_all() -> list[Benchmark]:
    """Add the example benchmarks and the suite of some of them, and return the benchmarks."""
    names = ("text-to-sql", "fields", "choice", "judged", "generated")
    benchmarks = [load_example(FOLDER / name) for name in names]
    add_suite(None, read_suite(FOLDER / "suite.toml"))
    return benchmarks


def load_example(folder: Path) -> Benchmark:
    """Add what an example's `demo.toml` lists, and return its benchmark. Repeating this adds nothing."""
    plan = tomllib.loads((folder / "demo.toml").read_text("utf-8"))
    for manifest in plan["revisions"]:
        benchmark = publish(load_revision(read_manifest(folder / manifest))).revision.benchmark
    for fields in plan["submissions"]:
        _add_submission(benchmark, folder, fields)
    if not benchmark.revalidations.exists():
        for manifest in plan.get("second_opinions", ()):
            publish(load_revision(read_manifest(folder / manifest)), protocol="beside")
    if not benchmark.defects.exists():
        for fields in plan.get("defects", ()):
            _add_fixed_defect(benchmark, fields)
    return benchmark


def _add_submission(benchmark: Benchmark, folder: Path, fields: dict[str, Any]) -> None:
    owner = _get_or_add_user(fields.pop("owner"))
    if "file" in fields:
        path = folder / fields["file"]
        fields["file"] = UploadedFile(path.name, path.read_bytes())
    submit(owner, benchmark, Upload(**fields))


def _add_fixed_defect(benchmark: Benchmark, fields: dict[str, Any]) -> None:
    revision = find_revision(benchmark, fields.pop("revision"))
    fixed_in = find_revision(benchmark, fields.pop("fixed_in"))
    defect = report(_get_or_add_user(DEMO_MAINTAINER, maintainer=True), revision, **fields)
    review(None, defect, confirmation="confirmed", level="L2", resolution="fixed", fixed_in=fixed_in)


def reset_demo_password() -> str:
    """Give the demo's maintainer a new random password, and return it."""
    user = _get_or_add_user(DEMO_MAINTAINER, maintainer=True)
    password = random_password()
    user.set_password(password)
    user.save()
    return password


def is_scoring_unfinished(benchmarks: list[Benchmark]) -> bool:
    return Job.objects.filter(
        evaluation__revision__benchmark__in=benchmarks, state__in=Job.UNFINISHED
    ).exists()


def _get_or_add_user(name: str, *, maintainer: bool = False) -> User:
    return find_user(name) or add_user(name, None, maintainer=maintainer)
