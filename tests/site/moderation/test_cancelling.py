"""A benchmark's maintainers can cancel anyone's waiting scoring, and nothing else of theirs."""

import pytest
from click.testing import CliRunner

from apps.audit.models import AuditEntry
from apps.benchmarks.models import Benchmark
from apps.cli.desk.scoring import cancel
from apps.desk.settings.services import set_maintainer
from tests.support.benchmarks import answers


@pytest.mark.parametrize(("private", "visibility"), [("false", "public"), ("true", "private")])
def test_a_maintainer_cancels_waiting_scoring(shop, owner, outsider, settle, board, private, visibility):
    number = owner.upload(answers(shop, 5), private=private)
    path = f"/submissions/{number}/cancel-scoring"
    assert outsider.send(f"/submissions/{number}/cancel").status_code in (403, 404)
    assert outsider.browser.post(path).status_code in (403, 404)

    set_maintainer(None, Benchmark.objects.get(), "outsider", maintains=True)
    assert path in outsider.browser.get(f"/submissions/{number}").text
    assert "Cancelled by a maintainer." in outsider.fill(path).text("#outcome")
    assert outsider.send(f"/submissions/{number}/cancel").json()["status"] == "failed"
    settle()
    assert board()["ranked"] == []
    entry = AuditEntry.objects.get(action="stop")
    assert (entry.actor, entry.visibility) == (outsider.user, visibility)


def test_a_maintainer_cannot_take_a_scored_entry_off_the_board_this_way(
    shop, owner, maintainer, settle, board
):
    number = owner.upload(answers(shop, 5))
    settle()
    assert "exclude it" in maintainer.send(f"/submissions/{number}/cancel").json()["detail"]
    assert maintainer.send(f"/submissions/{number}/withdraw").status_code == 403
    assert len(board()["ranked"]) == 1


def test_the_command_for_revalidations_points_to_the_one_for_submissions(shop, owner):
    number = owner.upload(answers(shop, 5))
    assert f"`paribus cancel {number}`" in str(CliRunner().invoke(cancel, [str(number)]).exception)
    assert str(CliRunner().invoke(cancel, ["9999"]).exception) == "There is no revalidation 9999."
