"""Tests in a browser that the upload form keeps a user's choices after it has refused a file."""

import json
import os

from playwright.sync_api import expect

from tests.support.benchmarks import answers, numbered, write_benchmark
from tests.support.site.browsing import assert_accessible_and_responsive, sign_in


def test_a_private_claim_and_a_refused_upload_that_is_then_corrected(site, page, tmp_path):
    items = numbered(4)
    site.run("add-revision", write_benchmark(tmp_path / "v1", items))
    password, _ = site.add_user("owner")
    site.serve()
    sign_in(page, site, "owner", password)
    file = page.get_by_label("Predictions file", exact=True)
    send = page.get_by_role("button", name="Upload")
    preview = page.locator("#preview")
    good, cut, huge = (tmp_path / name for name in ("good.json", "cut.json", "huge.json"))
    good.write_text(json.dumps(answers(items, 3)))
    cut.write_text(good.read_text()[:30])
    huge.touch()
    os.truncate(huge, 501 * 2**20)

    # The refusal drops the file, and sending the form again does not make a claim of what is left.
    page.goto(f"{site.url}/benchmarks/shop/upload")
    page.get_by_label("System", exact=True).fill("S")
    page.get_by_text("A claimed score, a date").click()
    page.get_by_label("Claimed score", exact=True).fill("90")
    page.get_by_label("Private").check()
    file.set_input_files(cut)
    send.click()
    expect(page.get_by_role("alert")).to_contain_text("cut short")
    assert_accessible_and_responsive(page)
    send.click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a predictions file.")
    page.get_by_label("I have no file").check()
    send.click()

    page.get_by_role("link", name="Attach a file").click()
    expect(page.get_by_label("Private")).to_be_checked()
    file.set_input_files(good)
    expect(preview).to_contain_text("It answers 4 of the 4 items")
    file.set_input_files(huge)
    expect(preview).to_contain_text("The file is larger than the limit of 500 MB. If it is a harness's log")
    file.set_input_files(good)
    expect(preview).to_contain_text("It answers 4 of the 4 items")
    page.get_by_label("Claimed score", exact=True).fill("75")
    send.click()
    expect(page.locator("#outcome")).to_contain_text("3/4 correct")

    stranger = page.context.browser.new_context().request
    assert [stranger.get(f"{site.url}/submissions/{number}").status for number in (1, 2)] == [404, 404]
    page.get_by_role("link", name="Publish").click()
    page.get_by_role("button", name="Publish it").click()
    expect(page.locator("#outcome")).to_contain_text("Ranked 1st of 1")
    assert stranger.get(f"{site.url}/api/v1/submissions/2").json()["entry"]["flags"] == []
