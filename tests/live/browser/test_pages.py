"""Tests the demo's pages in a browser: in both themes and widths, by keyboard, and without JavaScript."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.needs import ROOT
from tests.support.site.browsing import assert_accessible, assert_accessible_and_responsive, sign_in
from tests.support.sites import Site

NAME = '<b>=1+1</b> 模型, "é" & 50%_'
BENCHMARK = "/benchmarks/example-sql"
CHART_COUNTS = {
    "/": 0,
    BENCHMARK: 1,
    f"{BENCHMARK}/board": 5,
    f"{BENCHMARK}/board?track=system&slice=difficulty:challenging&at=2999-01-01": 5,
    f"{BENCHMARK}/overview": 0,
    f"{BENCHMARK}/about": 0,
    f"{BENCHMARK}/log": 0,
    f"{BENCHMARK}/desk": 0,
    f"{BENCHMARK}/desk/front-page": 0,
    f"{BENCHMARK}/desk/tracks": 0,
    f"{BENCHMARK}/desk/track?name=single-call": 0,
    f"{BENCHMARK}/desk/policies": 0,
    "/desk": 0,
    "/desk/new": 0,
    "/desk/new-suite": 0,
    "/suites/example-suite": 1,
    "/desk/site": 0,
    "/?q=heron": 0,
    "/how-ranking-works": 0,
    "/systems/4/results": 0,
    f"{BENCHMARK}/items": 0,
    f"{BENCHMARK}/items/6": 0,
    f"{BENCHMARK}/diff": 0,
    f"{BENCHMARK}/defects": 0,
    "/benchmarks/example-judged/agreement": 0,
    "/side-by-side?a=example-choice&b=example-judged": 0,
    "/comparison?a=7&b=9": 1,
    "/comparison?a=1&b=9&show=neither": 1,
    "/submissions/8": 0,
    "/evaluations/3": 0,
    f"{BENCHMARK}/upload": 0,
    "/status": 0,
    "/api/v1/routes": 0,
    "/accounts/": 0,
    "/accounts/email/": 0,
    "/submissions": 0,
    "/accounts/password/change/": 0,
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("demo"))) as site:
        printed = site.serve(command="demo").log.read_text()
        site.account = re.search(r"Sign in as (\S+) with the password (\S+)", printed).groups()
        file = {str(position): "SELECT 1" for position in range(48)}
        site.wait_until_scored(
            site.upload(site.add_user("owner")[1], "example-sql", system=NAME, revision="2026-09", file=file)
        )
        yield site


def test_in_both_themes_and_widths(demo, page):
    for name in ("signup", "login"):
        page.goto(f"{demo.url}/accounts/{name}/")
        assert_accessible(page)
    sign_in(page, demo, *demo.account)
    for path, charts in CHART_COUNTS.items():
        page.set_viewport_size({"width": 1200, "height": 800})
        assert page.goto(demo.url + path).status == 200
        expect(page.locator(".js-plotly-plot")).to_have_count(charts)
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert_accessible_and_responsive(page, (("light", 1200), ("dark", 375)))


def test_the_first_screen_of_a_board_has_the_answer_and_the_top_rows(demo, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{demo.url}{BENCHMARK}/board")
    third_row = "#ranked-table tbody tr:nth-child(3)"
    for part in (
        "#description",
        "#leader",
        "#luck",
        "#higher",
        f"{third_row} .score a",
        f"{third_row} .whisker",
    ):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_name_stays_text_where_plotly_draws_it(demo, page):
    page.goto(f"{demo.url}{BENCHMARK}/board")
    for chart in ("system-by-slice", "verdict-mix"):
        expect(page.locator(f"#{chart} svg text", has_text=NAME)).to_have_count(1)
    expect(page.locator(".modebar")).to_have_count(0)


def test_without_javascript_tables_replace_charts(demo, chromium):
    page = chromium.new_page(java_script_enabled=False, viewport={"width": 375, "height": 800})
    sign_in(page, demo, *demo.account)
    for path in CHART_COUNTS:
        assert page.goto(demo.url + path).status == 200
        expect(page.locator("h1")).to_be_visible()
        expect(page.locator(".canvas:visible, .chart table:not(:visible)")).to_have_count(0)
    page.goto(f"{demo.url}{BENCHMARK}/board")
    expect(page.locator(".chart table:visible")).to_have_count(5)
    page.get_by_role("navigation", name="Sort by").get_by_role("link", name="Cost").click()
    expect(page.locator("#ranked-table bdi").first).to_have_text("Example Heron 7B")
    page.get_by_label("Compare Example Heron 7B").check()
    page.get_by_label("Compare Example Curlew Coder").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#ahead")).to_contain_text("Example Curlew Coder")
    page.goto(f"{demo.url}{BENCHMARK}/board")
    page.get_by_text("Search, filter").click()
    page.get_by_label("Size up to").fill("14")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#ranked-table .rank")).to_have_text([re.compile("4$"), re.compile("5$")])


def test_by_keyboard_from_the_home_page_to_an_item(demo, page):
    def tab_to(text):
        for _ in range(150):
            page.keyboard.press("Tab")
            focused = page.locator(":focus")
            if focused.count() and re.fullmatch(text, focused.inner_text()):
                expect(focused).to_have_css("outline-style", "solid")
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {text} on {page.url}")

    page.goto(demo.url)
    tab_to("Ferries and Seeds.*")
    tab_to("system")
    for box in page.locator("input[name=row]").all()[:2]:
        box.press("Space")
    tab_to("Compare")
    expect(page.locator("#ahead")).to_contain_text("Example Skua Search")
    tab_to(r"Item \d+")
    expect(page.locator("#gold")).to_contain_text("SELECT")
    tab_to("Example Skua Search")
    expect(page.locator("#command")).to_contain_text("paribus score")


@pytest.mark.parametrize(
    ("kind", "file", "score"),
    [("fields", "wren-1b", "84.00"), ("choice", "plover-chat", "80.56"), ("judged", "wren-1b", "33.33")],
)
def test_each_kind_from_upload_to_revalidation(demo, page, kind, file, score):
    sign_in(page, demo, *demo.account)
    page.goto(f"{demo.url}/benchmarks/example-{kind}/upload")
    page.get_by_label("System").fill("Mine")
    page.get_by_label("Predictions file").set_input_files(ROOT / f"examples/{kind}/predictions/{file}.jsonl")
    expect(page.locator("#preview")).to_contain_text("by question id")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".headline b")).to_have_text(score)
    submission = page.url
    assert_accessible_and_responsive(page)

    page.locator(".crumb a").click()
    expect(page.locator("#ranked-table tr", has_text="Mine").locator(".score")).to_have_text(score)
    assert_accessible_and_responsive(page)
    page.get_by_label("Compare Mine").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#compare-help")).to_contain_text("you have ticked 1")
    page.locator("input[name=row]").first.check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#reading")).to_contain_text("leads Mine")
    page.get_by_role("link", name="Item ").first.click()
    expect(page.locator(".answer", has_text="Mine").locator("h3 .tag").first).to_have_text("wrong")

    page.goto(submission)
    page.get_by_role("link", name="Revalidate").click()
    page.get_by_label("Reason").fill("To see.")
    page.get_by_role("button", name="Revalidate").click()
    expect(page.locator("#counts b")).to_have_text(["1", "0", "0"])
