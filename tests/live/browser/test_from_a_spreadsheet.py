"""Live tests, in Chromium, of the path from a spreadsheet on an empty site to a ranked board."""

import re

from playwright.sync_api import expect

from tests.support.needs import ROOT, need
from tests.support.processes import wait_for
from tests.support.site.browsing import assert_accessible_and_responsive
from tests.support.site.sheets import workbook

TUTORIAL = ROOT / "docs/tutorial"


def open_first_step(site, page):
    """Do as `paribus serve` says on an empty site, and end on the page that it names."""
    printed = site.serve().log.read_text()
    assert "paribus add-user YOUR-NAME --admin" in printed
    password, _ = site.add_user("maintainer", "--admin")
    page.goto(re.search(r"http\S+/desk/new", printed)[0])
    page.get_by_label("Username").fill("maintainer")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("New benchmark")


def upload_predictions(site, page, system, file):
    page.get_by_label("System", exact=True).fill(system)
    page.get_by_label("Predictions file").set_input_files(file)
    page.get_by_label("Track", exact=True).select_option("single-call")
    page.get_by_role("button", name="Upload", exact=True).click()
    page.wait_for_url(re.compile(r"/submissions/\d+"))
    site.wait_until_scored(re.search(r"/submissions/(\d+)", page.url)[1])


def test_a_korean_workbook_becomes_a_ranked_board(site, page, tmp_path):
    case = ROOT.parent / "shared/cases/korean-sheet"
    need(case.is_dir(), "the files in ../shared/cases/korean-sheet")
    sheet = tmp_path / "상식 퀴즈.xlsx"
    sheet.write_bytes(workbook((case / "items.csv").read_text(encoding="utf-8-sig")))
    always_first = tmp_path / "first.csv"
    always_first.write_text("번호,답\n" + "".join(f"{number},①\n" for number in range(1, 7)))

    def press(name, role="button"):
        assert_accessible_and_responsive(page)
        page.get_by_role(role, name=name).click()

    open_first_step(site, page)
    page.get_by_label("Spreadsheet or items file").set_input_files(sheet)
    press("Upload and go on")
    expect(page.locator("#first-rows")).to_contain_text("물의 화학식은?")
    expect(page.get_by_label("Title")).to_have_value("상식 퀴즈")
    expect(page.locator("#doubt-gold_form")).to_contain_text("'2' means 'H2O'")
    expect(page.get_by_label("Model that judges")).to_be_hidden()
    page.get_by_label("Short name").fill("korean")
    page.get_by_label("How gold names an option").select_option("index")
    press("Check the items")
    expect(page.locator("#sample li.gold bdi").first).to_have_text("O2")

    page.get_by_role("link", name="change how the file is read").click()
    page.get_by_label("How gold names an option").select_option(label="By its number, counted from 1")
    page.get_by_role("button", name="Check the items").click()
    expect(page.locator("#sample li.gold bdi")).to_have_text(["H2O", "셋", "물"])
    expect(page.locator("#findings")).to_contain_text("nothing doubtful")
    press("Publish 상식 퀴즈")
    press("Upload predictions", "link")
    upload_predictions(site, page, "All right", case / "circled.csv")
    page.goto(f"{site.url}/benchmarks/korean/upload")
    upload_predictions(site, page, "Always the first", always_first)

    page.goto(f"{site.url}/benchmarks/korean/board")
    expect(page.locator("#ranked-table .score")).to_have_text(["100.00", "33.33"])
    expect(page.locator("#ranked-table tbody tr").first).to_contain_text("All right")


def test_the_tutorial_can_be_followed_without_javascript(site, chromium, tmp_path):
    page = chromium.new_page(java_script_enabled=False)
    board = "/benchmarks/example-quiz/board"

    def publish(name):
        button = page.get_by_role("button", name=name)
        wait_for(lambda: page.reload() and button.count(), "the check of gold")
        button.click()
        expect(page.locator("h1")).to_contain_text("is published")

    def scores():
        return [(row["system"], row["score"]) for row in site.get(board)["ranked"]]

    open_first_step(site, page)
    page.get_by_label("Spreadsheet or items file").set_input_files(TUTORIAL / "example-quiz.csv")
    page.get_by_role("button", name="Upload and go on").click()
    page.get_by_label("Title").fill("Example quiz")
    page.get_by_label("Description").fill("Eight made-up questions.")
    page.get_by_role("button", name="Check the items").click()
    expect(page.locator("#sample")).to_contain_text("hexagon")
    publish("Publish Example quiz")
    page.get_by_role("link", name="Upload predictions").click()
    upload_predictions(site, page, "Careful", TUTORIAL / "example-careful.csv")
    page.goto(f"{site.url}/benchmarks/example-quiz/upload")
    upload_predictions(site, page, "Hasty", TUTORIAL / "example-hasty.csv")
    assert scores() == [("Careful", 87.5), ("Hasty", 50)]
    page.goto(site.url + board)
    expect(page.locator("main")).to_contain_text("could be luck")

    corrected = tmp_path / "corrected.csv"
    corrected.write_text((TUTORIAL / "example-quiz.csv").read_text().replace("eight,C", "eight,B"))
    page.goto(f"{site.url}/desk")
    page.get_by_role("link", name="Upload corrected items").click()
    page.get_by_label("Spreadsheet or items file").set_input_files(corrected)
    page.get_by_role("button", name="Upload and go on").click()
    page.get_by_role("button", name="Check the items").click()
    expect(page.locator("#regraded li")).to_have_count(2)
    publish("Publish")
    wait_for(lambda: scores() == [("Careful", 100), ("Hasty", 37.5)], "the corrected scores")
