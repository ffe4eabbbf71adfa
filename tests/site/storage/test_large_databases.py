"""Equal gold is stored once, and a worker that starts again does not read its databases again."""

import io

from apps.benchmarks import storage
from apps.benchmarks.gold import gold_outputs, queue_gold_run
from apps.benchmarks.models import GoldData, GoldRun
from paribus.runtime import file_hashes
from tests.support.benchmarks import numbered, question


def test_gold_runs_share_equal_rows(add_revision, settle):
    items = [question(1, "SELECT 1"), question(2, "SELECT 2 - 1"), question(3, "SELECT absent")]
    add_revision(items)
    settle()
    assert GoldData.objects.count() == 1

    add_revision([*items, question(4, "SELECT 1.0")], revision="v2", released="2026-02-10")
    settle()
    run = GoldRun.objects.latest("id")
    outputs = gold_outputs(run, (0, 3))
    assert [outputs[position].data for position in range(4)] == [b"[[1]]", b"[[1]]", b"", b"[[1.0]]"]
    assert outputs[2].error == "no such column: absent"
    assert GoldData.objects.count() == 2


def test_running_gold_again_stores_no_more_rows(add_revision, settle):
    add_revision(numbered(3))
    settle()
    first = GoldRun.objects.get()
    second = queue_gold_run(first.revision, first.protocol, None)
    settle()
    assert gold_outputs(second, (0, 2)) == gold_outputs(first, (0, 2))
    assert GoldData.objects.count() == 3


def test_a_new_process_trusts_an_unchanged_copy_and_replaces_a_changed_one(monkeypatch):
    content = b"a" * file_hashes.MIN_REMEMBERED_BYTES
    stored = storage.store(io.BytesIO(content))
    copy = storage.local_copy(stored)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "_verified_copies", {})
        patch.delattr(file_hashes, "_read_and_hash")
        assert storage.local_copy(stored) == copy

    monkeypatch.setattr(storage, "_verified_copies", {})
    with copy.path.open("r+b") as file:
        file.write(b"b")
    assert storage.local_copy(stored).path.read_bytes() == content
