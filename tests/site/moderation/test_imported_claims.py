"""An imported claim that is removed is in no kept table, and does not come back with its table."""

import pytest

from apps.moderation.services import remove_submission
from apps.submissions.actions import correct_submission
from apps.submissions.models import Submission
from tests.support.site.searching import columns_holding, files_holding
from tests.support.site.sheets import as_upload

CLAIMS = "/benchmarks/shop/desk/claims"
HEADINGS = "name,score,date,source\n"


@pytest.fixture
def send(shop, maintainer):
    return lambda rows: maintainer.fill(CLAIMS, table=as_upload(HEADINGS + rows, "paper.csv"))


def outcomes(page):
    return [row[-1] for row in page.rows("#rows")]


def test_a_removal_erases_the_uploaded_table(send):
    send("Buy xyzzy,60,,\nHonest,50,,\n")
    assert files_holding("xyzzy")
    remove_submission(None, Submission.objects.get(claimed_score=60).pk, "Spam.")
    assert (files_holding("xyzzy"), columns_holding("xyzzy")) == (set(), set())


@pytest.mark.parametrize("other_system", ["Honest", "Spam"])
@pytest.mark.parametrize("cells", [",", "2025-01-02,https://spam.example.org"])
def test_importing_again_leaves_it_out(send, other_system, cells):
    rows = f"Spam,60,{cells}\n{other_system},50,,\n"
    send(rows)
    remove_submission(None, Submission.objects.get(claimed_score=60).pk, "Spam.")
    page = send(f"{rows}Later,40,,\n")
    assert outcomes(page) == ["Removed, and left so", "There already", "New"]
    assert "It leaves out 1 claim that a maintainer removed. 1 were there already." in page.text("#outcome")
    assert sorted(Submission.objects.values_list("claimed_score", flat=True)) == [40, 50]


def test_it_is_known_as_it_was_before_a_correction(send, maintainer):
    send("Spam,60,,\n")
    claim = Submission.objects.get()
    correct_submission(maintainer.user, claim, {"claimed_score": 61}, "A slip.")
    remove_submission(None, claim.pk, "Spam.")
    assert outcomes(send("Spam,60,,\n")) == ["Removed, and left so"]


def test_the_row_without_its_offending_link_is_a_new_claim(send):
    send("Alpha,60,,https://spam.example.org\nAlpha,50,,\n")
    remove_submission(None, Submission.objects.get(claimed_score=60).pk, "Spam.")
    assert outcomes(send("Alpha,60,,\n")) == ["New"]
