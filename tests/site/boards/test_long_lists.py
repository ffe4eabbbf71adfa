"""A benchmark with many items: lists are paged and filtered, and a page reads only what it shows."""

import random
from collections import Counter

import pytest

from apps.benchmarks.items import datasets, rows
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import GoldResult, GoldRun
from apps.benchmarks.queries import sample_excerpt
from apps.jobs.models import Chunk
from apps.jobs.services import MAX_CHUNK_SIZE
from apps.submissions import blocks
from apps.submissions.evaluating import outcomes
from paribus.predictions.sample import sample_lines
from paribus.scoring.results import Result, Verdict

COUNT = 400


def questions(count=COUNT):
    return [
        {"id": f"q{number}", "prompt": f"Is {number} {'odd' if number % 2 else 'even'}?", "gold": "yes"}
        for number in range(count)
    ]


def answers(wrong_every):
    return {f"q{number}": "yes" if number % wrong_every else "no" for number in range(COUNT)}


@pytest.fixture
def pair(add_plain, owner, chunk_worker, monkeypatch):
    """Score a system that fails every third item and one that fails every fifth, in blocks of 50."""
    monkeypatch.setattr(blocks, "_MAX_ITEMS", 50)
    add_plain("text", questions())
    submissions = [owner.upload(answers(step), system=f"S{step}") for step in (3, 5)]
    chunk_worker.drain()
    return submissions


@pytest.fixture
def reads(monkeypatch):
    """Count the items that are built and the blocks that are unpacked, in a process that has no dataset."""
    counts = Counter()

    def counting(name, function):
        def counted(*arguments, **keywords):
            counts[name] += 1
            return function(*arguments, **keywords)

        return counted

    monkeypatch.setattr(rows, "Item", counting("items", rows.Item))
    monkeypatch.setattr(blocks, "lines_in", counting("blocks", blocks.lines_in))

    def of(load_page):
        datasets._kept.clear()
        counts.clear()
        load_page()
        return dict(counts)

    return of


def ids(numbers):
    return [f"q{number}" for number in numbers]


def listed(page):
    return [row[0] for row in page.rows("#items table")]


def test_a_submission_lists_its_verdicts_by_page_verdict_and_search(pair, read, client):
    path = f"/submissions/{pair[0]}"
    assert listed(read(path)) == ids(range(50))
    assert listed(read(path, page=8)) == ids(range(350, 400))
    assert listed(read(path, verdict="wrong", page=2)) == ids(range(150, 300, 3))
    assert listed(read(path, verdict="wrong", q="even")) == ids(range(0, 300, 6))
    assert listed(read(path, q="Item q7")) == ["q7"]
    assert read(path, verdict="wrong").form_values("#items form") == {"verdict": "wrong", "q": ""}
    assert "No item matches" in read(path, verdict="timeout").text("#items")
    assert client.get(path, {"page": 9}).status_code == 404
    refused = client.get(path, {"verdict": "odd"})
    assert refused.status_code == 400
    assert "cannot be used" in refused.text


def test_an_evaluation_in_the_api_has_every_item_unless_a_page_is_asked_for(pair, api, monkeypatch):
    monkeypatch.setattr("apps.web.pagination._ROWS_AT_ONCE", 150)
    path = f"/evaluations/{api(f'/submissions/{pair[0]}')['evaluation']['id']}"
    whole = api(path)
    assert [item["id"] for item in whole["items"]] == ids(range(COUNT))
    assert whole["pages"] == 1
    assert api(path, page=2) == whole | {"pages": 8, "items": whole["items"][50:100]}
    assert api(path, verdict="wrong")["items"] == whole["items"][::3]


def test_items_come_hardest_first_across_pages(pair, api):
    whole = api("/benchmarks/shop/items")["items"]
    by_solved = sorted(range(COUNT), key=lambda number: bool(number % 3) + bool(number % 5))
    assert [item["id"] for item in whole] == ids(by_solved)
    assert api("/benchmarks/shop/items", page=3)["items"] == whole[100:150]
    agreed = api("/benchmarks/shop/items", show="agreed", q="odd")["items"]
    assert [item["id"] for item in agreed] == ids(range(15, COUNT, 30))


def test_a_comparison_is_paged_and_searched(pair, api):
    def compared(**query):
        return [item["id"] for item in api("/comparison", a=pair[0], b=pair[1], **query)["result"]["items"]]

    gained = [number for number in range(0, COUNT, 3) if number % 5]
    lost = [number for number in range(0, COUNT, 5) if number % 3]
    assert compared() == ids(gained + lost)
    assert compared(page=3) == ids(gained + lost)[100:150]
    assert compared(show="lost", q="odd") == ids(number for number in lost if number % 2)


def test_a_page_reads_only_what_it_shows(pair, read, reads):
    assert reads(lambda: read(f"/submissions/{pair[0]}", page=3)) == {"items": 50, "blocks": 1}
    assert reads(lambda: read("/benchmarks/shop/items")) == {"items": 50}
    assert reads(lambda: read("/benchmarks/shop/about")) == {"items": 2}
    read("/comparison", a=pair[0], b=pair[1])
    # The first 50 gains lie in four blocks, of each side's answers and of its results.
    assert reads(lambda: read("/comparison", a=pair[0], b=pair[1])) == {"items": 50, "blocks": 16}


def test_filters_give_no_hidden_verdict_away(add_plain, owner, chunk_worker, api, read):
    add_plain("text", questions(), gold="hidden", submissions_per_day=5)
    submission = owner.upload(answers(3))
    chunk_worker.drain()
    path = f"/evaluations/{api(f'/submissions/{submission}')['evaluation']['id']}"
    for verdict in ("wrong", "correct"):
        assert api(path, verdict=verdict, q="q3", page=1) == api(path)
        assert not read(path, verdict=verdict).texts("#items")
    assert api(path)["items"] == []
    assert [item["id"] for item in api("/benchmarks/shop/items")["items"]] == ids(range(COUNT))
    assert api("/benchmarks/shop/items", show="unsolved")["items"] == []


def test_the_changes_between_revisions_are_filtered(add_plain, api, read, reads):
    add_plain("text", questions(100))
    corrected = [item | {"gold": "no"} for item in questions(60)] + questions(103)[60:]
    add_plain("text", corrected, revision="v2", released="2026-02-01")

    def changed(**query):
        return [item["id"] for item in api("/benchmarks/shop/diff", **query)["items"]]

    assert changed(page=2) == ids([*range(50, 60), 100, 101, 102])
    assert changed(show="added") == ids([100, 101, 102])
    assert changed(show="gold_changed", q="odd") == ids(range(1, 60, 2))
    assert "Is 101 odd?" in read("/benchmarks/shop/diff", q="q101").text()
    assert "No changed item matches" in read("/benchmarks/shop/diff", show="removed").text()
    assert reads(lambda: read("/benchmarks/shop/diff", show="added")) == {"items": 3}


def test_gold_with_nothing_to_run_takes_one_step_and_loads_no_dataset(add_plain, chunk_worker, monkeypatch):
    add_plain("choice", [item | {"options": ["yes", "no"]} for item in questions()])
    monkeypatch.delattr("apps.benchmarks.gold.dataset_of")
    chunk_worker.drain()
    run = GoldRun.objects.get()
    assert (run.job.total, run.job.state, GoldResult.objects.count()) == (1, "done", 1)
    assert run.baselines


def test_plain_answers_get_large_chunks_unless_they_are_long(add_plain, owner, chunk_worker, monkeypatch):
    add_plain("text", questions())
    chunk_worker.drain()
    owner.upload(answers(3))
    assert [len(chunk.positions) for chunk in Chunk.objects.all()] == [COUNT]
    chunk_worker.drain()
    monkeypatch.setattr(blocks, "_MAX_BYTES", 100)
    owner.upload(answers(5))
    assert max(len(chunk.positions) for chunk in Chunk.objects.all()) <= MAX_CHUNK_SIZE


def test_a_process_keeps_only_so_many_items(add_plain, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_KEPT_ITEMS", 25)
    revisions = [add_plain("text", questions(count), revision=f"v{count}") for count in (10, 11, 30)]
    datasets._kept.clear()
    kept = []
    for revision in revisions:
        assert dataset_of(revision).fingerprint == revision.fingerprint
        kept.append([other.n for other in revisions if datasets.kept_dataset(other)])
    assert kept == [[10], [10, 11], [30]]


@pytest.mark.parametrize("repeated", [[], questions(5)[4:]])
def test_the_excerpt_of_a_sample_is_the_start_of_the_whole(add_plain, repeated):
    revision = add_plain("text", questions(5) + repeated)
    whole = list(sample_lines(dataset_of(revision), revision.protocol.rules))
    assert sample_excerpt(revision) == "".join(whole[:2])


@pytest.mark.parametrize("systems", [1, 2, 9])
def test_counting_all_items_at_once_agrees_with_counting_each(systems, monkeypatch):
    monkeypatch.setattr(outcomes, "_OUTCOMES_AT_ONCE", 64)
    generator = random.Random(systems)
    results = [Result(verdict) for verdict in (Verdict.CORRECT, Verdict.MISSING, Verdict.GOLD_ERROR)]
    results += [Result(Verdict.WRONG, signature=signature) for signature in "aabc"]
    results.append(Result(Verdict.WRONG, runs=[Result(Verdict.CORRECT), Result(Verdict.WRONG)]))
    packed = [outcomes.pack_outcomes(generator.choices(results, k=200)) for _ in range(systems)]
    columns = outcomes.outcome_columns(packed, 200)
    for index in range(200):
        alone = outcomes.item_outcome_counts(packed, index)
        assert columns.at(index) == alone._replace(commonest_wrong=frozenset())
