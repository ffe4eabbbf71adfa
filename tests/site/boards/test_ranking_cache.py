"""A process caches a ranked board between requests, so every kind of change must reach it."""

import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.gold_access import gold_access
from apps.benchmarks.models import Benchmark, Revision
from apps.boards.cache_version import WATCHED, install_triggers
from apps.boards.queries import ranking_cache
from apps.boards.queries.entries import entries_of
from apps.desk.exclusions import exclude, lift_exclusion
from apps.submissions.corrections import apply_correction
from apps.submissions.models import Evaluation, Exclusion, Submission, System
from tests.support.benchmarks import answers, items_with_gold


@pytest.mark.thorough
def test_a_cached_board_is_always_the_one_that_would_be_read_afresh(
    shop, owner, maintainer, settle, api, monkeypatch
):
    def visible_state():
        paths = ("board", "items", "items/5")
        replies = [api(f"/benchmarks/shop/{path}") for path in paths]
        page = owner.page("/benchmarks/shop/board")
        return replies, page.text().count("being scored")

    def advance_clock(minutes):
        now = timezone.now() + timedelta(minutes=minutes)
        monkeypatch.setattr(timezone, "now", lambda: now)

    first = owner.upload(answers(shop, 3))
    changes = [
        settle,
        lambda: owner.upload(answers(shop, 7), system="T"),
        lambda: owner.send(f"/submissions/{first + 1}/cancel"),
        lambda: owner.send(f"/submissions/{first + 1}/publish"),
        settle,
        lambda: owner.upload(claimed_score=50, system="Claim"),
        lambda: apply_correction(System.objects.get(name="S"), {"size_billions": 7}),
        lambda: owner.send(f"/submissions/{first}/withdraw"),
        lambda: owner.send(f"/submissions/{first}/publish"),
        lambda: maintainer.send(
            f"/evaluations/{owner.status(first)['evaluation']['id']}/invalidate", reason="A"
        ),
        lambda: maintainer.send(
            f"/evaluations/{Submission.objects.get(pk=first).evaluations.get().pk}/restore", reason="B"
        ),
        lambda: exclude(maintainer.user, Benchmark.objects.get(), first, "C", whole_system=True),
        lambda: lift_exclusion(maintainer.user, Benchmark.objects.get(), Exclusion.objects.get().pk, "D"),
        lambda: owner.upload(claimed_score=5, system="Dated", revision=None, date="2026-01-01"),
        lambda: Revision.objects.update(released="2026-02-02"),
        lambda: (
            Benchmark.objects.get().schedules.create(minutes=10),
            advance_clock(5),
            visible_state(),
            advance_clock(6),
        ),
    ]
    for number, change in enumerate(changes):
        before = visible_state()
        change()
        cached = visible_state()
        ranking_cache._cache_entry.cache_clear()
        assert before != cached == visible_state(), number


def test_scores_are_read_once(shop, owner, settle, board):
    def scores_read():
        with CaptureQueriesContext(connection) as queries:
            board()
        return [query["sql"] for query in queries if '"statistics"' in query["sql"]]

    owner.upload(answers(shop, 3))
    settle()
    assert (len(scores_read()), scores_read()) == (1, [])
    newer = owner.upload(answers(shop, 4), system="T")
    settle()
    (query,) = scores_read()
    assert f"IN ({owner.status(newer)['evaluation']['id']})" in query


def test_what_was_rolled_back_is_not_cached(shop, owner, settle, board):
    for right in (3, 4):
        with transaction.atomic():
            owner.upload(answers(shop, right))
            settle()
            assert board()["ranked"][0]["score"] == 10 * right
            transaction.set_rollback(True)


def test_every_table_that_entries_are_read_from_is_watched(add_plain, owner, settle):
    judge = {"name": "panel", "labels": {"yes": 1, "no": 0}, "model": "a-model", "prompt": "Judge it."}
    revision = add_plain("judged", items_with_gold("Paris"), protocol={"judge": judge})
    owner.upload({"q0": "x" * 30_000})
    settle()
    access = gold_access(ANONYMOUS, revision.benchmark)
    protocol = revision.protocol
    with CaptureQueriesContext(connection) as queries:
        [entry] = entries_of(Submission.objects.all(), revision, protocol, timezone.now(), access)
    tables = {table for query in queries for table in re.findall(r'(?:FROM|JOIN) "(\w+)"', query["sql"])}
    assert entry.scored
    assert tables == {apps.get_model(label)._meta.db_table for label in WATCHED}


def test_raw_sql_cannot_bypass_the_cache(shop, owner, settle, board):
    owner.upload(answers(shop, 3))
    settle()
    assert board()["ranked"][0]["system"] == "S"
    with connection.cursor() as cursor:
        cursor.execute("UPDATE submissions_system SET name = 'Renamed'")
    assert board()["ranked"][0]["system"] == "Renamed"


def test_the_database_refuses_to_change_figures_that_a_process_may_have_kept(shop, owner, settle):
    owner.upload(answers(shop, 3))
    settle()
    with pytest.raises(IntegrityError, match="never changed"), transaction.atomic():
        Evaluation.objects.update(summary={})


def test_a_trigger_that_another_release_defined_is_replaced(shop, owner, board, monkeypatch):
    owner.upload(claimed_score=50)
    with monkeypatch.context() as older_release:
        older_release.setitem(WATCHED, "accounts.User", ("email",))
        install_triggers()
    install_triggers()
    assert board()["unranked"][0]["owner"] == "owner"
    User.objects.update(username="renamed")
    assert board()["unranked"][0]["owner"] == "renamed"
