"""How much room an upload takes, and the limits on an account's storage and on an answer's length."""

import gzip
import json
import random

import pytest
from django.db import connection

from apps.benchmarks.models import StoredFile
from apps.submissions import blocks
from apps.submissions.models import AnswerBlock, Submission
from apps.submissions.uploading.allowance import storage_used
from tests.support.benchmarks import answers, numbered


def database_bytes():
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        return cursor.fetchone()[0]


def random_answers(items, seed):
    """Return answers that take about 400 kB in all, and hardly compress."""
    generator = random.Random(seed)
    return {str(item["question_id"]): f"SELECT '{generator.randbytes(20_000).hex()}'" for item in items}


@pytest.mark.thorough
def test_a_small_gzip_of_long_answers_takes_little_room(add_revision, owner, chunk_worker, api):
    items = numbered(500)
    add_revision(items)
    chunk_worker.drain()
    long_answers = {
        str(item["question_id"]): f"SELECT '{'x' * 198_000}', {item['question_id']}" for item in items
    }
    before = database_bytes()
    owner.upload(gzip.compress(json.dumps(long_answers).encode(), 1))
    chunk_worker.drain()
    assert database_bytes() - before < 2_000_000
    assert (
        api("/benchmarks/shop/items/499")["answers"][0]["answer"]
        == long_answers[str(items[499]["question_id"])]
    )


def test_an_upload_past_the_allowance_is_refused_and_leaves_nothing(
    shop, owner, outsider, maintainer, monkeypatch
):
    monkeypatch.setenv("PARIBUS_STORAGE_MB", "1")
    first = owner.upload(random_answers(shop, 1))
    assert 600_000 < storage_used(owner.user) < 700_000
    file_count = StoredFile.objects.count()
    refusal = owner.post(random_answers(shop, 2)).json()["detail"].replace("\xa0", " ")
    assert "of the 1.0 MB that an account may store" in refusal
    assert (StoredFile.objects.count(), Submission.objects.count()) == (file_count, 1)
    # A repeat and a small file still fit, and the allowance is each account's own.
    assert owner.post(random_answers(shop, 1)).json()["id"] == first
    owner.upload(answers(shop, 3))
    outsider.upload(random_answers(shop, 2))
    for seed in range(3):
        maintainer.upload(random_answers(shop, seed))


def test_a_maintainers_rescoring_uses_none_of_it(shop, owner, settle, rescore):
    number = owner.upload(answers(shop, 3))
    unscored = storage_used(owner.user)
    settle()
    scored = storage_used(owner.user)
    rescore(number)
    assert unscored < scored == storage_used(owner.user)


def test_an_answer_that_is_too_long_is_named(shop, owner, monkeypatch):
    monkeypatch.setenv("PARIBUS_ANSWER_CHARACTERS", "100")
    refusal = owner.post(answers(shop, 3) | {"105": "SELECT " + "1" * 94}).json()["detail"]
    assert "the answer to item '105' has 101 characters, and this site takes up to 100" in refusal
    owner.upload(answers(shop, 3) | {"105": "SELECT " + "1" * 93})


def test_any_json_value_comes_back_from_any_block(shop, owner, monkeypatch):
    monkeypatch.setattr(blocks, "_MAX_ITEMS", 3)
    submission = Submission.objects.get(pk=owner.upload(claimed_score=1))
    odd_values = ["a\nb\u2028", "\0\ud800", None, {"b": 1, "a": [1.0]}, "", 10**30, "모델"]
    values = dict(zip(range(0, 70, 10), odd_values, strict=True))
    AnswerBlock.objects.bulk_create(
        AnswerBlock(submission=submission, **fields) for fields in blocks.pack(values.items())
    )

    def read(positions):
        return {at: json.loads(line) for at, line in blocks.read_lines(AnswerBlock.objects.all(), positions)}

    assert (AnswerBlock.objects.count(), read(None)) == (3, values)
    assert read([5, 20, 60]) == {20: None, 60: "모델"}
    assert read([]) == {}
