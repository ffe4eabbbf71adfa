"""Adding a suite from a file or in the browser, and what is refused."""

import pytest
from click.testing import CliRunner

from apps.cli import add_suite, examples
from apps.revalidation.lineage import invalidate
from apps.suites.models import Suite, SuitePart, SuiteRevision
from apps.suites.queries import list_suites, suites_containing
from paribus.errors import Refusal
from tests.support.scorers import RMSE, write_custom

HEAD = 'suite = "both"\ntitle = "Both"\nrevision = "r1"\nreleased = 2026-02-01\n'
NORTH = '{ benchmark = "north", revision = "v1" }'
SOUTH = '{ benchmark = "south", revision = "v1" }'


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A function that runs the command on a file with these parts, and returns what it prints."""
    # The test's database is migrated already.
    monkeypatch.setattr(add_suite, "migrate", lambda: None)

    def run_command(*parts, head=HEAD):
        path = tmp_path / "suite.toml"
        path.write_text(f"{head}parts = [{', '.join(parts)}]\n")
        return CliRunner().invoke(add_suite.command, [str(path)], catch_exceptions=False).output

    return run_command


def test_adding_a_file_again_is_harmless_and_a_revision_never_changes(add_part, run, api):
    add_part("north")
    add_part("south")
    assert "Added the suite both r1.\n  north v1: Accuracy, 50%" in run(NORTH, SOUTH)
    assert "both r1 is on the site already." in run(SOUTH, NORTH)
    with pytest.raises(Refusal, match=r"other parts or weights: north v1 \(weight 1\).*another label"):
        run(NORTH, SOUTH.replace(" }", ", weight = 2 }"))
    with pytest.raises(Refusal, match="with the release date 2026-02-01"):
        run(NORTH, SOUTH, head=HEAD.replace("02-01", "03-01"))
    with pytest.raises(TypeError):
        SuitePart.objects.update(weight=2)
    assert (SuiteRevision.objects.count(), SuitePart.objects.count()) == (1, 2)

    run(NORTH, SOUTH, head=HEAD.replace("r1", "r2").replace("Both", "Newer") + 'description = "Two."\n')
    run(NORTH, SOUTH)
    [listed] = api("/suites")
    assert (listed["title"], listed["description"], len(listed["revisions"])) == ("Newer", "Two.", 2)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([NORTH, SOUTH.replace("south", "west")], "There is no benchmark 'west'. This site has 'north'"),
        ([NORTH, SOUTH.replace("v1", "v9")], "south has no revision 'v9'. It has 'v1'"),
        ([NORTH, SOUTH, NORTH], "north is listed twice"),
        ([NORTH], "at least two parts"),
        ([], "at least two parts"),
        ([NORTH] * 31, "at most 30 parts"),
        (['"north"', '"south"'], "parts must be a list of tables"),
        ([NORTH, '{ benchmark = "south" }'], "part 2: revision is missing"),
        ([NORTH, SOUTH.replace(" }", ", wieght = 2 }")], "Did you mean weight?"),
        ([NORTH, "{"], "not valid TOML"),
        *(
            (
                [NORTH, SOUTH.replace(" }", f", weight = {weight} }}")],
                "part 2: weight must be a number above 0",
            )
            for weight in ("0", "-1", "nan", "inf", "true", '"2"', "1e300")
        ),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(add_part, run, parts, cause):
    add_part("north", 2)
    add_part("south", 2)
    with pytest.raises(Refusal) as refusal:
        run(*parts)
    assert cause in str(refusal.value)
    assert "suite.toml: " in str(refusal.value)
    assert not Suite.objects.exists()


def defined(name, formula, **keys):
    return {"metrics": [name], "define": {name: {"formula": formula, **keys}}}


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [
        (defined("rmse", "sqrt(squared_error)"), "differ in direction"),
        (defined("share", "squared_error", percent=True, lower_is_better=True), "differ in scale"),
        (defined("mse", "squared_error", lower_is_better=True), "the same name and the same formula"),
        (defined("rmse", "60 * sqrt(squared_error)", lower_is_better=True), "the same formula"),
    ],
)
def test_metrics_that_cannot_be_averaged_are_refused(add_manifest, tmp_path, make_suite, protocol, cause):
    add_manifest(write_custom(tmp_path / "north", protocol=RMSE, benchmark="north"))
    add_manifest(write_custom(tmp_path / "south", protocol=protocol, benchmark="south"))
    with pytest.raises(Refusal, match=cause):
        make_suite()


def test_parts_need_a_track_in_common_and_a_valid_revision(add_part, make_suite):
    add_part("north")
    add_part("south", tracks=[{"name": "open"}])
    invalidate(None, add_part("west"), "It leaked.")
    with pytest.raises(Refusal, match=r"no track in common.*south has 'open'"):
        make_suite()
    with pytest.raises(Refusal, match=r"west v1 cannot be a part\. Invalidated: It leaked"):
        make_suite({"north": 1, "west": 1})


def test_a_site_maintainer_adds_one_in_the_browser(add_part, maintainer, owner, suite):
    north, south, _ = (add_part(slug).benchmark for slug in ("north", "south", "west"))
    north.maintainers.add(owner.user)
    values = maintainer.page("/desk/new-suite").form_values()
    values |= {"title": "Both", "suite": "both", f"part-{north.pk}": "v1"}
    assert owner.fill("/desk/new-suite", **values).status == 403

    refused = maintainer.fill("/desk/new-suite", **values)
    assert "at least two parts" in refused.text()
    assert refused.form_values()[f"part-{north.pk}"] == "v1"
    values |= {f"part-{south.pk}": "v1", f"weight-{south.pk}": "0"}
    assert list(maintainer.fill("/desk/new-suite", **values).field_errors()) == [f"weight-{south.pk}"]

    assert maintainer.fill("/desk/new-suite", **values | {f"weight-{south.pk}": "2.5"}).path == "/suites/both"
    assert [(part["benchmark"], part["weight"]) for part in suite()["parts"]] == [
        ("north", 1),
        ("south", 2.5),
    ]
    assert "a part of the suite both" in maintainer.page("/benchmarks/north/log").text()


def test_lists_give_the_newest_revision_and_its_leader(both, add_part, make_suite, enter):
    north, south = (revision.benchmark for revision in both)
    west = add_part("west").benchmark
    assert list_suites()[0].leader is None
    assert suites_containing(west) == []

    make_suite({"north": 1, "west": 3}, revision="r2", released="2026-03-01")
    enter("A", north=40, west=20, fields={"track": "system"})
    [listing] = list_suites()
    assert (listing.revision.label, listing.board.track) == ("r2", "system")
    assert (listing.leader.entry.system, listing.leader_score, listing.ranked_count) == ("A", "62.50", 1)
    assert [str(*suites_containing(benchmark)) for benchmark in (north, south)] == ["r2", "r1"]


@pytest.mark.extended
def test_the_demo_has_a_suite(settle, suite):
    examples.load_all()
    settle()
    board = suite("example-suite")
    assert len(board["ranked"]) == 3
    assert [row["lacks"] for row in board["unranked"]] == [["example-choice", "example-generated"]]
