"""Tests that a board which refreshes itself keeps its export links current, and keeps the keyboard focus."""

import csv

from playwright.sync_api import expect

from tests.support.benchmarks import answers, numbered, write_benchmark


def test_exports_link_and_focus_follow_a_new_leader(site, page, tmp_path):
    items = numbered(5)
    site.run("add-revision", write_benchmark(tmp_path / "shop", items))
    token = site.add_user("owner")[1]
    site.serve("--no-worker")
    site.upload(token, system="Claim", claimed_score=20)
    site.upload(token, system="New", file=answers(items, 4))
    page.goto(f"{site.url}/benchmarks/shop/board")
    expect(page.locator(".notice[role=status]")).to_contain_text("1 upload is being scored")

    claim = page.get_by_role("link", name="Claim", exact=True)
    claim.focus()
    page.locator("#results").evaluate("part => part.dataset.old = true")
    expect(page.locator("#results[data-old]")).to_have_count(0)
    expect(claim).to_be_focused()

    export = page.get_by_role("link", name="CSV")
    export.focus()
    site.worker()
    expect(page.locator("#leader bdi")).to_have_text("New")
    expect(export).to_be_focused()
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["rank"], row["system"], row["score"]) for row in rows] == [
        ("1", "New", "80.00"),
        ("", "Claim", "20.00"),
    ]
    for name in ("JSON", "Markdown", "LaTeX"):
        address = page.get_by_role("link", name=name).get_attribute("href")
        assert "80.0" in page.request.get(site.url + address).text()

    site.wait_until_scored(site.upload(token, system="Later", file=answers(items, 5)))
    page.locator("#permanent").click()
    expect(page.locator(".notice")).to_contain_text("Shown as it stood")
    expect(page.locator("#ranked-table bdi")).to_have_text(["New"])
