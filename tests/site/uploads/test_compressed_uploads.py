"""A file that was compressed only to send it is unpacked, but not before its sender has been checked."""

import gzip
import json

from django.utils import timezone

from apps.accounts import confirmation
from apps.submissions.uploading import rate_limit
from tests.support.benchmarks import answers

DAMAGED = gzip.compress(b"{}")[:-4]


def test_it_is_known_for_a_repeat_of_the_same_file(shop, owner):
    content = json.dumps(answers(shop, 5)).encode()
    assert owner.upload(gzip.compress(content), gunzip="true") == owner.upload(content)


def test_unpacking_counts_against_the_rate_limit(shop, owner, monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(rate_limit, "MAX_PER_HOUR", 2)
    monkeypatch.setattr(rate_limit.timezone, "now", lambda: now)
    assert [owner.post(DAMAGED, gunzip="true").status_code for _ in range(3)] == [400, 400, 429]


def test_nothing_is_unpacked_for_an_unconfirmed_address(shop, owner, monkeypatch):
    monkeypatch.setattr(confirmation, "must_confirm_address", lambda user: True)
    refused = owner.post(DAMAGED, gunzip="true")
    assert refused.status_code == 403
    assert "Confirm your email address" in refused.json()["detail"]
