"""An import of published scores is previewed and mended with one upload of its file."""

import pytest
from click.testing import CliRunner

from apps.cli.desk.entries import import_claims
from apps.submissions.models import Submission
from tests.support.site.sheets import as_upload

CLAIMS = "/benchmarks/shop/desk/claims"


@pytest.fixture
def preview(shop, maintainer):
    return lambda table: maintainer.fill(CLAIMS, table=as_upload(table, "paper.csv"), dry_run="on")


def stored_claims():
    fields = ("system__name", "claimed_score", "revision__label", "track__name")
    return list(Submission.objects.order_by("id").values_list(*fields))


def test_a_preview_warns_and_is_mended_and_imported_without_the_file(preview, maintainer):
    page = preview("name,score,track\nAlpha,60,\nBeta,70,system\n")
    assert "2 rows: no revision is named" in page.text(".warning")
    assert "1 row: no track is named" in page.text(".warning")
    chosen = {"revision": "v1", "track": "single-call"}
    page = maintainer.fill(CLAIMS, **page.form_values("#table-form") | chosen)
    assert page.texts(".warning") == []
    assert stored_claims() == []
    maintainer.fill(CLAIMS, **page.form_values("#import-these"))
    assert stored_claims() == [("Alpha", 60, "v1", "single-call"), ("Beta", 70, "v1", "system")]


def test_a_refusal_keeps_the_file(preview, maintainer):
    refused = preview("name,dev,ex\nAlpha,10,60\n")
    assert list(refused.field_errors()) == ["column"]
    assert "paper.csv" in refused.text("#kept")
    assert "choose it again" not in refused.text()
    page = maintainer.fill(CLAIMS, **refused.form_values("#table-form") | {"column": "ex"})
    assert page.rows("#rows") == [["Alpha", "60.00", "New"]]


@pytest.mark.parametrize(("kept", "fault"), [("", "Choose a file."), ("damaged", "Choose it again.")])
def test_a_form_with_no_file_asks_for_one(shop, maintainer, kept, fault):
    assert maintainer.fill(CLAIMS, kept=kept).field_errors()["table"].endswith(fault)


@pytest.mark.parametrize("cell", ["81.6 ± 2.4", "81.6±2.4%", "81.6% +/- 2", "81.6 (±.4)"])
def test_a_margin_is_left_out_with_a_note(preview, cell):
    page = preview(f"name,score\nAlpha,{cell}\n")
    assert page.rows("#rows") == [["Alpha", "81.60", "New"]]
    assert "1 row: the number before ± is taken as the score" in page.text("#outcome")


def test_a_claims_source_has_a_plain_label(shop, maintainer):
    table = as_upload("name,score,source,date\nAlpha,60,Table 2,Spring\n")
    maintainer.fill(CLAIMS, table=table, revision="v1")
    page = maintainer.browser.get(f"/submissions/{Submission.objects.get().pk}", follow=True).text
    assert "<dt>Published in</dt>" in page
    assert "<dt>Date, as published</dt>" in page


def test_the_command_takes_a_revision_and_a_track(shop, tmp_path):
    table = tmp_path / "paper.csv"
    table.write_text("name,score\nAlpha,60\n")
    command = ["shop", str(table)]
    assert "Unknown revision" in CliRunner().invoke(import_claims, [*command, "--dry-run"]).output
    assert "v9" in str(CliRunner().invoke(import_claims, [*command, "--revision", "v9"]).exception)
    CliRunner().invoke(import_claims, [*command, "--revision", "v1", "--track", "system"])
    assert stored_claims() == [("Alpha", 60, "v1", "system")]
