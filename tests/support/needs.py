"""What a test needs of the machine. Where it is absent the test skips, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
    return found


def shared_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    need(folder.is_dir(), f"the real data in ../shared/data/{name}")
    return folder


def program(*names, path=None):
    return need(next(filter(None, (shutil.which(name, path=path) for name in names)), None), names[0])
