"""Changing a suite's title and description, and the declared figures in its table."""

import json

from apps.benchmarks.models import Benchmark
from apps.suites.models import Suite

EDIT = "/desk/suites/both"


def test_the_desk_leads_a_site_maintainer_to_the_edit_page(both, maintainer):
    assert maintainer.page("/desk").link("#suites .help") == EDIT
    page = maintainer.fill(EDIT, title="Two parts", description="North and south.")
    assert (page.path, page.text("h1")) == ("/suites/both", "Two parts")
    assert list(maintainer.fill(EDIT, title="A\tB").field_errors()) == ["title"]
    maintainer.fill(EDIT, title="Two parts", description="")
    assert Suite.objects.get().description == ""


def test_a_maintainer_of_one_part_cannot_edit_the_suite(both, owner):
    Benchmark.objects.get(slug="north").maintainers.add(owner.user)
    assert owner.page("/desk").texts("#suites") == []
    assert owner.fill(EDIT, title="Mine").status == 403


def test_adding_a_revision_again_says_what_changed(both, maintainer, make_suite):
    values = {"title": "both", "suite": "both", "revision": "r1", "released": "2026-02-01"}
    for revision in both:
        values |= {f"part-{revision.benchmark_id}": "v1", f"weight-{revision.benchmark_id}": 1}

    def add(description):
        return maintainer.fill("/desk/new-suite", **values, description=description).text("body")

    assert "here already. Its description is now 'One'." in add("One")
    assert "Its description changed from 'One' to 'Two'." in add("Two")
    make_suite(revision="r2", released="2026-03-01")
    assert "were left as they are" in add("Three")
    assert Suite.objects.get().description == "Two"


def test_the_table_has_cost_and_time_once_they_are_declared(both, enter, read):
    enter("Silent", north=10, south=10)
    assert "Cost" not in read("/suites/both").text("#ranked-table thead")
    enter("Open", north=30, south=30, fields={"conditions": json.dumps({"cost_usd": 1.25, "seconds": 90})})
    rows = read("/suites/both").rows("#ranked-table")
    assert [row[-2:] for row in rows] == [["$2.50", "3.0 min"], ["n/a", "n/a"]]
