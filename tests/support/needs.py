"""Finds the programs and data that tests need. If one is absent the test is skipped, or in CI it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def need(resource, description):
    """Return the resource if it is there. Otherwise skip the test, or in CI fail it.

    CI_MAY_LACK lists, with commas, the beginnings of the descriptions of what a CI machine does not have.
    """
    if resource:
        return resource
    may_lack = tuple(filter(None, os.environ.get("CI_MAY_LACK", "").split(",")))
    if os.environ.get("CI") == "true" and not description.startswith(may_lack):
        pytest.fail(f"needs {description}")
    pytest.skip(f"needs {description}")


def shared_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    need(folder.is_dir(), f"the real data in ../shared/data/{name}")
    return folder


def program(*names, path=None):
    """Return the path of the first of these programs that is installed."""
    locations = (shutil.which(name, path=path) for name in names)
    return need(next(filter(None, locations), None), names[0])
