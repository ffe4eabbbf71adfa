"""After a removal or a deletion, a marker that was in every field is on no route, table, file or backup."""

import json
from contextlib import closing

import apsw
import pytest
from allauth.account.models import EmailAddress
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, Revision
from apps.defects.services import report, review
from apps.desk.claims.kept_tables import keep_table
from apps.desk.claims.services import import_claims
from apps.desk.exclusions import exclude, lift_exclusion
from apps.desk.settings.services import set_maintainer
from apps.desk.spreadsheets.uploads import keep_upload
from apps.desk.trials import begin_trial
from apps.mail.models import QueuedEmail
from apps.moderation.services import delete_account, lift_suspension, remove_submission, suspend
from apps.revalidation.lineage import invalidate, restore
from apps.revalidation.starting import Scope, revalidate
from apps.submissions.actions import correct_submission
from apps.submissions.models import Evaluation, Submission, System
from apps.submissions.systems import edit_system
from apps.submissions.uploads import UploadedFile
from paribus.runtime.environment import home_folder
from tests.site.conftest import Person
from tests.support.benchmarks import answers
from tests.support.site.searching import (
    backup_members_holding,
    columns_holding,
    files_holding,
    routes_holding,
)

MARKER = "xyzzy"
# A backup opens a transaction and a database of its own.
pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.thorough]


@pytest.fixture(autouse=True)
def _allow_backup_database(_database, django_db_blocker):
    """Let a backup connect to its own file, which Django's tests would take for an undeclared database."""
    with django_db_blocker.unblock():
        yield


def cached_result_count():
    with closing(apsw.Connection(str(home_folder() / "cache.sqlite"))) as cache:
        return cache.execute("SELECT count(*) FROM results").get


def plant(person, shop, settle):
    """Upload a submission with the marker in all that can hold text, and return its id."""
    predictions = answers(shop, 7) | {"109": f"SELECT {MARKER}", "110": f"SELECT '{MARKER}'", MARKER: "x"}
    fields = {
        "system": f"Buy {MARKER}",
        "revision": "v1",
        "track": "single-call",
        "source_url": f"https://example.org/{MARKER}",
        "conditions": json.dumps({MARKER: MARKER}),
        "file": SimpleUploadedFile(f"{MARKER}.json", json.dumps(predictions).encode()),
    }
    number = person.api.post("/api/v1/benchmarks/shop/submissions", fields).json()["id"]
    settle()
    submission = Submission.objects.get(pk=number)
    benchmark = submission.benchmark
    correct_submission(person.user, submission, {"source_url": f"https://{MARKER}.example.org"}, MARKER)
    details = {"name": f"Sell {MARKER}", "affiliation": MARKER, "homepage": f"https://{MARKER}.example.org"}
    edit_system(person.user, submission.system, details, None)
    for whole_system in (False, True):
        exclusion = exclude(None, benchmark, number, MARKER, whole_system=whole_system)
        lift_exclusion(None, benchmark, exclusion.pk, MARKER)
    evaluation = Evaluation.objects.get(submission=number)
    invalidate(None, evaluation, MARKER)
    restore(None, evaluation, MARKER)
    revalidate(None, benchmark, Scope(submission=number), MARKER)
    defect = report(None, submission.revision, title="T", names=["110"])
    begin_trial(None, defect, submission.revision, "110", "SELECT 1")
    settle()
    QueuedEmail.objects.create(recipients=["a@example.org"], subject=MARKER, body=f"/submissions/{number}\n")
    return number


def assert_nothing_is_left(maintainer, public, past, tmp_path):
    assert columns_holding(MARKER) == set()
    assert files_holding(MARKER) == set()
    assert cached_result_count() == 0
    numbers = {*Submission.with_removed.values_list("id", flat=True)}
    numbers |= {
        *Evaluation.objects.values_list("id", flat=True),
        *System.objects.values_list("id", flat=True),
    }
    assert routes_holding(MARKER, maintainer.browser, sorted(numbers), public, past) == set()
    assert backup_members_holding(MARKER, tmp_path / "after.zip") == set()


def test_nothing_is_left_of_a_removed_submission(shop, owner, outsider, maintainer, settle, board, tmp_path):
    public = outsider.upload(answers(shop, 5), system="Honest")
    number = plant(owner, shop, settle)
    past = timezone.now()
    # This also fills the process's caches, which must not outlive the removal.
    assert MARKER in str(board())
    assert MARKER in str(board(at=past.isoformat()))
    planted = {"AnswerBlock.data", "ResultBlock.data", "Job.title", "Correction.former", "AuditEntry.summary"}
    assert planted <= columns_holding(MARKER)
    assert files_holding(MARKER)
    assert cached_result_count()

    assert maintainer.send(f"/submissions/{number}/remove", reason="Spam.").json()["changed"]
    assert_nothing_is_left(maintainer, public, past, tmp_path)


def test_nothing_is_left_of_a_deleted_account(shop, outsider, maintainer, settle, tmp_path):
    public = outsider.upload(answers(shop, 5), system="Honest")
    leaver = Person(f"mx-{MARKER}")
    user = leaver.user
    plant(leaver, shop, settle)
    leaver.upload({"101": f"SELECT '{MARKER}'"}, system=f"Private {MARKER}", private="true")
    address = f"{MARKER}@example.org"
    EmailAddress.objects.create(user=user, email=address, verified=True)
    QueuedEmail.objects.create(recipients=[address], subject="Hello", body="Hello")
    benchmark = Benchmark.objects.get()
    report(user, Revision.objects.get(), title=MARKER, names=["101"])
    set_maintainer(None, benchmark, user.username, maintains=True)
    user = User.objects.get(pk=user.pk)
    keep_upload(user, SimpleUploadedFile(f"{MARKER}.csv", f"id,q,a\n1,{MARKER},x\n".encode()), benchmark)
    keep_table(user, benchmark, UploadedFile(f"{MARKER}.csv", MARKER.encode()))
    suspend(None, user.username, MARKER)
    lift_suspension(None, user.username)
    leaver.browser.force_login(user)
    past = timezone.now()

    page = leaver.fill("/accounts/delete", public_entries="remove", password=leaver.password)
    assert "Your account is deleted." in page.text()
    assert_nothing_is_left(maintainer, public, past, tmp_path)


def test_nothing_is_left_of_an_account_that_a_maintainer_deleted(
    shop, outsider, maintainer, settle, tmp_path
):
    public = outsider.upload(answers(shop, 5), system="Honest")
    spammer = Person(f"mx-{MARKER}")
    number = plant(spammer, shop, settle)
    spammer.upload(answers(shop, 2), system=f"More {MARKER}")
    spam = report(spammer.user, Revision.objects.get(), title=MARKER, summary=MARKER, names=["101"])
    review(None, spam, confirmation="rejected")
    settle()
    past = timezone.now()
    remove_submission(None, number, "Spam.")
    suspend(None, spammer.user.username, MARKER)

    assert "The account is deleted." in maintainer.fill(f"/desk/suspensions/{spammer.user.pk}/delete").text()
    assert_nothing_is_left(maintainer, public, past, tmp_path)


def test_the_result_cache_stays_unless_answers_are_erased(shop, owner, outsider, settle):
    number = owner.upload(answers(shop, 5))
    outsider.upload(claimed_score=50)
    settle()
    count = cached_result_count()
    delete_account(outsider.user, remove_public=True)
    delete_account(owner.user, remove_public=False)
    assert cached_result_count() == count > 0
    remove_submission(None, number, "Spam.")
    assert cached_result_count() == 0


def test_nothing_is_left_of_an_imported_claim(shop):
    table = f"system,score,affiliation\nBuy {MARKER},50,{MARKER}\n"
    upload = UploadedFile(f"{MARKER}.csv", table.encode())
    result = import_claims(None, Benchmark.objects.get(), upload, None, MARKER, dry_run=False)
    assert "ImportedDetail.value" in columns_holding(MARKER)
    remove_submission(None, result.rows[0].claim.pk, "Spam.")
    assert columns_holding(MARKER) == set()
