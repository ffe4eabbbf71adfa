import pytest
from click.testing import CliRunner

from paribus import Refusal
from paribus.commands.init import command
from paribus.loading import load_revision
from paribus.manifests import read_manifest
from tests.support.layouts import json_lines

ROWS = {
    "choice": [
        {"question": "Q?", "A": "x", "B": "y", "answer": "B"},
        {"ind": 7, "query": "Q?", "choices": ["x", "y"], "label": 0},
    ],
    "fields": [
        {"input": "Q?", "expected": {"n": 1.5, "tags": ["a"], "ok": True, "name": "x"}},
        {"question": "Q?", "answer": 42},
    ],
    "judged": [{"id": "a", "question": "Q?", "answers": ["x", "y"]}],
}


def init(path, *options):
    return CliRunner().invoke(command, [str(path), *options], catch_exceptions=False).output


@pytest.mark.parametrize(("kind", "row"), [(kind, row) for kind, rows in ROWS.items() for row in rows])
def test_the_manifest_works_as_written(tmp_path, kind, row):
    (path := tmp_path / "My items.jsonl").write_text(json_lines([row, row]))
    assert "It reads 2 items" in init(path)
    assert load_revision(read_manifest(tmp_path / "benchmark.toml")).protocol.scorer == kind
    with pytest.raises(Refusal, match="File exists"):
        init(path)


def test_columns_that_it_cannot_guess_are_asked_for(tmp_path):
    (path := tmp_path / "items.csv").write_text("text,city,open\nA b,Oslo,true\nC d,Bergen,false\n")
    with pytest.raises(Refusal, match="with --gold"):
        init(path)
    assert 'city = "folded"\nopen = "bool"' in init(path, "--gold", "city", "--gold", "open")
