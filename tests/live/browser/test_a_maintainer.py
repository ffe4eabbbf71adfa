"""Live tests of a maintainer's work, in Chromium and from the command line."""

import json
import signal

import pytest
from playwright.sync_api import expect

from tests.support.benchmarks import answers, counting_to, numbered, question, write_benchmark
from tests.support.processes import descendants, is_running, wait_for
from tests.support.site.browsing import assert_accessible_and_responsive, sign_in


def test_from_a_reported_defect_to_a_regraded_board_with_no_shell(site, page):
    items = numbered(4)
    site.run("add-revision", write_benchmark(site.folder / "v1", items))
    password, token = site.add_user("maintainer", "--admin")
    site.serve()
    site.upload(token, system="Follows gold", file=answers(items, 3))
    site.wait_until_scored(
        site.upload(token, system="Is right", file=answers(items, 3) | {"101": "SELECT 'right'"})
    )
    sign_in(page, site, "maintainer", password)

    def press(name, role="button"):
        assert_accessible_and_responsive(page)
        page.get_by_role(role, name=name).click()

    page.goto(f"{site.url}/benchmarks/shop/items/0")
    page.get_by_role("link", name="Report a defect").click()
    page.get_by_label("Title").fill("Gold gives a number")
    page.get_by_label("Proposed gold").fill("SELECT 'right'")
    press("Report it")
    press("Try gold against", "link")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#tally b")).to_have_text(["2", "1", "1"])
    page.get_by_role("button", name="Confirm the defect").click()
    page.get_by_label("Label of the new revision").fill("v2")
    press("Make a draft")
    expect(page.locator("#regraded li")).to_have_count(2)
    expect(page.locator("#findings")).to_contain_text("nothing doubtful")
    press("Publish v2")
    page.get_by_role("button", name="Mark it fixed in v2").click()
    expect(page.locator("#state")).to_have_text("Confirmed Fixed in v2 Reproduced (L3)")

    page.goto(f"{site.url}/benchmarks/shop/board")
    expect(page.locator("#ranked-table .score")).to_have_text(["75.00", "50.00"])
    expect(page.locator("#ranked-table tbody tr").first).to_contain_text("Is right")
    page.get_by_label("Benchmark").get_by_role("link", name="Desk").click()
    assert_accessible_and_responsive(page)
    page.get_by_role("link", name="Take scores back").first.click()
    assert_accessible_and_responsive(page)


@pytest.mark.parametrize(
    ("set_up", "is_move"), [("site", True), ("on_services", True), ("on_services", False)]
)
def test_a_revalidation_that_is_killed_halfway_ends_after_a_restart(request, set_up, is_move):
    site = request.getfixturevalue(set_up)
    items = [question(101 + position, "SELECT 1") for position in range(30)]
    site.env |= {"PARIBUS_LEASE_SECONDS": "3", "PARIBUS_WEB_PROCESSES": "1"}
    site.run("add-revision", write_benchmark(site.folder / "v1", items))
    _, token = site.add_user("owner")
    server = site.serve()
    for number in range(3):
        file = {str(position): counting_to(1e5 + 100 * number + position) for position in range(30 - number)}
        site.wait_until_scored(site.upload(token, system=f"s{number}", file=file))
    before = site.get("/benchmarks/shop/board")

    if is_move:
        site.run("add-revision", write_benchmark(site.folder / "v1", items, protocol={"time_limit": 20}))
    else:
        site.run("desk", "revalidate", "shop", "--revision", "v1", "--reason", "A routine check.")
    scored = "SELECT count(*) FROM submissions_evaluation WHERE scored_at IS NOT NULL"
    wait_for(lambda: site.query(scored)[0][0] > 3, "the first new evaluation")
    children = descendants(server.pid)
    server.send_signal(signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, children)), "its children to end")
    assert site.query("SELECT state FROM revalidation_revalidation") == [("running",)]

    site.serve()
    assert "done, 3 of 3 scored" in site.run("desk", "report", 1, "--wait")
    after = site.get("/benchmarks/shop/board")
    assert (after["protocol"] != before["protocol"]) == is_move
    assert (
        [row["correct"] for row in after["ranked"]]
        == [row["correct"] for row in before["ranked"]]
        == [30, 29, 28]
    )
    assert site.query(scored) == [(6,)]


def test_the_desk_from_the_command_line(site):
    items = numbered(2)
    reason_option = ("--reason", "Why.")
    site.run("add-revision", write_benchmark(site.folder / "v1", items))
    _, token = site.add_user("owner")
    site.serve()
    site.wait_until_scored(site.upload(token, file=answers(items, 1)))
    manifest = write_benchmark(
        site.folder / "v2", [items[0] | {"SQL": "SELECT NULL"}, items[1]], revision="v2"
    )
    (site.folder / "t.csv").write_text("name,score\nA,50\n")
    steps = [
        (("add-revision", manifest, "--dry-run"), "1 to be regraded: 'S (owner)'"),
        (
            ("desk", "revalidate", "shop", "--revision", "v1", "--wait", *reason_option),
            "No verdict, score or rank changed",
        ),
        (("desk", "add-defect", "shop", "--title", "T", "--item", "102"), "Defect 1"),
        (("desk", "try-gold", 1, "SELECT 'no'"), "S (owner), submission 1: wrong to correct"),
        (("desk", "review", 1, "--confirmation", "confirmed", "--level", "L2"), "Items to audit: '102'"),
        (
            ("desk", "invalidate", "gold-run", 2, *reason_option),
            "Falling back to an older evaluation: 'S (owner)'",
        ),
        (("desk", "restore", "gold-run", 2, *reason_option), "Restored gold run 2"),
        (("desk", "lineage", "shop"), "evaluation 2, submission 1, S (owner): Invalidated with gold run 2"),
        (("desk", "exclude", "shop", "--submission", 1, *reason_option), "Excluded submission 1"),
        (("desk", "set", "shop", "--interval", 180, "--add-maintainer", "owner"), "Exclusion 1"),
        (("desk", "import-claims", "shop", "t.csv"), "Imported 1 claim"),
        (("desk", "log", "shop"), "Added the maintainer owner"),
    ]
    for arguments, expected_output in steps:
        assert expected_output in site.run(*arguments)
    assert json.loads(site.run("desk", "export-defects", "shop"))[0]["task_names"] == ["102"]
