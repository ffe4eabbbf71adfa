"""Follows an upload of real BIRD predictions in a browser, from signing in to the ranked board."""

from playwright.sync_api import expect

SLUG = "bird-mini-dev"


def test_from_sign_in_to_a_ranked_board(bird, site, page, tmp_path):
    for revision in ("2024-06", "2026-plat"):
        site.run("add-revision", bird / revision / "benchmark.toml")
    password, token = site.add_user("owner")
    site.serve()
    best = bird / "predictions/ta-gpt-4o.json"
    others = [
        site.upload(
            token, SLUG, system="gpt-4-32k", revision="2024-06", file=bird / "predictions/gpt-4-32k.json"
        ),
        site.upload(token, SLUG, system="a claim", revision="2024-06", claimed_score=99),
        site.upload(token, SLUG, system="other track", revision="2024-06", track="system", file=best),
        site.upload(
            token, SLUG, system="later", revision="2026-plat", file=bird / "layouts/keyed-by-id.json"
        ),
    ]
    assert [site.wait_until_scored(number)["status"] for number in others] == [
        "scored",
        "claim",
        "scored",
        "scored",
    ]
    assert site.wait_until_scored(others[-1])["warnings"] == ["Ignored 2 unknown ids: '119', '120'."]
    assert site.post_upload(None, SLUG, system="x", claimed_score=1)[0] == 401

    page.goto(site.url)
    page.locator(".card h3 a").click()
    page.get_by_role("link", name="2024-06", exact=True).click()
    page.get_by_role("link", name="Upload predictions").click()
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_label("Revision", exact=True)).to_have_value("2024-06")

    cut = tmp_path / "cut.json"
    cut.write_bytes((bird / "predictions/gpt-4.json").read_bytes()[:50_000])
    page.get_by_label("System", exact=True).fill("gpt-4")
    page.get_by_label("Predictions file").set_input_files(cut)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("cut short")

    page.get_by_label("Revision", exact=True).select_option("2026-plat")
    page.get_by_label("Predictions file").set_input_files(bird / "predictions/gpt-4.json")
    expect(page.locator("#preview")).to_contain_text(
        "does not fit the revision 2026-plat. It does fit 2024-06."
    )
    page.get_by_label("Revision", exact=True).select_option("2024-06")
    expect(page.locator("#preview")).to_contain_text("It answers 140 of the 140 items of 2024-06.")
    loads = []
    page.on("load", lambda _: loads.append(page.url))
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#outcome")).to_contain_text("83/140 correct")
    expect(page.locator("#neighbours tbody tr")).to_have_text(
        ["1 gpt-4-32k owner 60.00 51.7 to 67.7 84/140", "2 gpt-4 owner 59.29 51.0 to 67.1 ≈ leader 83/140"],
        use_inner_text=True,
    )
    assert len(loads) == 1

    page.get_by_role("link", name="the single-call board of 2024-06").click()
    expect(page.locator("#ranked-table tbody th a bdi")).to_have_text(["gpt-4-32k", "gpt-4"])
    expect(page.locator("#unranked-table tbody tr")).to_contain_text(
        ["would place 1st of 3", "Made for 2026-plat"]
    )
    expect(page.locator("#ranked-table .whisker")).to_have_count(2)
    page.get_by_role("navigation", name="Track").get_by_role("link", name="system").click()
    expect(page).to_have_url(f"{site.url}/benchmarks/{SLUG}/board?revision=2024-06&track=system")
    expect(page.locator("#ranked-table tbody th a bdi")).to_have_text(["other track"])
