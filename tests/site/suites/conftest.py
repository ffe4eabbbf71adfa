"""Fixtures for suites: two small benchmarks, `north` and `south`, whose gold is always "yes"."""

import pytest

from apps.suites.services import add_suite
from paribus.benchmark.suite_file import parse_suite
from tests.support.benchmarks import items_with_gold


@pytest.fixture
def add_part(add_plain):
    """A function that publishes a text benchmark of some size. Its keywords set keys of the manifest."""

    def add(slug, size=40, **keys):
        items = [item | {"prompt": f"{slug} {item['prompt']}"} for item in items_with_gold(*["yes"] * size)]
        return add_plain("text", items, benchmark=slug, **keys)

    return add


@pytest.fixture
def make_suite():
    """A function that adds the suite `both`, given the weight of each part by its slug."""

    def make(weights=None, **keys):
        parts = [
            {"benchmark": slug, "revision": "v1", "weight": weight}
            for slug, weight in (weights or {"north": 1, "south": 1}).items()
        ]
        values = {"suite": "both", "revision": "r1", "released": "2026-02-01", "parts": parts}
        return add_suite(None, parse_suite(values | keys))

    return make


@pytest.fixture
def both(add_part, make_suite):
    """Add `north`, `south` and their suite, and return the parts' revisions."""
    revisions = [add_part("north"), add_part("south")]
    make_suite()
    return revisions


@pytest.fixture
def enter(owner, settle):
    """A function that has a system scored on some parts. Each keyword gives the items that it gets right."""

    def upload(system, *, size=40, fields=None, scored=True, **right_by_slug):
        submissions = []
        for slug, right in right_by_slug.items():
            right = range(right) if isinstance(right, int) else right
            answers = {f"q{position}": "yes" if position in right else "no" for position in range(size)}
            submissions.append(owner.upload(answers, slug=slug, system=system, **(fields or {})))
        if scored:
            settle()
        return submissions

    return upload


@pytest.fixture
def suite(api):
    """A function that returns a suite's board from the API, as an anonymous visitor sees it."""
    return lambda slug="both", **query: api(f"/suites/{slug}/board", **query)
