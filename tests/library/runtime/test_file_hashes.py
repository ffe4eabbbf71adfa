"""A large file is hashed once, and a changed one never passes for it."""

import hashlib
import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from paribus.benchmark.dataset import DataFile
from paribus.runtime import file_hashes
from paribus.runtime.environment import home_folder

SIZE = file_hashes.MIN_REMEMBERED_BYTES


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "large.sqlite"
    path.write_bytes(b"a" * SIZE)
    return path


@pytest.fixture
def reads(monkeypatch):
    """The time at which each reading of a whole file began."""
    times = []
    read_and_hash = file_hashes._read_and_hash

    def note_and_read(path):
        times.append(time.time())
        return read_and_hash(path)

    monkeypatch.setattr(file_hashes, "_read_and_hash", note_and_read)
    return times


def assert_right_hash(path):
    assert DataFile.read(path).sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def overwrite(path):
    """Change one byte, and put the time of modification back."""
    status = path.stat()
    with path.open("r+b") as file:
        file.write(b"b")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace(path):
    """Put another file of the same size and time of modification in its place."""
    status = path.stat()
    other = path.with_name("other")
    other.write_bytes(b"b" * SIZE)
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(path)


def test_an_unchanged_file_is_read_once_under_any_name(path, reads):
    link = path.with_name("link")
    link.symlink_to(path)
    for name in (path, path, link):
        assert_right_hash(name)
    assert len(reads) == 1


@pytest.mark.parametrize("change", [overwrite, replace])
def test_a_change_that_keeps_the_size_and_the_time_of_modification_is_noticed(path, reads, change):
    assert_right_hash(path)
    change(path)
    assert_right_hash(path)
    assert_right_hash(path)
    assert len(reads) == 2


def test_reading_waits_until_a_further_write_would_get_a_later_time(path, reads):
    assert_right_hash(path)
    assert reads[0] - path.stat().st_ctime > 0.09


def test_a_hash_is_not_kept_if_the_file_changes_while_it_is_read(path, monkeypatch):
    read_and_hash = file_hashes._read_and_hash

    def read_then_change(path):
        sha256 = read_and_hash(path)
        overwrite(path)
        return sha256

    with monkeypatch.context() as patch:
        patch.setattr(file_hashes, "_read_and_hash", read_then_change)
        DataFile.read(path)
    assert_right_hash(path)


@pytest.mark.parametrize("changed_at_ns", [10**18, 4 * 10**18 + 1], ids=["whole seconds", "in the future"])
def test_a_time_that_cannot_show_a_change_is_not_trusted(path, monkeypatch, changed_at_ns):
    real_stat = Path.stat
    status = SimpleNamespace(
        st_mode=path.stat().st_mode,
        st_ino=1,
        st_atime_ns=0,
        st_size=SIZE,
        st_mtime_ns=changed_at_ns,
        st_ctime_ns=changed_at_ns,
        st_ctime=changed_at_ns / 10**9,
    )
    monkeypatch.setattr(
        Path, "stat", lambda self, **keys: status if self == path else real_stat(self, **keys)
    )
    assert_right_hash(path)
    overwrite(path)
    assert_right_hash(path)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: b"\xff" + data, lambda data: b"0" * 64 + data[64:]]
)
def test_a_damaged_entry_is_ignored(path, damage):
    assert_right_hash(path)
    [entry] = (home_folder() / "file-hashes").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert_right_hash(path)


def test_a_home_that_cannot_be_written_only_costs_time(path, reads, monkeypatch):
    monkeypatch.setenv("PARIBUS_HOME", str(path / "home"))
    assert_right_hash(path)
    assert_right_hash(path)
    assert len(reads) == 2
